"""Base triples, with nested triples between them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from pykeen.triples.triples_factory import TripleCondenser
from pykeen.typing import TorchRandomHint
from pykeen.utils import ensure_torch_random_state
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.io.options import ReadOptions
from pykeen_nested.io.rdf import ParsedRDF
from pykeen_nested.io.tables import TableSource
from pykeen_nested.triples.attachment import attach
from pykeen_nested.triples.base import ExtendedTriplesFactory, number_labels
from pykeen_nested.triples.numbering import NumberedGraph, read_nested_tables, read_rdf_files
from pykeen_nested.triples.rows import distinct_rows, facts_of, find_rows, rows_outside
from pykeen_nested.triples.splitting import Ratios, require_rows, split_rows

#: The columns of a nested triple (head, relation, tail, nested relation, head, relation, tail).
HEAD_FACT, NESTED_RELATION, TAIL_FACT = (0, 1, 2), 3, (4, 5, 6)
ENTITY_COLUMNS, RELATION_COLUMNS = (0, 2, 4, 6), (1, 5)


class NestedSplit(NamedTuple):
    """What an evaluator needs of a split, besides its base triples."""

    nested_triples: Tensor
    entity_to_id: Mapping[str, int]
    relation_to_id: Mapping[str, int]
    nested_relation_to_id: Mapping[str, int]


def _checked_rows(rows: Tensor | None, bounds: Sequence[int], name: str) -> Tensor:
    rows = torch.empty(0, len(bounds), dtype=torch.long) if rows is None else torch.as_tensor(rows)
    if rows.ndim != 2 or rows.shape[1] != len(bounds) or rows.is_floating_point():
        raise InputError(f"{name} must be integers of shape (n, {len(bounds)}), not {rows.dtype} {tuple(rows.shape)}.")
    if ((rows < 0) | (rows >= torch.tensor(bounds))).any():
        raise InputError(f"{name} holds ids that have no label. Each column must be below {list(bounds)}.")
    return rows.long()


class NestedTriplesFactory(ExtendedTriplesFactory):
    """One split of a graph with nested facts. Its ``mapped_triples`` are the base triples."""

    def __init__(
        self,
        mapped_triples: Tensor,
        entity_to_id: Mapping[str, int],
        relation_to_id: Mapping[str, int],
        *,
        nested_triples: Tensor | None = None,
        nested_relation_to_id: Mapping[str, int] | None = None,
        augmented_triples: Tensor | None = None,
        quoted_triples: Tensor | None = None,
        **kwargs: Any,
    ) -> None:
        """Hold ids and their labels.

        :param nested_triples: shape ``(n, 7)``: head, relation, tail, nested relation, head, relation, tail
        :param augmented_triples: likely triples, which are trained on at a lower weight and never filtered
        :param quoted_triples: facts that can be answers to ``triple`` questions, but are not asserted
        :param kwargs: passed to :class:`pykeen.triples.TriplesFactory`
        """
        super().__init__(mapped_triples, entity_to_id, relation_to_id, **kwargs)
        self.nested_relation_to_id = dict(nested_relation_to_id or {})
        fact = (self.num_entities, self.real_num_relations, self.num_entities)
        self.nested_triples = _checked_rows(nested_triples, (*fact, self.num_nested_relations, *fact), "nested_triples")
        self.augmented_triples = _checked_rows(augmented_triples, fact, "augmented_triples")
        self.quoted_triples = _checked_rows(quoted_triples, fact, "quoted_triples")
        self.mapped_triples = attach(self.mapped_triples, self._attachment())

    @classmethod
    def from_path(cls, triples: TableSource | None, nested: TableSource | None = None, **kwargs: Any) -> Self:  # type: ignore[override]
        """Read base triples in 3 columns, and nested triples in 7, from files or DataFrames.

        :param kwargs: ``create_inverse_triples``, and the settings of :class:`~pykeen_nested.io.options.ReadOptions`
        """
        return cls.from_paths(triples, nested=[nested], **kwargs)[0]

    @classmethod
    def from_paths(
        cls,
        *triples: TableSource | None,
        nested: Sequence[TableSource | None] = (),
        create_inverse_triples: bool = False,
        **options: Any,
    ) -> list[Self]:
        """Read splits that are already made, training first, with one vocabulary. ``nested`` is in the same order."""
        nested = [*nested, *[None] * (len(triples) - len(nested))]
        return cls.from_graph(read_nested_tables(triples, nested, ReadOptions(**options)), create_inverse_triples)

    @classmethod
    def from_rdf(
        cls, *paths: str | Path | ParsedRDF, create_inverse_triples: bool = False, **options: Any
    ) -> list[Self]:
        """Read one Turtle or N-Triples file for each split, training first."""
        reading = ReadOptions(**options)
        graph = read_rdf_files(ParsedRDF.read_splits(paths, reading.encoding), reading)
        return cls.from_graph(graph, create_inverse_triples)

    @classmethod
    def from_graph(
        cls, graph: NumberedGraph, create_inverse_triples: bool = False, augmented_triples: Tensor | None = None
    ) -> list[Self]:
        """One factory for each split of a graph whose labels are numbered."""
        return [
            cls(
                triples,
                number_labels(graph.labels["entity"]),
                number_labels(graph.labels["relation"]),
                nested_triples=nested,
                nested_relation_to_id=number_labels(graph.labels["nested relation"]),
                augmented_triples=None if position else augmented_triples,
                quoted_triples=None if position else graph.quoted_triples,
                create_inverse_triples=create_inverse_triples and not position,
                metadata=graph.metadata,
            )
            for position, (triples, nested) in enumerate(zip(graph.triples, graph.nested_triples, strict=True))
        ]

    @property
    def num_nested_relations(self) -> int:
        return max(self.nested_relation_to_id.values(), default=-1) + 1

    @property
    def facts(self) -> Tensor:
        """The candidates of a ``triple`` question: the base triples, then the facts that are only quoted."""
        return distinct_rows(torch.cat([self.mapped_triples, self.quoted_triples, facts_of(self.nested_triples)]))

    def statement_tables(self) -> list[Tensor]:
        return [self.mapped_triples, self.nested_triples]

    def summary(self) -> dict[str, Any]:
        return {
            "entities": self.num_entities,
            "relations": self.real_num_relations,
            "triples": self.num_triples,
            "nested_relations": self.num_nested_relations,
            "nested_triples": len(self.nested_triples),
        }

    def iter_extra_repr(self) -> Iterable[str]:
        yield from super().iter_extra_repr()
        yield f"num_nested_triples={len(self.nested_triples)}"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, NestedTriplesFactory)
            and super().__eq__(other)
            and self.nested_relation_to_id == other.nested_relation_to_id
            and all(torch.equal(rows, other._extra_rows()[name]) for name, rows in self._extra_rows().items())
        )

    def _attachment(self) -> NestedSplit:
        return NestedSplit(self.nested_triples, self.entity_to_id, self.relation_to_id, self.nested_relation_to_id)

    def _extra_rows(self) -> dict[str, Tensor]:
        return {
            "nested_triples": self.nested_triples,
            "augmented_triples": self.augmented_triples,
            "quoted_triples": self.quoted_triples,
        }

    def without_facts(self) -> Self:
        return super().without_facts()._replace(**{name: rows[:0] for name, rows in self._extra_rows().items()})

    def _extra_state(self) -> dict[str, Any]:
        labels = {"relation_to_id": self.relation_to_id, "nested_relation_to_id": self.nested_relation_to_id}
        return labels | self._extra_rows()

    def split(
        self,
        ratios: Ratios = 0.8,
        *,
        random_state: TorchRandomHint = None,
        method: str | None = None,
        limit: int | None = None,
        **kwargs: Any,
    ) -> list[Self]:
        """Split both levels, training first. Every fact that a nested triple names stays in training.

        Augmented triples are dropped, since they were derived from triples that may now be held out.

        :param limit: how many rows of each level a held-out part has at most, on average
        """
        if method == "chronological":
            raise InputError("These facts have no dates. Use a random split.")
        generator = ensure_torch_random_state(random_state)
        base, nested = distinct_rows(self.mapped_triples), distinct_rows(self.nested_triples)
        named = facts_of(nested)
        quoted = distinct_rows(rows_outside(torch.cat([self.quoted_triples, named]), base))
        base_parts = split_rows([base[:, ::2], base[:, 1:2]], ratios, generator, limit, find_rows(base, named) >= 0)
        nested_parts = split_rows(self._nested_symbols(nested, base), ratios, generator, limit)
        # Either level may be too small to hold rows out, so long as there is something to measure.
        if not all(map(len, base_parts)):
            require_rows(*((nested_parts, "nested triples") if len(nested) else (base_parts, "triples")))
        return [
            self._replace(
                mapped_triples=base[base_rows],
                nested_triples=nested[nested_rows],
                augmented_triples=base[:0],
                quoted_triples=quoted if position == 0 else quoted[:0],
                create_inverse_triples=self.create_inverse_triples and position == 0,
            )
            for position, (base_rows, nested_rows) in enumerate(zip(base_parts, nested_parts, strict=True))
        ]

    @staticmethod
    def _nested_symbols(nested: Tensor, base: Tensor) -> list[Tensor]:
        """The ids that nested training must cover: nested relations, and what no base triple has."""
        entities, relations = nested[:, ENTITY_COLUMNS], nested[:, RELATION_COLUMNS]
        return [
            nested[:, [NESTED_RELATION]],
            entities.masked_fill(torch.isin(entities, base[:, ::2]), -1),
            relations.masked_fill(torch.isin(relations, base[:, 1]), -1),
        ]

    def merge(self, *others: Self) -> Self:
        if any(other.nested_relation_to_id != self.nested_relation_to_id for other in others):
            raise InputError("The factories number their nested relations differently. Read the files together.")
        aligned = [other._replace(create_inverse_triples=self.create_inverse_triples) for other in others]
        extras = [factory._extra_rows() for factory in (self, *others)]
        merged = super().merge(*aligned)
        return merged._replace(**{name: torch.cat([rows[name] for rows in extras]) for name in extras[0]})

    def make_condenser(self, entities: bool = True, relations: bool = False) -> TripleCondenser:
        return TripleCondenser.make(torch.cat([self.facts, self.augmented_triples]), entities, relations)

    def apply_condenser(self, condenser: TripleCondenser) -> Self:
        nested = self.nested_triples
        return type(self)(
            condenser(self.mapped_triples),
            condenser.entities.apply_to_map(self.entity_id_to_label),
            condenser.relations.apply_to_map(self.relation_id_to_label),
            nested_triples=torch.cat([condenser(nested[:, :3]), nested[:, 3:4], condenser(nested[:, 4:])], dim=1),
            nested_relation_to_id=self.nested_relation_to_id,
            augmented_triples=condenser(self.augmented_triples),
            quoted_triples=condenser(self.quoted_triples),
            create_inverse_triples=self.create_inverse_triples,
            metadata=self.metadata,
        )
