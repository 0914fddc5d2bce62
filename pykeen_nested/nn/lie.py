"""The Lie map, as a pure function."""

import math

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


def lie_logarithm(x: Tensor) -> Tensor:
    """``log(f(x))`` for rows of shape ``(..., width)``.

    A width that is not the square of an even number is padded with zeros to the next one, and the result is cut back.
    """
    width = x.shape[-1]
    side = 2 * math.ceil(math.sqrt(width) / 2)
    if side * side > width:
        return lie_logarithm(functional.pad(x, (0, side * side - width)))[..., :width]
    # (cos a, -sin b, sin c, cos d), as one sine of shifted arguments.
    shifts = x.new_tensor([math.pi / 2, math.pi, 0, math.pi / 2]).repeat_interleave(width // 4)
    entries = (x + shifts).sin()
    scale = inverse_moduli((entries * entries).sum(-1))
    matrix = entries.unflatten(-1, (side, side))
    trace = matrix.diagonal(dim1=-2, dim2=-1).sum(-1) * scale
    return (matrix - matrix.mT).flatten(-2) * (logarithm_factor((trace - 1) / 2) * scale).unsqueeze(-1)


def lie_map(x: Tensor) -> Tensor:
    """Take each row ``x`` to ``x - log(f(x))``. Values and gradients are finite for every finite input."""
    return x - lie_logarithm(x)
