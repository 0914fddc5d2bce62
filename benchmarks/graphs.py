"""Random graphs of a given shape, written as users' CSV files. No recipe was tuned on them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pykeen_nested.io.headers import NESTED, TRIPLE


class Shape(NamedTuple):
    entities: int
    facts: int
    relations: int = 100
    steps: int = 365
    #: The share of the facts whose head is one of three entities.
    hub_share: float = 0.0
    #: How many days a dated fact holds for.
    length: int = 1


SHAPES = {
    "tiny": Shape(200, 2_000, relations=10, steps=20),
    "usual": Shape(5_000, 60_000),
    "tenfold facts": Shape(5_000, 600_000),
    "tenfold entities": Shape(50_000, 60_000),
    "hubs": Shape(5_000, 60_000, hub_share=0.5),
}


def _labels(prefix, ids):
    return pd.Categorical.from_codes(ids, [f"{prefix} {number}" for number in range(ids.max() + 1)])


def write_graph(kind, shape, folder):
    """Write a "nested" graph, with a nested triple for every ten facts, or a "dated" one. Give the data options."""
    random = np.random.default_rng(0)
    heads, tails = (shape.entities * random.random((2, shape.facts)) ** 2).astype(int)
    heads = np.where(random.random(shape.facts) < shape.hub_share, heads % 3, heads)
    tails[: shape.entities] = np.arange(shape.entities)
    relations = _labels("relation", random.integers(shape.relations, size=shape.facts))
    facts = pd.DataFrame(
        dict(zip(TRIPLE, (_labels("entity", heads), relations, _labels("entity", tails)), strict=True))
    )
    if kind == "dated":
        days = pd.date_range("2020-01-01", periods=shape.steps).strftime("%Y-%m-%d")
        facts["date"] = pd.Categorical.from_codes(random.integers(shape.steps, size=shape.facts), days)
        if shape.length > 1:
            facts["end"] = days[np.minimum(facts["date"].cat.codes + shape.length - 1, shape.steps - 1)]
        tables = {"quadruples": facts}
    else:
        size = shape.facts // 10
        first, second = (
            facts.iloc[rows].reset_index(drop=True) for rows in random.integers(shape.facts, size=(2, size))
        )
        links = pd.concat([first, pd.Series(_labels("link", random.integers(8, size=size))), second], axis=1)
        tables = {"triples": facts, "nested": links.set_axis(NESTED, axis=1)}
    for option, table in tables.items():
        table.to_csv(Path(folder, f"{option}.csv"), index=False)
    return {option: str(Path(folder, f"{option}.csv")) for option in tables}
