"""Dated facts, as triples whose relation id stands for a (relation, time step) pair.

PyKEEN takes only three columns. With time folded into the relation, its loops, inverse triples and filter are all
aware of time.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from pykeen.triples import TriplesFactory
from pykeen.triples.triples_factory import TripleCondenser
from pykeen.typing import TorchRandomHint
from pykeen.utils import ensure_torch_random_state
from torch import Tensor

from pykeen_nested.errors import InputError, choose
from pykeen_nested.io.options import ReadOptions
from pykeen_nested.io.rdf import ParsedRDF
from pykeen_nested.io.tables import TableSource
from pykeen_nested.triples.attachment import attach
from pykeen_nested.triples.base import ExtendedTriplesFactory, labels_in_order, number_labels
from pykeen_nested.triples.dating import read_dated
from pykeen_nested.triples.rows import distinct_rows
from pykeen_nested.triples.splitting import Ratios, checked_ratios, require_rows, split_rows
from pykeen_nested.triples.timeline import Timeline


def widened(statements: Tensor) -> Tensor:
    """Dated statements with a column for the last step. Others stay as they are."""
    return statements[:, [0, 1, 2, 3, 3]] if statements.shape[1] == 4 else statements


@dataclass(frozen=True, eq=False)
class DatedVocabulary:
    """The labels of a dated graph, and the (relation, step) pair that each of PyKEEN's relation ids stands for."""

    entities: Sequence[str]
    relations: Sequence[str]
    timeline: Timeline
    #: Rows of a relation and a step, or a first and a last one: only those that occur, numbered over all splits.
    pairs: Tensor

    @property
    def has_periods(self) -> bool:
        """Whether any fact holds over several steps. Then every statement has a first and a last step."""
        return self.pairs.shape[1] > 2

    def pair_labels(self) -> list[str]:
        pairs = zip(*self.pairs[:, [0, 1, -1]].T.tolist(), strict=True)
        return [f"{self.relations[relation]} @ {self.timeline.label(first, last)}" for relation, first, last in pairs]

    def quadruples(self, triples: Tensor) -> Tensor:
        """Unfold triples into (subject, relation, object, step)."""
        pairs = self.pairs.index_select(0, triples[:, 1])
        return torch.cat([triples[:, :1], pairs[:, :1], triples[:, 2:], pairs[:, 1:]], dim=1)

    def require_same(self, *others: DatedVocabulary) -> None:
        """Refuse splits whose ids mean different things, which would give wrong results silently."""
        if any(other != self for other in others):
            raise InputError(
                "The splits have different vocabularies, so their ids do not match. Read the files together, with "
                "TemporalTriplesFactory.from_paths(training, validation, testing), or split one factory."
            )

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, DatedVocabulary)
            and (self.entities, self.relations, self.timeline) == (other.entities, other.relations, other.timeline)
            and torch.equal(self.pairs, other.pairs)
        )


