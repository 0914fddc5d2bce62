"""Each step's bare matrix products, by the library that we use. Ranking adds gathers and one plain comparison pass."""

import math
from functools import partial

import torch
from torch.nn.functional import embedding_bag

from benchmarks.records import seconds
from pykeen_nested.evaluation.chunks import BLOCKS_PER_CHUNK, chunk_size, rows_per_chunk
from pykeen_nested.nn.linear import inner_products

#: How many parts of a question are given. One row is gathered for each.
GIVEN_PARTS = {"link": 2, "time": 3, "conditional": 6}


@torch.no_grad()
def product(rows, columns, width, repeats=15):
    return seconds(partial(inner_products, torch.randn(rows, width), torch.randn(columns, width)), repeats)


def softmax_products(queries, candidates, width):
    """The scores, and the gradients of their two factors."""
    shapes = (queries, candidates, width), (queries, width, candidates), (width, candidates, queries)
    return sum(product(*shape) for shape in shapes)


def epoch(model, steps):
    width, entities = model.tail_table.shape[0], len(model.entity_sampler().ids)
    sides = 1 if model.use_inverse_triples else 2
    step = softmax_products(sides * math.ceil(model.num_training_rows / steps), entities, width)
    if rows := round(len(getattr(model, "nested_triples", ())) * getattr(model, "nested_passes", 0) / steps):
        facts = len(model.fact_sampler(model.nested_triples[:, 0]).ids)
        step += softmax_products(2 * rows, facts, model.slots * width)
        step += softmax_products(4 * rows, entities, width) if model.conditional_loss_weight else 0
    return step * steps


def ranking(model, form):
    """Each distinct question is scored once, and each answer is compared with its candidates once."""
    asked, form = form.asking.hide(form.statements), form.asking
    questions, width = len(asked.questions.unique(dim=0)), model.tail_table.shape[0]
    scorer = form.scorer()
    rows = min(rows_per_chunk(form.num_candidates, model.device, scorer), questions)
    if form.task == "triple":
        blocks = scorer.parts.split(chunk_size(model.device) // BLOCKS_PER_CHUNK // rows)
        parts = torch.randn(scorer.num_parts, rows)
        gathering = seconds(lambda: [len(embedding_bag(block, parts, mode="sum")) for block in blocks])
        scoring, columns = gathering + product(model.num_entities, 2 * rows, width, 5), len(blocks[0])
    else:
        given = torch.randint(model.num_entities, (rows * GIVEN_PARTS[form.task],))
        gathering = seconds(partial(model.tail_table().detach().index_select, 0, given))
        scoring, columns = gathering + product(rows, form.num_candidates, width, 5), form.num_candidates
    scores = torch.randn(rows, columns)
    # Into a buffer, since fresh memory would make the time swing with the allocator's state.
    flags, true = torch.empty(scores.shape, dtype=torch.bool), scores[:, :1].clone()
    comparing = seconds(lambda: torch.gt(scores, true, out=flags).sum(1, dtype=torch.int32), 15)
    return (scoring * questions + comparing * form.num_candidates / columns * len(asked.answers)) / rows
