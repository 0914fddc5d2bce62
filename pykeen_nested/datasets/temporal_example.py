"""A small made-up world with dated facts, which needs no download."""

import random

import pandas as pd
from docdata import parse_docdata

from pykeen_nested.datasets.base import TemporalDataset
from pykeen_nested.datasets.names import made_up_names
from pykeen_nested.errors import require_at_least
from pykeen_nested.io.headers import QUADRUPLE, TRIPLE
from pykeen_nested.triples.temporal import TemporalTriplesFactory

_MONTHS = [f"{year}-{month:02}-01" for year in (2020, 2021, 2022) for month in range(1, 13)]
_SHORTEST_POSTING, _LONGEST_POSTING = 6, 14


def temporal_example_table(size: int = 60, seed: int = 0) -> pd.DataFrame:
    """Where each of ``size`` envoys is, month by month, as a table. Every few months they move."""
    require_at_least(12, size=size)
    generator = random.Random(seed)
    countries, towns = made_up_names("country", size // 4), made_up_names("town", size // 4)
    rows = []
    for envoy in made_up_names("person", size):
        posting, months_left = 0, 0
        for month in _MONTHS:
            if not months_left:
                posting = generator.randrange(len(countries))
                months_left = generator.randint(_SHORTEST_POSTING, _LONGEST_POSTING)
            months_left -= 1
            rows += [(envoy, "is envoy to", countries[posting], month), (envoy, "lives in", towns[posting], month)]
    return pd.DataFrame(rows, columns=QUADRUPLE)


def interval_example_table(size: int = 60, seed: int = 0) -> pd.DataFrame:
    """The same facts, with one row for each stay."""
    table = temporal_example_table(size, seed).sort_values(list(QUADRUPLE[:2]), kind="stable")
    stays = (table[list(TRIPLE)] != table[list(TRIPLE)].shift()).any(axis=1).cumsum()
    columns = {part: (part, "first") for part in TRIPLE} | {"start": ("time", "first"), "end": ("time", "last")}
    stayed = table.groupby(stays).agg(**columns).reset_index(drop=True)
    return stayed.assign(start=stayed["start"].str[:7], end=stayed["end"].str[:7])


@parse_docdata
class TemporalExample(TemporalDataset):
    """Made-up envoys who move between postings over three years, so that answers depend on the date.

    ---
    name: TemporalExample
    statistics:
        entities: 90
        relations: 2
        training: 3456
        validation: 432
        testing: 432
        triples: 4320
    """

    def __init__(self, size: int = 60, seed: int = 0, create_inverse_triples: bool = True) -> None:
        """Generate ``size`` envoys. Training has inverse triples whatever is asked, as in the benchmarks."""
        whole = TemporalTriplesFactory.from_path(temporal_example_table(size, seed))
        super().__init__(*whole.split([0.8, 0.1, 0.1], random_state=seed))
