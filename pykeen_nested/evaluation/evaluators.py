"""The ``nested`` and ``temporal`` evaluators."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import pandas as pd
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import Model
from pykeen.triples.triples_factory import restrict_triples
from torch import Tensor
from tqdm.auto import tqdm

from pykeen_nested.errors import InputError, choose
from pykeen_nested.evaluation.ranking import rank
from pykeen_nested.evaluation.results import TASKS, TaskResults
from pykeen_nested.evaluation.tasks import Form, conditional_forms, link_forms, time_forms, triple_forms
from pykeen_nested.models.base import QueryModel
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.temporal import TemporalModel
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

LinkForms = Callable[..., Iterator[Form]]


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
    def _forms(self, model: Model, triples: Tensor, filters: Sequence[Tensor], link: LinkForms) -> Iterable[Form]:
        """Every form of question. ``filters`` are the factories' own tensors, and include ``triples``."""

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
            is_excluded = torch.ones(model.num_entities, dtype=torch.bool, device=device)
            is_excluded[list(restrict_entities_to)] = False
            excluded = is_excluded.nonzero().flatten()
        link = partial(
            link_forms,
            model,
            restrict_triples(mapped_triples, restrict_entities_to, restrict_relations_to).to(device),
            _union(filters, mapped_triples).to(device),
            targets=[choose({"head": "head", "tail": "tail"}, target, "target") for target in targets],
            excluded=excluded,
            slice_size=slice_size or self.slice_size,
        )
        batch_size = (
            batch_size or self.batch_size or (None if isinstance(model, QueryModel) else _STOCK_MODEL_BATCH_SIZE)
        )
        forms = (form for form in self._forms(model, mapped_triples, filters, link) if form.task in self.tasks)
        return rank_forms(
            forms, batch_size, self._extra_metrics, use_tqdm, {"desc": f"Evaluating on {device}", **(tqdm_kwargs or {})}
        )


@torch.inference_mode()
def rank_forms(
    forms: Iterable[Form],
    batch_size: int | None = None,
    extra_metrics: Sequence[str] = (),
    use_tqdm: bool = True,
    tqdm_kwargs: Mapping[str, Any] | None = None,
) -> TaskResults:
    """Rank the answers of every form of question."""
    forms = [form for form in forms if len(form.relations)]
    if not forms:
        raise InputError(
            "This model and split have no question for the chosen tasks. Choose others, or add test facts."
        )
    bar = {"total": sum(len(form.relations) for form in forms), "unit": "question", "unit_scale": True}
    with tqdm(**bar | {"disable": not use_tqdm} | dict(tqdm_kwargs or {})) as progress:
        ranks = pd.concat([_rank_form(form, batch_size, progress) for form in forms], ignore_index=True)
    return TaskResults(ranks.astype({"task": pd.CategoricalDtype(TASKS), "side": "category"}), extra_metrics)


def _union(parts: Sequence[Tensor], like: Tensor) -> Tensor:
    return torch.cat([like[:0], *(part.to(like.device) for part in parts)])


def _rank_form(form: Form, batch_size: int | None, progress: tqdm) -> pd.DataFrame:
    options = {"excluded": form.excluded, "chunk_rows": batch_size, "progress": progress.update}
    ranks = rank(form.scorer(), form.asked, form.known, form.num_candidates, **options)
    relations = form.relations.cpu().numpy()
    return pd.DataFrame(
        {
            "task": form.task,
            "side": form.side,
            "relation": relations if form.labels is None else pd.Categorical.from_codes(relations, form.labels),
        }
        | {name: values.cpu().numpy() for name, values in ranks._asdict().items()}
    )


class NestedEvaluator(TaskEvaluator):
    """Ranks entities (``link``), facts (``triple``), and entities given another fact (``conditional``)."""

    all_tasks = ("link", "triple", "conditional")

    def _forms(self, model: Model, triples: Tensor, filters: Sequence[Tensor], link: LinkForms) -> Iterator[Form]:
        if isinstance(model, TemporalModel):
            raise InputError('This model has dated facts, not nested ones. Use evaluator="temporal".')
        split = attached(triples, NestedSplit)
        splits = [other for tensor in filters if (other := attached(tensor, NestedSplit))]
        if split is not None and any(other[1:] != split[1:] for other in splits):
            raise InputError(
                "The splits have different vocabularies, so their ids do not match. Read the files together, with "
                "NestedTriplesFactory.from_paths(training, validation, testing), or split one factory."
            )
        yield from link(labels=None if split is None else labels_in_order(split.relation_to_id))
        if not (isinstance(model, NestedModel) and model.answers_nested) or self.tasks == ["link"]:
            return
        if split is None:
            raise InputError("These triples come without nested ones. " + _LOST_ATTACHMENT.format(what="nested split"))
        nested = split.nested_triples.to(model.device)
        known = _union([other.nested_triples for other in splits], nested)
        for forms in (triple_forms, conditional_forms):
            yield from forms(model, nested, known, labels_in_order(split.nested_relation_to_id))


class TemporalEvaluator(TaskEvaluator):
    """Ranks entities at a time step (``link``), and the time steps of a fact (``time``)."""

    all_tasks = ("link", "time")

    def _forms(self, model: Model, triples: Tensor, filters: Sequence[Tensor], link: LinkForms) -> Iterator[Form]:
        vocabulary = attached(triples, DatedVocabulary)
        if vocabulary is None:
            if isinstance(model, TemporalModel):
                raise InputError("These triples come without dates. " + _LOST_ATTACHMENT.format(what="timeline"))
            yield from link(labels=None)
            return
        others = [attached(tensor, DatedVocabulary) or vocabulary for tensor in filters]
        vocabulary.require_same(*others, model.vocabulary if isinstance(model, TemporalModel) else vocabulary)
        relations = vocabulary.pairs[:, 0].to(model.device)
        for form in link(labels=vocabulary.relations):
            yield form._replace(relations=relations[form.relations])
        if isinstance(model, TemporalModel) and "time" in self.tasks:
            asked, known = (vocabulary.quadruples(rows.cpu()) for rows in (triples, _union(filters, triples)))
            yield from time_forms(model, asked.to(model.device), known.to(model.device))
