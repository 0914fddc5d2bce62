"""The best answers to questions, marked as known or not."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from pykeen_nested.evaluation.chunks import require_finite
from pykeen_nested.evaluation.ranking import top_scores
from pykeen_nested.evidence.hearing import Terms
from pykeen_nested.triples.rows import find_rows

#: The id of a part that is asked for.
ASKED = -1


class Scored(NamedTuple):
    """The candidates of some questions that all ask for the same columns."""

    #: Shape ``(questions, candidates)``.
    scores: Tensor
    columns: Sequence[int]
    #: Their values in those columns: ``(candidates, columns)``, or with a first axis of questions.
    candidates: Tensor
    #: Which candidates may be answers, if not all may; it broadcasts to the scores.
    is_allowed: Tensor | None = None
    #: What training facts have added to the scores, if that is to be explained.
    terms: Terms | None = None


class Top(NamedTuple):
    """Answers as whole statements, by question and then by descending score."""

    questions: Tensor
    ranks: Tensor
    statements: Tensor
    scores: Tensor
    is_known: Tensor
    #: Each answer's column among the scores.
    candidates: Tensor


def rows_like(known: Tensor, questions: Tensor) -> Tensor:
    """The known statements that can answer one of the questions, found without sorting them all."""
    for column in (questions[0] != ASKED).nonzero().flatten().tolist() if len(questions) else ():
        values = questions[:, column]
        known = known[known[:, column] == values if len(values) == 1 else torch.isin(known[:, column], values)]
    return known


def top_answers(questions: Tensor, scored: Scored, known: Tensor, top: int, exclude_known: bool) -> Top:
    scores, known = require_finite(scored.scores), rows_like(known, questions)
    if scored.is_allowed is not None:
        scores = scores.masked_fill(~scored.is_allowed, -torch.inf)
    spare = 0
    if exclude_known:
        given = questions[0] != ASKED
        asked_by = find_rows(known[:, given], questions[:, given])
        spare = int(asked_by[asked_by >= 0].bincount(minlength=1).max())
    scores, best = top_scores(scores, top + spare)
    numbers = torch.arange(len(questions)).unsqueeze(1).expand_as(best)
    statements = questions[numbers]
    statements[..., scored.columns] = scored.candidates.expand(len(questions), -1, -1)[numbers, best]
    is_known = (find_rows(statements.flatten(0, 1), known) >= 0).view_as(best)
    is_kept = scores.isfinite() & ~(is_known & exclude_known)
    ranks = is_kept.cumsum(1)
    is_kept &= ranks <= top
    return Top(*(values[is_kept] for values in (numbers, ranks, statements, scores, is_known, best)))
