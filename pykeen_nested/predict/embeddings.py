"""A model's raw vectors, by label."""

from typing import Any

import pandas as pd
import torch

from pykeen_nested.errors import InputError, choose
from pykeen_nested.models.base import QueryModel
from pykeen_nested.models.temporal import TemporalModel
from pykeen_nested.nn.representations import RowTable
from pykeen_nested.predict.graph import KnownGraph


def _weights(modules: Any) -> list[torch.Tensor]:
    return [table.weight.detach() for table in torch.nn.ModuleList(modules).modules() if isinstance(table, RowTable)]


def labelled_embeddings(model: Any, graph: KnownGraph, kind: str) -> pd.DataFrame:
    """One row for each trained label: its rows of each table, side by side, and an inverse's after its relation's."""
    if not isinstance(model, QueryModel):
        raise InputError(f"{type(model).__name__} lays its weights out in its own way. Read them from load(...).model.")
    entities, relations, _, other = graph.labels[:4]
    tables = list(model.relation_representations)
    kinds = {"entities": (entities, [model.tail_table]), "relations": (relations, tables)}
    if not isinstance(model, TemporalModel):
        kinds["nested-relations"] = other, model.nested_representations
    else:
        kinds |= {"relations": (relations, tables[: model.num_relation_tables]), "times": (other, model.time_tables)}
    labels, modules = choose(kinds, kind, "kind of embedding")
    size = len(labels.texts)
    vectors = torch.cat([weight.reshape(size, weight.numel() // max(size, 1)) for weight in _weights(modules)], dim=1)
    index = pd.Index(labels.texts[labels.is_trained.numpy()], name="label")
    return pd.DataFrame(vectors[labels.is_trained].numpy(), index=index)
