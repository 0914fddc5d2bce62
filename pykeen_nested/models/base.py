"""What the models that build query vectors share: link questions as queries, their loss, and their penalty."""

from collections.abc import Sequence
from typing import Any

import torch
from pykeen.models import ERModel
from pykeen.triples import KGInfo
from pykeen.typing import InductiveMode
from pykeen.utils import upgrade_to_sequence
from torch import Tensor

from pykeen_nested.errors import choose, require_at_least
from pykeen_nested.models.statements import HEAD, RELATION, TAIL, Scorer, StatementModel
from pykeen_nested.nn.devices import distinct_ids
from pykeen_nested.nn.interactions import LinearInteraction, Operator
from pykeen_nested.nn.linear import LinearScorer, Query, take
from pykeen_nested.nn.losses import shared_loss
from pykeen_nested.nn.penalties import PENALTIES, rarity_weights
from pykeen_nested.nn.representations import RowTable, look_up
from pykeen_nested.processes import team

#: Entities as their vectors and their ids.
Entities = tuple[Tensor, Tensor]


class QueryModel(StatementModel, ERModel):
    """A model that is linear in the entity asked for, so that a question is one query vector."""

    interaction: LinearInteraction
    entity_penalty_weights: Tensor
    #: How much more an entity weighs in the penalty than a relation's factor.
    entity_penalty_factor = 1.0

    def __init__(
        self,
        *,
        triples_factory: KGInfo,
        penalty: str,
        penalty_weight: float,
        num_negatives: int,
        sampling_power: float,
        penalty_power: float,
        shared_negatives: bool = True,
        penalize_negatives: bool = False,
        **kwargs: Any,
    ) -> None:
        require_at_least(0, penalty_weight=penalty_weight, penalty_power=penalty_power, sampling_power=sampling_power)
        require_at_least(0 if shared_negatives else 1, num_negatives=num_negatives)
        super().__init__(triples_factory=triples_factory, **kwargs)
        self._penalty = choose(PENALTIES, penalty, "penalty")
        self.penalty_weight = penalty_weight
        self.shared_negatives = shared_negatives
        self.penalize_negatives = penalize_negatives
        frequencies = self._prepare_sampling(triples_factory, num_negatives, sampling_power)
        weights = self.entity_penalty_factor * rarity_weights(frequencies, penalty_power)
        self.register_buffer("entity_penalty_weights", weights, persistent=False)
        self._recorded_penalties: list[Tensor] = []

    def penalty(self, *factors: Tensor) -> Tensor:
        """The summed penalty of the factors, one value for each row."""
        first, *rest = (self._penalty(x, self.interaction.algebra.components) for x in factors)
        return sum(rest, first)

    def entity_penalty(self, vectors: Tensor, ids: Tensor) -> Tensor:
        return self.entity_penalty_weights[ids] * self.penalty(vectors)

    def triple_penalty(self, h: Entities, relation_penalty: Tensor, t: Entities) -> Tensor:
        """The penalty of each triple, before ``penalty_weight``."""
        return self.entity_penalty(*h) + self.entity_penalty(*t) + relation_penalty

    def operator(self, relations: Tensor) -> tuple[Operator, Tensor]:
        """Each row's operator and relation penalty, worked out once for each distinct relation."""
        distinct, inverse = distinct_ids(relations, self.num_relations)
        operator = self.interaction.operator(*(table(distinct) for table in self.relation_representations))
        return operator.select(inverse), take(self.penalty(*operator.factors), inverse)

    def training_operator(self, relations: Tensor, part: slice) -> tuple[Operator, Tensor]:
        """The same for this process's part of a training batch."""
        return self.operator(relations[part])

    def embed(self, heads: Tensor, *tails: Tensor) -> Sequence[Tensor]:
        """The vectors of some heads, and of any groups of tails."""
        if self.head_table is self.tail_table:
            return look_up(self.tail_table, heads, *tails)
        return self.head_table(heads), *look_up(self.tail_table, *tails)

    @property
    def head_table(self) -> torch.nn.Module:
        """The representation of heads."""
        return self.entity_representations[self.interaction.head_indices[0]]

    @property
    def tail_table(self) -> torch.nn.Module:
        """The representation of tails, and so of candidates."""
        return self.entity_representations[self.interaction.tail_indices[0]]

    def sparse_tables(self) -> list[RowTable]:
        # With most entities as candidates, a sparse gradient would only be a slower dense one.
        if self.shared_negatives and not self.entity_sampler.num_draws:
            return []
        return [module for module in self.tail_table.modules() if isinstance(module, RowTable)]

    def embed_batch(self, heads: Tensor, tails: Tensor, candidates: Tensor) -> Sequence[Tensor]:
        """A training batch's heads, their penalties, the heads as candidates, the tails and the candidates."""
        h, t, rivals = self.embed(heads, tails, candidates)
        h_as_tail = h if self.head_table is self.tail_table else self.tail_table(heads)
        return h, self.entity_penalty(h, heads), h_as_tail, t, rivals

    def link_loss(self, triples: Tensor) -> Tensor:
        candidates = self.entity_sampler()
        share, part = team().part(len(triples))
        heads, _, tails = triples[part].unbind(1)
        h, head_penalty, h_as_tail, t, rivals = self.embed_batch(heads, tails, candidates.ids)
        operator, relation_penalty = self.training_operator(triples[:, RELATION], part)
        query, answers, given = self.interaction.tail_query(h, operator), (t, tails), (h_as_tail, heads)
        if not self.use_inverse_triples:
            query = Query.concatenate(query, self.interaction.head_query(t, operator))
            answers = torch.cat([t, h]), torch.cat([tails, heads])
            given = torch.cat([h, t]), torch.cat([heads, tails])
        penalty = (head_penalty + self.entity_penalty(t, tails) + relation_penalty).mean()
        if self.penalize_negatives:
            # A negative has a candidate in place of one of its two entities.
            wrong = rivals, candidates.ids
            penalty = (penalty + self.triple_penalty(wrong, relation_penalty.mean(), wrong).mean()) / 2
        loss = shared_loss(self.loss, query, *answers, rivals, candidates, given)
        return share * (loss + self.penalty_weight * penalty)

    def link_query(self, triples: Tensor, side: int) -> Query:
        """Fold the question for the head or the tail of triples in the factory's ids."""
        given, relations = triples[:, TAIL - side], self.own_relation_ids(triples[:, RELATION])
        if side == HEAD and not self.use_inverse_triples:
            return self.interaction.head_query(self.tail_table(given), self.operator(relations)[0])
        return self.interaction.tail_query(
            self.embed(given, given[:0])[0], self.operator(relations + (side == HEAD))[0]
        )

    def link_scorer(self, side: int) -> Scorer:
        return LinearScorer(lambda triples: self.link_query(triples, side), self.tail_table())

    def _get_representations(
        self, h: Tensor | None, r: Tensor | None, t: Tensor | None, *, mode: InductiveMode | None
    ) -> tuple[Any, Any, Any]:
        heads, relations, tails = super()._get_representations(h, r, t, mode=mode)
        # PyKEEN's own loops come through here, and then ask for the regularization term.
        if self.training and torch.is_grad_enabled():
            # Where all candidates are scored, the given side stands in for the answer, which the loop keeps to itself.
            given = [
                (x, ids) for x, ids in ((heads, h), (tails, t)) if ids is not None and ids.shape == _shape(h, r, t)
            ]
            relation_penalty = self.penalty(*self.interaction.operator(*upgrade_to_sequence(relations)).factors)
            if r is None or r.shape != _shape(h, r, t):
                relation_penalty = relation_penalty.mean()
            self._recorded_penalties.append(self.triple_penalty(given[0], relation_penalty, given[-1]).flatten())
        return heads, relations, tails

    def post_forward_pass(self) -> None:
        self._recorded_penalties = []

    def collect_regularization_term(self) -> Tensor:
        recorded, self._recorded_penalties = self._recorded_penalties, []
        term = super().collect_regularization_term()
        if not recorded:
            return term
        penalties = torch.cat(recorded) if self.penalize_negatives else recorded[0]
        return term + self.penalty_weight * penalties.mean() + self.side_loss(len(recorded[0]))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_recorded_penalties": []}


def _shape(*ids: Tensor | None) -> torch.Size:
    """The shape of a batch's given parts: the one that at least two of the three have."""
    shapes = [part.shape for part in ids if part is not None]
    return max(shapes, key=shapes.count)
