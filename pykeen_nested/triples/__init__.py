"""The factories of nested and of dated facts."""

from pykeen_nested.triples.nested import NestedTriplesFactory
from pykeen_nested.triples.temporal import TemporalTriplesFactory
from pykeen_nested.triples.timeline import Timeline

__all__ = ["NestedTriplesFactory", "TemporalTriplesFactory", "Timeline"]
