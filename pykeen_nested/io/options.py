"""How to read users' files, and what to tell them afterwards."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

#: What reading changed or left out: how often, by description.
Remarks = Counter[str]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Settings for what a file leaves open. Each is also a command-line option, with dashes."""

    #: The header names, or the positions from 1, of head, relation, tail and, for dated facts, time, or start and end.
    columns: Sequence[str | int] | str | None = None
    #: The same for the seven columns of nested triples.
    nested_columns: Sequence[str | int] | str | None = None
    #: Whether the table has a header. By default, the usual names show it.
    header: bool | None = None
    #: One character, or ``tab``. By default, it is the one that gives the right number of columns.
    separator: str | None = None
    #: By default UTF-8, or what a byte-order mark says.
    encoding: str | None = None
    #: ``dmy`` or ``mdy`` for the order of day and month, or a pattern such as ``%d/%m/%y``.
    date_format: str | None = None
    #: year, month, week, day, hour or given. By default it is chosen from the data.
    granularity: str | None = None
    #: Time steps merge until this many facts start or end in each. By default they do so only if there are periods.
    min_step_facts: int | None = None
    #: Whether a row that ends before it starts is counted and left out, and not refused.
    skip_reversed: bool = False
    #: Tables of ids and names, in either order.
    entity_labels: Any = None
    relation_labels: Any = None
    #: For RDF, IRIs to read as a start, an end or a date, besides the usual ones; several have commas between.
    start_predicate: str | None = None
    end_predicate: str | None = None
    date_predicate: str | None = None
