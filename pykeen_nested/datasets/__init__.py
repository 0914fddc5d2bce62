"""Benchmarks, generated examples and users' files. PyKEEN's entry points lead here, and this registers the rest."""

import pykeen.datasets  # noqa: F401

from pykeen_nested.datasets.nested import DBHE, FBH, FBHE
from pykeen_nested.datasets.temporal import GDELT, ICEWS14, ICEWS0515
from pykeen_nested.registration import register_when_ready

__all__ = ["DBHE", "FBH", "FBHE", "GDELT", "ICEWS14", "ICEWS0515"]

register_when_ready()
