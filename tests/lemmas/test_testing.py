from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import find, given, settings

import fracverify as fv
from fracverify import testing
from fracverify.lemmas import sampling
from fracverify.lemmas.reasoner import Work

few = settings(max_examples=10)


def test_the_operators_give_the_known_values():
    expected = [Fraction(text) for text in ["1", "2/3", "5/9", "53/108", "289/648"]]
    assert testing.decay(-0.5, 4, 0.5) == expected
    assert testing.nabla(expected, "1/2") == [0, *(-value / 2 for value in expected[1:])]
    assert testing.nabla([1, 4, 9], 1) == [0, 3, 5]
    assert testing.solve_linear(-0.5, 2, 0.5, impulses={2}) == [1, Fraction(2, 3), Fraction(2, 3)]


@few
@given(testing.orders(), testing.sequences(0, 1), testing.schedules(min_gap=3))
def test_strategies_keep_their_promises(alpha, x, steps):
    assert 0 < alpha < 1
    assert all(0 <= value <= 1 for value in testing.memory(x, alpha))
    assert all(later - earlier >= 3 for earlier, later in pairwise(steps))
    testing.assert_holds("D(exp(x)) <= exp(x)*D(x)", alpha=alpha, x=x)


def test_orders_shrink_to_a_half():
    assert find(testing.orders(), lambda order: True) == Fraction(1, 2)


@few
@given(testing.networks("continuous", impulses=True))
def test_networks_are_models(model):
    assert isinstance(model, fv.Hopfield)


@pytest.mark.parametrize(
    ("claim", "message"), [("V <= E(-L)", "fails at step 2(.|\n)*5/9"), ("log(-V) < 9", "not real")]
)
def test_a_failed_assertion_says_where(claim, message):
    with pytest.raises(AssertionError, match=message):
        testing.assert_holds(claim, alpha=0.5, V=[1, "2/3", "2/3"], L=0.5)


def test_equality_passes_a_weak_claim_and_fails_a_strict_one():
    testing.assert_holds("D(log(cosh(x))) <= tanh(x)*D(x)", alpha="1/3", x=[2, 2, 2])
    with pytest.raises(AssertionError, match="too close"):
        testing.assert_holds("D(log(cosh(x))) < tanh(x)*D(x)", alpha="1/3", x=[2, 2, 2])
    with pytest.raises(AssertionError, match="fails at step 1"):
        testing.assert_holds("D(log(cosh(x))) <= tanh(x)*D(x) - 1e-30", alpha="1/3", x=[2, 2, 2])


@settings(max_examples=2, deadline=None)
@given(testing.numbers("0.8", "0.9"))
def test_the_random_search_of_prove_runs_inside_a_property_test(level):
    lemma = fv.Lemma(time="discrete", functions=["x"], claim=f"sin(D(x)) < {level}")
    assert sampling.by_sampling(lemma.statement, Work()).time >= 1


def test_assert_proved():
    testing.assert_proved("square")
    with pytest.raises(AssertionError, match="refuted"):
        testing.assert_proved("chain-rule")
