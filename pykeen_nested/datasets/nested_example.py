"""A small made-up world with nested facts, which needs no download."""

import random
from collections.abc import Iterator

import pandas as pd
from docdata import parse_docdata

from pykeen_nested.datasets.base import NestedDataset
from pykeen_nested.datasets.names import made_up_names
from pykeen_nested.errors import require_at_least
from pykeen_nested.io.headers import NESTED, TRIPLE
from pykeen_nested.triples.nested import NestedTriplesFactory

#: The nested relation that shows each of the NestE paper's logical patterns.
PATTERNS = {
    "R-symmetry": "is mutual with",
    "R-inverse": "is the reverse of",
    "R-implication": "requires",
    "R-inverse-implication": "makes",
    "E-implication": "carries over to",
    "E-R-implication": "gives rise to",
    "E-R-inverse-implication": "earns",
    "dual E-implication": "is mirrored by",
}
_POSTS = ("mayor", "judge", "teacher", "doctor", "baker", "sailor")
_FAMILIES_PER_TOWN = 4


def _family(wife: str, husband: str, child: str, town: str, post: str) -> Iterator[tuple[str, ...]]:
    """One family's triples and nested triples."""
    yield wife, "is married to", husband, "is mutual with", husband, "is married to", wife
    yield wife, "is parent of", child, "is the reverse of", child, "is child of", wife
    yield wife, "works in", town, "requires", wife, "lives in", town
    yield child, "was born in", town, "makes", town, "is home town of", child
    yield wife, "lives in", town, "carries over to", husband, "lives in", town
    yield wife, "holds post", post, "gives rise to", child, "trains as", post
    yield husband, "pays tax to", town, "earns", town, "schools", child
    yield husband, "is parent of", child
    yield child, "is child of", husband
    yield child, "lives in", town
    yield husband, "works in", town


def nested_example_tables(size: int = 100, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The triples and the nested triples of ``size`` families, as tables."""
    require_at_least(2 * _FAMILIES_PER_TOWN, size=size)
    generator = random.Random(seed)
    people, towns = made_up_names("person", 3 * size), made_up_names("town", size // _FAMILIES_PER_TOWN)
    generator.shuffle(people)
    families = [people[3 * number : 3 * number + 3] for number in range(size)]
    rows: list[tuple[str, ...]] = []
    for number, (wife, husband, child) in enumerate(families):
        rows += _family(wife, husband, child, towns[number % len(towns)], generator.choice(_POSTS))
        other_wife, _, other_child = families[(number + len(towns)) % size]
        rows.append((wife, "is friend of", other_wife, "is mirrored by", child, "is friend of", other_child))
    nested = [row for row in rows if len(row) == len(NESTED)]
    triples = dict.fromkeys(fact for row in rows for fact in (row[:3], row[-3:]))
    return pd.DataFrame(list(triples), columns=TRIPLE), pd.DataFrame(nested, columns=NESTED)


@parse_docdata
class NestedExample(NestedDataset):
    """Made-up families, their posts and their towns, with all eight of NestE's logical patterns.

    ---
    name: NestedExample
    statistics:
        entities: 331
        relations: 12
        training: 1520
        validation: 190
        testing: 190
        triples: 1900
    """

    def __init__(
        self, size: int = 100, seed: int = 0, create_inverse_triples: bool = False, augment: bool | float = False
    ) -> None:
        """Generate ``size`` families of three."""
        whole = NestedTriplesFactory.from_path(
            *nested_example_tables(size, seed), create_inverse_triples=create_inverse_triples
        )
        super().__init__(*whole.split([0.8, 0.1, 0.1], random_state=seed), augment=augment)
