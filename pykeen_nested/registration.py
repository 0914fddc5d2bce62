"""Get our models, interactions, evaluators and loop into PyKEEN's resolvers.

PyKEEN loads entry points for datasets only, and often does so while ``pykeen.nn`` and ``pykeen.models`` are half
built, when our layers cannot be imported. importlib binds each finished subpackage on its parent with ``setattr``, so
we watch for that and import each layer, which registers itself, once what it needs is there.

The same cycle is why each of our subpackages imports its PyKEEN counterpart before anything else, and why our modules
import each other by their full paths, never through a subpackage's ``__init__``.
"""

from importlib import import_module
from types import ModuleType
from typing import Any

import pykeen

_waiting = ["nn", "models", "evaluation", "training"]


class _WatchedModule(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        _import_ready_layers()

    def __reduce__(self) -> tuple[Any, ...]:
        # cloudpickle knows only plain modules.
        return import_module, (self.__name__,)


def _import_ready_layers() -> None:
    while _waiting and _waiting[0] in vars(pykeen):
        import_module(f"pykeen_nested.{_waiting.pop(0)}")
    if not _waiting:
        ModuleType.__setattr__(pykeen, "__class__", ModuleType)


def register_when_ready() -> None:
    """Import each of our layers as soon as PyKEEN has finished its own."""
    pykeen.__class__ = _WatchedModule
    _import_ready_layers()
