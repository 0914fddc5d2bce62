"""What a witness says of some statements: the training facts that bear on each, and their traits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from pykeen_nested.triples.groups import Found

#: Whole numbers that describe a statement or a vote, by name.
Traits = Mapping[str, Tensor]

_LARGEST = 1 << 16
_SIZES = torch.arange(_LARGEST + 1)
_HALF_OCTAVES = torch.bucketize((_SIZES + 1) ** 2, 2 ** torch.arange(1, 40), right=True)
_SCALE = torch.cat([-_HALF_OCTAVES[1:].flip(0), _HALF_OCTAVES])


def rough(numbers: Tensor) -> Tensor:
    """Counts or gaps on a signed logarithmic scale, of two marks to a doubling."""
    return _SCALE.take(numbers.clamp(-_LARGEST, _LARGEST) + _LARGEST)


class Votes(NamedTuple):
    """Votes of one kind."""

    #: The statement that each is about.
    owners: Tensor
    #: The one or two training facts that each rests on, as row numbers.
    cited: Sequence[Tensor]
    traits: Traits


class Testimony(NamedTuple):
    traits: Traits
    votes: Mapping[str, Votes]


class Witness(Protocol):
    """An index of training facts. Statements are rows of ids, and ``columns`` are those that were asked for."""

    def testify(self, statements: Tensor, columns: Sequence[int]) -> Testimony:
        """The votes on each statement. Their number for a statement is bounded."""

    def propose(self, best: Tensor, columns: Sequence[int]) -> Found:
        """Given each question's best statement so far, more candidates to hear."""
