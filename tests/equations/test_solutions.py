"""Simulations of typed equations against closed forms and Laplace inversions."""

import mpmath
import numpy as np
import pytest

import fracverify as fv


def end_of(equation, until=2, **keys):
    model = fv.System(**{"time": "continuous", "states": ["x"], "equations": equation, **keys})
    return fv.simulate(model, until).state[-1]


def inverted(transform, time=2):
    with mpmath.workdps(25):
        return float(mpmath.invertlaplace(transform, time, method="talbot"))


def series(order, z):
    return sum(z**k / mpmath.gamma(order * k + 1) for k in range(150))


def test_a_complex_state_follows_the_mittag_leffler_series():
    expected = complex((1 - 2j) * series(0.7, mpmath.mpc(-1, 1.5) * 2**0.7))
    end = end_of("D(x, 0.7) = (-1 + 1.5i)*x", numbers="complex", initial="1 - 2i")
    assert end == pytest.approx([expected.real, expected.imag], abs=1e-6)


@pytest.mark.parametrize(("right", "sign"), [("j*x", -1), ("x*j", 1)])
def test_a_quaternion_turns_by_the_side_that_it_is_multiplied_on(right, sign):
    """From i, the solutions are exp(j t) i and i exp(j t)."""
    end = end_of(f"D(x, 1) = {right}", numbers="quaternion", initial="i")
    assert end == pytest.approx([0, np.cos(2), 0, sign * np.sin(2)], abs=1e-6)


def test_three_orders_with_a_rate_follow_their_laplace_transform():
    def transform(s):
        starts = 2 * (s**0.8 + 0.5 * s**0.2 + 3 * s**-0.6) - (s**-0.2 + 0.5 * s**-0.8)
        return starts / (s**1.8 + 0.5 * s**1.2 + 3 * s**0.4 + 2)

    end = end_of("D(x, 1.8) + 0.5*D(x, 1.2) + 3*D(x, 0.4) = -2*x", initial=2, initial_rate=-1)
    assert end == pytest.approx([inverted(transform)], abs=1e-6)


def test_two_nabla_orders_follow_the_sums_that_define_them():
    def weights(order):
        return np.cumprod([1, *((k - order) / k for k in range(1, 12))])

    kernel, steps, x = weights(0.9) + 2 * weights(0.4), [], 1
    for _ in range(12):
        memory = kernel[1 : len(steps) + 1] @ steps[::-1] if steps else 0
        steps.append((-x - memory) / (kernel[0] + 1))
        x += steps[-1]
    assert end_of("D(x, 0.9) + 2*D(x, 0.4) = -x", 12, time="discrete") == pytest.approx([x])
