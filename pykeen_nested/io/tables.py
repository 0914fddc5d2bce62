"""From a grid of cells to statements: find the header and the columns, and check every row."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pykeen_nested.errors import InputError
from pykeen_nested.io.cells import Grid, file_grid, frame_grid
from pykeen_nested.io.headers import INTERVAL, NESTED, TRIPLE, column_roles, plain_name
from pykeen_nested.io.options import ReadOptions, Remarks

type TableSource = str | os.PathLike | pd.DataFrame
MAX_TITLE_ROWS = 20
# From this many rows on, a first row that shares no label with the others is likely a header.
_ROWS_TO_DOUBT_FIRST = 10


class Table(NamedTuple):
    """Statements as columns of labels, in our order, and where they came from."""

    columns: list[pd.Categorical]
    grid: Grid
    rows: np.ndarray

    def place_of(self, column: int, label: str) -> str:
        """Where a label first occurs, for a message."""
        return self.grid.place(self.rows[np.argmax(self.columns[column] == label)])


def read_grid(source: TableSource, width: int | None, options: ReadOptions) -> Grid:
    return frame_grid(source) if isinstance(source, pd.DataFrame) else file_grid(Path(source), width, options)


def filled_cells(grid: Grid) -> np.ndarray:
    """Which cells have text, shape ``(columns, rows)``."""
    return np.stack([column != "" for column in grid.columns])


def _option(parts: Sequence[str]) -> str:
    return "--nested-columns" if parts == NESTED else "--columns"


def _named_positions(names: list[str], parts: Sequence[str]) -> list[int] | None:
    """The column of each part, if the row is a header. One unknown name among the usual ones is the part left over."""
    roles = column_roles(names, parts)
    missing = [part for part in parts if part not in roles]
    unknown = [position for position, name in enumerate(names) if name and roles[position] is None]
    if len(missing) == len(unknown) == 1 and all(len(name) != 1 for name in names):
        roles[unknown[0]] = missing.pop()
    return None if missing or any(roles.count(part) > 1 for part in parts) else [roles.index(part) for part in parts]


def _chosen_positions(names: list[str], chosen: list[str]) -> list[int] | None:
    for key in (str, plain_name):
        keys = [key(name) for name in names]
        if all(keys.count(key(name)) == 1 for name in chosen):
            return [keys.index(key(name)) for name in chosen]
    return None


def _chosen_columns(parts: Sequence[str], options: ReadOptions) -> list[str]:
    chosen = (options.nested_columns if parts == NESTED else options.columns) or []
    names = [str(name).strip() for name in (chosen.split(",") if isinstance(chosen, str) else chosen)]
    if names and not len(names) == len(set(names)) == len(parts):
        raise InputError(f"{_option(parts)} needs {len(parts)} different columns, in this order: {', '.join(parts)}.")
    return names


def _find_layout(
    grid: Grid, filled: np.ndarray, parts: Sequence[str], options: ReadOptions
) -> tuple[int | None, list[int]]:
    """The header's row, if there is one, and the column of each part."""
    chosen, counts = _chosen_columns(parts, options), filled.sum(axis=0)
    is_numbered = bool(chosen) and all(name.isdecimal() for name in chosen)
    numbered = [int(name) - 1 for name in chosen if is_numbered]
    if not all(0 <= position < len(grid.columns) for position in numbered):
        raise InputError(f"{grid.name}: has columns 1 to {len(grid.columns)} only. Correct {_option(parts)}.")
    top = [0] if grid.is_frame else np.flatnonzero(counts)[:MAX_TITLE_ROWS].tolist()
    for row in top if options.header is not False else ():
        names = grid.row(row)
        found = _chosen_positions(names, chosen) if chosen and not is_numbered else _named_positions(names, parts)
        if found:
            return row, numbered or found
    if chosen and not is_numbered:
        raise InputError(
            f"{grid.name}: no header has each of the columns {', '.join(chosen)} once. Correct {_option(parts)}."
        )
    first = 0 if grid.is_frame else next((row for row in top if counts[row] > 1), top[0])
    usual_names = sum(
        bool(role) and len(name) > 1
        for name, role in zip(grid.row(first), column_roles(grid.row(first), parts), strict=True)
    )
    if usual_names > 1 and not chosen and options.header is None:
        raise InputError(
            f"{grid.place(first)}: the header {[name for name in grid.row(first) if name]} does not name each of "
            f"{', '.join(parts)} once. Map them with {_option(parts)}, or check that the file is of this kind."
        )
    header = first if grid.is_frame or options.header else None
    used = np.flatnonzero(filled[:, first + (header is not None) :].any(axis=1)).tolist()
    if not numbered and used and len(used) != len(parts):
        row = max(first, int(np.argmax(filled[used[-1], first:])) + first)
        hint = " For dated facts, use --quadruples." if parts == TRIPLE and len(used) in (4, 5) else ""
        hint += " A fifth column is an end only if it holds dates." if (len(parts), len(used)) == (4, 5) else ""
        raise InputError(
            f"{grid.place(row)}: expected {len(parts)} columns ({', '.join(parts)}), found {len(used)}: "
            f"{[cell[:50] for cell in grid.row(row) if cell]}. Choose columns with {_option(parts)}, "
            f"check the --separator, or put quotes around a label that holds it.{hint}"
        )
    return header, numbered or used or list(range(len(parts)))


