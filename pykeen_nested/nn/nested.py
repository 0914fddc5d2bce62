"""NestE's score of a nested triple. A fact is one flat row: its slots, side by side."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from docdata import parse_docdata
from pykeen.nn import Interaction
from torch import Tensor

from pykeen_nested.errors import choose
from pykeen_nested.nn.algebra import NESTE_ALGEBRAS, split_components, unit
from pykeen_nested.nn.devices import needs_fixed_shapes
from pykeen_nested.nn.linear import Query, dot, take


def _multiply_facts(facts: Tensor, matrices: Tensor) -> Tensor:
    """Multiply each fact by its own matrices. Leading axes broadcast."""
    return torch.einsum("...id,...dij->...jd", split_components(facts, matrices.shape[-2]), matrices).flatten(-2)


class _Transposed(torch.autograd.Function):
    """Swap a tensor's last axis to the front, or back, in memory too.

    Autograd would hand on a strided gradient, which sends a batched product through one small copy for each matrix.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, to_front: bool) -> Tensor:
        ctx.to_front = to_front
        return (x.permute(2, 0, 1) if to_front else x.permute(1, 2, 0)).clone(memory_format=torch.contiguous_format)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return _Transposed.apply(gradient, not ctx.to_front), None


class FactOperators(NamedTuple):
    """The distinct nested relations of a batch, and which of them each row has."""

    #: Real matrices, shape ``(relations, d, 4 slots, 4 slots)``.
    matrices: Tensor
    #: Shape ``(relations, slots * 4 d)``.
    translations: Tensor | None
    of_row: Tensor

    def tail_query(self, facts: Tensor, slot: int | None = None) -> Query:
        """Fold ``(X, R, ?)``."""
        moved = facts if self.translations is None else facts + take(self.translations, self.of_row)
        return Query(self._apply(moved, self.matrices, slot))

    def head_query(self, facts: Tensor, slot: int | None = None) -> Query:
        """Fold ``(?, R, Y)``."""
        vector = self._apply(facts, self.matrices.mT, slot)
        if self.translations is None or slot is not None:
            return Query(vector)
        return Query(vector, dot(vector, take(self.translations, self.of_row)))

    def _apply(self, facts: Tensor, matrices: Tensor, slot: int | None) -> Tensor:
        if slot is not None:
            matrices = matrices.unflatten(-1, (-1, 4))[..., slot, :].contiguous()
        if torch.is_grad_enabled() and needs_fixed_shapes(facts):
            return _multiply_facts(facts, take(matrices, self.of_row))
        # Relation by relation, so that no row needs a copy of its matrices.
        order = self.of_row.argsort(stable=True)
        columns = _Transposed.apply(split_components(take(facts, order), matrices.shape[-2]), True)
        groups = columns.split(self.of_row.bincount(minlength=len(matrices)).tolist(), dim=1)
        products = torch.cat([group @ matrix for group, matrix in zip(groups, matrices.unbind(), strict=True)], dim=1)
        return take(_Transposed.apply(products, False).flatten(1), order.argsort())


@parse_docdata
class NestENestedInteraction(Interaction):
    r"""NestE's nested score, :math:`\sum_j \langle \sum_i (X_i + c_i) \otimes \mathrm{unit}(R_{ij}), Y_j \rangle`.

    The facts have K = 3 slots, or 4 with a translation. A relation is the K rows of its matrix, and then the
    translation, each as wide as a fact.

    ---
    citation:
        author: Xiong
        year: 2024
        link: https://github.com/xiongbo010/NestE
    """

    def __init__(self, algebra: str = "Q", translate: bool = False, normalize: bool = True) -> None:
        """Choose the algebra (Q, H or S), whether there is a translation, and whether entries are normalised."""
        super().__init__()
        self.algebra = choose(NESTE_ALGEBRAS, algebra, "algebra")
        self.normalize = normalize
        self.slots = 3 + translate
        self.relation_shape = ("d",) * (self.slots + translate)

    def _matrices(self, r: Sequence[Tensor]) -> Tensor:
        entries = split_components(torch.stack(tuple(r[: self.slots]), dim=-2), self.slots)
        if self.normalize:
            entries = unit(entries, 4)
        blocks = torch.einsum("...ijbd,abc->...diajc", split_components(entries, 4), self.algebra.structure(entries))
        return blocks.flatten(-4, -3).flatten(-2)

    def operators(self, r: Sequence[Tensor], index: Tensor) -> FactOperators:
        """Prepare some relations, for a batch whose rows point at them through ``index``."""
        return FactOperators(self._matrices(r).contiguous(), r[-1] if len(r) > self.slots else None, index)

    def forward(self, h: Tensor, r: Sequence[Tensor], t: Tensor) -> Tensor:
        return dot(_multiply_facts(h + r[-1] if len(r) > self.slots else h, self._matrices(r)), t)
