"""The tasks, each as ways of asking for a part of a statement."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from pykeen.models import Model
from pykeen.typing import Target
from torch import Tensor

from pykeen_nested.models.statements import HEAD, STEP, TAIL, Scorer
from pykeen_nested.triples.nested import ENTITY_COLUMNS, HEAD_FACT, TAIL_FACT
from pykeen_nested.triples.rows import distinct_rows, facts_of, find_rows

SIDES: dict[int, Target] = {HEAD: "head", TAIL: "tail"}
#: The tasks on statements of each width: triples, facts at a step or over a period, and nested triples.
TASKS_BY_WIDTH = {3: ("link",), 4: ("link", "time"), 5: ("link", "time"), 7: ("triple", "conditional")}


class Answers(NamedTuple):
    """Statements, with the part that is asked for set to zero, and that part as a candidate's number."""

    questions: Tensor
    answers: Tensor


class Asking(NamedTuple):
    """One form of question, such as ``(?, r, t)``."""

    task: str
    side: str
    columns: Sequence[int]
    #: Makes the scorer, whose tables are then held for one form at a time.
    scorer: Callable[[], Scorer]
    num_candidates: int
    #: The candidates, where they are facts.
    facts: Tensor | None = None

    def answers(self, statements: Tensor) -> Tensor:
        """Each statement's answer, as a candidate's number, or -1. A period's is its middle step."""
        if self.facts is not None:
            return find_rows(statements[:, self.columns], self.facts)
        return (statements[:, self.columns[0]] + statements[:, self.columns[-1]]) >> 1

    def hide(self, statements: Tensor) -> Answers:
        """Turn statements into questions."""
        return Answers(statements.index_fill(1, statements.new_tensor(self.columns), 0), self.answers(statements))

    def fill(self, questions: Tensor, candidates: Tensor) -> Tensor:
        """Turn each question into a statement, with its own candidate."""
        statements = questions.clone()
        statements[:, self.columns] = candidates.unsqueeze(1) if self.facts is None else self.facts[candidates]
        return statements


def stock_link_askings(model: Model, slice_size: int | None = None) -> list[Asking]:
    """``(?, r, t)`` and ``(h, r, ?)``, for any PyKEEN model."""

    def scorer(side: Target) -> Scorer:
        return lambda triples: model.predict(triples, side, slice_size=slice_size)

    return [Asking("link", side, [column], partial(scorer, side), model.num_entities) for column, side in SIDES.items()]


def fact_askings(model: Any, facts: Tensor) -> list[Asking]:
    """``(?, R, Y)`` and ``(X, R, ?)``, among these facts."""
    return [
        Asking("triple", SIDES[side], columns, partial(model.fact_scorer, side, facts), len(facts), facts)
        for side, columns in ((HEAD, HEAD_FACT), (TAIL, TAIL_FACT))
    ]


def askings(model: Any, task: str, statements: Tensor) -> list[Asking]:
    """Each form of a task's questions about these statements, for one of our models."""
    if task == "triple":
        return fact_askings(model, distinct_rows(torch.cat([model.facts, facts_of(statements)])))
    if task == "time":
        return [
            Asking(task, "both", range(STEP, statements.shape[1]), model.time_scorer, len(model.vocabulary.timeline))
        ]
    columns: Sequence[int]
    if task == "conditional":
        scorer, columns = model.conditional_scorer, ENTITY_COLUMNS
    else:
        scorer, columns = model.dated_scorer if statements.shape[1] > STEP else model.link_scorer, (HEAD, TAIL)
    # The side is the entity's place in its own fact.
    return [
        Asking(task, SIDES[column % 4], [column], partial(scorer, column), model.num_entities) for column in columns
    ]
