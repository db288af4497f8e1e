"""Finds the sublevel sets of a candidate for a local proof."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.evidence import Evidence
from fracverify.checker.lyapunov.argument import Argument, Sublevel
from fracverify.checker.lyapunov.conclusion import bound_of
from fracverify.checker.lyapunov.positivity import require_all
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.checker.rules.lyapunov import timing_for
from fracverify.exact.intervals import REAL_LINE
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Expr, call
from fracverify.search.declines import DECLINED
from fracverify.search.lyapunov.constants import Estimates, Trials, matrix_of
from fracverify.search.lyapunov.extremes import Points, above, below, hold, lowest

_LOWEST, _HIGHEST = 1e-12, 1e12
_RATE_KEPT = 0.02
"""The share of the rate near the centre that a larger set must keep to be worth its size."""


def within(argument: Argument, level: Fraction, *, covers: bool = False) -> Argument:
    if argument.is_quadratic:
        squares = float(level) * np.linalg.inv(matrix_of(argument)).diagonal()
        if not (squares > 0).all():
            raise Rejected("V is not positive away from the centre")
        reach = [above(size, 1e-5) for size in np.sqrt(squares)]
    else:
        estimates = Estimates(argument)

        def keep(points: Points) -> object:
            return evaluate(argument.function, points) <= float(level)

        reach = [above(-estimates.least(-call("abs", e), keep), 0.02) for e in argument.relaxation.now]
    return dataclasses.replace(argument, local=Sublevel(level, reach, covers))


def largest_fitting(argument: Argument) -> Fraction:
    """The highest level whose set lies in the region, to about three digits."""

    def fits(level: float) -> bool:
        try:
            local = within(argument, below(level))
            require_all(local.fits())
        except Rejected:
            return False
        return True

    if not argument.model.form.region:
        return Fraction(_HIGHEST)
    low, high = _edge(fits, _HIGHEST, 1.002)
    if low == _LOWEST:
        raise Rejected("no sublevel set of V around the equilibrium was proved to fit the region")
    round_level = float(f"{high:.2g}")
    return below(round_level if round_level > low and fits(round_level) else low)


def largest_decreasing(argument: Argument, ceiling: Fraction) -> Iterator[Argument]:
    """Sublevel sets up to the ceiling on which V seems to decrease, from the largest down."""

    def margin(level: float) -> float:
        try:
            c, b = Estimates(within(argument, below(level))).rate()
        except DECLINED:
            return -np.inf
        return c - float(sum(b))

    level, nearby = float(ceiling), margin(min(float(ceiling), 1) * 1e-6)
    # With no region the set is only mentioned, so a rough one will do.
    accuracy = 1.1 if argument.model.form.region else 3
    if nearby > 0 and margin(level) < _RATE_KEPT * nearby:
        level = _edge(lambda level: margin(level) >= _RATE_KEPT * nearby, level, accuracy)[0]
    if nearby <= 0 and argument.model.form.impulses is None:
        raise Rejected("V does not decrease near the equilibrium")
    for share in (1, 0.7, 0.45, 0.25, 0.1, 0.02, 0.001):
        yield within(argument, min(below(level * share), ceiling))


def covering(argument: Argument, gain: Fraction = Fraction(1)) -> Argument:
    """A sublevel set that holds the region, with room for V to grow by the gain."""
    highest = extent(argument, argument.function)
    levels = [above(highest, share) for share in (0.002, 0.03, 0.3)]
    level = Trials().first_passing(levels, lambda level: argument.covers(level * Fraction(9999, 10000)))
    return within(argument, above(float(level * gain), 0.001) if gain > 1 else level, covers=True)


def extent(argument: Argument, expr: Expr) -> float:
    """About the most that a formula in the errors reaches in the region, which must be bounded."""
    box = dict.fromkeys(argument.model.form.states, REAL_LINE) | dict(argument.model.ranges)

    def values(points: Points) -> Floats:
        return np.where(hold(argument.region, points), -evaluate(expr, points), np.nan)

    value, at = lowest(values, box)
    is_bounded = np.isfinite(value) and all(abs(at[state]) < 9e3 for state in argument.model.form.states)
    demand(is_bounded, "V does not decrease everywhere, and no sublevel set of it holds the region")
    return -value


def gain_of(argument: Argument, evidence: dict[str, Any]) -> Fraction:
    """By how much V may pass its start."""
    if "strict" in evidence:
        return Fraction(1)
    given = Inequality(evidence["c"], sum(evidence["b"], Fraction(0)), mu=evidence["mu"])
    timing, decay = timing_for(argument.model), Evidence(evidence["decay"])
    return bound_of(given, timing, decay, Ledger(), as_norm=argument.is_quadratic).gain


def inner_radius(argument: Argument) -> float:
    """About the radius of the largest ball in the sublevel set."""
    if argument.is_quadratic:
        return math.sqrt(argument.sublevel.level / np.linalg.eigvalsh(matrix_of(argument))[-1])
    return float(min(argument.sublevel.reach))


def local_evidence(argument: Argument, evidence: dict[str, Any]) -> dict[str, Any]:
    """The evidence with its sublevel set, once the conditions on that set have passed."""
    form, local = argument.model.form, dataclasses.asdict(argument.sublevel)
    if not local["covers"]:
        del local["covers"]
    require_all(argument.fits())
    if form.time == "discrete":
        require_all(argument.cannot_escape())
    if not argument.is_quadratic:
        gain = gain_of(argument, evidence)
        local["starts_within"] = _ball_of_starts(argument, argument.sublevel.level * Fraction(99, 100) / gain)
    return {**evidence, "local": local}


def _ball_of_starts(argument: Argument, level: Fraction) -> Fraction:
    """The radius of a ball on which V stays below the level."""
    estimates = Estimates(dataclasses.replace(argument, local=None))
    square = estimates.least(
        estimates.square, lambda points: evaluate(argument.function, points) >= float(level)
    )
    options = [below(square**0.5, share) for share in (0.002, 0.05, 0.5)]
    return Trials().first_passing(options, lambda radius: argument.holds_ball(radius, level))


def _edge(holds: Callable[[float], bool], high: float, ratio: float) -> tuple[float, float]:
    low = _LOWEST
    while high > low * ratio:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low, high
