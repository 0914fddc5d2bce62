"""What the nested and the temporal factory share."""

import copy
import pathlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, MutableMapping
from typing import Any, NoReturn, Self

from pykeen.triples import CoreTriplesFactory, TriplesFactory
from torch import Tensor

from pykeen_nested.errors import InputError
from pykeen_nested.triples.attachment import attach


def number_labels(labels: Iterable[str]) -> dict[str, int]:
    """Give each label its position as its id."""
    return {label: position for position, label in enumerate(labels)}


def labels_in_order(label_to_id: Any) -> list[str]:
    """The labels, by ascending id."""
    return sorted(label_to_id, key=label_to_id.__getitem__)


def statement_tables(factory: CoreTriplesFactory) -> list[Tensor]:
    """A factory's base triples or dated facts, and then its nested triples, if it can have any."""
    return factory.statement_tables() if isinstance(factory, ExtendedTriplesFactory) else [factory.mapped_triples]


class ExtendedTriplesFactory(TriplesFactory, ABC):
    """A factory that holds more than its triples, and keeps it through PyKEEN's own operations."""

    @abstractmethod
    def _attachment(self) -> object:
        """What an evaluator needs of this split, besides its triples."""

    @abstractmethod
    def _extra_state(self) -> dict[str, Any]:
        """The constructor's arguments, other than the triples, the entities, the inverse flag and the metadata."""

    @abstractmethod
    def split(self, ratios: Any = 0.8, *, limit: int | None = None, **kwargs: Any) -> list[Self]:
        """Split the facts, training first, with about ``limit`` rows of each kind in a held-out part at most."""

    @abstractmethod
    def statement_tables(self) -> list[Tensor]:
        """The rows of each level."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Counts of what this factory holds."""

    def _replace(self, **attributes: Any) -> Self:
        """A copy with some attributes changed, which shares the labels instead of indexing them again."""
        clone = copy.copy(self)
        vars(clone).update(attributes)
        clone.num_relations = clone.real_num_relations * (2 if clone.create_inverse_triples else 1)
        clone.mapped_triples = attach(clone.mapped_triples, clone._attachment())
        return clone

    def clone_and_exchange_triples(
        self,
        mapped_triples: Tensor,
        extra_metadata: dict[str, Any] | None = None,
        keep_metadata: bool = True,
        create_inverse_triples: bool | None = None,
    ) -> Self:
        inverse = self.create_inverse_triples if create_inverse_triples is None else create_inverse_triples
        metadata = {**(extra_metadata or {}), **(self.metadata if keep_metadata else {})}
        return self._replace(mapped_triples=mapped_triples, create_inverse_triples=inverse, metadata=metadata)

    def without_facts(self) -> Self:
        """The same vocabulary, with no rows."""
        return self._replace(mapped_triples=self.mapped_triples[:0], create_inverse_triples=False)

    def _refuse_inductive_split(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError("These models learn a vector for each entity, so they have no inductive split. Use split().")

    split_semi_inductive = split_fully_inductive = _refuse_inductive_split

    def _get_binary_state(self) -> dict[str, Any]:
        # PyKEEN's own label files turn "NA" into NaN and "1" into an integer.
        return {
            "entity_to_id": self.entity_to_id,
            "create_inverse_triples": self.create_inverse_triples,
            "metadata": self.metadata,
            **self._extra_state(),
        }

    @classmethod
    def _from_path_binary(cls, path: pathlib.Path) -> MutableMapping[str, Any]:
        return CoreTriplesFactory._from_path_binary(path)
