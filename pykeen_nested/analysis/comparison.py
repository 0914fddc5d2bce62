"""A folder of runs as one table: our model folders, and the results of PyKEEN's pipeline, replicates and ablations."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from pykeen.utils import load_configuration, normalize_string
from scipy import stats

from pykeen_nested.analysis.figures import NotApplicableError, panels, plain
from pykeen_nested.datasets import NAMED_DATASETS
from pykeen_nested.errors import InputError
from pykeen_nested.evaluation.results import TaskResults
from pykeen_nested.models import model_name
from pykeen_nested.storage.folder import MANIFEST

_RESULTS, _TRIALS, _VALIDATION = "results.json", "trials.tsv", "validation"
_CONFIGS = ("pipeline_config.json", "configuration_copied.*")
_NOT_SETTINGS = {"random_seed", "random_state", "use_tqdm", "device", "model", "dataset"}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flat(
                value, "" if name in ("pipeline", "model_kwargs") else f"{prefix}{name.removesuffix('_kwargs')}."
            )
        elif name not in _NOT_SETTINGS:
            flat[prefix + name] = str(value)
    return flat


def _data_name(data: Mapping[str, Any]) -> str:
    files = [str(data[kind]) for kind in ("triples", "nested", "quadruples", "rdf", "openke") if kind in data]
    names = {normalize_string(name): name for name in NAMED_DATASETS}
    return " ".join(files) or names.get(normalize_string(str(data["dataset"])), str(data["dataset"] or ""))


def _own_run(path: Path) -> dict[str, Any]:
    manifest = json.loads(path.read_bytes())
    config, metrics = manifest["config"], manifest["metrics"]
    data, settings = config.get("data", {}), config.get("pipeline", config)
    run = {"dataset": _data_name({"dataset": config.get("dataset")} | data), "model": manifest["model"]}
    run["settings"] = _flat({**settings, "model_kwargs": manifest["model_kwargs"], "data": data})
    run |= {"seed": settings.get("random_seed"), "parameters": metrics.get("parameters")}
    return run | {name: value for name, value in metrics.items() if "." in name}


def _configured(config: Mapping[str, Any]) -> dict[str, Any]:
    data = config.get("dataset_kwargs") or {}
    with suppress(InputError):
        config = {**config, "model": model_name(config["model"])}
    return {
        "dataset": _data_name({**data, "dataset": config.get("dataset")}),
        "model": config["model"],
        "settings": _flat(config),
    }


def _pykeen_run(path: Path) -> dict[str, Any]:
    """PyKEEN's results do not say what was run. The config above them does, or else their folder's name must."""
    configs = [file for folder in path.parents[1:3] for pattern in _CONFIGS for file in folder.glob(pattern)]
    config = load_configuration(configs[0])["pipeline"] if configs else {"model": path.parent.name}
    metrics = json.loads(path.read_bytes())["metrics"]
    run, metrics = metrics.pop(TaskResults.RUN, {}), _flat(metrics)
    # The stock evaluator's keys have no task.
    metrics |= {f"link.{key}": value for key, value in metrics.items()}
    headline = {name: float(metrics[key]) for name, key in TaskResults.headline_keys().items() if key in metrics}
    record: dict[str, Any] = (
        _configured(config) | {"seed": run.get("seed"), "parameters": run.get("parameters")} | headline
    )
    # What a search chose is part of the model's method, and may differ from seed to seed.
    for trials in (file for folder in path.parents[3:4] for file in folder.glob(_TRIALS)):
        record["settings"] |= dict.fromkeys(_tuned(pd.read_csv(trials, sep="\t", nrows=0)).values(), "tuned")
    return record


def _tuned(trials: pd.DataFrame) -> dict[str, str]:
    """The settings that a search varied, by their columns."""
    return {name: name.removeprefix("params_").removeprefix("model.") for name in trials if name.startswith("params_")}


def _trials(path: Path) -> list[dict[str, Any]]:
    """A search's trials, measured on validation data. An ablation's count only through their replicates, if any."""
    if any(path.parent.rglob(_RESULTS)):
        return []
    study, trials = json.loads(path.with_name("study.json").read_bytes()), pd.read_csv(path, sep="\t")
    metric = study["metric"].replace("both.realistic.", "").replace("inverse_harmonic_mean_rank", "mrr")
    return [
        _configured(study)
        | {"settings": {name: str(trial[column]) for column, name in _tuned(trials).items()}}
        | {"seed": None, "parameters": None, f"{_VALIDATION}.{metric}": trial["value"]}
        for trial in trials.query("state == 'COMPLETE'").to_dict("records")
    ]


def _runs(directory: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(path for name in (MANIFEST, _RESULTS, _TRIALS) for path in directory.rglob(name)):
        try:
            if path.name == _TRIALS:
                yield from _trials(path)
            # An ablation's artifacts are its trials again.
            elif "artifacts" not in path.relative_to(directory).parts:
                yield _own_run(path) if path.name == MANIFEST else _pykeen_run(path)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: cannot be read as a run ({error!r}). Move it out of the folder.") from error


def read_runs(directory: str | os.PathLike) -> pd.DataFrame:
    """One row for each run below a folder. ``settings`` names those in which a model's runs on a dataset differ."""
    runs = pd.DataFrame(_runs(Path(directory)))
    if runs.empty:
        raise InputError(f"{directory} holds no runs. Name a folder with model folders, or PyKEEN's results, below it.")
    settings = pd.DataFrame(runs["settings"].tolist(), index=runs.index).fillna("default")
    runs["embedding_dim"] = pd.to_numeric(settings.get("embedding_dim"), errors="coerce")
    runs["settings"] = ""
    for _, own in settings.groupby([runs["dataset"], runs["model"]]):
        for row, values in own.loc[:, own.nunique() > 1].iterrows():
            runs.loc[row, "settings"] = ", ".join(f"{name}={value}" for name, value in values.items())
    return runs


