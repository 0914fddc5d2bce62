"""Votes from the training graph, which add to an embedding's scores and explain them."""

import pykeen.models  # noqa: F401

from pykeen_nested.evidence.fitting import add_evidence
from pykeen_nested.evidence.hearing import Evidence

__all__ = ["Evidence", "add_evidence"]
