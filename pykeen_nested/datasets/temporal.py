"""The dated benchmarks."""

from typing import Any

from docdata import parse_docdata

from pykeen_nested.datasets.base import TemporalDataset
from pykeen_nested.datasets.download import Source, fetch
from pykeen_nested.triples.temporal import TemporalTriplesFactory


class TemporalBenchmark(TemporalDataset):
    """A benchmark of tab-separated subject, relation, object and day. No row is dropped."""

    source_name: str

    def __init__(self, granularity: str | None = None, create_inverse_triples: bool = True) -> None:
        """Read the files. Training has inverse triples whatever is asked, since PyKEEN's CLI always says no."""
        source = Source.published(self.source_name)
        folder = fetch(source)
        paths = [folder / name for name in source.checksums]
        layout: dict[str, Any] = {"separator": "tab", "header": False, "granularity": granularity}
        super().__init__(*TemporalTriplesFactory.from_paths(*paths, keep_repeats=True, **layout))


@parse_docdata
class ICEWS14(TemporalBenchmark):
    """Political events of 2014, from ICEWS, by day.

    ---
    name: ICEWS14
    citation:
        author: García-Durán
        year: 2018
        link: https://github.com/mniepert/mmkb
    statistics:
        entities: 7128
        relations: 230
        training: 72826
        validation: 8941
        testing: 8963
        triples: 90730
    """

    source_name = "ICEWS14"


@parse_docdata
class ICEWS0515(TemporalBenchmark):
    """Political events from 2005 to 2015, from ICEWS, by day.

    ---
    name: ICEWS05-15
    citation:
        author: García-Durán
        year: 2018
        link: https://github.com/mniepert/mmkb
    statistics:
        entities: 10488
        relations: 251
        training: 368962
        validation: 46275
        testing: 46092
        triples: 461329
    """

    source_name = "ICEWS05-15"


@parse_docdata
class GDELT(TemporalBenchmark):
    """A year of events among 500 entities, from GDELT, by day. The licence is CC BY-NC-SA 4.0.

    ---
    name: GDELT
    citation:
        author: Goel
        year: 2020
        link: https://github.com/BorealisAI/de-simple
    statistics:
        entities: 500
        relations: 20
        training: 2735685
        validation: 341961
        testing: 341961
        triples: 3419607
    """

    source_name = "GDELT"
