"""Train, and store test metrics, time and memory. A run is MODEL:DATASET, and then a variant or a seed, if any.

python -m benchmarks.accuracy NestE-SB:DBHE TeAST:ICEWS14:1 NestE-SB:DBHE:paper best:DBHE
"""

import argparse
from pathlib import Path

from benchmarks.baselines import measure_baselines
from benchmarks.records import in_new_process, measure_command, store

_NO_AUGMENTATION = "--set model_kwargs.augmented_weight=0"
_NO_NESTING = "--set model_kwargs.nested_weight=0"
VARIANTS = {
    "paper": "--recipe paper",
    "augmented": "--augment",
    "augmented-no-nesting": f"--augment {_NO_NESTING}",
    "no-augmentation": _NO_AUGMENTATION,
    "no-nesting": _NO_NESTING,
    "neither": f"{_NO_AUGMENTATION} {_NO_NESTING}",
}


def command(run):
    model, dataset, *rest = run.split(":")
    options = ["--recipe best" if model == "best" else f"--model {model}", f"--dataset {dataset}"]
    options += [VARIANTS[part] for part in rest if not part.isdigit()]
    return f"pykeen-nested train {' '.join(options)} --seed {next(filter(str.isdigit, rest), 0)} --output run"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--untimed", action="store_true", help="the machine is busy: store no wall-clock times")
    parser.add_argument("--keep", type=Path, help="a folder for the trained models")
    arguments = parser.parse_args()
    baselines = None if arguments.untimed else in_new_process(measure_baselines)
    for run in arguments.runs:
        name = run.replace(":", "_")
        record = measure_command(command(run), arguments.keep and arguments.keep / name)
        if baselines:
            record |= {"baselines": baselines} | {f"in_{unit}": record["seconds"] / baselines[unit] for unit in "AC"}
        else:
            record = {key: value for key, value in record.items() if not key.endswith("seconds")}
        store(f"runs/{name}", record)
