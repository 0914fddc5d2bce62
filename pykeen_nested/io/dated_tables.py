"""Tables of dated facts, with a time, or with a start and an end."""

import numpy as np
import pandas as pd

from pykeen_nested.io.cells import Grid
from pykeen_nested.io.headers import INTERVAL, QUADRUPLE, column_roles
from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.spans import JOINER, is_open, looks_like_period
from pykeen_nested.io.tables import MAX_TITLE_ROWS, Table, TableSource, filled_cells, read_grid, table_of

_SAMPLE_ROWS = 50


def _has_ends(grid: Grid, options: ReadOptions) -> bool:
    if options.columns:
        return len(options.columns.split(",") if isinstance(options.columns, str) else options.columns) == len(INTERVAL)
    filled = filled_cells(grid)
    rows = np.flatnonzero(filled.sum(axis=0) > 1)
    for row in rows[:MAX_TITLE_ROWS] if options.header is not False else ():
        roles = column_roles(grid.row(row), INTERVAL)
        if len(set(roles) - {None}) >= len(QUADRUPLE):
            return {"start", "end"} <= set(roles)
    used = np.flatnonzero(filled[:, rows].any(axis=1))
    if len(used) != len(INTERVAL):
        return False
    starts, ends = (grid.columns[position] for position in used[-2:])
    closed = rows[~np.array([is_open(text) for text in ends.categories])[ends.codes[rows]]]
    sample = closed[:: len(closed) // _SAMPLE_ROWS + 1]
    # By a majority, so that a mistyped date is reported as one, with its line.
    return 2 * sum(looks_like_period(starts[row], ends[row]) for row in sample) >= len(sample)


def joined(starts: pd.Categorical, ends: pd.Categorical) -> pd.Categorical:
    """One column of periods."""
    codes, pairs = pd.factorize(starts.codes.astype(np.int64) * len(ends.categories) + ends.codes)
    first, last = np.divmod(pairs, len(ends.categories))
    texts = starts.categories.to_numpy(object)[first] + JOINER + ends.categories.to_numpy(object)[last]
    return pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object), validate=False)


def read_dated_table(source: TableSource, options: ReadOptions, remarks: Remarks) -> Table:
    """Four columns, of which the last holds each row's time or period."""
    grid = read_grid(source, len(QUADRUPLE), options)
    if not _has_ends(grid, options):
        return table_of(grid, QUADRUPLE, options, remarks)
    table = table_of(grid, INTERVAL, options, remarks)
    return table._replace(columns=[*table.columns[:3], joined(*table.columns[3:])])
