"""Ordered time steps, from dates, date-times or integers."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pykeen_nested.errors import InputError, choose

logger = logging.getLogger(__name__)

#: From fine to coarse, with the numpy unit that each is written in.
GRANULARITIES = {"given": "us", "hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}
#: More steps are refused: each one costs a vector, and is read at every training step.
MAX_STEPS = 100_000
# The default granularity keeps within this many steps, and splits days only if each step has a few facts to learn from.
_MAX_DEFAULT_STEPS = 20_000
_MIN_FACTS_PER_STEP_OF_A_DAY = 5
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


@dataclass(frozen=True, eq=False)
class Timeline:
    """The periods in which facts occur, in order. Periods without facts take no memory."""

    #: The start of each step: ascending ``datetime64`` values, or integers.
    starts: np.ndarray
    granularity: str

    @classmethod
    def from_times(cls, times: np.ndarray, granularity: str | None = None, num_facts: int | None = None) -> "Timeline":
        """Build the timeline of ``datetime64`` values or integers.

        :param granularity: year, month, week, day, hour or given. By default it is the coarsest that loses nothing,
            made coarser while there are over 20,000 steps, or steps shorter than a day with under five facts each.
        :param num_facts: how many facts there are, if ``times`` does not have an entry for each
        """
        distinct = np.unique(times)
        if granularity is None:
            granularity = _default_granularity(distinct, num_facts or len(times))
        granularity = choose({name: name for name in GRANULARITIES}, granularity, "granularity")
        if distinct.dtype.kind != "M" and granularity != "given":
            raise InputError(
                f"The times are plain numbers, which have no {granularity}s. Leave the granularity out, or give dates."
            )
        timeline = cls(np.unique(floor_times(distinct, granularity)), granularity)
        if len(timeline) > MAX_STEPS:
            remedy = "Choose a coarser granularity" if timeline.is_dated else "Round them, or give them as dates"
            raise InputError(f"The times make {len(timeline):,} steps, and the limit is {MAX_STEPS:,}. {remedy}.")
        logger.info("Time: %s", timeline)
        return timeline

    @property
    def is_dated(self) -> bool:
        return self.starts.dtype.kind == "M"

    @cached_property
    def labels(self) -> list[str]:
        """Each step as text: ISO 8601, or the integer."""
        if not self.is_dated:
            return self.starts.astype(str).tolist()
        if self.granularity == "hour":
            return np.datetime_as_string(self.starts, unit="m").tolist()
        in_seconds = self.granularity == "given" and (self.starts.astype("datetime64[s]") == self.starts).all()
        return np.datetime_as_string(self.starts, unit="s" if in_seconds else None).tolist()

    def steps(self, times: np.ndarray) -> np.ndarray:
        """The step of each time, or -1 if its period is not on the timeline."""
        periods = floor_times(times, self.granularity)
        found = np.searchsorted(self.starts, periods).clip(max=len(self) - 1)
        return np.where(self.starts[found] == periods, found, -1)

    def __len__(self) -> int:
        return len(self.starts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Timeline) and (self.granularity, self.labels) == (other.granularity, other.labels)

    def __str__(self) -> str:
        return f"{len(self):,} steps (granularity: {self.granularity}) from {self.labels[0]} to {self.labels[-1]}"
