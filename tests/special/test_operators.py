import math

import mpmath
import numpy as np
import pytest

import fracverify as fv

TIMES = np.linspace(0.1, 3, 30)


def of_power(power, order, t):
    """The derivative of t^power, which is the integral at a negative order."""
    return math.gamma(power + 1) / math.gamma(power + 1 - order) * t ** (power - order)


@pytest.mark.parametrize(
    ("power", "order"), [(0.3, 0.3), (0.3, 0.999), (2, 1), (1.5, 1.4), (3, 2), (10, 0.5)]
)
def test_the_derivative_of_a_power(power, order):
    found = fv.caputo_derivative(lambda t: t**power, order, TIMES)
    np.testing.assert_allclose(found, of_power(power, order, TIMES), rtol=1e-9)


@pytest.mark.parametrize(("power", "order"), [(-0.5, 0.2), (0, 1), (2, 3.5), (2, 0)])
def test_the_integral_of_a_power(power, order):
    found = fv.fractional_integral(lambda t: t**power, order, TIMES)
    np.testing.assert_allclose(found, of_power(power, -order, TIMES), rtol=1e-12)


@pytest.mark.parametrize("order", [0.4, 1.6])
def test_a_function_of_one_number_agrees_with_laplace_inversion(order):
    def transform(s):
        return s**order / (s + 2) - s ** (order - 1) + (2 * s ** (order - 2) if order > 1 else 0)

    found = fv.caputo_derivative(lambda t: math.exp(-2 * (t - 5)), order, 6.5, start=5)
    assert found == pytest.approx(float(mpmath.invertlaplace(transform, 1.5)), rel=1e-10)


@pytest.mark.parametrize("order", [0.9, 1.5])
@pytest.mark.parametrize("corner", [TIMES[9], 1.5, 1.234])
def test_a_kink_is_followed(order, corner):
    expected = [of_power(1, order, t - corner) if t > corner else 0 for t in TIMES]
    found = fv.caputo_derivative(lambda t: max(t - corner, 0), order, TIMES)
    clear = (abs(TIMES - corner) > 1e-9) | (corner == TIMES)
    np.testing.assert_allclose(found[clear], np.array(expected)[clear], atol=1e-9)


def test_a_hidden_first_slope_is_asked_for():
    def f(t):
        return 1 + t - t**1.5

    with pytest.raises(fv.InputError, match="initial_rate"):
        fv.caputo_derivative(f, 1.5, TIMES)
    found = fv.caputo_derivative(f, 1.5, TIMES, initial_rate=1)
    np.testing.assert_allclose(found, -math.gamma(2.5), rtol=1e-9)


@pytest.mark.parametrize(("degree", "order"), [(1, 0.5), (3, 0.5), (3, 1.5), (5, 2)])
def test_samples_of_a_polynomial_of_the_splines_degree_are_exact(degree, order):
    t = np.r_[0, np.random.default_rng(0).uniform(0.1, 1, 400).cumsum() / 100]
    samples = np.outer(t**degree + 7, [1, 2j])
    expected = np.outer(of_power(degree, order, t), [1, 2j])
    np.testing.assert_allclose(
        fv.caputo_derivative(samples, order, t + 3, degree=degree), expected, atol=1e-7
    )
    found = fv.fractional_integral(t**degree, order, t, degree=degree)
    np.testing.assert_allclose(found, of_power(degree, -order, t), rtol=1e-10, atol=1e-18)


@pytest.mark.parametrize("degree", [1, 3])
def test_samples_converge_at_the_stated_rate(degree):
    def error(count):
        t = np.linspace(0, 1, count + 1)
        return abs(fv.caputo_derivative(np.exp(t), 0.5, t, degree=degree)[-1] - math.e * math.erf(1))

    assert math.log2(error(200) / error(400)) == pytest.approx(degree + 0.5, abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((np.sin, 2.5, 1), "order"),
        ((np.sin, 0, 1), "order"),
        ((np.sin, 0.5, -1), "before the start"),
        ((np.log, 0.5, 1), "not finite at 0"),
        ((lambda t: np.sin(t).astype(np.float32), 0.5, 1), "noisy"),
        (([1, 2, 3], 0.5, [0, 1]), "shape"),
        (([1, 2, 3], 0.5, [0, 1, 1]), "rise"),
        (([1, np.nan], 0.5, [0, 1]), "not finite"),
        ((np.ma.masked_equal([1, 2], 2), 0.5, [0, 1]), "masked"),
        (([1, 2, 3], 1.5, [0, 1, 2]), "four samples"),
    ],
)
def test_bad_input_is_refused(arguments, named):
    with pytest.raises(fv.InputError, match=named):
        fv.caputo_derivative(*arguments)


def test_a_pole_has_no_integral():
    with pytest.raises(fv.InputError, match="singular"):
        fv.fractional_integral(lambda t: 1 / t, 0.5, 1)
