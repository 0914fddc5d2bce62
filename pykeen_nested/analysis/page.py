"""One self-contained HTML page, with every analysis that applies. It has no script, and loads nothing."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from pykeen_nested.analysis.comparison import compare, plot_rank_sweep
from pykeen_nested.analysis.figures import NotApplicableError
from pykeen_nested.analysis.geometry import heterogeneity, plot_tsne, plot_values
from pykeen_nested.analysis.matrices import nested_patterns, plot_nested_matrices
from pykeen_nested.analysis.progress import per_relation, plot_learning_curves
from pykeen_nested.io.writing import metrics_table, printable
from pykeen_nested.models import model_name
from pykeen_nested.predict.predictor import Predictor, load
from pykeen_nested.storage.folder import MANIFEST

#: How each of our pages starts.
MARK = '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="generator" content="pykeen-nested">'
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
h1 { overflow-wrap: anywhere } p { color: #555; margin: 0 0 .6rem } h2 { margin: 2rem 0 0 } img { max-width: 100% }
div { max-height: 32rem; overflow: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th { position: sticky; top: 0; background: #eee } th, td { padding: .15rem .6rem; border-bottom: 1px solid #ddd }
.text { text-align: left; overflow-wrap: anywhere; min-width: 7rem; max-width: 28rem } .number { text-align: right }
"""


def _results(predictor: Predictor) -> pd.DataFrame:
    return metrics_table(predictor.metrics)


def _settings(predictor: Predictor) -> pd.DataFrame:
    return pd.DataFrame(
        [(name, str(value)) for name, value in predictor.model.settings.items()], columns=["setting", "value"]
    )


_Section = tuple[str, str, Callable[[Any], pd.DataFrame | Figure]]
_OF_A_MODEL: list[_Section] = [
    ("Results", "Filtered ranks on the test split.", _results),
    ("Learning curves", "From the measured run. Validation is of the embedding alone.", plot_learning_curves),
    ("Results by relation", "For the nested tasks, by nested relation.", per_relation),
    ("Nested relations", "Near 1, an entity of the first fact is carried over to the second.", nested_patterns),
    ("Their matrices", "A row is a slot of the first fact, and a column one of the second.", plot_nested_matrices),
    ("Heterogeneity", "Mean distances between the rows of two tables.", heterogeneity),
    ("Values", "The distribution of each table's values.", plot_values),
    ("t-SNE", "Up to 500 rows of each table.", plot_tsne),
    ("Settings", "The model's own.", _settings),
]
_OF_RUNS: list[_Section] = [
    ("Comparison", "Differences are from each dataset's first row, paired by seed, with 95% intervals.", compare),
    ("MRR against rank", "The mean over seeds.", plot_rank_sweep),
]


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else escape(f"{value:.3f}" if isinstance(value, float) else printable(str(value)))


def _table(frame: pd.DataFrame) -> str:
    kinds = ["number" if pd.api.types.is_numeric_dtype(dtype) else "text" for dtype in frame.dtypes]

    def row(tag: str, values: Any) -> str:
        cells = (f'<{tag} class="{kind}">{_cell(value)}</{tag}>' for kind, value in zip(kinds, values, strict=True))
        return f"<tr>{''.join(cells)}</tr>\n"

    return (
        f"<div><table>{row('th', frame.columns)}{''.join(row('td', x) for x in frame.itertuples(False))}</table></div>"
    )


def _image(figure: Figure, title: str) -> str:
    # As an image, an SVG file runs nothing. Its text is left to the browser, whose fonts know more scripts.
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none"}), io.BytesIO() as file:
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(file, format="svg", metadata={"Date": None})
        return f'<img alt="{title}" src="data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}">'


def _sections(sections: list[_Section], subject: Any) -> Iterator[str]:
    for title, remark, analyse in sections:
        try:
            result = analyse(subject)
        except NotApplicableError:
            continue
        body = _image(result, title) if isinstance(result, Figure) else _table(result)
        yield f"<h2>{title}</h2><p>{remark}</p>{body}"


def report(directory: str | os.PathLike) -> str:
    """The page for a model folder, or for a folder of runs."""
    directory = Path(directory)
    if (directory / MANIFEST).exists():
        predictor = load(directory)
        title, sections = (
            f"{model_name(predictor.model)} in {directory.resolve().name}",
            _sections(_OF_A_MODEL, predictor),
        )
    else:
        title, sections = f"Runs in {directory.resolve().name}", _sections(_OF_RUNS, directory)
    head = [
        MARK,
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{_cell(title)}</title><style>{_STYLE}</style><h1>{_cell(title)}</h1>",
    ]
    return "\n".join([*head, *sections, "</html>\n"])
