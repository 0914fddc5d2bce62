"""Tables and figures of trained models, and of folders of runs."""

import pykeen.pipeline  # noqa: F401

from pykeen_nested.analysis.comparison import compare, plot_rank_sweep, read_runs
from pykeen_nested.analysis.geometry import heterogeneity, plot_tsne, plot_values
from pykeen_nested.analysis.matrices import nested_patterns, plot_nested_matrices
from pykeen_nested.analysis.page import report
from pykeen_nested.analysis.progress import learning_curves, per_relation, plot_learning_curves

__all__ = [
    "compare",
    "heterogeneity",
    "learning_curves",
    "nested_patterns",
    "per_relation",
    "plot_learning_curves",
    "plot_nested_matrices",
    "plot_rank_sweep",
    "plot_tsne",
    "plot_values",
    "read_runs",
    "report",
]
