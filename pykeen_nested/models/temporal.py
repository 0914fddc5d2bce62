"""What our own models of dated facts share."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from pykeen.losses import CrossEntropyLoss
from pykeen.nn import Representation
from pykeen.triples import KGInfo
from torch import Tensor, nn

from pykeen_nested.errors import InputError, require_at_least
from pykeen_nested.models.base import QueryModel
from pykeen_nested.models.dated import DatedModel, drawn_steps
from pykeen_nested.models.statements import HEAD, RELATION, STEP, TAIL, Scorer
from pykeen_nested.nn.devices import distinct_ids
from pykeen_nested.nn.interactions import DatedInteraction, Operator
from pykeen_nested.nn.lie import lie_map
from pykeen_nested.nn.linear import LinearScorer, Query, take
from pykeen_nested.nn.memory import require_memory
from pykeen_nested.nn.penalties import n3, row_changes
from pykeen_nested.nn.representations import (
    Initializer,
    LieRepresentation,
    PeriodRows,
    RowTable,
    SharedRows,
    init_small_normal_,
    look_up,
    read_together,
)
from pykeen_nested.processes import team


class TemporalModel(DatedModel, QueryModel):
    """A model whose relation ids stand for (relation, time step) pairs, which it reads from small tables."""

    interaction: DatedInteraction
    interaction_cls: ClassVar[type[DatedInteraction]]
    #: How many of the interaction's relation rows belong to the relation. The rest belong to the time step.
    num_relation_tables: ClassVar[int] = 1
    entity_initializer: ClassVar[Initializer] = init_small_normal_
    default_rank: ClassVar[int] = 128
    lie: ClassVar[bool] = False

    hpo_default = {
        "embedding_dim": {"type": int, "low": 32, "high": 512, "q": 32},
        "penalty_weight": {"type": float, "low": 0.0003, "high": 0.1, "log": True},
        "time_penalty_weight": {"type": float, "low": 0.001, "high": 10.0, "log": True},
    }
    loss_default = CrossEntropyLoss
    loss_default_kwargs: ClassVar[dict[str, Any]] = {}

    # `pykeen train` would turn an annotated **kwargs into an option.
    def __init__(  # type: ignore[no-untyped-def]
        self,
        *,
        triples_factory: KGInfo,
        embedding_dim: int | None = None,
        penalty_weight: float = 0.01,
        penalty_power: float = 0.0,
        time_penalty_weight: float = 0.01,
        num_negatives: int = 0,
        sampling_power: float = 0.75,
        map_objects: bool = False,
        **kwargs,
    ) -> None:
        """Build the model. The defaults are the paper's, for ICEWS14.

        :param embedding_dim: the rank: 128 by default, and 121 for TeLM
        :param penalty_weight: the weight of the N3 penalty
        :param penalty_power: an entity's part of it falls with its frequency to this power, so that rare ones get more
        :param time_penalty_weight: the weight of the penalty on changes from one time step to the next
        :param num_negatives: how many candidate entities a batch shares in our loop; zero means all
        :param sampling_power: they are drawn by their frequency to this power
        :param map_objects: whether the Lie map applies to objects and candidates too
        :param kwargs: passed to :class:`pykeen.models.ERModel`
        """
        embedding_dim = self.default_rank if embedding_dim is None else embedding_dim
        factory = self._checked_factory(triples_factory)
        require_at_least(1, embedding_dim=embedding_dim)
        require_at_least(0, time_penalty_weight=time_penalty_weight)
        if map_objects and not self.lie:
            raise InputError(f"map_objects is a setting of the Lie map. Use {type(self).__name__}-Lie.")

        interaction = self.interaction_cls()
        width = interaction.algebra.components * embedding_dim
        require_memory(factory.num_entities + 4 * len(factory.vocabulary.relations) + 2 * len(factory.timeline), width)
        entities = RowTable(factory.num_entities, width, type(self).entity_initializer)
        entity_views = [self._view(entities)]
        if self.lie and not map_objects:
            entity_views.append(entities)
            interaction.entity_shape, interaction._head_indices, interaction._tail_indices = ("d", "d"), [0], [1]

        # The model's id 2p is pair p, and 2p + 1 is its inverse; relation rows are doubled in the same way.
        relations, periods = factory.vocabulary.pairs[:, 0], factory.vocabulary.pairs[:, 1:].repeat_interleave(2, 0)
        relation_rows = torch.stack([2 * relations, 2 * relations + 1], dim=1).flatten()
        num_time_tables = len(interaction.relation_shape) - self.num_relation_tables
        tables = [RowTable(2 * len(factory.vocabulary.relations), width) for _ in range(self.num_relation_tables)]
        time_tables = [RowTable(len(factory.timeline), width) for _ in range(num_time_tables)]
        super().__init__(
            triples_factory=factory,
            interaction=interaction,
            entity_representations=entity_views,
            relation_representations=[
                *(SharedRows(self._view(table), relation_rows) for table in tables),
                *(
                    PeriodRows(self._view(table), periods, i in interaction.phases)
                    for i, table in enumerate(time_tables)
                ),
            ],
            penalty="n3",
            penalty_weight=penalty_weight,
            penalty_power=penalty_power,
            num_negatives=num_negatives,
            sampling_power=sampling_power,
            **kwargs,
        )
        self.settings["embedding_dim"] = embedding_dim
        self.vocabulary = factory.vocabulary
        self.time_penalty_weight = time_penalty_weight
        # A tuple, so that the tables are not registered a second time.
        self.time_tables = tuple(time_tables)
        self._add_parameters(width)

    def _view(self, table: RowTable) -> Representation:
        return LieRepresentation(base=table) if self.lie else table

    def _add_parameters(self, width: int) -> None:
        """A place for weights that only the time penalty reads."""

    def _time_changes(self) -> tuple[Tensor, int]:
        """The rows whose N3 is the time penalty, and their number of components."""
        changes = [row_changes(table.weight) for table in self.time_tables]
        return torch.cat(changes, dim=1) if len(changes) > 1 else changes[0], 2 * len(changes)

    def time_penalty(self) -> Tensor:
        """The mean cubed change from one time step to the next, unweighted."""
        changes, components = self._time_changes()
        return n3(changes, components).sum() / max(len(changes), 1)

    def side_loss(self, batch_size: int) -> Tensor | float:
        return self.time_penalty_weight / team().size * self.time_penalty() if self.time_penalty_weight else 0.0

    def embed_batch(self, heads: Tensor, tails: Tensor, candidates: Tensor) -> Sequence[Tensor]:
        if self.head_table is self.tail_table:
            return super().embed_batch(heads, tails, candidates)
        # Frequent heads fill much of a batch, so each is mapped and penalised once.
        ids, places = distinct_ids(heads, self.num_entities)
        unmapped, *others = look_up(self.tail_table, ids, heads, tails, candidates)
        mapped = lie_map(unmapped)
        return take(mapped, places), take(self.entity_penalty(mapped, ids), places), *others

    def _views(self) -> tuple[Sequence[nn.Module], Sequence[nn.Module]]:
        views: list[Any] = [shared.base for shared in self.relation_representations]
        return views[: self.num_relation_tables], views[self.num_relation_tables :]

    def dated_operator(self, relation_rows: Tensor, periods: Tensor) -> Operator:
        """The operators of any relation rows, whether or not the pairs occur. ``periods`` has one or two columns."""
        relation_views, time_views = self._views()
        reads = [(view, relation_rows) for view in relation_views]
        if periods.shape[-1] == 1:
            rows = read_together(*reads, *((view, periods[..., 0]) for view in time_views))
        else:
            time_parts: Any = self.relation_representations[self.num_relation_tables :]
            rows = read_together(*reads) + [part.over(periods) for part in time_parts]
        return self.interaction.operator(*rows)

    def _pair_parts(self, relations: Tensor) -> tuple[Tensor, Tensor]:
        first, last = self.relation_representations[0], self.relation_representations[-1]
        return first.get_buffer("rows")[relations], last.get_buffer("periods")[relations]

    def operator(self, relations: Tensor) -> tuple[Operator, Tensor]:
        # Nearly all pairs of a batch differ, so looking for repeats would only cost time.
        operator = self.dated_operator(*self._pair_parts(relations))
        return operator, self.penalty(*operator.factors)

    def training_operator(self, relations: Tensor, part: slice) -> tuple[Operator, Tensor]:
        relation_rows, periods = self._pair_parts(relations)
        if self.vocabulary.has_periods:
            periods = drawn_steps(*periods.T).unsqueeze(1)
        operator = self.dated_operator(relation_rows[part], periods[part])
        return operator, self.penalty(*operator.factors)

    def score_dated(self, statements: Tensor) -> Tensor:
        s, o = self.embed(statements[:, HEAD], statements[:, TAIL])
        operator = self.dated_operator(2 * statements[:, RELATION], statements[:, STEP:])
        return self.interaction.tail_query(s, operator).score(o)

    def dated_scorer(self, side: int) -> Scorer:
        def fold(statements: Tensor) -> Query:
            given = statements[:, TAIL - side]
            operator = self.dated_operator(2 * statements[:, RELATION] + (side == HEAD), statements[:, STEP:])
            return self.interaction.tail_query(self.embed(given, given[:0])[0], operator)

        return LinearScorer(fold, self.tail_table())

    def time_scorer(self) -> Scorer:
        relation_views, time_views = self._views()
        times = self.interaction.time_candidates(*(view() for view in time_views))
        relation_tables = [view()[::2] for view in relation_views]

        def fold(quadruples: Tensor) -> Query:
            s, o = self.embed(quadruples[:, HEAD], quadruples[:, TAIL])
            relation = (take(table, quadruples[:, RELATION]) for table in relation_tables)
            pair = self.interaction.relation_query(s, o).vector
            return self.interaction.time_query(pair, *relation)

        return LinearScorer(fold, times)
