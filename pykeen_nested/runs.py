"""From data to a model folder: look at the data, measure on a split, refit, and resume if interrupted."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from typing import Any

import pykeen.pipeline
import torch
from pykeen.datasets import Dataset
from pykeen.pipeline import PipelineResult
from pykeen.training import training_loop_resolver

from pykeen_nested import __version__
from pykeen_nested.arguments import only_given
from pykeen_nested.datasets.files import Files, read_files
from pykeen_nested.errors import InputError, NoFactsError
from pykeen_nested.predict.predictor import Predictor
from pykeen_nested.processes import joined, team
from pykeen_nested.recipes import load_dataset, recipe_settings
from pykeen_nested.recipes.settings import files_for, with_evidence
from pykeen_nested.storage.folder import json_bytes, require_free, write_atomically
from pykeen_nested.storage.model import TrainedModel, as_extended, data_bytes, headline_metrics, history_of, write_model
from pykeen_nested.training.loop import QueryTrainingLoop
from pykeen_nested.triples.augmentation import augmented

logger = logging.getLogger(__name__)

CHECKPOINTS = ".checkpoints"


def open_dataset(dataset: Any = None, **files: Any) -> Dataset:
    """A dataset by its name, or else the user's files, split if they are not yet."""
    files = only_given(files)
    if dataset is None:
        return Files(**files)
    if extra := sorted(files.keys() - {"granularity", "augment", "random_state"}):
        raise InputError(f"A named dataset brings its own files and splits. Leave out: {', '.join(extra)}.")
    files.pop("random_state", None)
    try:
        return load_dataset(dataset=dataset, dataset_kwargs=files)
    except TypeError as error:
        raise InputError(f"{dataset} does not take this: {', '.join(files)}. Leave it out.") from error


def inspect(dataset: Any = None, **files: Any) -> dict[str, Any]:
    """Say what is read, with counts over all splits, and under ``remarks`` what was changed or left out.

    :param files: the arguments of :func:`pykeen_nested.datasets.files.read_files`
    """
    try:
        parts = read_files(**only_given(files)) if dataset is None else open_dataset(dataset, **files)._tup()
    except NoFactsError as error:
        counts = ("quadruples", "time_steps") if error.is_dated else ("triples", "nested_relations", "nested_triples")
        return {**dict.fromkeys(("entities", "relations", *counts), 0), "remarks": error.remarks}
    first, *rest = map(as_extended, parts)
    return first.merge(*rest).summary() | {"remarks": first.metadata.get("remarks", {})}


def _require_device(device: Any) -> None:
    """PyKEEN would train on the CPU in place of a GPU that is not there."""
    try:
        torch.empty(0, device="cuda" if device == "gpu" else device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"There is no device {device!r} here. Say --device cpu, or leave it out.") from error


