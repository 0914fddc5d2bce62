"""What any model of nested facts has, whatever its score."""

import logging
from abc import abstractmethod
from typing import Any

import torch
from pykeen.triples import KGInfo
from pykeen.typing import Target
from torch import Tensor

from pykeen_nested.errors import require_at_least
from pykeen_nested.models.statements import RELATION, Scorer, StatementModel
from pykeen_nested.nn.devices import constant
from pykeen_nested.nn.sampling import FactSampler
from pykeen_nested.triples.nested import HEAD_FACT, NESTED_RELATION, TAIL_FACT, NestedTriplesFactory
from pykeen_nested.triples.rows import facts_of, find_rows

logger = logging.getLogger(__name__)


class NestedModel(StatementModel):
    """A model of base and nested triples. It holds the nested *training* triples, so any loop trains on them.

    Facts and nested triples are always in the factory's ids.
    """

    facts: Tensor
    nested_triples: Tensor
    augmented_triples: Tensor
    _nested_stream: Tensor

    def __init__(
        self,
        *,
        triples_factory: KGInfo,
        nested_weight: float = 0.5,
        augmented_weight: float = 0.2,
        conditional_weight: float = -1.0,
        nested_passes: float = 1.0,
        num_fact_negatives: int = 31,
        num_neighbour_negatives: int = 31,
        **kwargs: Any,
    ) -> None:
        """The settings are as for :class:`~pykeen_nested.models.hypercomplex.HypercomplexModel`."""
        require_at_least(
            0,
            nested_weight=nested_weight,
            augmented_weight=augmented_weight,
            nested_passes=nested_passes,
            num_neighbour_negatives=num_neighbour_negatives,
        )
        super().__init__(triples_factory=triples_factory, **kwargs)
        require_at_least(0 if self.shared_negatives else 1, num_fact_negatives=num_fact_negatives)
        self.nested_weight = nested_weight
        self.augmented_weight = augmented_weight
        self.conditional_weight = nested_weight if conditional_weight < 0 else conditional_weight
        self.nested_passes = nested_passes
        self.num_nested_relations = 0
        widths = {"facts": 3, "augmented_triples": 3, "nested_triples": 7}
        data = {name: torch.empty(0, width, dtype=torch.long) for name, width in widths.items()}
        if isinstance(triples_factory, NestedTriplesFactory):
            self.num_nested_relations = triples_factory.num_nested_relations
            data = {name: getattr(triples_factory, name) for name in data}
        for name, rows in data.items():
            self.register_buffer(name, rows, persistent=False)
        # Where each nested triple's two facts are among the candidates.
        fact_ids = find_rows(facts_of(self.nested_triples), self.facts).view(2, -1).T
        self.register_buffer("_nested_stream", torch.cat([self.nested_triples, fact_ids], dim=1), persistent=False)
        self.fact_sampler = FactSampler(self.facts, self.num_entities, num_fact_negatives, num_neighbour_negatives)
        self._told_of_evaluator = False

    @property
    def answers_nested(self) -> bool:
        """Whether the nested part is trained."""
        return len(self.nested_triples) > 0 and self.nested_weight > 0 and self.nested_passes > 0

    @abstractmethod
    def score_facts(self, facts: Tensor) -> Tensor:
        """The atomic score of each row of ``(n, 3)`` ids."""

    @abstractmethod
    def score_nested(self, nested_triples: Tensor) -> Tensor:
        """The nested score of each row of ``(n, 7)`` ids."""

    def score_conditional(self, nested_triples: Tensor, column: int) -> Tensor:
        """The own score of the fact that has this column, plus w times the nested score."""
        facts = nested_triples[:, HEAD_FACT if column < NESTED_RELATION else TAIL_FACT]
        return self.score_facts(facts) + self.conditional_weight * self.score_nested(nested_triples)

    @abstractmethod
    def fact_scorer(self, side: int, facts: Tensor) -> Scorer:
        """Score the given facts as the head fact or the tail fact."""

    @abstractmethod
    def conditional_scorer(self, column: int) -> Scorer:
        """Score all entities in one column of nested triples, by the fact's own score plus w times the nested one."""

    @abstractmethod
    def nested_loss(self, rows: Tensor, fact_ids: Tensor) -> Tensor:
        """The loss of nested triples. ``fact_ids`` says where the two facts of each are in ``facts``."""

    def augmented_loss(self, rows: Tensor) -> Tensor:
        return self.link_loss(rows)

    def side_loss(self, batch_size: int) -> Tensor | float:
        """The losses of this step's share of the nested and of the augmented triples."""
        share = batch_size / max(self.num_training_rows, 1)
        loss: Tensor | float = 0.0
        if self.answers_nested:
            weight, drawn = _draw(self._nested_stream, share * self.nested_passes, batch_size)
            loss = loss + self.nested_weight * weight * self.nested_loss(drawn[:, :7], drawn[:, 7:])
        if len(self.augmented_triples) and self.augmented_weight:
            weight, rows = _draw(self.augmented_triples, share, batch_size)
            rows[:, RELATION] = self.own_relation_ids(rows[:, RELATION])
            if self.use_inverse_triples:
                rows = torch.cat([rows, rows.flip(1) + constant((0, 1, 0), rows)])
            loss = loss + self.augmented_weight * weight * self.augmented_loss(rows)
        return loss

    def predict(self, hrt_batch: Tensor, target: Target, *args: Any, **kwargs: Any) -> Tensor:
        # Only PyKEEN's own evaluators ask in batches of whole triples.
        if self.answers_nested and not self._told_of_evaluator and kwargs.get("full_batch", True):
            self._told_of_evaluator = True
            logger.warning('This reports link prediction only. evaluator="nested" adds the two nested tasks.')
        return super().predict(hrt_batch, target, *args, **kwargs)


def _draw(stream: Tensor, share: float, batch_size: int) -> tuple[float, Tensor]:
    """A share of a stream's rows, and their weight beside a batch of base triples."""
    size = max(round(share * len(stream)), 1)
    return share * len(stream) / batch_size, stream[torch.randint(len(stream), (size,), device=stream.device)]
