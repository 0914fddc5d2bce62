"""The models."""

import pykeen.models  # noqa: F401

from pykeen_nested.models.bive import BiVEB, BiVEH, BiVEHB, BiVEQ, BiVES, BiVESB
from pykeen_nested.models.dated import DatedModel
from pykeen_nested.models.neste import NestEH, NestEHB, NestEQ, NestEQB, NestES, NestESB
from pykeen_nested.models.nested import NestedModel
from pykeen_nested.models.plugins import MODELS, load_plugins, model_name, register
from pykeen_nested.models.scored import DatedScoreModel, NestedScoreModel
from pykeen_nested.models.temporal_variants import (
    TComplEx,
    TComplExLie,
    TeAST,
    TeASTLie,
    TeLM,
    TeLMLie,
    TNTComplEx,
    TNTComplExLie,
)

__all__ = ["MODELS", "OWN_MODELS", "DatedScoreModel", "NestedScoreModel", "model_name"]

OWN_MODELS = {
    "NestE-Q": NestEQ,
    "NestE-H": NestEH,
    "NestE-S": NestES,
    "NestE-QB": NestEQB,
    "NestE-HB": NestEHB,
    "NestE-SB": NestESB,
    "BiVE-Q": BiVEQ,
    "BiVE-H": BiVEH,
    "BiVE-S": BiVES,
    "BiVE-B": BiVEB,
    "BiVE-HB": BiVEHB,
    "BiVE-SB": BiVESB,
    "TComplEx": TComplEx,
    "TNTComplEx": TNTComplEx,
    "TeLM": TeLM,
    "TeAST": TeAST,
    "TComplEx-Lie": TComplExLie,
    "TNTComplEx-Lie": TNTComplExLie,
    "TeLM-Lie": TeLMLie,
    "TeAST-Lie": TeASTLie,
}

for _name, _model in OWN_MODELS.items():
    register(_name, _model)
load_plugins(DatedModel, NestedModel)
