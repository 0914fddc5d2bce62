"""A trained model with its labels and facts, to and from a folder. Nothing is pickled."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
from pykeen.evaluation import MetricResults
from pykeen.pipeline import PipelineResult
from pykeen.stoppers import EarlyStopper
from pykeen.triples import TriplesFactory
from pykeen.utils import NoRandomSeedNecessary
from torch import Tensor

from pykeen_nested import __version__
from pykeen_nested.errors import InputError
from pykeen_nested.evaluation.results import HEADLINE_METRICS, TaskResults
from pykeen_nested.evidence.hearing import Evidence
from pykeen_nested.evidence.weights import VoteWeights
from pykeen_nested.models import MODELS, model_name
from pykeen_nested.models.statements import StatementModel
from pykeen_nested.nn.representations import uninitialized_tables
from pykeen_nested.storage.folder import damaged, json_bytes, read_folder, write_folder
from pykeen_nested.triples.base import labels_in_order, number_labels
from pykeen_nested.triples.nested import NestedTriplesFactory
from pykeen_nested.triples.temporal import TemporalTriplesFactory
from pykeen_nested.triples.timeline import Timeline

Factory = NestedTriplesFactory | TemporalTriplesFactory
_FILES = ("labels.json", "facts.safetensors", "weights.safetensors")


@dataclass(frozen=True)
class TrainedModel:
    """All that a model folder holds."""

    model: StatementModel
    training: Factory
    #: Facts that are known to be true, but were not trained on.
    held_out: Factory
    config: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, Any] = field(default_factory=dict)
    #: The learning curves, and the results by relation.
    history: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Any, training: Any, held_out: Sequence[Any] = (), **records: Any) -> TrainedModel:
        """Put a model together with the factory that it was trained on, and with any other splits."""
        model_name(model)
        if not isinstance(training, TriplesFactory):
            raise InputError("Answers need labels, and this factory has none. Train on a TriplesFactory.")
        sizes = [(part.num_entities, part.num_relations) for part in (model, training)]
        if sizes[0] != sizes[1] or any(other.entity_to_id != training.entity_to_id for other in held_out):
            raise InputError("The model and the factories have different vocabularies. Give those it was trained with.")
        training, *others = map(as_extended, (training, *held_out))
        nothing = training.without_facts()
        return cls(model, training, nothing.merge(*others) if others else nothing, **records)


def as_extended(factory: TriplesFactory) -> Any:
    """One of our factories as it is, and plain triples as a graph without nested ones."""
    if isinstance(factory, Factory):
        return factory
    labels = factory.entity_to_id, factory.relation_to_id
    return NestedTriplesFactory(factory.mapped_triples, *labels, create_inverse_triples=factory.create_inverse_triples)


def _describe(training: Factory, held_out: Any) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The labels and the facts, as they are stored."""
    labels: dict[str, Any] = {"entities": labels_in_order(training.entity_to_id)}
    if isinstance(training, TemporalTriplesFactory):
        starts = training.timeline.starts
        timeline = {"granularity": training.timeline.granularity, "dtype": str(starts.dtype)}
        labels["relations"] = training.vocabulary.relations
        labels["timeline"] = timeline | {"starts": starts.astype(np.int64).tolist()}
        if training.timeline.ends is not None:
            labels["timeline"]["ends"] = training.timeline.ends.astype(np.int64).tolist()
        return labels, {"quadruples": training.quadruples, "held_out_quadruples": held_out.quadruples}
    labels["relations"] = labels_in_order(training.relation_to_id)
    labels["nested_relations"] = labels_in_order(training.nested_relation_to_id)
    return labels, {
        "triples": training.mapped_triples,
        "nested_triples": training.nested_triples,
        "augmented_triples": training.augmented_triples,
        "quoted_triples": training.quoted_triples,
        "held_out_triples": held_out.mapped_triples,
        "held_out_nested_triples": held_out.nested_triples,
    }


def _factories(labels: dict[str, Any], facts: dict[str, Tensor], inverse_triples: bool) -> Sequence[Factory]:
    if timeline := labels.get("timeline"):
        bounds = {
            name: np.array(timeline[name], dtype=np.int64).astype(timeline["dtype"])
            for name in timeline.keys() & {"starts", "ends"}
        }
        return TemporalTriplesFactory.from_quadruples(
            facts["quadruples"],
            facts["held_out_quadruples"],
            entities=labels["entities"],
            relations=labels["relations"],
            timeline=Timeline(granularity=timeline["granularity"], **bounds),
        )
    training = NestedTriplesFactory(
        facts["triples"],
        number_labels(labels["entities"]),
        number_labels(labels["relations"]),
        nested_relation_to_id=number_labels(labels["nested_relations"]),
        create_inverse_triples=inverse_triples,
        **{name: facts[name] for name in ("nested_triples", "augmented_triples", "quoted_triples")},
    )
    held_out = {"mapped_triples": facts["held_out_triples"], "nested_triples": facts["held_out_nested_triples"]}
    return training, training.without_facts()._replace(**held_out)


