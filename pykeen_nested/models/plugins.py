"""Every model by its public name: ours, and those that other packages declare as entry points."""

import logging
import sys
from importlib.metadata import EntryPoint, entry_points
from inspect import isabstract, signature
from typing import Any, Literal, get_origin

from pykeen.models import model_resolver
from pykeen.utils import normalize_string

from pykeen_nested.errors import InputError

logger = logging.getLogger(__name__)

GROUP = "pykeen_nested.models"
MODELS: dict[str, Any] = {}


def register(name: str, model: Any) -> None:
    """Make a model known to us and to PyKEEN."""
    keys = {model_resolver.normalize(name), model_resolver.normalize_cls(model)}
    if taken := keys & model_resolver.options:
        raise ValueError(f"another model is named {taken.pop()}")
    model_resolver.register(model, synonyms=keys - {model_resolver.normalize_cls(model)})
    MODELS[name] = model


def model_name(model: Any) -> str:
    """The public name of one of our models, given as a name in any spelling, a class or an instance."""
    given = model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
    for name, known in MODELS.items():
        if normalize_string(given) in (normalize_string(name), normalize_string(known.__name__)):
            return name
    raise InputError(f"{given!r} is not one of our models: {', '.join(MODELS)}. For others, use PyKEEN's own pipeline.")


#: Entry points whose module was being imported when they were due, since it was what imported us.
_waiting: list[EntryPoint] = []
_kinds: list[type] = []


def _add(entry: EntryPoint, model: Any = None) -> None:
    try:
        model = model or entry.load()
        if not (isinstance(model, type) and issubclass(model, tuple(_kinds))):
            raise TypeError("it is no subclass of DatedScoreModel or NestedScoreModel")
        if entry not in _waiting and isabstract(model):
            raise TypeError(f"it does not define {', '.join(sorted(model.__abstractmethods__))}")  # type: ignore[attr-defined]
        if any(get_origin(p.annotation) is Literal for p in signature(model.__init__).parameters.values()):  # type: ignore[misc]
            raise TypeError("a Literal annotation of its constructor would stop PyKEEN's command")
        register(entry.name, model)
        if "." not in (module := model.__module__):
            # `pykeen ls` would crash on a class whose module has no package.
            model.__module__ = f"{module}.{module}"
            sys.modules[model.__module__] = sys.modules[module]
    except (Exception, SystemExit) as error:
        logger.warning("The model plug-in %s (%s) is left out: %r", entry.name, entry.value, error)


def _is_being_imported(package: str) -> bool:
    return any(
        getattr(module.__spec__, "_initializing", False)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] == package
    )


def load_plugins(*kinds: type) -> None:
    """Register each declared subclass of these kinds. A broken one is named, and left out."""
    _kinds.extend(kinds)
    for entry in entry_points(group=GROUP):
        if _is_being_imported(entry.module.partition(".")[0]):
            _waiting.append(entry)
        else:
            _add(entry)


def note_definition(model: type) -> None:
    """Register a class that has just been defined, if an entry point waits for it."""
    for entry in list(_waiting):
        if (entry.module.partition(".")[0], entry.attr) == (model.__module__.partition(".")[0], model.__name__):
            _add(entry, model)
            _waiting.remove(entry)
