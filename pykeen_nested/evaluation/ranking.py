"""Filtered ranks, for any task and any scorer, in bounded memory."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pykeen_nested.evaluation.chunks import rows_per_chunk, scored_chunks
from pykeen_nested.evaluation.rivals import RivalCounter
from pykeen_nested.evaluation.tasks import Answers
from pykeen_nested.processes import team
from pykeen_nested.triples.groups import Found
from pykeen_nested.triples.rows import find_keys, row_keys

_MIN_BLOCK = 8
# Looking up known answers has a fixed cost, which up to this many chunks share.
_CHUNKS_PER_BATCH = 16


class Ranks(NamedTuple):
    """For each question: the answer's rank if it wins every tie, if it loses every tie, and among how many."""

    optimistic: Tensor
    pessimistic: Tensor
    num_candidates: Tensor


def top_scores(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """``scores.topk(count)``. The best are in the blocks with the best maxima, which are much quicker to find."""
    size = math.isqrt(scores.shape[1] // count)
    if size < _MIN_BLOCK:
        return scores.topk(min(count, scores.shape[1]))
    num_blocks = scores.shape[1] // size
    # A block is every so many columns, so that the maxima are taken of long stretches of memory.
    blocks = scores[:, : size * num_blocks].unflatten(1, (size, num_blocks)).amax(1).topk(count, sorted=False).indices
    steps = torch.arange(0, scores.shape[1], num_blocks, device=scores.device)
    columns = (blocks.unsqueeze(1) + steps[:size, None]).flatten(1)
    rest = torch.arange(size * num_blocks, scores.shape[1], device=scores.device)
    columns = torch.cat([columns, rest.expand(len(scores), -1)], dim=1)
    best, places = scores.gather(1, columns).topk(count)
    return best, columns.gather(1, places)


def _number_questions(questions: Tensor) -> Tensor:
    """Number the distinct questions, the most repeated first."""
    _, inverse, counts = row_keys(questions)[0].unique(return_inverse=True, return_counts=True)
    return counts.argsort(descending=True, stable=True).argsort()[inverse]


def rank(
    scorer: Callable[[Tensor], Tensor],
    asked: Answers,
    known: Callable[[Tensor], Found],
    num_candidates: int,
    *,
    excluded: Tensor | None = None,
    chunk_rows: int | None = None,
    progress: Callable[[int], object] = lambda _: None,
) -> Ranks:
    """Rank each answer among the candidates that are not known answers to its question.

    Equal questions are scored once, by one member of the team. An answer's score comes from the same matrix as its
    rivals'.

    :param known: gives some questions' known answers, in order
    :param excluded: whether each candidate is no question's answer or rival
    """
    device, numbers = asked.answers.device, _number_questions(asked.questions)
    owners, ids = numbers.sort(stable=True)
    starts = functional.pad(numbers.bincount().cumsum(0), (1, 0))
    questions = asked.questions[ids[starts[:-1]]]

    share = math.ceil(len(questions) / team().size)
    chunk_rows = min(chunk_rows or rows_per_chunk(num_candidates, device, scorer), share)
    # Batches of one size, and as many for each member of the team.
    num_batches = math.ceil(share / chunk_rows / _CHUNKS_PER_BATCH)
    batch_rows = chunk_rows * math.ceil(share / chunk_rows / num_batches)
    firsts = range(0, len(questions), batch_rows)[team().rank :: team().size]
    batches = [questions[first : first + batch_rows] for first in firsts]
    chunks = scored_chunks(scorer, [chunk for batch in batches for chunk in batch.split(chunk_rows)], device)

    # Round j of a chunk ranks the j-th answer of each question that has one. Those questions come first.
    rounds = torch.arange(len(ids), device=device) - starts[owners]
    order = (owners // chunk_rows * len(ids) + rounds).argsort(stable=True)
    tallies, count_rivals = ids.new_zeros(4, len(ids)), RivalCounter(excluded)
    for first, batch in zip(firsts, batches, strict=True):
        own = order[int(starts[first]) : int(starts[first + len(batch)])]
        answers, hidden = Found(owners[own] - first, asked.answers[ids[own]]), known(batch)
        asked_parts, hidden_parts = (pairs.split(chunk_rows, len(batch)) for pairs in (answers, hidden))
        round_parts = rounds[own].split([len(part.rows) for part in asked_parts])
        # No name holds a chunk, so it is freed before the next is made, and leaves its memory warm.
        counted = [
            count_rivals(next(chunks), *parts) for parts in zip(asked_parts, round_parts, hidden_parts, strict=True)
        ]
        hidden_self = find_keys(answers.pair_keys(), hidden.pair_keys()) >= 0
        others = hidden.owners if excluded is None else hidden.owners[~excluded[hidden.rows]]
        num_hidden = others.bincount(minlength=len(batch))[answers.owners]
        tallies[:, ids[own]] = torch.stack([*torch.cat(counted, dim=1), hidden_self, num_hidden])
        progress(len(own) * team().size)
    above, not_below, hidden_self, num_hidden = team().add_up(tallies)
    remaining = num_candidates - (0 if excluded is None else int(excluded.sum())) - num_hidden
    return Ranks(above + 1, not_below + hidden_self, remaining + hidden_self)
