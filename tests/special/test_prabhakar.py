import math

import mpmath
import numpy as np
import pytest
from scipy import linalg, special

import fracverify as fv
from fracverify.exact.intervals import REAL_LINE, at_least
from fracverify.expressions.calculus import derivative
from fracverify.expressions.elementary import UNIT
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.parser import parse
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tree import Name


def series(z, alpha, beta, gamma):
    radius = abs(z) ** (1 / alpha)
    with mpmath.workdps(60 + int(1.2 * radius)):
        total, term = 0, mpmath.mpf(1)
        for k in range(int((3 * radius + 100) / alpha)):
            total += term * mpmath.rgamma(mpmath.mpf(alpha) * k + beta)
            term = term * z * (mpmath.mpf(gamma) + k) / (k + 1)
        return total


@pytest.mark.parametrize(
    "case",
    [
        (0.3, 0.5, 1, 0.7),
        (-6.0, 0.6, 0.9, 1.4),
        (5.0, 0.7, -1.5, 2.5),
        (-3 + 8j, 0.8, 1, 0.5),
        (-90.0, 1.6, 1, -1.3),
        (900j, 3.3, 2, 2),
        (-7.0, 0.5, 1, -3),
        (-40.0, 1, 0.5, 0.5),
        (-105.0, 1, 1, 2),
        (-25 - 20j, 0.966, 1, 13.9),
    ],
    ids=str,
)
def test_doubles_agree_with_the_series(case):
    assert fv.mittag_leffler(*case) == pytest.approx(complex(series(*case)), rel=1e-12, abs=0)


@pytest.mark.parametrize(("z", "beta", "gamma"), [(-30, 1, 0.75), (-1e6, 0.375, 0.75), (-1000, 1, 3)])
def test_both_grades_agree_with_laplace_inversion(z, beta, gamma):
    with mpmath.workdps(45):
        expected = mpmath.invertlaplace(lambda s: s**-beta * (1 - z / mpmath.sqrt(s)) ** -gamma, 1)
        assert abs(fv.mittag_leffler(z, 0.5, beta, gamma, digits=22) / expected - 1) < 1e-21
    assert fv.mittag_leffler(z, 0.5, beta, gamma) == pytest.approx(float(expected), rel=1e-12, abs=0)


def test_many_digits_round_a_branch_point():
    """At alpha = 2 and beta = 1, gamma = 1/2 gives Bessel's J0."""
    with mpmath.workdps(30):
        assert abs(fv.mittag_leffler(-(10**6), 2, 1, "1/2", digits=18) / mpmath.j0(1000) - 1) < 1e-17


def test_derivatives_follow_the_closed_form_at_one_half():
    z = np.linspace(-3, 3, 1200)
    value = special.erfcx(-z)
    first = 2 * z * value + 2 / math.sqrt(math.pi)
    found = fv.mittag_leffler(z, 0.5, derivative=[[0], [1], [2]])
    np.testing.assert_allclose(found, [value, first, 2 * value + 2 * z * first], rtol=1e-11)


def test_the_command_takes_both(cli):
    ran = cli("ml", 2, "--alpha", 1, "--beta", 3, "--gamma", 3, "--derivative", 2, "--json")
    assert ran.json["value"] == pytest.approx(math.exp(2) * special.hyp1f1(0, 5, -2) * 12 / 24)


@pytest.mark.parametrize("keys", [{"derivative": -1}, {"derivative": 0.5}, {"gamma": 1j}, {"gamma": 1e9}])
def test_bad_parameters_are_refused(keys):
    with pytest.raises(fv.InputError, match=next(iter(keys))):
        fv.mittag_leffler(1.0, 0.5, **keys)


RANDOM = np.random.default_rng(0).normal(size=(6, 6))
JORDAN = np.eye(6, k=1) - np.eye(6)


@pytest.mark.parametrize(
    "matrix",
    [
        RANDOM,
        RANDOM + RANDOM.T,
        RANDOM + 1j * RANDOM.T**2,
        JORDAN,
        JORDAN.T * 3,
        RANDOM @ JORDAN @ np.linalg.inv(RANDOM),
        30 * np.triu(RANDOM, 1) - np.diag(np.arange(6) * 0.11),
    ],
)
def test_the_matrix_function_has_its_closed_forms(matrix):
    """E_1(A) = exp(A), E_2(-A^2) = cos(A), and E_1/2(A) + E_1/2(-A) = 2 exp(A^2)."""
    halves = fv.matrix_mittag_leffler([matrix / 3, -matrix / 3], 0.5)
    for found, expected in (
        (fv.matrix_mittag_leffler(matrix, 1), linalg.expm(matrix)),
        (fv.matrix_mittag_leffler(-matrix @ matrix, 2), linalg.cosm(matrix)),
        (halves.sum(axis=0), 2 * linalg.expm(matrix @ matrix / 9)),
    ):
        assert found.dtype == matrix.dtype
        assert abs(found - expected).max() < 1e-10 * abs(expected).max()


def test_a_nilpotent_matrix_shows_the_terms_of_the_series():
    found = fv.matrix_mittag_leffler(np.eye(8, k=1), 0.7, 1.2)
    np.testing.assert_allclose(found[0], special.rgamma(0.7 * np.arange(8) + 1.2), rtol=1e-12)


@pytest.mark.parametrize("matrix", [[1, 2], [[1, 2]], [[np.nan]], [[1e6]]])
def test_a_matrix_with_no_value_is_refused(matrix):
    with pytest.raises(fv.InputError, match="matrix"):
        fv.matrix_mittag_leffler(matrix, 0.5)


def formula(text):
    return parse(text, {"x": Name("x")})


def test_a_formula_has_the_values_slopes_and_range_of_ml():
    x = np.linspace(-2, 2, 9)
    np.testing.assert_allclose(evaluate(formula("ML(1/2, -x)"), {"x": x}), special.erfcx(x))
    slope = evaluate(derivative(formula("x*ML(1, 2, x)"), "x"), {"x": x})
    np.testing.assert_allclose(slope, np.exp(x))
    span = value_range(formula("ML(0.8, -x^0.8)"), {"x": at_least(0)})
    assert span.covers(UNIT) and span.lo == 0 and span.hi < 1.001
    assert not value_range(formula("ML(0.8, x)"), {"x": REAL_LINE}).is_finite
    for text in ("ML(0, x)", "ML(11, x)", "ML(x, 1)"):
        with pytest.raises(Undefined):
            value_range(formula(text), {"x": UNIT})


def test_a_model_with_ml_is_simulated():
    """D x = -x + E(-t^a) from 0 has the solution t^a E^2_(a,a+1)(-t^a) = t^a E_(a,a)(-t^a)/a."""
    field = ["-x + ML(alpha, -t^alpha)"]
    model = fv.System(time="continuous", order=0.5, states=["x"], field=field, initial=0)
    t = np.array([0.1, 1, 5])
    expected = 2 * t**0.5 * (1 / math.sqrt(math.pi) - t**0.5 * special.erfcx(t**0.5))
    np.testing.assert_allclose(fv.simulate(model, 5, times=t).state[:, 0], expected, atol=1e-7)


@pytest.mark.parametrize(("gain", "proved"), [(0.9, True), (1.1, False)])
def test_a_weight_with_ml_is_certified_by_its_range(gain, proved):
    weights = [[f"{gain}*(1 - ML(0.6, -t))"]]
    model = fv.Hopfield(time="continuous", order=0.8, decay=1, weights=weights, activation="tanh")
    assert (fv.certify(model, "contracting").verdict == "proved") == proved
