"""Write answers for a terminal, a spreadsheet, a program or an RDF store. Labels stay text in each."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from pykeen_nested.errors import InputError
from pykeen_nested.io.headers import TRIPLE
from pykeen_nested.io.rdf import oxigraph

NAMESPACE = "urn:pykeen-nested:"
_LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
# What a spreadsheet would run as a formula. A signed number is harmless.
_FORMULA = re.compile(r"(?![+-][0-9.]+$)\s*[=+\-@＝＋－＠]")


def _map_text(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    frame = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(change)
    return frame


def printable(text: str) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda found: ascii(found[0])[1:-1], text)


def metrics_table(metrics: Mapping[str, Any]) -> pd.DataFrame:
    """Flat metrics such as ``link.mrr``, with a row for each task."""
    tasks: dict[str, dict[str, Any]] = {}
    for name, value in metrics.items():
        task, _, metric = name.rpartition(".")
        if task:
            tasks.setdefault(task, {"task": task})[metric] = value
    return pd.DataFrame(list(tasks.values()))


def _reason_text(reason: dict[str, Any]) -> str:
    return f"({', '.join(reason['fact'])}) {reason['term']:+.3f} ({reason['share']:.0%})"


def _with_flat_reasons(frame: pd.DataFrame) -> pd.DataFrame:
    if "because" not in frame:
        return frame
    return frame.assign(because=["; ".join(map(_reason_text, reasons)) for reasons in frame["because"]])


def as_table(frame: pd.DataFrame) -> str:
    """An answer's reasons go on lines of their own, below it."""
    if frame.empty:
        return "No answers.\n"
    if "because" in frame:
        header, *rows = as_table(frame.drop(columns="because")).split("\n")[:-1]
        lines = [header]
        for row, reasons in zip(rows, frame["because"], strict=True):
            lines += [row, *(f"        {printable(_reason_text(reason))}" for reason in reasons)]
        return "\n".join(lines) + "\n"
    counts = {name: frame[name].astype("string").fillna("") for name in frame.select_dtypes("Int64")}
    shown = _map_text(frame, printable).assign(**counts)
    return shown.to_string(index=False, float_format="{:.3f}".format, max_colwidth=None, na_rep="") + "\n"


def as_csv(frame: pd.DataFrame) -> str:
    safe = _map_text(_with_flat_reasons(frame), lambda text: f"'{text}" if _FORMULA.match(text) else text)
    return safe.to_csv(index=False, lineterminator="\r\n")


def as_json_lines(frame: pd.DataFrame) -> str:
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _turtle_lines(frame: pd.DataFrame) -> Iterator[str]:
    rdf, minted = oxigraph(), {}

    def node(label: str) -> str:
        try:
            if re.match(r"https?://|urn:|mailto:|tag:", label):
                return str(rdf.NamedNode(label))
        except ValueError:
            pass
        minted[label] = f"<{NAMESPACE}label:{quote(label, safe='')}>"
        return minted[label]

    def fact(row: dict[Any, Any], suffix: str = "") -> str:
        return f"<< {' '.join(node(row[part + suffix]) for part in ('head', 'relation', 'tail'))} >>"

    for row in frame.to_dict("records"):
        statement = fact(row)
        if row.get("nested_relation"):
            statement = f"<< {statement} {node(row['nested_relation'])} {fact(row, '2')} >>"
        notes = [name for name in row if name.removesuffix("2") not in (*TRIPLE, "nested_relation")]
        yield f"{statement} {' ; '.join(f'<{NAMESPACE}{name}> {rdf.Literal(row[name])}' for name in notes)} .\n"
    for label, iri in minted.items():
        yield f"{iri} {_LABEL} {rdf.Literal(label)} .\n"


def as_turtle(frame: pd.DataFrame) -> str:
    """RDF-star, in which each answer is quoted, and so not asserted."""
    return "".join(_turtle_lines(_with_flat_reasons(frame)))


WRITERS = {"table": as_table, "csv": as_csv, "jsonl": as_json_lines, "ttl": as_turtle}


def format_of(path: Path | None, chosen: str | None, choices: tuple[str, ...]) -> str:
    """The chosen format, or else the one that the file's extension names, or else the first choice."""
    name = chosen or (choices[0] if path is None else path.suffix.lower()[1:].replace("txt", "table"))
    if name not in choices:
        raise InputError(f"{path}: its extension names no format. Choose with --format: {', '.join(choices)}.")
    return name
