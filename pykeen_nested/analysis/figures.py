"""What all figures share."""

import math
import textwrap
from typing import Any
from unicodedata import east_asian_width

from matplotlib.figure import Figure

from pykeen_nested.io.writing import printable


class NotApplicableError(ValueError):
    """This model, or this folder, has nothing that the analysis could show."""


def panels(count: int, width: float = 3.6, height: float = 2.8) -> tuple[Figure, list[Any]]:
    """A figure of up to three panels in a row, without pyplot and its global state."""
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, position + 1) for position in range(count)]


def plain(label: str, width: int = 34, lines: int = 2) -> str:
    """A user's label, short enough for a panel, and not read as mathematics."""
    width //= 1 + any(east_asian_width(character) == "W" for character in label)
    return textwrap.fill(printable(label), width, max_lines=lines, placeholder="…", break_long_words=True).replace(
        "$", r"\$"
    )
