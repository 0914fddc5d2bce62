"""What votes are worth. A statement's evidence is a sum over a few pools of ``strength · log(1 + its votes' weights)``.

A weight's logarithm is a sum of learned rows, one for each *feature*: a combination of traits, hashed into one table.
So the table's size is ours to choose, whatever the number of relations.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from pykeen_nested.evidence.votes import Testimony, Traits

#: For each kind of vote, its features, each as names of traits with spaces between.
Features = Mapping[str, Sequence[str]]
#: Features of the statement alone, which apply to all its votes, and which set the pools' strengths.
CONTEXT, STRENGTH = "context", "strength"
_MAX_EXPONENT = 30.0
_MIN_BITS, _MAX_BITS = 14, 19


@cache
def _multipliers(kind: str, features: tuple[str, ...], names: tuple[str, ...]) -> Tensor:
    """A row for each trait, and one for a constant. They are small enough for exact sums in float64."""

    def odd_number(feature: str, name: str) -> int:
        return int.from_bytes(hashlib.sha256(f"{kind}/{feature}/{name}".encode()).digest()[:3]) | 1

    rows = [[odd_number(feature, name) * (name in ("", *feature.split())) for feature in features] for name in names]
    with torch.inference_mode(False):
        return torch.tensor(rows, dtype=torch.float64)


class _SummedRows(torch.autograd.Function):
    """For several sets of bags at once. embedding_bag's own backward pass sorts the ids, and takes far longer."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, *bags: Tensor) -> Tensor:
        sizes = torch.cat([torch.full((len(ids),), ids.shape[1], dtype=torch.int32) for ids in bags])
        ctx.starts = functional.pad(sizes.cumsum(0, dtype=torch.int32), (1, 0))
        ctx.ids, ctx.size = torch.cat([ids.flatten() for ids in bags]), len(table)
        return functional.embedding_bag(ctx.ids, table.detach(), ctx.starts, mode="sum", include_last_offset=True)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        entries = np.ones(len(ctx.ids), dtype=np.float32), ctx.ids.numpy(), ctx.starts.numpy()
        summed = sparse.csc_array(entries, shape=(ctx.size, len(gradient))) @ gradient.numpy()
        return torch.from_numpy(summed), *[None] * (len(ctx.needs_input_grad) - 1)


class VoteWeights(nn.Module):
    def __init__(self, features: Features, table: Tensor) -> None:
        """The table has a column for each pool, and a power of two of rows."""
        super().__init__()
        self.features, self.table = features, nn.Parameter(table)

    @classmethod
    def untrained(cls, features: Features, num_rows: int, num_pools: int, generator: torch.Generator) -> VoteWeights:
        """Weights with room for what this many rows can teach. The pools differ in which kinds of vote they favour."""
        table = torch.zeros(2 ** min(max(num_rows.bit_length() + 3, _MIN_BITS), _MAX_BITS), num_pools)
        for kind in sorted(features.keys() - {CONTEXT}):
            constant = int(_multipliers(kind, ("",), ("",))) % len(table)
            table[constant] = 2 / num_pools if kind == STRENGTH else torch.randn(num_pools, generator=generator) - 2
        return cls(features, table)

    def _ids(self, kind: str, of_statements: Traits, owners: Tensor | None = None, own: Traits | None = None) -> Tensor:
        features = tuple(self.features[kind])
        used = {name for feature in features for name in feature.split()}

        def sums(traits: Traits) -> Tensor:
            names = tuple(name for name in traits if name in used or not name)
            return torch.stack([traits[name] for name in names]).double().T @ _multipliers(kind, features, names)

        total = sums({"": torch.ones_like(next(iter(of_statements.values()))), **of_statements})
        if owners is not None and own is not None:
            total = sums(own).add_(total.index_select(0, owners))
        return total.long().int().bitwise_and_(len(self.table) - 1)

    def _pooled(self, testimony: Testimony) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        traits, votes = testimony
        bags = [self._ids(kind, traits) for kind in (CONTEXT, STRENGTH)]
        bags += [self._ids(kind, traits, cast.owners, cast.traits) for kind, cast in votes.items()]
        owners, size = torch.cat([cast.owners for cast in votes.values()]), len(bags[0])
        context, strengths, own = _SummedRows.apply(self.table, *bags).split([size, size, len(owners)])
        weights = own.clamp_max(_MAX_EXPONENT).exp()
        totals = torch.zeros_like(context).index_add(0, owners, weights)
        return owners, weights, totals, strengths * (totals * context.clamp_max(_MAX_EXPONENT).exp()).log1p()

    def forward(self, testimony: Testimony) -> Tensor:
        """Each statement's evidence."""
        return self._pooled(testimony)[-1].sum(1)

    def terms(self, testimony: Testimony) -> tuple[Tensor, Tensor, Tensor]:
        """The same in parts: statements, cited facts and values.

        A pool's amount is shared among its votes by their weights, and a vote's equally among its facts.
        """
        owners, weights, totals, amounts = self._pooled(testimony)
        values = (weights / totals[owners].clamp_min(torch.finfo(totals.dtype).tiny) * amounts[owners]).sum(1)
        casts = list(testimony.votes.values())
        parts = [
            (cast.owners, facts, share / len(cast.cited))
            for cast, share in zip(casts, values.split([len(cast.owners) for cast in casts]), strict=True)
            for facts in cast.cited
        ]
        about, facts, shares = map(torch.cat, zip(*parts, strict=True))
        return about, facts, shares
