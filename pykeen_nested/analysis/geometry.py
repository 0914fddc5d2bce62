"""How a dated model's entities, relations and times lie: the Lie paper's Table 2, and its Figures 1 and 3."""

from itertools import combinations

import pandas as pd
import torch
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from torch import Tensor

from pykeen_nested.analysis.figures import NotApplicableError, panels
from pykeen_nested.models.base import QueryModel
from pykeen_nested.models.temporal import TemporalModel
from pykeen_nested.nn.lie import lie_map
from pykeen_nested.predict.predictor import Predictor

#: How many rows of a table are looked at. They are evenly spaced.
MAX_ROWS = 500
_MIN_POINTS = 4


def _tables(predictor: Predictor) -> dict[str, Tensor]:
    """The first raw vector of each trained entity, relation and time step."""
    model = predictor.model
    if not isinstance(model, QueryModel):
        raise NotApplicableError("This model lays its weights out in its own way.")
    kinds = ["entities", "relations", *["times"] * isinstance(model, TemporalModel)]
    tables = {kind: predictor.embeddings(kind).to_numpy()[:, : model.tail_table.shape[0]] for kind in kinds}  # type: ignore[index]
    return {kind: torch.tensor(rows[:: -(-len(rows) // MAX_ROWS)]) for kind, rows in tables.items()}


def _views(predictor: Predictor) -> dict[str, dict[str, Tensor]]:
    tables = _tables(predictor)
    if not (isinstance(predictor.model, TemporalModel) and predictor.model.lie):
        return {"weights": tables}
    return {"weights": tables, "after the Lie map": {kind: lie_map(rows) for kind, rows in tables.items()}}


def heterogeneity(predictor: Predictor) -> pd.DataFrame:
    """The mean distance, over all pairs of a row from each of two tables.

    ``logarithms`` is the paper's measure, between ``log(f(row))``. ``scored`` is between the rows that the model scores
    with: after the Lie map, if it has one.
    """
    if not isinstance(predictor.model, TemporalModel):
        raise NotApplicableError("Heterogeneity is a measure of our dated models.")
    raw, *mapped = _views(predictor).values()
    measures = {
        "logarithms": {kind: rows - lie_map(rows) for kind, rows in raw.items()},
        "scored": (mapped or [raw])[0],
    }
    return pd.DataFrame(
        {"between": f"{one} and {other}"}
        | {name: float(torch.cdist(rows[one].double(), rows[other].double()).mean()) for name, rows in measures.items()}
        for one, other in combinations(raw, 2)
    )


def plot_values(predictor: Predictor) -> Figure:
    """The distribution of each table's values."""
    views = _views(predictor)
    figure, axes = panels(len(views), width=4.8)
    for axis, (title, tables) in zip(axes, views.items(), strict=True):
        values = [rows.flatten().numpy() for rows in tables.values()]
        for kind, own in zip(tables, values, strict=True):
            axis.hist(own, bins=80, density=True, histtype="step", label=kind)
        axis.set(title=title, xlabel="value", ylabel="density", yscale="log")
        axis.legend()
    return figure


def plot_tsne(predictor: Predictor, seed: int = 0) -> Figure:
    """The tables' rows in one t-SNE plane."""
    views = _views(predictor)
    figure, axes = panels(len(views), width=4.8, height=4.2)
    for axis, (title, tables) in zip(axes, views.items(), strict=True):
        rows = torch.cat(list(tables.values())).numpy()
        if len(rows) < _MIN_POINTS:
            raise NotApplicableError("There are too few vectors for t-SNE.")
        points = TSNE(perplexity=min(30, (len(rows) - 1) / 3), random_state=seed).fit_transform(rows)
        for kind, own in zip(tables, torch.as_tensor(points).split([len(x) for x in tables.values()]), strict=True):
            axis.scatter(*own.T.numpy(), s=8, label=kind)
        axis.set(title=title, xticks=[], yticks=[])
        axis.legend()
    return figure
