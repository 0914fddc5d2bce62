import torch
from torch import nn

from pykeen_nested import DatedScoreModel


class TTransE(DatedScoreModel):
    """TTransE: the relation and the time step move the head to the tail.

    ---
    citation:
        author: Leblay
        year: 2018
        link: https://doi.org/10.1145/3184558.3191639
    """

    hpo_default = {"embedding_dim": {"type": int, "low": 16, "high": 128, "q": 16}}

    def __init__(self, *, triples_factory, embedding_dim: int = 64, **kwargs):
        super().__init__(triples_factory=triples_factory, **kwargs)
        self.entities = nn.Embedding(self.num_entities, embedding_dim)
        self.relations = nn.Embedding(self.num_dated_relations, embedding_dim)
        self.steps = nn.Embedding(self.num_steps, embedding_dim)

    def score(self, head, relation, tail, step):
        moved = self.entities(head) + self.relations(relation) + self.steps(step)
        return -torch.linalg.vector_norm(moved - self.entities(tail), dim=-1)
