"""Datasets that keep their nested facts or their dates through PyKEEN's own operations."""

import json
import pathlib
from collections.abc import Mapping
from typing import Any, NoReturn

import torch
from pykeen.constants import PYKEEN_DATASETS
from pykeen.datasets import Dataset, EagerDataset
from pykeen.triples import TriplesFactory
from pykeen.typing import TorchRandomHint

from pykeen_nested.errors import InputError
from pykeen_nested.triples.augmentation import augmented
from pykeen_nested.triples.base import ExtendedTriplesFactory, number_labels
from pykeen_nested.triples.nested import NestedTriplesFactory
from pykeen_nested.triples.rows import distinct_rows, facts_of, find_rows
from pykeen_nested.triples.temporal import TemporalTriplesFactory


class ExtendedDataset(Dataset):
    """Three splits with one vocabulary."""

    # PyKEEN declares these as its base factory; here they are of the subclass's own kind.
    training: Any
    validation: Any
    testing: Any

    def __init__(
        self,
        training: ExtendedTriplesFactory,
        validation: ExtendedTriplesFactory | None,
        testing: ExtendedTriplesFactory,
        *,
        augment: bool | float = False,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        """With ``augment``, or a confidence, the training split gets augmented triples that are found in it alone."""
        self.augment, self.metadata = augment, metadata
        self.training, self.validation, self.testing = augmented(training, augment), validation, testing

    def flattened(self) -> Dataset:
        """The nested triples as plain ones, whose entities are all the training facts.

        On this, the ``link`` task of any stock model is our ``triple`` task.
        """
        if not isinstance(self.training, NestedTriplesFactory) or not len(self.training.nested_triples):
            raise InputError("There are no nested triples to flatten.")
        splits = [factory.nested_triples for factory in self._tup()]
        facts = distinct_rows(torch.cat([self.training.facts, facts_of(torch.cat(splits))]))
        entities, relations = self.training.entity_id_to_label, self.training.relation_id_to_label
        labels = [
            json.dumps([entities[h], relations[r], entities[t]], ensure_ascii=False) for h, r, t in facts.tolist()
        ]
        flat = [torch.column_stack([find_rows(x[:, :3], facts), x[:, 3], find_rows(x[:, 4:], facts)]) for x in splits]
        vocabulary = number_labels(labels), self.training.nested_relation_to_id
        return EagerDataset(*(TriplesFactory(rows, *vocabulary) for rows in flat))

    def merged(self) -> Any:
        return self.training.merge(*self._tup()[1:])

    def summary(self) -> dict[str, Any]:
        """Counts over all splits."""
        return self.merged().summary()

    def to_directory_binary(self, path: str | pathlib.Path) -> None:
        # PyKEEN's cache by name would outlive changes to the files, and resets the inverse flag.
        if not (pathlib.Path(path).is_relative_to(PYKEEN_DATASETS) and pathlib.Path(path).parent.name == "cache"):
            super().to_directory_binary(path)

    def remix(self, random_state: TorchRandomHint = None, **kwargs: Any) -> ExtendedDataset:
        sizes = [factory.num_triples for factory in self._tup()]
        ratios = [size / sum(sizes) for size in sizes]
        training, testing, *validation = self.merged().split(ratios, random_state=random_state, **kwargs)
        family = TemporalDataset if isinstance(training, TemporalTriplesFactory) else NestedDataset
        return family(training, next(iter(validation), None), testing, augment=self.augment)

    def _refuse_plain_copy(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(
            "This would lose the nested facts or the dates, or leak them between splits. "
            "Use new_with_restriction() on the factories, or evaluation_entity_whitelist in the pipeline."
        )

    restrict = deteriorate = _refuse_plain_copy


class NestedDataset(ExtendedDataset):
    """Splits of base and nested triples."""

    triples_factory_cls = NestedTriplesFactory


class TemporalDataset(ExtendedDataset):
    """Splits of dated facts. Training always has inverse triples, which the temporal models need."""

    triples_factory_cls = TemporalTriplesFactory

    def static(self, create_inverse_triples: bool = False) -> Dataset:
        """The same splits without dates, for time-blind baselines. A triple of several dates can be in several."""
        validation = None if self.validation is None else self.validation.static()
        return EagerDataset(self.training.static(create_inverse_triples), self.testing.static(), validation)
