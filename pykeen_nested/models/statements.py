"""What the loop, the evaluators, the evidence and the predictor ask of any model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from inspect import signature
from typing import Any, Self

import torch
from pykeen.models import _NewAbstractModel
from pykeen.triples import CoreTriplesFactory, KGInfo
from torch import Tensor

from pykeen_nested.models.plugins import note_definition
from pykeen_nested.nn.representations import RowTable
from pykeen_nested.nn.sampling import EntitySampler

#: Takes statements as rows of the factory's ids, and scores every candidate for the part asked for, which it ignores.
Scorer = Callable[[Tensor], Tensor]
HEAD, RELATION, TAIL, STEP = 0, 1, 2, 3
_NOT_SETTINGS = ("loss", "regularizer", "random_seed")


class StatementModel(_NewAbstractModel, ABC):
    """A model that gives scorers for questions, and a loss for a batch of triples."""

    #: The constructor's plain arguments, which rebuild this model.
    settings: dict[str, Any]
    #: Votes from the training graph, which :func:`pykeen_nested.add_evidence` fits.
    evidence: Any = None
    #: Whether a batch shares its wrong answers, or each row has its own.
    shared_negatives = True

    def __new__(cls, **kwargs: Any) -> Self:
        model = super().__new__(cls)
        defaults = {name: parameter.default for name, parameter in signature(cls.__init__).parameters.items()}
        vars(model)["settings"] = {
            name: value
            for name, value in (defaults | kwargs).items()
            if isinstance(value, int | float | str | list | tuple) and name not in _NOT_SETTINGS
        }
        return model

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        note_definition(cls)

    def _prepare_sampling(self, factory: KGInfo, num_negatives: int, power: float) -> Tensor:
        """Set up the draws of wrong entities, and give each entity's frequency."""
        triples = factory.mapped_triples if isinstance(factory, CoreTriplesFactory) else torch.empty(0, 3).long()
        self.num_negatives = num_negatives
        self.num_training_rows = len(triples) * (2 if self.use_inverse_triples else 1)
        frequencies = triples[:, ::2].flatten().bincount(minlength=self.num_entities)
        self.entity_sampler = EntitySampler(frequencies, num_negatives, power)
        return frequencies

    def _reset_parameters_(self) -> None:
        super()._reset_parameters_()
        self.evidence = None

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.settings.items())

    def own_relation_ids(self, relations: Tensor) -> Tensor:
        """The factory's relation ids as the model numbers them: with inverse triples, ``2 r`` and ``2 r + 1``."""
        return relations * 2 if self.use_inverse_triples else relations

    def sparse_tables(self) -> list[RowTable]:
        """The tables of which a training step reads only a few rows."""
        return []

    @abstractmethod
    def link_loss(self, triples: Tensor) -> Tensor:
        """The loss of triples, in the model's ids, against one shared sample of entities.

        This and :meth:`side_loss` give only this process's part, so that the parts of a team add up to the whole.
        """

    def side_loss(self, batch_size: int) -> Tensor | float:
        """What a training step of this many triples adds to their loss."""
        return 0.0

    @abstractmethod
    def link_scorer(self, side: int) -> Scorer:
        """Score all entities as the head or the tail."""
