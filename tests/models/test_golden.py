"""Scores and penalties against figures that the authors' programs computed."""

import numpy as np
import pytest
import torch

from pykeen_nested import NestedTriplesFactory, TemporalTriplesFactory, Timeline
from pykeen_nested.models import MODELS
from pykeen_nested.models.statements import TAIL
from pykeen_nested.triples.base import number_labels
from pykeen_nested.triples.rows import facts_of
from tests.helpers import NESTED_MODELS, TEMPORAL_MODELS, doubles, golden


def check(actual, expected):
    torch.testing.assert_close(actual, doubles(expected), atol=1e-9, rtol=0)


def blocks(values):
    """From a last two axes of (d, 4) to rows of component blocks."""
    return doubles(values).mT.flatten(-2)


def mean_penalty(model, heads, relations, tails):
    h, t = model.embed(heads, tails)
    return model.triple_penalty((h, heads), model.operator(relations)[1], (t, tails)).mean()


@pytest.mark.parametrize("name", NESTED_MODELS)
@torch.no_grad()
def test_nested(name):
    data = golden("nested")
    case, triples, nested = (
        data["models"][name.replace("-B", "-QB")],
        torch.tensor(data["triples"]),
        torch.tensor(data["nested_triples"]),
    )
    labels = number_labels("abcde"), number_labels("pqr")
    factory = NestedTriplesFactory(triples, *labels, nested_triples=nested, nested_relation_to_id=number_labels("RS"))
    model = MODELS[name](triples_factory=factory, embedding_dim=2, random_seed=0).double().eval()
    weights = {key: blocks(value) for key, value in case["weights"].items()}
    rows = [weights["entity"], weights["relation_rotation"]]
    rotation = weights["nested_rotation"]
    rows += [rotation] if "projection" in weights else rotation.flatten(2).unbind(1)
    if model.translate:
        rows.insert(2, weights["relation_translation"])
        rows.append(weights["nested_translation"].flatten(1))
    if "projection" in weights:
        rows.append(doubles(case["weights"]["projection"]).flatten(0, 1))
    for parameter, values in zip(model.parameters(), rows, strict=True):
        parameter.copy_(values)

    check(model.score_hrt(triples).flatten(), case["atomic_scores"])
    check(model.score_facts(triples), case["atomic_scores"])
    check(model.score_nested(nested), case["nested_scores"])
    x, y = model.embed_facts(facts_of(nested))[0].chunk(2)
    if "projection" not in weights:
        relations = [table(nested[:, 3]) for table in model.nested_representations]
        check(model.nested_interaction(x, relations, y), case["nested_scores"])
    check(model.fact_scorer(0, nested[:, :3])(nested).diagonal(), case["nested_scores"])
    check(mean_penalty(model, triples[:, 0], triples[:, 1], triples[:, 2]), case["atomic_penalty"])
    check(model.nested_penalty(x, nested[:, 3], y), case["nested_penalty"])


@pytest.mark.parametrize("name", TEMPORAL_MODELS)
@torch.no_grad()
def test_temporal(name):
    data = golden("temporal")
    case, quadruples = data["models"][name], torch.tensor(data["quadruples"])
    vocabulary = {"entities": "abcde", "relations": "pqr", "timeline": Timeline.from_times(np.arange(4))}
    (factory,) = TemporalTriplesFactory.from_quadruples(quadruples, **vocabulary)
    model = MODELS[name](triples_factory=factory, embedding_dim=case["rank"], random_seed=0).double().eval()
    order = ["entity", "relation", "static_relation", "time", "time_phase", "time_drift"]
    for parameter, key in zip(model.parameters(), (key for key in order if key in case["weights"]), strict=True):
        parameter[:: 2 if "relation" in key else 1] = doubles(case["weights"][key])

    check(model.dated_scorer(TAIL)(quadruples), case["tail_scores"])
    check(model.predict_t(factory.mapped_triples[:, :2]), case["tail_scores"])
    check(mean_penalty(model, quadruples[:, 0], 2 * factory.mapped_triples[:, 1], quadruples[:, 2]), case["n3_penalty"])
    check(model.time_penalty(), case["time_penalty"])
