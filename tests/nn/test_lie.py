import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pykeen.datasets import Nations
from pykeen.models import ComplEx
from pykeen.pipeline import pipeline
from torch.autograd import gradcheck

from pykeen_nested.nn import LieRepresentation, lie_map
from pykeen_nested.nn.lie import logarithm_factor
from tests.helpers import QUIET, doubles, golden


def test_golden_map():
    case = golden("temporal")["lie_map"]
    torch.testing.assert_close(lie_map(doubles(case["input"])), doubles(case["output"]), atol=1e-9, rtol=0)


@pytest.mark.parametrize("width", [2, 4, 6, 16, 20, 36])
def test_gradients_at_any_width(width):
    assert gradcheck(lie_map, torch.randn(3, width, dtype=torch.float64, requires_grad=True))


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=40))
def test_finite_for_every_finite_input(values):
    x = torch.tensor([values], requires_grad=True)
    mapped = lie_map(x)
    mapped.backward(torch.randn_like(x))
    assert mapped.isfinite().all() and x.grad.isfinite().all()


def test_the_factors_slope_is_autograds():
    cosines = doubles([-2, -1 + 1e-5, -0.999, -0.5, 0.3, 0.999, 1 - 1e-5, 2]).requires_grad_()
    factors, slopes = logarithm_factor(cosines)
    torch.testing.assert_close(slopes, *torch.autograd.grad(factors.sum(), cosines))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_singular_points(dtype):
    cosines = torch.tensor([-3, -1, -1 + 1e-7, 1 - 1e-7, 1, 3], dtype=dtype)
    factors, slopes = logarithm_factor(cosines)
    assert factors.isfinite().all() and slopes.isfinite().all()
    assert factors[3:].tolist() == pytest.approx([0.5] * 3, abs=1e-6)
    # A matrix of zeros, and one whose trace puts θ at the pole.
    for row in ([math.pi / 2, 0, 0, math.pi / 2], [math.pi, 0, 0, math.pi / 2]):
        x = torch.tensor([row], dtype=dtype, requires_grad=True)
        lie_map(x).backward(torch.randn_like(x))
        assert x.grad.isfinite().all()


def test_wraps_stock_complex_without_adding_parameters():
    dataset = Nations()
    model = ComplEx(triples_factory=dataset.training, embedding_dim=8, random_seed=0)
    size, base = model.num_parameters, model.entity_representations[0]
    model.entity_representations[0] = LieRepresentation(base=base)
    result = pipeline(dataset=dataset, model=model, epochs=5, random_seed=0, **QUIET)
    assert model.num_parameters == size and result.losses[-1] < result.losses[0]
    ids = torch.tensor([[3, 1], [3, 0]])
    raw, mapped = base(ids), model.entity_representations[0](ids)
    assert torch.allclose(torch.cat([mapped.real, mapped.imag], -1), lie_map(torch.cat([raw.real, raw.imag], -1)))
