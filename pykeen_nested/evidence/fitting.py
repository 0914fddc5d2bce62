"""Fit the votes' weights on training facts. Validation facts only choose how much the votes count."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import Tensor

from pykeen_nested.errors import InputError, choose, require_at_least
from pykeen_nested.evaluation.chunks import require_finite, rows_per_chunk
from pykeen_nested.evaluation.known import KnownAnswers
from pykeen_nested.evaluation.ranking import top_scores
from pykeen_nested.evaluation.tasks import TASKS_BY_WIDTH, Asking, askings
from pykeen_nested.evidence.hearing import Evidence, on_cpu, shortlist
from pykeen_nested.evidence.votes import Witness
from pykeen_nested.evidence.weights import VoteWeights
from pykeen_nested.models.statements import StatementModel
from pykeen_nested.processes import team
from pykeen_nested.triples.base import statement_tables
from pykeen_nested.triples.groups import Found, distinct_pairs

logger = logging.getLogger(__name__)

PLANS = yaml.safe_load(Path(__file__).with_name("plans.yaml").read_text(encoding="utf-8"))
#: What validation chooses from. Zero leaves the embedding alone.
SCALES = (0.0, 0.125, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0)
_FOLDS, _MAX_BATCH_SIZE, _MIN_BATCH_SIZE, _MIN_STEPS = 32, 128, 16, 200
_LEARNING_RATE, _DAMPING = 0.15, 0.5
# All who are not on a shortlist count as this many candidates without votes, so that useful votes come out positive.
_UNHEARD = 10.0
# Where a dated graph proposes this share of its own answers, the fit does without the embedding.
_ENOUGH_PROPOSED, _MAX_PROBES = 0.7, 2000
# Validation looks at this many rows for a task, and follows ranks to this depth.
_MAX_VALIDATION_ROWS, _DEPTH = 10_000, 100


@dataclass(frozen=True, kw_only=True)
class EvidenceSettings:
    """What ``evidence`` takes in place of ``True``, as a mapping."""

    #: How many of the embedding's best candidates are heard, besides those that the graph proposes.
    shortlist: int = 32
    #: How many pools of votes there are. Each has its own weights.
    pools: int = 8
    #: How often each training fact is asked about in each way, and the most questions for any one task.
    passes: float = 2.0
    max_questions: int = 50_000
    #: The same cap for ``link`` alone, if it is to differ.
    max_link_questions: int | None = None
    #: How much the votes count in each task, instead of what validation would choose.
    scales: Mapping[str, float] | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> EvidenceSettings:
        names = {field.name: field.name for field in fields(cls)}
        settings = cls(**{choose(names, name, "evidence setting"): value for name, value in given.items()})
        sizes = {name: getattr(settings, name) for name in ("shortlist", "pools", "max_questions")}
        require_at_least(1, **sizes, max_link_questions=settings.max_link_questions or 1)
        require_at_least(0, passes=settings.passes, **settings.scales or {})
        return settings


def _embedding_scores(model: StatementModel, scorer: Any, questions: Tensor) -> Tensor:
    with torch.no_grad():
        return require_finite(scorer(questions.to(model.device)))


class _Exercise:
    """One form of question about training statements, each asked with all its other known answers left out."""

    def __init__(self, model: StatementModel, asking: Asking, evidence: Evidence, is_blind: bool) -> None:
        """A blind exercise takes its candidates from the graph's proposals alone."""
        statements = evidence.statements(asking.task)
        self.model, self.asking, self.shortlist_size = model, on_cpu(asking), evidence.shortlist_size
        self.asked, self.known = self.asking.hide(statements), KnownAnswers(self.asking, statements)
        with torch.no_grad():
            self.scorer = None if is_blind else asking.scorer()

    def _shortlist(self, questions: Tensor, answers: Tensor, witness: Witness) -> Found:
        owners, known = self.known(questions)
        is_other = known != answers[owners]
        others = owners[is_other], known[is_other]
        if self.scorer is None:
            return distinct_pairs(witness.propose(questions, self.asking.columns), without=Found(*others))
        scores = _embedding_scores(self.model, self.scorer, questions)
        scores[others] = -torch.inf
        return shortlist(witness, self.asking, questions, scores, self.shortlist_size)

    def loss(self, rows: Tensor, witness: Witness, weights: VoteWeights) -> Tensor | None:
        """Cross-entropy of the votes alone, since the embedding has seen these answers. At most it picks the rivals."""
        questions, answers = (part[rows] for part in self.asked)
        owners, candidates = self._shortlist(questions, answers, witness)
        # An answer that is not on its shortlist is never put there: its question is skipped.
        is_counted = torch.isin(owners, owners[candidates == answers[owners]])
        if not is_counted.any():
            return None
        owners, candidates = owners[is_counted], candidates[is_counted]
        amounts = weights(witness.testify(self.asking.fill(questions[owners], candidates), self.asking.columns))
        peaks = torch.zeros(len(rows)).scatter_reduce_(0, owners, amounts.detach(), "amax")
        amounts = amounts - peaks[owners]
        totals = (_UNHEARD * (-peaks).exp()).index_add(0, owners, amounts.exp())
        return totals.log().sum() - amounts[candidates == answers[owners]].sum()


def _hidden_batches(
    evidence: Evidence, task: str, size: int, generator: torch.Generator
) -> Iterator[tuple[Witness, Tensor]]:
    """Endless batches of rows, each with a witness from which its fold is hidden, as test facts are."""
    statements = evidence.statements(task)
    while True:
        for fold in torch.randperm(len(statements), generator=generator).chunk(_FOLDS):
            is_shown = torch.ones(len(statements), dtype=torch.bool).index_fill_(0, fold, False)
            witness = evidence.witness_of(task, statements[is_shown])
            yield from ((witness, rows) for rows in fold.chunk(math.ceil(len(fold) / size)))


