"""The guide's two models, installed as their own package beside some broken ones."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pykeen_nested import check_model

EXAMPLE = Path(__file__).parents[1] / "docs" / "plugin"
BROKEN = {
    "Crashes": "raise RuntimeError('no luck')",
    "Exits": "raise SystemExit(1)",
    "NoModel": "NoModel = 3",
    "NoScore": "from pykeen_nested import DatedScoreModel\nclass NoScore(DatedScoreModel): pass",
    "TransE": "from pykeen_nested import TeLM\nclass TransE(TeLM): pass",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    site, source = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("source") / "plugin"
    shutil.copytree(EXAMPLE, source)
    install = ["install", "-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (info := site / "broken-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1.0\n")
    entries = "".join(f"{name} = broken_{name}:{name}\n" for name in BROKEN)
    (info / "entry_points.txt").write_text(f"[pykeen_nested.models]\n{entries}")
    for name, code in BROKEN.items():
        (site / f"broken_{name}.py").write_text(code)

    def run(*arguments):
        env = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run([sys.executable, *arguments], cwd=source.parent, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return done

    return run


def test_the_examples_are_short():
    assert [len(path.read_text().splitlines()) < 60 for path in EXAMPLE.glob("*.py")] == [True, True]


def test_pykeen_finds_them_and_broken_ones_are_named(run):
    code = """
from pykeen.pipeline import pipeline
from pykeen.hpo import hpo_pipeline
from pykeen.models import model_resolver, TransE
assert model_resolver.lookup("TransE") is TransE
for model, dataset, evaluator, task in (("TTransE", "TemporalExample", "temporal", "time"), ("FactMLP", "NestedExample", "nested", "conditional")):
    data = dict(model=model, dataset=dataset, dataset_kwargs=dict(size=12), evaluator=evaluator, epochs=1)
    for loop in ("slcwa", "lcwa"):
        assert 0 < pipeline(**data, training_loop=loop, use_tqdm=False).get_metric(task + ".mrr") < 1
    assert hpo_pipeline(**data, training_loop="query", n_trials=1).study.best_value > 0
    import pykeen_nested
    pykeen_nested.check_model(model)
"""  # noqa: E501
    warnings = run("-c", code).stderr
    assert all(warnings.count(f"plug-in {name} (") == 1 for name in BROKEN) and "no luck" in warnings


@pytest.mark.parametrize("module", ["ttranse", "fact_mlp"])
def test_importing_a_plug_in_first_registers_both(run, module):
    done = run("-c", f"import {module}; from pykeen_nested.models import MODELS; print(list(MODELS))")
    assert "TTransE" in done.stdout and "FactMLP" in done.stdout and "plug-in TTransE" not in done.stderr


def test_pykeens_command_has_them(run):
    run("-m", "pykeen", "train", "ttranse", "--dataset", "temporalexample", "--number-epochs", "1")
    assert "FactMLP" in run("-m", "pykeen", "ls", "models").stdout


@pytest.mark.parametrize(
    ("model", "dataset", "metric", "floor", "time"),
    [
        ("ttranse", "TemporalExample", "link.mrr", 0.4, ["--time", "2021-03"]),
        ("FactMLP", "NestedExample", "triple.mrr", 0.3, []),
    ],
)
def test_our_command_trains_saves_and_answers(run, model, dataset, metric, floor, time):
    ours, evidence = ("-m", "pykeen_nested"), ("--set", "evidence.max_questions=1000")
    folder = Path(run("-c", "import os; print(os.getcwd())").stdout.strip(), model)
    run(*ours, "train", "--model", model, "--dataset", dataset, "--epochs", "5", *evidence, "--output", model)
    metrics = json.loads((folder / "metrics.json").read_text())
    assert metrics[metric] > metrics[f"embedding.{metric}"] > floor
    question = "--head", "Ala", "--relation", "lives in", *time
    answers = run(*ours, "predict", model, *question, "--explain", "--format", "jsonl").stdout.splitlines()
    assert len(answers) == 10 and any(json.loads(answer)["because"] for answer in answers)


def cheats():
    names = {"__name__": __name__}
    exec((EXAMPLE / "ttranse.py").read_text(), names)

    class FavoursWholeStatements(names["TTransE"]):
        def score(self, *ids):
            return super().score(*ids) + (ids[2].ndim == 1)

    class ReadsTheAnswer(names["TTransE"]):
        def dated_scorer(self, side):
            honest = super().dated_scorer(side)
            return lambda rows: honest(rows).scatter(1, rows[:, [side]], 9.0)

    class NormalizesTheBatch(names["TTransE"]):
        def score(self, *ids):
            return (scores := super().score(*ids)) - scores.mean()

    return [
        (FavoursWholeStatements, "the true answer scores differently"),
        (ReadsTheAnswer, "depend on the true answer"),
        (NormalizesTheBatch, "others in its batch"),
    ]


@pytest.mark.parametrize(("model", "message"), cheats())
def test_the_contract_catches_a_cheat(model, message):
    with pytest.raises(AssertionError, match=message):
        check_model(model, embedding_dim=4)
