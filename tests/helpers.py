import json
from pathlib import Path

import torch

from pykeen_nested.models import MODELS, OWN_MODELS

NESTED_MODELS = [name for name in OWN_MODELS if name.startswith(("NestE", "BiVE"))]
TEMPORAL_MODELS = [name for name in OWN_MODELS if name not in NESTED_MODELS]
#: The best one present. Without a GPU its tests still run, so that they cannot rot.
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
#: No device is named, so that training takes a GPU where there is one.
QUIET = {"use_tqdm": False}


def golden(name):
    return json.loads((Path(__file__).parent / "golden" / f"{name}.json").read_text())


def doubles(values):
    return torch.tensor(values, dtype=torch.float64)


def random_model(name, training, **kwargs):
    """A small model in float64, with weights far from their start."""
    model = MODELS[name](triples_factory=training, random_seed=0, **{"embedding_dim": 4} | kwargs).double()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model.eval()


def same_weights(one, other):
    return all(torch.equal(a.cpu(), b.cpu()) for a, b in zip(one.parameters(), other.parameters(), strict=True))


def labelled(factory):
    """A nested factory's triples and nested triples, as sets of labels."""
    entities, relations = factory.entity_id_to_label, factory.relation_id_to_label
    links = {i: label for label, i in factory.nested_relation_to_id.items()}
    columns = [entities, relations, entities, links, entities, relations, entities]
    return tuple(
        {tuple(labels[i] for labels, i in zip(columns, row, strict=False)) for row in rows.tolist()}
        for rows in (factory.mapped_triples, factory.nested_triples)
    )


def dated(factory):
    """A temporal factory's facts, as a set of labels."""
    words = factory.vocabulary
    return {
        (words.entities[s], words.relations[r], words.entities[o], words.timeline.label(period[0], period[-1]))
        for s, r, o, *period in factory.quadruples.tolist()
    }
