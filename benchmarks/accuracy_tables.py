"""The tables of the results page."""

import statistics

from scipy import stats

from benchmarks import published
from benchmarks.records import duration, stored

NOT_RUN = "not run"
HEADLINE = ("NestE-SB_DBHE", "NestE-SB_FBHE", "TNTComplEx-Lie_ICEWS14", "TNTComplEx-Lie_ICEWS05-15")
TASK_HEADS = [f"`{task}`" for task in published.TASKS]


def _short(value):
    return f"{value:.3f}".replace("0.", ".", 1)


def _seeds(name):
    """A run's records by seed."""
    records = {seed: stored(f"{name}_{seed}" if seed else name) for seed in range(3)}
    return {seed: record for seed, record in records.items() if record}


def _cell(name, metric, theirs=None):
    """The mean over the stored seeds, their standard deviation, and the published figure."""
    values = [record[metric] for record in _seeds(name).values() if metric in record]
    ours = _short(statistics.mean(values)) if values else "" if stored(name) else NOT_RUN
    return (
        ours
        + (f" ± {_short(statistics.stdev(values))}" if len(values) > 1 else "")
        + (f" ({_short(theirs)})" if theirs else "")
    )


def _tasks(name, figures):
    return [_cell(name, f"{task}.mrr", figures.get(task)) if task in figures else "" for task in published.TASKS]


def best():
    yield "Data", *TASK_HEADS, "Seeds", "Time on one core"
    for dataset, records in published.RECORDS.items():
        runs = _seeds(name := f"best_{dataset}").values()
        cost = duration(max(run["processor_time"] for run in runs)) if runs else ""
        yield dataset, *_tasks(name, dict(zip(published.TASKS, records, strict=False))), str(len(runs)), cost


def best_embeddings():
    yield "Data", *TASK_HEADS, "`time`", "`time`, with evidence", "Peak"
    for name in (f"best_{dataset}" for dataset in published.RECORDS):
        alone = [_cell(name, f"embedding.{task}.mrr") for task in (*published.TASKS, "time")]
        yield name[5:], *alone, _cell(name, "time.mrr"), f"{stored(name)['peak_gb']:.1f} GB" if stored(name) else ""


def details():
    yield "Model", "Data", *TASK_HEADS, "Whole command"
    for name in HEADLINE:
        record, unit = stored(name), "A" if "BH" in name else "C"
        cost = f"{duration(record['seconds'])} = {record[f'in_{unit}']:.1f} {unit}, {record['peak_gb']:.1f} GB"
        figures = published.figures(name)
        ours = [
            f"{_short(record[f'{task}.mrr'])} ({_short(figures[task])})" if task in figures else ""
            for task in published.TASKS
        ]
        yield *name.split("_"), *ours, cost


def paper_recipe():
    yield "Model", "Data", *TASK_HEADS, "Best epoch"
    for name in ("NestE-SB_DBHE_paper", "TNTComplEx-Lie_ICEWS14_paper"):
        yield (
            *name.split("_")[:2],
            *_tasks(name, published.figures(name)),
            str((stored(name) or {}).get("best_epoch", "")),
        )


def nested_models():
    yield "Model", "Data", *TASK_HEADS
    for name in published.NESTED:
        yield *name.split("_"), *_tasks(name, published.figures(name))


def link_ablation():
    yield "", "With nested triples", "Without"
    for title, variants in {
        "Published augmentation": ("", "_no-nesting"),
        "None": ("_no-augmentation", "_neither"),
        "Our augmentation": ("_augmented", "_augmented-no-nesting"),
    }.items():
        yield title, *(_cell(f"NestE-QB_DBHE{variant}", "link.mrr") for variant in variants)


def _gain(without, with_map):
    gains = [run["link.mrr"] - without[seed]["link.mrr"] for seed, run in with_map.items() if seed in without]
    margin = f" ± {_short(stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains))}" if len(gains) > 1 else ""
    return (f"{statistics.mean(gains):+.3f}".replace("0.", ".") + margin if gains else ""), str(len(gains))


def dated_models():
    yield "Model", "Data", "Without the Lie map", "With it", "Gain", "Pairs of seeds"
    for dataset, models in published.DATED.items():
        for model, theirs in models.items():
            names = [f"{model}{suffix}_{dataset}" for suffix in ("", "-Lie")]
            cells = [_cell(name, "link.mrr", figure) for name, figure in zip(names, theirs, strict=True)]
            yield model, dataset, *cells, *_gain(*map(_seeds, names))


def tuning_trials(model):
    return [trial for part in ("", "_0.02") for trial in stored(f"tuning/{model}_ICEWS14{part}")["trials"]]


def dated_tuning():
    def settings(trial):
        return trial["model.penalty_weight"], trial["model.time_penalty_weight"]

    models = [model + suffix for model in published.DATED["ICEWS14"] for suffix in ("", "-Lie")]
    searches = {model: sorted(tuning_trials(model), key=settings) for model in models}
    yield "N3, time penalty", *("{}, {}".format(*settings(trial)) for trial in searches[models[0]])
    for model, trials in searches.items():
        values = [trial["validation"] for trial in trials]
        yield model, *(f"**{_short(value)}**" if value == max(values) else _short(value) for value in values)


def withheld():
    yield "The completed facts", "MRR", "Hits@1", "Hits@10"
    for title, name in {"are training facts": "NestE-SB_DBHE", "are withheld": "withheld"}.items():
        yield title, *(_cell(name, f"conditional.{metric}") for metric in ("mrr", "hits@1", "hits@10"))


def augmentation():
    record = stored("augmentation")
    yield "Augmentation", "Triples", "Of them in validation", "Time on one core"
    for name in ("published", "ours"):
        size, found = record[name].values()
        cost = duration(record["processor_time"]) if name == "ours" else ""
        yield name, f"{size:,}", f"{found} ({found / size:.1%})", cost


def wikidata():
    record = stored("wikidata")
    yield "`link`", "`link` on the static view", "`time`", "The three commands, on one core"
    figures = (_short(record[f"{name}.mrr"]) for name in ("link", "static.link", "time"))
    yield *figures, duration(record["processor_time"])


def stock_loop():
    yield TASK_HEADS
    yield [_cell("stock_loop", f"{task}.mrr") for task in published.TASKS]
