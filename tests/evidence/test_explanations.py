import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from pykeen.pipeline import pipeline

import pykeen_nested
from pykeen_nested import InputError, NestedTriplesFactory, Predictor, TemporalTriplesFactory
from pykeen_nested.cli import main
from pykeen_nested.datasets.temporal_example import temporal_example_table
from pykeen_nested.storage import TrainedModel
from tests.helpers import QUIET, dated, labelled, random_model

SCALES = {"link": 1.5, "time": 1.0, "triple": 2.0, "conditional": 0.5}


@pytest.fixture(scope="module", params=["nested_data", "dated_data"])
def run(request, tmp_path_factory):
    dataset, folder = request.getfixturevalue(request.param), tmp_path_factory.mktemp("run")
    evidence = {"max_questions": 600, "scales": SCALES}
    trained = pykeen_nested.train(folder, dataset=dataset, epochs=3, embedding_dim=8, evidence=evidence, settings=QUIET)
    return dataset, folder, trained


def questions(dataset, graph):
    """Of every kind, about training and test statements."""
    tables = zip(dataset.training.statement_tables(), dataset.testing.statement_tables(), strict=True)
    rows = [graph.words(row) for seen, unseen in tables for row in (seen[0], *unseen[:2])]
    gaps = [(), *((column,) for column in range(7)), (0, 1, 2), (4, 5, 6)]
    return pd.DataFrame(
        dict(zip(graph.parts, ("?" if i in gap else label for i, label in enumerate(row)), strict=False))
        for row in rows
        for gap in gaps
        if len(row) == 7 or (len(gap) < 2 and all(column < len(row) for column in gap))
    )


def test_terms_add_up_to_the_score_and_cite_training_facts(run):
    dataset, folder, _ = run
    predictor, bare = pykeen_nested.load(folder), pykeen_nested.load(folder)
    bare.model.evidence, asked = None, questions(dataset, predictor.graph)
    answers = predictor.predict_many(asked, top=4, explain=1000)
    parts = ["question", *predictor.graph.parts]
    alone = answers[parts].merge(bare.predict_many(asked, top=10_000), on=parts)["score"]
    assert answers["embedding"].tolist() == pytest.approx(alone.tolist(), abs=1e-3)
    assert answers["score"].tolist() == predictor.predict_many(asked, top=4)["score"].tolist()
    training = dated(dataset.training) if predictor.graph.timeline else set.union(*labelled(dataset.training))
    for answer in answers.itertuples():
        terms, shares = ([reason[key] for reason in answer.because] for key in ("term", "share"))
        assert answer.embedding + sum(terms) == pytest.approx(answer.score, abs=1e-3)
        assert answer.embedding_share + sum(shares) == pytest.approx(1) and shares == sorted(shares, reverse=True)
        cited = {tuple(reason["fact"]) for reason in answer.because}
        assert cited <= training
    assert (answers["evidence"].abs() > 0.1).mean() > 0.5


def test_a_saved_model_answers_as_before(run):
    dataset, folder, trained = run
    asked = questions(dataset, trained.graph)
    pd.testing.assert_frame_equal(*(p.predict_many(asked, explain=True) for p in (trained, pykeen_nested.load(folder))))
    assert json.loads((folder / "metrics.json").read_text())["embedding.link.mrr"] > 0


@pytest.mark.parametrize("format_name", ["table", "csv", "jsonl", "ttl"])
def test_each_format_shows_the_reasons(run, format_name):
    dataset, folder, trained = run
    head, relation, *rest = trained.graph.words(dataset.testing.statement_tables()[0][0])
    (reason,) = trained.predict(head, relation, None, *rest[1:], top=1, explain=1)["because"][0]
    options = ["--head", head, "--relation", relation, *(["--time", rest[1]] if rest[1:] else []), "--explain"]
    output = CliRunner().invoke(main, ["predict", str(folder), *options, "--format", format_name]).output
    assert (json.dumps(reason["fact"]) if format_name == "jsonl" else ", ".join(reason["fact"])) in output


def test_the_refit_keeps_the_scales_that_validation_chose(tmp_path):
    table, options = temporal_example_table(12), {"epochs": 2, "embedding_dim": 4, "settings": QUIET}
    measured, refitted = (
        pykeen_nested.train(
            tmp_path / str(refit), quadruples=table, evidence={"max_questions": 2000}, refit=refit, **options
        )
        for refit in (False, True)
    )
    assert refitted.model.evidence.scales == measured.model.evidence.scales != {"link": 1, "time": 1}
    assert len(refitted.model.evidence.facts[0]) == len(table)
    assert measured.metrics["link.mrr"] > measured.metrics["embedding.link.mrr"] + 0.1


def test_a_time_between_steps_mixes_their_terms(tmp_path):
    table, evidence = temporal_example_table(12).query("time != '2021-03-01'"), {"max_questions": 600, "scales": SCALES}
    options = {"epochs": 1, "embedding_dim": 4, "settings": QUIET, "refit": False}
    predictor = pykeen_nested.train(tmp_path, quadruples=table, evidence=evidence, **options)
    before, between, after = (
        predictor.predict("Ala", "lives in", time=month, top=99, explain=True)
        .set_index("tail")["evidence"]
        .sort_index()
        for month in ("2021-02", "2021-03", "2021-04")
    )
    assert between.tolist() == pytest.approx(((31 * before + 28 * after) / 59).tolist(), abs=1e-3)
    assert (before != after).any()


def test_a_model_from_a_stock_loop_takes_evidence():
    result = pipeline(model="NestE-Q", dataset="Nations", model_kwargs={"embedding_dim": 2}, epochs=1, **QUIET)
    pykeen_nested.add_evidence(result.model, result.training, max_questions=2000)
    testing = pykeen_nested.recipes.load_dataset(dataset="Nations").testing.mapped_triples
    results = pykeen_nested.NestedEvaluator().evaluate(
        result.model, testing, additional_filter_triples=[result.training.mapped_triples], use_tqdm=False
    )
    assert results.get_metric("mrr") > results.get_metric("embedding.mrr") + 0.1


def test_the_smallest_graphs_take_evidence():
    facts = pd.DataFrame([["a", "r", "b"], ["b", "r", "c"]])
    nested = NestedTriplesFactory.from_path(facts, pd.DataFrame([["a", "r", "b", "N", "b", "r", "c"]]))
    for name, training in (("NestE-Q", nested), ("TeLM", TemporalTriplesFactory.from_path(facts[:1].assign(t=1990)))):
        pykeen_nested.add_evidence(model := random_model(name, training).float(), training)
        answers = Predictor(TrainedModel.of(model, training)).predict(
            "a", "r", time=1990 if name == "TeLM" else None, explain=True
        )
        assert answers["score"].notna().all() and answers.query("known")["tail"].tolist() == ["b"]


def test_refusals(nested_data):
    with pytest.raises(InputError, match="--evidence"):
        pykeen_nested.load(Path(__file__).parents[1] / "storage/fixtures/format-1-nested").predict(
            "a", "b", explain=True
        )
    with pytest.raises(InputError, match="shortlist"):
        pykeen_nested.pipeline(dataset=nested_data, evidence={"shortlsit": 3})
    with pytest.raises(InputError, match="add_evidence"):
        pykeen_nested.pipeline(dataset=nested_data, evidence=True, training_loop="slcwa")
