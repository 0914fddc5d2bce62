"""From users' labelled rows to ids: one vocabulary over all splits, and no row in two of them."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pykeen_nested.errors import NoFactsError
from pykeen_nested.io.headers import NESTED, TRIPLE
from pykeen_nested.io.names import Labelled, named
from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.rdf import ParsedRDF, nested_graph
from pykeen_nested.io.tables import TableSource, read_table
from pykeen_nested.triples.rows import distinct_rows, facts_of, find_rows, rows_outside

logger = logging.getLogger(__name__)

Columns = Sequence[pd.Categorical]
#: Which vocabulary each column of a statement is in.
TRIPLE_ROLES = ("entity", "relation", "entity")
NESTED_ROLES = (*TRIPLE_ROLES, "nested relation", *TRIPLE_ROLES)


class LabelledSplit(NamedTuple):
    """One split of a nested graph, as columns of labels."""

    triples: Columns
    nested_triples: Columns
    quoted_triples: Columns


class NumberedGraph(NamedTuple):
    """Labels by role and id, the rows of each split, and the factories' metadata."""

    labels: Mapping[str, list[str]]
    triples: list[Tensor]
    nested_triples: list[Tensor]
    quoted_triples: Tensor
    metadata: dict[str, Any]


def label_columns(rows: Sequence[Sequence[Any]], width: int) -> Columns:
    """Rows of labels as columns."""
    cells = np.array(rows, dtype=object).reshape(len(rows), width)
    return [pd.Categorical(column) for column in cells.T]


def number(
    tables: Sequence[Labelled], options: ReadOptions, remarks: Remarks
) -> tuple[dict[str, list[str]], list[Tensor]]:
    """Sort each role's labels, so that ids do not depend on the order of rows."""
    tables = named(tables, options, remarks)
    found: dict[str, set[str]] = {}
    for columns, roles in tables:
        for column, role in zip(columns, roles, strict=True):
            found.setdefault(role, set()).update(column.categories.tolist())
    for role in found.keys() & NESTED_ROLES:
        folded = {" ".join(unicodedata.normalize("NFKC", label).casefold().split()) for label in found[role]}
        remarks["labels kept apart, though another differs only in letter case or spacing"] += len(found[role]) - len(
            folded
        )
    indexes = {role: pd.Index(sorted(labels), dtype=object) for role, labels in found.items()}
    numbered = []
    for columns, roles in tables:
        ids = [
            indexes[role].get_indexer(column.categories)[column.codes]
            for column, role in zip(columns, roles, strict=True)
        ]
        numbered.append(torch.as_tensor(np.stack(ids, axis=1), dtype=torch.long))
    return {role: index.tolist() for role, index in indexes.items()}, numbered


def without_repeats(splits: Sequence[Tensor], kind: str, remarks: Remarks) -> list[Tensor]:
    kept: list[Tensor] = []
    for rows in splits:
        distinct = distinct_rows(rows)
        kept.append(rows_outside(distinct, torch.cat(kept)) if kept else distinct)
        remarks[f"duplicate {kind} merged"] += len(rows) - len(distinct)
        remarks[f"held-out {kind} left out, as an earlier split has them"] += len(distinct) - len(kept[-1])
    return kept


def announce(remarks: Remarks) -> dict[str, Any]:
    """Log what reading changed, and give it as a factory's metadata."""
    for description, count in (+remarks).items():
        logger.warning("%s: %s", description[0].upper() + description[1:], f"{count:,}")
    return {"remarks": dict(+remarks)}


def keep_nested_facts_in_training(triples: list[Tensor], nested_training: Tensor, remarks: Remarks) -> None:
    """Move the held-out base triples that nested training would give away."""
    for position in range(1, len(triples)):
        is_seen = find_rows(triples[position], facts_of(nested_training)) >= 0
        triples[0], triples[position] = torch.cat([triples[0], triples[position][is_seen]]), triples[position][~is_seen]
        remarks["held-out triples left out of link, as nested training uses them"] += int(is_seen.sum())


def _number_nested(
    splits: Sequence[LabelledSplit], options: ReadOptions, remarks: Remarks, *, nested_asserts: bool
) -> NumberedGraph:
    roles = (TRIPLE_ROLES, NESTED_ROLES, TRIPLE_ROLES)
    labels, rows = number([table for split in splits for table in zip(split, roles, strict=True)], options, remarks)
    triples = without_repeats(rows[0::3], "triples", remarks)
    nested = without_repeats(rows[1::3], "nested triples", remarks)
    keep_nested_facts_in_training(triples, nested[0], remarks)
    for position, links in enumerate(nested if nested_asserts else ()):
        # A fact joins the first split that names it, so that training learns nothing from a held-out file.
        added = distinct_rows(rows_outside(facts_of(links), torch.cat(triples)))
        triples[position] = torch.cat([triples[position], added])
        remarks["facts of nested triples added to the base triples"] += len(added)
    quoted = distinct_rows(rows_outside(torch.cat(rows[2::3]), torch.cat(triples)))
    remarks["triples only quoted, which are candidates but not asserted"] += len(quoted)
    return NumberedGraph(labels, triples, nested, rows_outside(rows[2], triples[0]), announce(remarks))


def read_nested_tables(
    triples: Sequence[TableSource | None], nested: Sequence[TableSource | None], options: ReadOptions
) -> NumberedGraph:
    """Read each split's tables, training first."""
    remarks: Remarks = Counter()

    def read(source: TableSource | None, parts: Sequence[str]) -> Columns:
        return label_columns([], len(parts)) if source is None else read_table(source, parts, options, remarks).columns

    splits = [
        LabelledSplit(read(base, TRIPLE), read(links, NESTED), read(None, TRIPLE))
        for base, links in zip(triples, nested, strict=True)
    ]
    return _number_nested(splits, options, remarks, nested_asserts=True)


def read_rdf_files(parsed: Sequence[ParsedRDF], options: ReadOptions) -> NumberedGraph:
    """Read each split's RDF file, training first."""
    remarks: Remarks = Counter()
    graphs = [nested_graph(split, remarks) for split in parsed]
    if not any(rows for graph in graphs for rows in graph):
        raise NoFactsError(parsed[0].path, dict(remarks))
    splits = [LabelledSplit(*map(label_columns, graph, (3, 7, 3), strict=True)) for graph in graphs]
    return _number_nested(splits, options, remarks, nested_asserts=False)
