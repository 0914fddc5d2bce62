"""Bases for a model that defines only its score. Every question is answered by scoring its candidates, in chunks."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from pykeen.losses import CrossEntropyLoss
from pykeen.triples import KGInfo
from torch import Tensor

from pykeen_nested.errors import require_at_least
from pykeen_nested.models.dated import DatedModel, drawn_steps
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.statements import HEAD, RELATION, STEP, TAIL, Scorer, StatementModel
from pykeen_nested.nn.losses import sampled_loss
from pykeen_nested.nn.sampling import Candidates
from pykeen_nested.processes import team
from pykeen_nested.triples.nested import HEAD_FACT, NESTED_RELATION, TAIL_FACT
from pykeen_nested.triples.rows import facts_of

#: Takes one tensor of ids for each part of a statement. They broadcast.
Score = Callable[..., Tensor]
# A score may build a vector for each pair of a question and a candidate. This many of those fit the cache.
_PAIRS = 1 << 14


def candidate_scores(score: Score, rows: Tensor, columns: Sequence[int], candidates: Tensor) -> Tensor:
    """Score each row with each candidate in these columns, shape ``(rows, candidates)``."""

    def block(part: Tensor, others: Tensor) -> Tensor:
        ids = list(part.T.unsqueeze(2))
        for column, values in zip(columns, others.T.unsqueeze(1), strict=True):
            ids[column] = values
        return score(*ids).expand(len(part), len(others))

    # Blocks are about square, so that what a score works out for a question or a candidate alone is used often.
    height = max(_PAIRS // len(candidates), min(len(rows), 64), 1)
    parts = candidates.view(len(candidates), -1).split(_PAIRS // min(height, _PAIRS))
    return torch.cat([torch.cat([block(part, others) for others in parts], dim=1) for part in rows.split(height)])


class ScoreModel(StatementModel):
    """A model that defines only its score."""

    hpo_default: ClassVar[Any] = {}
    loss_default = CrossEntropyLoss
    loss_default_kwargs: ClassVar[dict[str, Any]] = {}

    def __init__(
        self, *, triples_factory: KGInfo, num_negatives: int = 62, sampling_power: float = 0.5, **kwargs: Any
    ) -> None:
        """Set up all but the weights, which are a subclass's own submodules.

        :param num_negatives: how many wrong entities a batch shares; zero means all
        :param sampling_power: they are drawn by their frequency to this power
        :param kwargs: passed to :class:`pykeen.models.Model`
        """
        require_at_least(0, num_negatives=num_negatives, sampling_power=sampling_power)
        super().__init__(triples_factory=triples_factory, **kwargs)
        self._prepare_sampling(triples_factory, num_negatives, sampling_power)
        self._stock_batch_size = 0

    def penalty(self) -> Tensor | float:
        """What each training step adds to its loss, such as a penalty on the weights."""
        return 0.0

    @abstractmethod
    def _triple_score(self, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        """The score of triples in the factory's ids."""

    def _get_entity_len(self, *, mode: Any) -> int:
        return self.num_entities

    def _all(self, count: int) -> Tensor:
        return torch.arange(count, device=self.device)

    def link_scorer(self, side: int) -> Scorer:
        return lambda triples: candidate_scores(self._triple_score, triples, [side], self._all(self.num_entities))

    def _loss(self, score: Score, rows: Tensor, columns: Sequence[int], rivals: Tensor, *sample: Any) -> Tensor:
        return sampled_loss(self.loss, score(*rows.T), candidate_scores(score, rows, columns, rivals), *sample)

    def _entity_loss(self, score: Score, rows: Tensor, inverse: Tensor) -> Tensor:
        """An inverse row asks for the head of the row that it is the inverse of. Without any, each asks for both."""
        candidates, (share, part) = self.entity_sampler(), team().part(len(rows))
        rows, inverse = rows[part].clone(), inverse[part]
        rows[inverse, HEAD], rows[inverse, TAIL] = rows[inverse, TAIL], rows[inverse, HEAD]
        asked = {HEAD: rows[inverse], TAIL: rows[~inverse]} if self.use_inverse_triples else {HEAD: rows, TAIL: rows}
        total = sum(map(len, asked.values()))
        losses = [
            len(own) / total * self._loss(score, own, [side], candidates.ids, own[:, side], candidates)
            for side, own in asked.items()
            if len(own)
        ]
        return share * torch.stack(losses).sum()

    def _directed(self, relations: Tensor) -> tuple[Tensor, Tensor]:
        """The model's relation ids as the factory's, and which of them are inverses."""
        step = 1 + self.use_inverse_triples
        return relations // step, relations % step > 0

    def link_loss(self, triples: Tensor) -> Tensor:
        relations, inverse = self._directed(triples[:, RELATION])
        rows = torch.column_stack([triples[:, HEAD], relations, triples[:, TAIL]])
        return self._entity_loss(self._triple_score, rows, inverse)

    def collect_regularization_term(self) -> Tensor:
        batch_size, self._stock_batch_size = self._stock_batch_size, 0
        return super().collect_regularization_term() + self.penalty() + (batch_size and self.side_loss(batch_size))

    def _stock_scores(self, rows: Tensor, column: int | None, candidates: Tensor | None = None) -> Tensor:
        """For PyKEEN's own loops and evaluators, which use the model's relation ids."""
        if self.training and torch.is_grad_enabled():
            self._stock_batch_size = self._stock_batch_size or len(rows)

        def score(head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
            relation, inverse = self._directed(relation)
            if inverse.all() or not inverse.any():
                return self._triple_score(*((tail, relation, head) if inverse.all() else (head, relation, tail)))
            return self._triple_score(tail.where(inverse, head), relation, head.where(inverse, tail))

        ids = list(rows.T.unsqueeze(2))
        if column is None:
            return score(*ids)
        if candidates is None:
            candidates = self._all(self.num_relations if column == RELATION else self.num_entities)
        ids[column] = candidates
        return score(*ids) if candidates.ndim > 1 else candidate_scores(score, rows, [column], candidates)

    def score_hrt(self, hrt_batch: Tensor, **kwargs: Any) -> Tensor:
        return self._stock_scores(hrt_batch, None)

    def score_h(self, rt_batch: Tensor, *, heads: Tensor | None = None, **kwargs: Any) -> Tensor:
        return self._stock_scores(rt_batch[:, [0, 0, 1]], HEAD, heads)

    def score_r(self, ht_batch: Tensor, *, relations: Tensor | None = None, **kwargs: Any) -> Tensor:
        return self._stock_scores(ht_batch[:, [0, 0, 1]], RELATION, relations)

    def score_t(self, hr_batch: Tensor, *, tails: Tensor | None = None, **kwargs: Any) -> Tensor:
        return self._stock_scores(hr_batch[:, [0, 1, 1]], TAIL, tails)


class DatedScoreModel(DatedModel, ScoreModel):
    """Subclass this and define :meth:`score`. A period is scored at its middle step, and trained on throughout."""

    pairs: Tensor

    def __init__(self, *, triples_factory: KGInfo, **kwargs: Any) -> None:
        """Afterwards ``num_entities``, ``num_dated_relations`` and ``num_steps`` give the sizes of tables."""
        factory = self._checked_factory(triples_factory)
        super().__init__(triples_factory=factory, **kwargs)
        self.vocabulary = factory.vocabulary
        self.num_dated_relations, self.num_steps = len(factory.vocabulary.relations), len(factory.timeline)
        self.register_buffer("pairs", factory.vocabulary.pairs, persistent=False)

    @abstractmethod
    def score(self, head: Tensor, relation: Tensor, tail: Tensor, step: Tensor) -> Tensor:
        """The score of each statement; higher is more likely. The ids broadcast, and the result has their shape."""

    def _period_score(self, head: Tensor, relation: Tensor, tail: Tensor, *period: Tensor) -> Tensor:
        return self.score(head, relation, tail, (period[0] + period[-1]) >> 1)

    def _triple_score(self, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        relation, *period = self.pairs[relation].unbind(-1)
        return self._period_score(head, relation, tail, *period)

    def link_loss(self, triples: Tensor) -> Tensor:
        pair_ids, inverse = self._directed(triples[:, RELATION])
        pairs = self.pairs[pair_ids]
        rows = triples[:, HEAD], pairs[:, 0], triples[:, TAIL], drawn_steps(pairs[:, 1], pairs[:, -1])
        return self._entity_loss(self.score, torch.column_stack(rows), inverse)

    def score_dated(self, statements: Tensor) -> Tensor:
        return self._period_score(*statements.T)

    def dated_scorer(self, side: int) -> Scorer:
        return lambda rows: candidate_scores(self._period_score, rows, [side], self._all(self.num_entities))

    def time_scorer(self) -> Scorer:
        return lambda rows: candidate_scores(self.score, rows[:, : STEP + 1], [STEP], self._all(self.num_steps))


class NestedScoreModel(NestedModel, ScoreModel):
    """Subclass this and define :meth:`score` and :meth:`nested_score`.

    ``num_entities``, ``num_real_relations`` and ``num_nested_relations`` give the sizes of tables.
    """

    @abstractmethod
    def score(self, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        """The score of each triple; higher is more likely. The ids broadcast, and the result has their shape."""

    @abstractmethod
    def nested_score(self, first: Sequence[Tensor], nested_relation: Tensor, second: Sequence[Tensor]) -> Tensor:
        """The same for nested triples. Each fact is its head, relation and tail."""

    def _triple_score(self, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        return self.score(head, relation, tail)

    def _nested_score(self, *ids: Tensor) -> Tensor:
        return self.nested_score(ids[:NESTED_RELATION], ids[NESTED_RELATION], ids[NESTED_RELATION + 1 :])

    def score_facts(self, facts: Tensor) -> Tensor:
        return self.score(*facts.T)

    def score_nested(self, nested_triples: Tensor) -> Tensor:
        return self._nested_score(*nested_triples.T)

    def fact_scorer(self, side: int, facts: Tensor) -> Scorer:
        return lambda rows: candidate_scores(self._nested_score, rows, HEAD_FACT if side == HEAD else TAIL_FACT, facts)

    def conditional_scorer(self, column: int) -> Scorer:
        def score(*ids: Tensor) -> Tensor:
            fact = ids[:NESTED_RELATION] if column < NESTED_RELATION else ids[NESTED_RELATION + 1 :]
            return self.score(*fact) + self.conditional_weight * self._nested_score(*ids)

        return lambda rows: candidate_scores(score, rows, [column], self._all(self.num_entities))

    def nested_loss(self, rows: Tensor, fact_ids: Tensor) -> Tensor:
        candidates: Candidates = self.fact_sampler(facts_of(rows)[:, ::2].flatten())
        (share, part), rivals = team().part(len(rows)), self.facts[candidates.ids]
        head, tail = (
            self._loss(self._nested_score, rows[part], columns, rivals, answers, candidates)
            for columns, answers in zip((HEAD_FACT, TAIL_FACT), fact_ids[part].T, strict=True)
        )
        return share * (head + tail) / 2
