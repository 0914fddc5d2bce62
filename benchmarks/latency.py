"""Reading a large file, and answering one question."""

import tempfile
from functools import partial

import pandas as pd

import pykeen_nested
from benchmarks import bare
from benchmarks.graphs import Shape, write_graph
from benchmarks.records import in_new_process, measured, seconds
from benchmarks.steps import StepClock, train
from pykeen_nested.recipes import load_dataset, recipe_settings
from pykeen_nested.storage import TrainedModel


def _time_reading(path):
    read, records = partial(pykeen_nested.TemporalTriplesFactory.from_path, path), {}
    with measured(records, "read"):
        read()
    return records["read"] | {"seconds": seconds(read), "read_csv": seconds(partial(pd.read_csv, path))}


def reading(size):
    with tempfile.TemporaryDirectory() as folder:
        path = write_graph("dated", Shape(size // 50, size, steps=1000), folder)["quadruples"]
        return in_new_process(_time_reading, path)


def questions():
    """Seconds for one FBHE question of each kind, and for its products with the entity table."""
    dataset = load_dataset(dataset="FBHE")
    model = train(dataset.training, recipe_settings(dataset), StepClock(20))
    predictor = pykeen_nested.Predictor(TrainedModel.of(model, dataset.training, [dataset.validation, dataset.testing]))
    graph = predictor.graph
    labels = [labels.texts[i] for labels, i in zip(graph.labels, dataset.testing.nested_triples[0], strict=True)]
    product = bare.product(1, model.num_entities, model.tail_table.shape[0])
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
        latency = seconds(partial(predictor.predict, **given, **options), 30)
        records[kind] = {"seconds": latency, "bare": products * product}
    return records
