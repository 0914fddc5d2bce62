"""Training steps as CUDA graphs. A step is hundreds of small kernels, which take longer to launch than to run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from pykeen.losses import CrossEntropyLoss
from pykeen.regularizers import Regularizer
from torch import Tensor

from pykeen_nested.models import OWN_MODELS
from pykeen_nested.models.statements import StatementModel
from pykeen_nested.nn.losses import BalancedSoftplusLoss

#: Takes a batch, leaves its gradients on the model's weights, and gives the loss.
Step = Callable[[Tensor], Tensor]


def is_replayable(model: StatementModel) -> bool:
    """Whether every step is known to launch the same kernels. Other people's code may branch on its data."""
    return (
        model.device.type == "cuda"
        and type(model) in OWN_MODELS.values()
        and type(model.loss) in (CrossEntropyLoss, BalancedSoftplusLoss)
        and model.shared_negatives
        and not any(isinstance(module, Regularizer) for module in model.modules())
    )


@cache
def _recording_stream(device: torch.device) -> torch.cuda.Stream:
    # One for all runs, since cuBLAS keeps a workspace for each stream that it has seen.
    return torch.cuda.Stream(device)


@dataclass
class _Recording:
    """A graph, and the memory that it reads and writes."""

    graph: torch.cuda.CUDAGraph
    batch: Tensor
    loss: Tensor
    gradients: list[Tensor | None]


class ReplayedStep:
    """Runs a step as it is at the first batch of each size, records it at the second, and replays it from then on."""

    def __init__(self, model: StatementModel, step: Step) -> None:
        self._model, self._step, self._weights = model, step, list(model.parameters())
        self._recordings: dict[int, _Recording | None] = {}
        self._premises = self._current_premises()

    def _current_premises(self) -> list[object]:
        """What a recording takes as fixed, and a callback may change: numeric settings, and which weights learn."""
        settings = [value for value in vars(self._model).values() if isinstance(value, int | float)]
        return [*settings, *((weight.data_ptr(), weight.requires_grad) for weight in self._weights)]

    def __call__(self, batch: Tensor) -> Tensor:
        if any(weight.grad is not None for weight in self._weights):
            return self._step(batch)
        if (premises := self._current_premises()) != self._premises:
            self._premises, self._recordings = premises, {}
        if len(batch) not in self._recordings:
            self._recordings[len(batch)] = None
            return self._step(batch)
        with torch.cuda.device(batch.device):
            recording = self._recordings[len(batch)] = self._recordings[len(batch)] or self._record(batch.clone())
            recording.batch.copy_(batch)
            recording.graph.replay()
        for weight, gradient in zip(self._weights, recording.gradients, strict=True):
            weight.grad = gradient
        return recording.loss.clone()

    def _record(self, batch: Tensor) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        # Other threads, such as NCCL's, may go on using the GPU meanwhile.
        with torch.cuda.graph(graph, stream=_recording_stream(batch.device), capture_error_mode="thread_local"):
            loss = self._step(batch)
        return _Recording(graph, batch, loss, [weight.grad for weight in self._weights])
