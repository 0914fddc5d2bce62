"""Training on nested facts, and the questions about them, for any score that is linear in each fact."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import torch
from torch import Tensor

from pykeen_nested.errors import require_at_least
from pykeen_nested.models.base import QueryModel
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.statements import HEAD, RELATION, TAIL, Scorer
from pykeen_nested.nn.linear import LinearScorer, Query, SummingScorer, inner_products, take
from pykeen_nested.nn.losses import shared_loss
from pykeen_nested.processes import team
from pykeen_nested.triples.nested import NESTED_RELATION
from pykeen_nested.triples.rows import facts_of


class NestedOperators(Protocol):
    """The nested relations of a batch, ready to fold questions. With a slot, only its part of the vector is folded."""

    def tail_query(self, facts: Tensor, slot: int | None = None) -> Query: ...

    def head_query(self, facts: Tensor, slot: int | None = None) -> Query: ...


class NestedQueryModel(NestedModel, QueryModel):
    """A nested model whose questions are query vectors. A fact is a row of slots."""

    def __init__(self, *, conditional_loss_weight: float, nested_penalty_weight: float, **kwargs: Any) -> None:
        require_at_least(
            0, conditional_loss_weight=conditional_loss_weight, nested_penalty_weight=nested_penalty_weight
        )
        super().__init__(**kwargs)
        self.conditional_loss_weight = conditional_loss_weight
        self.nested_penalty_weight = nested_penalty_weight

    @abstractmethod
    def fact_operators(self, nested_relations: Tensor) -> NestedOperators:
        """Prepare the nested relation of each row."""

    @abstractmethod
    def nested_penalty(self, x: Tensor, nested_relations: Tensor, y: Tensor) -> Tensor:
        """The unweighted penalty of nested triples whose facts are embedded, averaged."""

    def _relation_slots(self, relations: Tensor) -> list[Tensor]:
        return [table(self.own_relation_ids(relations)) for table in self.relation_representations]

    def embed_facts(self, facts: Tensor, *entities: Tensor) -> Sequence[Tensor]:
        """The facts as rows of slots (head, the relation's rows, tail), and any further entities."""
        h, t, *others = self.embed(facts[:, HEAD], facts[:, TAIL], *entities)
        return torch.cat([h, *self._relation_slots(facts[:, RELATION]), t], dim=1), *others

    def score_facts(self, facts: Tensor) -> Tensor:
        return self.link_query(facts, TAIL).score(self.tail_table(facts[:, TAIL]))

    def score_nested(self, nested_triples: Tensor) -> Tensor:
        x, y = self.embed_facts(facts_of(nested_triples))[0].chunk(2)
        return self.fact_operators(nested_triples[:, NESTED_RELATION]).tail_query(x).score(y)

    def _fact_query(self, nested_triples: Tensor, side: int, slot: int | None = None) -> Query:
        operators = self.fact_operators(nested_triples[:, NESTED_RELATION])
        if side == HEAD:
            return operators.head_query(self.embed_facts(nested_triples[:, 4:])[0], slot)
        return operators.tail_query(self.embed_facts(nested_triples[:, :3])[0], slot)

    def fact_part_scorer(self, side: int) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        """What parts add to the head or tail fact's score: ``(entities, 2, questions)`` as its head and as its tail,
        and ``(relations, questions)``."""
        entities = self.tail_table()
        relations = torch.cat(self._relation_slots(torch.arange(self.num_real_relations, device=self.device)), dim=1)
        widths = [entities.shape[1], relations.shape[1], entities.shape[1]]

        def score(nested_triples: Tensor) -> tuple[Tensor, Tensor]:
            vector, offset = self._fact_query(nested_triples, side)
            head, relation, tail = vector.split(widths, dim=1)
            # In one product, since reading the entities is much of its cost.
            by_entity = inner_products(entities, torch.cat([head, tail])).unflatten(1, (2, len(vector)))
            return by_entity, inner_products(relations, relation.contiguous(), offset)

        return score

    def fact_scorer(self, side: int, facts: Tensor) -> Scorer:
        """A fact's score is a sum of three look-ups."""
        score, first_relation = self.fact_part_scorer(side), 2 * self.num_entities
        parts = torch.addcmul(facts.new_tensor([0, first_relation, 1]), facts, facts.new_tensor([2, 1, 2]))

        def score_parts(nested_triples: Tensor) -> Tensor:
            return torch.cat([part.flatten(0, -2) for part in score(nested_triples)])

        return SummingScorer(score_parts, first_relation + self.num_real_relations, parts)

    def _entity_part(self, fact_rows: Tensor, side: int) -> Tensor:
        width = self.tail_table.shape[0]  # type: ignore[index]
        return fact_rows[:, :width] if side == HEAD else fact_rows[:, -width:]

    def conditional_scorer(self, column: int) -> Scorer:
        fact_side, side = (HEAD, column) if column < NESTED_RELATION else (TAIL, column - 4)

        def fold(nested_triples: Tensor, slot: int | None = None) -> Query:
            facts = nested_triples[:, :3] if fact_side == HEAD else nested_triples[:, 4:]
            nested, (vector, offset) = self._fact_query(nested_triples, fact_side, slot), self.link_query(facts, side)
            vector = torch.add(vector, self._entity_part(nested.vector, side), alpha=self.conditional_weight)
            if slot is not None:
                return Query(vector)
            (rows,) = self.embed_facts(facts)
            self._entity_part(rows, side).zero_()
            return Query(vector, self.conditional_weight * nested.score(rows) + (0 if offset is None else offset))

        return LinearScorer(fold, self.tail_table(), partial(fold, slot=0 if side == HEAD else -1))

    def augmented_loss(self, rows: Tensor) -> Tensor:
        return self.link_loss(rows) if self.shared_negatives else self._per_row_augmented_loss(rows)

    def nested_loss(self, rows: Tensor, fact_ids: Tensor) -> Tensor:
        if not self.shared_negatives:
            return self._per_row_nested_loss(rows)
        candidates = self.fact_sampler(facts_of(rows)[:, ::2].flatten())
        share, part = team().part(len(rows))
        rows, fact_ids = rows[part], fact_ids[part].T.flatten()
        size, facts, nested_relations = len(rows), facts_of(rows), rows[:, NESTED_RELATION]
        entity_candidates = self.entity_sampler() if self.conditional_loss_weight else None
        embedded, entity_rivals = self.embed_facts(
            torch.cat([facts, take(self.facts, candidates.ids)]),
            rows[:0, 0] if entity_candidates is None else entity_candidates.ids,
        )
        answers, rivals = embedded.split([2 * size, len(candidates.ids)])
        x, y = answers.chunk(2)
        operators = self.fact_operators(nested_relations)
        query = Query.concatenate(operators.head_query(y), operators.tail_query(x))
        loss = shared_loss(
            self.loss, query, answers, fact_ids, rivals, candidates, (answers.roll(size, 0), fact_ids.roll(size))
        )
        if entity_candidates is not None:
            # The four conditional questions of each row: the heads of both its facts, and then their tails.
            h, t = self._entity_part(answers, HEAD), self._entity_part(answers, TAIL)
            query = self._conditional_queries(facts[:, RELATION], h, t, query.vector)
            loss = loss + self.conditional_loss_weight * shared_loss(
                self.loss, query, torch.cat([h, t]), facts[:, ::2].T.flatten(), entity_rivals, entity_candidates
            )
        penalty = self.nested_penalty(x, nested_relations, y)
        if self.penalize_negatives:
            penalty = (penalty + self.nested_penalty(rivals, nested_relations, rivals)) / 2
        return share * (loss + self.nested_penalty_weight * penalty)

    def _conditional_queries(self, relations: Tensor, h: Tensor, t: Tensor, nested: Tensor) -> Query:
        relations = self.own_relation_ids(relations)
        operator = self.operator(relations)[0]
        if self.use_inverse_triples:
            for_head = self.interaction.tail_query(t, self.operator(relations + 1)[0])
        else:
            for_head = self.interaction.head_query(t, operator)
        vector, offset = Query.concatenate(for_head, self.interaction.tail_query(h, operator))
        parts = torch.cat([self._entity_part(nested, HEAD), self._entity_part(nested, TAIL)])
        return Query(torch.add(vector, parts, alpha=self.conditional_weight), offset)

    def _per_row_nested_loss(self, rows: Tensor) -> Tensor:
        """The paper's way: each negative has a uniform fact in place of one of the row's, by a fair coin."""
        draws = torch.randint(len(self.facts), (len(rows), self.fact_sampler.num_uniform), device=rows.device)
        corrupted = _corrupt(rows, self.facts[draws])
        x, y = self.embed_facts(facts_of(corrupted))[0].chunk(2)
        nested_relations = corrupted[:, NESTED_RELATION]
        scores = self.fact_operators(nested_relations).tail_query(x).score(y)
        counted = slice(None if self.penalize_negatives else len(rows))
        penalty = self.nested_penalty(x[counted], nested_relations[counted], y[counted])
        return self._per_row_loss(scores, len(rows)) + self.nested_penalty_weight * penalty

    def _per_row_augmented_loss(self, rows: Tensor) -> Tensor:
        draws = torch.randint(self.num_entities, (len(rows), self.num_negatives, 1), device=rows.device)
        heads, relations, tails = _corrupt(rows, draws).unbind(1)
        (h, t), (operator, relation_penalty) = self.embed(heads, tails), self.operator(relations)
        penalty = self.triple_penalty((h, heads), relation_penalty, (t, tails))
        penalty = penalty[: None if self.penalize_negatives else len(rows)]
        scores = self.interaction.tail_query(h, operator).score(t)
        return self._per_row_loss(scores, len(rows)) + self.penalty_weight * penalty.mean()

    def _per_row_loss(self, scores: Tensor, size: int) -> Tensor:
        return self.loss.process_slcwa_scores(scores[:size].unsqueeze(1), scores[size:].view(size, -1))


def _corrupt(rows: Tensor, replacements: Tensor) -> Tensor:
    """The rows, and then their negatives, whose first or last columns are replaced."""
    size, count, width = replacements.shape
    kept = rows.unsqueeze(1).expand(-1, count, -1)
    at_head = torch.rand(size, count, 1, device=rows.device) < 0.5
    new_head = torch.cat([replacements, kept[..., width:]], dim=-1)
    new_tail = torch.cat([kept[..., :-width], replacements], dim=-1)
    return torch.cat([rows, new_head.where(at_head, new_tail).flatten(0, 1)])