def _share_proposed(evidence: Evidence, forms: Sequence[Asking]) -> float:
    """How many answers the graph proposes by itself, among training facts that are hidden from it."""
    statements = evidence.statements("link")
    is_hidden = torch.arange(len(statements)) % max(_FOLDS, len(statements) // _MAX_PROBES) == 0
    witness, found = evidence.witness_of("link", statements[~is_hidden]), []
    for asking in forms:
        questions, answers = asking.hide(statements[is_hidden])
        owners, proposed = distinct_pairs(witness.propose(questions, asking.columns))
        found.append(int((proposed == answers[owners]).sum()) / len(answers))
    return sum(found) / len(found)


def _fit(model: StatementModel, evidence: Evidence, task: str, settings: EvidenceSettings) -> VoteWeights:
    statements, generator = evidence.statements(task), torch.Generator().manual_seed(torch.initial_seed())
    forms = askings(model, task, statements.to(model.device))
    # The embedding knows these answers by heart, so on its shortlists a stranger is the answer far too often.
    is_blind = task == "link" and "dated" in evidence.plans and _share_proposed(evidence, forms) >= _ENOUGH_PROPOSED
    exercises = [_Exercise(model, asking, evidence, is_blind) for asking in forms]
    limit = (task == "link" and settings.max_link_questions) or settings.max_questions
    num_rows = min(settings.passes * len(statements), limit / len(exercises))
    size = min(max(int(num_rows) // _MIN_STEPS, _MIN_BATCH_SIZE), _MAX_BATCH_SIZE // len(exercises))
    steps = math.ceil(num_rows / min(size, math.ceil(len(statements) / _FOLDS)))
    weights = VoteWeights.untrained(evidence.plan(task)["features"], int(num_rows), settings.pools, generator)
    optimizer = torch.optim.Adagrad(weights.parameters(), initial_accumulator_value=_DAMPING, fused=True)
    for step, (witness, rows) in enumerate(islice(_hidden_batches(evidence, task, size, generator), steps)):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(1, 2 * (1 - step / steps))
        optimizer.zero_grad()
        for exercise in exercises:
            if (loss := exercise.loss(rows, witness, weights)) is not None:
                loss.backward()
        optimizer.step()
    optimizer.zero_grad()
    return weights.requires_grad_(False)


@torch.no_grad()
def validation_mrr(model: StatementModel, evidence: Evidence, task: str, statements: Tensor) -> Tensor:
    """The filtered MRR at each of :data:`SCALES`, in one pass."""
    known, scales = torch.cat([evidence.statements(task), statements]), torch.tensor(SCALES)
    statements, reciprocals = statements[:: math.ceil(len(statements) / _MAX_VALIDATION_ROWS)], []
    for asking in askings(model, task, statements.to(model.device)):
        scorer, hear, asked = asking.scorer(), evidence.hearer(asking), on_cpu(asking).hide(statements)
        others = KnownAnswers(on_cpu(asking), known, asked.questions)
        size = min(rows_per_chunk(asking.num_candidates, statements.device), 8 * _MAX_BATCH_SIZE)
        for questions, answers in zip(*(part.split(size) for part in asked), strict=True):
            scores = _embedding_scores(model, scorer, questions)
            owners, candidates, _, amounts = hear(questions, scores)[0]
            scores = scores.float().cpu()
            true = scores.gather(1, answers.unsqueeze(1)).repeat(1, len(scales))
            true.index_add_(0, owners, torch.outer(amounts * (candidates == answers[owners]), scales))
            scores[others(questions)] = -torch.inf
            heard = torch.addr(scores[owners, candidates].unsqueeze(1), amounts, scales)
            scores[owners, candidates] = -torch.inf
            ranks = (top_scores(scores, _DEPTH)[0].unsqueeze(2) >= true.unsqueeze(1)).sum(1)
            reciprocals.append(1 / (1 + ranks.index_add_(0, owners, (heard >= true[owners]).long())))
    return torch.cat(reciprocals).mean(0)


def add_evidence(model: Any, training: Any, validation: Any = None, **settings: Any) -> None:
    """Give one of our trained models evidence from its training graph, whichever loop trained it.

    :param training: the factory that the model was trained on
    :param validation: the factory that chooses how much the votes count. Without one, they count once.
    :param settings: those of :class:`~pykeen_nested.evidence.fitting.EvidenceSettings`
    """
    chosen = EvidenceSettings.of(settings)
    if not isinstance(model, StatementModel) or (model.num_entities, model.num_relations) != (
        training.num_entities,
        training.num_relations,
    ):
        raise InputError("Evidence needs one of our models, and the factory that it was trained on.")
    evidence = Evidence(training, PLANS, chosen.shortlist)
    held_out: Sequence[Tensor] = [] if validation is None else statement_tables(validation)
    model.eval()
    for level, statements in enumerate(evidence.facts):
        for task in (
            TASKS_BY_WIDTH[statements.shape[1]] if len(statements) and (not level or model.answers_nested) else ()
        ):
            evidence.weights[task] = team().collect(_fit(model, evidence, task, chosen))[0]
            scale = (chosen.scales or {}).get(task)
            if scale is None and len(held_out) > level and len(held_out[level]):
                scale = SCALES[validation_mrr(model, evidence, task, held_out[level]).argmax()]
            evidence.scales[task] = team().collect(1.0 if scale is None else float(scale))[0]
            logger.info("Evidence for %s counts %g times.", task, evidence.scales[task])
    model.evidence = evidence
