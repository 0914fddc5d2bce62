"""The three baselines that every time is divided by, so that figures carry over between machines."""

import json

import torch
from pykeen.datasets import get_dataset
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import QuatE
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory

from benchmarks.records import now

BATCH_SIZE = 546


def stock_quate(training, device):
    return QuatE(triples_factory=training, embedding_dim=200, loss="softplus", random_seed=0).to(device)


def baseline_a(training, steps=10, device="cpu"):
    """One epoch of stock QuatE on DBHE's base triples, scaled up from some of its steps."""
    model = stock_quate(training, device)
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=training,
        optimizer="adagrad",
        optimizer_kwargs={"lr": 0.1},
        negative_sampler_kwargs={"num_negs_per_pos": 25},
        automatic_memory_optimization=False,
    )

    def train(count, **kwargs):
        sample = CoreTriplesFactory(
            training.mapped_triples[: count * BATCH_SIZE], training.num_entities, training.num_relations
        )
        start = now()
        loop.train(sample, batch_size=BATCH_SIZE, use_tqdm=False, pin_memory=False, **kwargs)
        return now() - start

    train(1, num_epochs=1)
    return train(steps, num_epochs=2, continue_training=True) * training.num_triples / (steps * BATCH_SIZE)


def baseline_b(dataset, rows=32, device="cpu"):
    """Stock evaluation of that model on DBHE's test triples, scaled up from one of its batches."""
    model = stock_quate(dataset.training, device)
    known = [dataset.training.mapped_triples, dataset.validation.mapped_triples]
    start = now()
    RankBasedEvaluator().evaluate(
        model, dataset.testing.mapped_triples[:rows], additional_filter_triples=known, use_tqdm=False
    )
    return (now() - start) * dataset.testing.num_triples / rows


def baseline_c(steps=40, device="cpu"):
    """The three bare matrix products of one full-softmax epoch on ICEWS14 at rank 128."""
    queries, entities, gradient = (
        torch.randn(shape, device=device) for shape in ((1000, 256), (7128, 256), (1000, 7128))
    )

    def run(count):
        start = now()
        for _ in range(count):
            _ = queries @ entities.T, gradient @ entities, gradient.T @ queries
        return now() - start

    run(2)
    return run(steps) * (2 * 72_826 / 1000) / steps


def measure_baselines():
    dataset = get_dataset(dataset="DBHE")
    return {"A": baseline_a(dataset.training), "B": baseline_b(dataset), "C": baseline_c()}


if __name__ == "__main__":
    print(json.dumps(measure_baselines()))
