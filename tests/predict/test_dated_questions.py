import pandas as pd
import pytest
import torch

from pykeen_nested import InputError, TemporalEvaluator, TemporalTriplesFactory
from tests.helpers import dated

FACTS = [["a", "r", "b", "2014-01-02"], ["a", "q", "c", "2014-01-06"], ["c", "r", "b", "2014-02-01"]]


@pytest.fixture
def predictor(predictor_of):
    splits = TemporalTriplesFactory.from_paths(pd.DataFrame(FACTS), pd.DataFrame([["a", "r", "c", "2014-01-03"]]))
    return predictor_of("TeAST-Lie", *splits)


def scores(predictor, time, **kwargs):
    return predictor.predict("a", "r", time=time, **kwargs).set_index("tail")["score"].sort_index()


@pytest.mark.parametrize("asked", [1, 2, 3])
def test_answers_have_the_score_of_their_statement(predictor, asked):
    answers = predictor.predict(*(None if column == asked else label for column, label in enumerate(FACTS[0])))
    assert len(answers) == {1: 2, 2: 3, 3: 3}[asked]
    for row in answers.itertuples():
        statement = [row.head, row.relation, row.tail, row.time]
        assert predictor.predict(*statement)["score"].item() == pytest.approx(row.score)
        assert row.known == (statement in FACTS)


@pytest.mark.parametrize(("time", "share"), [("5 Jan 2014", 0.75), ("2014-01-03", 0.25), ("2014-01-02 18:00", 0)])
def test_dates_between_trained_steps_are_weighted_by_elapsed_time(predictor, time, share):
    expected = (1 - share) * scores(predictor, "2014-01-02") + share * scores(predictor, "2014-01-06")
    assert scores(predictor, time).tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("space", [" ", "\r", "\u00a0"])
@pytest.mark.parametrize("time", ["2014-01-06", "2014-01"])
def test_white_space_round_a_time_is_ignored(predictor, time, space):
    assert scores(predictor, space + time + space).equals(scores(predictor, time))


def test_dates_outside_need_nearest(predictor):
    with pytest.raises(InputError, match=r"2014-01-02 to 2014-02-01\. Say --nearest"):
        scores(predictor, "2013-05-05")
    assert scores(predictor, "2013-05-05", nearest=True).equals(scores(predictor, "2014-01-02"))
    assert not predictor.predict("a", "r", time="2013-05-05", nearest=True)["known"].any()


@pytest.mark.parametrize("period", [{"time": "2014-01"}, {"time": "2013/2014-01-09"}, {"time": None, "end": "2014-01"}])
def test_a_period_scores_the_mean_of_its_steps(predictor, period):
    steps = [torch.tensor([[0, 1, 0, step]]) for step in range(3)]
    expected = sum(predictor.model.dated_scorer(2)(step) for step in steps)[0] / 3
    assert scores(predictor, **period).tolist() == pytest.approx(expected.tolist())
    assert predictor.predict("a", "r", **period).query("known")["tail"].sort_values().tolist() == ["b", "c"]


@pytest.mark.parametrize("times", [["2001", "2003"], ["2001-01-01", "2003-01-01"]])
def test_years(predictor_of, times):
    predictor = predictor_of(
        "TeLM", TemporalTriplesFactory.from_path(pd.DataFrame([["a", "r", "b", t] for t in times]))
    )
    expected = (scores(predictor, 2001) + scores(predictor, 2003)) / 2
    assert scores(predictor, 2002).tolist() == pytest.approx(expected.tolist())


def test_evaluating_files_equals_the_evaluator(predictor_of, dated_data):
    predictor = predictor_of("TNTComplEx-Lie", dated_data.training)
    expected = TemporalEvaluator().evaluate(
        predictor.model,
        dated_data.testing.mapped_triples,
        additional_filter_triples=dated_data.training.mapped_triples,
        use_tqdm=False,
    )
    results = predictor.evaluate(quadruples=pd.DataFrame(sorted(dated(dated_data.testing))))
    assert results.headline() == pytest.approx(expected.headline())
