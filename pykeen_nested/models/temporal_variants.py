"""TComplEx, TNTComplEx, TeLM and TeAST, each with and without the Lie map."""

import torch
from torch import Tensor

from pykeen_nested.models.temporal import TemporalModel
from pykeen_nested.nn.interactions import TComplExInteraction, TeASTInteraction, TeLMInteraction, TNTComplExInteraction
from pykeen_nested.nn.representations import RowTable, init_even_multivectors_


class TComplEx(TemporalModel):
    """TComplEx: ComplEx, with the relation multiplied by its time step.

    ---
    citation:
        author: Lacroix
        year: 2020
        link: https://github.com/facebookresearch/tkbc
    """

    interaction_cls = TComplExInteraction


class TNTComplEx(TemporalModel):
    """TNTComplEx: TComplEx, plus a part of each relation that does not change.

    ---
    citation:
        author: Lacroix
        year: 2020
        link: https://github.com/facebookresearch/tkbc
    """

    interaction_cls = TNTComplExInteraction
    num_relation_tables = 2
    entity_penalty_factor = 2.0


class TeLM(TemporalModel):
    """TeLM: multivectors, with time steps that are kept near a steady drift.

    ---
    citation:
        author: Xu
        year: 2021
        link: https://github.com/soledad921/TeLM
    """

    interaction_cls = TeLMInteraction
    entity_initializer = init_even_multivectors_
    default_rank = 121

    def _add_parameters(self, width: int) -> None:
        self.drift = RowTable(1, width, torch.nn.init.zeros_)

    def _time_changes(self) -> tuple[Tensor, int]:
        changes, components = super()._time_changes()
        return changes - self.drift.weight, components


class TeAST(TemporalModel):
    """TeAST: relations on a spiral timeline.

    ---
    citation:
        author: Li
        year: 2023
        link: https://github.com/IMU-MachineLearningSXD/TeAST
    """

    interaction_cls = TeASTInteraction


class TComplExLie(TComplEx):
    """TComplEx with the Lie map."""

    lie = True


class TNTComplExLie(TNTComplEx):
    """TNTComplEx with the Lie map."""

    lie = True


class TeLMLie(TeLM):
    """TeLM with the Lie map."""

    lie = True


class TeASTLie(TeAST):
    """TeAST with the Lie map."""

    lie = True
