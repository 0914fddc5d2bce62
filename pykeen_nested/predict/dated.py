"""What only questions about dated facts need: their times, their known answers, and periods for "when?"."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pykeen_nested.evaluation.known import KnownAnswers
from pykeen_nested.evaluation.tasks import Asking
from pykeen_nested.io.spans import JOINER
from pykeen_nested.models.statements import STEP, TAIL
from pykeen_nested.predict.graph import KnownGraph
from pykeen_nested.predict.questions import Questions
from pykeen_nested.predict.times import Moments, best_periods, locate
from pykeen_nested.predict.top import ASKED, Scored, rows_like
from pykeen_nested.triples.temporal import widened
from pykeen_nested.triples.timeline import Timeline


class Times(NamedTuple):
    """The times of some questions."""

    #: The step of a time that is exactly one. Each other time has a number of its own, beyond the timeline.
    ids: Tensor
    moments: Moments

    def at(self, rows: Tensor) -> Moments:
        return Moments(*(values[rows] for values in self.moments))


def _stripped(text: str) -> str:
    """Each bound by itself, since what joins them counts as white space too."""
    return JOINER.join(bound.strip() for bound in text.split(JOINER))


def read_times(
    graph: KnownGraph, questions: Questions, is_given: Tensor, nearest: bool, date_format: str | None
) -> Times:
    assert graph.timeline is not None
    cells, timeline = questions.cells[:, STEP], graph.timeline
    ids, before, after = torch.full((3, len(cells)), ASKED)
    times = Times(ids, Moments(ids.repeat(2, 1).T, before, after, torch.zeros(len(cells), dtype=torch.float64)))
    codes, distinct = pd.factorize(cells[is_given.numpy()])
    texts = [_stripped(text) for text in distinct]

    def place(text: str) -> str:
        return questions.place([_stripped(cell) for cell in cells].index(text))

    if texts:
        located = locate(timeline, graph.labels[STEP].is_trained, texts, nearest, date_format, place)
        for column, values in zip(times.moments, located, strict=True):
            column[is_given] = values[codes]
        first, last = located.periods.T
        is_one_step = (first == last) & (timeline.ends is None)
        ids[is_given] = first.where(is_one_step, len(timeline) + torch.arange(len(texts)))[codes]
    return times


def _for_column(column: int) -> Asking:
    """A form of question that is only looked up, and never scored."""
    return Asking("time" if column == STEP else "link", "both", [column], NotImplemented, 0)


def known_statements(graph: KnownGraph, questions: Tensor, moments: Moments) -> Tensor:
    """The questions with each of their true answers filled in. A fact answers for any time that overlaps its own."""
    column = next(iter((questions[0] == ASKED).nonzero().flatten().tolist()), TAIL)
    asking = _for_column(column)
    known = KnownAnswers(asking, widened(rows_like(graph.known[questions.shape[1]], questions[:, :STEP])))
    owners, answers = known(torch.column_stack([questions[:, :STEP], moments.periods]))
    return asking.fill(questions[owners], answers)


def as_periods(scored: Scored, questions: Tensor, excluded: Tensor, top: int) -> tuple[Scored, Tensor]:
    """Keep the best step of each period as an answer to "when?", and give the periods of those steps."""
    assert scored.is_allowed is not None
    is_free = scored.is_allowed.repeat(len(questions), 1)
    owners, steps = KnownAnswers(_for_column(STEP), excluded)(questions)
    is_free[owners, steps] = False
    is_best, periods = best_periods(scored.scores, is_free, top)
    return scored._replace(is_allowed=is_best), periods


def period_columns(timeline: Timeline, times: np.ndarray, periods: Tensor) -> dict[str, Any]:
    """The time of each answer as text, and if any is a period that was asked for, the start and the end of those."""
    times = np.array(
        [re.sub(f"^(?={JOINER})|(?<={JOINER})$", "..", text).replace(JOINER, "/") for text in times], dtype=object
    )
    is_period = (periods[:, 0] != ASKED).numpy()
    if not is_period.any():
        return {"time": times}
    starts, ends = np.full((2, len(times)), "", dtype=object)
    for row in np.flatnonzero(is_period):
        first, last = periods[row].tolist()
        times[row], starts[row], ends[row] = (
            timeline.label(first, last),
            timeline.start_labels[first],
            timeline.end_labels[last],
        )
    return {"time": times, "start": starts, "end": ends}