class TemporalTriplesFactory(ExtendedTriplesFactory):
    """One split of a graph of dated facts. Its relation labels read ``"relation @ time"``."""

    def __init__(
        self, mapped_triples: Tensor, vocabulary: DatedVocabulary, create_inverse_triples: bool = True, **kwargs: Any
    ) -> None:
        """Hold triples of (subject, pair, object) ids. :meth:`from_quadruples` is the easier way in."""
        kwargs.setdefault("entity_to_id", number_labels(vocabulary.entities))
        super().__init__(
            mapped_triples,
            relation_to_id=number_labels(vocabulary.pair_labels()),
            create_inverse_triples=create_inverse_triples,
            **kwargs,
        )
        self.vocabulary = vocabulary
        self.mapped_triples = attach(self.mapped_triples, vocabulary)

    @classmethod
    def from_quadruples(
        cls, *splits: Tensor, entities: Sequence[str], relations: Sequence[str], timeline: Timeline, **kwargs: Any
    ) -> list[Self]:
        """One factory for each split of (subject, relation, object, step) ids, training first, with one vocabulary.

        A fifth column is the last step of a period.
        """
        rows, size = torch.cat([widened(split) for split in splits]), len(timeline)
        keys, pair_ids = ((rows[:, 1] * size + rows[:, 3]) * size + rows[:, 4]).unique(return_inverse=True)
        pairs = torch.stack([keys // size**2, keys // size % size, keys % size], dim=1)
        pairs = pairs[:, :2].contiguous() if torch.equal(pairs[:, 1], pairs[:, 2]) else pairs
        triples = torch.stack([rows[:, 0], pair_ids, rows[:, 2]], dim=1)
        whole = cls(triples, DatedVocabulary(list(entities), list(relations), timeline, pairs), **kwargs)
        return whole._parts(triples.split([len(split) for split in splits]))

    @classmethod
    def from_path(cls, path: TableSource, **kwargs: Any) -> Self:  # type: ignore[override]
        """Read subject, relation, object and a time, or a start and an end, from a file or a DataFrame.

        :param kwargs: ``create_inverse_triples``, and the settings of :class:`~pykeen_nested.io.options.ReadOptions`
        """
        return cls.from_paths(path, **kwargs)[0]

    @classmethod
    def from_paths(
        cls,
        *paths: TableSource | ParsedRDF,
        create_inverse_triples: bool = True,
        keep_repeats: bool = False,
        **options: Any,
    ) -> list[Self]:
        """Read splits that are already made, training first, with one vocabulary.

        :param keep_repeats: whether to keep a row that its own split, or an earlier one, has already
        """
        splits, vocabulary = read_dated(paths, ReadOptions(**options), keep_repeats)
        return cls.from_quadruples(*splits, create_inverse_triples=create_inverse_triples, **vocabulary)

    @classmethod
    def from_rdf(cls, *paths: str | Path | ParsedRDF, **options: Any) -> list[Self]:
        """Read the dated facts of one Turtle or N-Triples file for each split, training first."""
        return cls.from_paths(*ParsedRDF.read_splits(paths, options.get("encoding")), **options)

    @property
    def timeline(self) -> Timeline:
        return self.vocabulary.timeline

    @property
    def quadruples(self) -> Tensor:
        """The facts as (subject, relation, object, step) ids. If the graph has periods, a fifth is the last step."""
        return self.vocabulary.quadruples(self.mapped_triples)

    def static(self, create_inverse_triples: bool = False) -> TriplesFactory:
        """The distinct triples without their dates, for stock models, which would learn a vector for each pair."""
        return TriplesFactory(
            distinct_rows(self.quadruples[:, :3]),
            self.entity_to_id,
            number_labels(self.vocabulary.relations),
            create_inverse_triples=create_inverse_triples,
        )

    def statement_tables(self) -> list[Tensor]:
        return [self.quadruples]

    def summary(self) -> dict[str, Any]:
        rows, timeline = self.quadruples, self.timeline
        merged = [timeline.labels[step] for step in (timeline.starts != timeline.lasts).nonzero()[0]]
        return {
            "entities": self.num_entities,
            "relations": len(self.vocabulary.relations),
            "quadruples": self.num_triples,
            "intervals": int((rows[:, 3] < rows[:, -1]).sum()),
            "time_steps": len(self.timeline),
            "granularity": self.timeline.granularity,
            "first_time": timeline.start_labels[0],
            "last_time": timeline.end_labels[-1],
        } | ({"merged_steps": merged} if merged else {})

    def iter_extra_repr(self) -> Iterable[str]:
        yield from super().iter_extra_repr()
        yield f"timeline={self.timeline}"

    def _attachment(self) -> DatedVocabulary:
        return self.vocabulary

    def _extra_state(self) -> dict[str, Any]:
        return {"vocabulary": self.vocabulary}

    def _parts(self, parts: Iterable[Tensor]) -> list[Self]:
        return [
            self.clone_and_exchange_triples(triples, create_inverse_triples=False if position else None)
            for position, triples in enumerate(parts)
        ]

    def split(
        self,
        ratios: Ratios = 0.8,
        *,
        random_state: TorchRandomHint = None,
        method: str | None = None,
        limit: int | None = None,
        **kwargs: Any,
    ) -> list[Self]:
        """Split the facts, training first.

        :param method: ``"random"``, the default, keeps every entity, relation and time step in training.
            ``"chronological"`` cuts between time steps, by where facts start, and gives the parts in time order.
        :param limit: how many rows a held-out part of a random split has at most, on average
        """
        triples = distinct_rows(self.mapped_triples)
        rows = self.vocabulary.quadruples(triples)
        if choose({"random": False, "chronological": True}, method or "random", "split method"):
            parts = _split_in_time(rows[:, 3], ratios)
        else:
            symbols = [rows[:, [0, 2]], rows[:, [1]], rows[:, 3:]]
            parts = split_rows(symbols, ratios, ensure_torch_random_state(random_state), limit)
            require_rows(parts, "dated facts")
        return self._parts(triples[part] for part in parts)

    def merge(self, *others: Self) -> Self:
        self.vocabulary.require_same(*(other.vocabulary for other in others))
        return self.clone_and_exchange_triples(torch.cat([factory.mapped_triples for factory in (self, *others)]))

    def relations_to_ids(self, relations: Iterable[int] | Iterable[str]) -> Sequence[int]:
        """Look up pair labels. A relation's own label stands for all its pairs."""
        plain: Mapping[Any, int] = number_labels(self.vocabulary.relations)
        ids: list[int] = []
        for label in relations:
            if label in plain:
                ids += (self.vocabulary.pairs[:, 0] == plain[label]).nonzero().flatten().tolist()
            else:
                ids.append(self.relation_to_id[label] if isinstance(label, str) else label)
        return ids

    def apply_condenser(self, condenser: TripleCondenser) -> Self:
        kept = condenser.relations.condensation
        vocabulary = DatedVocabulary(
            labels_in_order(condenser.entities.apply_to_map(self.entity_id_to_label)),
            self.vocabulary.relations,
            self.timeline,
            self.vocabulary.pairs if kept is None else self.vocabulary.pairs[: len(kept)][kept >= 0],
        )
        triples = condenser(self.mapped_triples)
        return type(self)(triples, vocabulary, self.create_inverse_triples, metadata=self.metadata)


def _split_in_time(steps: Tensor, ratios: Ratios) -> list[Tensor]:
    shares = checked_ratios(ratios)
    _, position, counts = steps.unique(return_inverse=True, return_counts=True)
    if len(counts) < len(shares):
        raise InputError(f"Cannot cut {len(counts)} time steps into {len(shares)} parts. Use a random split.")
    passed = counts.cumsum(0) / len(steps)
    last_steps = [-1]
    for parts_left, share in zip(range(len(shares) - 1, 0, -1), shares.cumsum(0), strict=False):
        nearest = int((passed - share).abs().argmin())
        last_steps.append(min(max(nearest, last_steps[-1] + 1), len(counts) - 1 - parts_left))
    part = torch.bucketize(position, torch.tensor(last_steps[1:]))
    return [(part == number).nonzero().flatten() for number in range(len(shares))]
