"""The models."""

from pykeen.models import model_resolver

from pykeen_nested.models.neste import NestEH, NestEHB, NestEQ, NestEQB, NestES, NestESB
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

#: Every model, by its public name.
MODELS = {
    "NestE-Q": NestEQ,
    "NestE-H": NestEH,
    "NestE-S": NestES,
    "NestE-QB": NestEQB,
    "NestE-HB": NestEHB,
    "NestE-SB": NestESB,
    "TComplEx": TComplEx,
    "TNTComplEx": TNTComplEx,
    "TeLM": TeLM,
    "TeAST": TeAST,
    "TComplEx-Lie": TComplExLie,
    "TNTComplEx-Lie": TNTComplExLie,
    "TeLM-Lie": TeLMLie,
    "TeAST-Lie": TeASTLie,
}

for _model in MODELS.values():
    model_resolver.register(_model)
