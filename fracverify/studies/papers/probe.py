"""Questions about a formula on a box: yes by its proved range, no by a point that is checked exactly."""

import functools
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.decay.timing import domain
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval, at_least
from fracverify.exact.matrices import Bounds, Floats, Rationals, zeros
from fracverify.exact.numbers import decimal_text
from fracverify.expressions.conditions import Truth
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.ranges import slope_range, value_range
from fracverify.expressions.structure import is_almost_periodic
from fracverify.expressions.tree import Expr, call, number, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.studies.papers.criterion import Check

_SAMPLES = 512
_TAILS = (at_least(1000), -at_least(1000))


class Probe:
    """Over every time, impulse number, state x and value of the ranges."""

    def __init__(self, model: Model[Any]) -> None:
        self.box, self.whole = domain(model, model.form)
        self.box["x"] = REAL_LINE

    def values(self, formula: Expr) -> Interval:
        return value_range(formula, self.box, self.whole)

    def slopes(self, formula: Expr) -> Interval:
        return slope_range(formula, "x", self.box, self.whole)

    def above(self, name: str, formula: Expr, floor: Fraction | int, *, strictly: bool = True) -> Check:
        holds, found = self._is_positive(formula - floor, formula, strictly)
        bound = f"{'above' if strictly else 'at least'} {decimal_text(Fraction(floor))}"
        return holds, f"{name} {found}, not {bound}" if found else f"{name} is not proved to stay {bound}"

    def below(self, name: str, formula: Expr, ceiling: Fraction | int) -> Check:
        holds, found = self._is_positive(-formula + ceiling, formula, strictly=True)
        bound = f"below {decimal_text(Fraction(ceiling))}"
        return holds, f"{name} {found}, not {bound}" if found else f"{name} is not proved to stay {bound}"

    def vanishes(self, name: str, formula: Expr) -> Check:
        if not formula.names and self.values(formula) == ZERO:
            return True, ""
        if found := self._failure(-call("abs", formula), formula, strictly=False):
            return False, f"{name} {found}, not 0"
        return self.values(formula) == ZERO or None, f"{name} is not proved to be 0"

    def varies(self, formula: Expr, variable: str) -> Truth:
        if variable not in formula.names:
            return False
        start = number(0 if variable == "x" else self.box[variable].lower)
        constant = self.vanishes("", formula - substitute(formula, {variable: start}))[0]
        return None if constant is None else not constant

    def bounded(self, name: str, formula: Expr) -> Check:
        if self.values(formula).is_finite:
            return True, ""
        if any(0 not in slopes for slopes in self._tail_slopes(formula, "x")):
            return False, f"{name} is unbounded"
        return None, f"{name} is not proved bounded"

    def almost_periodic(self, name: str, formula: Expr, variable: str) -> Check:
        if is_almost_periodic(formula, variable, self.box, self.whole):
            return True, ""
        settles = any(slopes.lo >= 0 or slopes.hi <= 0 for slopes in self._tail_slopes(formula, variable))
        if settles and self.varies(formula, variable):
            return False, f"{name} is monotone for large {variable}, so not almost periodic"
        return None, f"{name} is not recognised as almost periodic in {variable}"

    def samples(self, names: Iterable[str], count: int, reach: float) -> dict[str, Floats]:
        """Short numbers in the box. A range is often at its ends; other names are within `reach` of 0."""
        points = {}
        for seed, name in enumerate(sorted(names)):
            span, shares = self.box[name], _shares(seed, count)
            if span.is_finite and name != "k":
                values = float(span.lo) + float(span.hi - span.lo) * np.clip(2 * shares - 0.5, 0, 1)
            else:
                values = (reach * (2 * shares - 1 if name == "x" else shares)).round(2)
            points[name] = np.clip(
                values.round() if name in self.whole else values, float(span.lo), float(span.hi)
            )
        return points

    def point(self, samples: dict[str, Floats], index: int) -> dict[str, Interval]:
        point = {name: Fraction(f"{values[index]:.12g}") for name, values in samples.items()}
        return {
            name: Interval.point(Fraction(min(max(value, self.box[name].lo), self.box[name].hi)))
            for name, value in point.items()
        }

    def _tail_slopes(self, formula: Expr, variable: str) -> list[Interval]:
        tails = _TAILS if variable == "x" else _TAILS[:1]
        return [slope_range(formula, variable, {**self.box, variable: tail}, self.whole) for tail in tails]

    def _is_positive(self, gap: Expr, shown: Expr, strictly: bool) -> tuple[Truth, str]:
        """With the value of `shown` at a point where the answer is no."""
        least = self.values(gap).lo
        if least > 0 or (least == 0 and not strictly):
            return True, ""
        found = self._failure(gap, shown, strictly)
        return False if found else None, found

    def _failure(self, gap: Expr, shown: Expr, strictly: bool) -> str:
        for reach in (10, 1000):
            samples = self.samples(gap.names, _SAMPLES, reach)
            point = self.point(samples, int(np.argmin(np.nan_to_num(evaluate(gap, samples), nan=np.inf))))
            most = value_range(gap, point).hi
            if most < 0 or (most == 0 and strictly):
                where = ", ".join(f"{name} = {decimal_text(span.lower)}" for name, span in point.items())
                return f"is {decimal_text(value_range(shown, point).middle, 4)}{where and ' at ' + where}"
        return ""


def distinct(symbol: str, formulas: Iterable[Expr]) -> list[tuple[str, Expr]]:
    """Each different formula of a vector, named after the first neuron that has it."""
    names: dict[Expr, str] = {}
    for index, formula in enumerate(formulas):
        names.setdefault(formula, f"{symbol}_{index + 1}")
    return [(name, formula) for formula, name in names.items()]


def least_sizes(bounds: Bounds) -> Rationals:
    return np.asarray(np.maximum(np.maximum(bounds.lo, -bounds.hi), zeros(1)))


def shape_checks(network: Dynamics, probe: Probe) -> list[Check]:
    """What both papers' models have in common."""
    feedback = network.controller.feedback if network.controller else None
    return [
        (len(network.terms) == 1, "the paper's model has no delays"),
        (
            feedback is None or not (feedback.formulas or feedback.numbers.any()),
            "the paper's model has no feedback",
        ),
        (network.impulses is None or network.impulses.gain.is_diagonal, "the paper's gains are diagonal"),
        probe.below("the order", network.order, 1)
        if network.order
        else (False, "the paper's model has one order"),
    ]


@functools.lru_cache(maxsize=64)
def _shares(seed: int, count: int) -> Floats:
    shares = np.random.default_rng(seed).random(count)
    shares[:1] = 0
    return shares
