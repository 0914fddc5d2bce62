"""The training loop and its optimizer."""

from pykeen.optimizers import optimizer_resolver, optimizers_hpo_defaults
from pykeen.training import training_loop_resolver

from pykeen_nested.training.loop import QueryTrainingLoop
from pykeen_nested.training.optimizer import RowAdagrad

__all__ = ["QueryTrainingLoop", "RowAdagrad"]

training_loop_resolver.register(QueryTrainingLoop)
optimizer_resolver.register(RowAdagrad)
optimizers_hpo_defaults[RowAdagrad] = {"lr": {"type": float, "low": 0.01, "high": 0.5, "scale": "log"}}  # type: ignore[index]
