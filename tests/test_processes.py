"""Two processes on loopback, started with the environment that torchrun gives, against one."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import optuna
import pytest
import torch

import pykeen_nested
from pykeen_nested.datasets.nested_example import nested_example_tables
from pykeen_nested.datasets.temporal_example import interval_example_table, temporal_example_table
from pykeen_nested.processes import Team
from tests.helpers import same_weights

# Few negatives keep the entity gradients sparse. Adagrad's first step would blow rounding up to a whole step.
SETTINGS = {
    "model_kwargs": {"num_negatives": 5, "embedding_dim": 4},
    "optimizer_kwargs": {"initial_accumulator_value": 0.01},
    "stopper_kwargs": {"frequency": 2},
}


@contextmanager
def started(*commands):
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = torch.distributed.TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach())
    shared = {"MASTER_ADDR": store.host, "MASTER_PORT": str(port), "WORLD_SIZE": str(len(commands))}
    shared |= {"TORCHELASTIC_USE_AGENT_STORE": "True", "LOCAL_WORLD_SIZE": str(len(commands))}
    shared |= {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [
        subprocess.Popen(
            [sys.executable, *command], env=os.environ | shared | {"RANK": str(rank), "LOCAL_RANK": str(rank)}, **pipes
        )
        for rank, command in enumerate(commands)
    ]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def finish(*commands, status=0):
    with started(*commands) as processes:
        outputs = [process.communicate(timeout=300) for process in processes]
        assert [process.returncode for process in processes] == [status] * len(commands), outputs
    return outputs


def training(output, **options):
    arguments = [f"--{name}={value}" for name, value in options.items()]
    settings = [f"--set={group}.{key}={value}" for group, values in SETTINGS.items() for key, value in values.items()]
    return ["-m", "pykeen_nested", "train", f"--output={output}", *arguments, *settings]


def write_files(kind, folder):
    tables = {"quadruples": interval_example_table(12) if kind == "periods" else temporal_example_table(12)}
    if kind == "nested":
        tables = dict(zip(("triples", "nested"), nested_example_tables(12), strict=True))
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return {name: folder / f"{name}.csv" for name in tables}


@pytest.mark.parametrize("size", [1, 2, 3, 8])
def test_the_parts_of_a_team_give_the_whole_mean(size):
    for count in range(1, 20):
        values = torch.rand(count, dtype=torch.float64)
        parts = [Team(rank, size).part(count) for rank in range(size)]
        torch.testing.assert_close(sum(share * values[rows].mean() for share, rows in parts), values.mean())


@pytest.mark.parametrize(
    ("kind", "recipe"), [("nested", "default"), ("nested", "paper"), ("dated", "default"), ("periods", "best")]
)
def test_two_processes_train_as_one_does(kind, recipe, tmp_path):
    options = write_files(kind, tmp_path) | {"epochs": 3, "recipe": recipe}
    (printed, _), silent = finish(*[training(tmp_path / "two", **options)] * 2)
    assert "The model is in" in printed and silent == ("", "")
    one = pykeen_nested.train(tmp_path / "one", settings=SETTINGS | {"use_tqdm": False}, **options)
    two = pykeen_nested.load(tmp_path / "two")
    torch.testing.assert_close(list(two.model.parameters()), list(one.model.parameters()), atol=1e-4, rtol=0)
    metrics = [{name: value for name, value in run.metrics.items() if "seconds" not in name} for run in (one, two)]
    assert metrics[1] == pytest.approx(metrics[0])
    assert len(list((tmp_path / "two").iterdir())) == len(list((tmp_path / "one").iterdir()))


def test_a_team_resumes_after_one_process_is_killed(tmp_path):
    # On the CPU, where sums repeat to the bit.
    options = write_files("dated", tmp_path) | {"epochs": 12, "device": "cpu"}
    command = training(tmp_path / "killed", **options)
    with started(command, command) as (first, second):
        while not list(tmp_path.glob("killed/.checkpoints/*/split.pt.best-2")):
            assert first.poll() is None
            time.sleep(0.005)
        second.kill()
        message = first.communicate(timeout=300)[1]
        assert first.returncode == 1 and "same command resumes" in message and "Traceback" not in message
    assert "Resuming" in finish(command, command)[0][1]
    finish(*[training(tmp_path / "straight", **options)] * 2)
    assert same_weights(*(pykeen_nested.load(tmp_path / name).model for name in ("killed", "straight")))


def test_different_commands_are_refused(tmp_path):
    commands = [training(tmp_path, dataset="TemporalExample", seed=seed) for seed in (0, 1)]
    assert all("different data or settings" in message for _, message in finish(*commands, status=1))


def test_two_workers_share_one_search(tmp_path):
    storage = f"sqlite:///{tmp_path / 'search.db'}"
    optuna.create_study(storage=storage, study_name="shared", direction="maximize")
    search = {"dataset": "TemporalExample", "dataset_kwargs": {"size": 12}, "model": "TComplEx", "epochs": 1}
    search |= {"training_loop": "query", "optimizer": "rowadagrad", "evaluator": "temporal", "metric": "link.mrr"}
    search |= {"storage": storage, "study_name": "shared", "load_if_exists": True, "n_trials": 2}
    script = "import json, sys; from pykeen.hpo import hpo_pipeline; hpo_pipeline(**json.loads(sys.argv[1]))"
    finish(*[["-c", script, json.dumps(search)]] * 2)
    trials = optuna.load_study(storage=storage, study_name="shared").trials
    assert len({trial.params["model.penalty_weight"] for trial in trials if trial.value > 0}) == 4