def _check_extra_columns(
    grid: Grid, header: int | None, extra: np.ndarray, parts: Sequence[str], is_chosen: bool, remarks: Remarks
) -> None:
    """Count the cells outside the statements' columns, or refuse those that may belong to the facts."""
    names = [""] * len(grid.columns) if header is None else grid.row(header)
    roles = column_roles(names, INTERVAL if parts == TRIPLE else parts)
    for position, role in enumerate(roles):
        rows = np.flatnonzero(extra[position])
        if len(rows) and not is_chosen and (role in ("time", "start", "end") or (position and not names[position])):
            remedy = (
                "For dated facts, use --quadruples" if role else "Put quotes around a label that holds the separator"
            )
            raise InputError(
                f"{grid.place(rows[0])}: {grid.row(rows[0])[position]!r} is in an extra column. {remedy}. "
                f"To leave the column out, name the others with {_option(parts)}."
            )
        remarks[f"cells left out, in the extra column {names[position] or position + 1!r}"] += len(rows)


def _refuse_likely_header(table: Table, parts: Sequence[str]) -> None:
    """Refuse a first row that stands apart, in a table whose other rows all share their relations."""
    relation_counts = np.bincount(table.columns[1].codes)
    if len(table.rows) < _ROWS_TO_DOUBT_FIRST or (relation_counts[table.columns[1].codes[1:]] == 1).any():
        return
    first = [column[0] for column in table.columns]
    if not any((column[1:] == label).any() for column in table.columns for label in first):
        raise InputError(
            f"{table.grid.place(table.rows[0])}: {first} may be a header, since no other row has these labels. "
            f"Say --header if it is one, and its order is {', '.join(parts)}; or else --no-header."
        )


def used_labels(column: pd.Categorical, rows: np.ndarray) -> pd.Categorical:
    codes = column.codes[rows]
    is_used = np.bincount(codes, minlength=len(column.categories)) > 0
    return pd.Categorical.from_codes((is_used.cumsum() - 1)[codes], column.categories[is_used], validate=False)


def read_table(source: TableSource, parts: Sequence[str], options: ReadOptions, remarks: Remarks) -> Table:
    """Read statements with the given parts from a file or a DataFrame."""
    return table_of(read_grid(source, len(parts), options), parts, options, remarks)


def table_of(grid: Grid, parts: Sequence[str], options: ReadOptions, remarks: Remarks) -> Table:
    filled = filled_cells(grid)
    if not filled.any():
        raise InputError(f"{grid.name}: is empty. Put one fact on each line.")
    header, positions = _find_layout(grid, filled, parts, options)
    counts = filled.sum(axis=0)
    start = int(np.argmax(counts > 1)) if header is None else header + 1
    above = counts[: start if header is None else header]
    if (above >= len(parts)).any():
        raise InputError(
            f"{grid.place(start - 1)}: this header has a full row above it, which may be a fact. Move the header to "
            "the top, or say --no-header."
        )
    remarks["title rows skipped"] += int(np.count_nonzero(above))
    is_kept = (counts > 0) & (np.arange(len(grid)) >= start)
    if header is not None and not grid.is_frame:
        is_repeat = is_kept & np.all([column.codes == column.codes[header] for column in grid.columns], axis=0)
        remarks["repeated headers skipped"] += int(is_repeat.sum())
        is_kept &= ~is_repeat
    rows = np.flatnonzero(is_kept)
    if not len(rows):
        raise InputError(f"{grid.name}: has a header, but no rows. Put one fact on each line.")
    required = positions[: len(TRIPLE) if parts == INTERVAL else None]
    if (gaps := is_kept & ~filled[required].all(axis=0)).any():
        row = int(gaps.argmax())
        raise InputError(
            f"{grid.place(row)}: the {parts[int(filled[positions, row].argmin())]} is missing in "
            f"{[cell[:50] for cell in grid.row(row) if cell]}. Fill it in, or remove the row."
        )
    filled[positions] = False
    is_chosen = bool(_chosen_columns(parts, options))
    _check_extra_columns(grid, header, filled & is_kept, parts, is_chosen, remarks)
    table = Table([used_labels(grid.columns[position], rows) for position in positions], grid, rows)
    if header is None and options.header is None:
        _refuse_likely_header(table, parts)
    return table