def _plan(
    model: str | None = None,
    recipe: str = "default",
    epochs: int | None = None,
    embedding_dim: int | None = None,
    seed: int = 0,
    device: str | None = None,
    evidence: bool | Mapping[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
    **data: Any,
) -> tuple[Dataset, dict[str, Any]]:
    dataset = open_dataset(random_state=seed, **files_for(model, data))
    changes: dict[str, Any] = {"random_seed": seed} | only_given(
        {"epochs": epochs, "device": device, "evidence": evidence}
    )
    changes |= settings or {}
    _require_device(changes.get("device"))
    changes["model_kwargs"] = only_given({"embedding_dim": embedding_dim}) | changes.get("model_kwargs", {})
    return dataset, recipe_settings(dataset, model, recipe, **changes)


def as_config(**arguments: Any) -> dict[str, Any]:
    """The PyKEEN config of what :func:`train` measures, given its arguments."""
    _, settings = _plan(**arguments)
    planned = {*signature(_plan).parameters, "dataset"}
    files = {name: value for name, value in arguments.items() if name not in planned}
    if "dataset" not in arguments:
        files["random_state"] = arguments.get("seed", 0)
    data = {"dataset": arguments.get("dataset", "files"), "dataset_kwargs": files_for(arguments.get("model"), files)}
    return json.loads(
        json_bytes({"metadata": {"title": f"{settings['model']} on {data['dataset']}"}, "pipeline": data | settings})
    )


def _run(settings: dict[str, Any], checkpoint: Path, **data: Any) -> PipelineResult:
    if checkpoint.exists():
        logger.warning("Resuming from the last checkpoint.")
    saving = {"checkpoint_directory": checkpoint.parent, "checkpoint_name": checkpoint.name, "checkpoint_frequency": 0}
    if not team().is_leader:
        settings = settings | {"use_tqdm": False, "result_tracker": None, "result_tracker_kwargs": None}
    return pykeen.pipeline.pipeline(**settings | data | {"training_kwargs": saving | settings["training_kwargs"]})


def _fingerprint(dataset: Any, settings: dict[str, Any]) -> str:
    """Tells runs apart, so that only the same command on the same data resumes."""
    digest = hashlib.sha256(json_bytes([__version__, sorted(only_given(settings | {"use_tqdm": None}).items())]))
    for factory in map(as_extended, dataset._tup()):
        digest.update(b"".join(data_bytes(factory, factory.without_facts())))
    return digest.hexdigest()[:16]


def _require_one_run(checkpoints: Path, settings: dict[str, Any]) -> None:
    """Refuse a team whose members would not train the same model."""
    if team().size > 1 and not issubclass(training_loop_resolver.lookup(settings["training_loop"]), QueryTrainingLoop):
        raise InputError("Only the query loop shares its work among processes. Use it, or one process.")
    if len(set(team().collect(checkpoints.name))) > 1:
        raise InputError(
            "The processes have different data or settings. Start them all with the same files and command."
        )
    if not all(team().collect(checkpoints.is_dir())):
        raise InputError("Not all processes see the same --output. Name a folder on a disk that the machines share.")


@joined()
def train(
    output: str | os.PathLike,
    *,
    model: str | None = None,
    recipe: str = "default",
    epochs: int | None = None,
    embedding_dim: int | None = None,
    seed: int = 0,
    device: str | None = None,
    evidence: bool | Mapping[str, Any] | None = None,
    refit: bool = True,
    overwrite: bool = False,
    settings: dict[str, Any] | None = None,
    **data: Any,
) -> Predictor:
    """Train a model, write it to a folder, and return it, ready for questions. An interrupted call resumes.

    Under torchrun, the processes share the work, and the first one writes.

    :param device: such as ``cpu`` or ``cuda:1``; by default a CUDA GPU, if there is one
    :param evidence: as for :func:`pykeen_nested.pipeline`
    :param refit: whether, after measuring on a split that we made, to train again on every fact
    :param settings: further arguments of :func:`pykeen.pipeline.pipeline`, which override the recipe
    :param data: ``dataset``, a name, or the arguments of :class:`pykeen_nested.datasets.files.Files`
    """
    output = Path(output)
    require_free(output, overwrite)
    dataset, settings = _plan(model, recipe, epochs, embedding_dim, seed, device, evidence, settings, **data)
    whole = dataset.whole if refit and isinstance(dataset, Files) else None
    checkpoints = output / CHECKPOINTS / _fingerprint(dataset, settings)
    if team().is_leader:
        checkpoints.mkdir(parents=True, exist_ok=True)
    _require_one_run(checkpoints, settings)

    measured = checkpoints / "measured.json"
    if team().collect(whole is None or not measured.exists())[0]:
        result = _run(settings, checkpoints / "split.pt", dataset=dataset)
        best_epoch = getattr(result.stopper, "best_epoch", None) or len(result.losses)
        if team().is_leader:
            scales = getattr(result.model.evidence, "scales", None)
            record = {"best_epoch": best_epoch, "scales": scales, "history": history_of(result)}
            write_atomically(measured, json_bytes(headline_metrics(result) | record))
    metrics = team().collect(json.loads(measured.read_bytes()) if team().is_leader else None)[0]
    scales, history = metrics.pop("scales", None), metrics.pop("history", {})
    if whole is not None:
        logger.warning("Measured on a split. Training again on every fact, for %d epochs.", metrics["best_epoch"])
        again = {"training_kwargs": settings["training_kwargs"] | {"num_epochs": metrics["best_epoch"]}}
        again |= {"stopper": None, "stopper_kwargs": None}
        if scales:
            again["training_loop_kwargs"] = with_evidence(settings, {"scales": scales})["training_loop_kwargs"]
        # PyKEEN's pipeline always ends on an evaluation, which we keep short and ignore.
        sample = whole.clone_and_exchange_triples(whole.mapped_triples[:1], create_inverse_triples=False)
        again["evaluator_kwargs"] = {"tasks": "link"} if len(sample.mapped_triples) else {}
        result = _run(
            settings | again,
            checkpoints / "refit.pt",
            training=augmented(whole, getattr(dataset, "augment", False)),
            testing=sample,
        )
        metrics["refit_seconds"] = result.train_seconds
    metrics["measured_on"] = "the test split" if whole is None else "a test split, before the refit on every fact"

    sources = {
        name: value
        for name, value in only_given(data).items()
        if isinstance(value, str | os.PathLike | int | float | tuple)
    }
    config = {"recipe": recipe, "data": sources, "refit": whole is not None, "pipeline": settings}
    held_out = dataset._tup()[1:] if whole is None else ()
    trained = TrainedModel.of(
        result.model.cpu(), result.training, held_out, config=config, metrics=metrics, history=history
    )
    if team().is_leader:
        write_model(trained, output, overwrite)
        shutil.rmtree(output / CHECKPOINTS)
    team().collect("The folder is written.")
    return Predictor(trained)
