"""Place the time of a question on a model's timeline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.io.dates import INTEGER, Locator, parse_integers, parse_times
from pykeen_nested.triples.timeline import Timeline, floor_times

#: The granularities for which a year alone, or a month alone, names one step.
_COARSE_ENOUGH = {"datetime64[Y]": ("year",), "datetime64[M]": ("year", "month")}


class Moments(NamedTuple):
    """Times, each as a mix of the trained steps before and after it."""

    #: The time's own step, or the number of steps if it has none.
    steps: Tensor
    before: Tensor
    after: Tensor
    #: The weight of the step after.
    shares: Tensor


def read_times(timeline: Timeline, texts: Sequence[str], date_format: str | None, place: Locator) -> np.ndarray:
    """Read times of the timeline's own kind."""
    if not timeline.is_dated:
        for text in texts:
            if not INTEGER.fullmatch(text):
                raise InputError(f"{place(text)}: {text!r} is not a whole number. The model knows {timeline}.")
        return parse_integers(texts)
    times = parse_times(texts, date_format, place)
    if times.dtype.kind != "M":
        times = (times.clip(-99_999, 99_999) - 1970).astype("datetime64[Y]")
    if timeline.granularity not in _COARSE_ENOUGH.get(str(times.dtype), (timeline.granularity,)):
        raise InputError(f"{place(texts[0])}: {texts[0]!r} is not one step. Give a date. The model knows {timeline}.")
    return times


def locate(
    timeline: Timeline, is_trained: Tensor, times: np.ndarray, texts: Sequence[str], nearest: bool, place: Locator
) -> Moments:
    """Weigh the neighbouring trained steps by elapsed time."""
    trained = is_trained.nonzero().flatten().numpy()
    starts = timeline.starts[trained]
    periods = floor_times(times, timeline.granularity)
    is_outside = (periods < starts[0]) | (periods > starts[-1])
    if is_outside.any() and not nearest:
        text = texts[int(is_outside.argmax())]
        raise InputError(
            f"{place(text)}: {text!r} is outside the times that the model was trained on, "
            f"{timeline.labels[trained[0]]} to {timeline.labels[trained[-1]]}. Say --nearest to use the nearest one."
        )
    before = (np.searchsorted(starts, periods, side="right") - 1).clip(min=0)
    after = np.searchsorted(starts, periods).clip(max=len(starts) - 1)
    if timeline.is_dated:
        starts, times = (values.astype("datetime64[us]").astype(np.int64) for values in (starts, times))
    shares = np.where(after > before, (times - starts[before]) / (starts[after] - starts[before]).clip(min=1), 0)
    steps = timeline.steps(periods)
    arrays = np.where(steps < 0, len(timeline), steps), trained[before], trained[after], shares
    return Moments(*map(torch.as_tensor, arrays))
