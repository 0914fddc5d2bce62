"""Our training loop."""

import gc
import hashlib
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import torch
from pykeen.sampling import BernoulliNegativeSampler
from pykeen.stoppers import EarlyStopper, Stopper
from pykeen.training import SLCWATrainingLoop, TrainingLoop
from pykeen.triples import CoreTriplesFactory
from torch import Tensor

from pykeen_nested.errors import DivergedError, InputError, require_at_least
from pykeen_nested.evidence.fitting import EvidenceSettings, add_evidence
from pykeen_nested.models.statements import StatementModel
from pykeen_nested.processes import team
from pykeen_nested.training.best_weights import restore_best, saved_beside, tracked
from pykeen_nested.training.optimizer import RowAdagrad

_MIN_STEPS, _MAX_BATCH_SIZE = 20, 1000


def default_batch_size(
    factory: CoreTriplesFactory, min_steps: int = _MIN_STEPS, max_batch_size: int = _MAX_BATCH_SIZE
) -> int:
    num_rows = factory.num_triples * (2 if factory.create_inverse_triples else 1)
    return min(math.ceil(num_rows / min_steps), max_batch_size or num_rows) or 1


@dataclass
class ShuffledBatches:
    """Rows in a new order each epoch, drawn from torch's global generator."""

    rows: Tensor
    batch_size: int
    drop_last: bool

    def __len__(self) -> int:
        return (math.floor if self.drop_last else math.ceil)(len(self.rows) / self.batch_size)

    def __iter__(self) -> Iterator[Tensor]:
        order = torch.randperm(len(self.rows), device=self.rows.device)
        return iter(self.rows[order].split(self.batch_size)[: len(self)])


