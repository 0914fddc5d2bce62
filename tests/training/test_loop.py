import pytest
import torch
from pykeen.training import TrainingCallback

import pykeen_nested
from pykeen_nested.errors import DivergedError
from tests.helpers import QUIET, same_weights

SAMPLED = {"embedding_dim": 4, "num_negatives": 5}


class AfterEpoch(TrainingCallback):
    def __init__(self, action):
        super().__init__()
        self.action = action

    def post_epoch(self, epoch, epoch_loss, **kwargs):
        self.action(epoch, self.model)


def run(dataset, **kwargs):
    return pykeen_nested.pipeline(dataset=dataset, **{"model_kwargs": SAMPLED, "epochs": 2} | QUIET | kwargs)


@pytest.fixture(params=["nested_data", "dated_data"])
def dataset(request):
    return request.getfixturevalue(request.param)


def test_sparse_updates_equal_torchs_dense_adagrad(dataset):
    layouts = []

    class Watch(TrainingCallback):
        def pre_step(self, **kwargs):
            layouts.append(self.model.tail_table.weight.grad.is_sparse)

    options = {"lr": 0.1, "initial_accumulator_value": 1e-3}
    ours = run(dataset, optimizer_kwargs=options, training_kwargs={"callbacks": Watch()}).model
    assert set(layouts) == {True}
    # Any weight decay keeps the gradients dense.
    dense = run(dataset, optimizer="adagrad", optimizer_kwargs=options | {"weight_decay": 1e-30}).model
    torch.testing.assert_close(list(ours.parameters()), list(dense.parameters()), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("stop_at", [2, 4])
def test_resuming_is_exact(dataset, stop_at, tmp_path):
    def interrupt(epoch, model):
        if epoch == stop_at:
            raise KeyboardInterrupt

    settings = {"epochs": 5, "stopper_kwargs": {"frequency": 2, "metric": "link.mr"}}
    saving = {"checkpoint_directory": tmp_path, "checkpoint_name": "run.pt", "checkpoint_frequency": 0}
    with pytest.raises(KeyboardInterrupt):
        run(dataset, **settings, training_kwargs=saving | {"callbacks": AfterEpoch(interrupt)})
    resumed, straight = run(dataset, **settings, training_kwargs=saving), run(dataset, **settings)
    assert resumed.losses == straight.losses and same_weights(resumed.model, straight.model)


@pytest.mark.parametrize("patience", [1, 100])
def test_training_ends_on_the_best_weights(dataset, patience):
    def spoil(epoch, model):
        if epoch > 4:
            model.tail_table.weight.data.normal_()

    stopping = {"frequency": 2, "patience": patience}
    callbacks = {"callbacks": AfterEpoch(spoil)}
    result = run(dataset, epochs=7, stopper_kwargs=stopping, training_kwargs=callbacks, use_testing_data=False)
    assert result.stopper.best_epoch <= 4
    assert result.get_metric(result.stopper.metric) == max(result.stopper.results)


def test_each_row_can_have_its_own_negatives(nested_data):
    own = {"shared_negatives": False, "num_negatives": 25, "num_fact_negatives": 25, "embedding_dim": 16}
    result = run(nested_data, recipe="paper", model_kwargs=own, training_loop_kwargs={"min_steps": 5}, epochs=40)
    assert result.get_metric("triple.mrr") > 0.4


def test_divergence_stops_training(dated_data):
    with pytest.raises(DivergedError, match="epoch 1"):
        run(dated_data, optimizer="sgd", optimizer_kwargs={"lr": 1e30})
