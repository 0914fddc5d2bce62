"""Query vectors, and the matrix products that score them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

# MKL, behind torch.mm, leaves AVX-512 unused on AMD processors, where oneDNN is then about twice as fast.
_USE_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
# Below this many multiplications, oneDNN's set-up costs more than it saves.
_ONEDNN_MIN_WORK = 1 << 24
_MIN_PACKED_USES = 8


class _OneDnnProducts(torch.autograd.Function):
    """oneDNN's product has no gradient of its own."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(a, b)
        return torch.ops.mkldnn._linear_pointwise(a, b, bias, "none", [], "")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:  # type: ignore[override]
        a, b = ctx.saved_tensors
        return *product_gradients(a, b, gradient), gradient.sum(0) if ctx.needs_input_grad[2] else None


def _suits_onednn(num_rows: int, b: Tensor) -> bool:
    return _USE_ONEDNN and b.is_cpu and b.dtype == torch.float32 and num_rows * b.numel() >= _ONEDNN_MIN_WORK


def inner_products(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """``a @ b.T + bias``, for matrices, by the fastest library at hand."""
    if b.is_mkldnn or _suits_onednn(len(a), b):
        return _OneDnnProducts.apply(a, b, bias)
    return functional.linear(a, b, bias)


def packed(b: Tensor, num_rows: int, num_uses: int) -> Tensor:
    """``b`` for many :func:`inner_products` with so many rows each, and no gradient. oneDNN would pack it each time."""
    if num_uses < _MIN_PACKED_USES or not _suits_onednn(num_rows, b):
        return b
    return torch.ops.mkldnn._reorder_linear_weight(b.detach(), num_rows)


def product_gradients(a: Tensor, b: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The gradients of ``a`` and ``b``, given that of their :func:`inner_products`."""
    # oneDNN copies a transposed left factor, so that should be the smaller one.
    by_b = inner_products(gradient.T, a.T) if len(b) <= b.shape[1] else inner_products(a.T, gradient.T).T
    return inner_products(gradient, b.T), by_b


def dot(a: Tensor, b: Tensor) -> Tensor:
    """The dot product over the last axis. Leading axes broadcast, without the broadcast rows being built."""
    return (a * b).sum(-1) if a.shape == b.shape else torch.einsum("...d,...d->...", a, b)


def take(table: Tensor, ids: Tensor) -> Tensor:
    """``table[ids]``, with a much cheaper backward pass."""
    return table.index_select(0, ids.reshape(-1)).view(*ids.shape, *table.shape[1:])


class Query(NamedTuple):
    """A question, folded so that a candidate's score is ``<vector, candidate> + offset``."""

    vector: Tensor
    offset: Tensor | None = None

    def score(self, answers: Tensor) -> Tensor:
        """Score each query with its own answer."""
        scores = dot(self.vector, answers)
        return scores if self.offset is None else scores + self.offset

    def score_all(self, candidates: Tensor) -> Tensor:
        """Score each query with each candidate, shape ``(queries, candidates)``."""
        scores = inner_products(self.vector, candidates)
        return scores if self.offset is None else scores.add_(self.offset.unsqueeze(-1))

    @classmethod
    def concatenate(cls, *queries: Query) -> Query:
        if len(queries) == 1:
            return queries[0]
        offsets = [vector.new_zeros(len(vector)) if offset is None else offset for vector, offset in queries]
        return cls(torch.cat([query.vector for query in queries]), torch.cat(offsets))


@dataclass(frozen=True, eq=False)
class LinearScorer:
    """Scores questions by folding each into a query. Ranking takes the two steps apart, to fold many at once."""

    fold: Callable[[Tensor], Query]
    candidates: Tensor
    #: A quicker fold, without the offset, which changes no rank.
    fold_for_ranks: Callable[[Tensor], Query] | None = None

    def __call__(self, questions: Tensor) -> Tensor:
        return self.fold(questions).score_all(self.candidates)


@dataclass(frozen=True, eq=False)
class SummingScorer:
    """Scores candidates that are each made of a few parts. Ranking takes the candidates a block at a time."""

    #: What each part adds to a score, with a column for each question.
    score_parts: Callable[[Tensor], Tensor]
    num_parts: int
    #: Each candidate's parts.
    parts: Tensor

    def sums(self, part_scores: Tensor, candidates: Tensor | slice) -> Tensor:
        """Shape ``(questions, candidates)``. A score is the same, to the bit, whichever others are asked for."""
        return functional.embedding_bag(self.parts[candidates], part_scores, mode="sum").T

    def __call__(self, questions: Tensor) -> Tensor:
        return self.sums(self.score_parts(questions), slice(None))
