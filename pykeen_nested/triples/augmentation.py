"""BiVE's augmentation: likely triples, from paths whose ends a relation usually joins."""

from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from pykeen_nested.errors import InputError, require_at_least
from pykeen_nested.triples.base import labels_in_order
from pykeen_nested.triples.groups import Groups
from pykeen_nested.triples.nested import NESTED_RELATION, NestedTriplesFactory
from pykeen_nested.triples.rows import distinct_rows, facts_of, find_rows, first_occurrences, hashed_rows, row_keys

DEFAULT_CONFIDENCE = 0.5
_LENGTHS = (2, 3)
_WALKS_PER_STEP, _MAX_WALKS, _CHUNK = 50, 20_000_000, 1_000_000
#: A rule needs this many sampled paths that its relation does join.
_MIN_SUPPORT = 10


class _Steps(NamedTuple):
    """The graph that is walked. A kind is a base relation, or a nested triple's three, each with its direction."""

    sources: Tensor
    targets: Tensor
    kind_ids: Tensor
    #: Rows of directed ids, ``2 r`` forwards and ``2 r + 1`` backwards, plus one. A base step ends in two zeros.
    kinds: Tensor


class Augmentation(NamedTuple):
    triples: Tensor
    #: path, relation, confidence, the sampled paths and those of them that the relation joins, and triples proposed.
    rules: pd.DataFrame


def _steps(factory: NestedTriplesFactory) -> _Steps:
    base, nested, rows = factory.mapped_triples, factory.nested_triples, []
    for backwards in (0, 1):
        ends = base[:, [2, 0] if backwards else [0, 2]]
        rows.append(torch.column_stack([ends, 2 * base[:, 1] + backwards + 1, torch.zeros_like(ends)]))
        one, other = (nested[:, 4:], nested[:, :3]) if backwards else (nested[:, :3], nested[:, 4:])
        link = 2 * nested[:, NESTED_RELATION] + backwards + 1
        for start, end in ((0, 0), (0, 2), (2, 0), (2, 2)):
            kind = 2 * one[:, 1] + (start > 0) + 1, link, 2 * other[:, 1] + (end == 0) + 1
            rows.append(torch.column_stack([one[:, start], other[:, end], *kind]))
    steps = torch.cat(rows)
    steps = distinct_rows(steps[steps[:, 0] != steps[:, 1]])
    steps = steps[row_keys(steps)[0].argsort()]
    kind_keys, kind_ids = row_keys(steps[:, 2:])[0].unique(return_inverse=True)
    kinds = steps.new_zeros(len(kind_keys), 3).index_copy_(0, kind_ids, steps[:, 2:])
    return _Steps(steps[:, 0].contiguous(), steps[:, 1].contiguous(), kind_ids, kinds)


def _walks(steps: _Steps, length: int, count: int, generator: torch.Generator) -> Tensor:
    """Distinct random walks that revisit no entity, as rows of steps. They start at uniform entities."""
    sizes = steps.sources.bincount()
    firsts, starts, found = sizes.cumsum(0) - sizes, sizes.nonzero().flatten(), []
    for done in range(0, count, _CHUNK):
        visited = [starts[torch.randint(len(starts), (min(_CHUNK, count - done),), generator=generator)]]
        taken, is_simple = [], torch.ones(len(visited[0]), dtype=torch.bool)
        for _ in range(length):
            draws = torch.randint(2**62, visited[-1].shape, generator=generator)
            taken.append(firsts[visited[-1]] + draws % sizes[visited[-1]])
            visited.append(steps.targets[taken[-1]])
            for earlier in visited[:-2]:
                is_simple &= earlier != visited[-1]
        found.append(torch.stack(taken, dim=1)[is_simple])
    walks = torch.cat(found)
    return walks[first_occurrences(hashed_rows(walks, range(length)))]


