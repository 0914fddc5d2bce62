"""Draw the wrong answers that a whole batch shares. All draws use torch's global generator, so resuming is exact."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Candidates(NamedTuple):
    """A sample of answers. Its size never varies, so that the matrix library can reuse its plans."""

    #: Ascending ids, and then two spares, whose columns serve a row's own candidates if they were not drawn.
    ids: Tensor
    #: Added to the scores in a softmax: minus the log of the chance of being drawn, and -inf for columns not in use.
    bias: Tensor

    @classmethod
    def from_draws(cls, draws: Tensor, corrections: Tensor | None = None) -> Candidates:
        """Sort the draws and switch repeats off. ``corrections`` holds the bias of every possible id."""
        ids = draws.sort().values
        ids = torch.cat([ids, ids[-1:], ids[-1:]])
        bias = torch.zeros(len(ids), device=ids.device) if corrections is None else corrections[ids]
        bias[1:].masked_fill_(ids[1:] == ids[:-1], -torch.inf)
        return cls(ids, bias)

    def columns(self, answers: Tensor, spare: int = 0) -> Tensor:
        """Each answer's column, or the spare one."""
        found = torch.searchsorted(self.ids[:-2], answers.contiguous())
        return found.where(self.ids[found] == answers, len(self.ids) - 2 + spare)


def inclusion_probabilities(weights: Tensor, size: int) -> Tensor:
    """Probabilities in proportion to the weights, capped at one, that add up to ``size``."""
    descending = weights.sort(descending=True).values
    scales = (size - torch.arange(size)) / descending.flip(0).cumsum(0).flip(0)[:size]
    first_uncapped = (scales * descending[:size] <= 1).int().argmax()
    return (weights * scales[first_uncapped]).clamp_max(1)


class EntitySampler(nn.Module):
    """Draws entities by a power of their frequency, or gives all of them where a sample would save little."""

    certain: Tensor
    cumulative: Tensor
    corrections: Tensor

    def __init__(self, frequencies: Tensor, size: int, power: float) -> None:
        """Prepare samples of ``size`` entities; zero means all."""
        super().__init__()
        weights = (frequencies.double() + 1) ** power
        chances = inclusion_probabilities(weights, size) if 0 < size < len(weights) / 2 else torch.ones_like(weights)
        is_certain = chances >= 1
        self.num_draws = 0 if is_certain.all() else size - int(is_certain.sum())
        self.register_buffer("certain", is_certain.nonzero().flatten(), persistent=False)
        # Fixed point keeps its precision under model.float(), and on devices without float64.
        cumulative = (chances.masked_fill(is_certain, 0).cumsum(0) * 2**32).long()
        self.register_buffer("cumulative", cumulative, persistent=False)
        self.register_buffer("corrections", -chances.log().float(), persistent=False)

    def forward(self) -> Candidates:
        # One draw from each unit of cumulative probability: unbiased, and with hardly any repeats.
        device = self.certain.device
        points = torch.arange(self.num_draws, device=device) * 2**32
        points += torch.randint(2**32, points.shape, device=device)
        draws = torch.searchsorted(self.cumulative, points).clamp_max(len(self.cumulative) - 1)
        return Candidates.from_draws(torch.cat([self.certain, draws]), self.corrections)


class FactSampler(nn.Module):
    """Draws facts uniformly, and harder ones that share an entity with the batch."""

    by_entity: Tensor
    starts: Tensor

    def __init__(self, facts: Tensor, num_entities: int, num_uniform: int, num_neighbours: int) -> None:
        """Prepare samples from the rows of ``facts``; no uniform draws means all of them."""
        super().__init__()
        self.num_facts, self.num_uniform, self.num_neighbours = len(facts), num_uniform, num_neighbours
        ends = facts[:, ::2].flatten()
        self.register_buffer("by_entity", ends.argsort(stable=True) // 2, persistent=False)
        starts = nn.functional.pad(ends.bincount(minlength=num_entities).cumsum(0), (1, 0))
        self.register_buffer("starts", starts, persistent=False)

    def forward(self, entities: Tensor) -> Candidates:
        device = entities.device
        if not self.num_uniform or self.num_uniform + self.num_neighbours >= self.num_facts:
            return Candidates.from_draws(torch.arange(self.num_facts, device=device))
        uniform = torch.randint(self.num_facts, (self.num_uniform,), device=device)
        anchors = entities[torch.randint(len(entities), (self.num_neighbours,), device=device)]
        first, end = self.starts[anchors], self.starts[anchors + 1]
        neighbours = self.by_entity[first + torch.randint_like(first, 2**62) % (end - first)]
        return Candidates.from_draws(torch.cat([uniform, neighbours]))
