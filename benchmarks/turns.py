"""The baselines in turns with what is set against them. A shared machine's speed drifts within minutes."""

from timeit import timeit

import numpy as np

from benchmarks.baselines import baseline_a, baseline_b, baseline_c
from benchmarks.steps import StepClock, evaluation, train
from pykeen_nested import NestedEvaluator, TemporalEvaluator
from pykeen_nested.recipes import load_dataset, recipe_settings


def _epoch(dataset, recipe):
    """A model after one epoch, and the epoch's time, with the first step counted as an average one."""
    model = train(dataset.training, recipe_settings(dataset, recipe=recipe), clock := StepClock())
    return model, np.diff(clock.ends).mean() * len(clock.ends)


def _round(nested, dated):
    times = {"A": baseline_a(nested.training)}
    model, times["nested paper epoch"] = _epoch(nested, "paper")
    times["nested paper tasks"] = timeit(evaluation(NestedEvaluator(), model, nested), number=1)
    times["B"] = baseline_b(nested)
    _, times["dated default epoch"] = _epoch(dated, "default")
    times["C"] = baseline_c()
    model, times["dated paper epoch"] = _epoch(dated, "paper")
    return times | {"dated paper link": timeit(evaluation(TemporalEvaluator("link"), model, dated), number=1)}


def in_turns(rounds=5):
    datasets = [load_dataset(dataset=name) for name in ("DBHE", "ICEWS14")]
    return [_round(*datasets) for _ in range(rounds)]
