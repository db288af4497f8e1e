from fractions import Fraction
from itertools import pairwise

import mpmath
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


def test_the_continuous_operators_give_the_closed_forms():
    line, half = [0, 2, 4], mpmath.mpf(1) / 2
    assert testing.caputo(line, 1, step=2) == [0, 1, 1]
    assert float(testing.caputo(line, 0.5, step=2)[2]) == pytest.approx(2 / mpmath.gamma(1.5), rel=1e-14)
    integral = testing.frac_integral(line, 0.5, time="continuous", step=2)[2]
    assert float(integral) == pytest.approx(8 / mpmath.gamma(2.5), rel=1e-14)
    decay = testing.decay(-1, 2, 0.5, time="continuous", step="1/8")[2]
    assert float(decay) == pytest.approx(mpmath.exp(half**2) * mpmath.erfc(half), rel=1e-14)


@few
@given(testing.orders(include_one=True), testing.sequences(max_steps=5))
def test_the_fractional_sum_undoes_the_difference(alpha, x):
    assert testing.frac_integral(testing.nabla(x, alpha), alpha) == [value - x[0] for value in x]
    testing.assert_holds("frac_integral(D(x)) == x - initial(x)", alpha=alpha, x=x)
    with pytest.raises(AssertionError):
        testing.assert_holds("frac_integral(D(x)) == x + 21", alpha=alpha, x=x)


@few
@given(testing.orders(include_one=True), testing.sequences(-2, 2, max_steps=3))
def test_true_claims_pass_in_continuous_time(alpha, x):
    for claim in ("D(x^4) <= 4*x^3*D(x)", "D(log(cosh(x))) <= tanh(x)*D(x)", "frac_integral(x^2) >= 0"):
        testing.assert_holds(claim, alpha=alpha, time="continuous", step="1/3", x=x)


@pytest.mark.parametrize(
    ("claim", "x"),
    [
        ("D(x^2) <= 1.333*x*D(x)", [0, 1]),
        ("D(x) <= 0.9999*ML(1, 3/2, t)*sqrt(t)", "exp(t)"),
        ("integral(x) <= 0.9999*(1 - cos(t))", "sin(t)"),
    ],
)
def test_a_claim_that_misses_the_closed_form_fails_in_continuous_time(claim, x):
    exact = claim.replace("<= 1.333", "== 4/3").replace("<= 0.9999", "== 1")
    testing.assert_holds(exact, alpha=0.5, time="continuous", step="1/4", x=x, y=[0, 0])
    with pytest.raises(AssertionError, match="fails at t = 1/8"):
        testing.assert_holds(claim, alpha=0.5, time="continuous", step="1/4", x=x)


@pytest.mark.parametrize(
    ("claim", "keys", "message"),
    [
        ("limit(x) == 0", {}, "finite times"),
        ("D(x, q) <= 9", {"q": 2}, "must lie in"),
        ("x <= 9", {"step": 2}, "1 in discrete time"),
        ("x <= 9", {"time": "continous"}, "neither"),
        ("x <= y", {"y": [1]}, "one length"),
        ("frac_integral(D(x)) <= 9", {"time": "continuous"}, "cannot be sampled"),
    ],
)
def test_bad_samples(claim, keys, message):
    with pytest.raises(fv.InputError, match=message):
        testing.assert_holds(claim, alpha=0.5, x=[1, 2], **keys)


def test_a_formula_may_name_the_order():
    keys = {"alpha": 0.5, "time": "continuous", "x": "t^(2*alpha)", "y": [0, 1]}
    testing.assert_holds("x == y", **keys)
    with pytest.raises(AssertionError, match="fails at t = 1/2"):
        testing.assert_holds("x == y", **keys | {"alpha": 0.25})