def _difference(own: pd.Series, baseline: pd.Series) -> dict[str, float]:
    """The mean difference over shared seeds, and its 95% t interval."""
    differences = (own - baseline).dropna()
    size = len(differences)
    margin = stats.t.ppf(0.975, size - 1) * differences.std() / math.sqrt(size) if size > 1 else math.nan
    return {
        "pairs": size,
        "difference": differences.mean(),
        "low": differences.mean() - margin,
        "high": differences.mean() + margin,
    }


def compare(directory: str | os.PathLike, metric: str | None = None, baseline: str | None = None) -> pd.DataFrame:
    """Mean and standard deviation over seeds, and differences from a baseline, paired by seed.

    :param metric: such as ``triple.hits@1``; by default each task's MRR
    :param baseline: a model's name, or one setting as the table shows it; by default each dataset's first row
    """
    runs = read_runs(directory)
    known = [name for name in runs if "." in name]
    if not known:
        raise InputError(f"No run in {directory} has test results. Name a folder of runs that were evaluated.")
    metrics = [name for name in known if name.endswith(".mrr")] or known
    if metric is not None:
        metrics = [metric if "." in metric else f"link.{metric}"]
    if metrics[0] not in known:
        raise InputError(f"No run has the metric {metric!r}. Choose one of: {', '.join(known)}.")
    rows = []
    for name in metrics:
        for dataset, measured in runs.dropna(subset=name).groupby("dataset"):
            groups = dict(list(measured.groupby(["model", "settings"])))
            chosen = [
                key
                for key in groups
                if baseline is None or baseline.lower() in map(str.lower, (key[0], *key[1].split(", ")))
            ]
            by_seed = {key: own.groupby("seed")[name].mean() for key, own in groups.items()}
            for key, own in groups.items():
                row = {"dataset": dataset, "metric": name, "model": key[0], "settings": key[1]}
                row |= {
                    "parameters": own["parameters"].max(),
                    "runs": len(own),
                    "mean": own[name].mean(),
                    "sd": own[name].std(),
                }
                rows.append(
                    row | (_difference(by_seed[key], by_seed[chosen[0]]) if chosen and key != chosen[0] else {})
                )
    table = pd.DataFrame(rows)
    if baseline is not None and "pairs" not in table:
        raise InputError(
            f"No other row can be set against {baseline!r}. Name a model, or a setting such as nested_weight=0."
        )
    return table.astype({name: "Int64" for name in ("parameters", "pairs") if name in table})


def plot_rank_sweep(directory: str | os.PathLike, metric: str = "link.mrr") -> Figure:
    """A metric against ``embedding_dim``, with a line for each model and a panel for each dataset."""
    runs = read_runs(directory)
    metric = next((name for name in (metric, f"{_VALIDATION}.{metric}", f"{_VALIDATION}.mean.mrr") if name in runs), "")
    if not metric or runs.groupby(["dataset", "model"])["embedding_dim"].nunique().max() < 2:
        raise NotApplicableError("No model was run at several ranks.")
    figure, axes = panels(runs["dataset"].nunique(), width=4.8)
    for axis, (dataset, own) in zip(axes, runs.groupby("dataset"), strict=True):
        for model, sweep in own.groupby("model"):
            axis.plot(sweep.groupby("embedding_dim")[metric].mean(), marker="o", label=plain(str(model)))
        axis.set(title=plain(str(dataset)), xlabel="rank", ylabel=metric)
        axis.set_xscale("log", base=2)
        axis.xaxis.set_major_formatter("{x:g}")
        axis.legend()
    return figure
