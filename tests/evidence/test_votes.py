"""The index and the votes against plain scans."""

from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pykeen_nested.evidence.fitting import PLANS
from pykeen_nested.evidence.links import LinkWitness
from pykeen_nested.evidence.nested import NestedWitness
from pykeen_nested.evidence.votes import rough
from pykeen_nested.evidence.weights import _SummedRows
from pykeen_nested.triples.groups import Groups

UNLIMITED = dict.fromkeys(("direct", "repeat", "habit", "activity", "path", "fact", "join", "analogy", "use"), 999)


def random_rows(size, *bounds):
    return torch.stack([torch.randint(bound, (size,)) for bound in bounds], dim=1)


def cited(votes, owner):
    return Counter(map(tuple, torch.stack(votes.cited, dim=1)[votes.owners == owner].tolist()))


@given(st.integers(0, 10**6), st.integers(0, 40), st.integers(1, 6))
def test_groups(seed, size, limit):
    torch.manual_seed(seed)
    keys, places = random_rows(size, 5, 12).T
    sought, around = random_rows(9, 7, 15).T
    index = Groups(keys * 10**15, places)
    groups = index.find(sought * 10**15)
    near, within = index.members(groups, limit, around), index.between(groups, around - 3, around)
    for owner, (key, place) in enumerate(zip(sought, around, strict=True)):
        rows, own = near.rows[near.owners == owner], places[keys == key]
        assert (keys[rows] == key).all() and len(rows.unique()) == min(limit, len(own))
        assert (places[rows] < place).sum() >= min((own < place).sum(), limit // 2 - (own == place).sum())
        assert (places[rows] > place).sum() >= min((own > place).sum(), limit // 2 - (own == place).sum())
        expected = ((keys == key) & (places >= place - 3) & (places <= place)).nonzero().flatten()
        assert sorted(within.rows[within.owners == owner].tolist()) == expected.tolist()


def test_votes_on_dated_facts():
    facts = random_rows(60, 9, 3, 9, 20)
    facts = facts[facts[:, 0] != facts[:, 2]]
    statements, rows = random_rows(30, 9, 3, 9, 20), list(enumerate(facts.tolist()))
    votes = LinkWitness(facts, 9, 3, UNLIMITED).testify(statements, [2]).votes
    for owner, (s, r, o, step) in enumerate(statements.tolist()):
        expected = {
            "direct": [i for i, (a, _, b, _) in rows if {a, b} == {s, o}],
            "repeat": [i for i, row in rows if row[:3] == [s, r, o]],
            "habit": [i for i, row in rows if row[1:3] == [r, o]],
            "activity": [i for i, (a, _, b, _) in rows if o in (a, b)],
        }
        for kind, found in expected.items():
            assert cited(votes[kind], owner) == Counter((i,) for i in found)
            own = votes[kind].owners == owner
            assert torch.equal(votes[kind].traits["gap"][own], rough(facts[votes[kind].cited[0][own], 3] - step))
        middles = {x for x in range(9) if all(any({a, b} == {end, x} for _, (a, _, b, _) in rows) for end in (s, o))}
        paths = [(set(facts[i, ::2].tolist()), set(facts[j, ::2].tolist())) for i, j in cited(votes["path"], owner)]
        assert {(one - {s}).pop() for one, two in paths if one - {s} == two - {o}} == middles


def test_votes_on_nested_triples():
    base = random_rows(12, 5, 2, 5).unique(dim=0)
    first, second, link = random_rows(45, len(base), len(base), 2).T
    nested, statements = torch.column_stack([base[first], link, base[second]]).unique(dim=0).chunk(2)
    votes = NestedWitness(nested, LinkWitness(base, 5, 2, {}), 2, UNLIMITED).testify(statements, [4, 5, 6]).votes
    rows, crossings = list(enumerate(nested.tolist(), len(base))), [(0, 4), (0, 6), (2, 4), (2, 6)]
    for owner, row in enumerate(statements.tolist()):
        analogies = [(i,) for i, x in rows for a, b in crossings if (x[a], x[3], x[b]) == (row[a], row[3], row[b])]
        uses = [(i,) for i, x in rows for own in (x[:3], x[4:]) for fact in (row[:3], row[4:]) if own == fact]
        joins = [
            (i,)
            for i, (h, _, t) in enumerate(base.tolist())
            for a, b in crossings
            for pair in ((h, t), (t, h))
            if pair == (row[a], row[b])
        ]
        for kind, expected in {"analogy": analogies, "use": uses, "join": joins}.items():
            assert cited(votes[kind], owner) == Counter(expected)


@pytest.mark.parametrize("hub_size", [100, 100_000])
def test_a_hub_casts_no_more_votes(hub_size):
    facts = random_rows(hub_size, 1, 5000, 3, 50)
    votes = LinkWitness(facts, 3, 5000, dict.fromkeys(UNLIMITED, 4)).testify(facts[:10], [2]).votes
    assert 0 < sum(len(kind.owners) for kind in votes.values()) <= 10 * 4 * len(votes)


def test_summed_rows_have_the_plain_gradient():
    table, bags = torch.randn(7, 3, requires_grad=True), [torch.randint(7, shape).int() for shape in ((4, 2), (5, 3))]
    fast, slow = _SummedRows.apply(table, *bags), torch.cat([table[ids].sum(1) for ids in bags])
    weights = torch.randn_like(slow)
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(*(torch.autograd.grad(sums, table, weights) for sums in (fast, slow)))


def test_proposals_for_a_dated_link():
    facts, questions = random_rows(70, 25, 3, 25, 20), random_rows(20, 26, 3, 1, 20)
    edges = [(a, 2 * r + back, b) for s, r, o, _ in facts.tolist() for back, (a, b) in enumerate([(s, o), (o, s)])]
    degrees, nothing = Counter(a for a, _, _ in edges), dict.fromkeys(PLANS["dated"]["limits"], 0)

    def partners(entity, limit):
        counts = Counter(b for a, _, b in edges if a == entity)
        return sorted(counts, key=lambda b: (-counts[b], -degrees[b], b))[:limit]

    for limits, expected in [
        ({"proposals": 99}, lambda s, r: {b for a, _, b in edges if a == s}),
        ({"answers": 99}, lambda s, r: {b for a, by, b in edges if (a, by) == (s, 2 * r)}),
        ({"partners": 2}, lambda s, r: set(partners(s, 2))),
        ({"close_partners": 2, "their_partners": 3}, lambda s, r: {b for a in partners(s, 2) for b in partners(a, 3)}),
    ]:
        owners, proposed = LinkWitness(facts, 26, 3, nothing | limits).propose(questions, [2])
        for owner, (s, r, *_) in enumerate(questions.tolist()):
            assert set(proposed[owners == owner].tolist()) == expected(s, r)
