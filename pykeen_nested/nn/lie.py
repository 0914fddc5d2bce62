"""The Lie map, as a pure function."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from pykeen_nested.nn.algebra import inverse_moduli, split_components
from pykeen_nested.nn.devices import constant

# How near the cosine may come to 1 before a series takes over, and to -1, where the factor has a pole.
_MARGIN = 1e-4
# The published figures were computed with this added to the sine.
_SINE_GUARD = 1e-8


def logarithm_factor(cosine: Tensor) -> tuple[Tensor, Tensor]:
    """``θ / (2 sin θ)`` for ``θ = arccos(cosine)``, and its slope. It is constant beyond either end of the domain."""
    inside = cosine.clamp(_MARGIN - 1, 1 - _MARGIN)
    angle = inside.acos()
    sine = angle.sin()
    ratio = angle / (sine + _SINE_GUARD)
    gap = (1 - cosine).clamp(0, _MARGIN)
    is_near_one = cosine > 1 - _MARGIN
    value = torch.where(is_near_one, 1 + gap * (1 / 3 + gap * (2 / 15)), ratio)
    slope = torch.where(is_near_one, -1 / 3 - gap * (4 / 15), (ratio * inside - 1) / (sine * (sine + _SINE_GUARD)))
    return value / 2, slope.masked_fill((cosine > 1) | (cosine < _MARGIN - 1), 0) / 2


def _skew(rows: Tensor, side: int) -> Tensor:
    """Each row's matrix minus its transpose."""
    # Shuffling channels that are last in memory transposes small matrices four times faster than a strided read.
    shuffled = functional.channel_shuffle(rows.view(1, len(rows), 1, side * side).permute(0, 3, 1, 2), side)
    transposed = shuffled.permute(0, 2, 3, 1).reshape(rows.shape)
    return torch.sub(rows, transposed, out=transposed)


class _LieMap(torch.autograd.Function):
    """Autograd would take twice as many passes over the rows."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, side: int) -> Tensor:
        # (cos a, -sin b, sin c, cos d), as one sine of shifted arguments.
        shifts = constant((math.pi / 2, math.pi, 0, math.pi / 2), x).unsqueeze(1)
        angles = (split_components(x, 4) + shifts).flatten(1)
        matrix = angles.sin()
        inverse_norm = inverse_moduli(torch.linalg.vector_norm(matrix, dim=1, keepdim=True).square_())
        trace = matrix[:, :: side + 1].sum(1, keepdim=True).mul_(inverse_norm)
        factor, slope = logarithm_factor((trace - 1) / 2)
        # The logarithm is scale · (matrix - matrixᵀ), for a matrix that is not normalised.
        scale, by_trace = factor * inverse_norm, slope * inverse_norm.square() / 2
        by_entry = torch.addcmul(scale * inverse_norm, by_trace, trace).mul_(inverse_norm)
        ctx.save_for_backward(angles, matrix, scale, by_trace, by_entry)
        ctx.side, skew = side, _skew(matrix, side)
        return torch.addcmul(x, skew, scale, value=-1, out=skew)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        angles, matrix, scale, by_trace, by_entry = ctx.saved_tensors
        by_matrix = _skew(gradient.contiguous(), ctx.side)
        spare = by_matrix * matrix
        by_scale = spare.sum(1, keepdim=True)
        by_matrix.mul_(scale).addcmul_(matrix, by_scale * by_entry, value=-1)
        by_matrix[:, :: ctx.side + 1].addcmul_(by_scale, by_trace)
        return torch.addcmul(gradient, by_matrix, torch.cos(angles, out=spare), value=-1, out=by_matrix), None


def lie_map(x: Tensor) -> Tensor:
    """Take each row ``x`` to ``x - log(f(x))``. Values and gradients are finite for every finite input.

    A width that is not the square of an even number is padded with zeros to the next one, and the result is cut back.
    """
    width = x.shape[-1]
    side = 2 * math.ceil(math.sqrt(width) / 2)
    if side * side > width:
        return lie_map(functional.pad(x, (0, side * side - width)))[..., :width]
    return _LieMap.apply(x.reshape(-1, width).contiguous(), side).view(x.shape)
