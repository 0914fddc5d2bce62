"""Rows grouped by a key, so that a bounded number of any key's rows is found at once, however many it has."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pykeen_nested.triples.rows import find_keys

# The sieve has two to this power places for each key.
_SIEVE_ROOM = 4
_MULTIPLIER = 0x5851F42D4C957F2D
_ROW_BITS = 32


class Found(NamedTuple):
    """Rows, and for each the position of the key that found it."""

    owners: Tensor
    rows: Tensor

    def pair_keys(self) -> Tensor:
        """One key for each pair, in the pairs' own order."""
        return self.owners << _ROW_BITS | self.rows

    def split(self, size: int, num_owners: int) -> list[Found]:
        """The pairs of each so many owners, which are numbered from zero again. They must stand in that order."""
        counts = (self.owners // size).bincount(minlength=-(-num_owners // size)).tolist()
        return list(map(Found, (self.owners % size).split(counts), self.rows.split(counts), strict=True))


def concatenated[Columns: tuple[Tensor, ...]](*parts: Columns) -> Columns:
    """Named tuples of columns, one below another."""
    return type(parts[0])(*map(torch.cat, zip(*parts, strict=True)))


def distinct_pairs(*parts: Found, without: Found | None = None) -> Found:
    """Each pair of an owner and a row once, in order."""
    kept = torch.cat([part.pair_keys() for part in parts]).unique()
    if without is not None:
        kept = kept[~torch.isin(kept, without.pair_keys())]
    return Found(kept >> _ROW_BITS, kept & (1 << _ROW_BITS) - 1)


def ranges(starts: Tensor, sizes: Tensor) -> Found:
    """The numbers in each range, one range after another."""
    owners = torch.repeat_interleave(sizes)
    offsets = (starts - sizes.cumsum(0) + sizes).take(owners)
    return Found(owners, offsets.add_(torch.arange(len(owners), device=starts.device)))


class Sieve:
    """Passes these keys and few others. Most that are sought are absent, and it says so faster than a search."""

    def __init__(self, keys: Tensor) -> None:
        self._bits = len(keys).bit_length() + _SIEVE_ROOM
        self._holes = keys.new_zeros(1 << self._bits, dtype=torch.bool).index_fill_(0, self._hash(keys), True)

    def _hash(self, keys: Tensor) -> Tensor:
        return (keys * _MULTIPLIER).bitwise_right_shift_(64 - self._bits).bitwise_and_((1 << self._bits) - 1)

    def __call__(self, keys: Tensor) -> Tensor:
        """The positions of the keys that pass."""
        return self._holes.take(self._hash(keys)).nonzero().squeeze(1)


class KeyFinder:
    """Finds keys among ascending ones."""

    def __init__(self, ascending: Tensor) -> None:
        self.keys, self._sieve = ascending, Sieve(ascending)

    def __call__(self, keys: Tensor) -> Tensor:
        """The position of each key, or -1."""
        likely = self._sieve(keys)
        return torch.full_like(keys, -1).index_copy_(0, likely, find_keys(keys.take(likely), self.keys))


class Groups:
    """``find`` gives each key's group. A group's rows are in the order of their places, such as their time steps."""

    def __init__(self, keys: Tensor, places: Tensor | None = None) -> None:
        order = torch.arange(len(keys), device=keys.device) if places is None else places.argsort(stable=True)
        ascending, regrouped = keys[order].sort(stable=True)
        distinct, numbers, counts = ascending.unique_consecutive(return_inverse=True, return_counts=True)
        self.find, self._rows = KeyFinder(distinct), order[regrouped]
        # The last group, number -1, is empty, and stands for every key without rows.
        self.sizes = functional.pad(counts, (0, 1))
        self._starts = self.sizes.cumsum(0) - self.sizes
        self._span = 1 if places is None or not len(places) else int(places.max()) + 1
        self._places = numbers if places is None else numbers * self._span + places[self._rows]

    def _position(self, groups: Tensor, places: Tensor) -> Tensor:
        return torch.searchsorted(self._places, groups * self._span + places.clamp(0, self._span))

    def members(self, groups: Tensor, limit: int | None = None, around: Tensor | None = None) -> Found:
        """Up to ``limit`` rows of each group: its first, or those on both sides of a place."""
        filled = (groups >= 0).nonzero().squeeze(1)
        groups = groups.take(filled)
        starts, sizes = self._starts.take(groups), self.sizes.take(groups)
        if limit is not None and around is not None:
            long = (sizes > limit).nonzero().squeeze(1)
            places, lowest = around.take(filled.take(long)), starts.take(long)
            first, end = (self._position(groups.take(long), places + beyond) for beyond in (0, 1))
            starts.index_copy_(0, long, ((first + end - limit) >> 1).clamp(lowest, lowest + sizes.take(long) - limit))
        owners, positions = ranges(starts, sizes if limit is None else sizes.clamp_max(limit))
        return Found(filled.take(owners), self._rows.take(positions))

    def between(self, groups: Tensor, lowest: Tensor, highest: Tensor) -> Found:
        """Each group's rows whose places are within these bounds."""
        first, end = self._position(groups, lowest), self._position(groups, highest + 1)
        owners, positions = ranges(first, (end - first).clamp_min_(0))
        return Found(owners, self._rows.take(positions))
