import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pykeen_nested import InputError, NestedTriplesFactory, TemporalTriplesFactory, Timeline
from pykeen_nested.datasets import files
from pykeen_nested.datasets.nested_example import nested_example_tables
from pykeen_nested.datasets.temporal_example import temporal_example_table
from tests.helpers import dated, labelled


def frame(*rows):
    return pd.DataFrame([row.split() for row in rows])


@given(st.integers(0, 10**6))
def test_nested_splits_are_consistent(seed):
    random = np.random.default_rng(seed)
    triples, nested = random.integers(0, [15, 3, 15], (120, 3)), random.integers(0, [15, 3, 15, 2, 15, 3, 15], (12, 7))
    whole = NestedTriplesFactory.from_path(pd.DataFrame(triples), pd.DataFrame(nested))
    parts = whole.split([0.8, 0.1, 0.1], random_state=seed)
    assert parts == whole.split([0.8, 0.1, 0.1], random_state=seed)
    for level, rows in enumerate(labelled(whole)):
        assert sorted(row for part in parts for row in labelled(part)[level]) == sorted(rows)
    training = labelled(parts[0])[0]
    assert {fact for row in labelled(whole)[1] for fact in (row[:3], row[4:])} <= training
    assert {entity for row in training for entity in row[::2]} == whole.entity_to_id.keys()


def test_a_graph_too_sparse_to_split_says_why():
    with pytest.raises(InputError, match="training needs 3"):
        NestedTriplesFactory.from_path(frame("a r b", "c r d", "e r f")).split()


def test_own_splits_leak_nothing():
    training, testing = NestedTriplesFactory.from_paths(
        frame("a r b", "a r b", "b r c"),
        frame("a r b", "c r d", "d r e"),
        nested=[frame("a r b N c r d"), frame("a r b N x r y")],
    )
    assert labelled(training)[0] == {("a", "r", "b"), ("b", "r", "c"), ("c", "r", "d")}
    assert labelled(testing)[0] == {("d", "r", "e"), ("x", "r", "y")}
    assert training.metadata["remarks"] == {
        "duplicate triples merged": 1,
        "held-out triples left out, as an earlier split has them": 1,
        "held-out triples left out of link, as nested training uses them": 1,
        "facts of nested triples added to the base triples": 1,
    }


def test_remix_keeps_nested_training_out_of_test(nested_data):
    mixed = nested_data.remix(random_state=1)
    assert labelled(mixed.testing)[1] and not labelled(mixed.testing)[1] & labelled(mixed.training)[1]


def test_chronological_split(dated_data):
    parts = dated_data.merged().split([0.6, 0.2, 0.2], method="chronological")
    times = [[row[3] for row in dated(part)] for part in parts]
    assert max(times[0]) < min(times[1]) and max(times[1]) < min(times[2])
    assert sum(map(len, times)) == dated_data.merged().num_triples


def test_static_view(dated_data):
    assert set(map(tuple, dated_data.static().training.triples)) == {row[:3] for row in dated(dated_data.training)}


def test_binary_format_keeps_labels(tmp_path):
    nested = NestedTriplesFactory.from_path(frame("NA 1 null"), frame("NA 1 null None 007 1 NA"))
    assert NestedTriplesFactory.from_path_binary(nested.to_path_binary(tmp_path / "n")) == nested
    temporal = TemporalTriplesFactory.from_path(frame("NA 1 null 5", "007 1 NA 12"))
    assert dated(TemporalTriplesFactory.from_path_binary(temporal.to_path_binary(tmp_path / "t"))) == dated(temporal)


@pytest.mark.parametrize(
    ("granularity", "labels"),
    [
        (None, ["2013-12-29", "2013-12-31", "2014-01-05"]),
        ("hour", ["2013-12-29T10:00", "2013-12-31T00:00", "2014-01-05T23:00"]),
        ("week", ["2013-12-23", "2013-12-30"]),
        ("month", ["2013-12", "2014-01"]),
        ("year", ["2013", "2014"]),
    ],
)
def test_granularities(granularity, labels):
    times = np.array(["2014-01-05T23:59", "2013-12-29T10:30", "2013-12-31"], dtype="datetime64[us]")
    assert Timeline.from_times(times, granularity).labels == labels


def test_too_many_steps_are_refused():
    with pytest.raises(InputError, match="limit is 100,000"):
        Timeline.from_times(np.arange(100_001))


def test_only_the_default_split_is_capped(monkeypatch):
    monkeypatch.setattr(files, "MAX_HELD_OUT", 7)
    facts, links = nested_example_tables(40)
    capped, shared = (files.Files(triples=facts, nested=links, ratios=ratios) for ratios in (None, (0.8, 0.1, 0.1)))
    assert [(part.num_triples, len(part.nested_triples)) for part in capped._tup()] == [(746, 306), (7, 7), (7, 7)]
    assert (shared.testing.num_triples, len(shared.testing.nested_triples)) == (76, 32)
    assert files.Files(quadruples=temporal_example_table(12)).testing.num_triples == 7
