"""Evaluate a trained model on new test files."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.evaluation.forms import Form, forms_of, rank_forms
from pykeen_nested.evaluation.results import TaskResults
from pykeen_nested.io.headers import NESTED, QUADRUPLE, TRIPLE
from pykeen_nested.io.names import named
from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.rdf import ParsedRDF, nested_graph
from pykeen_nested.io.spans import Spans, shown
from pykeen_nested.io.tables import TableSource, read_table
from pykeen_nested.models.statements import STEP
from pykeen_nested.predict.graph import KnownGraph
from pykeen_nested.predict.times import in_kind
from pykeen_nested.triples.dating import DATED_ROLES, checked_spans, read_dated_split
from pykeen_nested.triples.numbering import NESTED_ROLES, TRIPLE_ROLES, Columns, announce, label_columns
from pykeen_nested.triples.rows import distinct_rows, facts_of, rows_outside
from pykeen_nested.triples.temporal import widened
from pykeen_nested.triples.timeline import Timeline

_UNKNOWN = -1


def _column_ids(graph: KnownGraph, column: int, texts: Sequence[str]) -> np.ndarray:
    ids = (graph.labels[column].find(text) for text in texts)
    return np.array([_UNKNOWN if found is None else found for found in ids], dtype=np.int64).reshape(-1, 1)


def _period_ids(timeline: Timeline, texts: pd.Index, all_texts: Sequence[str], spans: Spans) -> np.ndarray:
    periods = np.stack(timeline.periods(in_kind(spans, timeline)), axis=1)[pd.Index(all_texts).get_indexer(texts)]
    return np.where(periods[:, :1] <= periods[:, 1:], periods, _UNKNOWN)


def _forms(model: Any, graph: KnownGraph, tests: dict[int, Tensor]) -> Iterator[Form]:
    for width, rows in tests.items():
        if width != len(NESTED) or model.answers_nested:
            labels = graph.labels[3 if width == len(NESTED) else 1].texts.tolist()
            known = torch.cat([widened(graph.known[width]), rows])
            is_points = width == len(QUADRUPLE) and torch.equal(known[:, STEP], known[:, -1])
            columns = slice(width if is_points else None)
            yield from forms_of(model, rows[:, columns], known[:, columns], labels)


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
    for source, parts in ((triples, TRIPLE), (nested, NESTED)):
        if source is not None:
            table = read_table(source, parts, reading, remarks)
            sources.append((table.columns, table.place_of))
    parsed = None if rdf is None else ParsedRDF.read(rdf, reading.encoding, blank_prefix="new")
    for dated in (quadruples, graph.timeline and parsed):
        if dated is not None:
            split = read_dated_split(dated, reading, remarks)
            (columns,), times, spans = checked_spans([split], reading, remarks)
            sources.append((columns, split.place_of))
    if parsed is not None and graph.timeline is None:
        statements = zip(nested_graph(parsed, remarks), (3, 7), strict=False)
        sources += [(label_columns(rows, width), lambda *_: str(rdf)) for rows, width in statements]
    widths = [len(columns) for columns, _ in sources]
    if not sources or len(set(widths)) < len(widths) or not set(widths) <= graph.known.keys():
        kinds = "--triples and --nested, or --rdf" if graph.timeline is None else "--quadruples, or --rdf"
        raise InputError(f"Give this model its test facts with {kinds}.")

    tests = {}
    roles = {len(own): own for own in (TRIPLE_ROLES, DATED_ROLES, NESTED_ROLES)}
    tables = named([(columns, roles[len(columns)]) for columns, _ in sources], reading, remarks)
    for (columns, _), (originals, place_of) in zip(tables, sources, strict=True):
        ids = []
        for position, column in enumerate(columns):
            if graph.timeline is not None and position == STEP:
                found = _period_ids(graph.timeline, column.categories, times, spans)
            else:
                found = _column_ids(graph, position, column.categories.tolist())
            for unknown in np.flatnonzero(found[:, 0] == _UNKNOWN)[: 0 if skip_unknown else 1]:
                fault = graph.labels[position].unknown(shown(column.categories[unknown]), graph.parts[position])
                place = place_of(position, originals[position].categories[unknown])
                raise InputError(f"{place}: {fault} To leave such rows out, say --skip-unknown.")
            ids.append(found[column.codes])
        tests[len(columns)] = _new_rows(torch.as_tensor(np.concatenate(ids, axis=1)), len(columns), graph, remarks)
    announce(remarks)
    if not any(map(len, tests.values())):
        raise InputError("The files hold no fact that is new to the model and has its labels. Give held-out facts.")
    return rank_forms(_forms(model.eval(), graph, tests), model.evidence, use_tqdm=False)


def _new_rows(rows: Tensor, width: int, graph: KnownGraph, remarks: Remarks) -> Tensor:
    usable = rows[(rows != _UNKNOWN).all(dim=1)]
    distinct = distinct_rows(usable)
    new = rows_outside(distinct, widened(graph.trained[width]))
    if width == len(TRIPLE):
        new = rows_outside(new, facts_of(graph.trained[len(NESTED)]))
    is_trained = torch.stack([graph.labels[column].is_trained[ids] for column, ids in enumerate(new.T[:width])]).all(
        dim=0
    )
    remarks["rows left out, as the model lacks a label or the time"] += len(rows) - len(usable)
    remarks["duplicate rows merged"] += len(usable) - len(distinct)
    remarks["rows left out, as the model was trained on them"] += len(distinct) - len(new)
    remarks["rows kept, as in the benchmarks, though they have an untrained label"] += int((~is_trained).sum())
    return new
