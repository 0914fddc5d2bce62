"""End training on the best validated weights, also after a resume.

PyKEEN's stopper restores them only when it fires, and from a file that a resumed run no longer has.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from pykeen.stoppers import EarlyStopper, Stopper

from pykeen_nested.processes import team


def _own_file(stopper: EarlyStopper) -> Path:
    assert stopper.best_model_path is not None
    return stopper.best_model_path


def _copy_path(checkpoint: Path, epoch: int | str) -> Path:
    # The epoch is in the name, so a kill between the two writes cannot pair a checkpoint with later weights.
    return checkpoint.with_name(f"{checkpoint.name}.best-{epoch}")


@contextmanager
def saved_beside(checkpoint: Path, stopper: Stopper | None) -> Iterator[None]:
    """Keep the stopper's best weights beside the checkpoint that is written inside this block."""
    kept = None
    if isinstance(stopper, EarlyStopper) and stopper.best_epoch is not None and not stopper.stopped:
        kept = _copy_path(checkpoint, stopper.best_epoch)
        if not kept.exists():
            shutil.copyfile(_own_file(stopper), partial := _copy_path(checkpoint, "partial"))
            partial.replace(kept)
    yield
    _remove_copies(checkpoint, kept)


def _remove_copies(checkpoint: Path, kept: Path | None) -> None:
    for path in list(checkpoint.parent.iterdir()):
        if path.name.startswith(_copy_path(checkpoint, "").name) and path != kept:
            path.unlink()


@contextmanager
def tracked(stopper: Stopper | None, checkpoint: Path | None) -> Iterator[None]:
    """Give a resumed stopper its best weights back, and leave no file of its own behind."""
    if not isinstance(stopper, EarlyStopper):
        yield
        return
    if checkpoint is not None:
        kept = None if stopper.best_epoch is None else _copy_path(checkpoint, stopper.best_epoch)
        if team().is_leader:
            _remove_copies(checkpoint, kept)
        if kept is not None:
            shutil.copyfile(kept, _own_file(stopper))
    try:
        yield
    finally:
        if stopper.clean_up_checkpoint:
            _own_file(stopper).unlink(missing_ok=True)


def restore_best(stopper: Stopper | None, last_epoch: int) -> None:
    """Validate the last epoch, if that is still to do, and load the best weights."""
    if not isinstance(stopper, EarlyStopper) or stopper.stopped:
        return
    if not stopper.should_evaluate(last_epoch) and stopper.should_stop(last_epoch):
        return
    if stopper.best_epoch not in (None, last_epoch):
        stopper.model.load_state_dict(torch.load(_own_file(stopper), weights_only=True))
