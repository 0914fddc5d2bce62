"""Refuse a model that cannot fit, before any of it is made."""

import psutil

from pykeen_nested.errors import InputError

# Four bytes each for a weight, its gradient and the optimizer's state.
_BYTES_PER_WEIGHT = 12


def require_memory(num_rows: int, width: int) -> None:
    """Check that tables of this size can be trained in the machine's memory."""
    needed, total = num_rows * width * _BYTES_PER_WEIGHT, psutil.virtual_memory().total
    if needed > total:
        raise InputError(
            f"The model needs {needed / 1e9:,.1f} GB, and this machine has {total / 1e9:,.1f} GB. "
            f"Lower the embedding dimension, to below {total / needed:.1%} of what it is."
        )
