"""Evaluate a trained model on new test files."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.evaluation.forms import Form, forms_of, rank_forms
from pykeen_nested.evaluation.results import TaskResults
from pykeen_nested.io.dates import Locator
from pykeen_nested.io.headers import NESTED, QUADRUPLE, TRIPLE
from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.rdf import read_rdf
from pykeen_nested.io.tables import TableSource, read_table
from pykeen_nested.predict.graph import KnownGraph
from pykeen_nested.predict.times import read_times
from pykeen_nested.triples.numbering import Columns, announce, label_columns
from pykeen_nested.triples.rows import distinct_rows, facts_of, rows_outside

_UNKNOWN = -1


def _column_ids(
    graph: KnownGraph, column: int, texts: Sequence[str], place: Locator, skip_unknown: bool, date_format: str | None
) -> np.ndarray:
    labels, part = graph.labels[column], graph.parts[column]
    if graph.timeline is not None and part == "time":
        ids = graph.timeline.steps(read_times(graph.timeline, texts, date_format, place))
    else:
        ids = np.array([_UNKNOWN if (found := labels.find(text)) is None else found for text in texts], dtype=np.int64)
    if not skip_unknown and (ids == _UNKNOWN).any():
        text = texts[int(ids.argmin())]
        raise InputError(f"{place(text)}: {labels.unknown(text, part)} To leave such rows out, say --skip-unknown.")
    return ids


def _forms(model: Any, graph: KnownGraph, tests: dict[int, Tensor]) -> Iterator[Form]:
    for width, rows in tests.items():
        if width != len(NESTED) or model.answers_nested:
            labels = graph.labels[3 if width == len(NESTED) else 1].texts.tolist()
            yield from forms_of(model, rows, torch.cat([graph.known[width], rows]), labels)


def evaluate_files(
    model: Any,
    graph: KnownGraph,
    skip_unknown: bool,
    *,
    triples: TableSource | None = None,
    nested: TableSource | None = None,
    quadruples: TableSource | None = None,
    rdf: str | os.PathLike | None = None,
    **options: Any,
) -> TaskResults:
    """Filter against the model's known facts and the files' own."""
    reading, remarks = ReadOptions(**options), Remarks()
    sources: list[tuple[Columns, Any]] = []
    for source, parts in ((triples, TRIPLE), (nested, NESTED), (quadruples, QUADRUPLE)):
        if source is not None:
            table = read_table(source, parts, reading, remarks)
            sources.append((table.columns, table.place_of))
    if rdf is not None:
        statements = read_rdf(Path(rdf), reading.encoding, remarks, blank_prefix="new")
        sources += [
            (label_columns(rows, width), lambda *_: str(rdf)) for rows, width in zip(statements, (3, 7), strict=False)
        ]
    widths = [len(columns) for columns, _ in sources]
    if not sources or len(set(widths)) < len(widths) or not set(widths) <= graph.known.keys():
        kinds = "--triples and --nested, or --rdf" if graph.timeline is None else "--quadruples"
        raise InputError(f"Give this model its test facts with {kinds}.")

    tests = {}
    for columns, place_of in sources:
        ids = [
            _column_ids(
                graph,
                position,
                column.categories.tolist(),
                partial(place_of, position),
                skip_unknown,
                reading.date_format,
            )[column.codes]
            for position, column in enumerate(columns)
        ]
        tests[len(columns)] = _new_rows(torch.as_tensor(np.stack(ids, axis=1)), graph, remarks)
    announce(remarks)
    if not any(map(len, tests.values())):
        raise InputError("The files hold no fact that is new to the model and has its labels. Give held-out facts.")
    return rank_forms(_forms(model.eval(), graph, tests), model.evidence, use_tqdm=False)


def _new_rows(rows: Tensor, graph: KnownGraph, remarks: Remarks) -> Tensor:
    usable = rows[(rows != _UNKNOWN).all(dim=1)]
    distinct = distinct_rows(usable)
    new = rows_outside(distinct, graph.trained[rows.shape[1]])
    if rows.shape[1] == len(TRIPLE):
        new = rows_outside(new, facts_of(graph.trained[len(NESTED)]))
    is_trained = torch.stack([graph.labels[column].is_trained[ids] for column, ids in enumerate(new.T)]).all(dim=0)
    remarks["rows left out, as the model lacks a label or the time"] += len(rows) - len(usable)
    remarks["duplicate rows merged"] += len(usable) - len(distinct)
    remarks["rows left out, as the model was trained on them"] += len(distinct) - len(new)
    remarks["rows kept, as in the benchmarks, though they have an untrained label"] += int((~is_trained).sum())
    return new
