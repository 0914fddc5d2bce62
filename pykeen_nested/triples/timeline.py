"""Ordered time steps, from dates, date-times or integers."""

import logging
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pykeen_nested.errors import InputError, choose, require_at_least
from pykeen_nested.io.spans import EXACT, Dates, Spans

logger = logging.getLogger(__name__)

#: From fine to coarse, with the numpy unit that each is written in.
GRANULARITIES = {"given": "us", "hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}
#: More steps are refused: each one costs a vector, and is read at every training step.
MAX_STEPS = 100_000
# The default granularity keeps within this many steps, and splits days only if each step has a few facts to learn from.
_MAX_DEFAULT_STEPS = 20_000
_MIN_FACTS_PER_STEP_OF_A_DAY = 5
# With periods, steps merge until each has one in so many of all starts and ends, within these bounds.
_STEPS_OF_A_SMALL_GRAPH, _MERGED_STEP_FACTS = 250, (5, 300)
_A_MONDAY = np.datetime64("1970-01-05")


def floor_times(times: np.ndarray, granularity: str) -> np.ndarray:
    """The start of the period that each time falls in. Weeks start on Monday."""
    if times.dtype.kind != "M":
        return times
    starts = times.astype(f"datetime64[{GRANULARITIES[granularity]}]")
    return starts - (starts - _A_MONDAY) % np.timedelta64(7, "D") if granularity == "week" else starts


def _default_granularity(distinct: np.ndarray, num_facts: int) -> str:
    if distinct.dtype.kind != "M":
        return "given"
    names = list(GRANULARITIES)
    exact = next(
        name
        for name in ("year", "month", "day", "hour", "given")
        if name == "given" or (floor_times(distinct, name) == distinct).all()
    )
    for name in names[names.index(exact) :]:
        limit = num_facts / _MIN_FACTS_PER_STEP_OF_A_DAY if name in ("given", "hour") else num_facts
        if len(np.unique(floor_times(distinct, name))) <= min(limit, _MAX_DEFAULT_STEPS):
            return name
    return "year"


def _closed_bounds(spans: Spans, counts: np.ndarray) -> tuple[Dates, np.ndarray]:
    """The starts and the ends that are not open, and how many facts have each."""
    bounds = Dates(*map(np.concatenate, zip(*spans, strict=True)))
    return bounds.at(~bounds.is_open), np.tile(counts, 2)[~bounds.is_open]


def _granularity_of(spans: Spans, counts: np.ndarray) -> str:
    """As for points, but no finer than half of the dates are."""
    (lows, _, precisions, _), weights = _closed_bounds(spans, counts)
    names = list(GRANULARITIES)
    median = int((np.bincount(precisions, weights).cumsum() >= weights.sum() / 2).argmax())
    return max(_default_granularity(np.unique(lows), counts.sum()), ("given", "month", "year")[median], key=names.index)


def _mentions(spans: Spans, counts: np.ndarray, granularity: str) -> tuple[np.ndarray, np.ndarray]:
    """The periods in which facts start or end, and how many do. A vague date adds none if it holds a sharper one."""
    (lows, highs, _, _), weights = _closed_bounds(spans, counts)
    lows, highs = floor_times(lows, granularity), floor_times(highs, granularity)
    is_sharp = lows == highs
    sharp = np.unique(lows[is_sharp])
    is_alone = np.searchsorted(sharp, lows) == np.searchsorted(sharp, highs, side="right")
    times, inverse = np.unique(np.concatenate([lows[is_sharp | is_alone], highs[is_alone]]), return_inverse=True)
    weights = np.concatenate([(weights / (1 + is_alone))[is_sharp | is_alone], weights[is_alone] / 2])
    return times, np.bincount(inverse, weights)


def _merged(times: np.ndarray, counts: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray | None]:
    """The first and the last period of each run of them that has enough mentions. One that has enough stays alone."""
    firsts, total = [], least
    for position, count in enumerate(counts.tolist()):
        if total >= least or count >= least:
            firsts.append(position)
            total = 0
        total += count
    return times[firsts], None if len(firsts) == len(times) else times[np.array([*firsts[1:], len(times)]) - 1]


@dataclass(frozen=True, eq=False)
class Timeline:
    """The periods in which facts occur, start or end, in order. Periods without any take no memory."""

    #: The start of each step: ascending ``datetime64`` values, or integers.
    starts: np.ndarray
    granularity: str
    #: The last period of each step, if some are wider than one.
    ends: np.ndarray | None = None

    @classmethod
    def from_times(cls, times: np.ndarray, granularity: str | None = None, num_facts: int | None = None) -> Timeline:
        """Build the timeline of ``datetime64`` values or integers.

        :param granularity: year, month, week, day, hour or given. By default it is the coarsest that loses nothing,
            made coarser while there are over 20,000 steps, or steps shorter than a day with under five facts each.
        :param num_facts: how many facts there are, if ``times`` does not have an entry for each
        """
        points = Dates(times, times, np.full(len(times), EXACT), np.zeros(len(times), dtype=bool))
        counts = np.full(len(times), (num_facts or len(times)) / len(times))
        return cls.from_spans(Spans(points, points), counts, granularity)

    @classmethod
    def from_spans(
        cls, spans: Spans, counts: np.ndarray, granularity: str | None = None, min_step_facts: int | None = None
    ) -> Timeline:
        """Build the timeline of periods, each of which this many facts have."""
        granularity = choose(
            {name: name for name in GRANULARITIES}, granularity or _granularity_of(spans, counts), "granularity"
        )
        if spans.starts.lows.dtype.kind != "M" and granularity != "given":
            raise InputError(
                f"The times are plain numbers, which have no {granularity}s. Leave the granularity out, or give dates."
            )
        times, mentions = _mentions(spans, counts, granularity)
        firsts, lasts = cls(times, granularity).bounds(spans)
        if min_step_facts is None and ((firsts != lasts) | spans.starts.is_open | spans.ends.is_open).any():
            min_step_facts = int(np.clip(mentions.sum() / _STEPS_OF_A_SMALL_GRAPH, *_MERGED_STEP_FACTS))
        require_at_least(0, min_step_facts=min_step_facts or 0)
        starts, ends = _merged(times, mentions, min_step_facts) if min_step_facts else (times, None)
        timeline = cls(starts, granularity, ends)
        if len(timeline) > MAX_STEPS:
            remedy = "Choose a coarser granularity" if timeline.is_dated else "Round them, or give them as dates"
            raise InputError(f"The times make {len(timeline):,} steps, and the limit is {MAX_STEPS:,}. {remedy}.")
        logger.info("Time: %s", timeline)
        return timeline

    @property
    def is_dated(self) -> bool:
        return self.starts.dtype.kind == "M"

    @property
    def lasts(self) -> np.ndarray:
        """The last period of each step."""
        return self.starts if self.ends is None else self.ends

    def _texts(self, times: np.ndarray) -> list[str]:
        if not self.is_dated:
            return times.astype(str).tolist()
        in_seconds = self.granularity == "given" and (times.astype("datetime64[s]") == times).all()
        texts = np.datetime_as_string(times, unit="m" if self.granularity == "hour" else "s" if in_seconds else None)
        # numpy writes the year -44 as -044.
        return [re.sub(r"^-(?=\d{3}(-|$))", "-0", text) for text in texts.tolist()]

    @cached_property
    def start_labels(self) -> list[str]:
        return self._texts(self.starts)

    @cached_property
    def end_labels(self) -> list[str]:
        return self.start_labels if self.ends is None else self._texts(self.ends)

    def label(self, first: int, last: int) -> str:
        """The period from one step to another."""
        start, end = self.start_labels[first], self.end_labels[last]
        return start if start == end else f"{start}/{end}"

    @cached_property
    def labels(self) -> list[str]:
        """Each step as text: ISO 8601, or the integer. A wide step reads ``first/last``."""
        return [self.label(step, step) for step in range(len(self))]

    def bounds(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        """The spans' first and last periods of this granularity."""
        return floor_times(spans.starts.lows, self.granularity), floor_times(spans.ends.highs, self.granularity)

    def periods(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last step that each span overlaps. If it overlaps none, the first is after the last."""
        lows, highs = self.bounds(spans)
        firsts, lasts = np.searchsorted(self.lasts, lows), np.searchsorted(self.starts, highs, side="right") - 1
        return np.where(spans.starts.is_open, 0, firsts), np.where(spans.ends.is_open, len(self) - 1, lasts)

    def steps(self, times: np.ndarray) -> np.ndarray:
        """The step of each time, or -1 if its period is not on the timeline."""
        periods = floor_times(times, self.granularity)
        found = np.searchsorted(self.lasts, periods).clip(max=len(self) - 1)
        return np.where((self.starts[found] <= periods) & (periods <= self.lasts[found]), found, -1)

    def __len__(self) -> int:
        return len(self.starts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Timeline) and (self.granularity, self.labels) == (other.granularity, other.labels)

    def __str__(self) -> str:
        first, last = self.start_labels[0], self.end_labels[-1]
        return f"{len(self):,} steps (granularity: {self.granularity}) from {first} to {last}"
