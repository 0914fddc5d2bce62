"""The models."""

from typing import Any

from pykeen.models import model_resolver
from pykeen.utils import normalize_string

from pykeen_nested.errors import InputError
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
MODELS: dict[str, Any] = {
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


def model_name(model: Any) -> str:
    """The public name of one of our models, given as a name in any spelling, a class or an instance."""
    given = model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
    for name in MODELS:
        if normalize_string(name) == normalize_string(given):
            return name
    raise InputError(f"{given!r} is not one of our models: {', '.join(MODELS)}. For others, use PyKEEN's own pipeline.")


for _model in MODELS.values():
    model_resolver.register(_model)
