import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.autograd import gradcheck, gradgradcheck

from pykeen_nested.nn import algebra
from pykeen_nested.nn.algebra import multiply, unit
from pykeen_nested.nn.penalties import l2, n3, row_changes

ONE, I, J, K = torch.eye(4, dtype=torch.float64)  # noqa: E741
# i², j², k², ij, jk, ki
RULES = {
    "QUATERNIONS": (-ONE, -ONE, -ONE, K, I, J),
    "HYPERBOLIC_QUATERNIONS": (ONE, ONE, ONE, K, I, J),
    "SPLIT_QUATERNIONS": (-ONE, ONE, ONE, K, -I, J),
    "MULTIVECTORS": (ONE, ONE, -ONE, K, -I, -J),
}


def rows(seed, count):
    return torch.randn(count, 3, 8, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("name", RULES)
def test_units_multiply_by_the_rules(name):
    table = getattr(algebra, name)
    for (a, b), product in zip([(I, I), (J, J), (K, K), (I, J), (J, K), (K, I)], RULES[name], strict=True):
        assert torch.equal(multiply(a, b, table), product)
        assert torch.equal(multiply(b, a, table), product if a is b else -product)


@pytest.mark.parametrize("name", [*RULES, "COMPLEX"])
@given(st.integers(0, 10**6))
def test_adjoints_and_associativity(name, seed):
    table, (a, b, c) = getattr(algebra, name), rows(seed, 3)
    score = (multiply(a, b, table) * c).sum()
    assert torch.isclose(score, (a * multiply(c, b, table.left_adjoint)).sum())
    assert torch.isclose(score, (b * multiply(a, c, table.right_adjoint)).sum())
    groupings = multiply(multiply(a, b, table), c, table), multiply(a, multiply(b, c, table), table)
    assert torch.allclose(*groupings) == (name != "HYPERBOLIC_QUATERNIONS")


def test_complex_product_is_torchs():
    a, b = rows(0, 2)
    product = torch.complex(*a.chunk(2, -1)) * torch.complex(*b.chunk(2, -1))
    assert torch.allclose(multiply(a, b, algebra.COMPLEX), torch.cat([product.real, product.imag], -1))


@pytest.mark.parametrize("name", [*RULES, "COMPLEX"])
def test_product_gradients_with_broadcasting(name):
    a, b = rows(0, 2).requires_grad_(), rows(1, 1)[:, :1].requires_grad_()
    for check in (gradcheck, gradgradcheck):
        assert check(lambda a, b: multiply(a, b, getattr(algebra, name)), (a, b))


@pytest.mark.parametrize("function", [unit, n3, l2])
def test_gradients_are_right_and_finite_at_zero(function):
    assert gradcheck(lambda x: function(x, 4), rows(0, 1).requires_grad_())
    zero = torch.zeros(2, 8, requires_grad=True)
    function(zero, 4).sum().backward()
    assert zero.grad.isfinite().all()


@pytest.mark.parametrize("size", [1, 2, 5])
def test_gradient_of_row_changes(size):
    assert gradcheck(lambda x: row_changes(x).sin().sum(), torch.randn(size, 3).double().requires_grad_())
