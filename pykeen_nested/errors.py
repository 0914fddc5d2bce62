"""The error for faults that the user can put right."""

from collections.abc import Mapping


class InputError(ValueError):
    """Data or settings that cannot be used. The message gives the cause and the remedy."""


def choose[T](choices: Mapping[str, T], name: str, role: str) -> T:
    """Look a name up in any letter case, or say what the choices are."""
    for key, value in choices.items():
        if key.lower() == str(name).lower():
            return value
    raise InputError(f"Unknown {role} {name!r}. Choose one of: {', '.join(choices)}.")


class NoFactsError(InputError):
    """A valid file of which nothing can be used."""

    def __init__(self, name: object, remarks: Mapping[str, int], is_dated: bool = False) -> None:
        reasons = "".join(f" {description.capitalize()}: {count:,}." for description, count in remarks.items())
        lack = "with a date. Name its predicate with --date-predicate" if is_dated else "or between two facts"
        super().__init__(f"{name}: has no statement between two entities, {lack}.{reasons}")
        self.remarks, self.is_dated = remarks, is_dated


class LostProcessError(RuntimeError):
    """Another process of the same run no longer answers."""


class DivergedError(ArithmeticError):
    """A model's scores are not finite."""


def require_at_least(minimum: float, **settings: float) -> None:
    """Refuse a setting that is too small, or not a number."""
    for name, value in settings.items():
        if not isinstance(value, int | float) or not value >= minimum:
            raise InputError(f"{name} is {value!r}. It must be a number of at least {minimum}.")
