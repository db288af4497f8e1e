"""Proves that a formula tends to infinity: an impulse surface with k, or the time that a lag reads with t."""

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from fracverify.exact.intervals import INFINITY, REAL_LINE, Interval, at_least
from fracverify.expressions.enclosure import Box, Pass, prepared
from fracverify.expressions.ranges import Undefined, slope_range, value_range
from fracverify.expressions.structure import is_continuous, is_positive
from fracverify.expressions.tails import Tail
from fracverify.expressions.tree import Call, Expr, Name, substitute

_LATE = at_least(2**64)
_RISING = ("log", "sqrt", "exp", "softplus", "sinh", "cosh", "abs", "floor", "gamma")


def diverges(expr: Expr, variable: str, states: Collection[str], box: Box, whole: Collection[str]) -> bool:
    """Whether a formula that is real on the box tends to infinity, uniformly on bounded sets of states."""
    late = _Late(variable, states, {**box, variable: _LATE}, whole)
    return late.diverges(prepared(expr, frozenset(whole)))


@dataclass(frozen=True)
class _Late:
    """Each property holds far out, uniformly on any bounded set of states. False means not proved."""

    variable: str
    states: Collection[str]
    box: Box
    whole: Collection[str]

    def diverges(self, expr: Expr) -> bool:
        if self.variable not in expr.names:
            return False
        if not isinstance(expr, Call) or self._outgrows_the_state(expr) or self._climbs(expr):
            return True
        first, last = expr.args[0], expr.args[-1]
        if expr.function in _RISING:
            return self.diverges(first)
        if expr.function == "^":
            return self.diverges(first) and self._stays_positive(last)
        if expr.function in ("min", "max"):
            return (all if expr.function == "min" else any)(map(self.diverges, expr.args))
        if expr.function in ("-", "/"):
            last = -last if expr.function == "-" else last**-1
        pairs = ((first, last), (last, first))
        if expr.function in ("+", "-"):
            return any(self.diverges(one) and self._is_bounded_below(other) for one, other in pairs)
        if expr.function in ("*", "/"):
            return any(self.diverges(one) and self._stays_positive(other) for one, other in pairs)
        return False

    def _outgrows_the_state(self, expr: Expr) -> bool:
        """A bounded state is in the end smaller than the eighth root of the variable."""
        shares = {name: self.box[name] for name in self.states}
        shares = {name: Interval(max(span.lo, Fraction(-1)), Fraction(1)) for name, span in shares.items()}
        widened = substitute(
            expr, {name: Name(name) * Name(self.variable) ** Fraction(1, 8) for name in shares}
        )
        try:
            limit = Tail(Pass({**self.box, **shares}), self.variable).limit(widened)
        except Undefined:
            return False
        return limit is not None and limit.lo == INFINITY

    def _climbs(self, expr: Expr) -> bool:
        try:
            return (
                slope_range(expr, self.variable, self.box, self.whole).lo > 0
                and self._values(expr).lo > -INFINITY
            )
        except Undefined:
            return False

    def _is_bounded_below(self, expr: Expr) -> bool:
        return self._is_bounded(expr) or self._values(expr).lo > -INFINITY or self.diverges(expr)

    def _is_bounded(self, expr: Expr) -> bool:
        if isinstance(expr, Call) and expr.function in ("+", "-", "*", "neg", "floor"):
            return all(map(self._is_bounded, expr.args))
        return self._has_extremes(expr) or self._values(expr).is_finite

    def _stays_positive(self, expr: Expr) -> bool:
        """Whether it stays above some positive number."""
        if self._has_extremes(expr) and is_positive(expr, self.box):
            return True
        return self._values(expr).lo > 0 or self.diverges(expr)

    def _has_extremes(self, expr: Expr) -> bool:
        """A continuous function of the state and the ranges attains its bounds on a compact set."""
        return self.variable not in expr.names and all(is_continuous(expr, name) for name in expr.names)

    def _values(self, expr: Expr) -> Interval:
        try:
            return value_range(expr, self.box, self.whole)
        except Undefined:
            return REAL_LINE
