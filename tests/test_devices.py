"""The paths that a GPU takes: for their results on the CPU, for their shapes on no data, and on CUDA if it is there."""

import pytest
import torch

import pykeen_nested
from pykeen_nested.models import MODELS
from pykeen_nested.nn import devices, nested
from pykeen_nested.recipes import recipe_settings
from pykeen_nested.training import QueryTrainingLoop, optimizer
from tests.helpers import NESTED_MODELS, QUIET

SMALL = {"embedding_dim": 4, "num_negatives": 5}


@pytest.fixture(params=["NestE-S", "NestE-HB", "TNTComplEx-Lie", "TeLM", "TeAST-Lie"])
def case(request, nested_data, dated_data):
    return request.param, nested_data if request.param in NESTED_MODELS else dated_data


@pytest.mark.parametrize("batch_size", [7, 200])
def test_fixed_shapes_give_the_same_weights(case, batch_size, monkeypatch):
    def train():
        options = {"model_kwargs": SMALL, "optimizer_kwargs": {"initial_accumulator_value": 0.01}, "epochs": 1}
        options["training_kwargs"] = {"batch_size": batch_size}
        return pykeen_nested.pipeline(model=case[0], dataset=case[1], **options, **QUIET)

    free = train()
    for module in (devices, nested, optimizer):
        monkeypatch.setattr(module, "needs_fixed_shapes", lambda _: True)
    fixed = train()
    torch.testing.assert_close(list(fixed.model.parameters()), list(free.model.parameters()), atol=1e-4, rtol=0)
    assert fixed.metric_results.headline() == pytest.approx(free.metric_results.headline())


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_step_reads_no_value_on_the_host(case, recipe):
    """Tensors on the meta device have shapes but no values, so whatever would wait for a GPU raises."""
    name, dataset = case
    settings = recipe_settings(dataset, name, recipe, model_kwargs=SMALL)
    arguments = {"triples_factory": dataset.training}
    model = MODELS[name](**arguments, loss=settings["loss"], random_seed=0, **settings["model_kwargs"]).to("meta")
    loop = QueryTrainingLoop(model=model, **arguments, optimizer="rowadagrad")
    batches = loop._create_training_data_loader(dataset.training, sampler=None, batch_size=9, drop_last=False)
    loop._forward_pass(next(iter(batches)), 0, 9, 9, 0.0, None)
    loop.optimizer.step()
    assert all(loop.optimizer.state[parameter]["sum"].is_meta for parameter in model.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("name", MODELS)
def test_cuda_trains_and_ranks_as_the_cpu_does(name, nested_data, dated_data, tmp_path):
    dataset = nested_data if name in NESTED_MODELS else dated_data
    result = pykeen_nested.pipeline(model=name, dataset=dataset, model_kwargs=SMALL, epochs=4, use_tqdm=False)
    assert result.model.device.type == "cuda" and result.losses[-1] < result.losses[0]
    pykeen_nested.save(result, tmp_path)
    evaluator = pykeen_nested.NestedEvaluator() if name in NESTED_MODELS else pykeen_nested.TemporalEvaluator()
    known = [dataset.training.mapped_triples, dataset.validation.mapped_triples]
    model = pykeen_nested.load(tmp_path).model
    on_cpu = evaluator.evaluate(model, dataset.testing.mapped_triples, additional_filter_triples=known, use_tqdm=False)
    assert on_cpu.headline() == pytest.approx(result.metric_results.headline(), abs=0.02)
