"""From users' dated rows to ids, on one timeline."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pykeen_nested.errors import InputError, NoFactsError
from pykeen_nested.io.dated_tables import read_dated_table
from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.rdf import ParsedRDF
from pykeen_nested.io.rdf_dates import dated_rows
from pykeen_nested.io.spans import Spans, parse_spans, shown
from pykeen_nested.io.tables import TableSource, used_labels
from pykeen_nested.triples.numbering import TRIPLE_ROLES, Columns, announce, label_columns, number, without_repeats
from pykeen_nested.triples.rows import find_rows
from pykeen_nested.triples.timeline import Timeline

DATED_ROLES = (*TRIPLE_ROLES, "time")


class DatedSplit(NamedTuple):
    name: str
    columns: Columns
    #: Says where a column's label was first read.
    place_of: Callable[[int, str], str]


def read_dated_split(source: TableSource | ParsedRDF, options: ReadOptions, remarks: Remarks) -> DatedSplit:
    if not isinstance(source, ParsedRDF):
        table = read_dated_table(source, options, remarks)
        return DatedSplit(table.grid.name, table.columns, table.place_of)
    rows = dated_rows(source, options, remarks)
    if not rows:
        raise NoFactsError(source.path, dict(+remarks), is_dated=True)

    def place_of(column: int, label: str) -> str:
        return f"{source.path}, at {' '.join(map(str, next(row for row in rows if row[column] == label)[:3]))}"

    return DatedSplit(str(source.path), label_columns(rows, len(DATED_ROLES)), place_of)


def checked_spans(
    splits: Sequence[DatedSplit], options: ReadOptions, remarks: Remarks
) -> tuple[list[Columns], list[str], Spans]:
    """The splits' columns without rows that end before they start, their times in sorted order, and those as spans."""

    def place(text: str) -> str:
        return next(split for split in splits if text in split.columns[3].categories).place_of(3, text)

    texts = np.array(
        list(dict.fromkeys(text for split in splits for text in split.columns[3].categories)), dtype=object
    )
    spans = parse_spans(texts.tolist(), options.date_format, place)
    tables, is_reversed = [split.columns for split in splits], spans.is_reversed
    if is_reversed.any() and not options.skip_reversed:
        text = texts[is_reversed][0]
        raise InputError(f"{place(text)}: {shown(text)!r} ends before it starts. Correct it, or say --skip-reversed.")
    for position, columns in enumerate(tables if is_reversed.any() else ()):
        kept = np.flatnonzero(~columns[3].isin(texts[is_reversed]))
        if not len(kept):
            raise InputError(
                f"{splits[position].name}: every row ends before it starts. Check the order of the columns."
            )
        remarks["rows skipped, as they end before they start"] += len(columns[3]) - len(kept)
        tables[position] = [used_labels(column, kept) for column in columns]
    order = np.flatnonzero(~is_reversed)[texts[~is_reversed].argsort()]
    return tables, texts[order].tolist(), spans.at(order)


def _first_spellings(spans: Spans, timeline: Timeline) -> Tensor:
    """For each span, the first that is the same period. Those that merely fall on the same wide steps are not."""
    bounds = [
        np.where(dates.is_open, -1, np.unique(bound, return_inverse=True)[1])
        for dates, bound in zip(spans, timeline.bounds(spans), strict=True)
    ]
    periods = torch.as_tensor(np.stack(bounds, axis=1)) + 1
    return find_rows(periods, periods)


def read_dated(
    sources: Sequence[TableSource | ParsedRDF], options: ReadOptions, keep_repeats: bool
) -> tuple[list[Tensor], dict[str, Any]]:
    """Each split's (subject, relation, object, first step, last step) ids, and their vocabulary and metadata."""
    remarks: Remarks = Counter()
    read = [read_dated_split(source, options, remarks) for source in sources]
    tables, _, spans = checked_spans(read, options, remarks)
    labels, splits = number([(columns, DATED_ROLES) for columns in tables], options, remarks)
    counts = torch.cat([rows[:, 3] for rows in splits]).bincount().numpy()
    try:
        timeline = Timeline.from_spans(spans, counts, options.granularity, options.min_step_facts)
    except InputError as error:
        raise InputError(f"{read[0].name}: {error}") from error
    remarks["facts with an open start or end, taken to the end of the timeline"] += int(
        counts[spans.starts.is_open | spans.ends.is_open].sum()
    )
    if not keep_repeats:
        spellings = _first_spellings(spans, timeline)
        splits = [torch.column_stack([rows[:, :3], spellings[rows[:, 3]]]) for rows in splits]
        splits = without_repeats(splits, "dated facts", remarks)
    periods = torch.as_tensor(np.stack(timeline.periods(spans), axis=1))
    splits = [torch.column_stack([rows[:, :3], periods[rows[:, 3]]]) for rows in splits]
    vocabulary = {"entities": labels["entity"], "relations": labels["relation"], "timeline": timeline}
    return splits, vocabulary | {"metadata": announce(remarks)}
