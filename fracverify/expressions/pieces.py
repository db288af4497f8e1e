"""Encloses a formula on one piece of a box: kinks are resolved, and derivatives tighten the result."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.elementary import Undefined, floor, meet, trimmed
from fracverify.expressions.enclosure import Box, Pass
from fracverify.expressions.tree import Call, Expr, Number

DIGITS = 3
"""An enclosure is tightened until about so many digits are right."""
JUMPS = frozenset(("sign", "floor", "remainder", "choice"))
_SWITCHES = JUMPS | {"abs", "min", "max"}
_ARITHMETIC = ("+", "-", "*", "/", "neg")


def distinct_calls(expr: Expr) -> list[Call]:
    """Each call in a formula whose parts may be shared, innermost first."""
    found: dict[int, Call] = {}

    def visit(node: Expr) -> None:
        if isinstance(node, Call) and id(node) not in found:
            for arg in node.args:
                visit(arg)
            found[id(node)] = node

    visit(expr)
    return list(found.values())


def may_jump(expr: Expr, name: str) -> bool:
    return any(node.function in JUMPS and name in node.names for node in distinct_calls(expr))


class SharedWork:
    """What the pieces of one box share: derivatives, and the count of the work done."""

    def __init__(self, whole: frozenset[str] = frozenset(), digits: int = DIGITS) -> None:
        self.whole, self.digits = whole, digits
        self.work = 0
        self._points: dict[tuple[tuple[str, Fraction], ...], Pass] = {}
        self._slopes: dict[tuple[int, str], tuple[Expr, Expr | None]] = {}

    def slope(self, expr: Expr, name: str) -> Expr | None:
        """The derivative of a formula that is continuous in the name."""
        if (id(expr), name) not in self._slopes:
            found = None
            if not may_jump(expr, name):
                with contextlib.suppress(Undefined):
                    found = slope_formula(expr, name)
            self._slopes[id(expr), name] = expr, found
        return self._slopes[id(expr), name][1]

    def value(self, expr: Expr, point: dict[str, Fraction]) -> Interval:
        key = tuple(point.items())
        if key not in self._points:
            self._points[key] = Pass({name: Interval(value, value) for name, value in key})
        known = self._points[key]
        before, value = known.work, known(expr)
        self.work += known.work - before
        return value

    def middle(self, name: str, span: Interval) -> Fraction:
        """A point of the interval: its middle, or else its finite end, or else 0."""
        if span.is_finite:
            return Fraction(span.middle // 1) if name in self.whole else span.middle
        return next((end for end in (span.lo, span.hi) if isinstance(end, Fraction)), Fraction(0))


class Piece:
    def __init__(self, box: Box, space: SharedWork) -> None:
        self.box, self._space = box, space
        self._plain = Pass(box)
        from fracverify.expressions.tails import Tail

        self._tails = [Tail(self._plain, name) for name, span in box.items() if _is_far(span)]
        self.samples: list[Interval] = []
        """Enclosures of values that the formula last given to `bound` does take."""

    @property
    def work(self) -> int:
        from fracverify.expressions.tails import Tail

        parts: list[Pass | Tail] = [self._plain, *self._tails]
        return 5 + sum(part.work for part in parts)

    def bound(self, expr: Expr, order: int = 1) -> Interval:
        """The mean value form, centred on the lowest and on the highest corner where the slopes show them."""
        span = self._direct(expr)
        names = [name for name in self.box if name in expr.names and not self.box[name].is_point]
        if order == 0 or not names:
            self.samples = [] if names else [span]
            return span
        slopes = {name: self._slope(expr, name, order) for name in names}
        samples = []
        for side in (-1, 1):
            centre = {name: self._centre(name, slopes.get(name, REAL_LINE), side) for name in self.box}
            with contextlib.suppress(Undefined):
                samples.append(self._space.value(expr, centre))
                changes = (slopes[name] * (self.box[name] - Interval.point(centre[name])) for name in names)
                span = meet(span, trimmed(sum(changes, samples[-1])))
        self.samples = samples
        return span

    def limits(self, expr: Expr) -> Iterator[Interval]:
        for tail in self._tails:
            with contextlib.suppress(Undefined):
                if (limit := tail.limit(expr)) is not None:
                    yield limit

    def resolved(self, expr: Expr) -> Expr:
        """The formula with each switch that keeps to one branch on this piece replaced by that branch."""
        new: dict[int, Expr] = {}
        for node in distinct_calls(expr):
            args = tuple(new.get(id(arg), arg) for arg in node.args)
            same = all(arg is old for arg, old in zip(args, node.args, strict=True))
            with contextlib.suppress(InputError):
                new[id(node)] = current = node if same else Call(node.function, args)
                if node.function in _SWITCHES:
                    new[id(node)] = self._branch(current)
        return new.get(id(expr), expr)

    def landmarks(self, expr: Expr, kinks_only: bool) -> Iterator[tuple[str, Fraction]]:
        """Inner points at which a function's argument, being affine in one name, passes through 0."""
        for node in distinct_calls(expr):
            if (
                node.function in _ARITHMETIC
                or not node.args
                or (kinks_only and node.function not in _SWITCHES)
            ):
                continue
            with contextlib.suppress(Undefined, InputError):
                switch = _switch(node)
                free = [name for name in switch.names if not self.box[name].is_point]
                slope = self._space.slope(switch, free[0]) if len(free) == 1 else None
                if slope is None or not (rate := self._plain(slope)).is_point or rate == ZERO:
                    continue
                centre = {name: self._space.middle(name, span) for name, span in self.box.items()}
                value, span = self._space.value(switch, centre), self.box[free[0]]
                if (
                    value.is_point
                    and span.lo < (root := centre[free[0]] - value.lower / rate.lower) < span.hi
                ):
                    yield free[0], root

    def _direct(self, expr: Expr) -> Interval:
        found = []
        from fracverify.expressions.tails import Tail

        methods: list[Pass | Tail] = [self._plain, *self._tails]
        for method in methods:
            with contextlib.suppress(Undefined):
                found.append(method(expr))
        if not found:
            raise Undefined
        return Interval(max(span.lo for span in found), min(span.hi for span in found))

    def _slope(self, expr: Expr, name: str, order: int) -> Interval:
        formula = self._space.slope(expr, name)
        if formula is not None:
            with contextlib.suppress(Undefined):
                span = self._direct(formula)
                return self.bound(formula, order - 1) if order > 1 and span.lo < 0 < span.hi else span
        return REAL_LINE

    def _centre(self, name: str, slope: Interval, side: int) -> Fraction:
        span = self.box[name]
        if slope.lo >= 0 or slope.hi <= 0:
            end = span.hi if (slope.lo >= 0) == (side > 0) else span.lo
            if isinstance(end, Fraction):
                return end
        return self._space.middle(name, span)

    def _branch(self, node: Call) -> Expr:
        function, args = node.function, node.args
        span = self.bound(_switch(node))
        if function in ("floor", "remainder"):
            count = floor(span)
            if not count.is_point:
                return node
            return Number(count.lower) if function == "floor" else args[0] - args[1] * count.lower
        if function == "sign":
            constant = 0 not in span or span == ZERO
            return Number(Fraction((span.lo > 0) - (span.hi < 0))) if constant else node
        if span.lo < 0 < span.hi or (function == "choice" and span == ZERO):
            return node
        above, below = (args[0], -args[0]) if function == "abs" else args[-2:]
        return above if (span.lo >= 0) != (function == "min") else below


def _is_far(span: Interval) -> bool:
    """Whether the interval is wide and far from 0, so that powers tell more than slopes."""
    nearest, farthest = max(span.lo, -span.hi), max(span.hi, -span.lo)
    return nearest > 0 and (isinstance(farthest, float) or (nearest >= 1 and farthest > 2 * nearest))


def _switch(node: Call) -> Expr:
    """The quantity that selects a switch's branch; for any other function, its first argument."""
    if node.function in ("min", "max", "remainder"):
        return Call("/" if node.function == "remainder" else "-", node.args)
    return node.args[0]
