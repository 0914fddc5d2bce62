"""BiVE's score of a nested triple. It is linear in each fact, so a query is carried back through the projection."""

from typing import NamedTuple

from torch import Tensor

from pykeen_nested.nn.algebra import split_components
from pykeen_nested.nn.interactions import LinearInteraction, Operator
from pykeen_nested.nn.linear import Query


def project(facts: Tensor, weight: Tensor) -> Tensor:
    """Map each component's values, slot by slot, to d. ``weight`` holds the four maps, one below another."""
    maps = weight.unflatten(0, (4, -1))
    by_component = facts.unflatten(1, (-1, 4, maps.shape[1])).permute(2, 0, 1, 3).flatten(2)
    return (by_component @ maps.mT).transpose(0, 1).flatten(1)


class ProjectedOperators(NamedTuple):
    """Each row's nested relation, as it acts on projected facts."""

    weight: Tensor
    interaction: LinearInteraction
    operator: Operator

    def tail_query(self, facts: Tensor, slot: int | None = None) -> Query:
        """Fold ``(X, R, ?)``."""
        return self._carried_back(self.interaction.tail_query(project(facts, self.weight), self.operator), slot)

    def head_query(self, facts: Tensor, slot: int | None = None) -> Query:
        """Fold ``(?, R, Y)``."""
        return self._carried_back(self.interaction.head_query(project(facts, self.weight), self.operator), slot)

    def _carried_back(self, query: Query, slot: int | None) -> Query:
        maps = self.weight.unflatten(0, (4, -1))
        if slot is not None:
            maps = maps.unflatten(2, (-1, maps.shape[1]))[:, :, slot]
        by_component = split_components(query.vector, 4).transpose(0, 1).contiguous() @ maps
        return query._replace(vector=by_component.unflatten(2, (-1, maps.shape[1])).permute(1, 2, 0, 3).flatten(1))
