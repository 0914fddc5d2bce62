"""Filtered ranking, the tasks, and their results."""

from pykeen.evaluation import evaluator_resolver

from pykeen_nested.evaluation.evaluators import NestedEvaluator, TemporalEvaluator
from pykeen_nested.evaluation.results import TaskResults

__all__ = ["NestedEvaluator", "TaskResults", "TemporalEvaluator"]

evaluator_resolver.register(NestedEvaluator)
evaluator_resolver.register(TemporalEvaluator)
