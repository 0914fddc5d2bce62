"""Whole calls, as users make them: through our pipeline and command, and through PyKEEN's."""

import subprocess
import sys
import tempfile
from pathlib import Path

from pykeen.datasets import EagerDataset
from pykeen.pipeline import pipeline

from benchmarks.graphs import Shape, write_graph
from benchmarks.records import in_new_process, measure_command
from pykeen_nested.runs import open_dataset

_STARTS = [
    "pykeen-nested --help",
    "python -c 'import pykeen.pipeline'",
    "pykeen-nested train --dataset NestedExample --output run",
    "pykeen-nested train --dataset TemporalExample --output run",
    "pykeen-nested train --dataset TemporalExample --evidence --output run",
]


def _one_epoch(model, dataset, folder):
    """Each way to train for an epoch and evaluate."""
    options, config = f"--model {model} --dataset {dataset} --epochs 1", Path(folder, f"{dataset}.yaml")
    config.write_bytes(subprocess.check_output([sys.executable, "-m", "pykeen_nested", "recipe", *options.split()]))
    arguments = f'model="{model}", dataset="{dataset}", epochs=1'
    stock = f'pipeline({arguments}, evaluator="{"nested" if model.startswith("NestE") else "temporal"}")'
    return {
        "our pipeline": f"python -c 'import pykeen_nested; pykeen_nested.pipeline({arguments})'",
        "our command": f"pykeen-nested train {options} --output run",
        "pykeen experiments run": f"pykeen experiments run {config} -d out --discard-replicates",
        "PyKEEN's pipeline": f"python -c 'from pykeen.pipeline import pipeline; {stock}'",
        "pykeen train": f"pykeen train {model.lower().replace('-', '')} --dataset {dataset.lower()} --number-epochs 1",
    }


def commands():
    def cost(command, keep=None):
        record = measure_command(command, keep if "--output" in command else None)
        return {name: record[name] for name in ("seconds", "peak_gb")}

    with tempfile.TemporaryDirectory() as folder:
        records = {command: cost(command, Path(folder, "run")) for command in _STARTS}
        for command in ("report RUN", "compare RUN"):
            records[f"pykeen-nested {command}"] = cost(f"pykeen-nested {command.replace('RUN', f'{folder}/run')}")
        for model, dataset in (("NestE-SB", "DBHE"), ("TNTComplEx-Lie", "ICEWS14")):
            for way, command in _one_epoch(model, dataset, folder).items():
                records[f"{model}, {dataset}, one epoch: {way}"] = cost(command)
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
