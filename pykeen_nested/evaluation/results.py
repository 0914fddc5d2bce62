"""Metrics by task."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pykeen.evaluation import MetricResults, RankBasedMetricResults
from pykeen.metrics.ranking import HITS_METRICS, RankBasedMetric, rank_based_metric_resolver

from pykeen_nested.errors import InputError

TASKS = ("link", "triple", "conditional", "time")
#: Stands for the mean of a metric over all the tasks that were evaluated.
ALL_TASKS = "mean"
#: Goes before a task, for its results without evidence.
EMBEDDING = "embedding"
#: What is reported unasked. Other metrics are worked out on demand, since trackers pay for each one.
HEADLINE_METRICS = ("mrr", "mr", "hits@1", "hits@3", "hits@10")
_NAME = re.compile(rf"({EMBEDDING}\.)?(?:({'|'.join((*TASKS, ALL_TASKS))})(?:\.|$))?(.*)", re.I | re.S)


class TaskMetricKey(NamedTuple):
    task: str
    side: str
    rank_type: str
    metric: str


@cache
def _metric(key: str) -> RankBasedMetric:
    k = key.rpartition("_")[2]
    candidates = [cls(k=int(k)) for cls in HITS_METRICS] if k.isdigit() else []  # type: ignore[call-arg]
    candidates += [cls() for cls in rank_based_metric_resolver]
    return next(metric for metric in candidates if metric.key == key)


def _measure(ranks: pd.DataFrame, key: TaskMetricKey, counted: np.ndarray | slice = slice(None)) -> float:
    kinds = ("optimistic", "pessimistic") if key.rank_type == "realistic" else (key.rank_type,)
    values = np.mean([ranks[kind].to_numpy()[counted] for kind in kinds], axis=0)
    return float(_metric(key.metric)(ranks=values, num_candidates=ranks["num_candidates"].to_numpy()[counted]))


class TaskResults(MetricResults[TaskMetricKey]):
    """Results named ``[task.][side.][rank type.]metric``, such as ``conditional.mrr``. The default task is ``link``.

    For a model with evidence, ``embedding.link`` and so on are the tasks without it.
    """

    metrics = RankBasedMetricResults.metrics
    task_names = (*TASKS, *(f"{EMBEDDING}.{task}" for task in TASKS))

    #: The key, in :meth:`to_dict`, of what was evaluated.
    RUN = "run"

    def __init__(self, ranks: pd.DataFrame, extra_metrics: Sequence[str] = ()) -> None:
        #: One row for each question: task, side, relation, optimistic, pessimistic and num_candidates.
        self.ranks = ranks
        #: The model's parameter count, and the seed. PyKEEN's saved results would lack them.
        self.run: dict[str, int] = {}
        self.tasks: list[str] = list(ranks["task"].unique())
        keys = [
            self.key_from_string(f"{task}.{name}")
            for task in self.tasks
            for name in (*HEADLINE_METRICS, *extra_metrics)
        ]
        super().__init__({key: self._compute(key) for key in keys})

    @classmethod
    def key_from_string(cls, s: str | None) -> TaskMetricKey:
        prefix, task, rest = _NAME.fullmatch(s or "").groups()  # type: ignore[union-attr]
        try:
            task = f"{prefix or ''}{task or 'link'}".lower()
            return TaskMetricKey(task, *RankBasedMetricResults.key_from_string(rest or None))
        except (KeyError, ValueError) as error:
            raise InputError(
                f"Unknown metric {s!r}. Name a task ({', '.join(TASKS)} or {ALL_TASKS}) and one of PyKEEN's "
                "rank-based metrics, such as triple.mrr or link.tail.hits@10."
            ) from error

    def _compute(self, key: TaskMetricKey) -> float:
        if key.task.endswith(ALL_TASKS):
            tasks = [key.task.removesuffix(ALL_TASKS) + task for task in self.tasks if task in TASKS]
            return float(np.mean([self._compute(key._replace(task=task)) for task in tasks]))
        counted = self.ranks["task"].array == key.task
        if key.side != "both":
            counted &= self.ranks["side"].array == key.side
        if not counted.any():
            raise InputError(f"There is no result for {'.'.join(key)}. The tasks evaluated: {', '.join(self.tasks)}.")
        return _measure(self.ranks, key, counted)

    def get_metric(self, name: str | TaskMetricKey) -> float:
        return self._compute(self.string_or_key_to_key(name))

    def to_dict(self) -> Mapping[str, Any]:
        return {**super().to_dict(), self.RUN: self.run}

    @classmethod
    def headline_keys(cls) -> dict[str, str]:
        """The full key of each short name."""
        names = (f"{task}.{metric}" for task in cls.task_names for metric in HEADLINE_METRICS)
        return {name: ".".join(cls.key_from_string(name)) for name in names}

    def headline(self) -> Mapping[str, float]:
        """MRR, MR and Hits@1, 3 and 10 for each task, under short names such as ``triple.mrr``."""
        names = [f"{task}.{metric}" for task in self.tasks for metric in HEADLINE_METRICS]
        return {name: self.data[self.key_from_string(name)] for name in names}

    def per_relation(self, metrics: Sequence[str] = HEADLINE_METRICS) -> pd.DataFrame:
        """Metrics by task and relation: the nested relation, for the nested tasks."""
        keys = {name: self.key_from_string(name) for name in metrics}
        return pd.DataFrame(
            {"task": task, "relation": relation, "questions": len(ranks)}
            | {name: _measure(ranks, key) for name, key in keys.items()}
            for (task, relation), ranks in self.ranks.groupby(["task", "relation"], observed=True)
        )
