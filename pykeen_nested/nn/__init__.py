"""Algebras, the Lie map, interactions, penalties, sampling and losses."""

from pykeen.losses import loss_resolver
from pykeen.nn import interaction_resolver, representation_resolver

from pykeen_nested.nn.interactions import (
    DatedInteraction,
    LinearInteraction,
    NestEInteraction,
    TComplExInteraction,
    TeASTInteraction,
    TeLMInteraction,
    TNTComplExInteraction,
)
from pykeen_nested.nn.lie import lie_map
from pykeen_nested.nn.losses import BalancedSoftplusLoss
from pykeen_nested.nn.nested import NestENestedInteraction
from pykeen_nested.nn.representations import LieRepresentation

__all__ = [
    "BalancedSoftplusLoss",
    "DatedInteraction",
    "LieRepresentation",
    "LinearInteraction",
    "NestEInteraction",
    "NestENestedInteraction",
    "TComplExInteraction",
    "TNTComplExInteraction",
    "TeASTInteraction",
    "TeLMInteraction",
    "lie_map",
]

interaction_resolver.register(NestEInteraction)
interaction_resolver.register(NestENestedInteraction)
for _interaction in DatedInteraction.__subclasses__():
    interaction_resolver.register(_interaction)
representation_resolver.register(LieRepresentation)
loss_resolver.register(BalancedSoftplusLoss)
