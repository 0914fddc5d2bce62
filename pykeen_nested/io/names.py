"""Give ids their names from a separate file, as many datasets ship them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pykeen_nested.errors import InputError
from pykeen_nested.io.headers import plain_name
from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.tables import TableSource, filled_cells, read_grid

#: Columns of labels, and the vocabulary that each is in.
Labelled = tuple[Sequence[pd.Categorical], Sequence[str]]


def _read_names(source: TableSource, ids: set[str], role: str, encoding: str | None) -> dict[str, str]:
    """The first two columns are the id and the name, in either order: the ids are those that the facts use."""
    grid = read_grid(source, 2, ReadOptions(encoding=encoding))
    filled = filled_cells(grid)
    used = np.flatnonzero(filled[:, filled.sum(axis=0) > 1].any(axis=1))[:2]
    if len(used) < 2:
        raise InputError(f"{grid.name}: needs two columns, an id and a name. Put a tab or a comma between them.")
    rows = np.flatnonzero(filled[used].all(axis=0))
    columns = [np.asarray(grid.columns[position][rows]) for position in used]
    merits = [(len(ids.intersection(column)), plain_name(column[0]).endswith("id")) for column in columns]
    if not max(merits)[0]:
        raise InputError(f"{grid.name}: has none of the facts' {role} ids, such as {min(ids)!r}. Check the file.")
    if merits[0] == merits[1] and (columns[0] != columns[1]).any():
        raise InputError(f"{grid.name}: either column could hold the ids. Add a header that names one of them id.")
    names: dict[str, str] = {}
    for row, key, name in zip(rows, *(columns if merits[0] >= merits[1] else columns[::-1]), strict=True):
        if names.setdefault(key, name) != name:
            raise InputError(f"{grid.place(row)}: {key!r} is named {name!r}, and {names[key]!r} above. Keep one name.")
    return names


def _distinct_labels(ids: set[str], names: dict[str, str], role: str, remarks: Remarks) -> dict[str, str]:
    """Two ids never share a label, which would merge them."""
    counts = Counter([*names.values(), *(ids - names.keys())])
    shared = {key for key in ids & names.keys() if counts[names[key]] > 1}
    labels = {key: f"{names[key]} ({key})" if key in shared else names.get(key, key) for key in ids}
    for label, count in Counter(labels.values()).most_common(1):
        if count > 1:
            raise InputError(f"Two {role} ids would both be labelled {label!r}. Change one of their names.")
    remarks[f"{role} ids kept as labels, as they have no name"] += len(ids - names.keys())
    remarks[f"{role} names followed by their id, as another has the same"] += len(shared)
    return labels


def named(tables: Sequence[Labelled], options: ReadOptions, remarks: Remarks) -> Sequence[Labelled]:
    """The tables with names in place of ids."""
    for role, source in {"entity": options.entity_labels, "relation": options.relation_labels}.items():
        if source is None:
            continue
        parts = [pair for table in tables for pair in zip(*table, strict=True)]
        ids = {label for column, own in parts if own == role for label in column.categories}
        labels = _distinct_labels(ids, _read_names(source, ids, role, options.encoding), role, remarks)
        tables = [
            ([c.rename_categories(labels) if own == role else c for c, own in zip(columns, roles, strict=True)], roles)
            for columns, roles in tables
        ]
    return tables
