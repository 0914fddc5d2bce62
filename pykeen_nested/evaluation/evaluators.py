"""The ``nested`` and ``temporal`` evaluators."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import Model
from pykeen.triples.triples_factory import restrict_triples
from torch import Tensor

from pykeen_nested.errors import InputError, choose
from pykeen_nested.evaluation.forms import Form, forms_of, rank_forms
from pykeen_nested.evaluation.results import TaskResults
from pykeen_nested.evaluation.tasks import stock_link_askings
from pykeen_nested.models.dated import DatedModel
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.statements import RELATION, StatementModel
from pykeen_nested.triples.attachment import attached
from pykeen_nested.triples.base import labels_in_order
from pykeen_nested.triples.nested import NestedSplit
from pykeen_nested.triples.temporal import DatedVocabulary

# Other models may build a row for every (question, candidate) pair.
_STOCK_MODEL_BATCH_SIZE = 32
_LOST_ATTACHMENT = (
    "Pass a factory's own mapped_triples: slicing, cloning or moving that tensor drops the {what} that it carries. "
    "To evaluate on fewer triples, use factory.clone_and_exchange_triples(...)."
)


class TaskEvaluator(RankBasedEvaluator):
    """Ranks the answers of several tasks. PyKEEN's batch-by-batch methods still work, for ``link`` alone."""

    metric_result_cls = TaskResults  # type: ignore[assignment]
    all_tasks: ClassVar[Sequence[str]]

    def __init__(self, tasks: Sequence[str] | str | None = None, **kwargs: Any) -> None:
        """Evaluate the given tasks; by default, all that the model can answer.

        :param kwargs: passed to :class:`pykeen.evaluation.RankBasedEvaluator`; its ``metrics`` join the headline ones
        """
        kwargs["add_defaults"] = False
        super().__init__(**kwargs)
        self._extra_metrics = [metric.key for metric in self.metrics] if kwargs.get("metrics") else []
        choices = {task: task for task in self.all_tasks}
        self.tasks = [
            choose(choices, task, "task") for task in ([tasks] if isinstance(tasks, str) else tasks or choices)
        ]

    @abstractmethod
    def _forms(
        self, model: Model, triples: Tensor, filters: Sequence[Tensor], links: Tensor, slice_size: int | None
    ) -> Iterator[Form]:
        """The forms of the chosen tasks.

        :param filters: the factories' own tensors, which include ``triples``
        :param links: those of the triples that ``link`` asks about
        """

    def _link_forms(
        self,
        model: Model,
        links: Tensor,
        filters: Sequence[Tensor],
        labels: Sequence[str] | None,
        slice_size: int | None,
    ) -> Iterator[Form]:
        if "link" not in self.tasks:
            return
        links, known = links.to(model.device), _union(filters, links).to(model.device)
        if isinstance(model, StatementModel):
            yield from forms_of(model, links, known, labels)
        else:
            for asking in stock_link_askings(model, slice_size):
                yield Form(asking, links, known, links[:, RELATION], labels)

    def evaluate(  # type: ignore[override]
        self,
        model: Model,
        mapped_triples: Tensor,
        batch_size: int | None = None,
        slice_size: int | None = None,
        device: torch.device | None = None,
        use_tqdm: bool = True,
        tqdm_kwargs: Mapping[str, Any] | None = None,
        restrict_entities_to: Collection[int] | None = None,
        restrict_relations_to: Collection[int] | None = None,
        do_time_consuming_checks: bool = True,
        additional_filter_triples: Tensor | list[Tensor] | None = None,
        pre_filtered_triples: bool = True,
        targets: Collection[str] = ("head", "tail"),
    ) -> TaskResults:
        """Evaluate as :meth:`pykeen.evaluation.Evaluator.evaluate` does. Restrictions and targets apply to ``link``."""
        device = device or model.device
        model = model.to(device).eval()
        extra = [] if additional_filter_triples is None else additional_filter_triples
        filters = [mapped_triples, *([extra] if isinstance(extra, Tensor) else extra)] if self.filtered else []
        excluded = None
        if restrict_entities_to is not None:
            excluded = torch.ones(model.num_entities, dtype=torch.bool, device=device)
            excluded[list(restrict_entities_to)] = False
        sides = [choose({"head": "head", "tail": "tail"}, target, "target") for target in targets]
        links = restrict_triples(mapped_triples, restrict_entities_to, restrict_relations_to)
        forms = (
            form._replace(excluded=excluded) if form.asking.task == "link" else form
            for form in self._forms(model, mapped_triples, filters, links, slice_size or self.slice_size)
            if form.asking.task != "link" or form.asking.side in sides
        )
        is_ours = isinstance(model, StatementModel)
        batch_size = batch_size or self.batch_size or (None if is_ours else _STOCK_MODEL_BATCH_SIZE)
        bar = {"desc": f"Evaluating on {device}", **(tqdm_kwargs or {})}
        results = rank_forms(forms, getattr(model, "evidence", None), batch_size, self._extra_metrics, use_tqdm, bar)
        results.run = {"parameters": model.num_parameters, "seed": torch.initial_seed()}
        return results


