"""Time epochs, evaluation, reading, questions and start-up, each beside its baseline: python -m benchmarks.speed"""

import logging
import statistics
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from pykeen.training import TrainingCallback

import pykeen_nested
from benchmarks.records import measure_baselines, measure_command, store
from pykeen_nested.recipes import load_dataset
from pykeen_nested.storage import TrainedModel


def seconds(function, repeats=3):
    """The median of some runs, after one that is not counted."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


class EpochClock(TrainingCallback):
    def __init__(self):
        super().__init__()
        self.ends = []

    def post_epoch(self, epoch, epoch_loss, **kwargs):
        self.ends.append(time.perf_counter())


def paper_recipe(name, evaluator):
    """Seconds for an epoch, and for evaluating the test split."""
    dataset, clock = load_dataset(dataset=name), EpochClock()
    options = {"epochs": 4, "stopper": None, "training_kwargs": {"callbacks": clock}, "use_tqdm": False}
    model = pykeen_nested.pipeline(dataset=dataset, recipe="paper", device="cpu", **options).model
    known = [dataset.training.mapped_triples, dataset.validation.mapped_triples]
    evaluate = partial(
        evaluator.evaluate, model, dataset.testing.mapped_triples, additional_filter_triples=known, use_tqdm=False
    )
    return float(np.median(np.diff(clock.ends))), seconds(evaluate)


def reading(folder, size):
    random, path = np.random.default_rng(0), Path(folder, "facts.csv")
    days = np.datetime64("2010-01-01") + random.integers(1000, size=size)
    ids = {"head": size // 50, "relation": 100, "tail": size // 50}
    columns = {
        part: np.char.add("label ", random.integers(count, size=size).astype(str)) for part, count in ids.items()
    }
    pd.DataFrame(columns | {"date": days}).to_csv(path, index=False)
    read = partial(pykeen_nested.TemporalTriplesFactory.from_path, path)
    record = {"seconds": seconds(read), "read_csv_seconds": seconds(partial(pd.read_csv, path))}
    tracemalloc.start()
    read()
    record["peak_traced_mb"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return record | {"to_read_csv": record["seconds"] / record["read_csv_seconds"]}


def questions():
    """Milliseconds for one FBHE question of each kind, and for its products with the entity table."""
    dataset = load_dataset(dataset="FBHE")
    model = pykeen_nested.pipeline(dataset=dataset, epochs=1, stopper=None, use_tqdm=False, device="cpu").model
    predictor = pykeen_nested.Predictor(TrainedModel.of(model, dataset.training, [dataset.validation, dataset.testing]))
    graph, table = predictor.graph, model.tail_table().detach()
    labels = [labels.texts[i] for labels, i in zip(graph.labels, dataset.testing.nested_triples[0], strict=True)]
    product = seconds(partial(torch.mv, table, table[0]), 50)
    fact = "head2 relation2 tail2"
    kinds = {
        "entity": (3, "tail", 1, {}),
        "entity, known left out": (3, "head", 1, {"exclude_known": True}),
        "relation": (3, "relation", 0, {}),
        "score of a triple": (3, "", 0, {}),
        "fact": (7, fact, 2, {}),
        "proposed fact": (7, fact, 2, {"propose": True}),
        "entity given a fact": (7, "tail2", 1, {}),
        "relation given a fact": (7, "relation2", 0, {}),
        "nested relation": (7, "nested_relation", 0, {}),
        "score of a nested triple": (7, "", 0, {}),
    }
    records = {}
    for kind, (width, asked, products, options) in kinds.items():
        given = dict(zip(graph.parts[:width], labels, strict=False)) | dict.fromkeys(asked.split())
        records[kind] = {
            "ms": 1000 * seconds(partial(predictor.predict, **given, **options), 30),
            "products_ms": 1000 * products * product,
        }
    return records


def main():
    logging.disable(logging.WARNING)
    baselines = measure_baselines()
    commands = [
        "pykeen-nested --help",
        "python -c 'import pykeen.pipeline'",
        "pykeen-nested inspect --dataset FBHE",
        "pykeen-nested train --dataset NestedExample --output run",
        "pykeen-nested train --dataset TemporalExample --output run",
    ]
    record = {"command": "python -m benchmarks.speed", "seed": 0, "baselines": baselines}
    record["commands"] = {command: measure_command(command)["seconds"] for command in commands}
    epoch, tasks = paper_recipe("DBHE", pykeen_nested.NestedEvaluator())
    record["DBHE"] = {
        "epoch": epoch,
        "epochs_in_A": baselines["A"] / epoch,
        "tasks": tasks,
        "tasks_in_B": baselines["B"] / tasks,
    }
    epoch, link = paper_recipe("ICEWS14", pykeen_nested.TemporalEvaluator("link"))
    record["ICEWS14"] = {
        "epoch": epoch,
        "epoch_to_C": epoch / baselines["C"],
        "link": link,
        "link_to_C": link / baselines["C"],
    }
    with tempfile.TemporaryDirectory() as folder:
        record["reading"] = {size: reading(folder, size) for size in (100_000, 1_000_000)}
    store("speed", record | {"questions": questions()})


if __name__ == "__main__":
    main()
