"""What any model of dated facts has, whatever its score."""

from abc import abstractmethod
from typing import Any

import torch
from pykeen.triples import KGInfo
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.models.statements import Scorer, StatementModel
from pykeen_nested.triples.attachment import attached_to_whole
from pykeen_nested.triples.temporal import DatedVocabulary, TemporalTriplesFactory


def drawn_steps(firsts: Tensor, lasts: Tensor) -> Tensor:
    """A uniform step of each period. Training on these is how a fact holds throughout, without being expanded."""
    return firsts + torch.randint_like(firsts, 2**62) % (lasts - firsts + 1)


class DatedModel(StatementModel):
    """Its statements are (subject, relation, object, step) rows, with a fifth column for a period's last step."""

    vocabulary: DatedVocabulary

    def _checked_factory(self, factory: KGInfo) -> TemporalTriplesFactory:
        name = type(self).__name__
        if not isinstance(factory, TemporalTriplesFactory):
            raise InputError(
                f"{name} needs dated facts, and these triples have no dates. Use a dated dataset such as ICEWS14, "
                "read a four-column file with pykeen_nested.TemporalTriplesFactory.from_path, or choose a static model."
            )
        if not factory.create_inverse_triples:
            raise InputError(f"{name} asks for subjects through inverse relations. Set create_inverse_triples=True.")
        return factory

    def predict(self, hrt_batch: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        self.vocabulary.require_same(attached_to_whole(hrt_batch, DatedVocabulary) or self.vocabulary)
        return super().predict(hrt_batch, *args, **kwargs)

    @abstractmethod
    def score_dated(self, statements: Tensor) -> Tensor:
        """The score of each row."""

    @abstractmethod
    def dated_scorer(self, side: int) -> Scorer:
        """Score all entities as the subject or the object."""

    @abstractmethod
    def time_scorer(self) -> Scorer:
        """Score all time steps."""
