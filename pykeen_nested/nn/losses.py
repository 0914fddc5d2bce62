"""The loss of queries against shared candidates, and the NestE paper's loss."""

from typing import Any

import torch
from docdata import parse_docdata
from pykeen.losses import CrossEntropyLoss, Loss, UnsupportedLabelSmoothingError
from torch import Tensor
from torch.nn import functional

from pykeen_nested.nn.linear import Query, dot, inner_products, product_gradients
from pykeen_nested.nn.sampling import Candidates
from pykeen_nested.triples.rows import rows_where


@parse_docdata
class BalancedSoftplusLoss(Loss):
    """The softplus loss, with the true answers weighing as much as all the wrong ones together.

    ---
    name: Balanced softplus
    """

    def forward(self, positives: Tensor, negatives: Tensor, is_wrong: Tensor | None = None) -> Tensor:
        """With ``is_wrong``, each row of negatives counts as the mean of those that it marks."""
        costs = [functional.softplus(scores) for scores in (-positives, negatives)]
        if is_wrong is not None:
            costs[1] = (costs[1] * is_wrong).sum(1) / is_wrong.sum(1).clamp_min(1)
        halves = [cost.sum() / max(cost.numel(), 1) for cost in costs]
        return (halves[0] + halves[1]) / 2 * (positives.numel() if self.reduction == "sum" else 1)

    def _refuse_extras(self, label_smoothing: float | None, *weights: Tensor | None) -> None:
        if label_smoothing:
            raise UnsupportedLabelSmoothingError(self)
        for weight in weights:
            self._raise_on_weights(weight)

    def process_slcwa_scores(
        self,
        positive_scores: Tensor,
        negative_scores: Tensor,
        label_smoothing: float | None = None,
        batch_filter: Tensor | None = None,
        num_entities: int | None = None,
        pos_weights: Tensor | None = None,
        neg_weights: Tensor | None = None,
    ) -> Tensor:
        self._refuse_extras(label_smoothing, pos_weights, neg_weights)
        return self(positive_scores, negative_scores)

    def process_lcwa_scores(
        self,
        predictions: Tensor,
        labels: Tensor,
        label_smoothing: float | None = None,
        num_entities: int | None = None,
        weights: Tensor | None = None,
    ) -> Tensor:
        self._refuse_extras(label_smoothing, weights)
        return self(predictions[labels > 0], predictions[labels == 0])


class _SoftmaxLoss(torch.autograd.Function):
    """Cross-entropy in one score matrix, which turns into its own gradient. Autograd would build four."""

    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, candidates: Tensor, own_scores: Tensor, bias: Tensor, columns: Tensor
    ) -> Tensor:
        """Each row puts scores of its own into its ``columns``. The first is the answer's."""
        scores = inner_products(queries, candidates, bias).scatter_(1, columns, own_scores)
        chances = torch.softmax(scores, dim=1, out=scores)  # type: ignore[call-overload]
        own_chances = chances.gather(1, columns)
        ctx.save_for_backward(queries, candidates, chances.scatter_(1, columns, 0), own_chances)
        return -own_chances[:, 0].clamp_min(torch.finfo(chances.dtype).tiny).log().mean()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        queries, candidates, chances, own_chances = ctx.saved_tensors
        scale = gradient / len(queries)
        own_gradient = own_chances * scale
        own_gradient[:, 0] -= scale
        by_queries, by_candidates = product_gradients(queries, candidates, chances)
        return by_queries.mul_(scale), by_candidates.mul_(scale), own_gradient, None, None


def shared_loss(
    loss: Loss,
    query: Query,
    answers: Tensor,
    answer_ids: Tensor,
    rivals: Tensor,
    candidates: Candidates,
    given: tuple[Tensor, Tensor] | None = None,
) -> Tensor:
    """The loss of each query's answer against the candidates other than itself.

    :param answers: the answers' vectors, shape ``(queries, width)``
    :param rivals: the candidates' vectors, shape ``(candidates, width)``
    :param given: the vector and the id of what each query was built from. It tends to score high and is seldom drawn,
        so a softmax always has it as a rival.
    """
    if type(loss) is CrossEntropyLoss:
        # A softmax ignores the offsets.
        scores, places = [dot(query.vector, answers)], [candidates.columns(answer_ids)]
        if given is not None:
            is_answer = given[1] == answer_ids
            scores.append(dot(query.vector, given[0]).masked_fill(is_answer, -torch.inf))
            places.append(candidates.columns(given[1].masked_fill(is_answer, -1), spare=1))
        own_scores, own_columns = torch.stack(scores, dim=1), torch.stack(places, dim=1)
        mean = _SoftmaxLoss.apply(query.vector, rivals, own_scores, candidates.bias.to(rivals), own_columns)
        return mean * len(answers) if loss.reduction == "sum" else mean
    return sampled_loss(loss, query.score(answers), query.score_all(rivals), answer_ids, candidates)


def sampled_loss(loss: Loss, true: Tensor, scores: Tensor, answer_ids: Tensor, candidates: Candidates) -> Tensor:
    """The same from scores: the answers' own, and the candidates', of shape ``(questions, candidates)``."""
    columns = candidates.columns(answer_ids).unsqueeze(1)
    if type(loss) is CrossEntropyLoss:
        corrected = (scores + candidates.bias.to(scores)).scatter(1, columns, true.unsqueeze(1))
        return functional.cross_entropy(corrected, columns.squeeze(1), reduction=loss.reduction)
    is_wrong = candidates.bias.isfinite().repeat(len(true), 1).scatter_(1, columns, False)
    if type(loss) is BalancedSoftplusLoss:
        return loss(true, scores, is_wrong)
    return loss.process_slcwa_scores(
        positive_scores=true.unsqueeze(1),
        negative_scores=rows_where(scores.flatten(), is_wrong.flatten()),
        batch_filter=is_wrong,
    )
