"""What the commands print."""

import io
import logging
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click
import pandas as pd

from pykeen_nested.errors import InputError
from pykeen_nested.io.writing import WRITERS, as_table, format_of, metrics_table, printable
from pykeen_nested.processes import launched_team

_MAX_LISTED = 20


def prepare_terminal() -> None:
    """Print our own remarks, and only PyKEEN's errors: it sets some of its loggers to chatter."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.name.startswith("pykeen_nested") or record.levelno >= logging.ERROR)
    logging.basicConfig(format="%(message)s", handlers=[handler])
    logging.getLogger("pykeen_nested").setLevel(logging.INFO if launched_team().is_leader else logging.ERROR)


def summary_text(summary: Mapping[str, Any]) -> str:
    counts = {name.replace("_", " "): value for name, value in summary.items() if name != "remarks"}
    if merged := counts.get("merged steps"):
        counts["merged steps"] = ", ".join(merged[:_MAX_LISTED]) + f", ... ({len(merged):,} in all)" * (
            len(merged) > _MAX_LISTED
        )
    return "\n".join(
        f"{printable(name)}: {value:,}" if isinstance(value, int) else f"{name}: {value}"
        for name, value in (counts | summary["remarks"]).items()
    )


def metrics_text(metrics: Mapping[str, Any]) -> str:
    return as_table(metrics_table(metrics))


def report_run(predictor: Any, output: Path) -> None:
    if launched_team().is_leader:
        click.echo(f"Measured on {predictor.metrics['measured_on']}:\n{metrics_text(predictor.metrics)}")
        click.echo("\n".join([*_sample_answers(predictor), f"The model is in {output}."]))


def _sample_answers(predictor: Any) -> Iterator[str]:
    """A question of each kind about one of the graph's last statements, which are held out if any are."""
    graph = predictor.graph
    asked_parts = {3: [["tail"]], 4: [["tail"], ["time"]], 7: [["head2", "relation2", "tail2"], ["tail2"]]}
    for width, statements in graph.known.items():
        for ids in statements[-100:].flip(0):
            if all(labels.is_trained[i] for labels, i in zip(graph.labels, ids, strict=False)):
                whole = dict(zip(graph.parts, graph.words(ids), strict=False))
                for asked in asked_parts[width]:
                    question = ", ".join("?" if part in asked else printable(label) for part, label in whole.items())
                    answers = predictor.predict(**whole | dict.fromkeys(asked), top=3)
                    yield f"({question})\n{as_table(answers[['rank', *asked, 'score', 'known']])}"
                break


def prepare_output(output: Path | None, name: str | None, overwrite: bool, choices: tuple[str, ...]) -> str:
    """Check where the output goes before the work starts, and give its format."""
    if output is not None and output.exists() and not overwrite:
        raise InputError(f"{output} exists. Choose another file, or say --overwrite.")
    return format_of(output, name, choices)


def write_output(frame: pd.DataFrame, output: Path | None, name: str) -> None:
    text = WRITERS[name](frame)
    if output is None:
        click.echo(text if name == "table" else text.encode(), nl=False)
    else:
        # Excel reads a CSV file as UTF-8 only after a byte-order mark.
        output.write_text(text, encoding="utf-8-sig" if name == "csv" else "utf-8", newline="")
