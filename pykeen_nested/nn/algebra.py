"""Hypercomplex arithmetic on flat rows, which hold their components as consecutive blocks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.nn.devices import constant


class Term(NamedTuple):
    """One entry of a multiplication table: ``out += sign * left * right``, by component."""

    out: int
    left: int
    right: int
    sign: int


@dataclass(frozen=True)
class Algebra:
    """A multiplication table."""

    terms: tuple[Term, ...]

    @classmethod
    def from_table(cls, *rows: str) -> Algebra:
        """Read a table over the units ``1 i j k``, with one row for each left factor."""
        return cls(
            tuple(
                Term("1ijk".index(cell[-1]), left, right, -1 if cell[0] == "-" else 1)
                for left, row in enumerate(rows)
                for right, cell in enumerate(row.split())
            )
        )

    @cached_property
    def components(self) -> int:
        return len({term.out for term in self.terms})

    @cached_property
    def left_adjoint(self) -> Algebra:
        """The table for which ``<a b, c> = <a, c b>``."""
        return Algebra(tuple(Term(left, out, right, sign) for out, left, right, sign in self.terms))

    @cached_property
    def right_adjoint(self) -> Algebra:
        """The table for which ``<a b, c> = <b, a c>``."""
        return Algebra(tuple(Term(right, left, out, sign) for out, left, right, sign in self.terms))

    def with_signs(self, *signs: int) -> Algebra:
        """The table whose products have each component multiplied by its sign."""
        return Algebra(tuple(term._replace(sign=term.sign * signs[term.out]) for term in self.terms))

    def structure(self, like: Tensor) -> Tensor:
        """The table as a tensor, indexed by (left, right, out)."""
        signs: dict[tuple[int, ...], int] = {(left, right, out): sign for out, left, right, sign in self.terms}
        entries = tuple(signs.get(place, 0) for place in product(range(self.components), repeat=3))
        return constant(entries, like).view((self.components,) * 3)


COMPLEX = Algebra.from_table("1 i", "i -1")
QUATERNIONS = Algebra.from_table("1 i j k", "i -1 k -j", "j -k -1 i", "k j -i -1")
HYPERBOLIC_QUATERNIONS = Algebra.from_table("1 i j k", "i 1 k -j", "j -k 1 i", "k j -i 1")
SPLIT_QUATERNIONS = Algebra.from_table("1 i j k", "i -1 k -j", "j -k 1 -i", "k j i 1")
MULTIVECTORS = Algebra.from_table("1 i j k", "i 1 k j", "j -k 1 -i", "k -j i -1")

#: NestE's algebras, by the letter in the model's name.
NESTE_ALGEBRAS = {"Q": QUATERNIONS, "H": HYPERBOLIC_QUATERNIONS, "S": SPLIT_QUATERNIONS}


def split_components(x: Tensor, components: int) -> Tensor:
    """View rows of shape ``(..., components * d)`` as ``(..., components, d)``."""
    if x.shape[-1] % components:
        raise InputError(f"Rows of width {x.shape[-1]} do not split into {components} parts. Use a multiple of that.")
    return x.view(*x.shape[:-1], components, x.shape[-1] // components)


def _product(a: Tensor, b: Tensor, algebra: Algebra) -> Tensor:
    result = a.new_empty(a.shape if a.shape == b.shape else torch.broadcast_tensors(a, b)[0].shape)
    lefts, rights, outs = (split_components(x, algebra.components).unbind(-2) for x in (a, b, result))
    # Starting from one zero spares a pass that clears the result.
    sums = [constant((0,), a)] * algebra.components
    for out, left, right, sign in algebra.terms:
        sums[out] = torch.addcmul(sums[out], lefts[left], rights[right], value=sign, out=outs[out])
    return result


class _Product(torch.autograd.Function):
    """Autograd's own backward pass would keep, and add up, one temporary for each entry of the table."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, algebra: Algebra) -> Tensor:
        ctx.save_for_backward(a, b)
        ctx.algebra = algebra
        return _product(a, b, algebra)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:  # type: ignore[override]
        a, b = ctx.saved_tensors
        # Only a second derivative needs this recorded. Autograd sums over the axes that were broadcast.
        times = multiply if torch.is_grad_enabled() else _product
        return times(gradient, b, ctx.algebra.left_adjoint), times(a, gradient, ctx.algebra.right_adjoint), None


def multiply(a: Tensor, b: Tensor, algebra: Algebra) -> Tensor:
    """Multiply two rows of numbers, element by element. Leading axes broadcast."""
    return _Product.apply(a, b, algebra)


def squared_moduli(x: Tensor, components: int) -> Tensor:
    """The squared Euclidean modulus of each number, shape ``(..., d)``."""
    first, *rest = split_components(x, components).unbind(-2)
    total = first * first
    for part in rest:
        total.addcmul_(part, part)
    return total


def inverse_moduli(squares: Tensor) -> Tensor:
    """One over the root of each square, kept finite at zero."""
    return squares.clamp_min(torch.finfo(squares.dtype).eps ** 2).rsqrt()


class _Unit(torch.autograd.Function):
    """Autograd would take four times as many steps."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, components: int) -> Tensor:
        scale = inverse_moduli(squared_moduli(x, components)).unsqueeze(-2)
        numbers = split_components(x, components) * scale
        ctx.save_for_backward(numbers, scale)
        return numbers.flatten(-2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        numbers, scale = ctx.saved_tensors
        gradient = gradient.reshape_as(numbers)
        along = (gradient * numbers).sum(-2, keepdim=True)
        return torch.addcmul(gradient, numbers, along, value=-1).mul_(scale).flatten(-2), None


def unit(x: Tensor, components: int) -> Tensor:
    """Divide each number by its Euclidean modulus. Zero stays zero."""
    return _Unit.apply(x, components)
