"""Model folders."""

import pykeen.models  # noqa: F401

from pykeen_nested.storage.folder import FORMAT_VERSION
from pykeen_nested.storage.model import TrainedModel, read_model, save, write_model

__all__ = ["FORMAT_VERSION", "TrainedModel", "read_model", "save", "write_model"]
