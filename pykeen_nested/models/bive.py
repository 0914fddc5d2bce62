"""BiVE, the NestE paper's main baseline, in three algebras, with and without translations."""

import math
from functools import partial

from torch import Tensor, nn

from pykeen_nested.models.hypercomplex import HypercomplexModel
from pykeen_nested.nn.devices import distinct_ids
from pykeen_nested.nn.interactions import NestEInteraction, Operator
from pykeen_nested.nn.linear import take
from pykeen_nested.nn.projected import ProjectedOperators, project
from pykeen_nested.nn.representations import Initializer, RowTable


class BiVE(HypercomplexModel):
    """BiVE: each fact is projected to one embedding, and two of those are scored as a triple's entities are.

    ---
    citation:
        author: Chung
        year: 2023
        link: https://github.com/bdi-lab/BiVE
    """

    def _add_nested_part(self, embedding_dim: int, initializer: Initializer, normalize: bool) -> None:
        self.nested_interaction = NestEInteraction(self.algebra, self.translate, normalize)
        self.nested_representations = nn.ModuleList(
            RowTable(self.num_nested_relations, 4 * embedding_dim, initializer) for _ in range(1 + self.translate)
        )
        bound = 1 / math.sqrt(self.slots * embedding_dim)
        self.projection = RowTable(
            4 * embedding_dim, self.slots * embedding_dim, partial(nn.init.uniform_, a=-bound, b=bound)
        )

    def _nested_operator(self, nested_relations: Tensor) -> tuple[Operator, Tensor]:
        distinct, index = distinct_ids(nested_relations, self.num_nested_relations)
        return self.nested_interaction.operator(*(table(distinct) for table in self.nested_representations)), index

    def fact_operators(self, nested_relations: Tensor) -> ProjectedOperators:
        operator, index = self._nested_operator(nested_relations)
        return ProjectedOperators(self.projection(), self.nested_interaction, operator.select(index))

    def nested_penalty(self, x: Tensor, nested_relations: Tensor, y: Tensor) -> Tensor:
        operator, index = self._nested_operator(nested_relations)
        facts = sum(self.penalty(project(rows, self.projection())).mean() for rows in (x, y))
        return facts + take(self.penalty(*operator.factors), index).mean()


class BiVEQ(BiVE):
    """BiVE-Q: quaternions."""

    algebra, translate = "Q", False


class BiVEH(BiVE):
    """BiVE-H: hyperbolic quaternions."""

    algebra, translate = "H", False


class BiVES(BiVE):
    """BiVE-S: split quaternions."""

    algebra, translate = "S", False


class BiVEB(BiVE):
    """BiVE-B: quaternions, with translations."""

    algebra, translate = "Q", True


class BiVEHB(BiVE):
    """BiVE-HB: hyperbolic quaternions, with translations."""

    algebra, translate = "H", True


class BiVESB(BiVE):
    """BiVE-SB: split quaternions, with translations."""

    algebra, translate = "S", True
