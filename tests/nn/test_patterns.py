"""The eight logical patterns of the NestE paper."""

import pytest
import torch

import pykeen_nested
from pykeen_nested.datasets.nested_example import PATTERNS
from pykeen_nested.nn import NestENestedInteraction
from pykeen_nested.nn.algebra import NESTE_ALGEBRAS, multiply
from tests.helpers import QUIET

D = 3
# Each pattern as (X, Y). Lower-case names are variables; the pattern fixes the upper-case ones.
SHAPES = {
    "R-symmetry": ("x R1 y", "y R1 x"),
    "R-inverse": ("x R1 y", "y R2 x"),
    "R-implication": ("x R1 y", "x R2 y"),
    "R-inverse-implication": ("x R1 y", "y R2 x"),
    "E-implication": ("X1 r y", "X2 r y"),
    "E-R-implication": ("X1 R1 y", "X2 R2 y"),
    "E-R-inverse-implication": ("X1 R1 y", "y R2 X2"),
    "dual E-implication": ("X1 r X2", "Y1 r Y2"),
}


def quotient(a, b, algebra):
    """The q for which a ⊗ q = b."""
    systems = torch.einsum("ad,abc->dcb", a.view(4, D), algebra.structure(a))
    return torch.linalg.solve(systems, b.view(4, D).T).T.flatten()


@pytest.mark.parametrize("letter", NESTE_ALGEBRAS)
@pytest.mark.parametrize("pattern", SHAPES)
def test_a_matrix_expresses_the_pattern_exactly(pattern, letter):
    source, target = (fact.split() for fact in SHAPES[pattern])
    algebra = NESTE_ALGEBRAS[letter]
    values = {name: torch.randn(4 * D).double() for name in (*source, *target)}
    matrix = torch.zeros(3, 3, 4 * D).double()
    for j, name in enumerate(target):
        # A slot that X has too is copied. A constant is reached from X's constant of the same kind.
        i = source.index(name) if name in source else j if source[j][0].isupper() else 0
        matrix[i, j] = quotient(values[source[i]], values[name], algebra)
    if pattern == "R-inverse":
        # It holds both ways, so R2 = R1 ⊗ q for a q that is its own inverse.
        matrix[1, 1] = -torch.eye(4).double()[0].repeat_interleave(D)
        values["R2"] = multiply(values["R1"], matrix[1, 1], algebra)
    values |= {name: torch.randn(4 * D).double() for name in values if name.islower()}

    interaction = NestENestedInteraction(letter, normalize=False)
    x, y = (torch.cat([values[name] for name in fact])[None] for fact in (source, target))
    operators = interaction.operators(list(matrix.flatten(1)[:, None]), torch.tensor([0]))
    torch.testing.assert_close(operators.tail_query(x).vector, y)
    if pattern in ("R-symmetry", "R-inverse"):
        torch.testing.assert_close(operators.tail_query(y).vector, x)


def test_every_pattern_is_learned():
    result = pykeen_nested.pipeline(dataset="NestedExample", **QUIET)
    table = result.metric_results.per_relation().query("task == 'triple'").set_index("relation")["mrr"]
    assert PATTERNS.keys() == SHAPES.keys()
    assert table[list(PATTERNS.values())].min() >= 0.9
