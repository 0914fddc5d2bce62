"""Intervals, vague dates, dates in RDF, and files of labels."""

import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pykeen_nested import InputError, NestedTriplesFactory, TemporalTriplesFactory, inspect
from pykeen_nested.io.rdf import RDF
from pykeen_nested.runs import as_config
from tests.helpers import dated, labelled

STAYS = {("a", "r", "b", "1986/1991"), ("b", "r", "c", "1990/1995"), ("c", "q", "a", "1986/1990")}
ROWS = "a,r,b,1986,1991\nb,r,c,1990,{open}\nc,q,a,{open},1990\na,q,c,1995,1995\n"
PREFIXES = f"""@prefix : <urn:x:> . @prefix rdf: <{RDF}> . @prefix s: <https://schema.org/> .
@prefix prov: <http://www.w3.org/ns/prov#> . @prefix time: <http://www.w3.org/2006/time#> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
"""


def read(source, **options):
    return TemporalTriplesFactory.from_path(source, **{"min_step_facts": 0} | options)


@pytest.mark.parametrize("mark", ["", "####-##-##", "?", "..", "NULL", "n/a"])
@pytest.mark.parametrize(
    "header",
    [
        "",
        "head,relation,tail,start,end\n",
        "S,P,O,From,To\n",
        "from,rel,to,Start Date,valid_until\n",
        "Careers\nsubject,predicate,object,date,end\n",
    ],
)
def test_open_ends_under_any_header(write, header, mark):
    assert dated(read(write(header + ROWS.format(open=mark)))) == STAYS | {("a", "q", "c", "1995")}


@pytest.mark.parametrize("period", ["1986/1991", "1986-1991", "1986 – 1991", "1986 to 1991", "1986-##-##/1991-##-##"])
def test_a_period_in_one_cell(write, period):
    assert dated(read(write(f"a,r,b,{period}\nb,r,c,1990/1995\nc,q,a,../1990\n"))) == STAYS


def test_columns_in_any_order_and_from_a_frame(write):
    frame = pd.read_csv(write("head,relation,tail,start,end\n" + ROWS.format(open="")))
    expected = dated(read(frame))
    assert expected > STAYS and dated(read(frame.iloc[:, ::-1])) == expected
    assert dated(read(frame.set_axis(list("vwxyz"), axis=1), columns="v,w,x,y,z")) == expected


@pytest.mark.parametrize(
    "rows", ["a,r,b,2014-01-02,0.9\nb,r,a,2014-01-03,1\n", "a,r,b,24,0\nb,r,a,48,0\n", "a,r,b,1986,BBC\n"]
)
def test_a_fifth_column_without_dates_is_no_end(write, rows):
    with pytest.raises(InputError, match="only if it holds dates"):
        read(write(rows))


def test_labels_that_read_like_column_names_are_labels(write):
    assert dated(read(write("start,precedes,end,1990\n"))) == {("start", "precedes", "end", "1990")}


def test_an_end_before_its_start(write):
    path = write(ROWS.format(open="") + "x,r,y,2001,1999\n")
    with pytest.raises(InputError, match=r"line 5: '2001 to 1999' ends before it starts.*--skip-reversed"):
        read(path)
    summary = inspect(quadruples=path, skip_reversed=True)
    assert (summary["quadruples"], summary["entities"], summary["last_time"]) == (4, 3, "1995")
    assert summary["remarks"]["rows skipped, as they end before they start"] == 1


def test_a_mistyped_end_has_its_line(write):
    with pytest.raises(InputError, match="line 5: '19x1y' is not a date"):
        read(write(ROWS.format(open="1990") + "x,r,y,1950,19x1y\n"))


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["1986-##-##", "1987", "+1988-00-00T00:00:00Z"], ["1986", "1987", "1988"]),
        (["1986-04-##", "1986-05", "June 1986"], ["1986-04", "1986-05", "1986-06"]),
        (["44 BC", "-0500", "AD 14", "19-##-##"], ["-0043", "-0500", "0014", "0019"]),
        (["-0043-03-15", "0000-01-02"], ["-0043-03-15", "0000-01-02"]),
        (["-4540000000-##-##", "2001-##-##"], ["-4540000000", "2001"]),
        (["198#-##-##", "1984", "1987", "1990"], ["1984/1987", "1984", "1987", "1990"]),
        # Most dates have no day, so none gets one.
        (["1986", "1987", "1988-04-02"], ["1986", "1987", "1988"]),
        (
            ["1986", "1986-04-02", "1986-09-03", "1987-01-05"],
            ["1986-04-02/1986-09-03", "1986-04-02", "1986-09-03", "1987-01-05"],
        ),
    ],
)
def test_vague_dates(write, times, expected):
    factory = read(write("".join(f"{i}\tr\tb\t{time}\n" for i, time in enumerate(times))))
    assert [fact[3] for fact in sorted(dated(factory))] == expected
    again = read(pd.DataFrame(sorted(dated(factory))))
    assert [fact[3].lstrip("-0") for fact in sorted(dated(again))] == [label.lstrip("-0") for label in expected]


