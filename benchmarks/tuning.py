"""Grid searches on validation data, by PyKEEN's HPO: python -m benchmarks.tuning best:DBHE TeLM:ICEWS14"""

import sys
from inspect import signature

from pykeen.hpo import hpo_pipeline

from benchmarks.records import store
from pykeen_nested.models import MODELS
from pykeen_nested.recipes import load_dataset, recipe_settings

#: The grid and the epochs of a trial, for each dataset. All models get the same.
SEARCHES = {
    "DBHE": ({"embedding_dim": [64, 128], "penalty_weight": [0.1, 0.2]}, 12),
    "ICEWS14": ({"penalty_weight": [0.005, 0.01], "time_penalty_weight": [0.04, 0.15]}, 16),
}


def search(model, name):
    (grid, epochs), dataset = SEARCHES[name], load_dataset(dataset=name)
    chosen = {"recipe": "best", "evidence": {"max_link_questions": 30_000, "max_questions": 8_000}}
    settings = recipe_settings(dataset, epochs=epochs, **chosen if model == "best" else {"model": model})
    # What the grid does not vary keeps the recipe's value, or the model's own.
    model_cls = MODELS[settings["model"]]
    fixed = {key: signature(model_cls.__init__).parameters[key].default for key in model_cls.hpo_default}
    fixed["embedding_dim"] = fixed["embedding_dim"] or model_cls.default_rank
    fixed |= settings["model_kwargs"] | {"random_seed": settings.pop("random_seed")}
    settings["model_kwargs"] = {key: value for key, value in fixed.items() if key not in grid}
    settings["training_kwargs"]["batch_size"] = 1000
    settings["stopper_kwargs"]["frequency"] = epochs
    result = hpo_pipeline(
        dataset=dataset,
        **settings,
        model_kwargs_ranges={key: {"type": "categorical", "choices": values} for key, values in grid.items()},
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