def _tensor_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    # safetensors refuses tensors that share memory.
    copies = {name: x.detach().to("cpu", copy=True).contiguous() for name, x in tensors.items()}
    return safetensors.torch.save(copies)


def data_bytes(training: Factory, held_out: Factory) -> tuple[bytes, bytes]:
    """The contents of the files of labels and of facts."""
    labels, facts = _describe(training, held_out)
    return json_bytes(labels), _tensor_bytes(facts)


def _weights(model: StatementModel) -> dict[str, Tensor]:
    """Parameters and lasting buffers, each once."""
    lasting = model.state_dict().keys()
    return {name: x for name, x in (*model.named_parameters(), *model.named_buffers()) if name in lasting}


def write_model(trained: TrainedModel, directory: str | os.PathLike, overwrite: bool = False) -> None:
    manifest = {
        "model": model_name(trained.model),
        "model_kwargs": trained.model.settings,
        "inverse_triples": trained.training.create_inverse_triples,
        "config": trained.config,
        "metrics": trained.metrics,
        "history": trained.history,
        "versions": {"pykeen-nested": __version__} | {name: version(name) for name in ("pykeen", "torch", "numpy")},
    }
    weights = _weights(trained.model)
    if evidence := trained.model.evidence:
        manifest["evidence"] = {
            "shortlist": evidence.shortlist_size,
            "scales": evidence.scales,
            "plans": evidence.plans,
        }
        weights |= {f"evidence.{task}": votes.table for task, votes in evidence.weights.items()}
    contents = *data_bytes(trained.training, trained.held_out), _tensor_bytes(weights)
    write_folder(Path(directory), manifest, dict(zip(_FILES, contents, strict=True)), overwrite)


def read_model(directory: str | os.PathLike) -> TrainedModel:
    manifest, (labels, facts, weights) = read_folder(Path(directory), *_FILES)
    try:
        if manifest["model"] not in MODELS:
            raise InputError(f"{directory} holds a {manifest['model']} model. Install the package that adds it.")
        training, held_out = _factories(json.loads(labels), safetensors.torch.load(facts), manifest["inverse_triples"])
        with uninitialized_tables():
            model = MODELS[manifest["model"]](
                triples_factory=training, random_seed=NoRandomSeedNecessary, **manifest["model_kwargs"]
            )
        stored, parameters = safetensors.torch.load(weights), _weights(model)
        if record := manifest.get("evidence"):
            model.evidence = evidence = Evidence(training, record["plans"], record["shortlist"])
            for task, scale in record["scales"].items():
                votes = VoteWeights(evidence.plan(task)["features"], stored.pop(f"evidence.{task}"))
                evidence.weights[task], evidence.scales[task] = votes.requires_grad_(False), scale
        if {name: x.shape for name, x in stored.items()} != {name: x.shape for name, x in parameters.items()}:
            raise ValueError("the weights do not fit the settings")
        for name, parameter in parameters.items():
            parameter.data = stored[name]
        records = manifest["config"], manifest["metrics"], manifest.get("history", {})
        return TrainedModel(model.eval(), training, held_out, *records)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(Path(directory), repr(error)) from error


def headline_metrics(result: PipelineResult) -> dict[str, Any]:
    """The flat metrics of a run, whichever of the rank-based evaluators it used."""
    results: MetricResults = result.metric_results
    if isinstance(results, TaskResults):
        metrics = dict(results.headline())
    else:
        metrics = {f"link.{name}": results.get_metric(name) for name in HEADLINE_METRICS}
    metrics["parameters"] = result.model.num_parameters
    return metrics | {"train_seconds": result.train_seconds, "evaluate_seconds": result.evaluate_seconds}


def history_of(result: PipelineResult) -> dict[str, Any]:
    """A run's learning curves and its results by relation, as columns."""
    epochs, stopper = range(1, len(result.losses) + 1), result.stopper
    validated = {}
    if isinstance(stopper, EarlyStopper):
        due = [epoch for epoch in epochs if stopper.should_evaluate(epoch) or epoch == epochs[-1]]
        validated = dict(zip(due, stopper.results, strict=False))
    curves = {"epoch": list(epochs), "loss": result.losses, "validation": [validated.get(epoch) for epoch in epochs]}
    if not isinstance(result.metric_results, TaskResults):
        return {"epochs": curves}
    return {"epochs": curves, "per_relation": result.metric_results.per_relation().to_dict("list")}


def save(
    result: PipelineResult,
    directory: str | os.PathLike,
    held_out: Sequence[TriplesFactory] = (),
    overwrite: bool = False,
) -> None:
    """Save one of our models, from our pipeline or PyKEEN's, so that :func:`pykeen_nested.load` can open it.

    :param held_out: validation and test factories, whose facts are then marked as known
    """
    records = {"config": dict(result.configuration), "metrics": headline_metrics(result), "history": history_of(result)}
    write_model(TrainedModel.of(result.model, result.training, held_out, **records), directory, overwrite)
