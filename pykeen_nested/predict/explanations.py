"""Each answer's score in parts: the embedding's, and those of the training facts that weighed most."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pykeen_nested.evidence.hearing import ITSELF, Terms
from pykeen_nested.predict.graph import KnownGraph
from pykeen_nested.triples.rows import find_rows


class Reasons(NamedTuple):
    """For each answer: what all facts add to its score, the sum of their sizes, and its weightiest facts' terms."""

    evidence: Tensor
    sizes: Tensor
    #: Shape ``(answers, count)``. Places beyond an answer's facts have a value of zero.
    facts: Tensor
    values: Tensor


def weightiest(terms: Terms | None, questions: Tensor, candidates: Tensor, count: int) -> Reasons:
    """The reasons for these answers. A fact that is cited several times has one term."""
    size = len(questions)
    if terms is None:
        terms = Terms(questions[:0], questions[:0], questions[:0], torch.zeros(0))
    answers = find_rows(torch.stack(terms[:2], dim=1), torch.stack([questions, candidates], dim=1))
    is_used = answers >= 0
    pairs, inverse = torch.stack([answers[is_used], terms.facts[is_used]], dim=1).unique(dim=0, return_inverse=True)
    values = torch.zeros(len(pairs)).index_add_(0, inverse, terms.values[is_used].float())
    order = values.abs().argsort(descending=True, stable=True)
    order = order[pairs[order, 0].argsort(stable=True)]
    (answers, facts), values = pairs[order].T.contiguous(), values[order]
    places = torch.arange(len(answers)) - torch.searchsorted(answers, answers)
    evidence, sizes = (torch.zeros(size).index_add_(0, answers, part) for part in (values, values.abs()))
    reasons = Reasons(evidence, sizes, torch.zeros(size, count, dtype=torch.long), torch.zeros(size, count))
    is_listed = places < count
    listed = answers[is_listed], places[is_listed]
    reasons.facts[listed], reasons.values[listed] = facts[is_listed], values[is_listed]
    return reasons


def explanation_columns(
    reasons: Reasons, scores: Tensor, answers: Mapping[str, Any], tables: Sequence[Tensor], graph: KnownGraph
) -> dict[str, Any]:
    """A share is a term's size over the sum of the sizes of all the score's terms."""
    embedding = scores - reasons.evidence
    totals = (embedding.abs() + reasons.sizes).clamp_min(torch.finfo(scores.dtype).tiny)

    def labels(fact: int, statement: Sequence[str]) -> list[str]:
        if fact == ITSELF:
            return list(filter(None, statement))
        return graph.words(tables[0][fact] if fact < len(tables[0]) else tables[1][fact - len(tables[0])])

    statements = zip(*(answers[part] for part in graph.parts if part in answers), strict=True)
    because = [
        [
            {"fact": labels(fact, statement), "term": value, "share": abs(value) / total}
            for fact, value in zip(facts, values, strict=True)
            if value
        ]
        for statement, facts, values, total in zip(
            statements, reasons.facts.tolist(), reasons.values.tolist(), totals.tolist(), strict=True
        )
    ]
    return {
        "embedding": embedding.numpy(),
        "embedding_share": (embedding.abs() / totals).numpy(),
        "evidence": reasons.evidence.numpy(),
        "because": because,
    }
