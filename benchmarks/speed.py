"""Time and peak memory of every step, interface and model, beside the baselines: python -m benchmarks.speed

Each part is stored as it ends. Name one (baselines, steps or calls) to run it alone.
"""

import sys
import tempfile

import torch

from benchmarks import interfaces, latency
from benchmarks.graphs import SHAPES, write_graph
from benchmarks.records import in_new_process, store
from benchmarks.steps import all_steps, evidence_steps, step_milliseconds
from benchmarks.turns import in_turns
from pykeen_nested.models import MODELS
from pykeen_nested.recipes import recipe_settings
from pykeen_nested.runs import open_dataset


def generated(kind):
    """Steps on each shape, and a training step's time for few entities and for many."""
    with tempfile.TemporaryDirectory() as folder:
        graphs = {name: write_graph(kind, shape, tempfile.mkdtemp(dir=folder)) for name, shape in SHAPES.items()}
        # One size of model for all, so that only the graph differs.
        usual = {"model_kwargs": recipe_settings(open_dataset(**graphs["usual"]))["model_kwargs"]}
        for length in (10, 300) if kind == "dated" else ():
            periods = SHAPES["usual"]._replace(length=length)
            graphs[f"periods of {length} days"] = write_graph(kind, periods, tempfile.mkdtemp(dir=folder))
        steps = {f"{kind}, {name}": in_new_process(all_steps, files, **usual) for name, files in graphs.items()}
        runs = {f"{kind}, {name}": (graphs[name], None) for name in ("usual", "tenfold entities")}
        heard = {
            f"{kind}, {name}": in_new_process(evidence_steps, graphs[name])
            for name in ("usual", "tenfold facts", "hubs")
        }
        return steps, in_new_process(step_milliseconds, runs, limit=40), heard


def against_baselines():
    return {"rounds": in_new_process(in_turns)}


def single_steps():
    steps = {name: in_new_process(all_steps, name) for name in ("DBHE", "FBHE", "ICEWS14", "ICEWS05-15")}
    steps |= {f"{name}, paper": in_new_process(all_steps, name, "paper") for name in ("DBHE", "ICEWS14")}
    runs = {name: ({"dataset": "DBHE" if name.startswith(("NestE", "BiVE")) else "ICEWS14"}, name) for name in MODELS}
    step_times = in_new_process(step_milliseconds, runs)
    dated = {name: run for name, run in runs.items() if run[0]["dataset"] == "ICEWS14"}
    record = {"paper_step_milliseconds": in_new_process(step_milliseconds, dated, "paper", limit=12)}
    for kind in ("nested", "dated"):
        more_steps, more_times, heard = generated(kind)
        record["evidence"] = record.get("evidence", {}) | heard
        steps, step_times = steps | more_steps, step_times | more_times
    record |= {"steps": steps, "step_milliseconds": step_times}
    record["reading"] = {size: latency.reading(size) for size in (100_000, 1_000_000)}
    return record | {"questions": in_new_process(latency.questions)}


def whole_calls():
    return {
        "commands": interfaces.commands(),
        "one_epoch": interfaces.one_epoch(),
        "default_call": interfaces.against_quate(),
    }


PARTS = {"baselines": against_baselines, "steps": single_steps, "calls": whole_calls}

if __name__ == "__main__":
    command = " ".join(["python -m benchmarks.speed", *sys.argv[1:]])
    for name in sys.argv[1:] or PARTS:
        # The ratios to the baselines depend on the processor's vectors, so each kind keeps its own.
        kind = f"_{torch.backends.cpu.get_cpu_capability().lower()}" if name == "baselines" else ""
        store(f"speed/{name}{kind}", {"command": command, "seed": 0} | PARTS[name]())
