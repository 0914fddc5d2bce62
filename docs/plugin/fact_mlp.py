from torch import nn

from pykeen_nested import NestedScoreModel


class FactMLP(NestedScoreModel):
    """DistMult for triples. For nested triples, a small network looks at which parts of the two facts agree."""

    hpo_default = {"embedding_dim": {"type": int, "low": 16, "high": 64, "q": 16}}

    def __init__(self, *, triples_factory, embedding_dim: int = 16, hidden_dim: int = 16, **kwargs):
        super().__init__(triples_factory=triples_factory, **kwargs)
        self.entities = nn.Embedding(self.num_entities, embedding_dim)
        self.relations = nn.Embedding(self.num_real_relations, embedding_dim)
        self.nested_relations = nn.Embedding(self.num_nested_relations, hidden_dim)
        self.outputs = nn.Embedding(self.num_nested_relations, hidden_dim)
        self.agreements = nn.ModuleList(nn.Linear(embedding_dim, hidden_dim, bias=False) for _ in range(5))

    def score(self, head, relation, tail):
        return (self.entities(head) * self.relations(relation) * self.entities(tail)).mean(-1)

    def nested_score(self, first, nested_relation, second):
        pairs = [self.entities(a) * self.entities(b) for a in first[::2] for b in second[::2]]
        pairs.append(self.relations(first[1]) * self.relations(second[1]))
        hidden = sum(layer(pair) for layer, pair in zip(self.agreements, pairs, strict=True))
        return ((hidden + self.nested_relations(nested_relation)).tanh() * self.outputs(nested_relation)).sum(-1)
