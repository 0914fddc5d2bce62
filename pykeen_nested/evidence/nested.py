"""Votes on a nested triple."""

from collections.abc import Mapping, Sequence
from itertools import product

import torch
from torch import Tensor

from pykeen_nested.evidence.links import LinkWitness
from pykeen_nested.evidence.votes import Testimony, Votes, rough
from pykeen_nested.triples.groups import Found, Groups
from pykeen_nested.triples.nested import HEAD_FACT, NESTED_RELATION
from pykeen_nested.triples.rows import facts_of, hashed_rows

#: A crossing is an entity of the first fact with one of the second. These are the columns of the four.
_FIRST, _SECOND = map(list, zip(*product((0, 2), (4, 6)), strict=True))


def _bits(flags: Tensor) -> Tensor:
    return (flags * 2 ** torch.arange(flags.shape[1])).sum(1)


class NestedWitness:
    """Cites base triples by their rows, and nested triples by their rows after those.

    A *use* is a fact in a nested triple. They are numbered as in :func:`facts_of`.
    """

    def __init__(self, rows: Tensor, base: LinkWitness, num_nested_relations: int, limits: Mapping[str, int]) -> None:
        self.rows, self.base, self.num_nested_relations, self.limits = rows, base, num_nested_relations, limits
        keys = hashed_rows(facts_of(rows), HEAD_FACT)
        self.by_fact = Groups(keys)
        facts = self.by_fact.find(keys)
        self.roles, self.partners = self._roles(rows), facts.roll(len(rows))
        self.cited = base.num_facts + torch.arange(len(rows)).repeat(2)
        self.by_role = Groups(facts * 2 * num_nested_relations + self.roles)
        self.by_both_facts = Groups(facts * len(facts) + self.partners)
        self.by_crossing = Groups(self._crossing_keys(rows))

    @staticmethod
    def _roles(statements: Tensor) -> Tensor:
        """Each use's nested relation and side."""
        return torch.cat([2 * statements[:, NESTED_RELATION], 2 * statements[:, NESTED_RELATION] + 1])

    def _crossing_keys(self, statements: Tensor) -> Tensor:
        pairs = self.base.pair_keys(statements[:, _FIRST], statements[:, _SECOND])
        return (4 * (pairs * self.num_nested_relations + statements[:, [NESTED_RELATION]]) + torch.arange(4)).flatten()

    def propose(self, best: Tensor, columns: Sequence[int]) -> Found:
        return Found(best[:0, 0], best[:0, 0])

    def testify(self, statements: Tensor, columns: Sequence[int]) -> Testimony:
        side = int(columns[0] > NESTED_RELATION)
        answer = statements[:, 4:] if side else statements[:, :3]
        facts = self.by_fact.find(hashed_rows(facts_of(statements), HEAD_FACT))
        roles = self.by_role.find(facts * 2 * self.num_nested_relations + self._roles(statements))
        uses, uses2 = rough(self.by_role.sizes.take(roles)).view(2, -1)
        traits = {
            "link": 2 * statements[:, NESTED_RELATION] + side,
            "column": torch.full_like(uses, columns[0]),
            "equal": _bits(statements[:, _FIRST] == statements[:, _SECOND]),
            "relation": statements[:, 1],
            "relation2": statements[:, 5],
            "head": answer[:, 0],
            "tail": answer[:, 2],
            "uses": uses,
            "uses2": uses2,
        }
        votes = {"fact": self._facts(answer), "join": self._joins(statements), "analogy": self._analogies(statements)}
        return Testimony(traits, votes | self._uses(facts))

    def _base_facts(self, heads: Tensor, tails: Tensor, kind: str) -> tuple[Tensor, Tensor, Tensor]:
        base = self.base
        owners, edges = base.by_pair.members(base.by_pair.find(base.pair_keys(heads, tails)), self.limits[kind])
        return owners, base.fact_rows.take(edges), base.edges.relations.take(edges)

    def _facts(self, answer: Tensor) -> Votes:
        """Base triples between the entities of the fact in question, such as that fact itself."""
        owners, cited, by = self._base_facts(answer[:, 0], answer[:, 2], "fact")
        return Votes(owners, [cited], {"by": by, "same": (by == 2 * answer[owners, 1]).long()})

    def _joins(self, statements: Tensor) -> Votes:
        """Base triples from an entity of one fact to an entity of the other."""
        places, cited, by = self._base_facts(statements[:, _FIRST].flatten(), statements[:, _SECOND].flatten(), "join")
        return Votes(places >> 2, [cited], {"crossing": places & 3, "by": by})

    def _analogies(self, statements: Tensor) -> Votes:
        """Nested triples of the same relation, with a crossing in common."""
        groups = self.by_crossing.find(self._crossing_keys(statements))
        places, found = self.by_crossing.members(groups, self.limits["analogy"])
        owners, rows = places >> 2, found >> 2
        traits = {"crossing": places & 3, "alike": _bits(self.rows[rows] == statements[owners])}
        traits["count"] = rough(self.by_crossing.sizes.take(groups.take(places)))
        return Votes(owners, [self.cited.take(rows)], traits)

    def _uses(self, facts: Tensor) -> dict[str, Votes]:
        """Nested triples that have one of the two facts, and chains of two from one of the facts to the other."""
        size = len(facts) // 2
        places, uses = self.by_fact.members(facts, self.limits["use"])
        owners, ends, goals, reached = places % size, places // size, facts.roll(size)[places], self.partners[uses]
        traits = {"end": ends, "by": self.roles[uses], "same": (reached == goals).long()}
        traits["count"] = rough(self.by_fact.sizes.take(facts[places]))
        keys = (reached * len(self.partners) + goals).masked_fill(goals < 0, -1)
        hits, second = self.by_both_facts.members(self.by_both_facts.find(keys), 1)
        chain = {"end": ends[hits], "by": self.roles[uses[hits]], "then": self.roles[second]}
        return {
            "use": Votes(owners, [self.cited[uses]], traits),
            "chain": Votes(owners[hits], [self.cited[uses[hits]], self.cited[second]], chain),
        }
