"""Encloses the fractional integrals and derivatives of a formula in t, over one stretch of time."""

import contextlib
import functools
import itertools
import math
from fractions import Fraction

from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions import elementary
from fracverify.expressions.elementary import Undefined, meet
from fracverify.expressions.enclosure import apply
from fracverify.expressions.polynomials import HIGHEST_POWER
from fracverify.expressions.tree import Expr, Name, Number
from fracverify.lemmas.closed_forms import in_classical
from fracverify.lemmas.derivatives import slope_of
from fracverify.lemmas.enclosures import enclosure
from fracverify.lemmas.language import ML, E, F, T, uses
from fracverify.lemmas.polynomials import multiplied_out, polynomial

CELLS = 8
_TAYLOR_DEGREE = 2
_ROUGH = ("abs", "min", "max", "sign", "floor", "choice", "pole", "gamma", ML, E, F)


@functools.lru_cache(maxsize=4096)
def at_time(formula: Expr, time: Fraction) -> Interval:
    return enclosure(formula, {T.name: Interval.point(time)})


def integral_part(formula: Expr, stretch: Interval, time: Fraction, order: Fraction, cells: int) -> Interval:
    """The part of the integral of this order at `time` that comes from the stretch."""
    return sum((_over(formula, cell, time, order) for cell in _cells(formula, stretch, cells)), ZERO)


def slope_part(formula: Expr, stretch: Interval, time: Fraction, order: Fraction, cells: int) -> Interval:
    """The same for D of an order below 1, which is the integral of the slope."""
    if T.name not in formula.names:
        return ZERO
    slope, found = slope_of(in_classical(formula), T.name), ZERO
    for cell in _cells(slope, stretch, cells):
        part = REAL_LINE
        with contextlib.suppress(Undefined):
            part = _over(slope, cell, time, 1 - order)
        if cell.hi < time:
            # By parts, which needs no slope.
            early, late = _kernel(time - cell.lower, -order), _kernel(time - cell.upper, -order)
            start, values = at_time(formula, cell.lower), enclosure(formula, {T.name: cell})
            part = meet(
                part, (at_time(formula, cell.upper) - start) * late - (values - start) * (late - early)
            )
        found += part
    return found


def _cells(formula: Expr, stretch: Interval, count: int) -> list[Interval]:
    count = 1 if isinstance(_derivatives(formula)[-1], Number) else count
    ends = (stretch.lower + 2 * stretch.radius * k / count for k in range(count + 1))
    return [Interval(a, b) for a, b in itertools.pairwise(ends) if a < b]


@functools.lru_cache(maxsize=256)
def _derivatives(formula: Expr) -> list[Expr]:
    """The formula and its first derivatives: all of a polynomial's, and none if it may have a kink."""
    found = [formula]
    if all(isinstance(factor, Name) for monomial in polynomial(formula) for factor, _ in monomial):
        while not isinstance(found[-1], Number) and len(found) <= HIGHEST_POWER:
            found.append(multiplied_out(slope_of(found[-1], T.name)))
        return found
    with contextlib.suppress(Undefined):
        while len(found) <= _TAYLOR_DEGREE and not uses(found[-1], *_ROUGH):
            found.append(slope_of(found[-1], T.name))
    # The slope of a root may be unbounded.
    return found[:1] if uses(found[-1], "pole") else found


def _over(formula: Expr, cell: Interval, time: Fraction, order: Fraction) -> Interval:
    """Taylor's formula at the start of the cell, each power integrated against the kernel in closed form."""
    derivatives, width, found = _derivatives(formula), 2 * cell.radius, ZERO
    for k, derivative in enumerate(derivatives):
        moment = _kernel(time - cell.lower, order + k)
        for j in range(k + 1):
            factor = Interval.point(width ** (k - j) / math.factorial(k - j))
            moment -= factor * _kernel(time - cell.upper, order + j)
        is_last = k + 1 == len(derivatives)
        found += moment * (
            enclosure(derivative, {T.name: cell}) if is_last else at_time(derivative, cell.lower)
        )
    return found


@functools.lru_cache(maxsize=4096)
def _kernel(distance: Fraction, power: Fraction) -> Interval:
    """distance^power / gamma(1 + power), which is the integral of the same with the power one less."""
    size = elementary.rational_power(Interval.point(distance), power)
    return apply("/", size, apply("gamma", Interval.point(1 + power)))
