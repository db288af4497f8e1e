"""The eigenvalue criterion: Matignon's in continuous time, and its nabla counterpart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

from flint import acb, arb, fmpq

from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.checker.spectra.counting import counted
from fracverify.checker.spectra.discs import Cluster, disc_enclosures
from fracverify.checker.spectra.squares import diagonal_blocks, is_invertible, is_singular, to_balls
from fracverify.checker.spectra.unstable_set import (
    Side,
    any_on_edge,
    cluster_side,
    critical_order,
    isolated_roots,
)
from fracverify.checker.spectra.winding import unstable_zeros
from fracverify.exact.balls import precision, to_ball
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, minus_identity, to_flint, zeros
from fracverify.models.dynamics import Time

LARGEST_POLYNOMIAL = 400
POLYNOMIAL_BITS = 40_000
"""The limit on the rows of a block times the bits of its entries, for exact work."""
_LARGEST_DETERMINANT = 12
_PRECISIONS = (192, 1024, 4096)
_WORST_FIRST: tuple[Side, ...] = ("inside", "edge", "undecided", "outside")


@dataclass(frozen=True)
class Spectrum:
    side: Side | Literal["ill-posed"]
    """Of the worst eigenvalue. `ill-posed`: 1 may be an eigenvalue in discrete time."""
    clusters: list[Cluster] = field(default_factory=list)
    """All the eigenvalues, where they decide."""
    critical_order: Interval | None = None
    noun: Literal["eigenvalue", "characteristic root", "multiplier"] = "characteristic root"
    period_radius: Interval | None = None
    """Under periodic restarts, the spectral radius of the map over one period."""


def with_critical_order(spectrum: Spectrum, time: Time) -> Spectrum:
    with precision(_PRECISIONS[0]):
        return replace(spectrum, critical_order=critical_order(spectrum.clusters, time))


def examine(matrix: Bounds, orders: Sequence[Interval], time: Time, *, shared: bool) -> Spectrum:
    """What holds for every matrix and order within the bounds. With `shared`, all states have one order."""
    with precision(_PRECISIONS[0]):
        blocks = diagonal_blocks(matrix)
        parts = [_block(block, [orders[row] for row in rows], time, shared) for rows, block in blocks]
        worst = next(side for side in _WORST_FIRST if any(part.side == side for part in parts))
        steps_fail = time == "discrete" and worst in ("inside", "edge")
        if steps_fail and not all(is_invertible(minus_identity(block)) for _, block in blocks):
            return Spectrum("ill-posed")
        if not shared or not all(part.clusters for part in parts):
            return Spectrum(worst, noun="eigenvalue" if shared else "characteristic root")
        clusters = [cluster for part in parts for cluster in part.clusters]
        return Spectrum(worst, clusters, noun="eigenvalue")


def _block(matrix: Bounds, orders: list[Interval], time: Time, shared: bool) -> Spectrum:
    if shared or len(orders) == 1 or (len(set(orders)) == 1 and orders[0].is_point):
        return _one_order(matrix, orders[0], time)
    symmetric = matrix + Bounds(matrix.lo.T, matrix.hi.T)
    if (
        max(symmetric.hi.diagonal()) < 0
        and _one_order(symmetric, Interval.point(1), "continuous").side == "outside"
    ):
        return Spectrum("outside")
    count = counted(Characteristic(time, tuple(orders), matrix))
    if count is None:
        count = unstable_zeros(matrix, orders, time)
    if count is not None:
        return Spectrum("inside" if count else "outside")
    if is_singular(matrix):
        return Spectrum("edge")
    if matrix.is_exact and all(order.is_point for order in orders):
        return _in_chains(matrix, [order.lower for order in orders], time)
    return Spectrum("undecided")


def _one_order(matrix: Bounds, order: Interval, time: Time) -> Spectrum:
    spectrum = Spectrum("undecided")
    for spectrum in _attempts(matrix, order, time):
        if spectrum.side != "undecided":
            break
    return spectrum


def _attempts(matrix: Bounds, order: Interval, time: Time) -> Iterator[Spectrum]:
    if matrix.shape[0] == 1 and not matrix.is_exact:
        yield _placed([[acb(matrix.lo[0, 0]).union(acb(matrix.hi[0, 0]))]], order, time)
        return
    if not (matrix.shape[0] <= 40 and matrix.is_exact and _is_short(matrix)):
        for clusters in disc_enclosures(matrix):
            yield _placed(clusters, order, time)
    if matrix.is_exact and _is_short(matrix):
        yield _exactly(matrix, order, time)
    elif not matrix.is_exact and len(matrix.lo) <= _LARGEST_DETERMINANT:
        yield Spectrum("inside" if _changes_sign(matrix, order, time) else "undecided")


def _changes_sign(matrix: Bounds, order: Interval, time: Time) -> bool:
    """Whether det(s I - A) has both signs where the unstable set meets the real line. Its ends count."""
    negated = -to_balls(matrix)
    places = [arb(0), arb(1), arb(2) ** to_ball(order.lower)] if time == "discrete" else [arb(0)]
    values = [(negated + place).det() for place in places] + [arb(1)] * (time == "continuous")
    return any(value < 0 for value in values) and any(value > 0 for value in values)


def _placed(clusters: list[Cluster], order: Interval, time: Time) -> Spectrum:
    sides = {cluster_side(cluster, order, time) for cluster in clusters}
    return Spectrum(next(side for side in _WORST_FIRST if side in sides), clusters)


def _is_short(matrix: Bounds) -> bool:
    if len(matrix.lo) > LARGEST_POLYNOMIAL:
        return False
    denominator = 1
    for entry in {int(entry.q) for entry in matrix.lo.ravel()}:
        denominator = math.lcm(denominator, entry)
        if denominator.bit_length() > POLYNOMIAL_BITS:
            return False
    return len(matrix.lo) * int((matrix.magnitude.max() * denominator).p).bit_length() <= POLYNOMIAL_BITS


def _exactly(matrix: Bounds, order: Interval, time: Time) -> Spectrum:
    """From the roots of the characteristic polynomial, with more digits while one is too near the edge."""
    factors = [factor for factor, _ in to_flint(matrix.lo).charpoly().factor()[1]]
    for bits in _PRECISIONS if order.is_point else _PRECISIONS[:1]:
        with precision(bits):
            roots = [isolated_roots(factor) for factor in factors]
            spectrum = _placed([[root] for group in roots for root in group], order, time)
            if spectrum.side != "undecided" or not order.is_point:
                break
            for factor, group in zip(factors, roots, strict=True):
                close = [root for root in group if cluster_side([root], order, time) == "undecided"]
                if close and any_on_edge(close, factor, order.lower, time):
                    return Spectrum("edge", spectrum.clusters)
    return spectrum


def _in_chains(matrix: Bounds, orders: list[Fraction], time: Time) -> Spectrum:
    """A state of order k/m is a chain of k states of order 1/m, with the same characteristic function."""
    denominator = math.lcm(*(order.denominator for order in orders))
    lengths = [int(order * denominator) for order in orders]
    size = sum(lengths)
    if size > LARGEST_POLYNOMIAL:
        return Spectrum("undecided")
    chained, heads = zeros(size, size), [sum(lengths[:index]) for index in range(len(lengths))]
    for head, length, row in zip(heads, lengths, matrix.lo, strict=True):
        for link in range(head, head + length - 1):
            chained[link, link + 1] = fmpq(1)
        chained[head + length - 1, heads] = row
    exact = Bounds(chained, chained)
    order = Interval.point(Fraction(1, denominator))
    return Spectrum(_exactly(exact, order, time).side if _is_short(exact) else "undecided")
