import csv
import json
import signal
import subprocess
import sys
import time

import pykeen.cli
import pytest
from click.testing import CliRunner

import pykeen_nested
from pykeen_nested.cli import main
from pykeen_nested.datasets.temporal_example import temporal_example_table
from tests.helpers import same_weights

FORMULA = '=HYPERLINK("x")\x1b[2J'


def run(*arguments, command=main, status=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "facts.csv"
    temporal_example_table(12).replace("Alford", FORMULA).to_csv(path, index=False)
    return path


def training(facts, output, epochs=3):
    return [
        "train",
        "--quadruples",
        str(facts),
        "--output",
        str(output),
        "--epochs",
        str(epochs),
        "--embedding-dim",
        "4",
    ]


@pytest.fixture(scope="module")
def folder(facts):
    run(*training(facts, facts.parent / "run"))
    return facts.parent / "run"


def test_inspect(facts):
    summary = json.loads(run("inspect", "--quadruples", facts, "--json"))
    assert (summary["quadruples"], summary["time_steps"], summary["first_time"]) == (864, 36, "2020-01")


def test_train_measures_on_a_split_and_refits_on_everything(facts, folder, tmp_path):
    metrics = json.loads((folder / "metrics.json").read_text())
    assert {"link.mrr", "time.hits@10", "train_seconds", "evaluate_seconds"} < metrics.keys()
    assert "before the refit" in metrics["measured_on"] and not (folder / ".checkpoints").exists()
    run(*training(facts, tmp_path), "--no-refit")
    unfitted = pykeen_nested.load(tmp_path)
    assert [len(predictor.graph.trained[4]) for predictor in (pykeen_nested.load(folder), unfitted)] == [864, 691]
    assert json.loads(run("evaluate", tmp_path, "--quadruples", facts, "--json"))["link.mrr"] > 0
    assert "no fact that is new" in run("evaluate", folder, "--quadruples", facts, status=1)


def test_labels_stay_text(folder, tmp_path):
    question = ["predict", folder, "--head", "Ala", "--relation", "lives in", "--time", "March 2021", "--top", 99]
    assert "\x1b" not in run(*question) and "\\x1b" in run(*question)
    assert FORMULA in [json.loads(line)["tail"] for line in run(*question, "--format", "jsonl").splitlines()]
    for command, column in ((question, "tail"), (["export", folder], "label")):
        run(*command, "--output", path := tmp_path / f"{column}.csv")
        assert f"'{FORMULA}" in [row[column] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
        assert "--overwrite" in run(*command, "--output", path, status=1)


@pytest.mark.parametrize(("kind", "shape"), [("entities", (18, 8)), ("relations", (2, 32)), ("times", (36, 8))])
def test_export(folder, kind, shape):
    rows = [json.loads(line) for line in run("export", folder, "--kind", kind, "--format", "jsonl").splitlines()]
    assert (len(rows), len(rows[0]["vector"])) == shape


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect", "Give one kind of data"),
        ("inspect --triples missing.csv", "missing.csv: cannot be read"),
        ("inspect --dataset DBH", "Unknown dataset"),
        ("inspect --triples {facts}", "--quadruples"),
        ("train --quadruples {facts} --output {folder}", "--overwrite"),
        ("train --quadruples {facts} --output {new} --model NestE-S", "ignores dates"),
        ("train --quadruples {facts} --output {new} --ratios 0.9,0.9", "Cannot split"),
        ("train --quadruples {facts} --output {new} --set optimizer=nothing", "nothing"),
        ("train --quadruples {facts} --output {new} --set optimizer_kwargs.rate=1", "rate"),
        ("train --quadruples {facts} --output {new} --set device=abacus", "abacus"),
        ("train --quadruples {facts} --output {facts}/below", "Check the path"),
        ("predict {new} --head a", "holds no model"),
        ("predict {folder} --head ala --tail Ala --time 2021-01", "Close matches: 'Ala'"),
    ],
)
def test_bad_input_gets_a_message(arguments, message, facts, folder, tmp_path):
    paths = {"facts": facts, "folder": folder, "new": tmp_path / "new"}
    assert message in run(*(word.format(**paths) for word in arguments.split()), status=1)


@pytest.mark.parametrize(("stage", "sign"), [("split.pt", signal.SIGINT), ("refit.pt", signal.SIGKILL)])
def test_the_same_command_resumes(stage, sign, facts, tmp_path, caplog):
    arguments = training(facts, tmp_path / "broken", epochs=20)
    # A shell's background jobs ignore interrupts, and their children would too.
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([sys.executable, "-m", "pykeen_nested", *arguments], **options) as process:
        while process.poll() is None and not list(tmp_path.glob(f"broken/.checkpoints/*/{stage}")):
            time.sleep(0.005)
        process.send_signal(sign)
        assert b"Traceback" not in process.communicate()[1]
    run(*arguments)
    assert "Resuming" in caplog.text
    run(*training(facts, tmp_path / "straight", epochs=20))
    resumed, straight = (pykeen_nested.load(tmp_path / name) for name in ("broken", "straight"))
    assert same_weights(resumed.model, straight.model) and resumed.metrics["link.mrr"] == straight.metrics["link.mrr"]


def test_one_evidence_setting_leaves_the_recipes_others(facts):
    printed = run("recipe", "--quadruples", facts, "--recipe", "best", "--set", "evidence.pools=3")
    assert "pools: 3" in printed and "shortlist: 48" in printed
    assert "evidence.pools=16" in run("recipe", "--set", "training_loop_kwargs.evidence.pools=3", status=2)


def test_pykeen_runs_a_printed_recipe(facts, folder, tmp_path):
    (config := tmp_path / "config.yaml").write_text(
        run("recipe", "--quadruples", facts, "--epochs", 3, "--embedding-dim", 4)
    )
    run("experiments", "run", config, "-d", tmp_path / "out", "--keep-seed", command=pykeen.cli.main)
    results = json.loads(next(tmp_path.rglob("results.json")).read_text())["metrics"]
    assert (
        results["link"]["both"]["realistic"]["inverse_harmonic_mean_rank"]
        == pykeen_nested.load(folder).metrics["link.mrr"]
    )


@pytest.mark.parametrize(("model", "dataset"), [("nestes", "nestedexample"), ("teastlie", "temporalexample")])
def test_pykeen_train(model, dataset):
    output = run(
        "train", model, "--dataset", dataset, "--number-epochs", 1, "--embedding-dim", 2, command=pykeen.cli.main
    )
    assert "inverse_harmonic_mean_rank" in output


@pytest.mark.parametrize(
    ("kind", "name"),
    [("models", "NestESB"), ("datasets", "ICEWS14"), ("evaluators", "nested"), ("training-loops", "query")],
)
def test_pykeen_lists(kind, name):
    assert name in run("ls", kind, command=pykeen.cli.main)
