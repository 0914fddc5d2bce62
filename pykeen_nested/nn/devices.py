"""What keeps a training step on a GPU from waiting for the host: no shape depends on data, and nothing is copied in."""

from functools import cache
from typing import Any

import torch
from torch import Tensor

# Up to this many possible ids for each given one, marking them is quicker than sorting.
_MARKS_PER_ID = 4


def needs_fixed_shapes(x: Tensor) -> bool:
    """Whether a shape that depends on this tensor's values would make the host wait for a device."""
    return not x.is_cpu


def distinct_ids(ids: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """Ascending ids below ``bound``, and where each given id is among them. Off the CPU, some may be spare."""
    if not needs_fixed_shapes(ids):
        if bound > _MARKS_PER_ID * ids.numel():
            return ids.unique(return_inverse=True)
        is_used = ids.new_zeros(bound).index_fill_(0, ids.flatten(), 1)
        return is_used.nonzero().squeeze(1), is_used.cumsum(0).sub_(1).take(ids)
    if bound <= ids.numel():
        return torch.arange(bound, device=ids.device), ids
    ascending = ids.flatten().sort().values
    return ascending, torch.searchsorted(ascending, ids.contiguous())


@cache
def _constant(values: tuple[Any, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    # One that is first made during an evaluation must serve training too.
    with torch.inference_mode(False):
        return torch.tensor(values, dtype=dtype, device=device)


def constant(values: tuple[Any, ...], like: Tensor) -> Tensor:
    """A small tensor that is made once for each device and type. It must not be changed."""
    return _constant(values, like.dtype, like.device)
