import pandas as pd
import pytest
import torch

from pykeen_nested import InputError, NestedEvaluator, NestedTriplesFactory
from pykeen_nested.predict.questions import NESTED_PARTS
from tests.helpers import labelled


@pytest.fixture
def predictor(predictor_of, nested_data):
    return predictor_of("NestE-SB", nested_data.training, nested_data.validation)


@pytest.fixture
def statement(nested_data):
    return dict(zip(NESTED_PARTS, min(labelled(nested_data.training)[1]), strict=True))


def ids_of(predictor, answers):
    parts = [part for part in NESTED_PARTS if part in answers]
    return torch.tensor(
        [answers[part].map(labels.ids).tolist() for part, labels in zip(parts, predictor.graph.labels, strict=False)]
    ).T


def question(statement, width, asked):
    return {part: statement[part] for part in NESTED_PARTS[:width] if part not in asked.split()}


CASES = [(3, part) for part in ("", "head", "relation", "tail")] + [(7, part) for part in ("", *NESTED_PARTS)]
CASES += [(7, "head relation tail"), (7, "head2 relation2 tail2"), (7, "head2 tail2")]


@pytest.mark.parametrize(("width", "asked"), CASES)
@torch.no_grad()
def test_answers_have_the_models_scores_and_are_marked(predictor, statement, nested_data, width, asked):
    given, model = question(statement, width, asked), predictor.model
    answers = predictor.predict(**given, top=10**6)
    rows = ids_of(predictor, answers)
    expected = model.score_hrt(rows).flatten() if width == 3 else model.score_nested(rows)
    if width == 7 and asked in (*NESTED_PARTS[:3], *NESTED_PARTS[4:]):
        expected = model.score_hrt(rows[:, 4:] if "2" in asked else rows[:, :3]).flatten() + 0.5 * expected
    assert answers["score"].tolist() == pytest.approx(expected.tolist())
    assert answers["score"].is_monotonic_decreasing and all((answers[part] == given[part]).all() for part in given)

    known = labelled(nested_data.training.merge(nested_data.validation))[width == 7]
    statements = list(answers[list(NESTED_PARTS[:width])].itertuples(index=False, name=None))
    assert answers["known"].tolist() == [row in known for row in statements] and answers["known"].any()
    new = predictor.predict(**given, top=3, exclude_known=True)
    assert new["score"].tolist() == answers.query("not known")["score"].tolist()[:3]


@pytest.mark.parametrize("asked", ["head relation tail", "head2 relation2 tail2", "relation2 tail2"])
@torch.no_grad()
def test_proposed_facts(predictor, statement, nested_data, asked):
    answers = predictor.predict(**question(statement, 7, asked), propose=True, top=200)
    rows, fact = ids_of(predictor, answers), slice(4, 7) if "2" in asked else slice(0, 3)
    expected = predictor.model.score_hrt(rows[:, fact]).flatten() + 0.5 * predictor.model.score_nested(rows)
    assert answers["score"].tolist() == pytest.approx(expected.tolist())
    known = labelled(nested_data.training.merge(nested_data.validation))[0]
    facts = answers[list(NESTED_PARTS[fact])].itertuples(index=False, name=None)
    assert answers["new_fact"].tolist() == [row not in known for row in facts] and answers["new_fact"].any()


def test_a_file_of_questions_equals_single_ones(predictor, statement, write):
    questions = [question(statement, *case) for case in CASES * 2]
    table = pd.DataFrame(questions)
    for source in (table, write(table.to_csv(index=False, sep=";", na_rep="?"))):
        answers = predictor.predict_many(source, top=2, exclude_known=True)
        for number, given in enumerate(questions, start=1):
            single = predictor.predict(**given, top=2, exclude_known=True)
            assert answers[answers["question"] == number]["score"].tolist() == pytest.approx(single["score"].tolist())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"relation": "LIVES INN", "tail": "Alford"}, "Unknown relation 'LIVES INN'.*Close matches: 'lives in'"),
        ({"tail": "Alford"}, "two of head, relation and tail"),
        ({"tail": "Alford", "time": "2014"}, "have no time"),
    ],
)
def test_bad_questions(predictor, given, message):
    with pytest.raises(InputError, match=message):
        predictor.predict(**given)


def test_untrained_vectors_are_never_used(predictor_of):
    splits = NestedTriplesFactory.from_paths(pd.DataFrame([["urn:x:a", "r", "b"]]), pd.DataFrame([["c", "q", "b"]]))
    predictor = predictor_of("NestE-Q", *splits)
    assert set(predictor.predict("a", "r")["tail"]) == set(predictor.embeddings().index) == {"urn:x:a", "b"}
    with pytest.raises(InputError, match="no fact that the model was trained on"):
        predictor.predict("c", "r")


def test_evaluating_files_equals_the_evaluator(predictor, nested_data):
    filters = [nested_data.training.mapped_triples, nested_data.validation.mapped_triples]
    expected = NestedEvaluator().evaluate(
        predictor.model, nested_data.testing.mapped_triples, additional_filter_triples=filters, use_tqdm=False
    )
    # Training rows must not flatter the model.
    triples, nested = (pd.DataFrame(sorted(rows)) for rows in labelled(nested_data.testing.merge(nested_data.training)))
    assert predictor.evaluate(triples=triples, nested=nested).headline() == pytest.approx(expected.headline())
    triples.loc[len(triples)] = ["nobody", "lives in", "Alford"]
    with pytest.raises(InputError, match=r"'nobody'.*--skip-unknown"):
        predictor.evaluate(triples=triples)
    assert predictor.evaluate(triples=triples, skip_unknown=True).get_metric("mrr") == pytest.approx(
        expected.get_metric("mrr")
    )
