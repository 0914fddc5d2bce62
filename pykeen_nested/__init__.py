"""Nested and dated facts for PyKEEN."""

# Lazily, so that the command line can print its help without importing torch.
lazy from pykeen_nested.contract import check_model
lazy from pykeen_nested.datasets import (
    DBHE,
    FBH,
    FBHE,
    GDELT,
    ICEWS0515,
    ICEWS14,
    Files,
    NestedExample,
    TemporalExample,
)
lazy from pykeen_nested.errors import InputError
lazy from pykeen_nested.evaluation import NestedEvaluator, TemporalEvaluator
lazy from pykeen_nested.evidence import add_evidence
lazy from pykeen_nested.models import (
    BiVEB,
    BiVEH,
    BiVEHB,
    BiVEQ,
    BiVES,
    BiVESB,
    DatedScoreModel,
    NestedScoreModel,
    NestEH,
    NestEHB,
    NestEQ,
    NestEQB,
    NestES,
    NestESB,
    TComplEx,
    TComplExLie,
    TeAST,
    TeASTLie,
    TeLM,
    TeLMLie,
    TNTComplEx,
    TNTComplExLie,
)
lazy from pykeen_nested.predict import Predictor, load
lazy from pykeen_nested.recipes import pipeline
lazy from pykeen_nested.recipes.experiments import experiment_config
lazy from pykeen_nested.runs import inspect, train
lazy from pykeen_nested.storage import save
lazy from pykeen_nested.training import QueryTrainingLoop
lazy from pykeen_nested.triples import NestedTriplesFactory, TemporalTriplesFactory, Timeline
lazy from pykeen_nested.triples.augmentation import augmentation

__version__ = "0.4.0"
__all__ = [
    "DBHE",
    "FBH",
    "FBHE",
    "GDELT",
    "ICEWS0515",
    "ICEWS14",
    "BiVEB",
    "BiVEH",
    "BiVEHB",
    "BiVEQ",
    "BiVES",
    "BiVESB",
    "DatedScoreModel",
    "Files",
    "InputError",
    "NestEH",
    "NestEHB",
    "NestEQ",
    "NestEQB",
    "NestES",
    "NestESB",
    "NestedEvaluator",
    "NestedExample",
    "NestedScoreModel",
    "NestedTriplesFactory",
    "Predictor",
    "QueryTrainingLoop",
    "TComplEx",
    "TComplExLie",
    "TNTComplEx",
    "TNTComplExLie",
    "TeAST",
    "TeASTLie",
    "TeLM",
    "TeLMLie",
    "TemporalEvaluator",
    "TemporalExample",
    "TemporalTriplesFactory",
    "Timeline",
    "add_evidence",
    "augmentation",
    "check_model",
    "experiment_config",
    "inspect",
    "load",
    "pipeline",
    "save",
    "train",
]
