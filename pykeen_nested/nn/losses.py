"""The loss of queries against shared candidates, and the NestE paper's loss."""

from typing import Any

import torch
from docdata import parse_docdata
from pykeen.losses import CrossEntropyLoss, Loss, UnsupportedLabelSmoothingError
from torch import Tensor
from torch.nn import functional

from pykeen_nested.nn.linear import Query, dot, inner_products
from pykeen_nested.nn.sampling import Candidates


@parse_docdata
class BalancedSoftplusLoss(Loss):
    """The softplus loss, with the true answers weighing as much as all the wrong ones together.

    ---
    name: Balanced softplus
    """

    def forward(self, positives: Tensor, negatives: Tensor) -> Tensor:
        halves = [functional.softplus(scores).sum() / max(scores.numel(), 1) for scores in (-positives, negatives)]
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
        ctx: Any, queries: Tensor, candidates: Tensor, true_scores: Tensor, bias: Tensor, columns: Tensor
    ) -> Tensor:
        columns = columns.unsqueeze(1)
        scores = inner_products(queries, candidates, bias).scatter_(1, columns, true_scores.unsqueeze(1))
        chances = torch.softmax(scores, dim=1, out=scores)  # type: ignore[call-overload]
        true_chances = chances.gather(1, columns).squeeze(1)
        ctx.save_for_backward(queries, candidates, chances.scatter_(1, columns, 0), true_chances)
        return -true_chances.clamp_min(torch.finfo(chances.dtype).tiny).log().mean()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        queries, candidates, chances, true_chances = ctx.saved_tensors
        scale = gradient / len(queries)
        return (
            inner_products(chances, candidates.T).mul_(scale),
            inner_products(queries.T, chances.T).mul_(scale).T,
            (true_chances - 1) * scale,
            None,
            None,
        )


def shared_loss(
    loss: Loss, query: Query, answers: Tensor, answer_ids: Tensor, rivals: Tensor, candidates: Candidates
) -> Tensor:
    """The loss of each query's answer against the candidates other than itself.

    :param answers: the answers' vectors, shape ``(queries, width)``
    :param rivals: the candidates' vectors, shape ``(candidates, width)``
    """
    columns = candidates.columns(answer_ids)
    if type(loss) is CrossEntropyLoss:
        # A softmax ignores the offsets.
        true_scores = dot(query.vector, answers)
        mean = _SoftmaxLoss.apply(query.vector, rivals, true_scores, candidates.bias.to(rivals), columns)
        return mean * len(answers) if loss.reduction == "sum" else mean
    is_wrong = candidates.bias.isfinite().repeat(len(answers), 1).scatter_(1, columns.unsqueeze(1), False)
    return loss.process_slcwa_scores(
        positive_scores=query.score(answers).unsqueeze(1),
        negative_scores=take_where(query.score_all(rivals), is_wrong),
        batch_filter=is_wrong,
    )


def take_where(scores: Tensor, mask: Tensor) -> Tensor:
    """``scores[mask]``, with a much cheaper backward pass."""
    return scores.flatten().index_select(0, mask.flatten().nonzero().squeeze(1))