@given(st.lists(st.tuples(st.integers(-3000, 3000), st.integers(0, 500)), min_size=1, max_size=40), st.integers(0, 9))
def test_merged_steps_cover_each_period(periods, least):
    frame = pd.DataFrame([(f"{i:02}", "r", "b", start, start + length) for i, (start, length) in enumerate(periods)])
    factory = read(frame.set_axis(["head", "relation", "tail", "start", "end"], axis=1), min_step_facts=least)
    starts, lasts = factory.timeline.starts, factory.timeline.lasts
    assert (starts <= lasts).all() and (lasts[:-1] < starts[1:]).all() and factory.num_triples == len(periods)
    for (start, length), row in zip(periods, factory.quadruples.tolist(), strict=True):
        assert starts[row[3]] <= start <= lasts[row[3]] and starts[row[-1]] <= start + length <= lasts[row[-1]]


def test_sparse_stretches_merge_by_default(write):
    rows = [f"e{i},r,b,{2000 + i % 3},2003\n" for i in range(30)] + [
        f"a,r,b,{year},{year + 1}\n" for year in (1200, 1500)
    ]
    summary = inspect(quadruples=write("".join(rows)))
    assert (summary["merged_steps"], summary["time_steps"], summary["quadruples"]) == (["1200/1501"], 5, 32)


@pytest.mark.parametrize(
    "text",
    [
        '<< :a :p :b >> s:startDate "1986" ; s:endDate "1991" .',
        '<< :a :p :b >> s:startDate "1986" . << :a :p :b >> s:endDate "1991" .',
        ':a :p :b {| prov:startedAtTime "1986-01-01T00:00:00Z" ; prov:endedAtTime "1991-01-01T00:00:00Z" |} .',
        ":x rdf:subject :a ; rdf:predicate :p ; rdf:object :b ; pq:P580 1986 ; pq:P582 1991 .",
        '<< :a :p :b >> time:hasTime [ time:hasBeginning [ time:inXSDgYear "1986" ] ; time:hasEnd [ time:inXSDgYear "1991" ] ] .',  # noqa: E501
        '<< :a :p :b >> :since "1986" ; :until "1991" .',
    ],
)
def test_dates_in_rdf(write, text):
    options = {"start_predicate": "urn:x:since", "end_predicate": "<urn:x:until>"}
    (factory,) = TemporalTriplesFactory.from_rdf(write(PREFIXES + text, "graph.ttl"), min_step_facts=0, **options)
    assert dated(factory) == {("urn:x:a", "urn:x:p", "urn:x:b", "1986/1991")}


def test_several_stays_of_one_triple_and_wikidatas_statements(write):
    text = """<< :a :p :b >> s:startDate "1980", "1990" ; s:endDate "1995", "1985" .
    :c <http://www.wikidata.org/prop/P54> :x . :x <http://www.wikidata.org/prop/statement/P54> :d ; pq:P585 "1985" ."""
    (factory,) = TemporalTriplesFactory.from_rdf(write(PREFIXES + text, "graph.ttl"), min_step_facts=0)
    assert sorted(fact[::3] for fact in dated(factory)) == [
        ("urn:x:a", "1980/1985"),
        ("urn:x:a", "1990/1995"),
        ("urn:x:c", "1985"),
    ]


def test_the_model_decides_what_is_read_from_rdf(write, caplog):
    facts = [f"<< :e{i % 7} :p :e{i // 7} >>" for i in range(49)]
    text = "".join(f"{x} s:startDate {1990 + i % 2} ; :N {facts[i - 1]} .\n" for i, x in enumerate(facts))
    path = write(PREFIXES + text, "graph.ttl")
    assert inspect(rdf=path)["nested_triples"] == inspect(rdf=path, dated=True)["quadruples"] == 49
    assert as_config(rdf=path, model="TeLM")["pipeline"]["dataset_kwargs"]["dated"] is True
    assert "without dates" in caplog.text and "Reading the dated facts" in caplog.text


@pytest.mark.benchmark_data
def test_the_yago_samples():
    paths = sorted(Path(os.environ["PYKEEN_NESTED_DATA"], "rdf", "yago4-annotated-facts").glob("*.ttl"))
    assert [inspect(rdf=path)["quadruples"] for path in paths] == [0, 2, 0, 2, 1]


@pytest.mark.parametrize("names", ["0\tAda\n1\tBo\n2\tBo\n", "3\nAda 0\nBo 1\nBo 2\n", "label,id\nAda,0\nBo,1\nBo,2\n"])
def test_labels_from_a_file(write, names):
    files = {"entity_labels": write(names, "entities.txt"), "relation_labels": write("knows\t0\n", "relations.txt")}
    expected = {("Ada", "knows", "Bo (1)"), ("Bo (2)", "knows", "3")}
    assert labelled(NestedTriplesFactory.from_path(write("0,0,1\n2,0,3\n"), **files))[0] == expected
    assert {fact[:3] for fact in dated(read(write("0,0,1,1990\n2,0,3,1991\n"), **files))} == expected


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("x\tAda\n", "none of the facts' entity ids"),
        ("0\tAda\n0\tBo\n", "line 2"),
        ("0\t1\n1\t0\n", "either column"),
        ("Ada\n", "two columns"),
    ],
)
def test_unusable_labels_are_refused(write, names, message):
    with pytest.raises(InputError, match=message):
        NestedTriplesFactory.from_path(write("0,0,1\n"), entity_labels=write(names, "entities.txt"))
