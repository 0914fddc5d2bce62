"""What makes a figure with evidence believable."""

import pandas as pd
import pytest
import torch

import pykeen_nested
from pykeen_nested import NestedTriplesFactory, Predictor, TemporalTriplesFactory
from pykeen_nested.datasets.base import ExtendedDataset
from pykeen_nested.evaluation.forms import forms_of, rank_forms
from pykeen_nested.evaluation.tasks import askings
from pykeen_nested.evidence import hearing
from pykeen_nested.evidence.fitting import SCALES, validation_mrr
from pykeen_nested.storage import TrainedModel
from tests.helpers import QUIET, same_weights

SMALL = {"epochs": 3, "model_kwargs": {"embedding_dim": 8}, **QUIET}
QUICK = {"max_questions": 600, "shortlist": 5}
FIXED = QUICK | {"scales": dict.fromkeys(("link", "time", "triple", "conditional"), 2.0)}


@pytest.fixture(scope="module", params=["nested_data", "dated_data"])
def run(request):
    dataset = request.getfixturevalue(request.param)
    result = pykeen_nested.pipeline(dataset=dataset, evidence=FIXED, **SMALL)
    # Where a saved model answers.
    result.model.cpu()
    return dataset, result


def tables(model):
    return torch.cat([votes.table for votes in model.evidence.weights.values()])


def held_out(dataset, model, task):
    return dataset.testing.statement_tables()[task in ("triple", "conditional")]


def test_held_out_rows_change_no_fitted_weight(run):
    dataset, result = run
    swapped = {"training": dataset.training, "validation": dataset.testing, "testing": dataset.validation}
    other = pykeen_nested.pipeline(**swapped, evidence=QUICK, **SMALL).model
    assert same_weights(result.model, other) and torch.equal(tables(result.model), tables(other))
    assert tables(other).count_nonzero() > 1000


def test_the_order_of_rows_changes_no_vote(run):
    dataset, result = run
    model, triples = result.model, dataset.training.mapped_triples
    shuffled = hearing.Evidence(dataset.training.clone_and_exchange_triples(triples.flip(0)), model.evidence.plans, 5)
    assert all(map(torch.equal, shuffled.facts, model.evidence.facts, strict=True))


def test_scoring_is_blind_to_the_answer(run):
    """Statements that differ only in their answer get one row of scores, and a low answer gets no hearing."""
    dataset, result = run
    model, unheard = result.model, 0
    for task in model.evidence.weights:
        rows = held_out(dataset, model, task)
        for asking in askings(model, task, rows):
            questions, answers = asking.hide(rows)
            with torch.no_grad():
                alone, scores = (way.scorer()(questions) for way in (asking, model.evidence.added_to(asking)))
                rivals = asking.fill(questions, (answers + 1) % asking.num_candidates)
                assert torch.equal(model.evidence.added_to(asking).scorer()(asking.hide(rivals).questions), scores)
                assert torch.equal(model.evidence.added_to(asking).scorer()(rows), scores) or task == "time"
            unheard += int((scores == alone)[range(len(rows)), answers].sum())
            assert (scores != alone).any()
    assert unheard > 0


def random_dataset(is_dated):
    def labels(prefix, bound, size=3000):
        return [f"{prefix}{i}" for i in torch.randint(bound, (size,)).tolist()]

    facts = pd.DataFrame({"head": labels("e", 150), "relation": labels("r", 4), "tail": labels("e", 150)})
    if is_dated:
        whole = TemporalTriplesFactory.from_path(facts.assign(time=labels("", 60)))
    else:
        first, second = (facts.sample(1200, random_state=seed).reset_index(drop=True) for seed in (0, 1))
        links = pd.concat([first.add_suffix("1"), second.add_suffix("2")], axis=1).assign(nested=labels("n", 2, 1200))
        whole = NestedTriplesFactory.from_path(facts, links)
    return ExtendedDataset(*whole.split([0.6, 0.2, 0.2], random_state=0))


@pytest.mark.parametrize("is_dated", [False, True])
def test_random_facts_stay_at_chance(is_dated):
    result = pykeen_nested.pipeline(dataset=random_dataset(is_dated), evidence=FIXED | {"max_questions": 3000}, **SMALL)
    # A conditional answer completes a training fact, which is no secret even in a random graph.
    for task in ("link", "time") if is_dated else ("link", "triple"):
        sizes = result.metric_results.ranks.query("task == @task")["num_candidates"]
        chance = sum((1 / torch.arange(1, size + 1)).mean() for size in sizes) / len(sizes)
        assert result.get_metric(f"{task}.mrr") < chance + 0.015


def test_the_prediction_api_gives_the_reported_metrics(run):
    dataset, result = run
    predictor = Predictor(TrainedModel.of(result.model, dataset.training, [dataset.validation, dataset.testing]))
    graph = predictor.graph
    for task in result.model.evidence.weights:
        rows, reciprocals = held_out(dataset, result.model, task), []
        statements = pd.DataFrame(map(graph.words, rows), columns=graph.parts[: rows.shape[1]])
        for asking in askings(result.model, task, rows):
            asked = [graph.parts[column] for column in asking.columns]
            answers = predictor.predict_many(statements.assign(**dict.fromkeys(asked, "?")), top=10_000)
            for number, group in answers.groupby("question"):
                (true,) = group["score"][(group[asked] == statements.loc[number - 1, asked]).all(axis=1)]
                rivals = group["score"][~group["known"]]
                reciprocals.append(1 / (1 + (rivals > true).sum() + (rivals == true).sum() / 2))
        assert sum(reciprocals) / len(reciprocals) == pytest.approx(result.get_metric(f"{task}.mrr"), abs=1e-6)


def test_the_embedding_alone_is_reported_too(run):
    dataset, result = run
    alone = pykeen_nested.pipeline(dataset=dataset, **SMALL).metric_results.headline()
    headline = result.metric_results.headline()
    assert {name: headline[f"embedding.{name}"] for name in alone} == alone != {name: headline[name] for name in alone}
    assert result.get_metric("embedding.mrr") == alone["link.mrr"]


def test_validation_measures_each_scale_as_the_evaluator_would(run):
    dataset, result = run
    model = result.model
    for task in model.evidence.weights:
        rows = held_out(dataset, model, task)
        known = torch.cat([model.evidence.statements(task), rows])
        slow = rank_forms(forms_of(model, rows, known, None, [task]), model.evidence, use_tqdm=False)
        fast = validation_mrr(model, model.evidence, task, rows)[[0, SCALES.index(2.0)]].tolist()
        assert fast == pytest.approx([slow.get_metric(f"{name}.mrr") for name in (f"embedding.{task}", task)], abs=2e-3)


@pytest.mark.parametrize("pairs_recur", [True, False])
def test_the_embedding_shapes_link_weights_only_where_the_graph_proposes_too_little(pairs_recur, dated_data):
    dataset = dated_data if pairs_recur else random_dataset(is_dated=True)
    short, long = (pykeen_nested.pipeline(dataset=dataset, evidence=FIXED, **SMALL | {"epochs": n}) for n in (1, 4))
    assert not same_weights(short.model, long.model)
    assert torch.equal(*(result.model.evidence.weights["link"].table for result in (short, long))) == pairs_recur
