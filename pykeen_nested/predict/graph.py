"""What a trained model knows of its graph: the labels in each column of a statement, and the true statements."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from pykeen_nested.io.headers import QUADRUPLE
from pykeen_nested.models.statements import STEP
from pykeen_nested.predict.labels import Labels
from pykeen_nested.predict.questions import NESTED_PARTS
from pykeen_nested.storage.model import TrainedModel
from pykeen_nested.triples.base import labels_in_order
from pykeen_nested.triples.nested import NESTED_RELATION
from pykeen_nested.triples.rows import facts_of
from pykeen_nested.triples.temporal import TemporalTriplesFactory
from pykeen_nested.triples.timeline import Timeline


def _by_column(*parts: Tensor) -> Tensor:
    """The rows together, laid out so that a scan of one column is fast."""
    return torch.cat(parts).T.contiguous().T


@dataclass(frozen=True)
class KnownGraph:
    parts: tuple[str, ...]
    labels: tuple[Labels, ...]
    #: The statements that the model was trained on, and all true ones, by their number of parts. A period is one.
    trained: dict[int, Tensor]
    known: dict[int, Tensor]
    timeline: Timeline | None = None

    @classmethod
    def of(cls, source: TrainedModel) -> KnownGraph:
        training, held_out, model = source.training, source.held_out, source.model
        return (_dated if isinstance(training, TemporalTriplesFactory) else _nested)(training, held_out, model)

    @property
    def has_periods(self) -> bool:
        return self.timeline is not None and self.known[len(QUADRUPLE)].shape[1] > len(QUADRUPLE)

    def words(self, statement: Tensor) -> list[str]:
        """The labels of one statement."""
        if self.timeline is not None and len(statement) > len(self.labels):
            return [*self.words(statement[:STEP]), self.timeline.label(*statement[STEP:].tolist())]
        return [labels.texts[i] for labels, i in zip(self.labels, statement.tolist(), strict=False)]


def _covered(rows: Tensor, num_steps: int) -> Tensor:
    """The steps at which any of the facts holds."""
    begun, ended = (steps.bincount(minlength=num_steps + 1) for steps in (rows[:, STEP], rows[:, -1] + 1))
    return (begun - ended).cumsum(0).nonzero()


def _dated(training: Any, held_out: Any, model: Any) -> KnownGraph:
    rows, vocabulary = training.quadruples, training.vocabulary
    entities = Labels("entity", vocabulary.entities, rows[:, [0, 2]])
    relations = Labels("relation", vocabulary.relations, rows[:, 1])
    labels = (
        entities,
        relations,
        entities,
        Labels("time", vocabulary.timeline.labels, _covered(rows, len(vocabulary.timeline))),
    )
    return KnownGraph(QUADRUPLE, labels, {4: rows}, {4: _by_column(rows, held_out.quadruples)}, vocabulary.timeline)


def _nested(training: Any, held_out: Any, model: Any) -> KnownGraph:
    nested = training.nested_triples[: None if model.answers_nested else 0]
    augmented = training.augmented_triples[: None if model.augmented_weight else 0]
    facts = torch.cat([training.mapped_triples, facts_of(nested), augmented])
    entities = Labels("entity", labels_in_order(training.entity_to_id), facts[:, ::2])
    fact = entities, Labels("relation", labels_in_order(training.relation_to_id), facts[:, 1]), entities
    links = Labels("nested relation", labels_in_order(training.nested_relation_to_id), nested[:, NESTED_RELATION])
    known = {
        3: _by_column(training.mapped_triples, held_out.mapped_triples),
        7: _by_column(training.nested_triples, held_out.nested_triples),
    }
    return KnownGraph(NESTED_PARTS, (*fact, links, *fact), {3: training.mapped_triples, 7: nested}, known)
