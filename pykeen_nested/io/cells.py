"""From delimited text, or a DataFrame, to a grid of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from pykeen_nested.errors import InputError
from pykeen_nested.io.options import ReadOptions
from pykeen_nested.io.text import read_text

_SEPARATORS = ("\t", ",", ";", "|", " ")
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE_LINES = 200
MAX_COLUMNS = 1000


@dataclass(frozen=True)
class Grid:
    """Cells by column, without the spaces around them. Each distinct text is held once."""

    name: str
    columns: list[pd.Categorical]
    #: Whether this came from a DataFrame, whose column names are then the first row.
    is_frame: bool = False

    def __len__(self) -> int:
        return len(self.columns[0])

    def row(self, row: int | np.integer) -> list[str]:
        return [column[row] for column in self.columns]

    def place(self, row: int | np.integer) -> str:
        """Where a row is, for a message."""
        if self.is_frame:
            return f"{self.name}, row {row - 1}" if row else f"{self.name}, column names"
        breaks = sum(np.asarray(column.categories.str.count("\n"))[column.codes[:row]].sum() for column in self.columns)
        return f"{self.name}, line {row + 1 + breaks}"


def _stripped(codes: np.ndarray, texts: Iterable[str]) -> pd.Categorical:
    merged, labels = pd.factorize(np.array([text.strip() for text in texts], dtype=object))
    return pd.Categorical.from_codes(merged.astype(np.int32)[codes], pd.Index(labels, dtype=object), validate=False)


def frame_grid(frame: pd.DataFrame) -> Grid:
    """A DataFrame's cells as text. Missing values are empty cells."""
    if not len(frame.columns):
        raise InputError("The DataFrame has no columns.")
    columns = []
    for name, values in frame.items():
        # Through text first, since 1, 1.0 and True are equal as objects.
        codes, distinct = pd.factorize(values.map(str, na_action="ignore") if values.dtype == object else values)
        texts = [name if isinstance(name, str) else "", "", *map(str, distinct)]
        columns.append(_stripped(np.concatenate([[0], codes + 2]), texts))
    return Grid("DataFrame", columns, is_frame=True)


def _sample_widths(lines: list[str], separator: str) -> list[int]:
    unquoted = lines if separator == "\t" else [re.sub(r'"[^"]*"', "x", line) for line in lines]
    if separator == " ":
        return [len(line.split()) for line in unquoted]
    return [line.rstrip(separator + " ").count(separator) + 1 for line in unquoted]


def _choose_separator(path: Path, lines: list[str], width: int | None) -> str:
    """The separator that cuts most lines into ``width`` cells, or else into most cells. Tabs are never in labels."""
    usual = {mark: Counter(_sample_widths(lines, mark)[::-1]).most_common(1)[0] for mark in _SEPARATORS}
    if usual["\t"][0] > 1:
        return "\t"
    marks = [mark for mark in _SEPARATORS[1:-1] if usual[mark][0] > 1]
    if not marks:
        # Dated facts may have a fifth column.
        return " " if usual[" "][0] == width or (width, usual[" "][0]) == (4, 5) else ","
    merit = {mark: (usual[mark][0] >= (width or 0), usual[mark][1], usual[mark][0] == width) for mark in marks}
    best = [mark for mark in marks if merit[mark] == max(merit.values())]
    if len(best) > 1:
        raise InputError(f"{path}: both {best[0]!r} and {best[1]!r} could be the separator. Choose with --separator.")
    return best[0]


def _first_stray_quote(content: bytes, separator: str) -> int | None:
    """Where quotes stop being those of CSV. pandas would go on, and alter or swallow cells."""
    padded = np.frombuffer(b"\n" + content + b"\n", dtype=np.uint8)
    quotes = np.flatnonzero(padded == ord('"'))
    opening, closing, edges = quotes[::2], quotes[1::2], [ord(mark) for mark in (separator, "\n", '"')]
    is_stray = ~np.isin(padded[opening - 1], [*edges, ord(" ")])
    is_stray[: len(closing)] |= ~np.isin(padded[closing + 1], edges)
    is_stray[len(closing) :] = True
    return int(opening[is_stray][0]) - 1 if is_stray.any() else None


def _quotes_are_markup(path: Path, content: bytes, separator: str, lines: list[str]) -> bool:
    """Whether quotes enclose cells, or are part of the labels."""
    mark = re.escape(separator).encode()
    if b'"' not in content or not re.search(rb'(?:^|%b) *"' % mark, content, re.MULTILINE):
        return False
    stray = _first_stray_quote(content, separator)
    if separator == "\t":
        # Programs quote all text, or only the cells that need it. Any other quote is a label's own.
        cells = [cell.strip() for line in lines for cell in line.split("\t") if re.search(r"[^\W\d_]{2}", cell)]
        is_all_quoted = sum(cell.startswith('"') for cell in cells) > 0.7 * len(cells)
        return stray is None and (is_all_quoted or not re.search(rb'(?:^|\t)"[^",;\t\n]*"(?:\t|$)', content, re.M))
    if stray is not None:
        line = content.count(b"\n", 0, stray) + 1
        raise InputError(
            f"{path}, line {line}: a quote is not closed at the end of its cell. Put a label that has quotes inside "
            'quotes, and double its own: "the ""best"" one".'
        )
    return True


def file_grid(path: Path, width: int | None, options: ReadOptions) -> Grid:
    """Cut a file into cells. ``width`` is the number of columns expected, if it is known."""
    text = read_text(path, options.encoding)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    separator = {"tab": "\t", "\\t": "\t"}.get(options.separator or "", options.separator)
    if hint := _SEPARATOR_HINT.match(text):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    lines = [match[0] for match in islice(re.finditer(r"(?m)^[ \t,;|]*+[^\s,;|].*", text), _SAMPLE_LINES)]
    if not lines:
        raise InputError(f"{path}: is empty. Put one fact on each line.")
    separator = separator or _choose_separator(path, lines, width)
    if len(separator.encode()) != 1 or separator in '"\n':
        raise InputError(f"Cannot use {separator!r} as the separator. Give one ASCII character, or tab.")
    num_columns = max(line.count(separator) for line in [*lines, text.partition("\n")[0]]) + 1
    if num_columns > MAX_COLUMNS:
        raise InputError(f"{path}: has over {MAX_COLUMNS:,} columns. Keep only those that hold the facts.")
    content = text.encode()
    del text
    try:
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            names=range(num_columns),
            # Not "category", which turns a column of 007 and 008 into numbers.
            dtype=object,
            low_memory=False,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if _quotes_are_markup(path, content, separator, lines) else csv.QUOTE_NONE,
        )
    except pd.errors.ParserError as error:
        found = re.search(r"line (\d+), saw (\d+)", str(error))
        fault = f", line {found[1]}: has {found[2]} cells, more than the lines above" if found else f": {error}"
        raise InputError(f"{path}{fault}. Put quotes around a label that holds {separator!r}.") from error
    return Grid(str(path), [_stripped(*pd.factorize(cells.to_numpy())) for _, cells in frame.items()])
