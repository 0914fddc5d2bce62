import json
from pathlib import Path

import pandas as pd
import pytest
from pykeen.pipeline import pipeline

import pykeen_nested
from pykeen_nested import InputError
from pykeen_nested.models import MODELS
from pykeen_nested.storage import TrainedModel, folder, read_model, write_model
from tests.helpers import NESTED_MODELS, QUIET, dated, labelled, random_model, same_weights

FIXTURES = Path(__file__).parent / "fixtures"


def trained(name, dataset):
    return TrainedModel.of(random_model(name, dataset.training).float(), dataset.training, [dataset.testing])


@pytest.fixture
def saved(nested_data, tmp_path):
    write_model(trained("NestE-Q", nested_data), tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", MODELS)
def test_round_trip(name, nested_data, dated_data, tmp_path):
    dataset, facts = (nested_data, labelled) if name in NESTED_MODELS else (dated_data, dated)
    write_model(before := trained(name, dataset), tmp_path)
    after = read_model(tmp_path)
    assert same_weights(before.model, after.model) and before.model.settings == after.model.settings
    assert (facts(after.training), facts(after.held_out)) == (facts(dataset.training), facts(dataset.testing))


@pytest.mark.parametrize("name", [f"format-{version}-{kind}" for version in (1, 2) for kind in ("nested", "dated")])
def test_released_folders_give_their_answers(name):
    expected = pd.DataFrame(map(json.loads, (FIXTURES / name / "answers.jsonl").read_text().splitlines()))
    answers = pykeen_nested.load(FIXTURES / name).predict_many(FIXTURES / name / "questions.csv", top=2)
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, atol=1e-4)


def test_a_model_from_stock_pykeen_is_saved(tmp_path):
    result = pipeline(model="NestE-H", dataset="Nations", model_kwargs={"embedding_dim": 2}, epochs=1, **QUIET)
    pykeen_nested.save(result, tmp_path)
    predictor = pykeen_nested.load(tmp_path)
    assert same_weights(predictor.model, result.model) and predictor.metrics["link.mrr"] == result.get_metric("mrr")
    assert len(predictor.predict("brazil", "embassy")) == 10


@pytest.mark.parametrize("pattern", ["model.json", "weights*", "facts*", "labels*"])
@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_damage_is_noticed(saved, pattern, spoil):
    spoil(next(saved.glob(pattern)))
    with pytest.raises(InputError, match=r"is damaged|holds no model"):
        read_model(saved)


def test_a_newer_format_is_refused(saved):
    (saved / "model.json").write_text(json.dumps({"format": folder.FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="Upgrade"):
        read_model(saved)


def test_overwriting_is_asked_for_and_atomic(saved, nested_data, monkeypatch):
    other, write = trained("NestE-SB", nested_data), folder.write_atomically
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        write_model(other, saved)

    def fail_at_manifest(path, content):
        if path.name == "model.json":
            raise OSError
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(folder, "write_atomically", fail_at_manifest)
        write_model(other, saved, overwrite=True)
    assert type(read_model(saved).model).__name__ == "NestEQ"
    write_model(other, saved, overwrite=True)
    assert same_weights(read_model(saved).model, other.model)
    assert len(list(saved.glob("weights*"))) == 1 and (saved / "notes.txt").read_text() == "mine"