def _union(parts: Sequence[Tensor], like: Tensor) -> Tensor:
    return torch.cat([like[:0], *(part.to(like.device) for part in parts)])


class NestedEvaluator(TaskEvaluator):
    """Ranks entities (``link``), facts (``triple``), and entities given another fact (``conditional``)."""

    all_tasks = ("link", "triple", "conditional")

    def _forms(
        self, model: Model, triples: Tensor, filters: Sequence[Tensor], links: Tensor, slice_size: int | None
    ) -> Iterator[Form]:
        if isinstance(model, DatedModel):
            raise InputError('This model has dated facts, not nested ones. Use evaluator="temporal".')
        split = attached(triples, NestedSplit)
        splits = [other for tensor in filters if (other := attached(tensor, NestedSplit))]
        if split is not None and any(other[1:] != split[1:] for other in splits):
            raise InputError(
                "The splits have different vocabularies, so their ids do not match. Read the files together, with "
                "NestedTriplesFactory.from_paths(training, validation, testing), or split one factory."
            )
        yield from self._link_forms(model, links, filters, split and labels_in_order(split.relation_to_id), slice_size)
        if not (isinstance(model, NestedModel) and model.answers_nested) or self.tasks == ["link"]:
            return
        if split is None:
            raise InputError("These triples come without nested ones. " + _LOST_ATTACHMENT.format(what="nested split"))
        nested = split.nested_triples.to(model.device)
        known = _union([other.nested_triples for other in splits], nested)
        yield from forms_of(model, nested, known, labels_in_order(split.nested_relation_to_id), self.tasks)


class TemporalEvaluator(TaskEvaluator):
    """Ranks entities at a time step (``link``), and the time steps of a fact (``time``)."""

    all_tasks = ("link", "time")

    def _forms(
        self, model: Model, triples: Tensor, filters: Sequence[Tensor], links: Tensor, slice_size: int | None
    ) -> Iterator[Form]:
        vocabulary = attached(triples, DatedVocabulary)
        if vocabulary is None:
            if isinstance(model, DatedModel):
                raise InputError("These triples come without dates. " + _LOST_ATTACHMENT.format(what="timeline"))
            yield from self._link_forms(model, links, filters, None, slice_size)
            return
        others = [attached(tensor, DatedVocabulary) or vocabulary for tensor in filters]
        vocabulary.require_same(*others, model.vocabulary if isinstance(model, DatedModel) else vocabulary)
        if not isinstance(model, DatedModel):
            relations = vocabulary.pairs[:, 0].to(model.device)
            for form in self._link_forms(model, links, filters, vocabulary.relations, slice_size):
                yield form._replace(relations=relations[form.relations])
            return
        known = vocabulary.quadruples(_union(filters, triples).cpu()).to(model.device)
        for task, rows in (("link", links), ("time", triples)):
            if task in self.tasks:
                asked = vocabulary.quadruples(rows.cpu()).to(model.device)
                yield from forms_of(model, asked, known, vocabulary.relations, [task])
