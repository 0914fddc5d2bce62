"""What a run recorded: its learning curves, and its test results by relation."""

import pandas as pd
from matplotlib.figure import Figure

from pykeen_nested.analysis.figures import NotApplicableError, panels
from pykeen_nested.predict.predictor import Predictor


def _recorded(predictor: Predictor, name: str) -> pd.DataFrame:
    if not predictor.history.get(name):
        raise NotApplicableError("This folder has no such record. Train again, or use evaluate.")
    return pd.DataFrame(predictor.history[name])


def per_relation(predictor: Predictor) -> pd.DataFrame:
    """The test results by task and relation: for the nested tasks, as in the NestE paper's Table 7."""
    return _recorded(predictor, "per_relation")


def learning_curves(predictor: Predictor) -> pd.DataFrame:
    """Each epoch's loss, and the stopper's metric where it was validated."""
    return _recorded(predictor, "epochs").astype({"validation": float})


def plot_learning_curves(predictor: Predictor) -> Figure:
    """The same as a figure."""
    curves = learning_curves(predictor).set_index("epoch").dropna(axis=1, how="all")
    figure, axes = panels(curves.shape[1], width=4.8)
    for axis, (name, values) in zip(axes, curves.items(), strict=True):
        axis.plot(values.dropna(), marker="o", markersize=3)
        axis.set(xlabel="epoch", ylabel=name, xlim=(0, len(curves) + 1))
        axis.xaxis.get_major_locator().set_params(integer=True)
    return figure
