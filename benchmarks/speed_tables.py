"""The tables of the speed and scale pages."""

import statistics

from benchmarks.published import TASKS
from benchmarks.records import duration, stored


def _speed():
    return stored("speed/steps") | stored("speed/calls")


def baselines():
    machines = [stored(f"speed/baselines_{vectors}")["rounds"] for vectors in ("avx512", "avx2")]

    def cell(rounds, name, unit):
        time = duration(statistics.median(times[name] for times in rounds))
        if unit is None:
            return time
        ratios = sorted(times[name] / times[unit] if unit == "C" else times[unit] / times[name] for times in rounds)
        middle, low, high = (
            f"{ratio:.3f}" if unit == "C" else f"{ratio:,.0f}"
            for ratio in (statistics.median(ratios), ratios[0], ratios[-1])
        )
        return f"{time} = {f'{middle} C' if unit == 'C' else f'{unit} / {middle}'} ({low} to {high})"

    def row(title, name, unit=None):
        return title, *(cell(rounds, name, unit) for rounds in machines)

    yield "What", "With AVX-512", "With AVX2"
    yield row("A: an epoch of stock QuatE on DBHE, at d = 200 with 25 negatives", "A")
    yield row("B: stock PyKEEN's `link` evaluation of that model", "B")
    yield row("C: the three bare products of a full-softmax epoch on ICEWS14, at rank 128", "C")
    yield row("NestE-SB, DBHE, `paper`: an epoch", "nested paper epoch", "A")
    yield row("Its three tasks", "nested paper tasks", "B")
    yield row("TNTComplEx-Lie, ICEWS14, `paper`: an epoch", "dated paper epoch", "C")
    yield row("Its `link` evaluation", "dated paper link", "C")
    yield row("The same, `default`: an epoch", "dated default epoch", "C")


def _steps(graphs, names):
    def cell(step):
        return duration(step["seconds"]) + (f" ({step['seconds'] / step['bare']:.1f}×)" if "bare" in step else "")

    yield "Graph", *names, "Peak"
    for graph, steps in graphs.items():
        peak = max(step["peak_gb"] for step in steps.values())
        yield graph, *(cell(steps[name]) if name in steps else "" for name in names), f"{peak:.1f} GB"


def _steps_with(task, *more):
    graphs = {name: steps for name, steps in _speed()["steps"].items() if task in steps}
    return _steps(graphs, ["load", "split", "epoch", "link", task, *more, "save", "open", "predict"])


def nested_steps():
    return _steps_with("triple", "conditional")


def dated_steps():
    return _steps_with("time")


def growth():
    def times(usual, tenfold, key="seconds"):
        return f"{tenfold[key] / usual[key]:.1f}×"

    speed, names = _speed(), ["load", "split", "epoch", *TASKS, "time", "save", "open", "predict"]
    yield "Graph", *names, "our command", "Its peak"
    for kind, model in {"nested": "NestE-SB", "dated": "TNTComplEx-Lie"}.items():
        usual, tenfold = (speed["steps"][f"{kind}, {shape}"] for shape in ("usual", "tenfold facts"))
        whole = [speed["one_epoch"][f"{model}, {shape}"]["our command"] for shape in ("usual", "tenfold facts")]
        cells = (times(usual[name], tenfold[name]) if name in usual else "" for name in names)
        yield kind, *cells, times(*whole), times(*whole, "peak_gb")


def evidence_steps():
    return _steps(_speed()["evidence"], ["fit", "link", "predict", "explain"])


def scale():
    return _steps(stored("scale")["steps"], ["load", "split", "set-up", "epoch", "save", "open", "predict"])


def training_steps():
    def cell(times, name):
        base = name.removesuffix("-Lie").replace("tenfold entities", "usual")
        return f"{times[name]:.1f} ms" + ("" if base == name else f" ({times[name] / times[base]:.2f}× {base})")

    default, paper = (_speed()[key] for key in ("step_milliseconds", "paper_step_milliseconds"))
    yield "Model or graph", "`default`", "`paper`"
    for name in default:
        yield name, cell(default, name), cell(paper, name) if name in paper else ""


def commands():
    yield "Call", "Time", "Peak"
    for name, cost in _speed()["commands"].items():
        yield f"`{name}`", duration(cost["seconds"]), f"{cost['peak_gb']:.2f} GB"


def one_epoch():
    runs = _speed()["one_epoch"]
    ways = list(next(iter(runs.values())))
    yield "Model and graph", *ways
    for name, costs in runs.items():
        cells = {way: f"{duration(cost['seconds'])}, {cost['peak_gb']:.1f} GB" for way, cost in costs.items()}
        yield name, *(cells.get(way, "") for way in ways)


def default_call():
    yield "Model", "Training", "Evaluation"
    for model, times in _speed()["default_call"].items():
        yield model, *map(duration, times.values())


def reading():
    yield "Rows", "Time", "Against `pandas.read_csv`", "Memory added"
    for size, cost in _speed()["reading"].items():
        ratio = cost["seconds"] / cost["read_csv"]
        yield f"{int(size):,}", duration(cost["seconds"]), f"{ratio:.1f}×", f"{1000 * cost['added_gb']:.0f} MB"


def questions():
    yield "Asked for", "Time", "Bare products"
    for kind, cost in _speed()["questions"].items():
        yield kind, duration(cost["seconds"]), duration(cost["bare"]) if cost["bare"] else "none"


def sharing():
    yield "Batch", "1 process, 1 core", "1 process, 2 cores", "2 processes, 1 core each"
    for batch, times in stored("sharing")["seconds"].items():
        yield f"{int(batch):,}", *map(duration, times.values())
