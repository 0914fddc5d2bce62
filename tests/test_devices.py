"""The paths that a GPU takes: for their results on the CPU, for their shapes on no data, and on the best device."""

import pytest
import torch
from pykeen.pipeline import pipeline as stock_pipeline

import pykeen_nested
from pykeen_nested.models import MODELS, OWN_MODELS
from pykeen_nested.nn import devices, nested
from pykeen_nested.recipes import recipe_settings
from pykeen_nested.training import QueryTrainingLoop
from tests.helpers import DEVICE, NESTED_MODELS, QUIET

SMALL = {"embedding_dim": 4, "num_negatives": 5}


@pytest.fixture(params=["NestE-S", "NestE-HB", "TNTComplEx-Lie", "TeLM", "TeAST-Lie"])
def case(request, nested_data, dated_data):
    return request.param, nested_data if request.param in NESTED_MODELS else dated_data


@pytest.mark.parametrize("bound", [1, 20, 1000])
@pytest.mark.parametrize("shape", [(0,), (30,), (4, 5)])
def test_distinct_ids_are_torchs(bound, shape):
    ids = torch.randint(bound, shape)
    assert all(map(torch.equal, devices.distinct_ids(ids, bound), ids.unique(return_inverse=True), strict=True))


@pytest.mark.parametrize("batch_size", [7, 200])
def test_fixed_shapes_give_the_same_weights(case, batch_size, monkeypatch):
    def train():
        options = {"model_kwargs": SMALL, "optimizer_kwargs": {"initial_accumulator_value": 0.01}, "epochs": 1}
        options["training_kwargs"] = {"batch_size": batch_size}
        return pykeen_nested.pipeline(model=case[0], dataset=case[1], **options, **QUIET)

    free = train()
    for module in (devices, nested):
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


def assert_saved_model_ranks_alike(result, dataset, folder):
    assert result.model.device.type == DEVICE and result.losses[-1] < result.losses[0]
    pykeen_nested.save(result, folder)
    is_dated = isinstance(dataset.training, pykeen_nested.TemporalTriplesFactory)
    evaluator = pykeen_nested.TemporalEvaluator() if is_dated else pykeen_nested.NestedEvaluator()
    known = [dataset.training.mapped_triples, dataset.validation.mapped_triples]
    model = pykeen_nested.load(folder).model
    on_cpu = evaluator.evaluate(model, dataset.testing.mapped_triples, additional_filter_triples=known, use_tqdm=False)
    assert on_cpu.headline() == pytest.approx(result.metric_results.headline(), abs=0.02)


@pytest.mark.parametrize("name", OWN_MODELS)
def test_each_model_trains_on_the_best_device(name, nested_data, dated_data, tmp_path):
    dataset = nested_data if name in NESTED_MODELS else dated_data
    result = pykeen_nested.pipeline(model=name, dataset=dataset, model_kwargs=SMALL, epochs=4, use_tqdm=False)
    assert_saved_model_ranks_alike(result, dataset, tmp_path)


@pytest.mark.parametrize(
    "options", [{"recipe": "paper"}, {"evidence": {"max_questions": 200}}], ids=["paper", "evidence"]
)
def test_other_recipes_train_on_the_best_device(case, options, tmp_path):
    name, dataset = case
    options = options | {"model_kwargs": SMALL, "epochs": 3, "training_kwargs": {"batch_size": 32}}
    result = pykeen_nested.pipeline(model=name, dataset=dataset, use_tqdm=False, **options)
    assert_saved_model_ranks_alike(result, dataset, tmp_path)


@pytest.mark.parametrize("loop", ["slcwa", "lcwa"])
def test_stock_loops_train_on_the_best_device(case, loop, tmp_path):
    name, dataset = case
    options = {"model_kwargs": SMALL, "optimizer_kwargs": {"lr": 0.05}, "epochs": 3, "random_seed": 0}
    options["evaluator"] = "nested" if name in NESTED_MODELS else "temporal"
    result = stock_pipeline(model=name, dataset=dataset, training_loop=loop, use_tqdm=False, **options)
    assert_saved_model_ranks_alike(result, dataset, tmp_path)
