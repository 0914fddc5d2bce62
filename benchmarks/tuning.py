"""Grid searches on validation data, by PyKEEN's HPO: python -m benchmarks.tuning best:DBHE TeLM:ICEWS14

Where a grid's best is at its edge, TeLM:ICEWS14:0.02 searches at another N3 weight.
"""

import sys

from pykeen.hpo import hpo_pipeline

from benchmarks.records import store
from pykeen_nested.recipes import load_dataset, recipe_settings
from pykeen_nested.recipes.experiments import search_settings

#: The grid and the epochs of a trial, for each dataset. All models get the same.
SEARCHES = {
    "DBHE": ({"embedding_dim": [64, 128], "penalty_weight": [0.1, 0.2]}, 12),
    "ICEWS14": ({"penalty_weight": [0.005, 0.01], "time_penalty_weight": [0.04, 0.15]}, 16),
}


def search(model, name, penalty_weight=None):
    (grid, epochs), dataset = SEARCHES[name], load_dataset(dataset=name)
    grid = grid | ({"penalty_weight": [float(penalty_weight)]} if penalty_weight else {})
    chosen = {"recipe": "best", "evidence": {"max_link_questions": 30_000, "max_questions": 8_000}}
    settings = recipe_settings(dataset, epochs=epochs, **chosen if model == "best" else {"model": model})
    settings["stopper_kwargs"]["frequency"] = epochs
    result = hpo_pipeline(
        dataset=dataset,
        **search_settings(dataset, settings, grid),
        sampler="grid",
        sampler_kwargs={"search_space": {f"model.{key}": values for key, values in grid.items()}, "seed": 0},
        metric=settings["stopper_kwargs"]["metric"],
        direction="maximize",
    )
    trials = [trial.params | {"validation": trial.value} for trial in result.study.trials]
    return {"epochs": epochs, "metric": settings["stopper_kwargs"]["metric"], "trials": trials}


if __name__ == "__main__":
    for run in sys.argv[1:]:
        record = {"command": f"python -m benchmarks.tuning {run}", "seed": 0} | search(*run.split(":"))
        store(f"tuning/{run.replace(':', '_')}", record)
