"""Set operations on rows of ids, by way of one integer key for each row."""

from collections.abc import Sequence

import torch
from torch import Tensor

# With a table this many times longer than the rows sought, it is cheaper to sift it than to sort it all.
_FEW = 20
_MULTIPLIER = 0x2545F4914F6CDD1D


def row_keys(*tables: Tensor) -> tuple[Tensor, ...]:
    """One key for each row of each table. Keys are equal, and ordered, as the rows are."""
    rows = torch.cat(tables)
    keys, bound = rows.new_zeros(len(rows)), 1
    for column in rows.T if len(rows) else ():
        size = int(column.max()) + 1
        if bound * size >= 2**63:
            distinct, keys = keys.unique(return_inverse=True)
            bound = len(distinct)
        keys.mul_(size).add_(column)
        bound *= size
    return keys.split([len(table) for table in tables])


def hashed_rows(rows: Tensor, columns: Sequence[int]) -> Tensor:
    """A 64-bit key of some columns. Unlike those of :func:`row_keys`, it does not depend on the other rows."""
    keys = rows.new_zeros(len(rows))
    for column in columns:
        keys.add_(rows[:, column]).mul_(_MULTIPLIER)
    return keys


def first_occurrences(keys: Tensor) -> Tensor:
    """The positions at which each key first occurs, in order."""
    ordered, order = keys.sort(stable=True)
    is_first = torch.ones_like(keys, dtype=torch.bool)
    is_first[order[1:]] = ordered[1:] != ordered[:-1]
    return is_first.nonzero().squeeze(1)


def rows_where(rows: Tensor, is_kept: Tensor) -> Tensor:
    """``rows[is_kept]``, at a fraction of the cost, backwards too."""
    return rows.index_select(0, is_kept.nonzero().squeeze(1))


def distinct_rows(rows: Tensor) -> Tensor:
    """The rows without repeats, in their first order."""
    return rows.index_select(0, first_occurrences(*row_keys(rows)))


def find_keys(keys: Tensor, ascending: Tensor) -> Tensor:
    """The position of each key among ascending ones, or -1."""
    if not len(ascending):
        return torch.full_like(keys, -1)
    found = torch.searchsorted(ascending, keys.contiguous()).clamp_max(len(ascending) - 1)
    return found.where(ascending.take(found) == keys, -1)


def find_rows(rows: Tensor, table: Tensor) -> Tensor:
    """The position of each row in the table, or -1."""
    keys, table_keys = row_keys(rows, table)
    positions = torch.arange(len(table), device=table.device)
    if _FEW * len(rows) < len(table):
        positions = positions[find_keys(table_keys, keys.unique()) >= 0]
    ascending, order = table_keys[positions].sort(stable=True)
    return torch.cat([positions[order], order.new_tensor([-1])])[find_keys(keys, ascending)]


def rows_outside(rows: Tensor, table: Tensor) -> Tensor:
    """The rows that the table lacks."""
    return rows[find_rows(rows, table) < 0]


def facts_of(nested_triples: Tensor) -> Tensor:
    """The head facts and then the tail facts, shape ``(2 n, 3)``."""
    return torch.cat([nested_triples[:, :3], nested_triples[:, 4:]])
