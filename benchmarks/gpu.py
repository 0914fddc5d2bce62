"""Epochs and tasks on a CUDA GPU, beside stock PyKEEN and the bare products there: python -m benchmarks.gpu"""

import logging
import math

import numpy as np
import torch
from pykeen.evaluation import evaluator_resolver
from pykeen.training import TrainingCallback

from benchmarks import bare
from benchmarks.baselines import BATCH_SIZE, baseline_a, baseline_b, baseline_c
from benchmarks.records import now, store
from benchmarks.steps import rank_tasks, train
from pykeen_nested.recipes import load_dataset, recipe_settings

GPU = torch.device("cuda")
#: Each is a dataset, a model and a recipe.
RUNS = [
    ("DBHE", "NestE-SB", "default"),
    ("DBHE", "NestE-SB", "paper"),
    ("DBHE", "BiVE-B", "default"),
    ("FBHE", "NestE-SB", "default"),
    ("ICEWS14", "TNTComplEx", "default"),
    ("ICEWS14", "TNTComplEx-Lie", "default"),
    ("ICEWS14", "TNTComplEx-Lie", "paper"),
    ("ICEWS14", "TeLM-Lie", "default"),
    ("ICEWS14", "TeAST", "best"),
    ("ICEWS05-15", "TNTComplEx-Lie", "default"),
]


class EpochClock(TrainingCallback):
    """Notes when each epoch ends. Waiting for each step would keep the host from running ahead."""

    def __init__(self):
        super().__init__()
        self.ends, self.steps = [], 0

    def post_batch(self, epoch, **kwargs):
        self.steps += epoch == 1

    def post_epoch(self, epoch, epoch_loss, **kwargs):
        self.ends.append(now())


def epoch(dataset, settings, epochs=4):
    """A trained model, the median time of its epochs after the first, and their steps."""
    loop = settings.get("training_loop_kwargs", {}) | {"evidence": False}
    model = train(dataset.training, settings | {"training_loop_kwargs": loop}, clock := EpochClock(), epochs, GPU)
    return model, np.median(np.diff(clock.ends)), clock.steps


def steps_of(dataset, settings):
    torch.cuda.reset_peak_memory_stats()
    model, seconds, steps = epoch(dataset, settings)
    training_gb = torch.cuda.max_memory_allocated() / 1e9
    with GPU:
        record = {"epoch": {"seconds": seconds, "steps": steps, "bare": bare.epoch(model, steps), "gb": training_gb}}
    return record | rank_tasks(model, dataset, evaluator_resolver.lookup(settings["evaluator"]), rounds=3)


def baselines(dbhe):
    # The first evaluation searches for a batch size that fits, and loads its kernels.
    baseline_b(dbhe, 64, GPU)
    return {
        "A": baseline_a(dbhe.training, math.floor(dbhe.training.num_triples / BATCH_SIZE), GPU),
        "B": baseline_b(dbhe, 512, GPU),
        "C": baseline_c(146, GPU),
    }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    datasets = {name: load_dataset(dataset=name) for name in {run[0] for run in RUNS}}
    steps = {", ".join(run): steps_of(datasets[run[0]], recipe_settings(datasets[run[0]], *run[1:])) for run in RUNS}
    record = {"steps": steps, "baselines": baselines(datasets["DBHE"])}
    store("gpu", {"command": "python -m benchmarks.gpu", "seed": 0} | record)
