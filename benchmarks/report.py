"""Rewrite the tables in the README and the docs from the stored runs: python -m benchmarks.report"""

import json
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.S)
_TASKS = ("link", "triple", "conditional", "time")

PUBLISHED = {
    "NestE-SB_DBHE": {"link": 0.273, "triple": 0.862, "conditional": 0.919},
    "NestE-SB_FBHE": {"link": 0.355, "triple": 0.851, "conditional": 0.867},
    "TNTComplEx-Lie_ICEWS14": {"link": 0.563},
    "TNTComplEx-Lie_ICEWS05-15": {"link": 0.602},
}
#: On ICEWS14, without and with the Lie map.
PUBLISHED_DATED = {
    "TComplEx": (0.553, 0.562),
    "TNTComplEx": (0.557, 0.563),
    "TeLM": (0.506, 0.545),
    "TeAST": (0.534, 0.561),
}


@cache
def run(name):
    return json.loads(next((ROOT / "benchmarks" / "results").rglob(f"{name}.json")).read_text())


def _mrr(ours, published=None):
    return f"{ours:.3f}".lstrip("0") + (f" ({_mrr(published)})" if published else "")


def _time(seconds):
    return f"{1000 * seconds:.2g} ms" if seconds < 0.0995 else f"{seconds:.{0 if seconds >= 20 else 2}f} s"


def headline():
    yield "Model", "Data", "`link`", "`triple`", "`conditional`", "Whole command"
    for name, published in PUBLISHED.items():
        record = run(name)
        figures = [_mrr(record[f"{task}.mrr"], published[task]) if task in published else "" for task in _TASKS[:3]]
        yield *name.split("_"), *figures, f"{_time(record['seconds'])}, {record['peak_gb']:.1f} GB"


def details():
    yield "Model", "Data", "Task", "MRR (paper)", "Hits@1", "Hits@10", "Whole command"
    for name, published in PUBLISHED.items():
        record, unit = run(name), "A" if "triple" in published else "C"
        cost = f"{_time(record['seconds'])} = {record[f'in_{unit}']:.1f} {unit}, {record['peak_gb']:.1f} GB"
        for task in (task for task in _TASKS if f"{task}.mrr" in record):
            figures = (
                _mrr(record[f"{task}.mrr"], published.get(task)),
                *(_mrr(record[f"{task}.hits@{k}"]) for k in (1, 10)),
            )
            yield (
                *(name.split("_") if task == "link" else ("", "")),
                f"`{task}`",
                *figures,
                cost if task == "link" else "",
            )


def dated_models():
    yield "Model", "Without the Lie map", "With it"
    for model, published in PUBLISHED_DATED.items():
        ours = [run(f"{model}{suffix}_ICEWS14")["link.mrr"] for suffix in ("", "-Lie")]
        yield model, *map(_mrr, ours, published)


def stock_loop():
    yield [f"`{task}`" for task in _TASKS[:3]]
    yield [_mrr(run("stock_loop")[f"{task}.mrr"]) for task in _TASKS[:3]]


def baselines():
    speed = run("speed")
    (a, b, c), steps = speed["baselines"].values(), speed["steps"]
    nested, dated = steps["DBHE, paper"], steps["ICEWS14, paper"]
    yield "What", "Time", "Ratio"
    yield "A: an epoch of stock QuatE on DBHE, at d = 200 with 25 negatives", _time(a), ""
    yield "B: stock PyKEEN's `link` evaluation of that model", _time(b), ""
    yield "C: the three bare products of a full-softmax epoch on ICEWS14, at rank 128", _time(c), ""
    epoch, tasks = nested["epoch"]["seconds"], sum(nested[task]["seconds"] for task in _TASKS[:3])
    yield "NestE-SB, DBHE, `paper`: an epoch", _time(epoch), f"A / {a / epoch:.0f}"
    yield "Its three tasks", _time(tasks), f"B / {b / tasks:,.0f}"
    for what, step in {
        "TNTComplEx-Lie, ICEWS14, `paper`: an epoch": dated["epoch"],
        "Its `link` evaluation": dated["link"],
        "The same, `default`: an epoch": steps["ICEWS14"]["epoch"],
    }.items():
        yield what, _time(step["seconds"]), f"{step['seconds'] / c:.3f} C"


def _steps(graphs, names):
    def cell(step):
        return _time(step["seconds"]) + (f" ({step['seconds'] / step['bare']:.1f}×)" if "bare" in step else "")

    yield "Graph", *names, "Peak"
    for graph, steps in graphs.items():
        peak = max(step["peak_gb"] for step in steps.values())
        yield graph, *(cell(steps[name]) if name in steps else "" for name in names), f"{peak:.1f} GB"


def _steps_with(task, *more):
    graphs = {name: steps for name, steps in run("speed")["steps"].items() if task in steps}
    return _steps(graphs, ["load", "split", "epoch", "link", task, *more, "save", "open", "predict"])


def nested_steps():
    return _steps_with("triple", "conditional")


def dated_steps():
    return _steps_with("time")


def scale():
    return _steps(run("scale")["steps"], ["load", "split", "set-up", "epoch", "save", "open", "predict"])


def training_steps():
    times = run("speed")["step_milliseconds"]
    yield "Model or graph", "A step", "Against"
    for name, time in times.items():
        base = name.removesuffix("-Lie").replace("tenfold entities", "usual")
        yield name, f"{time:.1f} ms", "" if base == name else f"{time / times[base]:.2f}× {base}"


def commands():
    yield "Call", "Time", "Peak"
    for name, cost in run("speed")["commands"].items():
        yield name if "one epoch" in name else f"`{name}`", _time(cost["seconds"]), f"{cost['peak_gb']:.2f} GB"


def default_call():
    yield "Model", "Training", "Evaluation"
    for model, times in run("speed")["default_call"].items():
        yield model, *map(_time, times.values())


def reading():
    yield "Rows", "Time", "Against `pandas.read_csv`", "Memory added"
    for size, cost in run("speed")["reading"].items():
        ratio = cost["seconds"] / cost["read_csv"]
        yield f"{int(size):,}", _time(cost["seconds"]), f"{ratio:.1f}×", f"{1000 * cost['added_gb']:.0f} MB"


def questions():
    yield "Asked for", "Time", "Bare products"
    for kind, cost in run("speed")["questions"].items():
        yield kind, _time(cost["seconds"]), _time(cost["bare"]) if cost["bare"] else "none"


def sharing():
    yield "Batch", "1 process, 1 core", "1 process, 2 cores", "2 processes, 1 core each"
    for batch, times in run("sharing")["seconds"].items():
        yield f"{int(batch):,}", *map(_time, times.values())


def _table(match):
    header, *rows = ("| " + " | ".join(row) + " |" for row in globals()[match[2]]())
    rule = "|" + "---|" * (header.count("|") - 1)
    return "\n".join([match[1], header, rule, *rows, "", match[3]])


def rewritten(page):
    return _TABLE.sub(_table, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page), "utf-8")
