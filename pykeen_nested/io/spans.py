"""Times as spans: a point, a vague date such as 1986-##-##, or a period whose ends may be open."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pykeen_nested.errors import InputError
from pykeen_nested.io.dates import Locator, are_integers, parse_integers, parse_times

#: Joins a start and an end that were read from two places, so that a period is one text.
JOINER = "\x1f"
#: How much of a date is known.
EXACT, MONTH, YEAR = 0, 1, 2

_OPEN = re.compile(
    r"|[-–—.?…]+|[#x?]+(-[#x?]+)*|9999-12-31.*|present|now|today|ongoing|current|open|unknown|null|none|n/?a|na[nt]",
    re.I,
)
_BOUND = r"(?:[+-]?\d{3,}(?:-[\d#]{2}){0,2}|\.\.)"
# Not one that could be the month in 03/2014.
_SHORT_YEAR = r"(?:-\d\d?|1[3-9]|[2-9]\d)(?=/)"
_ISO_PERIOD = re.compile(
    rf"({_BOUND}|{_SHORT_YEAR})(?:/|\s*[–—]\s*|\s+(?:to|-)\s+|(?<=\d{{4}})-(?=\d{{4}}$))({_BOUND})"
)
_BLANK = r"[#x?]{2}|00"
_VAGUE = re.compile(
    rf"(?P<year>[+-]\d{{1,11}}|\d{{3,4}}|\d{{1,11}}(?=-(?:{_BLANK}))|\d{{1,3}}[#x?]{{1,3}})"
    rf"(?:-(?:{_BLANK}|(?P<month>\d\d))(?:-(?:{_BLANK}|(?P<day>\d\d)))?)?(?:T00:00:00)?(?:Z|\.0)?",
    re.I,
)
_ERA = re.compile(r"(?:a\.?d\.?\s*(\d{1,11}))|(\d{1,11})\s*(?:(b\.?c\.?(?:e\.?)?)|a\.?d\.?|c\.?e\.?)", re.I)
# Microseconds reach this far from now.
_NEAR_YEARS = 200_000


class Dates(NamedTuple):
    """The earliest and the latest time that each date can mean: integers, or ``datetime64`` values."""

    lows: np.ndarray
    highs: np.ndarray
    precisions: np.ndarray
    is_open: np.ndarray

    def at(self, positions: np.ndarray) -> Dates:
        return Dates(*(values[positions] for values in self))


class Spans(NamedTuple):
    """Periods that include both their ends. A single date is both."""

    starts: Dates
    ends: Dates

    @property
    def is_reversed(self) -> np.ndarray:
        return (self.ends.highs < self.starts.lows) & ~self.starts.is_open & ~self.ends.is_open

    def at(self, positions: np.ndarray) -> Spans:
        return Spans(self.starts.at(positions), self.ends.at(positions))


def is_open(text: str) -> bool:
    return _OPEN.fullmatch(text) is not None


def shown(text: str) -> str:
    return text.replace(JOINER, " to ")


def last_moment(periods: Any, dtype: Any) -> Any:
    """The end of each year or month, in a finer type of ``datetime64``."""
    period, tick = (np.array(1, f"m8[{np.datetime_data(kind)[0]}]") for kind in (periods.dtype, dtype))
    return (periods + period).astype(dtype) - tick


def _year(number: int) -> np.datetime64:
    return np.datetime64(number - 1970, "Y")


def _vague_date(text: str) -> tuple[np.datetime64, np.datetime64] | None:
    """The first and the last year, month or day of a date that the usual parsers do not take."""
    if era := _ERA.fullmatch(text):
        # There was no year zero: 1 BCE is ISO 8601's year 0.
        return (_year(1 - int(era[2]) if era[3] else int(era[1] or era[2])),) * 2
    found = _VAGUE.fullmatch(text)
    if not found or (found["day"] and found["month"] and re.fullmatch(r"(?!0000)\d{4}", found["year"])):
        return None
    first, last = (_year(int(re.sub(r"[#xX?]", digit, found["year"]))) for digit in "09")
    if not found["month"] or first != last:
        return first, last
    month = first + np.timedelta64(int(found["month"]) - 1, "M")
    date = month + np.timedelta64(int(found["day"]) - 1, "D") if found["day"] else month
    return (date, date) if (date.astype("M8[Y]"), date.astype("M8[M]")) == (first, month) else None


def _parse_dates(texts: Sequence[str], date_format: str | None, place: Locator) -> Dates:
    precisions, is_open = np.full(len(texts), EXACT), np.zeros(len(texts), dtype=bool)
    if are_integers(texts) and "%" not in (date_format or ""):
        return Dates(parse_integers(texts), parse_integers(texts), precisions, is_open)
    is_patterned = "%" in (date_format or "")
    vague = {i: found for i, text in enumerate(texts) if not is_patterned and (found := _vague_date(text))}
    usual = np.array([i for i in range(len(texts)) if i not in vague], dtype=np.int64)
    times, is_month = parse_times([texts[i] for i in usual.tolist()], date_format, place)
    vague |= {i: (time.astype("M8[M]"),) * 2 for i, time in zip(usual[is_month], times[is_month], strict=True)}
    is_far = any(abs(first.astype("M8[Y]").astype(int)) > _NEAR_YEARS for first, _ in vague.values())
    lows = np.empty(len(texts), dtype="M8[s]" if is_far else "M8[us]")
    lows[usual] = times
    highs = lows.copy()
    for i, (first, last) in vague.items():
        precisions[i] = {"Y": YEAR, "M": MONTH, "D": EXACT}[np.datetime_data(first.dtype)[0]]
        lows[i], highs[i] = first, last_moment(last, lows.dtype) if precisions[i] else last
    return Dates(lows, highs, precisions, is_open)


def parse_spans(texts: Sequence[str], date_format: str | None, place: Locator) -> Spans:
    """Read distinct texts: as integers if all are, and else as times, in UTC where they have an offset."""
    numbers: dict[str, int] = {}
    sources: dict[str, str] = {}
    positions = []
    for text in texts:
        period = None if "%" in (date_format or "") else _ISO_PERIOD.fullmatch(text)
        bounds = period.groups() if period else text.split(JOINER)
        for bound in (bounds[0], bounds[-1]):
            is_known = len(bounds) == 1 or not is_open(bound)
            positions.append(numbers.setdefault(bound, len(numbers)) if is_known else -1)
            sources.setdefault(bound, text)
    if texts and not numbers:
        raise InputError(f"{place(texts[0])}: there is no date, here or in any other row. Give a start or an end.")
    dates, found = (
        _parse_dates(list(numbers), date_format, lambda bound: place(sources[bound])),
        np.array(positions, int),
    )
    return Spans(*(dates.at(side)._replace(is_open=side < 0) for side in (found[0::2], found[1::2])))


def looks_like_period(start: str, end: str) -> bool:
    """Whether two cells can be a start and an end, and not a time and some other number."""
    try:
        return not parse_spans([start + JOINER + end], "dmy", str).is_reversed[0] or not are_integers([start, end])
    except InputError:
        return False
