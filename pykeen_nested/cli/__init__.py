"""The ``pykeen-nested`` command. Heavy imports wait until a command runs, so that ``--help`` is quick."""

from pykeen_nested.cli.commands import main

__all__ = ["main"]
