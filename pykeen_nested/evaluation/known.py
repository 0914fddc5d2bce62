"""The true answers to questions, which are no rivals of the one that is being ranked."""

from torch import Tensor

from pykeen_nested.evaluation.tasks import Asking
from pykeen_nested.models.statements import STEP
from pykeen_nested.triples.groups import Found, Groups, Sieve, distinct_pairs, ranges
from pykeen_nested.triples.rows import hashed_rows, rows_where

_PERIOD_WIDTH = 5


class KnownAnswers:
    """An index of true statements. One over a period answers the questions about every period that overlaps it."""

    def __init__(self, asking: Asking, statements: Tensor, questions: Tensor | None = None) -> None:
        """Give the ``questions``, if they are known, to index little but what can answer them."""
        self._asking, self._has_periods = asking, statements.shape[1] == _PERIOD_WIDTH
        width = STEP if self._has_periods else statements.shape[1]
        self._given = [column for column in range(width) if column not in asking.columns]
        if questions is not None:
            statements = statements.index_select(0, Sieve(self._keys(questions))(self._keys(statements)))
        self._answers = asking.answers(statements)
        if asking.facts is not None:
            statements, self._answers = (rows_where(rows, self._answers >= 0) for rows in (statements, self._answers))
        self._groups = Groups(self._keys(statements), statements[:, STEP] if self._has_periods else None)
        if self._has_periods:
            self._firsts, self._lasts = statements[:, STEP:].T.contiguous()
            self._longest = int((self._lasts - self._firsts).max()) if len(statements) else 0

    def _keys(self, rows: Tensor) -> Tensor:
        return hashed_rows(rows, self._given)

    def __call__(self, questions: Tensor) -> Found:
        """The distinct pairs of a question's position and a candidate that answers it, in order."""
        groups = self._groups.find(self._keys(questions))
        if not self._has_periods:
            owners, rows = self._groups.members(groups)
            answers = self._answers.take(rows)
        elif self._asking.task == "time":
            owners, rows = self._groups.members(groups)
            periods, answers = ranges(self._firsts[rows], self._lasts[rows] - self._firsts[rows] + 1)
            owners = owners[periods]
        else:
            owners, rows = self._groups.between(groups, questions[:, STEP] - self._longest, questions[:, -1])
            overlaps = self._lasts[rows] >= questions[owners, STEP]
            owners, answers = owners[overlaps], self._answers[rows[overlaps]]
        return distinct_pairs(Found(owners, answers))
