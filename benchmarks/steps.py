"""Time and peak memory of each step from files to an answer, for one graph, in a process of its own."""

import tempfile
import time
from contextlib import suppress
from functools import partial
from timeit import timeit
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from pykeen.evaluation import evaluator_resolver
from pykeen.training import TrainingCallback

import pykeen_nested
from benchmarks import bare
from benchmarks.records import measured, seconds
from pykeen_nested.datasets.base import ExtendedDataset
from pykeen_nested.datasets.files import MAX_HELD_OUT, read_files
from pykeen_nested.evaluation import evaluators
from pykeen_nested.models import MODELS
from pykeen_nested.recipes import load_dataset, recipe_settings
from pykeen_nested.runs import open_dataset
from pykeen_nested.storage import TrainedModel, write_model

# Below this many facts, an epoch is so short that the median of three is taken.
_LARGE = 100_000
# A task of more seconds than this is timed once.
_LONG = 6


class StepClock(TrainingCallback):
    """Notes when each step ends, and cuts the training short after ``limit`` of them."""

    def __init__(self, limit=None):
        super().__init__()
        self.ends, self.limit = [], limit

    def post_batch(self, **kwargs):
        self.ends.append(time.perf_counter())
        if len(self.ends) == self.limit:
            raise StopIteration


def train(training, settings, clock, epochs=1, device="cpu"):
    """Train by a recipe's settings, with no evaluation."""
    model = MODELS[settings["model"]](
        triples_factory=training, loss=settings["loss"], random_seed=0, **settings.get("model_kwargs", {})
    ).to(device)
    optimizer = {name: settings[name] for name in ("optimizer", "optimizer_kwargs")}
    loop = pykeen_nested.QueryTrainingLoop(
        model=model, triples_factory=training, **optimizer, **settings.get("training_loop_kwargs", {})
    )
    with suppress(StopIteration):
        loop.train(training, **settings["training_kwargs"] | {"num_epochs": epochs}, callbacks=clock, use_tqdm=False)
    return model


def step_milliseconds(runs, recipe="default", rounds=5, limit=15):
    """The median step of each (data, model) run. The runs take turns, so that a slow spell hits them alike."""
    datasets = {str(data): open_dataset(**data) for data, _ in runs.values()}
    steps = {name: [] for name in runs}
    for name, (data, model) in list(runs.items()) * rounds:
        dataset = datasets[str(data)]
        train(dataset.training, recipe_settings(dataset, model, recipe), clock := StepClock(limit))
        steps[name] += np.diff(clock.ends).tolist()
    return {name: 1000 * np.median(times) for name, times in steps.items()}


def evaluation(evaluator, model, dataset):
    """A function that ranks the test split."""
    known, test = [dataset.training.mapped_triples, dataset.validation.mapped_triples], dataset.testing.mapped_triples
    return partial(evaluator.evaluate, model, test, additional_filter_triples=known, use_tqdm=False)


def _bare_seconds(model, evaluate):
    def time_bare(forms, *_):
        forms = list(forms)
        with model.device:
            return SimpleNamespace(seconds=sum(bare.ranking(model, form) for form in forms))

    with patch.object(evaluators, "rank_forms", time_bare):
        return evaluate().seconds


def rank_tasks(model, dataset, evaluator, rounds=5):
    """Each task and its bare cost take turns, so that a slow spell hits them alike. The medians are kept."""
    records = {}
    for task in evaluator.all_tasks:
        evaluate = evaluation(evaluator(task), model, dataset)
        with measured(records, task):
            evaluate()
        if records[task]["seconds"] > _LONG:
            times = [(records[task]["seconds"], _bare_seconds(model, evaluate))]
        else:
            times = [(timeit(evaluate, number=1), _bare_seconds(model, evaluate)) for _ in range(rounds)]
        records[task] |= dict(zip(("seconds", "bare"), np.median(times, axis=0), strict=True))
    return records


def all_steps(data, recipe="default", test_rows=MAX_HELD_OUT, **changes):
    """``data`` is a dataset's name, or the options that name files."""
    records = {}
    with measured(records, "load"):
        dataset = load_dataset(dataset=data) if isinstance(data, str) else read_files(**data)[0]
    if not isinstance(data, str):
        with measured(records, "split"):
            dataset = ExtendedDataset(*dataset.split([0.8, 0.1, 0.1], random_state=0, limit=test_rows))
    settings = recipe_settings(dataset, recipe=recipe, **changes)
    epochs = 3 if dataset.training.num_triples < _LARGE else 1
    with measured(records, "epoch"):
        model = train(dataset.training, settings, clock := StepClock(), epochs)
    # Without the model's set-up and the first step, which a run pays for once.
    durations = np.diff(clock.ends)
    by_epoch = np.append(durations.mean(), durations).reshape(epochs, -1)
    records["set-up"] = records["epoch"] | {"seconds": records["epoch"]["seconds"] - by_epoch.sum()}
    steps = by_epoch.shape[1]
    records["epoch"] |= {"seconds": np.median(by_epoch.sum(1)), "steps": steps, "bare": bare.epoch(model, steps)}
    is_dated = settings["evaluator"] == "temporal"
    records |= rank_tasks(
        model, dataset, pykeen_nested.TemporalEvaluator if is_dated else pykeen_nested.NestedEvaluator
    )
    with tempfile.TemporaryDirectory() as folder:
        with measured(records, "save"):
            write_model(TrainedModel.of(model, dataset.training, [dataset.validation, dataset.testing]), folder, False)
        with measured(records, "open"):
            predictor = pykeen_nested.load(folder)
    with measured(records, "predict"):
        latency = _latency(predictor)
    records["predict"] |= {"seconds": latency, "bare": bare.product(1, model.num_entities, model.tail_table.shape[0])}
    return records


def _latency(predictor, **options):
    graph = predictor.graph
    question = dict(zip(graph.parts, graph.words(next(iter(graph.trained.values()))[0]), strict=False))
    return seconds(partial(predictor.predict, **question | {"tail": None}, **options), 10)


def evidence_steps(files):
    """Fit on 2,000 questions for each task, rank 4,000 link questions with and without, and explain one answer."""
    dataset = ExtendedDataset(*read_files(**files)[0].split([0.8, 0.1, 0.1], random_state=0, limit=2000))
    settings, records = recipe_settings(dataset), {}
    model = train(dataset.training, settings, StepClock(40))
    with measured(records, "fit"):
        pykeen_nested.add_evidence(model, dataset.training, max_questions=2000)
    evaluator = evaluator_resolver.make(settings["evaluator"], tasks="link")
    with measured(records, "link"):
        evaluator.evaluate(model, dataset.testing.mapped_triples, use_tqdm=False)
    predictor = pykeen_nested.Predictor(TrainedModel.of(model, dataset.training))
    for name, explain in {"predict": False, "explain": True}.items():
        with measured(records, name):
            latency = _latency(predictor, explain=explain)
        records[name]["seconds"] = latency
    return records
