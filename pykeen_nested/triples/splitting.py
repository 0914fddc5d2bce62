"""Seeded splits in which training covers everything that a held-out row names."""

from collections.abc import Sequence

import torch
from pykeen.triples.splitting import normalize_ratios
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.triples.rows import first_occurrences

Ratios = float | Sequence[float]


def checked_ratios(ratios: Ratios) -> Tensor:
    """The share of each part, with the rest added as a last part if they do not add up to one."""
    shares = torch.tensor(ratios, dtype=torch.float64).reshape(-1)
    if (shares <= 0).any() or shares.sum() > 1 + 1e-6 or shares[0] >= 1:
        raise InputError(f"Cannot split by {ratios}. Give positive shares that add up to 1, such as 0.8, 0.1, 0.1.")
    return torch.tensor(normalize_ratios(shares.tolist()), dtype=torch.float64)


def split_rows(
    symbols: Sequence[Tensor],
    ratios: Ratios,
    generator: torch.Generator,
    limit: int | None,
    pinned: Tensor | None = None,
) -> list[Tensor]:
    """Deal out row numbers, training first. Where too few rows are free, the held-out parts shrink alike.

    :param symbols: for each vocabulary, the ids in each row, shape ``(rows, k)``; training keeps a row with each id
    :param limit: how many rows a held-out part has at most, on average
    :param pinned: a mask of the rows that must be in training
    """
    shares = checked_ratios(ratios)[1:]
    size = len(symbols[0])
    pinned = torch.zeros(size, dtype=torch.bool) if pinned is None else pinned
    order = torch.randperm(size, generator=generator)
    order = torch.cat([order[pinned[order]], order[~pinned[order]]])
    is_kept = pinned[order]
    for ids in symbols:
        is_kept[first_occurrences(ids[order].flatten()) // ids.shape[1]] = True
    free = order[~is_kept]
    # The last rows of the order would favour common entities even more than being free does.
    free = free[torch.randperm(len(free), generator=generator)]
    num_held = min(len(free), max(round(float(shares.sum()) * size), len(shares)), (limit or size) * len(shares))
    ends = (shares.cumsum(0) / shares.sum() * num_held).round().long()
    *held, rest = free.tensor_split(ends)
    return [part.sort().values for part in (torch.cat([order[is_kept], rest]), *held)]


def require_rows(parts: Sequence[Tensor], kind: str) -> None:
    """Refuse a split with an empty part."""
    if not all(len(part) for part in parts):
        raise InputError(
            f"Cannot split {sum(map(len, parts)):,} {kind} into {len(parts)} parts: training needs "
            f"{len(parts[0]):,} of them to see every label and every fact that a nested triple names. "
            "Add facts about the same entities, or give your own splits."
        )
