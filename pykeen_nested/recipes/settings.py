"""Fill a recipe in for a model and a dataset, and run it."""

import inspect
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pykeen.pipeline
import yaml
from pykeen.datasets import Dataset, dataset_resolver, get_dataset
from pykeen.models import Model
from pykeen.pipeline import PipelineResult
from pykeen.training import training_loop_resolver
from pykeen.utils import normalize_string

from pykeen_nested.arguments import only_given
from pykeen_nested.datasets import NAMED_DATASETS
from pykeen_nested.errors import InputError, choose, require_at_least
from pykeen_nested.models import MODELS, OWN_MODELS, model_name
from pykeen_nested.models.dated import DatedModel
from pykeen_nested.training.loop import QueryTrainingLoop
from pykeen_nested.triples.temporal import TemporalTriplesFactory

RECIPE_FOLDER = Path(__file__).parent
_RECIPES = {name: name for name in ("default", "paper", "best")}
_DATA_ARGUMENTS = ("dataset", "dataset_kwargs", "training", "validation", "testing")


def load_dataset(**arguments: Any) -> Dataset:
    """PyKEEN's ``get_dataset``, without its readers of bare paths, which would drop a date column."""
    dataset = arguments.get("dataset")
    if isinstance(dataset, str | Path) and dataset_resolver.normalize(str(dataset)) not in dataset_resolver.options:
        raise InputError(
            f"Unknown dataset {str(dataset)!r}. Choose one of {', '.join(NAMED_DATASETS)}, or of PyKEEN's. For your "
            'own files, use --triples or --quadruples, or dataset="files" with dataset_kwargs.'
        )
    if any(isinstance(arguments.get(split), str | Path) for split in _DATA_ARGUMENTS[2:]):
        raise InputError('Give splits as factories, or name the files in dataset="files" with dataset_kwargs.')
    return get_dataset(**arguments)


def files_for(model: Any, files: Mapping[str, Any]) -> dict[str, Any]:
    """RDF may hold both dates and nested statements, and the model says which are wanted."""
    if model is None or files.get("rdf") is None:
        return dict(files)
    return {"dated": issubclass(MODELS[model_name(model)], DatedModel)} | only_given(dict(files))


def _merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Apply changes. A component that is swapped for another loses the settings that were meant for it."""
    merged = dict(settings)
    for name in changes.keys() & settings.keys() - {"model"}:
        if normalize_string(str(getattr(changes[name], "__name__", changes[name]))) != settings[name]:
            merged.pop(f"{name}_kwargs", None)
    for name, value in changes.items():
        merged[name] = {**merged.get(name, {}), **(value or {})} if name.endswith("_kwargs") else value
    return merged


def _applies(conditions: Mapping[str, Any], model: str, dataset: Dataset) -> bool:
    """Names must be among those listed, and sizes at least the first bound and below the second."""
    rows = dataset.training.num_triples
    names = {"model": model, "dataset": type(dataset).__name__}
    sizes = {"rows": rows, "rows_per_entity": rows / max(dataset.num_entities, 1)}
    return all(
        names[key] in allowed if key in names else allowed[0] <= sizes[key] < allowed[1]
        for key, allowed in conditions.items()
    )


def _require_known(settings: Mapping[str, Any], role: str, *functions: Any) -> None:
    known = {name for function in functions for name in inspect.signature(function).parameters}
    for name in settings.keys() - known:
        close = get_close_matches(name, known)
        raise InputError(
            f"Unknown {role} {name!r}. Choose one of: {', '.join(close or sorted(known - {'self', 'args', 'kwargs'}))}."
        )


def with_evidence(settings: dict[str, Any], evidence: bool | Mapping[str, Any]) -> dict[str, Any]:
    """Turn evidence on or off. Its settings change the recipe's, key by key."""
    if training_loop_resolver.lookup(settings["training_loop"]) is not QueryTrainingLoop:
        if evidence is False:
            return settings
        raise InputError("Only the query loop ends on evidence. After another, call pykeen_nested.add_evidence.")
    own = settings.get("training_loop_kwargs", {}).get("evidence")
    if isinstance(own, Mapping) and evidence is not False:
        evidence = {**own, **({} if evidence is True else evidence)}  # type: ignore[dict-item]
    return _merged(settings, {"training_loop_kwargs": {"evidence": evidence}})


def recipe_settings(dataset: Dataset, model: Any = None, recipe: str = "default", **changes: Any) -> dict[str, Any]:
    """The arguments for PyKEEN's pipeline, other than the data: the recipe's, with the changes applied."""
    is_dated = isinstance(dataset.training, TemporalTriplesFactory)
    file = RECIPE_FOLDER / f"{'temporal' if is_dated else 'nested'}-{choose(_RECIPES, recipe, 'recipe')}.yaml"
    config = yaml.safe_load(file.read_text(encoding="utf-8"))
    settings = config["pipeline"]
    name = model_name(settings["model"] if model is None else model)
    evidence = changes.pop("evidence", None)
    if issubclass(MODELS[name], DatedModel) != is_dated:
        fault = "ignores dates. Train it on dataset.static(), or" if is_dated else "needs dates. Give dated facts, or"
        raise InputError(f"{name} {fault} choose a model such as {settings['model']}.")
    del settings["dataset"]
    for override in config["overrides"]:
        if _applies(override["when"], name, dataset):
            settings = _merged(settings, override["pipeline"])
    if name not in OWN_MODELS:
        # A plug-in keeps its own defaults, since ours are tuned for other scores.
        settings.pop("model_kwargs", None)
    if dataset.validation is None:
        settings = _merged(settings, {"stopper": None})
    _require_known(changes, "setting", pykeen.pipeline.pipeline)
    if (epochs := changes.pop("epochs", None)) is not None:
        changes["training_kwargs"] = {**(changes.get("training_kwargs") or {}), "num_epochs": epochs}
    settings = _merged(settings, changes) | {"model": name if model is None or isinstance(model, str) else model}
    if evidence is not None:
        settings = with_evidence(settings, evidence)
    require_at_least(1, epochs=settings["training_kwargs"]["num_epochs"])
    kinds = (MODELS[name], pykeen.models.ERModel, Model) if name in OWN_MODELS else MODELS[name].__mro__
    _require_known(settings.get("model_kwargs", {}), "model setting", *(kind.__init__ for kind in kinds))
    return settings


def pipeline(
    *, model: Any = None, recipe: str = "default", evidence: bool | Mapping[str, Any] | None = None, **kwargs: Any
) -> PipelineResult:
    """PyKEEN's pipeline, with the model's recipe filled in.

    :param model: by default NestE-SB, or TNTComplEx-Lie for dated facts
    :param recipe: ``default``, ``paper`` or ``best``
    :param evidence: whether votes from the training graph add to the scores, or their settings; on in ``best`` alone
    :param kwargs: arguments of :func:`pykeen.pipeline.pipeline`. They override the recipe, ``*_kwargs`` key by key.
    """
    if kwargs.get("dataset_kwargs"):
        kwargs["dataset_kwargs"] = files_for(model, kwargs["dataset_kwargs"])
    dataset = load_dataset(**{name: kwargs.pop(name) for name in _DATA_ARGUMENTS if name in kwargs})
    return pykeen.pipeline.pipeline(
        dataset=dataset, **recipe_settings(dataset, model, recipe, evidence=evidence, **kwargs)
    )
