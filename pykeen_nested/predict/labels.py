"""From the labels in a question to ids that have trained vectors."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.triples.base import number_labels

_IRI = re.compile(r"(?:https?://|urn:).*[/#:]([^/#:]+)")


class Labels:
    """The labels of one role, and which of them training has seen."""

    def __init__(self, role: str, labels: Sequence[str], *used: Tensor) -> None:
        self.role = role
        self.texts = np.array(labels, dtype=object)
        self.ids = number_labels(labels)
        self.is_trained = torch.zeros(len(labels), dtype=torch.bool)
        for ids in used:
            self.is_trained[ids.flatten()] = True

    @cached_property
    def _aliases(self) -> dict[str, list[int]]:
        """Each label as a keyboard composes it, and each IRI's last part."""
        aliases = defaultdict(list)
        for label, position in self.ids.items():
            short = _IRI.fullmatch(label)
            for alias in (label, short[1]) if short else (label,):
                aliases[unicodedata.normalize("NFC", alias)].append(position)
        return dict(aliases)

    def find(self, label: str) -> int | None:
        """The id of a label, or of the one label that it is short for."""
        if label in self.ids:
            return self.ids[label]
        found = self._aliases.get(unicodedata.normalize("NFC", label.strip()), [])
        return found[0] if len(found) == 1 else None

    def unknown(self, label: str, part: str) -> str:
        """Say that a label is unknown, and which ones are like it."""
        folded: dict[str, list[int]] = defaultdict(list)
        for alias, positions in self._aliases.items():
            folded[alias.casefold()] += positions
        close = [self.texts[i] for match in get_close_matches(label.casefold(), folded) for i in folded[match]]
        hint = f"Close matches: {', '.join(map(repr, close[:5]))}." if close else "No label is close to it."
        return f"Unknown {self.role} {label!r}, given as {part}. {hint}"

    def require(self, label: str, part: str) -> int:
        """The id of a label that has a trained vector, or an error that helps to find one."""
        position = self.find(label)
        if position is None:
            raise InputError(self.unknown(label, part))
        if not self.is_trained[position]:
            raise InputError(
                f"The {self.role} {label!r}, given as {part}, is in no fact that the model was trained on, so its "
                "vector means nothing. Train on facts that have it."
            )
        return position
