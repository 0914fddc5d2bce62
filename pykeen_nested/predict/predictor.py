"""A trained model that takes labels and gives labelled answers."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pykeen_nested.errors import InputError, require_at_least
from pykeen_nested.evaluation.chunks import rows_per_chunk
from pykeen_nested.evaluation.results import TaskResults
from pykeen_nested.io.options import ReadOptions
from pykeen_nested.io.spans import JOINER
from pykeen_nested.io.tables import TableSource
from pykeen_nested.models.dated import DatedModel
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.statements import STEP
from pykeen_nested.predict.dated import as_periods, known_statements, period_columns, read_times
from pykeen_nested.predict.embeddings import labelled_embeddings
from pykeen_nested.predict.explanations import Reasons, explanation_columns, weightiest
from pykeen_nested.predict.graph import KnownGraph
from pykeen_nested.predict.questions import QUESTION_MARK, Questions, read_questions
from pykeen_nested.predict.retest import evaluate_files
from pykeen_nested.predict.scoring import DatedScoring, NestedScoring
from pykeen_nested.predict.top import ASKED, Top, rows_like, top_answers
from pykeen_nested.storage.model import TrainedModel, read_model
from pykeen_nested.triples.groups import concatenated
from pykeen_nested.triples.nested import NESTED_RELATION, NestedTriplesFactory
from pykeen_nested.triples.rows import distinct_rows, find_rows

_MAX_CHUNK_ROWS = 1024
_DEFAULT_REASONS, _MAX_REASONS = 3, 1000


class Predictor:
    """Answers questions. Scores rank the answers to one question; they are not probabilities."""

    def __init__(self, trained: TrainedModel) -> None:
        self.model = trained.model.eval()
        self.metrics: Mapping[str, Any] = trained.metrics
        self.config: Mapping[str, Any] = trained.config
        self.history: Mapping[str, Any] = trained.history
        self.graph = KnownGraph.of(trained)
        self._scoring: DatedScoring | NestedScoring
        if isinstance(self.model, DatedModel):
            self._scoring = DatedScoring(self.model, self.graph.labels)
        else:
            assert isinstance(self.model, NestedModel) and isinstance(trained.held_out, NestedTriplesFactory)
            facts = distinct_rows(torch.cat([self.model.facts, trained.held_out.facts]))
            self._scoring = NestedScoring(self.model, self.graph.labels, facts)

    def predict(
        self,
        head: Any = None,
        relation: Any = None,
        tail: Any = None,
        time: Any = None,
        *,
        start: Any = None,
        end: Any = None,
        nested_relation: Any = None,
        head2: Any = None,
        relation2: Any = None,
        tail2: Any = None,
        top: int = 10,
        exclude_known: bool = False,
        propose: bool = False,
        nearest: bool = False,
        explain: bool | int = False,
        date_format: str | None = None,
    ) -> pd.DataFrame:
        """Rank the answers for the part left out, or score the statement if it is whole.

        A nested triple is ``(head, relation, tail) nested_relation (head2, relation2, tail2)``. Leave out one part, or
        one of the two facts.

        :param time: a date, a vague one such as ``1986``, or a period such as ``1986/1991``
        :param start: with ``end``, a period in place of ``time``. One that is left out is open.
        :param exclude_known: leave out answers that the graph has; for a nested question, as a whole nested triple
        :param propose: when a fact is asked for, consider facts that the graph lacks too
        :param nearest: for a time outside the timeline, use the nearest step
        :param explain: for a model with evidence, list the three training facts that weighed most, or this many
        :return: the rank, the statement's parts, its score, and whether it is known
        """
        if start is not None or end is not None:
            if time is not None:
                raise InputError("Give either a time, or a start and an end.")
            time = JOINER.join("" if bound is None else str(bound).strip() for bound in (start, end))
        given = {"head": head, "relation": relation, "tail": tail, "time": time, "nested_relation": nested_relation}
        given |= {"head2": head2, "relation2": relation2, "tail2": tail2}
        for part in (part for part, label in given.items() if label is not None and part not in self.graph.parts):
            raise InputError(f"This model's statements have no {part}. Their parts: {', '.join(self.graph.parts)}.")
        cells = np.array([["" if given[part] is None else str(given[part]) for part in self.graph.parts]], dtype=object)
        questions = Questions(cells, lambda _: "The question")
        return pd.DataFrame(self._answer(questions, top, exclude_known, propose, nearest, explain, date_format)[1])

    def predict_many(
        self,
        questions: TableSource,
        *,
        top: int = 10,
        exclude_known: bool = False,
        propose: bool = False,
        nearest: bool = False,
        explain: bool | int = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Answer each row of a file or a DataFrame, whose empty or ``?`` cells are asked for.

        :param options: the settings of :class:`~pykeen_nested.io.options.ReadOptions`
        :return: as for :meth:`predict`, after the question's number, from 1
        """
        reading = ReadOptions(**options)
        rows = read_questions(questions, self.graph.timeline is not None, reading)
        numbers, answers = self._answer(rows, top, exclude_known, propose, nearest, explain, reading.date_format)
        return pd.DataFrame({"question": numbers + 1} | answers)

    def evaluate(self, skip_unknown: bool = False, **files: Any) -> TaskResults:
        """Rank the answers in new test files. Statements that the model was trained on are counted and left out.

        :param skip_unknown: count and leave out rows with a label or a time that the model lacks, and don't refuse them
        :param files: ``triples`` and ``nested``, ``quadruples`` or ``rdf``, and the settings for reading them
        """
        return evaluate_files(self.model, self.graph, skip_unknown, **files)

    def embeddings(self, kind: str = "entities") -> pd.DataFrame:
        """The trained vectors of ``entities``, ``relations``, ``nested-relations`` or ``times``, by label."""
        return labelled_embeddings(self.model, self.graph, kind)

    def _ids(self, questions: Questions) -> Tensor:
        """The ids of the labels. A given time is zero for now."""
        ids = np.full(questions.cells.shape, ASKED)
        for column, (part, labels) in enumerate(zip(self.graph.parts, self.graph.labels, strict=True)):
            found = {"": ASKED} if QUESTION_MARK in labels.ids else {"": ASKED, QUESTION_MARK: ASKED}
            for row, label in enumerate(questions.cells[:, column]):
                try:
                    if label not in found:
                        found[label] = 0 if part == "time" else labels.require(label, part)
                except InputError as error:
                    raise InputError(f"{questions.place(row)}: {error}") from error
                ids[row, column] = found[label]
        return torch.as_tensor(ids)

    def _chunks(self, ids: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Row numbers and questions that leave the same parts out, few enough for their scores to fit the cache."""
        patterns = (ids == ASKED).long() @ 2 ** torch.arange(ids.shape[1])
        for pattern in patterns.unique():
            rows = (patterns == pattern).nonzero().flatten()
            is_asked = ids[rows[0]] == ASKED
            is_plain = self.graph.timeline is None and is_asked[NESTED_RELATION:].all()
            width = NESTED_RELATION if is_plain else ids.shape[1]
            sizes = [len(labels.texts) for labels in self.graph.labels]
            if isinstance(self._scoring, NestedScoring) and is_asked[:width].sum() > 1:
                sizes.append(len(self._scoring.facts))
            for chunk in rows.split(min(rows_per_chunk(max(sizes), ids.device), _MAX_CHUNK_ROWS)):
                yield chunk, ids[chunk, :width]

    @torch.inference_mode()
    def _answer(
        self,
        questions: Questions,
        top: int,
        exclude_known: bool,
        propose: bool,
        nearest: bool,
        explain: bool | int,
        date_format: str | None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        require_at_least(1, top=top)
        require_at_least(0, explain=explain)
        if explain and self.model.evidence is None:
            raise InputError("This model has no evidence, so no fact has a part in its scores. Train with --evidence.")
        ids = self._ids(questions)
        if self.graph.timeline is not None:
            times = read_times(self.graph, questions, ids[:, STEP] != ASKED, nearest, date_format)
            ids[:, STEP] = times.ids
        found, reasons, answered_periods = [], [], []
        for rows, chunk in self._chunks(ids):
            try:
                if isinstance(self._scoring, DatedScoring):
                    scored = self._scoring(chunk, times.at(rows), bool(explain))
                    known = known_statements(self.graph, chunk, times.at(rows))
                else:
                    scored, known = self._scoring(chunk, propose, bool(explain)), self.graph.known[chunk.shape[1]]
            except InputError as error:
                raise InputError(f"{questions.place(int(rows[0]))}: {error}") from error
            wants_periods = self.graph.has_periods and scored.columns == [STEP]
            if wants_periods:
                scored, periods = as_periods(scored, chunk, known[: None if exclude_known else 0], top)
            best = top_answers(chunk, scored, known, top, exclude_known)
            answered_periods.append(
                periods[best.questions, best.candidates] if wants_periods else torch.full((len(best.ranks), 2), ASKED)
            )
            if explain:
                count = _DEFAULT_REASONS if explain is True else min(explain, _MAX_REASONS)
                reasons.append(weightiest(scored.terms, best.questions, best.candidates, count))
            padded = torch.nn.functional.pad(best.statements, (0, ids.shape[1] - chunk.shape[1]), value=ASKED)
            found.append(best._replace(questions=rows[best.questions], statements=padded))
        best = concatenated(*found)
        order = best.questions.argsort(stable=True)
        best = Top(*(values[order] for values in best))
        columns = self._labelled(best, questions, ids, propose, torch.cat(answered_periods)[order])
        if explain:
            ordered = Reasons(*(torch.cat(parts)[order] for parts in zip(*reasons, strict=True)))
            columns |= explanation_columns(ordered, best.scores, columns, self.model.evidence.facts, self.graph)
        return best.questions.numpy(), columns

    def _labelled(self, best: Top, questions: Questions, ids: Tensor, propose: bool, periods: Tensor) -> dict[str, Any]:
        columns: dict[str, Any] = {"rank": best.ranks.numpy()}
        is_plain = self.graph.timeline is None and bool((ids[:, NESTED_RELATION:] == ASKED).all())
        for column, part in enumerate(self.graph.parts[: NESTED_RELATION if is_plain else None]):
            values, texts = best.statements[:, column].numpy(), self.graph.labels[column].texts
            # A period, or a time between steps, has no label but the question's own.
            columns[part] = questions.cells[best.questions.numpy(), column]
            has_label = (values >= 0) & (values < len(texts))
            columns[part][has_label] = texts[values[has_label]]
        if self.graph.timeline is not None:
            columns |= period_columns(self.graph.timeline, columns["time"], periods)
        columns |= {"score": best.scores.numpy(), "known": best.is_known.numpy()}
        if propose and self.graph.timeline is None and not is_plain:
            asks_for_head_fact = (ids[best.questions, :NESTED_RELATION] == ASKED).any(dim=1, keepdim=True)
            facts = best.statements[:, :3].where(
                asks_for_head_fact | (best.statements[:, 4:] < 0), best.statements[:, 4:]
            )
            heads = facts.index_fill(1, torch.tensor([1, 2]), ASKED)
            columns["new_fact"] = (find_rows(facts, rows_like(self.graph.known[3], heads)) < 0).numpy()
        return columns


def load(directory: str | os.PathLike) -> Predictor:
    """Open a model folder on the CPU."""
    return Predictor(read_model(directory))
