"""Score the candidates of each kind of question. Questions are rows of ids that all leave the same parts out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.evaluation.tasks import Asking, askings, fact_askings
from pykeen_nested.evidence.hearing import Terms
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.nested_queries import NestedQueryModel
from pykeen_nested.models.statements import HEAD, STEP, TAIL, Scorer
from pykeen_nested.predict.labels import Labels
from pykeen_nested.predict.times import Moments
from pykeen_nested.predict.top import ASKED, Scored
from pykeen_nested.triples.groups import concatenated
from pykeen_nested.triples.nested import ENTITY_COLUMNS, HEAD_FACT, NESTED_RELATION, TAIL_FACT

#: How many heads, relations and tails at least are combined into proposed facts.
_PROPOSAL_SIZES = (12, 6, 12)
# How many whole statements are embedded at once.
_STATEMENT_CHUNK = 4096


def _asked_columns(questions: Tensor) -> list[int]:
    return (questions[0] == ASKED).nonzero().flatten().tolist()


def _one_column(scores: Tensor, column: int, labels: Sequence[Labels]) -> Scored:
    return Scored(scores, [column], torch.arange(scores.shape[1]).unsqueeze(1), labels[column].is_trained)


def _by_statement(score: Callable[[Tensor], Tensor], questions: Tensor, labels: Sequence[Labels]) -> Scored:
    """Score whole statements: the questions themselves, or each with every label of a small vocabulary filled in."""
    columns = _asked_columns(questions)
    if not columns:
        return Scored(score(questions).unsqueeze(1), [], questions.new_empty(1, 0))
    size = len(labels[columns[0]].texts)
    statements = questions.unsqueeze(1).repeat(1, size, 1)
    statements[..., columns[0]] = torch.arange(size)
    scores = torch.cat([score(chunk) for chunk in statements.flatten(0, 1).split(_STATEMENT_CHUNK)])
    return _one_column(scores.view(len(questions), size), columns[0], labels)


def _too_many(example: str) -> InputError:
    return InputError(f"Too much is left out. Give {example}.")


class Scoring:
    """Scores the tasks' own forms of question as the evaluators do: with the model's evidence, if it has any."""

    def __init__(self, model: Any, labels: Sequence[Labels]) -> None:
        self.model, self.labels = model, labels
        self._prepared: dict[tuple[Any, ...], tuple[Scorer, Any]] = {}

    def _task(self, asking: Asking, questions: Tensor, explain: bool) -> tuple[Tensor, Terms | None]:
        key, evidence = (asking.task, *asking.columns), self.model.evidence
        if key not in self._prepared:
            self._prepared[key] = asking.scorer(), evidence and evidence.adder(asking)
        scorer, add = self._prepared[key]
        questions = questions.index_fill(1, questions.new_tensor(asking.columns), 0)
        scores = scorer(questions)
        return scores, add(questions, scores, explain) if add else None

    def _part(self, task: str, column: int, questions: Tensor, explain: bool) -> Scored:
        asking = next(asking for asking in askings(self.model, task, questions) if column in asking.columns)
        scores, terms = self._task(asking, questions, explain)
        return _one_column(scores, column, self.labels)._replace(terms=terms)

    def _whole(self, asking: Asking, score: Scorer, statements: Tensor, explain: bool) -> Scored:
        """A statement scores what it would as an answer, if it can be one."""
        scored = _by_statement(score, statements, self.labels)
        if self.model.evidence is None:
            return scored
        (scores, terms), answers = self._task(asking, statements, explain), asking.hide(statements).answers.unsqueeze(1)
        if terms is not None:
            terms = Terms(*(column[terms.candidates == answers[terms.questions, 0]] for column in terms))
            terms.candidates.zero_()
        return scored._replace(
            scores=scores.gather(1, answers.clamp_min(0)).where(answers >= 0, scored.scores), terms=terms
        )


class DatedScoring(Scoring):
    """Answers (subject, relation, object, time) questions."""

    def __call__(self, questions: Tensor, moments: Moments, explain: bool) -> Scored:
        columns = _asked_columns(questions)
        if len(columns) > 1:
            raise _too_many("at least three of head, relation, tail and time")
        if columns == [STEP]:
            return self._part("time", STEP, questions, explain)
        is_mix = moments.shares > 0
        periods = torch.stack([moments.before, moments.before.where(is_mix, moments.after)], dim=1)
        scored = self._at(questions, periods, explain)
        if is_mix.any():
            later = self._at(questions, moments.after.unsqueeze(1).expand(-1, 2), explain)
            shares = moments.shares.to(scored.scores)
            scored.scores.lerp_(later.scores, shares.unsqueeze(1))
            if scored.terms is not None and later.terms is not None:
                scored.terms.values.mul_(1 - shares[scored.terms.questions])
                later.terms.values.mul_(shares[later.terms.questions])
                scored = scored._replace(terms=concatenated(scored.terms, later.terms))
        return scored

    def _at(self, questions: Tensor, periods: Tensor, explain: bool) -> Scored:
        questions, columns = torch.column_stack([questions[:, :STEP], periods]), _asked_columns(questions)
        if columns in ([HEAD], [TAIL]):
            return self._part("link", columns[0], questions, explain)
        if not columns:
            return self._whole(askings(self.model, "link", questions)[-1], self.model.score_dated, questions, explain)
        return _by_statement(self.model.score_dated, questions, self.labels)


class NestedScoring(Scoring):
    """Answers questions about triples, in 3 columns, and about nested triples, in 7."""

    def __init__(self, model: NestedModel, labels: Sequence[Labels], known_facts: Tensor) -> None:
        super().__init__(model, labels)
        is_trained = torch.stack([labels[column].is_trained[known_facts[:, column]] for column in HEAD_FACT]).all(0)
        self.facts = known_facts[is_trained]
        self._fact_askings = dict(zip((HEAD, TAIL), fact_askings(model, self.facts), strict=True))

    def __call__(self, questions: Tensor, propose: bool, explain: bool) -> Scored:
        columns, is_nested = _asked_columns(questions), questions.shape[1] > NESTED_RELATION
        if is_nested and not self.model.answers_nested:
            raise InputError("This model was not trained on nested triples. Ask with head, relation and tail alone.")
        for side, fact in ((HEAD, HEAD_FACT), (TAIL, TAIL_FACT)):
            if is_nested and len(columns) > 1 and set(columns) <= set(fact):
                if propose:
                    return self._proposed_facts(questions, side, list(fact))
                return self._known_facts(questions, self._fact_askings[side], explain)
        if len(columns) > 1:
            raise _too_many("one whole fact and the nested relation" if is_nested else "two of head, relation and tail")
        if columns and columns[0] in ENTITY_COLUMNS:
            return self._part("conditional" if is_nested else "link", columns[0], questions, explain)
        score = self.model.score_nested if is_nested else self.model.score_facts
        if not columns:
            asking = self._fact_askings[TAIL] if is_nested else askings(self.model, "link", questions)[-1]
            return self._whole(asking, score, questions, explain)
        if not is_nested or columns == [NESTED_RELATION]:
            return _by_statement(score, questions, self.labels)
        return _by_statement(partial(self.model.score_conditional, column=columns[0]), questions, self.labels)

    def _known_facts(self, questions: Tensor, asking: Asking, explain: bool) -> Scored:
        is_allowed = None
        for place, column in enumerate(asking.columns):
            if questions[0, column] != ASKED:
                is_allowed = self.facts[:, place] == questions[:, [column]]
        scores, terms = self._task(asking, questions, explain)
        return Scored(scores, list(asking.columns), self.facts, is_allowed, terms)

    def _proposed_facts(self, questions: Tensor, side: int, fact: list[int]) -> Scored:
        """Combine the parts with the best nested scores, and score each fact as a conditional question does."""
        if not isinstance(self.model, NestedQueryModel):
            raise InputError("Only a model with query vectors can propose facts. Leave --propose out.")
        best = []
        by_entity, by_relation = self.model.fact_part_scorer(side)(questions)
        parts = by_entity[:, 0], by_relation, by_entity[:, 1]
        for scores, column, size in zip(parts, fact, _PROPOSAL_SIZES, strict=True):
            is_trained = self.labels[column].is_trained
            ids = questions[:, [column]]
            if questions[0, column] == ASKED:
                ids = scores.T.masked_fill(~is_trained, -torch.inf).topk(min(size, int(is_trained.sum()))).indices
            best.append((ids, scores.T.gather(1, ids)))
        (heads, head_scores), (relations, relation_scores), (tails, tail_scores) = best
        grid = torch.broadcast_tensors(heads[:, :, None, None], relations[:, None, :, None], tails[:, None, None, :])
        facts = torch.stack(grid, dim=-1)
        vectors = self.model.link_query(facts[:, :, :, 0].reshape(-1, 3), TAIL).vector
        own = vectors.view(len(questions), -1, vectors.shape[1]) @ self.model.tail_table(tails).mT
        nested = head_scores[:, :, None, None] + relation_scores[:, None, :, None] + tail_scores[:, None, None, :]
        return Scored(own.flatten(1) + self.model.conditional_weight * nested.flatten(1), fact, facts.flatten(1, 3))
