"""Steps that are replayed as CUDA graphs, against steps that are run as they are."""

import pytest
import torch
from pykeen.training import TrainingCallback

import pykeen_nested
from pykeen_nested.datasets.temporal_example import interval_example_table
from pykeen_nested.models import OWN_MODELS
from pykeen_nested.training import loop
from tests.helpers import NESTED_MODELS, QUIET

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture
def replays(monkeypatch):
    calls, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: calls.append(replay(graph)))
    return calls


def assert_graphs_change_nothing(**options):
    small = {"model_kwargs": {"embedding_dim": 4, "num_negatives": 5}, "epochs": 3, "stopper": None}
    small |= {"stopper_kwargs": None, "optimizer_kwargs": {"initial_accumulator_value": 0.01}}
    replayed, plain = (
        pykeen_nested.pipeline(**small | options, training_loop_kwargs={"cuda_graphs": wanted, "min_steps": 7}, **QUIET)
        for wanted in (True, False)
    )
    assert replayed.losses == pytest.approx(plain.losses, rel=1e-4)
    torch.testing.assert_close(list(replayed.model.parameters()), list(plain.model.parameters()), atol=1e-4, rtol=0)


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize("name", OWN_MODELS)
def test_replays_give_the_same_weights(name, recipe, nested_data, dated_data, replays):
    assert_graphs_change_nothing(
        model=name, dataset=nested_data if name in NESTED_MODELS else dated_data, recipe=recipe
    )
    assert replays


@pytest.mark.parametrize("name", ["NestE-SB", "TeAST-Lie"])
def test_sparse_gradients_are_replayed(name, nested_data, dated_data, replays, monkeypatch):
    monkeypatch.setattr(loop, "_MAX_DENSE_ON_GPU", 0)
    dataset, wide = nested_data if name in NESTED_MODELS else dated_data, {"embedding_dim": 32, "num_negatives": 5}
    assert_graphs_change_nothing(model=name, dataset=dataset, model_kwargs=wide)
    assert replays


def test_periods_are_replayed(tmp_path, replays):
    interval_example_table(12).to_csv(tmp_path / "facts.csv", index=False)
    assert_graphs_change_nothing(model="TeAST", dataset=pykeen_nested.Files(quadruples=tmp_path / "facts.csv"))
    assert replays


@pytest.mark.parametrize(
    "change",
    [
        lambda model: setattr(model, "penalty_weight", 1.0),
        lambda model: model.tail_table.requires_grad_(False),
        lambda model: setattr(model.tail_table.weight, "data", model.tail_table.weight.data * 2),
    ],
    ids=["setting", "frozen", "moved"],
)
def test_what_a_callback_changes_is_recorded_anew(change, dated_data, replays):
    class Change(TrainingCallback):
        def post_epoch(self, epoch, epoch_loss, **kwargs):
            if epoch == 1:
                change(self.model)

    assert_graphs_change_nothing(dataset=dated_data, training_kwargs={"callbacks": Change})
    assert replays


@pytest.mark.parametrize(
    "options", [{"loss": "marginranking"}, {"training_kwargs": {"sub_batch_size": 5}}], ids=["loss", "sub-batches"]
)
def test_other_steps_are_not_replayed(options, dated_data, replays):
    assert_graphs_change_nothing(dataset=dated_data, **options)
    assert not replays


@pytest.mark.parametrize("name", ["NestE-SB", "BiVE-B", "TNTComplEx-Lie", "TeLM"])
def test_the_host_never_waits_within_an_epoch(name, nested_data, dated_data):
    class Forbid(TrainingCallback):
        steps = 0

        def pre_batch(self, **kwargs):
            # By then the constants are on the GPU, and every size of batch is recorded.
            self.steps += 1
            torch.cuda.set_sync_debug_mode("error" if self.steps > 2 * 7 else "default")

        def post_batch(self, **kwargs):
            torch.cuda.set_sync_debug_mode("default")

    dataset = nested_data if name in NESTED_MODELS else dated_data
    try:
        assert_graphs_change_nothing(model=name, dataset=dataset, training_kwargs={"callbacks": Forbid})
    finally:
        torch.cuda.set_sync_debug_mode("default")
