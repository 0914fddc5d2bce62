"""Place the time of a question on a model's timeline, and answer "when?" with a period."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.io.dates import Locator
from pykeen_nested.io.spans import YEAR, Dates, Spans, last_moment, parse_spans, shown
from pykeen_nested.triples.timeline import Timeline

# A period reaches as far as the scores stay this near its best one, on the way down to the question's mean.
_FALL = 0.5
_MAX_YEAR = 99_999


class Moments(NamedTuple):
    """Times, each as the trained steps that it covers, or as a mix of those before and after it."""

    #: The first and the last step that it overlaps, shape ``(times, 2)``. Between two steps, the first is the later.
    periods: Tensor
    before: Tensor
    after: Tensor
    #: The weight of the step after, if it is a mix.
    shares: Tensor


def _in_kind(dates: Dates, timeline: Timeline) -> Dates:
    """Whole numbers as years, or dates as their years."""
    if timeline.is_dated == (dates.lows.dtype.kind == "M"):
        return dates
    if not timeline.is_dated:
        lows, highs = (values.astype("M8[Y]").astype(np.int64) + 1970 for values in dates[:2])
        return dates._replace(lows=lows, highs=highs)
    years = (dates.lows.clip(-_MAX_YEAR, _MAX_YEAR) - 1970).astype("M8[Y]")
    return Dates(years.astype("M8[us]"), last_moment(years, "M8[us]"), np.full(len(years), YEAR), dates.is_open)


def in_kind(spans: Spans, timeline: Timeline) -> Spans:
    """Times of the timeline's own kind."""
    return Spans(*(_in_kind(dates, timeline) for dates in spans))


def locate(
    timeline: Timeline, is_trained: Tensor, texts: Sequence[str], nearest: bool, date_format: str | None, place: Locator
) -> Moments:
    """A time that no trained step covers weighs its two neighbours by elapsed time."""
    spans = in_kind(parse_spans(texts, date_format, place), timeline)
    for position in np.flatnonzero(spans.is_reversed)[:1].tolist():
        raise InputError(f"{place(texts[position])}: {shown(texts[position])!r} ends before it starts. Correct it.")
    trained = is_trained.nonzero().flatten().numpy()
    periods = np.stack(timeline.periods(spans), axis=1)
    first, last = np.searchsorted(trained, periods[:, 0]), np.searchsorted(trained, periods[:, 1], side="right") - 1
    is_outside = (first == len(trained)) | (last < 0)
    if is_outside.any() and not nearest:
        text = texts[int(is_outside.argmax())]
        raise InputError(
            f"{place(text)}: {shown(text)!r} is outside the times that the model was trained on, "
            f"{timeline.start_labels[trained[0]]} to {timeline.end_labels[trained[-1]]}. "
            "Say --nearest to use the nearest one."
        )
    before, after = (trained[steps.clip(0, len(trained) - 1)] for steps in np.sort([first, last], axis=0))
    is_between, shares = (first > last) & ~is_outside, np.zeros(len(texts))
    times = spans.starts.lows[is_between]
    left, right = (
        ends.astype(times.dtype) for ends in (timeline.lasts[before[is_between]], timeline.starts[after[is_between]])
    )
    shares[is_between] = (times - left) / (right - left)
    return Moments(*map(torch.as_tensor, (periods, before, after, shares)))


def best_periods(scores: Tensor, is_free: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Grow separate periods around each question's best free steps.

    :return: which steps are the best of a period, and at those steps the period's first and last, on a third axis
    """
    is_free, means = is_free.expand_as(scores).clone(), scores.mean(1, keepdim=True)
    is_best, periods = torch.zeros_like(is_free), torch.zeros(*scores.shape, 2, dtype=torch.long)
    rows = torch.arange(len(scores))
    for _ in range(min(count, scores.shape[1])):
        peaks, places = scores.masked_fill(~is_free, -torch.inf).max(1, keepdim=True)
        is_high = is_free & (scores >= peaks - _FALL * (peaks - means).abs())
        runs = (~is_high).cumsum(1)
        is_inside = is_high & (runs == runs.gather(1, places))
        first, found = is_inside.byte().argmax(1), is_inside.any(1)
        periods[rows[found], places[found, 0]] = torch.stack([first, first + is_inside.sum(1) - 1], dim=1)[found]
        is_best[rows[found], places[found, 0]] = True
        is_free &= ~is_inside
    return is_best, periods
