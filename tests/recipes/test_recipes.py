from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
import yaml
from pykeen.datasets import EagerDataset
from pykeen.hpo import hpo_pipeline
from pykeen.pipeline import pipeline_from_config
from pykeen.triples import CoreTriplesFactory

from benchmarks.accuracy_tables import tuning_trials
from pykeen_nested import InputError, TemporalTriplesFactory
from pykeen_nested.recipes import RECIPE_FOLDER, load_dataset, recipe_settings
from tests.helpers import QUIET, TEMPORAL_MODELS


@pytest.mark.parametrize("path", sorted(RECIPE_FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_recipes_are_pykeen_configs(path):
    config, is_nested = yaml.safe_load(path.read_text()), path.stem.startswith("nested")
    config["pipeline"] |= {
        "dataset": "NestedExample" if is_nested else "TemporalExample",
        "dataset_kwargs": {"size": 12},
    }
    result = pipeline_from_config(config, epochs=1, **QUIET)
    tasks = ["link", "triple", "conditional"] if is_nested else ["link", "time"]
    assert result.metric_results.tasks == tasks + [f"embedding.{task}" for task in tasks if "best" in path.stem]


@pytest.mark.parametrize("model", TEMPORAL_MODELS)
def test_a_dated_models_penalties_won_its_stored_search(model):
    like_icews14 = SimpleNamespace(training=Mock(TemporalTriplesFactory, num_triples=72_826), num_entities=7_128)
    like_icews14.validation = None
    settings = recipe_settings(like_icews14, model)["model_kwargs"]
    winner = max(tuning_trials(model), key=lambda trial: trial["validation"])
    assert all(settings[name] == winner[f"model.{name}"] for name in ("penalty_weight", "time_penalty_weight"))


def test_the_data_chooses_the_model(nested_data, dated_data):
    assert [recipe_settings(data)["model"] for data in (nested_data, dated_data)] == ["NestE-SB", "TNTComplEx-Lie"]


@pytest.mark.parametrize(
    ("rows", "entities", "expected"),
    [(19_999, 5_000, (40, 64, 0.1)), (20_000, 2_000, (24, 64, 0.04)), (150_000, 20_000, (10, 100, 0.1))],
)
def test_the_default_follows_the_graphs_size(rows, entities, expected):
    factory = CoreTriplesFactory(torch.zeros(rows, 3, dtype=torch.long), entities, 1)
    settings = recipe_settings(EagerDataset(factory, factory))
    model = settings["model_kwargs"]
    assert (settings["training_kwargs"]["num_epochs"], model["embedding_dim"], model["penalty_weight"]) == expected


def test_the_default_follows_the_model(dated_data):
    settings = [recipe_settings(dated_data, name)["model_kwargs"] for name in ("telm", "teast")]
    assert [model["time_penalty_weight"] for model in settings] == [0.15, 0.04]


def test_arguments_override_key_by_key(nested_data):
    changes = {"model_kwargs": {"embedding_dim": 7}, "optimizer": "adam", "stopper": "Early", "epochs": 3}
    settings = recipe_settings(nested_data, "neste_q", **changes)
    assert (settings["model"], settings["training_kwargs"]["num_epochs"]) == ("NestE-Q", 3)
    assert (settings["model_kwargs"]["embedding_dim"], settings["model_kwargs"]["penalty"]) == (7, "n3")
    assert "optimizer_kwargs" not in settings and "stopper_kwargs" in settings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "NestE-S"}, "ignores dates"),
        ({"model": "TransE"}, "not one of our models"),
        ({"recipe": "fast"}, "default, paper"),
        ({"model_kwargs": {"embeding_dim": 3}}, "embedding_dim"),
    ],
)
def test_refusals(changes, message, dated_data):
    with pytest.raises(InputError, match=message):
        recipe_settings(dated_data, **changes)


def test_bare_paths_do_not_reach_pykeens_reader():
    with pytest.raises(InputError, match='dataset="files"'):
        load_dataset(training="train.tsv", testing="test.tsv")


def test_hpo_tunes_a_nested_metric_on_validation_data(nested_data):
    fixed = {
        "model_kwargs": {"embedding_dim": 4, "shared_negatives": True},
        "training_kwargs": {"num_epochs": 2, "use_tqdm": False},
    }
    study = hpo_pipeline(
        dataset=nested_data,
        model="NestE-S",
        evaluator="nested",
        training_loop="query",
        optimizer="rowadagrad",
        metric="conditional.mrr",
        n_trials=2,
        **fixed,
    ).study
    assert study.best_value == max(trial.value for trial in study.trials) > 0
    assert study.best_value in study.best_trial.user_attrs.values()
