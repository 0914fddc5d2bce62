"""The Lie map, as a pure function."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from pykeen_nested.nn.algebra import inverse_moduli

# How near the cosine may come to 1 before a series takes over, and to -1, where the factor has a pole.
_MARGIN = 1e-4
# The published figures were computed with this added to the sine.
_SINE_GUARD = 1e-8


def logarithm_factor(cosine: Tensor) -> Tensor:
    """``θ / (2 sin θ)`` for ``θ = arccos(cosine)``, held constant beyond either end of arccos's domain."""
    inside = cosine.clamp(_MARGIN - 1, 1 - _MARGIN)
    angle = inside.acos()
    gap = (1 - cosine).clamp(0, _MARGIN)
    series = 1 + gap / 3 + gap * gap * (2 / 15)
    return torch.where(cosine > 1 - _MARGIN, series, angle / (angle.sin() + _SINE_GUARD)) / 2


def _logarithm_scale(squares: Tensor, trace: Tensor) -> Tensor:
    """What ``M - Mᵀ`` is multiplied by, for a matrix that is not yet normalised."""
    scale = inverse_moduli(squares)
    return logarithm_factor((trace * scale - 1) / 2) * scale


class _LieMap(torch.autograd.Function):
    """Autograd is left only the two numbers of each row. On whole rows it would take twice as many passes."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, side: int) -> Tensor:
        # (cos a, -sin b, sin c, cos d), as one sine of shifted arguments.
        angles = x + x.new_tensor([math.pi / 2, math.pi, 0, math.pi / 2]).repeat_interleave(x.shape[-1] // 4)
        matrix = angles.sin().unflatten(-1, (side, side))
        squares = torch.linalg.vector_norm(matrix, dim=(-2, -1)).square_()
        trace = matrix.diagonal(dim1=-2, dim2=-1).sum(-1)
        scale = _logarithm_scale(squares, trace)
        ctx.save_for_backward(angles, matrix, squares, trace)
        return torch.addcmul(x, (matrix - matrix.mT).flatten(-2), scale.unsqueeze(-1), value=-1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        angles, matrix, *numbers = ctx.saved_tensors
        with torch.enable_grad():
            numbers = [number.detach().requires_grad_() for number in numbers]
            scale = _logarithm_scale(*numbers)
        incoming = gradient.reshape_as(matrix)
        skew = incoming - incoming.mT
        by_squares, by_trace = torch.autograd.grad(scale, numbers, (skew * matrix).sum((-2, -1)))
        by_matrix = skew.mul_(scale.detach()[..., None, None]).addcmul_(matrix, by_squares[..., None, None], value=2)
        by_matrix.diagonal(dim1=-2, dim2=-1).add_(by_trace.unsqueeze(-1))
        return torch.addcmul(gradient, by_matrix.flatten(-2), angles.cos(), value=-1), None


def lie_map(x: Tensor) -> Tensor:
    """Take each row ``x`` to ``x - log(f(x))``. Values and gradients are finite for every finite input.

    A width that is not the square of an even number is padded with zeros to the next one, and the result is cut back.
    """
    width = x.shape[-1]
    side = 2 * math.ceil(math.sqrt(width) / 2)
    if side * side > width:
        return lie_map(functional.pad(x, (0, side * side - width)))[..., :width]
    return _LieMap.apply(x, side)
