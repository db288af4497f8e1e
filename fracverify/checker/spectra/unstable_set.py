"""The closed set that a stable matrix has no eigenvalue in. It grows with the order, in both times.

It is {s^order}, for Re s >= 0 in continuous time and for |s - 1| <= 1 in discrete time.
"""

import bisect
import functools
import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, cast

from flint import acb, arb, fmpq, fmpq_mat, fmpq_poly

from fracverify.checker.spectra.discs import Cluster
from fracverify.exact.balls import to_ball, to_fmpq
from fracverify.exact.intervals import Interval
from fracverify.models.dynamics import Time

Side = Literal["outside", "edge", "inside", "undecided"]

LARGEST_EDGE_DEGREE = 600
EDGE_BITS = 10**6
"""The limit on the degree times the bits of a coefficient, for the polynomial that proves an edge."""
_GRID = 10**6


def side(value: acb, order: Fraction, time: Time) -> Side:
    """Where every point of the ball lies, for 0 < order <= 2."""
    if value.is_zero():
        return "edge"
    power = to_fmpq(order)
    sine, cosine = arb(power / 2).sin_cos_pi()
    beyond_ray = abs(value.imag) * cosine - value.real * sine
    if beyond_ray > 0 or (order <= 1 and value.real < 0):
        return "outside"
    if time == "continuous":
        return "inside" if beyond_ray < 0 else "undecided"
    beyond_rim = abs(value) ** arb(1 / power) - 2 * (value.arg() / arb(power)).cos()
    return "outside" if beyond_rim > 0 else "inside" if beyond_ray < 0 and beyond_rim < 0 else "undecided"


def cluster_side(cluster: Cluster, order: Interval, time: Time) -> Side:
    """Where the cluster lies at every order of the interval."""
    if all(side(box, order.upper, time) == "outside" for box in cluster):
        return "outside"
    sides = {side(box, order.lower, time) for box in cluster}
    return "inside" if sides == {"inside"} else "edge" if sides == {"edge"} else "undecided"


def critical_order(clusters: Sequence[Cluster], time: Time) -> Interval | None:
    """Encloses the order at which an eigenvalue enters the set. None if, in discrete time, none does."""

    def sides(step: int) -> set[Side]:
        return {cluster_side(cluster, Interval.point(Fraction(step, _GRID)), time) for cluster in clusters}

    def may_enter(box: acb, step: int) -> bool:
        return side(box, Fraction(step, _GRID), time) != "outside"

    steps = range(1, 2 * _GRID + 1)
    safe = len(steps)
    # A box that is outside at one order is so at all below it, so most boxes need one test.
    for box in sorted(itertools.chain(*clusters), key=lambda box: abs(float(box.mid().arg()))):
        if safe and may_enter(box, safe):
            safe = bisect.bisect_left(steps, True, hi=safe - 1, key=functools.partial(may_enter, box))
    near = safe + 2 <= len(steps) and not sides(safe + 2).isdisjoint(("inside", "edge"))
    entered = 1 + bisect.bisect_left(
        steps,
        True,
        lo=safe,
        hi=safe + 1 if near else len(steps),
        key=lambda step: not sides(step).isdisjoint(("inside", "edge")),
    )
    if time == "discrete" and (safe >= _GRID or entered > len(steps)):
        return None
    return Interval(Fraction(safe, _GRID), Fraction(min(entered, len(steps)), _GRID))


def any_on_edge(roots: Sequence[acb], polynomial: fmpq_poly, order: Fraction, time: Time) -> bool:
    """Whether one of these roots of the polynomial is proved to lie exactly on the edge.

    There s = root^(1/order) is imaginary, or 1/s - 1/2 is. That number w is algebraic, and it equals its
    mirror image if both fall in one isolating box of a polynomial that has both as roots.
    """
    degree, bits = (
        order.denominator * size for size in (polynomial.degree(), polynomial.numer().height_bits())
    )
    if degree > LARGEST_EDGE_DEGREE or degree * bits > EDGE_BITS:
        return False
    with_s = _with_powers(polynomial, order.denominator)(fmpq_poly([0] * order.numerator + [1]))
    with_w = with_s if time == "continuous" else fmpq_poly(with_s.coeffs()[::-1])(fmpq_poly([fmpq(1, 2), 1]))
    boxes = isolated_roots(with_w * with_w(fmpq_poly([0, -1])))
    for root in roots:
        logarithm = root.log() / to_ball(order)
        w = logarithm.exp() if time == "continuous" else (-logarithm).exp() - fmpq(1, 2)
        mirrored = sum(box.overlaps(w) or box.overlaps(-w.conjugate()) for box in boxes) == 1
        if mirrored and abs(logarithm.imag) < arb.pi():
            return True
    return False


def isolated_roots(polynomial: fmpq_poly) -> list[acb]:
    """Disjoint boxes, one around each distinct root."""
    return [root for root, _ in cast(list[tuple[acb, int]], polynomial.complex_roots())]


def _with_powers(polynomial: fmpq_poly, exponent: int) -> fmpq_poly:
    """The polynomial whose roots are the given powers of this one's."""
    degree = polynomial.degree()
    columns = [fmpq_poly([0] * (exponent + shift) + [1]) % polynomial for shift in range(degree)]
    return fmpq_mat([[column[row] for column in columns] for row in range(degree)]).charpoly()
