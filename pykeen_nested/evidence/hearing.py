"""Hear the votes on each question's shortlist of candidates, and add them to the embedding's scores."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pykeen_nested.evaluation.known import KnownAnswers
from pykeen_nested.evaluation.ranking import top_scores
from pykeen_nested.evaluation.tasks import TASKS_BY_WIDTH, Asking
from pykeen_nested.evidence.links import LinkWitness
from pykeen_nested.evidence.nested import NestedWitness
from pykeen_nested.evidence.votes import Witness
from pykeen_nested.evidence.weights import VoteWeights
from pykeen_nested.models.statements import Scorer
from pykeen_nested.triples.base import statement_tables
from pykeen_nested.triples.groups import Found, concatenated, distinct_pairs
from pykeen_nested.triples.rows import row_keys
from pykeen_nested.triples.temporal import TemporalTriplesFactory, widened

#: Stands for the cited fact where an answer is a training fact itself.
ITSELF = -1
# Votes are held for this many questions at once.
_BATCH_SIZE = 256


class Terms(NamedTuple):
    """Parts of scores: what a training fact adds to a question's candidate."""

    questions: Tensor
    candidates: Tensor
    #: Rows of :attr:`Evidence.facts`, counted through its tables in order.
    facts: Tensor
    values: Tensor


def _in_own_order(rows: Tensor) -> Tensor:
    """So that nothing depends on the order of a file's rows."""
    return rows[row_keys(rows)[0].argsort()]


def shortlist(witness: Witness, asking: Asking, questions: Tensor, scores: Tensor, size: int) -> Found:
    """The embedding's best candidates and the witness's own, other than those with a score of minus infinity."""
    best = top_scores(scores, size)[1].cpu()
    proposed = witness.propose(asking.fill(questions, best[:, 0]), asking.columns)
    listed = Found(torch.arange(len(best)).repeat_interleave(best.shape[1]), best.flatten())
    owners, candidates = distinct_pairs(listed, proposed)
    is_open = scores[owners, candidates].isfinite().cpu()
    return Found(owners[is_open], candidates[is_open])


def on_cpu(asking: Asking) -> Asking:
    return asking if asking.facts is None else asking._replace(facts=asking.facts.cpu())


class Evidence:
    """The training graph as a witness, with what its votes are worth in each task. It works on the CPU."""

    def __init__(self, training: Any, plans: Mapping[str, Any], shortlist_size: int) -> None:
        is_dated = isinstance(training, TemporalTriplesFactory)
        #: The training statements: base or dated facts, and then any nested triples.
        self.facts = [_in_own_order(rows) for rows in statement_tables(training)]
        self.plans = {kind: plans[kind] for kind in (["dated"] if is_dated else ["static", "nested"])}
        self.shortlist_size = shortlist_size
        self.weights: dict[str, VoteWeights] = {}
        #: How much the votes count beside the embedding, by task.
        self.scales: dict[str, float] = {}
        num_relations = len(training.vocabulary.relations) if is_dated else training.real_num_relations
        self._sizes = training.num_entities, num_relations
        self._num_nested_relations = training.num_nested_relations if len(self.facts) > 1 else 0
        self._witnesses: dict[int, Any] = {}

    def _level(self, task: str) -> int:
        return next(level for level, rows in enumerate(self.facts) if task in TASKS_BY_WIDTH[rows.shape[1]])

    def statements(self, task: str) -> Tensor:
        """The training statements that a task asks about."""
        return self.facts[self._level(task)]

    def plan(self, task: str) -> Mapping[str, Any]:
        return list(self.plans.values())[self._level(task)]

    def witness_of(self, task: str, statements: Tensor) -> Any:
        """A witness that knows only these of the task's statements."""
        if self._level(task):
            return NestedWitness(
                statements, self.witness("link"), self._num_nested_relations, self.plan(task)["limits"]
            )
        return LinkWitness(statements, *self._sizes, self.plan(task)["limits"])

    def witness(self, task: str) -> Any:
        """The witness that knows them all."""
        if self._level(task) not in self._witnesses:
            self._witnesses[self._level(task)] = self.witness_of(task, self.statements(task))
        return self._witnesses[self._level(task)]

    def hearer(self, asking: Asking) -> Callable[..., tuple[Terms, Terms | None]]:
        """A function of questions and their embedding scores, which gives the terms before they are scaled.

        It never sees an answer. It gives a term for each candidate, and with ``by_fact`` one for each cited fact too.
        """
        asking = on_cpu(asking)
        known = KnownAnswers(asking, widened(self.statements(asking.task)))

        @torch.no_grad()
        def hear(questions: Tensor, scores: Tensor, by_fact: bool = False) -> tuple[Terms, Terms | None]:
            questions = questions.cpu()
            trained = known(questions)
            saved, scores[trained] = scores[trained], -torch.inf
            heard = shortlist(self.witness(asking.task), asking, questions, scores, self.shortlist_size)
            scores[trained] = saved
            totals, cited, best = [], [], torch.zeros(len(questions))
            for owners, candidates in _batches(heard, len(questions)):
                testimony = self.witness(asking.task).testify(
                    asking.fill(questions[owners], candidates), asking.columns
                )
                amounts = self.weights[asking.task](testimony)
                best.scatter_reduce_(0, owners, amounts, "amax")
                totals.append(Terms(owners, candidates, torch.full_like(owners, ITSELF), amounts))
                if by_fact:
                    about, facts, values = self.weights[asking.task].terms(testimony)
                    cited.append(Terms(owners[about], candidates[about], facts, values))
            # A training fact is its own witness, and as good a one as any rival has.
            own = Terms(*trained, torch.full_like(trained.owners, ITSELF), best[trained.owners])
            return concatenated(*totals, own), concatenated(*cited, own) if by_fact else None

        return hear

    def adder(self, asking: Asking) -> Callable[..., Terms | None] | None:
        """A function that adds the votes to some questions' scores, and gives each fact's term if it is to explain."""
        scale = self.scales.get(asking.task)
        if not scale:
            return None
        hear = self.hearer(asking)

        def add(questions: Tensor, scores: Tensor, explain: bool = False) -> Terms | None:
            (owners, candidates, _, amounts), terms = hear(questions, scores, by_fact=explain)
            scores[owners, candidates] += scale * amounts.to(scores)
            return terms and terms._replace(values=scale * terms.values)

        return add

    def added_to(self, asking: Asking) -> Asking:
        """The same questions, scored by the embedding and the votes."""

        def scorer() -> Scorer:
            embedding, add = asking.scorer(), self.adder(asking)

            def score(questions: Tensor) -> Tensor:
                scores = embedding(questions)
                if add:
                    add(questions, scores)
                return scores

            return score

        return asking._replace(scorer=scorer)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_witnesses": {}}


def _batches(heard: Found, num_questions: int) -> Iterator[tuple[Tensor, Tensor]]:
    edges = torch.searchsorted(heard.owners, torch.arange(_BATCH_SIZE, num_questions + _BATCH_SIZE, _BATCH_SIZE))
    for owners, candidates in zip(*(column.tensor_split(edges) for column in heard), strict=True):
        if len(owners):
            yield owners, candidates
