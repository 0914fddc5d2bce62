"""What holds for every model."""

import pytest
import torch
from pykeen.datasets import get_dataset
from pykeen.hpo import hpo_pipeline
from pykeen.pipeline import pipeline

import pykeen_nested
from pykeen_nested import InputError
from pykeen_nested.models import MODELS, OWN_MODELS
from pykeen_nested.models.statements import HEAD, TAIL
from tests.helpers import NESTED_MODELS, QUIET, TEMPORAL_MODELS, random_model, same_weights


@pytest.fixture(params=OWN_MODELS)
def case(request, nested_data, dated_data):
    return request.param, nested_data if request.param in NESTED_MODELS else dated_data


@pytest.mark.parametrize("name", OWN_MODELS)
def test_the_published_contract(name):
    pykeen_nested.check_model(name, embedding_dim=4)


def test_pykeens_ways_of_scoring_agree(case):
    name, dataset = case
    model, triples = random_model(name, dataset.training), dataset.testing.mapped_triples[:7]
    scores, relations = model.predict_hrt(triples).flatten(), model.own_relation_ids(triples[:, 1])
    for side, target in ((HEAD, "head"), (TAIL, "tail")):
        torch.testing.assert_close(model.link_scorer(side)(triples), model.predict(triples, target))
    torch.testing.assert_close(model.predict(triples, "tail")[range(7), triples[:, 2]], scores)
    torch.testing.assert_close(model.predict(triples, "relation")[range(7), relations], scores)


def test_one_trial_of_hpo(case):
    name, dataset = case
    ours = {
        "training_loop": "query",
        "optimizer": "rowadagrad",
        "training_kwargs": {"num_epochs": 1, "batch_size": 2048},
    }
    evaluator = "nested" if name in NESTED_MODELS else "temporal"
    study = hpo_pipeline(dataset=dataset, model=name, evaluator=evaluator, n_trials=1, **ours).study
    assert study.best_value > 0 and {f"model.{key}" for key in MODELS[name].hpo_default} <= study.best_params.keys()


def test_the_whole_loss_has_the_right_gradient(case):
    name, dataset = case
    options = {"shared_negatives": True, "conditional_loss_weight": 1.0, "loss": "crossentropy"}
    model = random_model(name, dataset.training, **options if name in NESTED_MODELS else {}).train()

    def loss(*_):
        torch.manual_seed(0)
        return model.link_loss(dataset.training.mapped_triples[:20]) + model.side_loss(20)

    with torch.random.fork_rng():
        assert torch.autograd.gradcheck(loss, tuple(model.parameters()), fast_mode=True)


@pytest.mark.parametrize("loop", ["slcwa", "lcwa", "query"])
def test_every_loop_trains_every_weight(case, loop):
    name, dataset = case
    run = {"dataset": dataset, "model": name, "model_kwargs": {"embedding_dim": 3}, "training_loop": loop}
    run |= {"random_seed": 0, "training_kwargs": {"batch_size": 512}, "evaluation_kwargs": {"batch_size": 512}}
    one, two = (pipeline(**run, epochs=epochs, **QUIET).model for epochs in (1, 2))
    assert not any(torch.equal(a, b) for a, b in zip(one.parameters(), two.parameters(), strict=True))


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize("example", ["nested_data", "dated_data"])
def test_weights_do_not_depend_on_the_test_split(example, recipe, request):
    dataset = request.getfixturevalue(example)
    splits = {"training": dataset.training, "validation": dataset.validation, "recipe": recipe, "epochs": 2}
    models = [
        pykeen_nested.pipeline(**splits, testing=testing, model_kwargs={"embedding_dim": 4}, **QUIET).model
        for testing in (dataset.testing, dataset.validation)
    ]
    assert same_weights(*models)


def test_a_nested_model_trains_on_plain_triples():
    result = pykeen_nested.pipeline(dataset="Nations", model="NestE-S", epochs=10, **QUIET)
    assert result.metric_results.tasks == ["link"] and result.get_metric("mrr") > 0.6


def test_inverse_triples_learn_all_tasks():
    dataset = pykeen_nested.NestedExample(size=24, create_inverse_triples=True)
    result = pykeen_nested.pipeline(dataset=dataset, epochs=15, **QUIET)
    assert min(result.get_metric(f"{task}.head.mrr") for task in ("triple", "conditional")) > 0.8
    assert result.get_metric("link.head.mrr") > 0.4


def test_rare_entities_get_more_of_the_penalty(nested_data):
    model = random_model("NestE-Q", nested_data.training, penalty_power=0.5)
    ids = torch.arange(model.num_entities)
    counts = (nested_data.training.mapped_triples[:, ::2].flatten() == ids[:, None]).sum(1).double() + 1
    entities = torch.ones(len(ids), 16) / 2, ids
    weights = model.triple_penalty(entities, torch.zeros(()), entities) / 2
    torch.testing.assert_close(weights, counts.rsqrt() * counts.sum() / counts.sqrt().sum())


def test_objects_are_mapped_only_on_request(dated_data):
    for map_objects in (False, True):
        model = random_model("TComplEx-Lie", dated_data.training, map_objects=map_objects)
        assert torch.equal(model.tail_table(), next(model.parameters())) != map_objects


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "TeLM", "dataset": "Nations"}, "needs dated facts"),
        ({"model": "NestE-Q", "dataset": "Nations", "model_kwargs": {"embedding_dim": 10**11}}, "GB"),
        ({"model": "TeAST", "dataset": "TemporalExample", "model_kwargs": {"embedding_dim": 10**11}}, "GB"),
        ({"model": "NestE-Q", "dataset": "Nations", "model_kwargs": {"nested_weight": -1}}, "at least 0"),
        ({"model": "TransE", "dataset": "Nations", "training_loop": "query"}, "slcwa"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        pipeline(**arguments, **QUIET)


@pytest.mark.benchmark_data
def test_parameter_counts_are_the_papers():
    training = get_dataset(dataset="ICEWS14").training
    counts = [MODELS[name](triples_factory=training, random_seed=0).num_parameters for name in TEMPORAL_MODELS]
    assert [round(count / 1e6, 2) for count in counts] == [2.04, 2.15, 3.85, 2.13] * 2
