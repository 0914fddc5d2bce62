"""Questions as rows of labels, in which what is asked for is left out."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pykeen_nested.errors import InputError
from pykeen_nested.io.headers import INTERVAL, NESTED, QUADRUPLE, TRIPLE, column_roles
from pykeen_nested.io.options import ReadOptions
from pykeen_nested.io.spans import JOINER
from pykeen_nested.io.tables import TableSource, filled_cells, read_grid

logger = logging.getLogger(__name__)

#: The parts of a nested triple, as questions and answers name them.
NESTED_PARTS = (*TRIPLE, *NESTED[3:])
#: Marks the part asked for, as an empty cell does, unless it is a label.
QUESTION_MARK = "?"


class Questions(NamedTuple):
    """Labels, shape ``(questions, parts)``, with "" for a part left out."""

    cells: np.ndarray
    #: Says where a row was read, for a message.
    place: Callable[[int], str]


def _has_ends(names: Sequence[str], filled: np.ndarray) -> bool:
    """Whether a header names an end, or there is none and a fifth column."""
    roles = set(column_roles(names, INTERVAL)) - {None}
    return "end" in roles if len(roles) > 2 else bool(filled[len(QUADRUPLE) :].any())


def read_questions(source: TableSource, is_dated: bool, options: ReadOptions) -> Questions:
    """Read a table of questions. With a header, it needs only the columns that are given."""
    all_parts: Sequence[str] = QUADRUPLE if is_dated else NESTED
    grid = read_grid(source, None, options)
    filled = filled_cells(grid)
    # A row of one cell is a title, since no question gives only one part.
    rows = np.flatnonzero(filled.any(axis=0))
    rows = rows[np.argmax(filled.sum(axis=0)[rows] > 1) :] if len(rows) else rows
    names = grid.row(0 if grid.is_frame else rows[0]) if len(rows) else []
    if is_dated and _has_ends(names, filled):
        all_parts = INTERVAL
    roles = column_roles(names, all_parts)
    has_header = sum(role in all_parts for role in roles) > 1 if options.header is None else options.header
    if has_header:
        for name, role, is_used in zip(names, roles, map(np.any, filled[:, rows]), strict=True):
            if role is None and is_used:
                logger.warning("%s: the column %r is no part of a question, and is left out.", grid.name, name)
            elif is_used and (role not in all_parts or roles.count(role) > 1):
                parts = ", ".join(QUADRUPLE if is_dated else NESTED_PARTS)
                raise InputError(f"{grid.place(rows[0])}: cannot use the column {name!r}. Name columns from: {parts}.")
        positions: Sequence[int | None] = [roles.index(part) if part in roles else None for part in all_parts]
    elif filled[len(all_parts) :].any():
        raise InputError(f"{grid.name}: has more than the {len(all_parts)} columns of this model's questions.")
    else:
        positions = [position if position < len(grid.columns) else None for position in range(len(all_parts))]
    rows = rows[rows > 0] if grid.is_frame else rows[int(has_header) :]
    if not len(rows):
        raise InputError(f"{grid.name}: has no questions. Put one on each line, with ? for the part that you ask for.")
    cells = np.full((len(rows), len(all_parts)), "", dtype=object)
    for part, position in enumerate(positions):
        if position is not None:
            cells[:, part] = np.asarray(grid.columns[position][rows])
    if all_parts == INTERVAL:
        cells[:, -2] = [
            "" if {start, end} <= {"", QUESTION_MARK} else start + JOINER + end for start, end in cells[:, -2:]
        ]
    return Questions(cells[:, : len(QUADRUPLE) if is_dated else None], lambda row: grid.place(rows[row]))
