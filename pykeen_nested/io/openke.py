"""Folders in the OpenKE layout, with BiVE's ``base`` and ``meta`` levels or as one level alone."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pykeen_nested.errors import InputError
from pykeen_nested.io.text import read_text

SPLITS = ("train", "valid", "test")


class OpenKEGraph(NamedTuple):
    """Labels by id, and rows of ids for training, validation and testing."""

    entities: list[str]
    relations: list[str]
    nested_relations: list[str]
    triples: list[np.ndarray]
    nested_triples: list[np.ndarray]
    augmented_triples: np.ndarray


def _read_lines(path: Path) -> pd.Series:
    """The lines after the count, by their line number."""
    lines = pd.Series(io.StringIO(read_text(path), newline=None).read().split("\n"), dtype=object)
    lines.index += 1
    lines = lines[[bool(line.strip()) for line in lines]]
    if lines.empty or not lines.iloc[0].strip().isdecimal():
        raise InputError(f"{path}, line 1: expected the number of rows. Add it as the first line.")
    if int(lines.iloc[0]) != len(lines) - 1:
        raise InputError(
            f"{path}, line {lines.index[0]}: announces {int(lines.iloc[0]):,} rows, but {len(lines) - 1:,} follow. "
            "Restore the file, or correct the count."
        )
    return lines.iloc[1:]


def _refuse_first(path: Path, lines: pd.Series, is_bad: Any, expected: str) -> None:
    if is_bad.any():
        bad = lines[is_bad]
        raise InputError(f"{path}, line {bad.index[0]}: expected {expected}, found {bad.iloc[0][:200]!r}.")


def _read_labels(path: Path) -> list[str]:
    lines = _read_lines(path)
    cells = lines.str.extract(r"^(.*?\S)\s+(\d{1,18})\s*$")
    _refuse_first(path, lines, cells[0].isna().to_numpy(), "a label and then its id")
    ids = cells[1].astype(np.int64)
    is_bad = ids.duplicated() | (ids >= len(ids)) | cells[0].duplicated()
    _refuse_first(path, lines, is_bad.to_numpy(), f"a new label with a new id below {len(ids)}")
    return cells[0].iloc[ids.argsort()].tolist()


def _read_triples(path: Path, num_ends: int, num_relations: int) -> np.ndarray:
    """Rows of (head, relation, tail), from lines of ``head tail relation``."""
    lines = _read_lines(path)
    expected = f"head, tail and relation as ids below {num_ends}, {num_ends} and {num_relations}"
    try:
        rows = (
            np.loadtxt(lines, dtype=np.int64, comments=None).reshape(len(lines), 3) if len(lines) else np.empty((0, 3))
        )
    except ValueError:
        _refuse_first(path, lines, ~lines.str.fullmatch(r"\s*(?:[0-9]{1,18}(?:\s+|$)){3}").to_numpy(), expected)
        raise
    _refuse_first(path, lines, ((rows < 0) | (rows >= (num_ends, num_ends, num_relations))).any(axis=1), expected)
    return rows[:, [0, 2, 1]].astype(np.int64)


def _read_facts(path: Path, num_entities: int, num_relations: int) -> np.ndarray:
    """The facts that ``meta/entity2id.txt`` names as ``head_tail_relation``."""
    names = pd.Series(_read_labels(path), dtype=object)
    rows = names.str.extract(r"^(\d{1,18})_(\d{1,18})_(\d{1,18})$").fillna("-1").to_numpy().astype(np.int64)
    is_bad = ((rows < 0) | (rows >= (num_entities, num_entities, num_relations))).any(axis=1)
    if is_bad.any():
        raise InputError(f"{path}: {names[is_bad].iloc[0]!r} is no fact. Write facts as head_tail_relation, in ids.")
    return rows[:, [0, 2, 1]]


def read_openke(folder: Path) -> OpenKEGraph:
    """Read a folder. Without ``meta/entity2id.txt``, a fact's id is its row in ``base/train2id.txt``."""
    base, meta = (folder / "base" if (folder / "base").is_dir() else folder), folder / "meta"
    entities, relations = _read_labels(base / "entity2id.txt"), _read_labels(base / "relation2id.txt")
    sizes = len(entities), len(relations)
    triples = [_read_triples(base / f"{split}2id.txt", *sizes) for split in SPLITS]
    augmented = _read_triples(path, *sizes) if (path := base / "augment2id.txt").exists() else triples[0][:0]
    if not meta.is_dir():
        return OpenKEGraph(entities, relations, [], triples, [np.empty((0, 7), dtype=np.int64)] * 3, augmented)
    nested_relations = _read_labels(meta / "relation2id.txt")
    facts = _read_facts(path, *sizes) if (path := meta / "entity2id.txt").exists() else triples[0]
    links = [_read_triples(meta / f"{split}2id.txt", len(facts), len(nested_relations)) for split in SPLITS]
    nested = [np.column_stack([facts[rows[:, 0]], rows[:, 1], facts[rows[:, 2]]]) for rows in links]
    return OpenKEGraph(entities, relations, nested_relations, triples, nested, augmented)
