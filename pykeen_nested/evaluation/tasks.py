"""The tasks, each as forms of question over statements."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from pykeen.models import Model
from pykeen.typing import Target
from torch import Tensor

from pykeen_nested.evaluation.ranking import Answers
from pykeen_nested.models.base import HEAD, RELATION, TAIL, QueryModel, Scorer
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.temporal import STEP, TemporalModel
from pykeen_nested.triples.nested import ENTITY_COLUMNS, HEAD_FACT, NESTED_RELATION, TAIL_FACT
from pykeen_nested.triples.rows import distinct_rows, facts_of, find_rows

SIDES: dict[int, Target] = {HEAD: "head", TAIL: "tail"}


class Form(NamedTuple):
    """One form of question, such as ``(?, r, t)``, for every row of a split."""

    task: str
    side: str
    #: Makes the scorer, whose tables are then held for one form at a time.
    scorer: Callable[[], Scorer]
    asked: Answers
    known: Answers
    num_candidates: int
    #: The relation that each row's result is filed under.
    relations: Tensor
    labels: Sequence[str] | None
    excluded: Tensor | None = None


def hide(statements: Tensor, columns: Sequence[int], candidates: Tensor | None = None) -> Answers:
    """Turn statements into questions. Candidates of several columns are the rows of a table."""
    answers = statements[:, columns[0]] if candidates is None else find_rows(statements[:, columns], candidates)
    return Answers(statements.index_fill(1, statements.new_tensor(columns), 0), answers)


def _link_scorer(model: Model, side: int, slice_size: int | None) -> Scorer:
    if isinstance(model, QueryModel):
        return model.link_scorer(side)
    return lambda triples: model.predict(triples, SIDES[side], slice_size=slice_size)


def link_forms(
    model: Model,
    triples: Tensor,
    known: Tensor,
    *,
    labels: Sequence[str] | None,
    targets: Collection[str] = ("head", "tail"),
    excluded: Tensor | None = None,
    slice_size: int | None = None,
) -> Iterator[Form]:
    """``(?, r, t)`` and ``(h, r, ?)``, for any PyKEEN model."""
    for column, side in SIDES.items():
        if side in targets:
            scorer = partial(_link_scorer, model, column, slice_size)
            asked, filtered = hide(triples, [column]), hide(known, [column])
            yield Form(
                "link", side, scorer, asked, filtered, model.num_entities, triples[:, RELATION], labels, excluded
            )


def triple_forms(model: NestedModel, nested: Tensor, known: Tensor, labels: Sequence[str]) -> Iterator[Form]:
    """``(?, R, Y)`` and ``(X, R, ?)``, among the training facts and any others that these rows name."""
    facts = distinct_rows(torch.cat([model.facts, facts_of(nested)]))
    for side, columns in ((HEAD, HEAD_FACT), (TAIL, TAIL_FACT)):
        scorer = partial(model.fact_scorer, side, facts)
        asked, filtered = hide(nested, columns, facts), hide(known, columns, facts)
        yield Form("triple", SIDES[side], scorer, asked, filtered, len(facts), nested[:, NESTED_RELATION], labels)


def conditional_forms(model: NestedModel, nested: Tensor, known: Tensor, labels: Sequence[str]) -> Iterator[Form]:
    """Each of the four entities in turn. The side is the entity's place in its own fact."""
    for column in ENTITY_COLUMNS:
        scorer, side = partial(model.conditional_scorer, column), SIDES[column % 4]
        asked, filtered = hide(nested, [column]), hide(known, [column])
        yield Form("conditional", side, scorer, asked, filtered, model.num_entities, nested[:, NESTED_RELATION], labels)


def dated_link_forms(model: TemporalModel, quadruples: Tensor, known: Tensor) -> Iterator[Form]:
    """``(?, r, o, t)`` and ``(s, r, ?, t)``, for rows whose (relation, step) pair may have no id."""
    for column, side in SIDES.items():
        scorer, asked, filtered = partial(model.dated_scorer, column), hide(quadruples, [column]), hide(known, [column])
        relations = quadruples[:, RELATION], model.vocabulary.relations
        yield Form("link", side, scorer, asked, filtered, model.num_entities, *relations)


def time_forms(model: TemporalModel, quadruples: Tensor, known: Tensor) -> Iterator[Form]:
    """``(s, r, o, ?)``."""
    asked, filtered, vocabulary = hide(quadruples, [STEP]), hide(known, [STEP]), model.vocabulary
    relations = quadruples[:, RELATION], vocabulary.relations
    yield Form("time", "both", model.time_scorer, asked, filtered, len(vocabulary.timeline), *relations)
