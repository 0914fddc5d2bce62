"""Penalties on the size of embeddings."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pykeen_nested.nn.algebra import inverse_moduli, split_components, squared_moduli

#: Takes rows and their number of components, and gives one value for each row.
Penalty = Callable[[Tensor, int], Tensor]


class _CubedModuli(torch.autograd.Function):
    """The gradient is ``3 |x| x``: one pass, and finite at zero, where autograd's root is not."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, components: int) -> Tensor:
        squares = squared_moduli(x, components)
        moduli = inverse_moduli(squares).mul_(squares)
        ctx.save_for_backward(x, moduli)
        ctx.components = components
        return squares.mul_(moduli).sum(-1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        x, moduli = ctx.saved_tensors
        scale = moduli * (3 * gradient.unsqueeze(-1))
        return (split_components(x, ctx.components) * scale.unsqueeze(-2)).flatten(-2), None


class _Squares(torch.autograd.Function):
    """Each row's sum of squares, in one pass each way. Autograd would take six."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return torch.linalg.vector_norm(x, dim=-1).square_()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:  # type: ignore[override]
        return ctx.saved_tensors[0] * (2 * gradient.unsqueeze(-1))


class _RowChanges(torch.autograd.Function):
    """Autograd would fill, and add up, two gradients as large as the table."""

    @staticmethod
    def forward(ctx: Any, table: Tensor) -> Tensor:
        return table.diff(dim=0)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:  # type: ignore[override]
        result = gradient.new_empty(len(gradient) + 1, gradient.shape[1])
        torch.sub(gradient[:-1], gradient[1:], out=result[1:-1])
        result[0], result[-1] = -gradient[:1].sum(0), gradient[-1:].sum(0)
        return result


def row_changes(table: Tensor) -> Tensor:
    """Each row minus the one before it."""
    return _RowChanges.apply(table)


def n3(x: Tensor, components: int) -> Tensor:
    """The sum of the cubed Euclidean moduli of each row's numbers."""
    return _CubedModuli.apply(x, components)


def l2(x: Tensor, components: int) -> Tensor:
    """The mean of the squared Euclidean moduli of each row's numbers."""
    return _Squares.apply(x) * (components / x.shape[-1])


def rarity_weights(frequencies: Tensor, power: float) -> Tensor:
    """A weight for each entity, which falls with its frequency to this power. The mean over all uses is one."""
    counts = frequencies.double() + 1
    weights = counts**-power
    return (weights * (counts.sum() / (weights * counts).sum())).float()


PENALTIES: dict[str, Penalty] = {"l2": l2, "n3": n3}
