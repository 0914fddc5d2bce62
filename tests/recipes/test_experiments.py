import json

import pytest
from click.testing import CliRunner
from pykeen.ablation import ablation_pipeline_from_config
from pykeen.experiments.cli import experiments
from pykeen.hpo import hpo_pipeline_from_config
from pykeen.pipeline import pipeline_from_config

from pykeen_nested import analysis, experiment_config
from pykeen_nested.cli import main
from pykeen_nested.recipes.experiments import EXPERIMENT_FOLDER, EXPERIMENTS


def small(name, **changes):
    experiment = EXPERIMENTS[name]
    dataset = "NestedExample" if experiment.dataset == "DBHE" else "TemporalExample"
    sizes = {"embedding_dim": 2, "num_negatives": 8}
    sizes |= {"num_fact_negatives": 8, "num_neighbour_negatives": 8} if dataset == "NestedExample" else {}
    models = experiment.models[:1] + experiment.models[1:][-1:]
    return experiment_config(name, dataset=dataset, models=models, epochs=1, model_kwargs=sizes, **changes)


def run(name, folder, **changes):
    (path := folder / "config.json").write_text(json.dumps(small(name, **changes)))
    command = EXPERIMENTS[name].command
    more = {"ablation": ["-r", "1", "--discard-replicates"], "run": ["--keep-seed", "--discard-replicates"]}.get(
        command, []
    )
    result = CliRunner().invoke(experiments, [command, str(path), "-d", str(folder), *more], catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.mark.benchmark_data
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_shipped_configs_are_current(name):
    assert (EXPERIMENT_FOLDER / f"{name}.json").read_text() == CliRunner().invoke(main, ["experiment", name]).stdout


@pytest.mark.parametrize("name", sorted(EXPERIMENTS.keys() - {"comparison"}))
def test_pykeens_command_runs_each(name, tmp_path):
    run(name, tmp_path)
    runs, experiment = analysis.read_runs(tmp_path), EXPERIMENTS[name]
    assert set(runs["model"]) == {experiment.models[0], experiment.models[-1]}
    assert ("triple.mrr" in runs) == (experiment.dataset == "DBHE" and name != "no-nesting")
    if name == "rank-sweep":
        (line,) = analysis.plot_rank_sweep(tmp_path).axes[0].lines
        assert line.get_xdata().tolist() == experiment.grid["embedding_dim"]


def test_a_comparison_gives_models_the_same_trials_and_seeds(tmp_path):
    for seed in (3, 4):
        run("comparison", tmp_path, seed=seed)
    tried = [
        sorted(line.split("\t")[5] for line in path.read_text().splitlines()) for path in tmp_path.rglob("trials.tsv")
    ]
    assert tried == [["0.01", "0.04", "0.1", "params_model.penalty_weight"]] * 4
    assert analysis.read_runs(tmp_path).groupby("model")["seed"].agg(sorted).tolist() == [[3, 4]] * 2
    table = analysis.compare(tmp_path, "triple.mrr", "NestE-SB").set_index("model")
    assert table["runs"].tolist() == [2, 2] and table.loc["BiVE-SB", "pairs"] == 2


@pytest.mark.parametrize(
    "change", [{"training_kwargs": {"batch_size": 7}}, {"training_loop_kwargs": {"max_batch_size": 7}}]
)
def test_a_search_keeps_the_batch_size_that_was_asked_for(change):
    config = experiment_config("rank-sweep", dataset="TemporalExample", **change)
    assert config["pipeline"]["training_kwargs"]["batch_size"] == 7


def test_the_python_forms(tmp_path):
    assert pipeline_from_config(small("lie-on-objects")).model.settings["map_objects"]
    assert len(hpo_pipeline_from_config(small("rank-sweep")).study.trials) == 5
    config = small("neste-bive")
    ablation_pipeline_from_config(config["ablation"] | config["optuna"], tmp_path, best_replicates=1)
    assert analysis.read_runs(tmp_path)["parameters"].min() > 0
