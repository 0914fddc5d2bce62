"""Filtered ranks, for any task and any scorer, in bounded memory."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pykeen_nested.errors import DivergedError
from pykeen_nested.evaluation.tasks import Answers
from pykeen_nested.nn.linear import LinearScorer, inner_products
from pykeen_nested.processes import team
from pykeen_nested.triples.groups import Found
from pykeen_nested.triples.rows import row_keys

#: How many scores are held at once. Two such matrices fit a CPU's last cache.
CPU_CHUNK = 3_000_000
# On a GPU: the bytes allowed for a score with its temporaries, and a cap on a chunk. Neither is tuned on one.
_GPU_BYTES_PER_SCORE, _MAX_GPU_CHUNK = 32, 256_000_000
# Fewer rows than this would leave a matrix product waiting for memory.
_MIN_CHUNK_ROWS = 16
_MIN_BLOCK = 8
# Folding has a fixed cost, so several chunks share it, while their queries hold no more than this.
_FOLDED_VALUES = 600_000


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


def rows_per_chunk(num_candidates: int, device: torch.device) -> int:
    return max(chunk_size(device) // num_candidates, _MIN_CHUNK_ROWS)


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


def _count_rivals(scores: Tensor, true: Tensor, flags: Tensor) -> Tensor:
    """In each of the first rows, how many scores are above its true one, and how many are not below."""
    # Where rows are interleaved in memory, comparing all is faster than picking some.
    size = len(true) if scores.is_contiguous() else len(scores)
    bounds = functional.pad(true, (0, size - len(true))).unsqueeze(1)
    # Comparing into floats is several times faster than summing booleans, and exact up to 2^24.
    counts = [compare(scores[:size], bounds, out=flags[:size]).sum(1) for compare in (torch.gt, torch.ge)]
    return torch.stack(counts)[:, : len(true)]


def _scored_chunks(scorer: Callable[[Tensor], Tensor], chunks: Sequence[Tensor]) -> Iterator[Tensor]:
    """Each chunk's scores, up to a constant for each question."""
    if not isinstance(scorer, LinearScorer) or not chunks:
        yield from map(require_finite, map(scorer, chunks))
        return
    size, candidates_norm = len(chunks[0]), scorer.candidates.norm()
    count = max(_FOLDED_VALUES // (size * scorer.candidates.shape[1]), 1)
    for start in range(0, len(chunks), count):
        query = scorer.fold(torch.cat(list(chunks[start : start + count])))
        # This bounds every score, and spares a pass over them.
        require_finite(query.vector.norm() * candidates_norm + (0 if query.offset is None else query.offset))
        for vectors in query.vector.split(size):
            yield inner_products(vectors, scorer.candidates)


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

    :param excluded: candidates that are no question's rivals
    """
    device = asked.answers.device
    numbers = _number_questions(asked.questions)
    by_number = numbers.argsort(stable=True)
    counts = numbers.bincount()
    starts = counts.cumsum(0) - counts
    questions = asked.questions[by_number[starts]]

    chunk_rows = chunk_rows or rows_per_chunk(num_candidates, device)
    chunk_rows = min(chunk_rows, -(-len(questions) // team().size))
    tallies = torch.zeros(4, len(numbers), dtype=torch.long, device=device)
    flags = torch.empty(0)
    firsts = range(0, len(questions), chunk_rows)[team().rank :: team().size]
    chunks = _scored_chunks(scorer, [questions[first : first + chunk_rows] for first in firsts])
    for first in firsts:
        rows, scores = slice(first, first + chunk_rows), next(chunks)
        # Round j ranks the j-th answer of each question that has one. Those questions come first.
        has_answer = counts[rows] > torch.arange(int(counts[first]), device=device).unsqueeze(1)
        rounds, own_rows = has_answer.nonzero().unbind(1)
        ids = by_number[starts[first + own_rows] + rounds]
        places = own_rows, asked.answers[ids]
        true_scores = scores[places].split(has_answer.sum(1).tolist())
        hidden_rows, hidden = known(questions[rows])
        scores[hidden_rows, hidden] = -torch.inf
        if excluded is not None:
            scores.index_fill_(1, excluded, -torch.inf)
            hidden_rows = hidden_rows[~torch.isin(hidden, excluded)]
        if flags.shape != scores.shape:
            flags = torch.empty_like(scores, dtype=scores.dtype if num_candidates <= 2**24 else torch.float64)
        counted = torch.cat([_count_rivals(scores, true, flags) for true in true_scores], dim=1)
        num_hidden = hidden_rows.bincount(minlength=len(scores))[own_rows]
        tallies[:, ids] = torch.stack([*counted.long(), scores[places].isinf().long(), num_hidden])
        progress(len(ids) * team().size)
        # Freed before the next are made, they leave their memory warm.
        del scores
    above, not_below, hidden_self, num_hidden = team().add_up(tallies)
    remaining = num_candidates - (0 if excluded is None else len(excluded)) - num_hidden
    return Ranks(above + 1, not_below + hidden_self, remaining + hidden_self)
