"""The closed forms: derived with sympy, checked with mpmath's quadrature, and held against the law."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad, solve_ivp

from fracverify.checker.rule import Rejected
from fracverify.exact.intervals import Interval
from fracverify.families.zeroing.residuals import ResidualLaw
from fracverify.families.zeroing.trusted import settling
from fracverify.families.zeroing.trusted.settling import settling_time

FINITE = ("sign-bi-power", "static", "power", "exponential")
HALF = Interval.point(Fraction(1, 2))


def phi(activation, s, r, p, exp=mpmath.exp):
    if activation == "sign-bi-power":
        return (s**r + s ** (1 / r)) / 2
    u = s ** (1 - r)
    return {"static": 1, "power": (1 + u) ** p, "exponential": exp(p * u)}[activation] * max(
        s**r, s ** (1 / r)
    )


def by_quadrature(activation, error, r, p):
    """The integral of 1/phi, in log s."""
    r, p, top = float(r), float(p), math.log(error)
    knots = [-40 / (1 - r), *(knot for knot in (-20, -8, -3, -1, -0.2, 0, 0.2, 1, 3, 8) if knot < top), top]
    return mpmath.quad(lambda y: mpmath.exp(y) / phi(activation, mpmath.exp(y), r, p), knots, maxdegree=4)


@pytest.mark.parametrize(
    ("error", "times"),
    [
        ("1/4", (1.941608, 1, 0.810930, 0.786939)),
        ("1", (3.342595, 2, 1.386294, 1.264241)),
        ("4", (4.360007, 2.75, 1.711659, 1.468558)),
        ("100", (4.816806, 2.99, 1.771968, 1.483625)),
    ],
)
def test_the_worked_table(error, times):
    found = [settling_time(activation, Fraction(error), HALF, Fraction(1)) for activation in FINITE]
    assert found == pytest.approx(times, abs=1e-6)


def test_the_bounds_for_every_start_improve_on_the_simple_ones():
    found = [settling_time(activation, None, HALF, Fraction(1)) for activation in FINITE]
    assert found[:2] == pytest.approx([4.836798, 3], abs=1e-6)
    assert 1.771968 < found[2] < 1.886294
    assert 1.483625 < found[3] < 1.632121


@pytest.mark.parametrize("activation", FINITE)
@pytest.mark.parametrize(
    ("error", "r", "p"),
    [("1/1000", "1/5", "3"), ("7", "1/3", "1/2"), ("5000", "9/10", "2"), ("3", "1/20", "20")],
)
def test_the_bound_is_above_the_integral_and_close_to_it(activation, error, r, p):
    error, r, p = map(Fraction, (error, r, p))
    integral = float(by_quadrature(activation, error, r, p))
    assert 1 - 1e-9 <= settling_time(activation, error, Interval.point(r), p) / integral <= 1 + 1e-6
    assert ResidualLaw(activation, 2.0, float(r), float(p)).settling_time(float(error)) == pytest.approx(
        integral / 2
    )


def derived_integrals(activation, u, k, p):
    """Of 1/g, from 0 to a point u <= 1, and from a point u >= 1 to infinity."""
    v = sympy.Symbol("v", positive=True)
    if activation == "sign-bi-power":
        near = sympy.integrate(2 / (1 + v**k), (v, 0, u))
        return near, sympy.integrate(2 / (1 + v**k), (v, 0, sympy.oo), conds="none") - near
    growth = {"static": sympy.Integer(1), "power": (1 + v) ** p, "exponential": sympy.exp(p * v)}[activation]
    near = sympy.integrate(1 / growth, (v, 0, u), conds="none")
    if activation == "power":
        # In 1/v, which keeps the series convergent.
        return near, sympy.integrate(
            v ** (k + p - 2) * (1 + v) ** -p, (v, 0, 1 / u), meijerg=True, conds="none"
        )
    return near, sympy.integrate(
        v**-k / growth, (v, u, sympy.oo), conds="none", meijerg=activation != "static"
    )


@pytest.mark.parametrize("activation", FINITE)
def test_sympy_derives_the_closed_forms_and_mpmath_confirms_them(activation):
    s, u, p, q = sympy.symbols("s u p q", positive=True)
    r, k = 1 / (1 + q), 2 + q
    # With u = s^(1 - r), ds/s^r is du/(1 - r), and s^(1/r - r) is u^k.
    assert sympy.simplify(sympy.diff(s ** (1 - r), s) * s**r - (1 - r)) == 0
    assert sympy.simplify((1 - r) * k - (1 / r - r)) == 0
    power = sympy.Symbol("k", positive=True) if activation == "sign-bi-power" else k
    values = {power: sympy.Rational(7, 2), q: sympy.Rational(3, 2), p: sympy.Rational(4, 3)}
    near, far = (form.subs(values) for form in derived_integrals(activation, u, power, p))
    whole = near.subs(u, 1) + far.subs(u, 1)
    # At r = 2/5, the errors 1/32 and 32 have u = 1/8 and u = 8.
    integrals = {Fraction(1, 32): near.subs(u, 0.125), Fraction(32): whole - far.subs(u, 8), None: whole}
    for error, integral in integrals.items():
        time = complex(integral.evalf(12)).real / 0.6
        assert time == pytest.approx(by_quadrature(activation, error or 1e9, 0.4, 4 / 3), rel=1e-9)
        found = settling_time(activation, error, Interval.point(Fraction(2, 5)), Fraction(4, 3))
        assert 1 - 1e-11 <= found / time <= 1 + 1e-8


@pytest.mark.parametrize(
    ("error", "top"), [(Fraction(1, 32), 32**-0.2), (Fraction(3, 2), 1.5**0.8), (Fraction(32), 32**0.8)]
)
def test_each_factor_is_taken_at_its_worst_power(error, top):
    def slowest(u):
        return max(2 / (1 + u**k) for k in (6, 2.25))

    expected = (quad(slowest, 0, min(top, 1))[0] + quad(slowest, 1, max(top, 1))[0]) / 0.2
    found = settling._bound("sign-bi-power", error, Fraction(1, 5), Fraction(4, 5), Fraction(1))
    assert found == pytest.approx(expected)


def test_the_pieces_of_a_range_of_powers_leave_no_gap(monkeypatch):
    pieces = []
    monkeypatch.setattr(settling, "_bound", lambda _, e, low, high, p: pieces.append((low, high)) or high)
    assert settling_time("static", None, Interval(Fraction(1, 4), Fraction(2, 3)), 1) == Fraction(2, 3)
    lows, highs = zip(*pieces, strict=True)
    assert (*lows, Fraction(2, 3)) == (Fraction(1, 4), *highs)


def test_the_upper_end_of_the_ball_is_taken_and_a_wide_ball_is_not(monkeypatch):
    arguments = "power", Fraction(1), Fraction(1, 2), Fraction(1, 2), Fraction(1)
    assert settling._bound(*arguments) > Fraction(str(sympy.log(4).evalf(60)))
    monkeypatch.setattr(settling, "_near", lambda *_: arb(1, 0.1))
    with pytest.raises(Rejected, match="enclosed"):
        settling._bound(*arguments)


def test_extreme_powers_and_exponents():
    assert settling_time("exponential", Fraction(1), HALF, Fraction(10**6)) >= Fraction(2, 10**6)
    assert settling_time("power", Fraction(1), HALF, 1 + Fraction(1, 10**60)) == pytest.approx(math.log(4))
    with pytest.raises(Rejected, match="1/1000"):
        settling_time("static", None, Interval(Fraction(1, 1001), Fraction(1, 2)), Fraction(1))


@settings(max_examples=12)
@given(
    st.sampled_from(FINITE),
    st.fractions(Fraction(1, 100), 1000, max_denominator=100),
    st.lists(st.fractions(Fraction(1, 10), Fraction(9, 10), max_denominator=20), min_size=3, max_size=3),
)
def test_a_range_of_powers_covers_each_of_them(activation, error, powers):
    low, inner, high = sorted(powers)
    bound = settling_time(activation, error, Interval(low, high), Fraction(2))
    for r in (low, inner, high):
        assert ResidualLaw(activation, 1.0, float(r), 2.0).settling_time(float(error)) <= bound * (1 + 1e-9)


@pytest.mark.parametrize("activation", FINITE)
@pytest.mark.parametrize(("r", "p"), [(0.5, 1.0), (0.1, 3.0), (0.9, 0.3)])
def test_the_flow_solves_its_equation_and_then_stays_at_zero(activation, r, p):
    law = ResidualLaw(activation, 1.5, r, p)
    end = law.settling_time(2.5)
    times = np.linspace(0, 0.9 * end, 12)

    def field(_, e):
        return -1.5 * phi(activation, max(e[0], 0), r, p, math.exp)

    reference = solve_ivp(field, (0, times[-1]), [2.5], "DOP853", times, rtol=1e-12, atol=1e-14).y[0]
    assert np.abs(law.flow(np.array([2.5, -2.5]), times) - np.outer(reference, [1, -1])).max() < 1e-9
    assert not law.flow(np.array([2.5, -0.3, 0]), [end, 2 * end]).any()
