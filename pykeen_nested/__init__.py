"""Nested and dated facts for PyKEEN."""

from importlib import import_module
from typing import Any

__version__ = "0.3.2"

# Names load on first use, so that the command line can print its help without importing torch.
_EXPORTS = {
    "errors": ["InputError"],
    "triples": ["NestedTriplesFactory", "TemporalTriplesFactory", "Timeline"],
    "triples.augmentation": ["augmentation"],
    "datasets": ["DBHE", "FBH", "FBHE", "GDELT", "ICEWS14", "ICEWS0515", "NestedExample", "TemporalExample", "Files"],
    "models": [
        *("NestEQ", "NestEH", "NestES", "NestEQB", "NestEHB", "NestESB"),
        *("BiVEQ", "BiVEH", "BiVES", "BiVEB", "BiVEHB", "BiVESB", "DatedScoreModel", "NestedScoreModel"),
        *("TComplEx", "TNTComplEx", "TeLM", "TeAST", "TComplExLie", "TNTComplExLie", "TeLMLie", "TeASTLie"),
    ],
    "evaluation": ["NestedEvaluator", "TemporalEvaluator"],
    "evidence": ["add_evidence"],
    "training": ["QueryTrainingLoop"],
    "recipes": ["pipeline"],
    "recipes.experiments": ["experiment_config"],
    "storage": ["save"],
    "predict": ["Predictor", "load"],
    "contract": ["check_model"],
    "runs": ["inspect", "train"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
