"""Benchmarks, generated examples and users' files. PyKEEN's entry points lead here, and this registers the rest."""

import pykeen.datasets  # noqa: F401

from pykeen_nested.datasets.files import Files
from pykeen_nested.datasets.nested import DBHE, FBH, FBHE
from pykeen_nested.datasets.nested_example import NestedExample
from pykeen_nested.datasets.temporal import GDELT, ICEWS0515, ICEWS14
from pykeen_nested.datasets.temporal_example import TemporalExample
from pykeen_nested.registration import register_when_ready

__all__ = ["DBHE", "FBH", "FBHE", "GDELT", "ICEWS0515", "ICEWS14", "Files", "NestedExample", "TemporalExample"]

NAMED_DATASETS = ("NestedExample", "DBHE", "FBH", "FBHE", "TemporalExample", "ICEWS14", "ICEWS05-15", "GDELT")

register_when_ready()
