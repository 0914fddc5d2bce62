"""What NestE and BiVE share: their score of a triple, and their settings."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

from pykeen.triples import KGInfo
from torch import nn

from pykeen_nested.errors import require_at_least
from pykeen_nested.models.nested_queries import NestedQueryModel
from pykeen_nested.nn.interactions import NestEInteraction
from pykeen_nested.nn.losses import BalancedSoftplusLoss
from pykeen_nested.nn.memory import require_memory
from pykeen_nested.nn.representations import Initializer, RowTable, init_polar_
from pykeen_nested.triples.nested import NestedTriplesFactory


class HypercomplexModel(NestedQueryModel):
    """A nested model whose embeddings are rows of hypercomplex numbers."""

    nested_representations: nn.ModuleList
    algebra: ClassVar[str]
    translate: ClassVar[bool]

    hpo_default = {
        "embedding_dim": {"type": int, "low": 25, "high": 200, "q": 25},
        "penalty_weight": {"type": float, "low": 0.01, "high": 0.3, "log": True},
        "nested_weight": {"type": float, "low": 0.1, "high": 2.0, "log": True},
    }
    loss_default = BalancedSoftplusLoss
    loss_default_kwargs: ClassVar[dict[str, Any]] = {}

    # `pykeen train` would turn an annotated **kwargs into an option.
    def __init__(  # type: ignore[no-untyped-def]
        self,
        *,
        triples_factory: KGInfo,
        embedding_dim: int = 200,
        nested_weight: float = 0.5,
        augmented_weight: float = 0.2,
        conditional_weight: float = -1.0,
        normalize_relations: bool = True,
        normalize_nested: bool = True,
        penalty: str = "l2",
        penalty_weight: float = 0.1,
        penalty_power: float = 0.0,
        nested_penalty_weight: float = 0.1,
        penalize_negatives: bool = True,
        shared_negatives: bool = False,
        num_negatives: int = 25,
        sampling_power: float = 0.0,
        num_fact_negatives: int = 25,
        num_neighbour_negatives: int = 0,
        nested_passes: float = 1.0,
        conditional_loss_weight: float = 0.0,
        **kwargs,
    ) -> None:
        """Build the model. The defaults are the paper's.

        :param embedding_dim: how many hypercomplex numbers, of four values each, an embedding has
        :param nested_weight: λ1, the weight of the nested triples' loss
        :param augmented_weight: λ2, the weight of the augmented triples' loss
        :param conditional_weight: w, the weight of the nested score in a conditional question; negative means λ1
        :param normalize_relations: whether a relation's numbers are scaled to modulus one
        :param normalize_nested: the same for a nested relation's numbers
        :param penalty: ``l2``, the mean squared modulus, or ``n3``, the sum of cubed moduli
        :param penalty_weight: the penalty's weight on base and augmented triples
        :param penalty_power: an entity's part of it falls with its frequency to this power, so that rare ones get more
        :param nested_penalty_weight: the penalty's weight on nested triples
        :param penalize_negatives: whether the penalty covers negatives too
        :param shared_negatives: whether a batch shares its negatives, which is much faster, or each row has its own
        :param num_negatives: how many wrong entities a question gets; if they are shared, zero means all
        :param sampling_power: shared entities are drawn by their frequency to this power
        :param num_fact_negatives: how many uniform wrong facts a question gets; if they are shared, zero means all
        :param num_neighbour_negatives: how many more shared facts have an entity in common with the batch
        :param nested_passes: how often an epoch goes through the nested triples
        :param conditional_loss_weight: the weight of a loss on conditional questions, with shared negatives
        :param kwargs: passed to :class:`pykeen.models.ERModel`
        """
        require_at_least(1, embedding_dim=embedding_dim)
        width = 4 * embedding_dim
        nested_relations = (
            triples_factory.num_nested_relations if isinstance(triples_factory, NestedTriplesFactory) else 0
        )
        # A nested relation has at most a 4×4 matrix and 4 translations.
        require_memory(triples_factory.num_entities + 2 * triples_factory.num_relations + 20 * nested_relations, width)
        table: dict[str, Any] = {"width": width, "initializer": partial(init_polar_, numbers_per_part=embedding_dim)}
        super().__init__(
            triples_factory=triples_factory,
            interaction=NestEInteraction(self.algebra, self.translate, normalize_relations),
            entity_representations=RowTable,
            entity_representations_kwargs=table,
            relation_representations=[RowTable] * (1 + self.translate),
            relation_representations_kwargs=[table] * (1 + self.translate),
            nested_weight=nested_weight,
            augmented_weight=augmented_weight,
            conditional_weight=conditional_weight,
            penalty=penalty,
            penalty_weight=penalty_weight,
            penalty_power=penalty_power,
            nested_penalty_weight=nested_penalty_weight,
            penalize_negatives=penalize_negatives,
            shared_negatives=shared_negatives,
            num_negatives=num_negatives,
            sampling_power=sampling_power,
            num_fact_negatives=num_fact_negatives,
            num_neighbour_negatives=num_neighbour_negatives,
            nested_passes=nested_passes,
            conditional_loss_weight=conditional_loss_weight,
            **kwargs,
        )
        self._add_nested_part(embedding_dim, table["initializer"], normalize_nested)

    @property
    def slots(self) -> int:
        """How many embeddings a fact has."""
        return 3 + self.translate

    @abstractmethod
    def _add_nested_part(self, embedding_dim: int, initializer: Initializer, normalize: bool) -> None:
        """Make the weights that only the nested score reads."""
