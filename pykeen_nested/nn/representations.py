"""Embedding tables, and the wrappers that go round them."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from class_resolver import HintOrType, OptionalKwargs
from pykeen.nn import Representation, representation_resolver
from torch import Tensor, nn
from torch.nn import functional

from pykeen_nested.errors import InputError
from pykeen_nested.nn.devices import distinct_ids
from pykeen_nested.nn.lie import lie_map
from pykeen_nested.nn.linear import take

Initializer = Callable[[Tensor], object]


def init_polar_(weight: Tensor, numbers_per_part: int) -> None:
    """NestE's start: each number has a uniform modulus and angle, and a random imaginary axis."""
    numbers = weight.view(-1, 4, numbers_per_part)
    bound = 1 / math.sqrt(2 * len(weight) or 1)
    modulus = torch.empty_like(numbers[:, :1]).uniform_(-bound, bound)
    angle = torch.empty_like(modulus).uniform_(-math.pi, math.pi)
    axis = functional.normalize(torch.randn_like(numbers[:, 1:]), dim=1)
    numbers.copy_(modulus * torch.cat([angle.cos(), axis * angle.sin()], dim=1))


def init_small_normal_(weight: Tensor) -> None:
    """The temporal models' start."""
    weight.normal_(std=0.01)


def init_even_multivectors_(weight: Tensor) -> None:
    """TeLM's start for entities, with zero vector components."""
    init_small_normal_(weight)
    weight.unflatten(-1, (4, -1))[:, 1:3] = 0


_INITIALIZING = ContextVar("initializing", default=True)


@contextmanager
def uninitialized_tables() -> Iterator[None]:
    """Spare the random start of weights that are about to be replaced. It is most of the cost of opening a model."""
    token = _INITIALIZING.set(False)
    try:
        yield
    finally:
        _INITIALIZING.reset(token)


class RowTable(Representation):
    """An embedding table that can give sparse gradients, so that a step costs the same on a graph of any size.

    It is zero until :meth:`reset_parameters`, which a model calls when it is built.
    """

    def __init__(self, max_id: int, width: int, initializer: Initializer = init_small_normal_) -> None:
        super().__init__(max_id=max_id, shape=width, unique=False)
        self.weight = nn.Parameter(torch.zeros(max_id, width))
        self.initializer = initializer
        #: Set by the training loop, while it runs with an optimizer that takes sparse gradients.
        self.sparse = False

    @torch.no_grad()
    def reset_parameters(self) -> None:
        if _INITIALIZING.get():
            self.initializer(self.weight)

    def _plain_forward(self, indices: Tensor | None = None) -> Tensor:
        if indices is None:
            return self.weight
        indices = indices.to(self.weight.device)
        return functional.embedding(indices, self.weight, sparse=True) if self.sparse else take(self.weight, indices)


class LieRepresentation(Representation):
    """Any representation, seen through the Lie map. It adds no parameters.

    Complex rows are mapped as their real parts followed by their imaginary parts.

    ---
    name: Lie map
    """

    def __init__(
        self,
        max_id: int | None = None,
        base: HintOrType[Representation] = None,
        base_kwargs: OptionalKwargs = None,
        **kwargs: Any,
    ) -> None:
        """Wrap ``base``, which is made from ``base_kwargs`` unless it is a representation already."""
        if not isinstance(base, Representation):
            base = representation_resolver.make(base, base_kwargs, max_id=max_id)
        if max_id not in (None, base.max_id):
            raise InputError(f"The base has {base.max_id} rows, but max_id is {max_id}. Leave max_id out.")
        super().__init__(max_id=base.max_id, shape=base.shape, unique=False, **kwargs)
        self.base = base

    def _plain_forward(self, indices: Tensor | None = None) -> Tensor:
        return _lie_rows(self.base()) if indices is None else read_together((self, indices))[0]


def _lie_rows(x: Tensor) -> Tensor:
    rows = x.flatten(1)
    if x.is_complex():
        return torch.complex(*lie_map(torch.cat([rows.real, rows.imag], dim=1)).chunk(2, dim=1)).view_as(x)
    return lie_map(rows).view_as(x)


def look_up(table: nn.Module, *ids: Tensor) -> Sequence[Tensor]:
    """The rows of several groups of ids. In one go, since adding sparse gradients copies them."""
    return table(torch.cat(ids)).split([len(part) for part in ids])


def read_together(*reads: tuple[Any, Tensor]) -> list[Tensor]:
    """Each table's rows at its ids. Lie tables map each distinct row once, and share the map's large fixed cost."""
    if not all(isinstance(table, LieRepresentation) for table, _ in reads):
        return [table(ids) for table, ids in reads]
    found = [distinct_ids(ids, table.max_id) for table, ids in reads]
    rows = [table.base(distinct) for (table, _), (distinct, _) in zip(reads, found, strict=True)]
    mapped = _lie_rows(torch.cat(rows)).split(list(map(len, rows))) if len(rows) > 1 else map(_lie_rows, rows)
    return [take(part, places.to(part.device)) for part, (_, places) in zip(mapped, found, strict=True)]


class SharedRows(Representation):
    """Many ids that read the rows of one small table, as (relation, time step) pairs read their relation."""

    rows: Tensor

    def __init__(self, base: Representation, rows: Tensor) -> None:
        super().__init__(max_id=len(rows), shape=base.shape, unique=False)
        self.base = base
        self.register_buffer("rows", rows, persistent=False)

    def _plain_forward(self, indices: Tensor | None = None) -> Tensor:
        return self.base(self.rows if indices is None else self.rows[indices])


class PeriodRows(Representation):
    """Ids that stand for periods. Each reads the row whose score is the mean of its steps' scores."""

    periods: Tensor

    def __init__(self, base: Representation, periods: Tensor, is_phase: bool) -> None:
        """``periods`` has a column of steps, or of first and of last steps. A phase enters as ``sin |row|``."""
        super().__init__(max_id=len(periods), shape=base.shape, unique=False)
        self.base, self.is_phase = base, is_phase
        self.register_buffer("periods", periods, persistent=False)

    def over(self, periods: Tensor) -> Tensor:
        """The rows of any periods. Running sums make the cost the same for every length."""
        firsts, lasts = periods[..., 0], periods[..., -1]
        if periods.shape[-1] == 1 or torch.equal(firsts, lasts):
            return self.base(firsts)
        start = int(firsts.min())
        rows = self.base(torch.arange(start, int(lasts.max()) + 1, device=periods.device))
        sums = functional.pad(
            (rows.abs().sin() if self.is_phase else rows).cumsum(0, dtype=torch.float64), (0, 0, 1, 0)
        )
        lengths = (lasts - firsts + 1).unsqueeze(-1)
        means = (take(sums, lasts + 1 - start) - take(sums, firsts - start)) / lengths
        if self.is_phase:
            means = math.pi - means.clamp(-1 + 1e-12, 1 - 1e-12).asin()
        return means.to(rows).where(lengths > 1, take(rows, firsts - start))

    def _plain_forward(self, indices: Tensor | None = None) -> Tensor:
        return self.over(self.periods if indices is None else self.periods[indices])
