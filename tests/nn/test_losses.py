import pytest
import torch
from pykeen.losses import CrossEntropyLoss, MarginRankingLoss
from torch.nn import functional

from pykeen_nested.nn.linear import Query, inner_products
from pykeen_nested.nn.losses import BalancedSoftplusLoss, shared_loss
from pykeen_nested.nn.sampling import Candidates, EntitySampler


@pytest.mark.parametrize("loss", [CrossEntropyLoss(), BalancedSoftplusLoss(), MarginRankingLoss()])
def test_shared_loss_equals_a_loop_over_rows(loss):
    # What a query was built from: not drawn, the answer itself, and drawn.
    given = torch.tensor([1, 2, 7, 4])
    table = torch.randn(9, 5, dtype=torch.float64, requires_grad=True)
    vectors, offsets = torch.randn(4, 5, dtype=torch.float64, requires_grad=True), torch.randn(4).double()
    corrections, answers = torch.rand(9), torch.tensor([0, 2, 8, 5])
    candidates = Candidates.from_draws(torch.tensor([5, 2, 2, 7, 3]), corrections)
    fast = shared_loss(
        loss, Query(vectors, offsets), table[answers], answers, table[candidates.ids], candidates, (table[given], given)
    )

    scores = vectors @ table.T + offsets[:, None]
    true = scores[range(4), answers]
    rivals = [[c for c in (2, 3, 5, 7) if c != answer] for answer in answers]
    if isinstance(loss, CrossEntropyLoss):
        rows = []
        for i, ids in enumerate(rivals):
            own = list(dict.fromkeys([int(answers[i]), int(given[i])]))
            drawn = [c for c in ids if c not in own]
            rows.append(torch.cat([scores[i, own], scores[i, drawn] + corrections[drawn]]))
        slow = -torch.stack([row.log_softmax(0)[0] for row in rows]).mean()
    elif isinstance(loss, BalancedSoftplusLoss):
        wrong = torch.stack([functional.softplus(scores[i, ids]).mean() for i, ids in enumerate(rivals)])
        slow = (functional.softplus(-true).mean() + wrong.mean()) / 2
    else:
        slow = torch.cat([1 + scores[i, ids] - true[i] for i, ids in enumerate(rivals)]).relu().mean()
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(*(torch.autograd.grad(value, [table, vectors]) for value in (fast, slow)))


@pytest.mark.parametrize("num_candidates", [230, 400])
@pytest.mark.usefixtures("onednn")
def test_large_products_and_their_gradients_equal_plain_ones(num_candidates):
    factors = torch.randn(300, 256), torch.randn(256, num_candidates).T, torch.randn(num_candidates)
    a, b, bias = (factor.requires_grad_() for factor in factors)
    fast, slow = inner_products(a, b, bias), a @ b.T + bias
    weights = torch.randn_like(slow)
    results = [(scores, *torch.autograd.grad(scores, factors, weights)) for scores in (fast, slow)]
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


def test_corrections_undo_the_sampling_bias():
    sampler = EntitySampler(torch.arange(200) ** 2, size=30, power=0.75)
    values = torch.rand(200) * (torch.arange(200) > 40)
    estimates = [(values[drawn.ids] * drawn.bias.exp()).sum() for drawn in (sampler() for _ in range(2000))]
    assert torch.stack(estimates).mean().item() == pytest.approx(values.sum().item(), rel=0.03)


def test_few_entities_are_all_candidates():
    drawn = EntitySampler(torch.arange(50), size=30, power=0.75)()
    assert drawn.ids[drawn.bias == 0].tolist() == list(range(50))