class QueryTrainingLoop(TrainingLoop[Tensor]):
    """Trains our models with shared negatives and sparse updates, ends on the best weights, and resumes exactly."""

    model: StatementModel
    hpo_default = {
        "num_epochs": {"type": int, "low": 10, "high": 100, "q": 10},
        "batch_size": {"type": int, "low": 7, "high": 11, "scale": "power_two"},
    }

    def __init__(
        self,
        min_steps: int = _MIN_STEPS,
        max_batch_size: int = _MAX_BATCH_SIZE,
        decay: bool = False,
        evidence: bool | Mapping[str, Any] = False,
        **kwargs: Any,
    ) -> None:
        """Set up the loop. How negatives are drawn is a setting of the model.

        :param min_steps: without a batch size, an epoch is cut into at least this many steps
        :param max_batch_size: and no batch is larger than this; zero means no limit
        :param decay: whether the learning rate falls towards zero over the run's epochs, along a half cosine
        :param evidence: whether training ends on :func:`pykeen_nested.add_evidence`, or its settings. It is given the
            early stopper's validation facts.
        :param kwargs: passed to :class:`pykeen.training.TrainingLoop`
        """
        require_at_least(1, min_steps=min_steps)
        require_at_least(0, max_batch_size=max_batch_size)
        # Probing for memory would train, and so move the random state; a step's memory is small and fixed.
        kwargs["automatic_memory_optimization"] = False
        super().__init__(**kwargs)
        if not isinstance(self.model, StatementModel):
            raise InputError(
                f'{type(self.model).__name__} is not one of our models. Use training_loop="slcwa" or "lcwa".'
            )
        if self.loss_weighter is not None:
            raise InputError('This loop takes no loss weighter. Use training_loop="slcwa" or "lcwa".')
        self.min_steps, self.max_batch_size, self.decay = min_steps, max_batch_size, decay
        self.evidence = dict(evidence) if isinstance(evidence, Mapping) else {} if evidence else None
        EvidenceSettings.of(self.evidence or {})
        self._num_epochs = 1
        self._per_row_sampler: BernoulliNegativeSampler | None = None

    @property
    def checksum(self) -> str:
        # Without the learning rate, which a scheduler changes.
        return hashlib.sha256(f"{self.model} {type(self.optimizer).__name__}".encode()).hexdigest()

    def train(self, triples_factory: CoreTriplesFactory, *args: Any, **kwargs: Any) -> list[float] | None:
        # Here and not in _train, which a run that is resumed after its stopper fired never reaches.
        self.model.evidence = None
        losses = super().train(triples_factory, *args, **kwargs)
        if self.evidence is not None:
            stopper = kwargs.get("stopper")
            validation = stopper.evaluation_triples_factory if isinstance(stopper, EarlyStopper) else None
            add_evidence(self.model, triples_factory, validation, **self.evidence)
        return losses

    def _train(self, triples_factory: CoreTriplesFactory, **kwargs: Any) -> list[float] | None:  # type: ignore[override]
        if kwargs.get("batch_size") is None:
            kwargs["batch_size"] = default_batch_size(triples_factory, self.min_steps, self.max_batch_size)
        if team().size > 1:
            if not self.model.shared_negatives or self.loss.reduction != "mean":
                raise InputError("Several processes need shared negatives, and a loss that is a mean. Use one process.")
            torch.set_rng_state(team().collect(torch.get_rng_state())[0])
        # These two switch off PyKEEN's own copy of the whole state at each new best epoch.
        kwargs |= {"best_epoch_model_file_path": None, "last_best_epoch": 0}
        stopper, self._num_epochs = kwargs.get("stopper"), kwargs["num_epochs"]
        with self._fast_steps(), tracked(stopper, kwargs.get("checkpoint_path")):
            losses = super()._train(triples_factory, **kwargs)
            restore_best(stopper, self._epoch)
        return losses

    def _train_epoch(self, *, epoch: int, backward: bool = True, **kwargs: Any) -> float:  # type: ignore[override]
        # A scheduler of torch's would need the number of epochs a second time, which HPO cannot keep in step.
        groups = self.optimizer.param_groups if self.decay and backward else []
        rates = [group["lr"] for group in groups]
        for group in groups:
            group["lr"] *= (1 + math.cos(math.pi * (epoch - 1) / self._num_epochs)) / 2
        if self.device.type == "cuda":
            # A team shares only the CPU's random state.
            torch.cuda.manual_seed_all(int(torch.randint(2**62, ())))
        sharing = self.optimizer.register_step_pre_hook(lambda *_: team().add_up_gradients(self.model.parameters()))
        try:
            own_loss = float(super()._train_epoch(epoch=epoch, backward=backward, **kwargs))
        finally:
            sharing.remove()
            for group, rate in zip(groups, rates, strict=True):
                group["lr"] = rate
        if not math.isfinite(loss := sum(team().collect(own_loss))):
            raise DivergedError(f"The loss is not finite in epoch {epoch}. Use a lower learning rate.")
        return loss

    def _forward_pass(
        self,
        batch: Tensor,
        start: int,
        stop: int,
        current_batch_size: int,
        label_smoothing: float,
        slice_size: int | None,
        backward: bool = True,
    ) -> Any:
        """As PyKEEN's, but a loss on a GPU stays there until the epoch ends."""
        loss = self._process_batch(batch, start, stop, label_smoothing, slice_size)
        if self.loss.reduction == "mean":
            loss = loss * ((stop - start) / current_batch_size)
        if backward:
            loss.backward()
        self.model.post_forward_pass()
        return loss.item() if loss.is_cpu else loss.detach()

    @contextmanager
    def _fast_steps(self) -> Iterator[None]:
        """Make entity gradients sparse where the optimizer allows, and spare PyKEEN's collection after each epoch."""
        takes_sparse = isinstance(self.optimizer, RowAdagrad) or (
            isinstance(self.optimizer, torch.optim.Adagrad)
            and not any(self.optimizer.defaults.get(option) for option in ("weight_decay", "fused"))
        )
        tables = self.model.sparse_tables()
        for table in tables:
            table.sparse = takes_sparse
        gc.freeze()
        try:
            yield
        finally:
            gc.unfreeze()
            for table in tables:
                table.sparse = False

    def _save_state(self, path: Path, stopper: Stopper | None = None, **kwargs: Any) -> None:  # type: ignore[override]
        if not team().is_leader:
            return
        # A kill must leave the previous checkpoint whole.
        path = Path(path)
        partial = path.with_name(f"{path.name}.partial")
        with saved_beside(path, stopper):
            super()._save_state(partial, stopper, **kwargs)
            partial.replace(path)

    def _create_training_data_loader(  # type: ignore[override]
        self,
        triples_factory: CoreTriplesFactory,
        *,
        sampler: str | None,
        batch_size: int,
        drop_last: bool,
        **kwargs: Any,
    ) -> ShuffledBatches:
        if sampler is not None:
            raise InputError(f'This loop has no {sampler} sampler. Use training_loop="slcwa".')
        rows = triples_factory._add_inverse_triples_if_necessary(triples_factory.mapped_triples)
        if not self.model.shared_negatives:
            self._per_row_sampler = BernoulliNegativeSampler(
                mapped_triples=rows,
                num_entities=self.model.num_entities,
                num_relations=self.model.num_relations,
                num_negs_per_pos=self.model.num_negatives,
                filtered=True,
            )
            return ShuffledBatches(rows, batch_size, drop_last)
        return ShuffledBatches(rows.to(self.device), batch_size, drop_last)

    @staticmethod
    def _get_batch_size(batch: Tensor) -> int:
        return len(batch)

    def _process_batch(
        self, batch: Tensor, start: int, stop: int, label_smoothing: float = 0.0, slice_size: int | None = None
    ) -> Tensor:
        if label_smoothing:
            raise InputError('This loop has no label smoothing. Use training_loop="slcwa" or "lcwa".')
        rows = batch[start:stop]
        if self._per_row_sampler is None:
            side_loss = self.model.side_loss(len(rows)) if self.model.training else 0.0
            return self.model.link_loss(rows) + side_loss + self.model.collect_regularization_term() / team().size
        negatives, masks = self._per_row_sampler.sample(rows)
        sampled: Any = {"positives": rows, "negatives": negatives, "masks": masks}
        return SLCWATrainingLoop._process_batch_static(self.model, self.loss, self.mode, sampled, None, None)

    def _slice_size_search(self, **kwargs: Any) -> NoReturn:
        raise MemoryError("A step does not fit in memory. Lower batch_size, or the model's num_negatives.")
