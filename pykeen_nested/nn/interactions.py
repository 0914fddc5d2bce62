"""Scores of triples. Each is ``<(h + b) ⊗ ρ, t>``, and an interaction only says how a relation gives ρ and b."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from docdata import parse_docdata
from pykeen.nn import Interaction
from pykeen.utils import upgrade_to_sequence
from torch import Tensor

from pykeen_nested.errors import choose
from pykeen_nested.nn.algebra import COMPLEX, MULTIVECTORS, NESTE_ALGEBRAS, Algebra, multiply, split_components, unit
from pykeen_nested.nn.linear import Query, dot, take


class Operator(NamedTuple):
    """What a relation does to a head."""

    multiplier: Tensor
    translation: Tensor | None = None
    #: The rows that the penalty reads.
    factors: Sequence[Tensor] = ()

    def select(self, rows: Tensor) -> Operator:
        return Operator(take(self.multiplier, rows), None if self.translation is None else take(self.translation, rows))


class LinearInteraction(Interaction):
    """An interaction that is linear in the head and in the tail. It takes flat rows of shape ``(..., d)``."""

    algebra: Algebra

    @abstractmethod
    def operator(self, *r: Tensor) -> Operator:
        """Combine a relation's rows."""

    def tail_query(self, h: Tensor, operator: Operator) -> Query:
        """Fold ``(h, r, ?)``."""
        moved = h if operator.translation is None else h + operator.translation
        return Query(multiply(moved, operator.multiplier, self.algebra))

    def head_query(self, t: Tensor, operator: Operator) -> Query:
        """Fold ``(?, r, t)``."""
        vector = multiply(t, operator.multiplier, self.algebra.left_adjoint)
        return Query(vector, None if operator.translation is None else dot(vector, operator.translation))

    def relation_query(self, h: Tensor, t: Tensor) -> Query:
        """Fold ``(h, ?, t)``, for candidates that are multipliers."""
        return Query(multiply(h, t, self.algebra.right_adjoint))

    def score_operator(self, h: Tensor, operator: Operator, t: Tensor) -> Tensor:
        """Score by folding the two parts that broadcast to the fewest rows, which leaves the third to a product."""
        multiplier, translation, _ = operator
        pairs = [(h, multiplier), (t, multiplier), (h, t)]
        sizes = [torch.broadcast_tensors(*pair)[0].numel() for pair in pairs]
        if sizes[0] == min(sizes):
            return self.tail_query(h, operator).score(t)
        if sizes[1] == min(sizes):
            return self.head_query(t, operator).score(h)
        scores = self.relation_query(h, t).score(multiplier)
        return scores if translation is None else scores + dot(multiply(translation, multiplier, self.algebra), t)

    def forward(self, h: Tensor, r: Tensor | Sequence[Tensor], t: Tensor) -> Tensor:
        return self.score_operator(h, self.operator(*upgrade_to_sequence(r)), t)


@parse_docdata
class NestEInteraction(LinearInteraction):
    r"""NestE's atomic score, :math:`\langle (h + b_r) \otimes \mathrm{unit}(\theta_r), t \rangle`.

    ---
    citation:
        author: Xiong
        year: 2024
        link: https://github.com/xiongbo010/NestE
    """

    def __init__(self, algebra: str = "Q", translate: bool = False, normalize: bool = True) -> None:
        """Choose the algebra (Q, H or S), whether a relation has a translation, and whether θ is normalised."""
        super().__init__()
        self.algebra = choose(NESTE_ALGEBRAS, algebra, "algebra")
        self.normalize = normalize
        self.relation_shape = ("d",) * (1 + translate)

    def operator(self, *r: Tensor) -> Operator:
        rotation, *translation = r
        return Operator(unit(rotation, 4) if self.normalize else rotation, next(iter(translation), None), r)


class DatedInteraction(LinearInteraction):
    """An interaction whose multiplier has the product of a relation and a time step, and is linear in the step too."""

    algebra = COMPLEX
    #: The table of that product.
    time_algebra = COMPLEX
    #: Which of the time step's rows enter as ``sin |row|``.
    phases: tuple[int, ...] = ()

    def time_query(self, pair: Tensor, *relation: Tensor) -> Query:
        """Fold ``(h, r, t, ?)``, given the vector of :meth:`relation_query` and the relation's own rows."""
        return Query(multiply(relation[0], pair, self.time_algebra.right_adjoint))

    def time_candidates(self, *time: Tensor) -> Tensor:
        """The rows that a time query is scored with."""
        return time[0]


@parse_docdata
class TComplExInteraction(DatedInteraction):
    r"""TComplEx, :math:`\langle s\,r\,\tau, o \rangle`. A relation is the rows (r, τ).

    ---
    citation:
        author: Lacroix
        year: 2020
        link: https://github.com/facebookresearch/tkbc
    """

    relation_shape = ("d", "d")

    def operator(self, *r: Tensor) -> Operator:
        relation, time = r
        full = multiply(relation, time, self.time_algebra)
        return Operator(full, factors=[full])


@parse_docdata
class TNTComplExInteraction(DatedInteraction):
    r"""TNTComplEx, :math:`\langle s\,(r\,\tau + r_{static}), o \rangle`. A relation is the rows (r, static r, τ).

    ---
    citation:
        author: Lacroix
        year: 2020
        link: https://github.com/facebookresearch/tkbc
    """

    relation_shape = ("d", "d", "d")

    def operator(self, *r: Tensor) -> Operator:
        relation, static, time = r
        dated = multiply(relation, time, self.time_algebra)
        return Operator(dated + static, factors=[dated, static])

    def time_query(self, pair: Tensor, *relation: Tensor) -> Query:
        return super().time_query(pair, *relation)._replace(offset=dot(pair, relation[1]))


@parse_docdata
class TeLMInteraction(DatedInteraction):
    r"""TeLM, :math:`\langle s \otimes r \otimes \tau, \bar{o} \rangle` over multivectors. A relation is (r, τ).

    ---
    citation:
        author: Xu
        year: 2021
        link: https://github.com/soledad921/TeLM
    """

    algebra = MULTIVECTORS.with_signs(1, -1, -1, 1)
    time_algebra = MULTIVECTORS
    relation_shape = ("d", "d")

    def operator(self, *r: Tensor) -> Operator:
        relation, time = r
        full = multiply(relation, time, self.time_algebra)
        return Operator(full, factors=[full])


@parse_docdata
class TeASTInteraction(DatedInteraction):
    r"""TeAST, :math:`\langle s\,(\pi r \tau + (1 + i) \sin|p|), o \rangle`. A relation is the rows (r, τ, phase p).

    ---
    citation:
        author: Li
        year: 2023
        link: https://github.com/IMU-MachineLearningSXD/TeAST
    """

    relation_shape = ("d", "d", "d")
    phases = (1,)

    @staticmethod
    def _spiral(phase: Tensor) -> Tensor:
        real, imaginary = split_components(phase.abs().sin(), 2).unbind(-2)
        return torch.cat([real - imaginary, real + imaginary], dim=-1)

    def operator(self, *r: Tensor) -> Operator:
        relation, time, phase = r
        full = torch.add(self._spiral(phase), multiply(relation, time, self.time_algebra), alpha=math.pi)
        return Operator(full, factors=[full])

    def time_query(self, pair: Tensor, *relation: Tensor) -> Query:
        return Query(torch.cat([math.pi * super().time_query(pair, *relation).vector, pair], dim=-1))

    def time_candidates(self, *time: Tensor) -> Tensor:
        return torch.cat([time[0], self._spiral(time[1])], dim=-1)
