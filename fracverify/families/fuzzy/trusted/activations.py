"""A continuous activation on an interval: its image, and a straight line that stays near it."""

import contextlib
import functools
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.elementary import meet
from fracverify.expressions.enclosure import Pass, prepared
from fracverify.expressions.ranges import Box, Undefined, enclose, slope_range, value_range
from fracverify.expressions.tree import Expr

_PIECES = 4


def even_nodes(span: Interval, parts: int) -> list[Fraction]:
    return [span.lower + 2 * span.radius * k / parts for k in range(parts + 1)]


@dataclass(frozen=True, eq=False)
class Activation:
    formula: Expr
    ranges: Box

    @functools.cached_property
    def direction(self) -> int:
        """1 if it never falls, -1 if it never rises, and 0 if neither is proved."""
        with contextlib.suppress(Undefined):
            slopes = slope_range(self.formula, "x", {**self.ranges, "x": REAL_LINE})
            return 1 if slopes.lo >= 0 else -1 if slopes.hi <= 0 else 0
        return 0

    def image(self, span: Interval) -> Interval:
        if self.direction or span.is_point:
            return self._at(span.lower).hull(self._at(span.upper))
        return value_range(self.formula, {**self.ranges, "x": span})

    def line(self, span: Interval) -> tuple[Fraction, Interval]:
        """A slope s, and an interval that holds q(z) - s z for each z in the span."""
        if span.is_point:
            return Fraction(0), self.image(span)
        nodes = even_nodes(span, _PIECES)
        values = [self._at(node) for node in nodes]
        slope = Fraction(round((values[-1].middle - values[0].middle) / span.radius * 2**59), 2**60)
        rests = [value - Interval.point(slope * node) for node, value in zip(nodes, values, strict=True)]
        pieces = map(functools.partial(self._rest, slope), pairwise(nodes), pairwise(rests))
        return slope, functools.reduce(Interval.hull, pieces)

    def _rest(
        self, slope: Fraction, ends: tuple[Fraction, Fraction], at_ends: tuple[Interval, ...]
    ) -> Interval:
        """By the mean value theorem, from both ends of the piece."""
        piece, line = Interval(*ends), Interval.point(slope)
        with contextlib.suppress(Undefined):
            drift = (Pass({**self.ranges, "x": piece})(self._slope) - line) * Interval.point(2 * piece.radius)
            if drift.is_finite:
                return meet(at_ends[0] + drift.hull(ZERO), at_ends[1] - drift.hull(ZERO))
        return self.image(piece) - line * piece

    @functools.cached_property
    def _slope(self) -> Expr:
        return slope_formula(prepared(self.formula, frozenset()), "x")

    def _at(self, point: Fraction) -> Interval:
        bound = enclose if self.formula.names <= {"x"} else value_range
        return bound(self.formula, {**self.ranges, "x": Interval.point(point)})
