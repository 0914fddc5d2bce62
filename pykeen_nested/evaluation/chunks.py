"""Scores, a chunk of questions at a time, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from pykeen_nested.errors import DivergedError
from pykeen_nested.nn.linear import LinearScorer, SummingScorer, inner_products, packed
from pykeen_nested.processes import team
from pykeen_nested.triples.groups import Found

#: How many scores are held at once. Two such matrices fit a CPU's last cache.
CPU_CHUNK = 3_000_000
# On a GPU: the bytes allowed for a score with its temporaries, and a cap on a chunk. Neither is tuned on one.
_GPU_BYTES_PER_SCORE, _MAX_GPU_CHUNK = 32, 256_000_000
#: Fewer rows than this would leave a matrix product waiting for memory, and a vector register part empty.
ROW_GROUP = 16
# Folding has a fixed cost, so several chunks share it, while their queries hold no more than this.
_FOLDED_VALUES = 600_000
#: A block of sums shares the cache with its parts' scores, so it is this many times smaller than a chunk.
BLOCKS_PER_CHUNK = 6
# Every answer of such a chunk is summed for each of its questions.
_MAX_SUMMED_ROWS = 256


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


def rows_per_chunk(num_candidates: int, device: torch.device, scorer: object = None) -> int:
    """How many questions to score at once. Of candidates that are summed, only the parts' scores are held."""
    num_parts = scorer.num_parts if isinstance(scorer, SummingScorer) else None
    rows = max(chunk_size(device) // (num_parts or num_candidates) // ROW_GROUP, 1) * ROW_GROUP
    return min(rows, _MAX_SUMMED_ROWS) if num_parts else rows


class WholeChunk(NamedTuple):
    """Scores that are held as one matrix, with a row for each question."""

    scores: Tensor

    def at(self, pairs: Found) -> Tensor:
        return self.scores[pairs]

    def blocks(self, hidden: Found) -> Iterator[Tensor]:
        """The scores of all candidates, in blocks of columns, with minus infinity at the hidden pairs."""
        self.scores[hidden] = -torch.inf
        yield self.scores


class SummedChunk(NamedTuple):
    """Scores that are added up a block at a time, and so are compared while they are still in the cache."""

    scorer: SummingScorer
    part_scores: Tensor
    block_size: int

    def at(self, pairs: Found) -> Tensor:
        return self.scorer.sums(self.part_scores, pairs.rows).gather(0, pairs.owners.unsqueeze(0)).squeeze(0)

    def blocks(self, hidden: Found) -> Iterator[Tensor]:
        width = max(self.block_size // self.part_scores.shape[1] // ROW_GROUP * ROW_GROUP, 1)
        candidates, order = hidden.rows.sort()
        by_block = Found(candidates, hidden.owners[order]).split(width, len(self.scorer.parts))
        for block, (columns, rows) in enumerate(by_block):
            scores = self.scorer.sums(self.part_scores, slice(block * width, (block + 1) * width))
            yield from WholeChunk(scores).blocks(Found(rows, columns))


def _matrices(scorer: Callable[[Tensor], Tensor], chunks: Sequence[Tensor]) -> Iterator[Tensor]:
    if not isinstance(scorer, LinearScorer) or not chunks:
        yield from map(require_finite, map(scorer, chunks))
        return
    size, candidates_norm = len(chunks[0]), scorer.candidates.norm()
    count = max(_FOLDED_VALUES // (size * scorer.candidates.shape[1]), 1)
    candidates = packed(scorer.candidates, size, len(chunks))
    for start in range(0, len(chunks), count):
        query = (scorer.fold_for_ranks or scorer.fold)(torch.cat(list(chunks[start : start + count])))
        # This bounds every score, and spares a pass over them.
        require_finite(query.vector.norm() * candidates_norm + (0 if query.offset is None else query.offset))
        for vectors in query.vector.split(size):
            yield inner_products(vectors, candidates)


def scored_chunks(
    scorer: Callable[[Tensor], Tensor], chunks: Sequence[Tensor], device: torch.device
) -> Iterator[WholeChunk | SummedChunk]:
    """Each chunk's scores, up to a constant for each question."""
    if not isinstance(scorer, SummingScorer):
        return map(WholeChunk, _matrices(scorer, chunks))
    block_size = chunk_size(device) // BLOCKS_PER_CHUNK
    return (SummedChunk(scorer, require_finite(scorer.score_parts(chunk)), block_size) for chunk in chunks)
