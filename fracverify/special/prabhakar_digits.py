"""Prabhakar's function and its derivatives at exact arguments, to a chosen accuracy."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import acb, arb

from fracverify.errors import InputError
from fracverify.exact.balls import precision, to_ball
from fracverify.special import classical_balls
from fracverify.special.arguments import check_order, exact_complex, exact_real
from fracverify.special.classical_digits import EXTRA_BITS, rounded

_MOST_TERMS = 40_000
_MOST_SERIES_RADIUS = 300
_MOST_QUADRATURE_BITS = 500
_MOST_STEPS = 200
_UNKNOWN = acb(arb.nan(), arb.nan())


def accurate_prabhakar(z: Any, alpha: Any, beta: Any, gamma: Any, derivative: int, bits: int) -> arb | acb:
    """The value to `bits` bits, relative to its modulus. It is real if z is."""
    real, imag = exact_complex("z", z)
    order, start = exact_real("alpha", alpha), exact_real("gamma", gamma)
    check_order(order)
    shift, power = exact_real("beta", beta) + derivative * order, start + derivative
    factor = math.prod((start + k for k in range(derivative)), start=Fraction(1))
    working = bits + bits // 8 + 20
    while working <= bits + bits // 8 + EXTRA_BITS:
        with precision(working):
            point = acb(to_ball(real), to_ball(imag or Fraction(0)))
            value = _value(point, order, shift, power, working) * to_ball(factor) if factor else acb(0)
        if value.rel_accuracy_bits() >= bits:
            return rounded(value, imag, bits)
        working += working // 2
    raise InputError(
        "the value is past the limit of work",
        key="z",
        value=z,
        remedy="Bring z closer to 0, or ask for fewer digits.",
    )


def _value(z: acb, alpha: Fraction, beta: Fraction, gamma: Fraction, bits: int) -> acb:
    a, b, g = map(to_ball, (alpha, beta, gamma))
    if alpha == 1:
        return z.hypgeom_1f1(g, b, regularized=True)
    whole, small = gamma.denominator == 1, abs(z) ** (1 / a) < min(_MOST_SERIES_RADIUS, bits / 4)
    if small or (whole and gamma <= 0):
        series = _series(z, alpha, beta, gamma, bits)
        if series.is_finite():
            return series
    if whole and 0 < gamma <= _MOST_STEPS:
        return _by_recurrence(z, a, b, int(gamma), bits)
    if (
        abs(z) ** (1 / a) < _MOST_SERIES_RADIUS
        and (series := _series(z, alpha, beta, gamma, bits)).is_finite()
    ):
        return series
    return _by_quadrature(z, a, b, g, bits)


def _series(z: acb, alpha: Fraction, beta: Fraction, gamma: Fraction, bits: int) -> acb:
    a, g = to_ball(alpha), to_ball(gamma)
    total, size, term = acb(0), arb(0), acb(1)
    for k in range(_MOST_TERMS):
        x = to_ball(alpha * k + beta)
        summand = term * x.rgamma()
        if term.is_zero():
            return total
        if x > 0 and summand.abs_upper() * 2**bits < size:
            # As log Gamma is convex, this bounds the ratio of any later term to the one before it.
            ratio = z.abs_upper() * (1 + abs(g - 1) / (k + 1)) * (-a * x.digamma()).exp()
            if ratio < 1:
                return total + acb(arb(0, 1), arb(0, 1)) * (summand.abs_upper() / (1 - ratio)).abs_upper()
        total, size = total + summand, size.max(summand.abs_upper())
        term *= z * (g + k) / (k + 1)
    return _UNKNOWN


def _by_recurrence(z: acb, alpha: arb, beta: arb, gamma: int, bits: int) -> acb:
    """alpha g E^(g+1)_(alpha,b) = E^g_(alpha,b-1) + (1 - b + alpha g) E^g_(alpha,b)."""

    def arguments(lowered: int) -> classical_balls.Arguments:
        return lambda: (z, alpha, beta - lowered)

    values = [classical_balls.evaluated(arguments(j), bits) for j in range(gamma)]
    for g in range(1, gamma):
        values = [
            (values[j + 1] + (1 - beta + j + alpha * g) * values[j]) / (alpha * g) for j in range(gamma - g)
        ]
    return values[0]


def _by_quadrature(z: acb, alpha: arb, beta: arb, gamma: arb, bits: int) -> acb:
    """Along the hairpins of the doubles. The radius is an estimate: the gap between two Gauss rules."""
    from fracverify.special.prabhakar_floats import hairpins, singular_points

    radius = float((abs(z) ** (1 / alpha)).min(arb(1e300)).mid())
    points = singular_points(complex(z), float(alpha), radius)
    clearance = max(2.0, float(beta - alpha * gamma), float(gamma))
    length = 0.7 * bits + 10 * (abs(float(beta)) + abs(float(alpha * gamma)))
    pins = [pin for pin in hairpins(points, clearance, clearance).tolist() if pin[0] > -10 * length]
    if bits > _MOST_QUADRATURE_BITS or length > 3000 or any(max(map(abs, pin)) > 1e14 for pin in pins):
        return _UNKNOWN

    def integrand(s: acb) -> acb:
        log_s, near = s.log(), complex(s)
        turns = sum(
            math.copysign(1, root.imag)
            for root in points[1:].tolist()
            if root.imag and 0 < near.imag / root.imag < 1 and (near / root).imag * root.imag > 0
        )
        log_gap = (1 - z * (-alpha * log_s).exp()).log() - acb(0, 2 * int(turns) * arb.pi())
        return (s - beta * log_s - gamma * log_gap).exp()

    paths = [
        [acb(right - length, bottom), acb(right, bottom), acb(right, top), acb(right - length, top)]
        for right, bottom, top in pins
    ]
    coarse, fine = (
        sum((_gauss(integrand, path[k], path[k + 1], nodes) for path in paths for k in range(3)), acb(0))
        for nodes in (bits // 3, bits // 3 + 8)
    )
    return (fine + acb(arb(0, 1), arb(0, 1)) * (fine - coarse).abs_upper()) / acb(0, 2 * arb.pi())


def _gauss(function: Callable[[acb], acb], start: acb, end: acb, nodes: int) -> acb:
    panels = math.ceil(abs(complex(end - start)) / 3)
    half = (end - start) / (2 * panels)
    rule = [arb.legendre_p_root(nodes, k, weight=True) for k in range(nodes)]
    terms = (weight * function(start + half * (2 * j + 1 + x)) for j in range(panels) for x, weight in rule)
    return half * sum(terms, acb(0))
