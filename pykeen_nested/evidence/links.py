"""Votes on a triple, or on a dated fact. A graph without dates is one whose facts all hold at step zero."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from pykeen_nested.evidence.votes import Testimony, Votes, rough
from pykeen_nested.models.statements import HEAD, TAIL
from pykeen_nested.triples.groups import Found, Groups, concatenated


class Edges(NamedTuple):
    """Facts with a direction. Relation ``r`` is ``2 r`` forwards, and ``2 r + 1`` backwards."""

    sources: Tensor
    relations: Tensor
    targets: Tensor
    firsts: Tensor
    lasts: Tensor
    middles: Tensor

    @classmethod
    def of(cls, facts: Tensor, backwards: bool) -> Edges:
        head, relation, tail, *period = facts.T.contiguous()
        first, last = (period[0], period[-1]) if period else [torch.zeros_like(head)] * 2
        source, target = (tail, head) if backwards else (head, tail)
        return cls(source, 2 * relation + backwards, target, first, last, (first + last) >> 1)


class LinkWitness:
    """Holds each fact as an edge in both directions. An edge that is asked about leads from the given entity."""

    def __init__(self, facts: Tensor, num_entities: int, num_relations: int, limits: Mapping[str, int]) -> None:
        self.is_dated, self.limits = facts.shape[1] > 3, limits
        self.num_facts, self.num_entities, self.num_relations = len(facts), num_entities, 2 * num_relations
        self.edges = edges = concatenated(Edges.of(facts, False), Edges.of(facts, True))
        self.fact_rows = torch.arange(len(facts)).repeat(2)
        steps, pair_keys = edges.middles if self.is_dated else None, self.pair_keys(edges.sources, edges.targets)
        self.degrees = edges.sources.bincount(minlength=num_entities)
        self.by_pair = Groups(pair_keys, steps)
        self.by_relation = Groups(edges.sources * self.num_relations + edges.relations, steps)
        # Without dates, the rarest neighbours say most.
        self.by_source = Groups(edges.sources, self.degrees[edges.targets] if steps is None else steps)
        if self.is_dated:
            pairs = self.by_pair.find(pair_keys)
            self.by_triple = Groups(pairs * self.num_relations + edges.relations, steps)
            _, days, counts = (edges.middles * len(pairs) + pairs).unique(return_inverse=True, return_counts=True)
            self.bursts = rough(counts)[days]

    def pair_keys(self, sources: Tensor, targets: Tensor) -> Tensor:
        return sources * self.num_entities + targets

    def _nearest(self, index: Groups, groups: Tensor, limit: int, steps: Tensor) -> Found:
        return index.members(groups, limit, steps if self.is_dated else None)

    def _gaps(self, found: Tensor, asked: Edges, owners: Tensor) -> Tensor:
        """How long after the asked period each edge starts, or minus how long before it the edge ends."""
        after = self.edges.firsts.take(found).sub_(asked.lasts.take(owners)).clamp_min_(0)
        return rough(self.edges.lasts.take(found).sub_(asked.firsts.take(owners)).clamp_max_(0).add_(after))

    @cached_property
    def _partners(self) -> tuple[Groups, Tensor]:
        """Each entity's distinct neighbours: first those with which it has most facts, and then the busiest."""
        pairs, counts = self.by_pair.find.keys, self.by_pair.sizes
        order = self.degrees[pairs % self.num_entities].argsort(descending=True, stable=True)
        pairs = pairs[order]
        return Groups(pairs // self.num_entities, counts.max() - counts[order]), pairs % self.num_entities

    def _partners_of(self, entities: Tensor, limit: int) -> Found:
        index, partners = self._partners
        owners, found = index.members(index.find(entities), limit)
        return Found(owners, partners.take(found))

    def propose(self, best: Tensor, columns: Sequence[int]) -> Found:
        asked, limits = Edges.of(best, columns[0] == HEAD), self.limits

        def nearest(index: Groups, keys: Tensor, limit: int, answers: Tensor = self.edges.targets) -> Found:
            owners, found = self._nearest(index, index.find(keys), limit, asked.middles)
            return Found(owners, answers.take(found))

        if columns[0] not in (HEAD, TAIL):
            pairs = self.pair_keys(asked.sources, asked.targets)
            return nearest(self.by_pair, pairs, limits["proposals"], self.edges.middles)
        parts = [nearest(self.by_source, asked.sources, limits["proposals"])]
        if "partners" in limits:
            close = self._partners_of(asked.sources, limits["close_partners"])
            theirs = self._partners_of(close.rows, limits["their_partners"])
            parts += [
                nearest(self.by_relation, asked.sources * self.num_relations + asked.relations, limits["answers"]),
                self._partners_of(asked.sources, limits["partners"]),
                Found(close.owners.take(theirs.owners), theirs.rows),
            ]
        return concatenated(*parts)

    def testify(self, statements: Tensor, columns: Sequence[int]) -> Testimony:
        asked = Edges.of(statements, columns[0] == HEAD)
        pairs = self.by_pair.find(self.pair_keys(asked.sources, asked.targets))
        habits = self.by_relation.find(asked.targets * self.num_relations + (asked.relations ^ 1))
        traits = {
            "relation": asked.relations,
            "plain_relation": asked.relations >> 1,
            "given_degree": rough(self.degrees.take(asked.sources)),
            "answer_degree": rough(self.degrees.take(asked.targets)),
            "pair_count": rough(self.by_pair.sizes.take(pairs)),
            "habit_count": rough(self.by_relation.sizes.take(habits)),
        }
        sought = {"direct": (self.by_pair, pairs), "habit": (self.by_relation, habits)}
        if self.is_dated:
            triples = self.by_triple.find(pairs * self.num_relations + asked.relations)
            traits["triple_count"] = rough(self.by_triple.sizes.take(triples))
            sought["repeat"] = self.by_triple, triples
            sought["activity"] = self.by_source, self.by_source.find(asked.targets)
        votes = {
            kind: self._single(asked, *self._nearest(index, groups, self.limits[kind], asked.middles))
            for kind, (index, groups) in sought.items()
        }
        return Testimony(traits, votes | {"path": self._paths(asked)})

    def _single(self, asked: Edges, owners: Tensor, found: Tensor) -> Votes:
        by, relations = self.edges.relations.take(found), asked.relations.take(owners)
        # The plain traits are the same whichever end is asked for, so that both learn from each fact.
        traits = {"by": by, "plain_by": by ^ (relations & 1), "same": (by ^ relations).clamp_max_(2)}
        if self.is_dated:
            traits |= {"gap": self._gaps(found, asked, owners), "burst": self.bursts.take(found)}
        return Votes(owners, [self.fact_rows.take(found)], traits)

    def _paths(self, asked: Edges) -> Votes:
        """Two steps, sought from the end that has fewer edges."""
        backwards = self.degrees.take(asked.targets) < self.degrees.take(asked.sources)
        starts, goals = asked.targets.where(backwards, asked.sources), asked.sources.where(backwards, asked.targets)
        owners, near = self._nearest(self.by_source, self.by_source.find(starts), self.limits["path"], asked.middles)
        middles = self.edges.targets.take(near)
        pairs = self.by_pair.find(self.pair_keys(middles, goals.take(owners)))
        hits, far = self._nearest(self.by_pair, pairs, 1, asked.middles.take(owners))
        owners, near = owners.take(hits), near.take(hits)
        backwards = backwards.take(owners)
        one, two = far.where(backwards, near), near.where(backwards, far)
        traits = {
            "by": self.edges.relations.take(one) ^ backwards,
            "then": self.edges.relations.take(two) ^ backwards,
            "middle_degree": rough(self.degrees.take(middles.take(hits))),
        }
        if self.is_dated:
            traits["gap"], traits["then_gap"] = (self._gaps(step, asked, owners).abs_() >> 1 for step in (one, two))
        return Votes(owners, [self.fact_rows.take(one), self.fact_rows.take(two)], traits)
