"""NestE, in three algebras, with and without translations."""

import torch
from torch import Tensor, nn

from pykeen_nested.models.hypercomplex import HypercomplexModel
from pykeen_nested.nn.devices import constant, distinct_ids
from pykeen_nested.nn.linear import take
from pykeen_nested.nn.nested import FactOperators, NestENestedInteraction
from pykeen_nested.nn.representations import Initializer, RowTable


class NestE(HypercomplexModel):
    """NestE: facts as rows of hypercomplex numbers, and nested relations as matrices that act on them.

    ---
    citation:
        author: Xiong
        year: 2024
        link: https://github.com/xiongbo010/NestE
    """

    def _add_nested_part(self, embedding_dim: int, initializer: Initializer, normalize: bool) -> None:
        self.nested_interaction = NestENestedInteraction(self.algebra, self.translate, normalize)
        self.nested_representations = nn.ModuleList(
            RowTable(self.num_nested_relations, self.slots * 4 * embedding_dim, initializer)
            for _ in self.nested_interaction.relation_shape
        )

    def fact_operators(self, nested_relations: Tensor) -> FactOperators:
        distinct, index = distinct_ids(nested_relations, self.num_nested_relations)
        return self.nested_interaction.operators([table(distinct) for table in self.nested_representations], index)

    def nested_penalty(self, x: Tensor, nested_relations: Tensor, y: Tensor) -> Tensor:
        slots = self.slots
        counted = constant((0, 1, slots - 1), nested_relations)  # A fact's translation is left out.
        facts = sum(self.penalty(rows.unflatten(1, (slots, -1)))[:, counted].mean() for rows in (x, y))
        distinct, index = distinct_ids(nested_relations, self.num_nested_relations)
        parts = [
            self.penalty(table(distinct).unflatten(1, (slots, -1))).mean(1) for table in self.nested_representations
        ]
        return facts + take(sum(parts[slots:], torch.stack(parts[:slots]).mean(0)), index).mean()


class NestEQ(NestE):
    """NestE-Q: quaternions."""

    algebra, translate = "Q", False


class NestEH(NestE):
    """NestE-H: hyperbolic quaternions."""

    algebra, translate = "H", False


class NestES(NestE):
    """NestE-S: split quaternions."""

    algebra, translate = "S", False


class NestEQB(NestE):
    """NestE-QB: quaternions, with translations."""

    algebra, translate = "Q", True


class NestEHB(NestE):
    """NestE-HB: hyperbolic quaternions, with translations."""

    algebra, translate = "H", True


class NestESB(NestE):
    """NestE-SB: split quaternions, with translations."""

    algebra, translate = "S", True
