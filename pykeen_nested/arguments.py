"""Optional arguments, on their way from one interface to the next."""

from typing import Any


def only_given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Without those that are None, so that the callee's own defaults apply."""
    return {name: value for name, value in arguments.items() if value is not None}
