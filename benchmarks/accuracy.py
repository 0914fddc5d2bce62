"""Train with the default recipe, and store test metrics, time and memory.

python -m benchmarks.accuracy NestE-SB:DBHE TNTComplEx-Lie:ICEWS14
"""

import argparse

from benchmarks.baselines import measure_baselines
from benchmarks.records import in_new_process, measure_command, store

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="MODEL:DATASET")
    parser.add_argument("--untimed", action="store_true", help="the machine is busy: store the metrics alone")
    arguments = parser.parse_args()
    baselines = None if arguments.untimed else in_new_process(measure_baselines)
    for model, dataset in (run.split(":") for run in arguments.runs):
        record = measure_command(f"pykeen-nested train --model {model} --dataset {dataset} --seed 0 --output run")
        if baselines:
            record |= {"baselines": baselines} | {f"in_{name}": record["seconds"] / baselines[name] for name in "AC"}
        else:
            record = {name: value for name, value in record.items() if not name.endswith("seconds")}
        store(f"{model}_{dataset}", record)
