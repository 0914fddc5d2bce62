"""From the usual spellings of times to ``datetime64`` values, or to integers."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pandas as pd
from dateutil import parser

from pykeen_nested.errors import InputError

INTEGER = re.compile(r"([+-]?[0-9]{1,18})(?:\.0*)?")
_COMPACT_DAY = re.compile(r"[12][0-9]{3}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])")
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:|$)")
_CLOCK = re.compile(r"(?:T|,?\s+(?:at\s+)?)(?=\d{1,2}:\d{2})")
_YEAR_LAST = re.compile(r"(\d{1,2})\s*[./-]\s*(\d{1,2})\s*[./-]\s*(\d{4})\.?")
# dateutil fills what a text leaves out from a default, so two defaults show what was left out.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_REMEDY = "Write it as 2014-03-31, or give its pattern, such as --date-format %d/%m/%y."

#: Says where a text was read, for a message.
Locator = Callable[[str], str]


def _day_comes_first(texts: Sequence[str], place: Locator) -> bool:
    """Read the order of day and month off the dates that show it."""
    numbers = {text: (int(found[1]), int(found[2])) for text in texts if (found := _YEAR_LAST.match(text))}
    day_first, month_first = (next((text for text, pair in numbers.items() if pair[i] > 12), None) for i in (0, 1))
    if day_first and month_first:
        raise InputError(
            f"{place(month_first)}: {month_first!r} has the month first, but {day_first!r} has the day first. "
            "Write all dates in one order."
        )
    unclear = next((text for text, (first, second) in numbers.items() if first != second), None)
    if unclear and not (day_first or month_first):
        raise InputError(
            f"{place(unclear)}: day and month are ambiguous in {unclear!r}. Say --date-format dmy or --date-format mdy."
        )
    return bool(day_first)


def _parse_day(text: str, day_first: bool) -> np.datetime64:
    """A day, or a month if the text names no day."""
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, found.groups())
        return np.datetime64(datetime(year, *((second, first) if day_first else (first, second))), "D")
    text = re.sub("[年月日]", " ", text)
    one, other = (parser.parse(text, default=default, ignoretz=True) for default in _DEFAULTS)
    if (one.year, one.month) != (other.year, other.month) or f"{one.year:04}" not in text:
        raise ValueError("it needs a month, and a year in four digits")
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 3 and int(numbers[1]) != one.month:
        raise ValueError("the month must follow the year")
    return np.datetime64(one, "D" if one.day == other.day else "M")


def _parse_clock(text: str) -> np.timedelta64:
    """The time since midnight, in UTC."""
    if re.search(r"[a-z]", re.sub(r"[ap]\.?m\.?|z$|utc$|gmt$", "", text.lower())):
        raise ValueError("a time zone must be an offset, such as +01:00")
    return np.timedelta64(parser.parse(text, default=_EPOCH) - _EPOCH)


def _parse_spelled(texts: Sequence[str], order: str | None, place: Locator) -> list[np.datetime64]:
    day_first = _day_comes_first(texts, place) if order is None else order == "dmy"
    # Days and clock times repeat far more often than their pairs do.
    parse_day, parse_clock = cache(_parse_day), cache(_parse_clock)
    times = []
    for text in texts:
        day, *clock = _CLOCK.split(text, maxsplit=1)
        try:
            times.append(parse_day(day, day_first) + parse_clock(*clock) if clock else parse_day(day, day_first))
        except (ValueError, OverflowError) as error:
            cause = "" if isinstance(error, parser.ParserError) else f" ({error})"
            raise InputError(f"{place(text)}: {text[:80]!r} is not a date{cause}. {_REMEDY}") from error
    return times


def _by_pattern(texts: np.ndarray, pattern: str) -> np.ndarray:
    try:
        times = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"Cannot use the date format {pattern!r} ({error}). Give one such as %d/%m/%y.") from error
    return times.tz_localize(None).to_numpy().astype("datetime64[us]")


def are_integers(texts: Sequence[str]) -> bool:
    """Whether these are plain numbers, and not days written like 20140331."""
    return all(map(INTEGER.fullmatch, texts)) and not all(map(_COMPACT_DAY.fullmatch, texts))


def parse_integers(texts: Sequence[str]) -> np.ndarray:
    """Read texts that match :data:`INTEGER`."""
    return np.array([int(text.partition(".")[0]) for text in texts], dtype=np.int64)


def parse_times(texts: Sequence[str], date_format: str | None, place: Locator) -> tuple[np.ndarray, np.ndarray]:
    """Read times, in UTC where they have an offset, and say which of them name only a month."""
    cells, is_month = np.array(texts, dtype=object), np.zeros(len(texts), dtype=bool)
    if date_format and "%" in date_format:
        times = _by_pattern(cells, date_format)
        for text in cells[np.isnat(times)][:1]:
            raise InputError(f"{place(text)}: {text[:80]!r} does not fit {date_format}. Correct it, or --date-format.")
        return times, is_month
    order = date_format and date_format.lower()
    if order not in (None, "dmy", "mdy"):
        raise InputError(f"Unknown date format {date_format!r}. Give dmy, mdy, or a pattern such as %d/%m/%y.")
    times = np.full(len(cells), "NaT", dtype="datetime64[us]")
    is_iso = np.array([_ISO_DAY.match(text) is not None for text in texts], dtype=bool)
    times[is_iso] = _by_pattern(cells[is_iso], "ISO8601")
    is_spelled = np.isnat(times)
    spelled = _parse_spelled(cells[is_spelled].tolist(), order, place)
    times[is_spelled], is_month[is_spelled] = spelled, [time.dtype == "datetime64[M]" for time in spelled]
    return times, is_month
