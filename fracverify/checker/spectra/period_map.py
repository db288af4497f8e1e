"""D e = A e, restarted at each jump e -> G e. Over a period T it is multiplied by G E_alpha(A T^alpha)."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction

from flint import acb, acb_mat, arb

from fracverify.checker.spectra.discs import disc_enclosures, nudged, nudged_eigenvectors
from fracverify.checker.spectra.squares import to_balls
from fracverify.exact.balls import precision, to_ball, to_fraction, to_interval
from fracverify.exact.intervals import Interval, Unbounded
from fracverify.exact.matrices import Bounds
from fracverify.exact.numbers import round_up
from fracverify.special.classical_balls import evaluated
from fracverify.special.enclosures import enclose_mittag_leffler

LARGEST_PERIOD_MAP = 40
_BITS, _FUNCTION_BITS, _NUDGE_BITS = 448, 160, 100


def spectral_radius(matrix: Bounds, order: Interval, period: Interval, gain: Bounds) -> Interval | None:
    """Encloses that of the period map, for all data within the bounds. It is None if none was found."""
    found = None
    with precision(_BITS):
        for flow in _flows(matrix, order, period):
            period_map = acb_mat(to_balls(gain)) * flow
            is_finite = all(entry.is_finite() for entry in period_map.entries())
            for span in _radii(_real_part(period_map)) if is_finite else ():
                found = span if found is None else Interval(max(span.lo, found.lo), min(span.hi, found.hi))
                if 1 not in found:
                    return found
    return found


def has_invertible_flow(matrix: Bounds, order: Interval, duration: Interval) -> bool:
    """True is always right. Below order 1, E_alpha has complex zeros."""
    with precision(_BITS):
        return any(abs(flow.det()) > 0 for flow in _flows(matrix, order, duration))


def _flows(matrix: Bounds, order: Interval, duration: Interval) -> Iterator[acb_mat]:
    """Enclosures of E_alpha(A T^alpha). Any invertible basis is sound."""
    factor = to_ball(duration) ** to_ball(order)
    scaled = acb_mat(to_balls(matrix)) * factor
    least = to_fraction(matrix.magnitude.max()) / 2**_NUDGE_BITS
    basis = nudged_eigenvectors(matrix, least)
    with contextlib.suppress(ZeroDivisionError, Unbounded):
        yield _in_basis(scaled, basis, order)
    # At a repeated eigenvalue that basis magnifies the nudge, so the nudge is bounded outside it.
    with contextlib.suppress(ZeroDivisionError, Unbounded):
        nearby = nudged(matrix, least) * factor.mid()
        yield _widened(_in_basis(nearby, basis, order), nearby, scaled, order)


def _in_basis(matrix: acb_mat, basis: acb_mat, order: Interval) -> acb_mat:
    inverse, size = basis.inv(), basis.nrows()
    similar, diagonal, values = inverse * matrix * basis, acb_mat(size, size), acb_mat(size, size)
    for i in range(size):
        diagonal[i, i] = similar[i, i].mid()
        values[i, i] = _mittag_leffler(diagonal[i, i], order)
    return basis * _widened(values, diagonal, similar, order) * inverse


def _widened(flow: acb_mat, known: acb_mat, wanted: acb_mat, order: Interval) -> acb_mat:
    """From E(L) to E(L + R), which is within |R| E'(measure(L) + |R|) of it in the maximum norm."""
    rest = max(to_interval(sum(map(abs, row), arb(0))).upper for row in (wanted - known).tolist())
    sums = (sum(map(abs, row[:i] + row[i + 1 :]), row[i].real) for i, row in enumerate(known.tolist()))
    furthest = round_up(max(to_interval(each).upper for each in sums) + rest)
    slope = enclose_mittag_leffler(Interval.point(furthest), order, order).upper / order.lower
    error = arb(0, to_ball(rest * slope).upper())
    return acb_mat([[entry + acb(error, error) for entry in row] for row in flow.tolist()])


def _mittag_leffler(z: acb, order: Interval) -> acb:
    return evaluated(lambda: (z, to_ball(order), arb(1)), _FUNCTION_BITS)


def _real_part(matrix: acb_mat) -> Bounds:
    entries = Bounds.of(to_interval(entry.real) for entry in matrix.entries())
    shape = matrix.nrows(), matrix.ncols()
    return Bounds(entries.lo.reshape(shape), entries.hi.reshape(shape))


def _radii(matrix: Bounds) -> Iterator[Interval]:
    if len(matrix.lo) == 1:
        low, high = to_fraction(matrix.lo[0, 0]), to_fraction(matrix.hi[0, 0])
        yield Interval(max(low, -high, Fraction(0)), max(-low, high))
        return
    for clusters in disc_enclosures(matrix):
        moduli = [[to_interval(abs(box)) for box in cluster] for cluster in clusters]
        lowest = max(min(span.lo for span in cluster) for cluster in moduli)
        yield Interval(max(lowest, Fraction(0)), max(span.hi for cluster in moduli for span in cluster))
