"""Labelled answers from a trained model."""

import pykeen.models  # noqa: F401

from pykeen_nested.predict.predictor import Predictor, load

__all__ = ["Predictor", "load"]
