"""Whole calls, as users make them: through our pipeline and command, and through PyKEEN's."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from pykeen.datasets import EagerDataset
from pykeen.pipeline import pipeline

from benchmarks.graphs import SHAPES, Shape, write_graph
from benchmarks.records import in_new_process, measure_command
from pykeen_nested.runs import open_dataset

_STARTS = [
    "pykeen-nested --help",
    "python -c 'import pykeen.pipeline'",
    "pykeen-nested train --dataset NestedExample --output run",
    "pykeen-nested train --dataset TemporalExample --output run",
    "pykeen-nested train --dataset TemporalExample --evidence --output run",
]


def _one_epoch(model, data, folder):
    """Each way to train for an epoch and evaluate. ``data`` holds a dataset's name, or the options that name files."""
    options = " ".join(f"--{name} {value}" for name, value in (data | {"model": model, "epochs": 1}).items())
    config = Path(folder, "recipe.yaml")
    config.write_bytes(subprocess.check_output([sys.executable, "-m", "pykeen_nested", "recipe", *options.split()]))
    named = data if "dataset" in data else {"dataset": "Files", "dataset_kwargs": data}
    arguments = json.dumps(named | {"model": model, "epochs": 1})
    stock = f'pipeline(**{arguments}, evaluator="{"nested" if model.startswith("NestE") else "temporal"}")'
    ways = {
        "our command": f"pykeen-nested train {options} --output run",
        "our pipeline": f"python -c 'import pykeen_nested; pykeen_nested.pipeline(**{arguments})'",
        "pykeen experiments run": f"pykeen experiments run {config} -d out --discard-replicates",
        "PyKEEN's pipeline": f"python -c 'from pykeen.pipeline import pipeline; {stock}'",
    }
    if "dataset" in data:
        ways["pykeen train"] = (
            f"pykeen train {model.replace('-', '')} --dataset {data['dataset']} --number-epochs 1".lower()
        )
    return ways


def _cost(command, keep=None):
    record = measure_command(command, keep if "--output" in command else None)
    return {name: record[name] for name in ("seconds", "peak_gb")}


def commands():
    with tempfile.TemporaryDirectory() as folder:
        records = {command: _cost(command, Path(folder, "run")) for command in _STARTS}
        for command in ("report RUN", "compare RUN"):
            records[f"pykeen-nested {command}"] = _cost(f"pykeen-nested {command.replace('RUN', f'{folder}/run')}")
    return records


def one_epoch():
    """Every way on a benchmark and on the generated graphs."""
    records = {}
    for kind, model, dataset in (("nested", "NestE-SB", "DBHE"), ("dated", "TNTComplEx-Lie", "ICEWS14")):
        for graph in (dataset, *SHAPES):
            with tempfile.TemporaryDirectory() as folder:
                data = write_graph(kind, SHAPES[graph], folder) if graph in SHAPES else {"dataset": graph}
                ways = _one_epoch(model, data, folder).items()
                records[f"{model}, {graph}"] = {way: _cost(command) for way, command in ways}
    return records


def _default_call(model, path):
    data = open_dataset(triples=path)
    dataset = EagerDataset(data.training, data.testing, data.validation)
    result = pipeline(model=model, dataset=dataset, model_kwargs={"embedding_dim": 200}, random_seed=0, use_tqdm=False)
    return {"train": result.train_seconds, "evaluate": result.evaluate_seconds}


def against_quate():
    """PyKEEN's default call, on a graph small enough for stock QuatE's evaluation."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_graph("nested", Shape(1_000, 6_000, relations=20), folder)["triples"]
        return {model: in_new_process(_default_call, model, path) for model in ("NestE-Q", "QuatE")}