def _path_text(kinds: list[list[int]], factory: NestedTriplesFactory) -> str:
    relations, links = labels_in_order(factory.relation_to_id), labels_in_order(factory.nested_relation_to_id)

    def word(labels: list[str], number: int) -> str:
        return labels[(number - 1) // 2] + "⁻¹" * (number % 2 == 0)

    return " → ".join(
        f"[{word(relations, one)}, {word(links, link)}, {word(relations, other)}]" if link else word(relations, one)
        for one, link, other in kinds
    )


def _mine(factory: NestedTriplesFactory, steps: _Steps, walks: Tensor, confidence: float) -> Augmentation:
    base, size, num_relations = distinct_rows(factory.mapped_triples), factory.num_entities, factory.real_num_relations
    heads, tails = steps.sources[walks[:, 0]], steps.targets[walks[:, -1]]
    # Many paths of one kind between the same ends are one piece of knowledge.
    distinct = first_occurrences(*row_keys(torch.column_stack([steps.kind_ids[walks], heads, tails])))
    walks, heads, tails = walks[distinct], heads[distinct], tails[distinct]
    by_path = Groups(path_keys := row_keys(steps.kind_ids[walks])[0])
    by_ends = Groups(base[:, 0] * size + base[:, 2])
    joined, rows = by_ends.members(by_ends.find(heads * size + tails))
    keys, inverse = (by_path.find(path_keys[joined]) * num_relations + base[rows, 1]).unique(return_inverse=True)
    # A triple that a nested one names is never missing, so it says nothing about those that are.
    is_named = (find_rows(base, facts_of(factory.nested_triples)) >= 0)[rows]
    support, named = (inverse[which].bincount(minlength=len(keys)) for which in (~is_named, is_named))
    counted = by_path.sizes[keys // num_relations] - named
    shares = support / counted
    is_kept = (shares >= confidence) & (support >= _MIN_SUPPORT)
    paths, relations = keys[is_kept] // num_relations, keys[is_kept] % num_relations
    rules, instances = by_path.members(paths)
    proposed = torch.stack([heads[instances], relations[rules], tails[instances], rules], dim=1)
    proposed = distinct_rows(proposed[find_rows(proposed[:, :3], base) < 0])
    examples = steps.kinds[steps.kind_ids[walks[by_path.members(paths, 1).rows]]].tolist()
    labels = labels_in_order(factory.relation_to_id)
    table = {
        "path": [_path_text(kinds, factory) for kinds in examples],
        "relation": [labels[relation] for relation in relations.tolist()],
        "confidence": shares[is_kept].numpy(),
        "paths": counted[is_kept].numpy(),
        "joined": support[is_kept].numpy(),
        "proposed": proposed[:, 3].bincount(minlength=len(paths)).numpy(),
    }
    return Augmentation(proposed[:, :3], pd.DataFrame(table))


def augmentation(
    training: Any, confidence: float = DEFAULT_CONFIDENCE, *, walks: int | None = None, seed: int = 0
) -> Augmentation:
    """Find rules in a training split, and the triples that they propose.

    :param confidence: the least share of a rule's paths whose ends its relation joins in training
    :param walks: how many are sampled of each length; by default 50 for each step of the graph, up to 20 million
    """
    if not isinstance(training, NestedTriplesFactory):
        raise InputError("Augmentation is for graphs of triples and nested triples. Leave it out for dated facts.")
    if not 0 < confidence <= 1:
        raise InputError(f"The confidence is {confidence}. Give a share above 0 and up to 1, such as 0.5.")
    steps, generator = _steps(training), torch.Generator().manual_seed(seed)
    if not len(steps.sources):
        raise InputError("No fact joins two different entities, so there are no paths. Leave augmentation out.")
    count = min(_WALKS_PER_STEP * len(steps.sources), _MAX_WALKS) if walks is None else walks
    require_at_least(1, walks=count)
    found = [_mine(training, steps, _walks(steps, length, count, generator), confidence) for length in _LENGTHS]
    rules = pd.concat([part.rules for part in found]).sort_values(
        ["proposed", "joined"], ascending=False, kind="stable"
    )
    return Augmentation(distinct_rows(torch.cat([part.triples for part in found])), rules.reset_index(drop=True))


def augmented(training: Any, augment: bool | float, seed: int = 0) -> Any:
    """The split with its own augmented triples in place of any others, if ``augment`` is true or a confidence."""
    if not augment:
        return training
    found = augmentation(training, DEFAULT_CONFIDENCE if augment is True else augment, seed=seed)
    return training._replace(augmented_triples=found.triples)
