"""The test that every model must pass, ours and plug-ins alike."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

from pykeen_nested.datasets import NestedExample, TemporalExample
from pykeen_nested.evaluation.tasks import TASKS_BY_WIDTH, Asking, askings
from pykeen_nested.models import MODELS, model_name
from pykeen_nested.models.dated import DatedModel
from pykeen_nested.models.statements import HEAD, TAIL
from pykeen_nested.storage.model import TrainedModel, read_model, write_model
from pykeen_nested.training.loop import QueryTrainingLoop

_ROWS = 7


def _require_close(one: Tensor, other: Tensor, fault: str) -> None:
    torch.testing.assert_close(one, other, rtol=1e-3, atol=1e-4, msg=lambda details: f"{fault}\n{details}")


def _forms(model: Any, testing: Any) -> Iterator[tuple[Asking, Tensor]]:
    for rows in testing.statement_tables():
        for task in TASKS_BY_WIDTH[rows.shape[1]]:
            yield from ((asking, rows[:_ROWS]) for asking in askings(model, task, rows[:_ROWS]))


def _whole_score(model: Any, asking: Asking) -> Callable[[Tensor], Tensor] | None:
    """How a task scores one statement. A model with inverse relations may have a score of its own for heads."""
    if asking.side == "head" and asking.task != "triple" and model.use_inverse_triples:
        return None
    if asking.task == "conditional":
        return partial(model.score_conditional, column=asking.columns[0])
    if isinstance(model, DatedModel):
        return model.score_dated
    return model.score_nested if asking.task == "triple" else model.score_facts


def _check_form(model: Any, asking: Asking, rows: Tensor) -> Tensor:
    name, scorer, (questions, answers) = f"{asking.task}, {asking.side}", asking.scorer(), asking.hide(rows)
    scores = scorer(questions)
    if scores.shape != (len(rows), asking.num_candidates) or not scores.isfinite().all():
        raise AssertionError(f"{name}: scores must be finite, with a row for a question and a column for a candidate.")
    _require_close(scorer(questions), scores, f"{name}: scores change from call to call in evaluation mode.")
    _require_close(scorer(rows), scores, f"{name}: scores depend on the true answer, which a scorer must ignore.")
    alone = torch.cat([scorer(question) for question in questions.split(1)])
    _require_close(alone, scores, f"{name}: a question's scores depend on the others in its batch.")
    if whole := _whole_score(model, asking):
        for kind, candidates in (("the true answer", answers), ("a rival", (answers + 1) % asking.num_candidates)):
            fault = f"{name}: {kind} scores differently as a whole statement than among the candidates."
            _require_close(whole(asking.fill(questions, candidates)), scores[range(len(rows)), candidates], fault)
    return scores


def check_model(model: Any, **model_kwargs: Any) -> None:
    """Train a model briefly on a small example, and raise an ``AssertionError`` that names its first fault.

    :param model: a name, or a class. One that is not registered cannot be saved, so that check is then left out.
    :param model_kwargs: its settings; small sizes keep this quick
    """
    model_cls = MODELS[model_name(model)] if isinstance(model, str) else model
    dataset = (TemporalExample if issubclass(model_cls, DatedModel) else NestedExample)(size=12)
    model = model_cls(triples_factory=dataset.training, random_seed=0, **model_kwargs)
    loop = QueryTrainingLoop(model=model, triples_factory=dataset.training, optimizer="rowadagrad", min_steps=4)
    loop.train(dataset.training, num_epochs=1, use_tqdm=False)
    before = {name: weight.clone() for name, weight in model.named_parameters() if weight.requires_grad}
    losses = loop.train(dataset.training, num_epochs=4, use_tqdm=False, continue_training=True)
    if idle := [name for name, weight in before.items() if torch.equal(weight, model.get_parameter(name))]:
        raise AssertionError(f"Training does not change these weights: {', '.join(idle)}.")
    if not losses or losses[-1] >= losses[0]:
        raise AssertionError(f"The loss does not fall: {losses}.")

    with torch.no_grad():
        scores = [_check_form(model.eval(), *form) for form in _forms(model, dataset.testing)]
        triples = dataset.testing.mapped_triples[:_ROWS]
        for side, target in ((HEAD, "head"), (TAIL, "tail")):
            fault = f"PyKEEN's scores of each {target} are not our evaluator's."
            _require_close(model.predict(triples, target), scores[side // 2], fault)
        copies = {"pickling": pickle.loads(pickle.dumps(model))}
        if model_cls in MODELS.values():
            with tempfile.TemporaryDirectory() as folder:
                write_model(TrainedModel.of(model, dataset.training), folder)
                copies["saving"] = read_model(folder).model
        for way, copy in copies.items():
            for (asking, rows), expected in zip(_forms(copy, dataset.testing), scores, strict=True):
                _require_close(asking.scorer()(rows), expected, f"{asking.task}: scores change after {way}.")
