"""Facts that hold over periods, from training to answers."""

import pandas as pd
import pytest
import torch
from pykeen.pipeline import pipeline

import pykeen_nested
from pykeen_nested import Files, Predictor, TemporalEvaluator, TemporalTriplesFactory
from pykeen_nested.datasets.temporal_example import interval_example_table, temporal_example_table
from pykeen_nested.models.dated import drawn_steps
from pykeen_nested.predict.times import best_periods
from pykeen_nested.storage import TrainedModel
from tests.helpers import QUIET, TEMPORAL_MODELS, dated, random_model, same_weights


@pytest.fixture(scope="module")
def stays():
    return Files(quadruples=interval_example_table(24))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, evidence = tmp_path_factory.mktemp("run"), {"max_questions": 300, "scales": {"link": 0.5, "time": 0.1}}
    options = {"epochs": 30, "embedding_dim": 32, "evidence": evidence, "settings": QUIET}
    pykeen_nested.train(folder, quadruples=interval_example_table(24), **options)
    return pykeen_nested.load(folder)


@pytest.mark.parametrize("name", TEMPORAL_MODELS)
def test_a_period_scores_the_mean_of_its_steps(name, stays):
    model, rows = random_model(name, stays.training), stays.testing.quadruples
    steps = model.time_scorer()(rows)
    expected = torch.stack(
        [own[first : last + 1].mean() for own, (first, last) in zip(steps, rows[:, 3:], strict=True)]
    )
    torch.testing.assert_close(model.score_dated(rows), expected)
    torch.testing.assert_close(model.predict_hrt(stays.testing.mapped_triples).flatten(), expected)


@pytest.mark.parametrize(("name", "loop"), [*((name, "query") for name in TEMPORAL_MODELS), ("TeAST-Lie", "slcwa")])
def test_every_model_trains_on_periods(name, loop, stays):
    settings = {"model_kwargs": {"embedding_dim": 8}, "optimizer": "adagrad", "optimizer_kwargs": {"lr": 0.1}}
    settings["training_kwargs"] = {"batch_size": 32}
    result = pipeline(
        model=name, dataset=stays, training_loop=loop, evaluator="temporal", epochs=5, **settings, **QUIET
    )
    assert result.losses[-1] < 0.9 * result.losses[0]


def test_training_draws_every_step_of_a_period():
    assert drawn_steps(torch.full((200,), 3), torch.full((200,), 6)).unique().tolist() == [3, 4, 5, 6]


def test_points_as_one_step_intervals_give_the_same_results():
    table = temporal_example_table(12)
    points, intervals = (
        pykeen_nested.pipeline(dataset=Files(quadruples=rows), epochs=2, model_kwargs={"embedding_dim": 4}, **QUIET)
        for rows in (table, table.rename(columns={"time": "start"}).assign(end=table["time"]))
    )
    assert same_weights(points.model, intervals.model)
    assert points.metric_results.headline() == intervals.metric_results.headline()


def test_memory_does_not_grow_with_a_periods_length():
    def held(length):
        starts = range(2000)
        frame = pd.DataFrame({"head": starts, "relation": "r", "tail": "b", "start": starts})
        factory = TemporalTriplesFactory.from_path(
            frame.assign(end=(frame["start"] + length).clip(upper=1999)), min_step_facts=0
        )
        tensors = [factory.mapped_triples, factory.vocabulary.pairs, *random_model("TeAST", factory).buffers()]
        return sum(map(torch.numel, tensors))

    assert held(1) == held(1500)


@torch.no_grad()
def test_evaluation_filters_overlapping_answers(stays):
    model, known = random_model("TNTComplEx", stays.training), stays.merged().quadruples.tolist()
    filters = [stays.training.mapped_triples, stays.validation.mapped_triples]
    ranks = (
        TemporalEvaluator()
        .evaluate(model, stays.testing.mapped_triples, additional_filter_triples=filters, use_tqdm=False)
        .ranks
    )
    rows, expected = stays.testing.quadruples, []
    for side in (0, 2):
        for row, scores in zip(rows.tolist(), model.dated_scorer(side)(rows), strict=True):
            alike = [x for x in known if (x[1], x[2 - side]) == (row[1], row[2 - side])]
            true = {x[side] for x in alike if x[3] <= row[4] and x[4] >= row[3]}
            expected.append(1 + sum(scores[e] > scores[row[side]] for e in range(len(scores)) if e not in true))
    for row, scores in zip(rows.tolist(), model.time_scorer()(rows), strict=True):
        true = {step for x in known if x[:3] == row[:3] for step in range(x[3], x[4] + 1)}
        expected.append(
            1 + sum(scores[t] > scores[(row[3] + row[4]) // 2] for t in range(len(scores)) if t not in true)
        )
    assert ranks["optimistic"].tolist() == list(map(int, expected))
    predictor = Predictor(TrainedModel.of(model, stays.training, [stays.validation]))
    again = predictor.evaluate(quadruples=pd.DataFrame(sorted(dated(stays.testing)))).ranks
    assert sorted(again["optimistic"]) == sorted(ranks["optimistic"])


def test_best_periods():
    scores = torch.tensor([[0.0, 7, 9, 8, 0, 0, 5, 4, 0, 0]])
    is_best, periods = best_periods(scores, torch.ones(10, dtype=torch.bool), 2)
    assert periods[is_best].tolist() == [[1, 3], [6, 6]]


def test_when_is_answered_with_a_period(trained):
    table = interval_example_table(24).drop_duplicates(["head", "relation", "tail"], keep=False)
    answers = trained.predict_many(table[["head", "relation", "tail"]], top=1)
    true, found = (frame[["start", "end"]].to_numpy().astype("M8[M]").astype(int) for frame in (table, answers))
    shared = (pd.DataFrame([true[:, 1], found[:, 1]]).min() - pd.DataFrame([true[:, 0], found[:, 0]]).max() + 1).clip(0)
    lengths = sum(periods[:, 1] - periods[:, 0] + 1 for periods in (true, found))
    assert (shared / (lengths - shared)).mean() > 0.5 and answers["known"].mean() > 0.9


def test_questions_for_a_date_and_for_a_period(trained):
    stay = interval_example_table(24).iloc[1]
    for when in (
        {"time": stay.start + "-15"},
        {"start": stay.start, "end": stay.end},
        {"time": f"{stay.start}/{stay.end}"},
    ):
        answers = trained.predict(stay["head"], stay.relation, **when, explain=True)
        assert answers.query("known")["tail"].isin([stay["tail"]]).any() and answers["known"][0]
    many = trained.predict_many(pd.DataFrame([stay]).assign(tail="?"), explain=True)
    pd.testing.assert_frame_equal(many.drop(columns="question"), answers)
    assert any("/" in reason["fact"][3] for reasons in answers["because"] for reason in reasons)
