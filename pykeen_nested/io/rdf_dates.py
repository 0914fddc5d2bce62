"""Dated facts in RDF: quoted or reified triples that have a date, a start or an end."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.rdf import Fact, Literal, ParsedRDF, Term
from pykeen_nested.io.spans import JOINER, parse_spans

_TIME, _WIKIDATA = "http://www.w3.org/2006/time#", "http://www.wikidata.org/prop/"
_SCHEMA = {
    "start": "startDate startTime validFrom",
    "end": "endDate endTime validThrough validUntil",
    "date": "observationDate",
}
_VOCABULARIES = {
    "http://schema.org/": _SCHEMA,
    "https://schema.org/": _SCHEMA,
    "http://www.w3.org/ns/prov#": {
        "start": "startedAtTime",
        "end": "endedAtTime invalidatedAtTime",
        "date": "atTime generatedAtTime",
    },
    _TIME: {
        "start": "hasBeginning",
        "end": "hasEnd",
        "date": "hasTime inXSDDate inXSDDateTime inXSDDateTimeStamp inXSDgYear inXSDgYearMonth",
    },
    **{_WIKIDATA + kind: {"start": "P580", "end": "P582", "date": "P585"} for kind in ("qualifier/", "direct/")},
    "http://www.wikidata.org/entity/": {"start": "P580", "end": "P582", "date": "P585"},
    "http://purl.org/dc/terms/": {"date": "date"},
}
_ROLES = {
    prefix + name: role
    for prefix, roles in _VOCABULARIES.items()
    for role, names in roles.items()
    for name in names.split()
}
# OWL-Time goes from a fact to an interval, to an instant, to a literal.
_MAX_HOPS = 3

UNUSABLE = "dated statements left out: literals, or deeper nesting"
UNDATED = "statements left out: no date"
Notes = Mapping[Term, Sequence[tuple[str, Term]]]


def _roles(options: ReadOptions) -> dict[str, str]:
    own = {"start": options.start_predicate, "end": options.end_predicate, "date": options.date_predicate}
    return _ROLES | {iri.strip("<> "): role for role, iris in own.items() if iris for iri in iris.split(",")}


def _times(notes: Notes, node: Term, role: str = "date", hops: int = _MAX_HOPS) -> Iterator[tuple[str, str]]:
    for own, value in notes.get(node, ()) if hops else ():
        if isinstance(value, Literal):
            yield own if role == "date" else role, value.text.strip()
        else:
            yield from _times(notes, value, own if role == "date" else role, hops - 1)


def _wikidata_statements(statements: Sequence[Fact]) -> dict[Term, list[Fact]]:
    """Wikidata's own reification: a subject has a statement node, which has the value."""
    subjects = {
        (value, predicate): subject for subject, predicate, value in statements if str(predicate).startswith(_WIKIDATA)
    }
    facts: dict[Term, list[Fact]] = defaultdict(list)
    for node, predicate, value in statements if subjects else ():
        name = str(predicate).removeprefix(f"{_WIKIDATA}statement/")
        if (node, _WIKIDATA + name) in subjects:
            facts[node].append((subjects[node, _WIKIDATA + name], f"{_WIKIDATA}direct/{name}", value))
    return facts


def _periods(starts: Sequence[str], ends: Sequence[str], date_format: str | None, name: str) -> list[str]:
    """Each start with the next end, if there are several."""
    if len(starts) < 2 and len(ends) < 2:
        return [JOINER.join(pair) for pair in zip_longest(starts, ends, fillvalue="")]
    dates = parse_spans([*starts, *ends], date_format, lambda _: name).starts
    events = [(dates.lows[i], False, text) for i, text in enumerate(starts)]
    events += [(dates.highs[i], True, text) for i, text in enumerate(ends, len(starts))]
    periods: list[str] = []
    waiting: list[str] = []
    for _, is_end, text in sorted(events):
        if is_end:
            periods.append((waiting.pop(0) if waiting else "") + JOINER + text)
        else:
            waiting.append(text)
    return periods + [text + JOINER for text in waiting]


def dated_rows(graph: ParsedRDF, options: ReadOptions, remarks: Remarks) -> list[Fact]:
    """Rows of subject, predicate, object and time or period. What is left out is counted."""
    roles, notes = _roles(options), defaultdict(list)
    for subject, predicate, value in graph.statements:
        if predicate in roles:
            notes[subject].append((roles[predicate], value))
    reified = graph.reified | _wikidata_statements(graph.statements)
    periods: dict[Fact, list[str]] = defaultdict(list)
    loose: dict[Fact, list[tuple[str, str]]] = defaultdict(list)

    def note(fact: Fact, times: Sequence[tuple[str, str]]) -> None:
        starts, ends, dates = (
            sorted({text for own, text in times if own == role}) for role in ("start", "end", "date")
        )
        periods[fact] += _periods(starts, ends, options.date_format, str(graph.path)) + dates

    for node in notes:
        times = list(_times(notes, node))
        for fact in reified.get(node, ()) if times else ():
            # Each << s p o >> is a new blank node, so one statement's start belongs with another's end.
            if node in graph.anonymous and not {"start", "end"} <= {role for role, _ in times}:
                loose[fact] += times
            else:
                note(fact, times)
    for fact, times in loose.items():
        note(fact, times)
    usable = {fact for fact in periods if not graph.fault(fact)}
    remarks[UNUSABLE] += len(periods) - len(usable)
    undated = [
        fact for fact in graph.statements if fact not in periods and fact[1] not in roles and not graph.fault(fact)
    ]
    remarks[UNDATED] += len({fact for fact in undated if fact[2] not in reified})
    return [(*fact, period) for fact, own in periods.items() if fact in usable for period in own]
