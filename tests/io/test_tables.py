import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pykeen_nested import InputError, NestedTriplesFactory, TemporalTriplesFactory
from tests.helpers import dated, labelled

FACTS = {("Zoë", "works at", "NA"), ("007", "knows", "Zoë")}
CLEAN = "head,relation,tail\nZoë,works at,NA\n007,knows,Zoë\n"
BODY = CLEAN.partition("\n")[2]
SAVED = {
    "clean": CLEAN,
    "no header": BODY,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "header case": "SUBJECT,Predicate,object\n" + BODY,
    "header order": "Tail,Head,Relation\nNA,Zoë,works at\nZoë,007,knows",
    "one unusual name": "head,relation,Company\n" + BODY,
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Staff, 2024\n\n" + CLEAN,
    "title without header": "Staff,,\n" + BODY,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "index column": ",head,relation,tail\n0,Zoë,works at,NA\n1,007,knows,Zoë\n",
    "joined files": CLEAN + CLEAN,
    "all quoted, tabs": '"Zoë"\t"works at"\t"NA"\n"007"\t"knows"\t"Zoë"\n',
}
LABELS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff"), min_size=1, max_size=6)
LABELS = (LABELS | st.sampled_from(["NA", "null", "1.0", '"', '"a"', "a,b", "a;b", "#", "=1"])).filter(
    lambda x: x == x.strip()
)


def read(source, **options):
    return labelled(NestedTriplesFactory.from_path(source, **options))[0]


@pytest.mark.parametrize("way", SAVED)
def test_saved_files_read_like_clean_ones(way, write):
    assert read(write(SAVED[way])) == FACTS


def test_gzip_and_named_encodings(write):
    assert read(write(gzip.compress(CLEAN.encode("cp1252")), "facts.csv.gz"), encoding="cp1252") == FACTS


@given(st.lists(st.tuples(LABELS, LABELS, LABELS), min_size=1, max_size=6), st.sampled_from(",;"), st.booleans())
def test_labels_survive(write, rows, separator, quote_all):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([("head", "relation", "tail"), *rows])
    assert read(write(text.getvalue())) == read(pd.DataFrame(rows)) == set(rows)


@pytest.mark.parametrize(
    ("content", "head"),
    [
        ('"Weird Al" Y\tr\tb\n', '"Weird Al" Y'),
        ('"Heroes"\tis by\tBowie\n', '"Heroes"'),
        ('"open\tr\tb\n', '"open'),
        ('"a ""b"", c"\tis by\tBowie\n', 'a "b", c'),
        ('5" disk,r,b\n', '5" disk'),
        ("a, b, c\tr\tb\n", "a, b, c"),
        ("Smith, J;r;b\n", "Smith, J"),
    ],
)
def test_quotes_and_separators_in_labels(content, head, write):
    assert [row[0] for row in read(write(content))] == [head]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,r,b,c\n", "line 1: expected 3 columns.*--quadruples"),
        ("a,r,b\nc,r,d,e\n", "line 2: expected 3 columns"),
        ("a,r,b\n" * 300 + "c,r,d,e\n", "line 301: has 4 cells"),
        ("head,relation,tail\na,r,Smith, J\n", "line 2: 'J' is in an extra column"),
        ("head,relation,tail,date\na,r,b,2014\n", "line 2.*--quadruples"),
        ('a,"r\nr",b\n\nc,,d\n', "line 4: the relation is missing"),
        ('a,r,b\n"c,r,d\ne,r,f\n', "line 2: a quote is not closed"),
        ("a,r,b\nhead,relation,tail\nc,r,d\n", "line 2: this header has a full row above"),
        ("a,r,b\né,r,b".encode("cp1252"), "line 2: is not UTF-8.*--encoding"),
        ("Who,Does,What\n" + "".join(f"e{i},r,e{i + 1}\n" for i in range(20)), "line 1: .* may be a header"),
        ("a;b,c;d,e\n", "--separator"),
        ("a,r,b\n" + "x" * 2**21, "line 2: is over"),
        ("head,relation,tail\n", "no rows"),
        ("\n \n", "is empty"),
        (b"PK\3\4\0\0", "binary"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_name_the_place_and_the_cause(content, message, write):
    with pytest.raises(InputError, match=f"facts.csv.*{message}"):
        read(write(content))


@pytest.mark.parametrize("options", [{"columns": "Who,Does,What"}, {"columns": [3, 2, 1], "header": True}])
def test_mapped_columns_and_counted_extras(options, write):
    factory = NestedTriplesFactory.from_path(write("What,does,Who,Note\nb,r,a,x\n"), **options)
    assert labelled(factory)[0] == {("a", "r", "b")}
    assert factory.metadata["remarks"] == {"cells left out, in the extra column 'Note'": 1}


@pytest.mark.parametrize(
    "content",
    [
        "a,p,b,N,c,q,d",
        "head,relation,tail,nested relation,head,relation,tail\na,p,b,N,c,q,d",
        "subject,predicate,object,predicate,subject,predicate,object\na,p,b,N,c,q,d",
        "H2,R2,T2,Link,H1,R1,T1\nc,q,d,N,a,p,b",
        "head_head,head_relation,head_tail,relation,tail_head,tail_relation,tail_tail\na,p,b,N,c,q,d",
        "nested_relation,head2,relation2,tail2,head,relation,tail\nN,c,q,d,a,p,b",
    ],
)
def test_nested_headers(content, write):
    triples, nested = labelled(NestedTriplesFactory.from_path(None, write(content)))
    assert nested == {tuple("apbNcqd")} and triples == {tuple("apb"), tuple("cqd")}


def test_look_alike_labels_stay_apart_and_are_counted(write):
    factory = NestedTriplesFactory.from_path(write("Ada,r,a b\nada,r,a\xa0b\n"))
    assert factory.num_entities == 4 and list(factory.metadata["remarks"].values()) == [2]


def test_frames_keep_their_types_as_text():
    frame = pd.DataFrame({"t": pd.to_datetime(["2014-03-02"]), "s": [7], "r": ["NA"], "o": [1.5]})
    frame = frame[["s", "r", "o", "t"]]
    assert dated(TemporalTriplesFactory.from_path(frame)) == {("7", "NA", "1.5", "2014-03-02")}
    with pytest.raises(InputError, match="row 1: the tail is missing"):
        read(pd.DataFrame([["a", "r", "b"], ["a", "r", None]]))


def test_whole_columns_of_numbers_or_truth_values_stay_text(write):
    factory = NestedTriplesFactory.from_path(write("007,true,1.50\n7,False,1e3\n"))
    assert labelled(factory)[0] == {("007", "true", "1.50"), ("7", "False", "1e3")}
