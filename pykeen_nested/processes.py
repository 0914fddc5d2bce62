"""The processes that share one run. Without torchrun, the team is this process alone, and nothing is sent."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any, NamedTuple

import torch
from torch import Tensor, distributed
from torch.nn import functional

from pykeen_nested.errors import LostProcessError


def _exchange(collective: Callable[..., Any], *arguments: Any) -> None:
    try:
        collective(*arguments)
    except RuntimeError as error:
        raise LostProcessError(f"Another process does not answer. The same command resumes. ({error})") from error


class Team(NamedTuple):
    """All members draw the same batches and candidates, and each works on its own part of the rows."""

    rank: int = 0
    size: int = 1

    @property
    def is_leader(self) -> bool:
        """Whether this is the one process that writes and prints."""
        return self.rank == 0

    def part(self, count: int) -> tuple[float, slice]:
        """The weight of this member's mean, and its rows. Too few rows to go round are taken by everyone."""
        if count < self.size:
            return 1 / self.size, slice(None)
        start, stop = (count * rank // self.size for rank in (self.rank, self.rank + 1))
        return (stop - start) / count, slice(start, stop)

    def add_up(self, values: Tensor) -> Tensor:
        """Replace the values with their sum over all members."""
        if self.size > 1:
            _exchange(distributed.all_reduce, values)
        return values

    def collect(self, value: Any) -> list[Any]:
        """Every member's value, the leader's first. No member goes on before all have come."""
        values = [value] * self.size
        if self.size > 1:
            _exchange(distributed.all_gather_object, values, value)
        return values

    def add_up_gradients(self, parameters: Iterable[Tensor]) -> None:
        """Dense gradients travel in one message. Of a sparse one, only the touched rows do."""
        dense = []
        for parameter in parameters if self.size > 1 else ():
            if parameter.grad is not None and parameter.grad.is_sparse:
                parameter.grad = self._join_rows(parameter.grad.coalesce())
            elif parameter.grad is not None:
                dense.append(parameter.grad)
        if dense:
            total = self.add_up(torch.cat([gradient.flatten() for gradient in dense]))
            for gradient, summed in zip(dense, total.split([gradient.numel() for gradient in dense]), strict=True):
                gradient.copy_(summed.view(gradient.shape))

    def _join_rows(self, gradient: Tensor) -> Tensor:
        # NCCL has no sparse sum, and gathers equal shapes only. Padding adds zeros to row 0.
        ids, rows = gradient.indices()[0], gradient.values()
        longest = ids.new_full((1,), len(ids))
        _exchange(distributed.all_reduce, longest, distributed.ReduceOp.MAX)
        padding, joined = int(longest) - len(ids), []
        for own in (functional.pad(ids, (0, padding)), functional.pad(rows, (0, 0, 0, padding))):
            joined.append(own.new_empty(self.size * len(own), *own.shape[1:]))
            _exchange(distributed.all_gather, list(joined[-1].chunk(self.size)), own)
        return torch.sparse_coo_tensor(joined[0].unsqueeze(0), joined[1], gradient.shape, check_invariants=False)


_ALONE = Team()
_TEAM = ContextVar("team", default=_ALONE)


def team() -> Team:
    """The team of the enclosing :func:`joined` block. Elsewhere a process works alone, even under torchrun."""
    return _TEAM.get()


def launched_team() -> Team:
    """The team that torchrun has started."""
    if not {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
        return _ALONE
    return Team(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))


@contextmanager
def joined() -> Iterator[None]:
    """Share the training and evaluation in this block with the other processes that torchrun has started."""
    launched = launched_team()
    if launched.size > 1 and not distributed.is_initialized():
        # Imported later, by an optimizer, this would hold on to the group, whose threads then abort the exit.
        import_module("torch.distributed.nn")
        if num_gpus := torch.cuda.device_count() if torch.cuda.is_available() else 0:
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % num_gpus)
        # NCCL refuses processes that share a GPU.
        each_has_a_gpu = num_gpus >= int(os.environ.get("LOCAL_WORLD_SIZE", 1)) and distributed.is_nccl_available()
        distributed.init_process_group("cpu:gloo,cuda:nccl" if each_has_a_gpu else "gloo")
        atexit.register(distributed.destroy_process_group)
    token = _TEAM.set(launched)
    try:
        yield
    finally:
        _TEAM.reset(token)
