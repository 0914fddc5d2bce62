"""Adagrad, at a fraction of torch's cost for sparse gradients."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from pykeen_nested.nn.devices import distinct_ids


class RowAdagrad(torch.optim.Optimizer):
    """Adagrad that touches only the rows of a sparse gradient. ``eps`` is added under the root, squared."""

    def __init__(
        self, params: Iterable[Tensor], lr: float = 0.1, initial_accumulator_value: float = 0.0, eps: float = 1e-10
    ) -> None:
        super().__init__(params, {"lr": lr, "initial_accumulator_value": initial_accumulator_value, "eps": eps})

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:  # type: ignore[override]
        loss = None if closure is None else torch.enable_grad()(closure)()
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                if not self.state[parameter]:
                    start = group["initial_accumulator_value"] + group["eps"] ** 2
                    self.state[parameter]["sum"] = torch.full_like(parameter, start)
                _update(parameter, parameter.grad, self.state[parameter]["sum"], group["lr"])
        return loss


def _update(weight: Tensor, gradient: Tensor, squares: Tensor, lr: float) -> None:
    if weight.is_complex():
        raise TypeError("RowAdagrad takes real weights only. Use Adagrad.")
    if not gradient.is_sparse:
        weight.addcmul_(gradient, squares.addcmul_(gradient, gradient).rsqrt(), value=-lr)
        return
    rows, inverse = distinct_ids(gradient._indices()[0], len(weight))
    values = weight.new_zeros(len(rows), *weight.shape[1:]).index_add_(0, inverse, gradient._values())
    # Any spare copies of a row add zero.
    touched = squares.index_add_(0, rows, values * values).index_select(0, rows)
    weight.index_add_(0, rows, touched.rsqrt_().mul_(values.mul_(-lr)))
