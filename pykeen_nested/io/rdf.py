"""RDF-star and RDF 1.2, in Turtle or N-Triples, as base and nested triples of labels."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from pykeen_nested.errors import InputError
from pykeen_nested.io.options import Remarks
from pykeen_nested.io.text import plain_suffix, read_text

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_CLASSIC_PARTS = (f"{RDF}subject", f"{RDF}predicate", f"{RDF}object")
#: Relative IRIs are read against this, so that labels do not depend on where a file lies.
BASE_IRI = "http://example.org/"
#: A statement between reifiers of many triples stands for every pair of them. More pairs are refused.
MAX_PAIRS = 10_000
MAX_DEPTH = 100
_OLD_QUOTE = re.compile(r"<<(?!\()")


@dataclass(frozen=True)
class Literal:
    text: str


#: A label, a literal, or a triple of terms.
type Term = str | Literal | tuple[Any, ...]
type Fact = tuple[Term, ...]


class RDFGraph(NamedTuple):
    """Rows of labels: IRIs, and ``_:name`` for blank nodes."""

    triples: list[Fact]
    nested_triples: list[Fact]
    quoted_triples: list[Fact]


def oxigraph() -> ModuleType:
    """The RDF library, which is an optional extra."""
    try:
        import pyoxigraph
    except ImportError as error:
        raise InputError('RDF needs the extra "rdf". Run: pip install "pykeen-nested[rdf]"') from error
    return pyoxigraph


def _parse(path: Path, encoding: str | None, blank_prefix: str) -> tuple[list[Fact], set[Term]]:
    """The statements, and the blank nodes that the file gives no name."""
    rdf, text = oxigraph(), read_text(path, encoding)
    # The parser recurses on nested triples, and would crash the process.
    depth = 0
    for mark in re.finditer(r'"(?:[^"\\\n]|\\.)*+"|<<|>>', text):
        depth = max(depth + {"<<": 1, ">>": -1}.get(mark[0], 0), 0)
        if depth > MAX_DEPTH:
            line = text.count("\n", 0, mark.start()) + 1
            raise InputError(f"{path}, line {line}: quotes triples over {MAX_DEPTH} deep. Only one level is used.")
    blanks: dict[str, str] = {}

    def convert(term: Any) -> Term:
        if isinstance(term, rdf.NamedNode):
            return term.value
        if isinstance(term, rdf.BlankNode):
            # The parser's own names are random.
            return blanks.setdefault(term.value, f"_:{blank_prefix}{len(blanks) + 1}")
        return Literal(term.value) if isinstance(term, rdf.Literal) else tuple(map(convert, term))

    # N-Triples-star, the old syntax, is Turtle to this parser.
    is_n_triples = plain_suffix(path) == ".nt" and not _OLD_QUOTE.search(text)
    syntax = rdf.RdfFormat.N_TRIPLES if is_n_triples else rdf.RdfFormat.TURTLE
    try:
        statements = [tuple(map(convert, quad.triple)) for quad in rdf.parse(text, syntax, base_iri=BASE_IRI)]
    except SyntaxError as error:
        raise InputError(
            f"{path}, line {error.lineno}: is not valid {syntax.name} ({error.msg}). Correct it."
        ) from error
    named = set(re.findall(r"_:([\w-]+(?:\.+[\w-]+)*)", text))
    return statements, {label for name, label in blanks.items() if name not in named}


def _reified(statements: Iterable[Fact]) -> tuple[dict[Term, list[Fact]], list[Fact]]:
    """The triples that each reifier stands for, and the statements that do more than say so."""
    facts: dict[Term, list[Fact]] = defaultdict(list)
    classic: dict[Term, dict[Term, list[Term]]] = defaultdict(lambda: defaultdict(list))
    rest = []
    for statement in statements:
        subject, predicate, value = statement
        if predicate == f"{RDF}reifies" and isinstance(value, tuple):
            facts[subject].append(value)
        elif predicate in _CLASSIC_PARTS:
            classic[subject][predicate].append(value)
        elif (predicate, value) != (f"{RDF}type", f"{RDF}Statement"):
            rest.append(statement)
    for node, parts in classic.items():
        # An incomplete or contradictory reification stands for no triple.
        values = [set(parts[part]) for part in _CLASSIC_PARTS]
        facts[node].append(tuple(part.pop() for part in values) if all(len(part) == 1 for part in values) else ())
    return dict(facts), rest


@dataclass(frozen=True)
class ParsedRDF:
    path: Path
    #: The triples that each reifier stands for, and the statements that do more than say so.
    reified: dict[Term, list[Fact]]
    statements: list[Fact]
    anonymous: set[Term]

    @classmethod
    def read(cls, path: str | os.PathLike | ParsedRDF, encoding: str | None, blank_prefix: str) -> ParsedRDF:
        if isinstance(path, ParsedRDF):
            return path
        statements, anonymous = _parse(Path(path), encoding, blank_prefix)
        return cls(Path(path), *_reified(statements), anonymous)

    @classmethod
    def read_splits(cls, paths: Iterable[Any], encoding: str | None) -> list[ParsedRDF]:
        """No two splits share a blank node."""
        return [cls.read(path, encoding, "bcd"[position]) for position, path in enumerate(paths)]

    def facts_of(self, term: Term) -> list[Fact]:
        return [term] if isinstance(term, tuple) else self.reified.get(term, [])

    def fault(self, *facts: Fact) -> str | None:
        """Why these are not facts between entities."""
        terms = [term for fact in facts for term in fact]
        if not all(facts):
            return "incomplete reification"
        if any(map(self.facts_of, terms)):
            return "deeper nesting"
        return "literals" if any(isinstance(term, Literal) for term in terms) else None


def nested_graph(parsed: ParsedRDF, remarks: Remarks) -> RDFGraph:
    """The base and nested triples. What is left out is counted by its reason."""
    path, reified, statements, facts_of, fault = (
        parsed.path,
        parsed.reified,
        parsed.statements,
        parsed.facts_of,
        parsed.fault,
    )
    graph = RDFGraph([], [], [])
    for subject, predicate, value in statements:
        heads, tails = facts_of(subject), facts_of(value)
        if isinstance(value, Literal):
            remarks["statements left out: literals"] += 1
        elif not heads and not tails:
            graph.triples.append((subject, predicate, value))
        elif not heads or not tails:
            remarks["statements left out: between a fact and an entity"] += 1
        elif len(heads) * len(tails) > MAX_PAIRS:
            raise InputError(
                f"{path}: one {predicate} joins over {MAX_PAIRS:,} pairs of triples. Reify each on its own."
            )
        for head, tail in product(heads, tails):
            if reason := fault(head, tail):
                remarks[f"statements left out: {reason}"] += 1
            else:
                graph.nested_triples.append((*head, predicate, *tail))
    graph.quoted_triples.extend(fact for facts in reified.values() for fact in facts if not fault(fact))
    return graph
