"""An integral in a claim adds no assumption of its own."""

import pytest

from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.tactics import comparison, has_real_operands


@pytest.mark.parametrize(
    ("line", "is_real"),
    [
        ("c | x | | | | | x >= 0 or integral(log(x)) > 0", False),
        ("d | x | | | | | x >= 0 and integral(integral(sqrt(x))) >= 0", False),
        ("c | x | | x >= 0 | | | integral(sqrt(x)) >= 0", True),
        ("c | x | | integral(integral(sqrt(x))) <= 1 | | | x >= 0", True),
    ],
)
def test_an_integrand_must_be_proved_real(line, is_real, lemma_of):
    statement = lemma_of(line).statement
    assert has_real_operands(statement, Work(), statement.claim) == is_real


@pytest.mark.parametrize(
    ("line", "is_true"),
    [
        # x is a multiple of sqrt(t), and the integral is 1 at every t > 0.
        ("c | x | | D(x, 1/2) == 1 | | | frac_integral(D(x, 1), 1/2) < 1/2", False),
        ("c | x | | D(x, 1/2) <= 0 | | | frac_integral(D(x, 1/2), 1/2) < 1/2", True),
    ],
)
def test_an_integral_that_may_jump_at_0_has_no_first_crossing(line, is_true, lemma_of):
    statement = lemma_of(line).statement
    assert comparison(Reasoner(statement, Work()), statement.claim) == is_true
