"""Each nested relation's matrix, and the logical pattern that it shows: the NestE paper's Figure 3."""

import pandas as pd
import torch
from matplotlib.figure import Figure
from torch import Tensor

from pykeen_nested.analysis.figures import NotApplicableError, panels, plain
from pykeen_nested.models.neste import NestE
from pykeen_nested.nn.algebra import split_components, unit
from pykeen_nested.predict.predictor import Predictor
from pykeen_nested.triples.nested import NESTED_RELATION

_MAX_PANELS = 30
# An entry copies its slot if its mean real part is this much of the largest mean modulus.
_COPIES = 1 / 3
_PATTERNS = {
    (True, False, False, True): "R-implication: (x, r, y) → (x, r', y)",
    (False, True, True, False): "R-symmetry or R-inverse: (x, r, y) → (y, r', x)",
    (True, False, False, False): "E-implication on the tail: (x, r, y) → (x, r', z)",
    (False, False, False, True): "E-implication on the head: (x, r, y) → (z, r', y)",
    (False, True, False, False): "inverse E-implication: (x, r, y) → (z, r', x)",
    (False, False, True, False): "chain: (x, r, y) → (y, r', z)",
    (False, False, False, False): "dual E-implication: no entity is carried over",
}


@torch.no_grad()
def _real_parts(predictor: Predictor) -> tuple[list[str], Tensor]:
    """For each trained nested relation, the mean real part of each entry over the largest mean modulus of a corner."""
    model, labels = predictor.model, predictor.graph.labels[NESTED_RELATION]
    if not isinstance(model, NestE) or not model.answers_nested:
        raise NotApplicableError("Only a NestE model that was trained on nested triples has these matrices.")
    rows = torch.stack([table()[labels.is_trained] for table in list(model.nested_representations)[: model.slots]], 1)
    entries = split_components(rows, model.slots)
    numbers = split_components(unit(entries, 4) if model.nested_interaction.normalize else entries, 4)
    scale = numbers.norm(dim=-2).mean(-1)[:, :: model.slots - 1, :: model.slots - 1].amax((1, 2), keepdim=True)
    return labels.texts[labels.is_trained.numpy()].tolist(), numbers[..., 0, :].mean(-1) / scale


def _pattern(matrix: Tensor) -> str:
    corners = matrix[:: len(matrix) - 1, :: len(matrix) - 1].flatten()
    return _PATTERNS.get(tuple((corners > _COPIES).tolist()), "a mix of patterns")


def nested_patterns(predictor: Predictor) -> pd.DataFrame:
    """How fully each nested relation carries each entity of the first fact to each of the second, and its pattern."""
    return pd.DataFrame(
        {"nested relation": label, "pattern": _pattern(matrix)}
        | {
            f"{a} → {b}": float(matrix[i, j])
            for a, i in (("head", 0), ("tail", -1))
            for b, j in (("head", 0), ("tail", -1))
        }
        for label, matrix in zip(*_real_parts(predictor), strict=True)
    )


def plot_nested_matrices(predictor: Predictor) -> Figure:
    """Heat maps of the first 30 matrices' real parts. A row is a slot of the first fact, a column one of the second."""
    labels, matrices = _real_parts(predictor)
    figure, axes = panels(min(len(labels), _MAX_PANELS), height=3.6)
    slots = ["head", "relation", *["translation"] * (matrices.shape[1] - 3), "tail"]
    for axis, label, matrix in zip(axes, labels, matrices, strict=False):
        image = axis.imshow(matrix.numpy(), cmap="RdBu_r", vmin=-1, vmax=1)
        axis.set_xticks(range(len(slots)), slots, fontsize=8)
        axis.set_yticks(range(len(slots)), slots, fontsize=8)
        axis.set_title(f"{plain(label)}\n{_pattern(matrix).partition(':')[0]}", fontsize=9)
    figure.colorbar(image, ax=axes, shrink=min(1, 3 / len(axes)) * 0.8, label="real part")
    return figure
