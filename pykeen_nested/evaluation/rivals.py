"""Count the candidates that beat each answer, or tie with it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pykeen_nested.evaluation.chunks import ROW_GROUP, SummedChunk, WholeChunk
from pykeen_nested.triples.groups import Found

# So many scores are compared at once, and so stay in the cache from the first pass to the last.
_BAND = 600_000


def _row_sums(flags: Tensor) -> Tensor:
    if flags.stride(1) == 1:
        return flags.sum(1)
    # Threads would divide interleaved rows, and so each read what the other wrote. Groups of columns keep them apart.
    return flags.T.unflatten(0, (math.gcd(flags.shape[1], ROW_GROUP), -1)).sum(1).sum(0)


class _Comparison(NamedTuple):
    """Some rows of a chunk, and an answer's score for each. Only the first ``size`` have a real one."""

    rows: slice | Tensor
    bounds: Tensor
    size: int


def _copies_rows(scores: Tensor) -> bool:
    """On a GPU the later rounds' rows are copied together, so that each round needs no kernels of its own."""
    return not scores.is_cpu


def _comparisons(scores: Tensor, true_scores: Tensor, owners: Tensor, rounds: Tensor) -> Iterator[_Comparison]:
    """Each round's true scores belong to the first rows. Cut them into the pieces that are compared fastest."""
    if _copies_rows(scores):
        for start in range(0, len(owners), size := len(scores)):
            bounds = true_scores[start : start + size, None]
            yield _Comparison(owners[start : start + size] if start else slice(size), bounds, len(bounds))
        return
    for true in true_scores.split(rounds.bincount().tolist()):
        if not scores.is_contiguous():
            # Where rows are interleaved in memory, a whole group is compared faster than a part of one.
            bounds = functional.pad(true, (0, min(-len(true) % ROW_GROUP, len(scores) - len(true))))
            yield _Comparison(slice(len(bounds)), bounds.unsqueeze(1), len(true))
            continue
        step = max(_BAND // scores.shape[1], 1)
        for start in range(0, len(true), step):
            bounds = true[start : start + step, None]
            yield _Comparison(slice(start, start + len(bounds)), bounds, len(bounds))


class RivalCounter:
    """Counts the scores that are above each answer's, and those that are not below."""

    def __init__(self, excluded: Tensor | None) -> None:
        self._excluded, self._flags = excluded, torch.empty(0)

    def __call__(self, chunk: WholeChunk | SummedChunk, answers: Found, rounds: Tensor, hidden: Found) -> Tensor:
        true_scores = chunk.at(answers)
        comparisons: list[_Comparison] = []
        counted, start = rounds.new_zeros(2 * len(rounds)), 0
        for scores in chunk.blocks(hidden):
            if self._excluded is not None:
                scores.masked_fill_(self._excluded[start : start + scores.shape[1]], -torch.inf)
            comparisons = comparisons or list(_comparisons(scores, true_scores, answers.owners, rounds))
            largest = scores[comparisons[0].rows]
            if self._flags.shape != largest.shape:
                # Comparing into floats is several times faster than summing booleans, and exact up to 2^24.
                self._flags = torch.empty_like(largest, dtype=None if scores.shape[1] <= 2**24 else torch.float64)
            above, not_below = [], []
            for rows, bounds, size in comparisons:
                band, flags = scores[rows], self._flags[: len(bounds)]
                above.append(_row_sums(torch.gt(band, bounds, out=flags))[:size])
                not_below.append(_row_sums(torch.ge(band, bounds, out=flags))[:size])
            counted += torch.cat(above + not_below).long()
            start += scores.shape[1]
        return counted.view(2, -1)
