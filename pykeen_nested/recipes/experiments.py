"""The papers' experiments as PyKEEN configs. They are built from the default recipes."""

import math
from collections.abc import Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

from pykeen.datasets import Dataset

from pykeen_nested.arguments import only_given
from pykeen_nested.errors import InputError, choose
from pykeen_nested.models import MODELS, OWN_MODELS, model_name
from pykeen_nested.recipes.settings import load_dataset, recipe_settings
from pykeen_nested.training.loop import default_batch_size

#: Holds each config as it is with no options.
EXPERIMENT_FOLDER = Path(__file__).with_name("configs")
_BATCH_LIMITS = ("min_steps", "max_batch_size")


class Experiment(NamedTuple):
    title: str
    #: Which of ``pykeen experiments`` runs it: ablation, optimize or run.
    command: str
    dataset: str
    models: Sequence[str]
    fixed: Mapping[str, Any] = {}
    #: The values that every model tries, on validation data.
    grid: Mapping[str, Sequence[Any]] = {}


_NESTE = [name for name in OWN_MODELS if name.startswith("NestE")]
_DATED = [name + suffix for name in ("TComplEx", "TNTComplEx", "TeLM", "TeAST") for suffix in ("", "-Lie")]
_PENALTIES = {"penalty_weight": [0.005, 0.01, 0.02], "time_penalty_weight": [0.04, 0.15]}
EXPERIMENTS = {
    "algebras": Experiment("Algebra by translation", "ablation", "DBHE", _NESTE),
    "no-nesting": Experiment("Without nested triples", "run", "DBHE", ["NestE-QB"], {"nested_weight": 0.0}),
    "no-augmentation": Experiment("Without augmentation", "run", "DBHE", ["NestE-QB"], {"augmented_weight": 0.0}),
    "neste-bive": Experiment("NestE against BiVE", "ablation", "DBHE", ["NestE-Q", "NestE-QB", "BiVE-Q", "BiVE-B"]),
    "lie-map": Experiment("The Lie map off and on", "ablation", "ICEWS14", _DATED, grid=_PENALTIES),
    "lie-on-objects": Experiment(
        "The Lie map on objects too", "run", "ICEWS14", ["TNTComplEx-Lie"], {"map_objects": True}
    ),
    "rank-sweep": Experiment(
        "MRR against rank", "optimize", "ICEWS14", ["TNTComplEx-Lie"], grid={"embedding_dim": [18, 32, 72, 128, 200]}
    ),
    "comparison": Experiment(
        "Models on equal terms", "ablation", "DBHE", ["NestE-SB", "BiVE-SB"], grid={"penalty_weight": [0.01, 0.04, 0.1]}
    ),
}


def search_settings(dataset: Dataset, settings: Mapping[str, Any], grid: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's settings as arguments of PyKEEN's HPO, which then varies the grid and nothing else."""
    settings, model = dict(settings), MODELS[settings["model"]]
    defaults = {name: parameter.default for name, parameter in signature(model.__init__).parameters.items()}
    for name in grid.keys() - defaults.keys():
        raise InputError(
            f"{settings['model']} has no setting {name} for this experiment to vary. Choose another model."
        )
    fixed = {name: defaults.get(name) or getattr(model, "default_rank", None) for name in model.hpo_default}
    fixed |= settings.get("model_kwargs", {}) | {"random_seed": settings.pop("random_seed")}
    loop = only_given({name: settings.get("training_loop_kwargs", {}).get(name) for name in _BATCH_LIMITS})
    batch_size = settings["training_kwargs"].get("batch_size") or default_batch_size(dataset.training, **loop)
    return settings | {
        "model_kwargs": {name: value for name, value in fixed.items() if name not in grid},
        "model_kwargs_ranges": {
            name: {"type": "categorical", "choices": list(values)} for name, values in grid.items()
        },
        "training_kwargs": settings["training_kwargs"] | {"batch_size": batch_size},
    }


def _ablation(dataset: str, searches: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    first = next(iter(searches.values()))

    def by_model(key: str, component: str | None = None) -> dict[str, Any]:
        return {name: {own[component]: own[key]} if component else own[key] for name, own in searches.items()}

    return {
        "datasets": [dataset],
        "models": list(searches),
        "losses": [first["loss"]],
        "optimizers": [first["optimizer"]],
        "training_loops": [first["training_loop"]],
        "evaluator": first["evaluator"],
        "model_to_model_kwargs": by_model("model_kwargs"),
        "model_to_model_kwargs_ranges": by_model("model_kwargs_ranges"),
        "model_to_optimizer_to_optimizer_kwargs": by_model("optimizer_kwargs", "optimizer"),
        "model_to_training_loop_to_training_loop_kwargs": by_model("training_loop_kwargs", "training_loop"),
        "model_to_training_loop_to_training_kwargs": by_model("training_kwargs", "training_loop"),
    }


def experiment_config(
    name: str, *, dataset: str | None = None, models: Sequence[str] = (), seed: int = 0, **changes: Any
) -> dict[str, Any]:
    """The config of an experiment, for ``pykeen experiments`` and the command in its metadata.

    :param dataset: a registered dataset's name, in place of the experiment's own
    :param models: the same for its models
    :param changes: as for :func:`pykeen_nested.pipeline`, such as ``epochs``
    """
    experiment = choose(EXPERIMENTS, name, "experiment")
    dataset, models = dataset or experiment.dataset, list(map(model_name, models or experiment.models))
    if experiment.command != "ablation" and len(models) > 1:
        raise InputError(f"{name} takes one model. Run it once for each.")
    data, changes = load_dataset(dataset=dataset), only_given(changes) | {"random_seed": seed}
    changes["model_kwargs"] = {**experiment.fixed, **changes.get("model_kwargs", {})}
    # On equal terms: every model takes the first one's settings, but a plug-in has arguments of its own.
    first = recipe_settings(data, next(filter(OWN_MODELS.get, models), models[0]), **changes)
    recipes: dict[str, dict[str, Any]] = {
        model: first | {"model": model} | ({} if model in OWN_MODELS else {"model_kwargs": changes["model_kwargs"]})
        for model in models
    }
    config: dict[str, Any] = {"metadata": {"title": experiment.title, "command": experiment.command}}
    if experiment.command == "run":
        return config | {"pipeline": {"dataset": dataset} | recipes[models[0]]}
    searches = {model: search_settings(data, settings, experiment.grid) for model, settings in recipes.items()}
    config["optuna"] = {
        "n_trials": math.prod(map(len, experiment.grid.values())),
        "timeout": None,
        "metric": recipes[models[0]]["stopper_kwargs"]["metric"],
        "direction": "maximize",
        "sampler": "bruteforce",
        "pruner": "nop",
    }
    if experiment.command == "ablation":
        return config | {"ablation": _ablation(dataset, searches)}
    return config | {"pipeline": {"dataset": dataset} | searches[models[0]]}
