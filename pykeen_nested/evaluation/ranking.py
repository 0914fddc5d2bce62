"""Filtered ranks, for any task and any scorer, in bounded memory."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pykeen_nested.errors import DivergedError
from pykeen_nested.processes import team
from pykeen_nested.triples.rows import find_keys, first_occurrences, row_keys

#: How many scores are held at once. Two such matrices fit a CPU's last cache.
CPU_CHUNK = 3_000_000
# On a GPU: the bytes allowed for a score with its temporaries, and a cap on a chunk. Neither is tuned on one.
_GPU_BYTES_PER_SCORE, _MAX_GPU_CHUNK = 32, 256_000_000
# Fewer rows than this would leave a matrix product waiting for memory.
_MIN_CHUNK_ROWS = 16


class Answers(NamedTuple):
    """Statements, with the part that is asked for set to zero, and that part as a candidate's number."""

    questions: Tensor
    answers: Tensor


class Ranks(NamedTuple):
    """For each question: the answer's rank if it wins every tie, if it loses every tie, and among how many."""

    optimistic: Tensor
    pessimistic: Tensor
    num_candidates: Tensor


def require_finite(scores: Tensor) -> Tensor:
    """Refuse scores that would not count as rivals, and so would make a diverged model look good."""
    if not scores.sum().isfinite():
        raise DivergedError("The model gave scores that are not finite. Train it again with a lower learning rate.")
    return scores


def chunk_size(device: torch.device) -> int:
    """How many scores to hold at once."""
    if device.type != "cuda":
        return CPU_CHUNK
    free = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    # All members of a team must cut the questions alike.
    return min(*team().collect(free // _GPU_BYTES_PER_SCORE), _MAX_GPU_CHUNK)


def _number_questions(asked: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """Number the distinct asked questions, the most repeated first. Other known ones get -1."""
    asked_keys, known_keys = row_keys(asked, known)
    distinct, inverse, counts = asked_keys.unique(return_inverse=True, return_counts=True)
    numbers = counts.argsort(descending=True, stable=True).argsort()
    return numbers[inverse], torch.cat([numbers, numbers.new_tensor([-1])])[find_keys(known_keys, distinct)]


def _count_rivals(scores: Tensor, true: Tensor, flags: Tensor) -> Tensor:
    """In each of the first rows, how many scores are above its true one, and how many are not below."""
    # Where rows are interleaved in memory, comparing all is faster than picking some.
    size = len(true) if scores.is_contiguous() else len(scores)
    bounds = functional.pad(true, (0, size - len(true))).unsqueeze(1)
    # Comparing into floats is several times faster than summing booleans, and exact up to 2^24.
    counts = [compare(scores[:size], bounds, out=flags[:size]).sum(1) for compare in (torch.gt, torch.ge)]
    return torch.stack(counts)[:, : len(true)]


def rank(
    scorer: Callable[[Tensor], Tensor],
    asked: Answers,
    known: Answers,
    num_candidates: int,
    *,
    excluded: Tensor | None = None,
    chunk_rows: int | None = None,
    progress: Callable[[int], object] = lambda _: None,
) -> Ranks:
    """Rank each answer among the candidates that are not known answers to its question.

    Equal questions are scored once, by one member of the team. An answer's score comes from the same matrix as its
    rivals'.

    :param excluded: candidates that are no question's rivals
    """
    device = asked.answers.device
    numbers, known_numbers = _number_questions(asked.questions, known.questions)
    by_number = numbers.argsort(stable=True)
    counts = numbers.bincount()
    starts = counts.cumsum(0) - counts
    questions = asked.questions[by_number[starts]]

    is_relevant = (known_numbers >= 0) & (known.answers >= 0)
    hidden = torch.stack([known_numbers[is_relevant], known.answers[is_relevant]], dim=1)
    hidden = hidden[first_occurrences(*row_keys(hidden))]
    hidden_numbers, order = hidden[:, 0].sort()
    hidden_answers = hidden[order, 1]

    chunk_rows = chunk_rows or max(chunk_size(device) // num_candidates, _MIN_CHUNK_ROWS)
    chunk_rows = min(chunk_rows, -(-len(questions) // team().size))
    edges = torch.arange(0, len(questions) + chunk_rows, chunk_rows, device=device).clamp_max(len(questions))
    hidden_edges = torch.searchsorted(hidden_numbers, edges).tolist()
    tallies = torch.zeros(3, len(numbers), dtype=torch.long, device=device)
    flags = torch.empty(0)
    for chunk, first in list(enumerate(edges[:-1].tolist()))[team().rank :: team().size]:
        rows = slice(first, first + chunk_rows)
        scores = require_finite(scorer(questions[rows]))
        # Round j ranks the j-th answer of each question that has one. Those questions come first.
        has_answer = counts[rows] > torch.arange(int(counts[first]), device=device).unsqueeze(1)
        rounds, own_rows = has_answer.nonzero().unbind(1)
        ids = by_number[starts[first + own_rows] + rounds]
        places = own_rows, asked.answers[ids]
        true_scores = scores[places].split(has_answer.sum(1).tolist())
        part = slice(hidden_edges[chunk], hidden_edges[chunk + 1])
        scores[hidden_numbers[part] - first, hidden_answers[part]] = -torch.inf
        if excluded is not None:
            scores.index_fill_(1, excluded, -torch.inf)
        if flags.shape != scores.shape:
            flags = torch.empty_like(scores, dtype=scores.dtype if num_candidates <= 2**24 else torch.float64)
        counted = torch.cat([_count_rivals(scores, true, flags) for true in true_scores], dim=1)
        tallies[:, ids] = torch.cat([counted.long(), scores[places].isinf().long().unsqueeze(0)])
        progress(len(ids) * team().size)
        # Freed before the next are made, they leave their memory warm.
        del scores
    above, not_below, hidden_self = team().add_up(tallies)

    if excluded is not None:
        hidden_numbers = hidden_numbers[~torch.isin(hidden_answers, excluded)]
        num_candidates -= len(excluded)
    remaining = num_candidates - hidden_numbers.bincount(minlength=len(questions))[numbers]
    return Ranks(above + 1, not_below + hidden_self, remaining + hidden_self)
