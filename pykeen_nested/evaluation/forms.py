"""Rank the answers of a split, one form of question after another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor
from tqdm.auto import tqdm

from pykeen_nested.errors import InputError
from pykeen_nested.evaluation.known import KnownAnswers
from pykeen_nested.evaluation.ranking import rank
from pykeen_nested.evaluation.results import EMBEDDING, TASKS, TaskResults
from pykeen_nested.evaluation.tasks import TASKS_BY_WIDTH, Asking, askings
from pykeen_nested.models.statements import RELATION
from pykeen_nested.triples.nested import NESTED_RELATION


class Form(NamedTuple):
    """One form of question, for every row of a split."""

    asking: Asking
    statements: Tensor
    known: Tensor
    #: The relation that each row's result is filed under.
    relations: Tensor
    labels: Sequence[str] | None
    excluded: Tensor | None = None


def forms_of(
    model: Any, statements: Tensor, known: Tensor, labels: Sequence[str] | None, tasks: Sequence[str] = TASKS
) -> Iterator[Form]:
    """The forms of those tasks that apply to these statements, for one of our models."""
    for task in TASKS_BY_WIDTH[statements.shape[1]]:
        relations = statements[:, RELATION if task in ("link", "time") else NESTED_RELATION]
        for asking in askings(model, task, statements) if task in tasks else ():
            yield Form(asking, statements, known, relations, labels)


@torch.inference_mode()
def rank_forms(
    forms: Iterable[Form],
    evidence: Any = None,
    batch_size: int | None = None,
    extra_metrics: Sequence[str] = (),
    use_tqdm: bool = True,
    tqdm_kwargs: Mapping[str, Any] | None = None,
) -> TaskResults:
    """Rank the answers of every form of question. With a model's evidence, do so with it and without."""
    named = [(form.asking.task, form) for form in forms if len(form.statements)]
    if not named:
        raise InputError(
            "This model and split have no question for the chosen tasks. Choose others, or add test facts."
        )
    if evidence is not None:
        alone = [(f"{EMBEDDING}.{task}", form) for task, form in named]
        named = [(task, form._replace(asking=evidence.added_to(form.asking))) for task, form in named] + alone
    bar = {"total": sum(len(form.statements) for _, form in named), "unit": "question", "unit_scale": True}
    with tqdm(**bar | {"disable": not use_tqdm} | dict(tqdm_kwargs or {})) as progress:
        ranks = pd.concat([_rank_form(*entry, batch_size, progress) for entry in named], ignore_index=True)
    return TaskResults(ranks, extra_metrics)


def _rank_form(task: str, form: Form, batch_size: int | None, progress: tqdm) -> pd.DataFrame:
    asking, asked = form.asking, form.asking.hide(form.statements)
    known = KnownAnswers(asking, form.known, asked.questions)
    options = {"excluded": form.excluded, "chunk_rows": batch_size, "progress": progress.update}
    ranks = rank(asking.scorer(), asked, known, asking.num_candidates, **options)
    relations = form.relations.cpu().numpy()
    return pd.DataFrame(
        {
            "task": pd.Categorical([task], TaskResults.task_names).repeat(len(relations)),
            "side": pd.Categorical([asking.side], ["head", "tail", "both"]).repeat(len(relations)),
            "relation": relations if form.labels is None else pd.Categorical.from_codes(relations, form.labels),
        }
        | {name: values.cpu().numpy() for name, values in ranks._asdict().items()}
    )
