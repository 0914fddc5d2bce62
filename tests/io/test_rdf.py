import os
from collections import Counter
from pathlib import Path

import pandas as pd
import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pykeen_nested import InputError, NestedTriplesFactory, inspect
from pykeen_nested.io.rdf import RDF, ParsedRDF, nested_graph
from pykeen_nested.io.writing import as_turtle
from tests.helpers import labelled

PREFIXES = f"@prefix : <urn:x:> . @prefix rdf: <{RDF}> .\n"
NESTED = tuple(f"urn:x:{name}" for name in "apbNcqd")
CLASSIC = ":{} a rdf:Statement ; rdf:subject :{} ; rdf:predicate :{} ; rdf:object :{} ."


@pytest.mark.parametrize(
    "text",
    [
        "<< :a :p :b >> :N << :c :q :d >> .",
        ":x :N :y . :x rdf:reifies <<( :a :p :b )>> . :y rdf:reifies <<( :c :q :d )>> .",
        "<< :a :p :b ~ :x >> :N <<( :c :q :d )>> .",
        ":x :N :y ." + CLASSIC.format(*"xapb") + CLASSIC.format(*"ycqd"),
    ],
)
def test_every_syntax_gives_a_nested_triple_and_asserts_nothing(text, write):
    (factory,) = NestedTriplesFactory.from_rdf(write("\ufeff" + PREFIXES + text, "graph.ttl"))
    assert labelled(factory) == (set(), {NESTED}) and len(factory.facts) == 2


def test_an_annotated_triple_is_asserted(write):
    (factory,) = NestedTriplesFactory.from_rdf(write(PREFIXES + ":a :p :b {| :N << :c :q :d >> |} .", "graph.ttl"))
    assert labelled(factory) == ({NESTED[:3]}, {NESTED})


def test_what_is_left_out_is_counted(write):
    text = """:a :p "text", [ :q :b ] . << :a :p :b >> :by :c . << :a :p 1 >> :N << :a :p :b >> .
    << << :a :p :b >> :p :c >> :N << :a :p :b >> . :x rdf:subject :a ; :N << :a :p :b >> ."""
    remarks = Counter()
    graph = nested_graph(ParsedRDF.read(write(PREFIXES + text, "graph.ttl"), None, "b"), remarks)
    assert set(graph.triples) == {("_:b1", "urn:x:q", "urn:x:b"), ("urn:x:a", "urn:x:p", "_:b1")}
    reasons = {"literals": 2, "between a fact and an entity": 1, "deeper nesting": 1, "incomplete reification": 1}
    assert remarks == {f"statements left out: {reason}": count for reason, count in reasons.items()}


@pytest.mark.parametrize("text", [":a :p .", "<< " * 10**5])
def test_errors_name_the_line(text, write):
    with pytest.raises(InputError, match=r"graph\.ttl, line 2"):
        NestedTriplesFactory.from_rdf(write(PREFIXES + text, "graph.ttl"))


@given(st.lists(st.text("abé中0", min_size=1, max_size=3).map("urn:x:{}".format), min_size=7, max_size=7))
def test_round_trip(write, row):
    old_syntax = "<< <{}> <{}> <{}> >> <{}> << <{}> <{}> <{}> >> .".format(*row)
    assert labelled(*NestedTriplesFactory.from_rdf(write(old_syntax, "graph.nt")))[1] == {tuple(row)}
    answers = pd.DataFrame([{"head": row[0], "relation": row[1], "tail": row[2], "score": 0.5}])
    parsed = ParsedRDF.read(write(as_turtle(answers), "answers.ttl"), None, "b")
    assert nested_graph(parsed, Counter()).quoted_triples == [tuple(row[:3])]


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1) | st.just('http://x/> . <a> <b> "c'))
def test_written_labels_stay_text(label):
    answers = pd.DataFrame([{"head": label, "relation": "urn:x:p", "tail": "urn:x:b", "rank": 1}])
    quads = list(pyoxigraph.parse(as_turtle(answers), pyoxigraph.RdfFormat.TURTLE))
    assert len(quads) == 3 and quads[-1].object.value == label


@pytest.mark.benchmark_data
def test_w3c_and_yago_files():
    paths = [
        path for suffix in ("ttl", "nt") for path in Path(os.environ["PYKEEN_NESTED_DATA"], "rdf").rglob(f"*.{suffix}")
    ]
    if not paths:
        pytest.skip("there is no rdf folder")
    refused = set()
    for path in paths:
        try:
            inspect(rdf=path)
        except InputError:
            refused.add(path.stem)
    # These are invalid only because they are in the old syntax, N-Triples-star, which we read.
    old_syntax = {"ntriples12-bad-syntax-09", *(f"ntriples12-bad-reified-syntax-{number}" for number in (1, 2, 3))}
    assert refused == {path.stem for path in paths if "bad" in path.stem} - old_syntax
