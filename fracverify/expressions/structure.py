"""Properties of a formula that its structure proves. False means that it is not proved."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass

from fracverify.exact.intervals import REAL_LINE
from fracverify.expressions.enclosure import Box, prepared
from fracverify.expressions.phases import frequency
from fracverify.expressions.pieces import JUMPS, Piece, SharedWork, may_jump
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, require_real, value_range
from fracverify.expressions.summands import factors, product
from fracverify.expressions.tree import Call, Expr, Name, Number, number, rewrite


def is_continuous(expr: Expr, variable: str, box: Box | None = None) -> bool:
    """Whether the formula is continuous in the variable wherever it is real, on the box if one is given."""
    formula = prepared(expr, frozenset())
    if box is not None and may_jump(formula, variable):
        with contextlib.suppress(Undefined):
            formula = Piece(box, SharedWork()).resolved(formula)
    return not may_jump(formula, variable) or not may_jump(
        prepared(rewrite(expr, _without_damped_signs), frozenset()), variable
    )


def _without_damped_signs(node: Call) -> Expr:
    """sign(u) times a factor that is 0 where u is, such as |u|^p, jumps only where u or the factor does."""
    parts = factors(node) if node.function == "*" else []
    for sign in (part for part in parts if isinstance(part, Call) and part.function == "sign"):
        if any(_vanishes_with(part, sign.args[0]) for part in parts):
            # A name of its own keeps the product apart from the one without the sign.
            return product([Name(to_text(sign)) if part is sign else part for part in parts])
    return node


def _vanishes_with(expr: Expr, argument: Expr) -> bool:
    if expr == argument or not isinstance(expr, Call) or not expr.args:
        return expr == argument
    first, last = expr.args[0], expr.args[-1]
    is_power = expr.function == "^" and isinstance(last, Number) and last.value > 0
    return (is_power or expr.function in ("abs", "sqrt", "tanh", "sin")) and _vanishes_with(first, argument)


def is_positive(expr: Expr, box: Box) -> bool:
    """Whether every value on the box is above 0, even if the values come as close to 0 as one likes."""

    def holds(node: Expr) -> bool:
        span = value_range(node, box)
        if span.lo > 0 or not isinstance(node, Call):
            return span.lo > 0
        if node.function in ("exp", "softplus", "sigmoid", "gaussian", "sech"):
            return True
        if node.function == "+":
            return any(map(holds, node.args)) and all(value_range(a, box).lo >= 0 for a in node.args)
        if node.function in ("^", "sqrt", "abs", "tanh", "atan", "erf", "sinh"):
            return holds(node.args[0])
        return node.function in ("*", "/", "min") and all(map(holds, node.args))

    try:
        return holds(expr)
    except Undefined:
        return False


def is_almost_periodic(expr: Expr, variable: str, box: Box, whole: Collection[str] = ()) -> bool:
    """Whether the formula is almost periodic in Bohr's sense, uniformly in the other names.

    Uniformly means on each compact part of their box. A name with a finite interval is an unknown
    constant, and may stand in a frequency; a name with an unbounded interval is a state, and may not.
    """
    line = {**box, variable: REAL_LINE}
    try:
        # Each function is then continuous on a closed set that holds its arguments, so it keeps the class.
        require_real(expr, line, whole)
    except Undefined:
        return False
    states = frozenset(name for name in expr.names if not line[name].is_finite) - {variable}
    return _Recurrence(variable, states, variable in whole).holds(prepared(expr, frozenset(whole)))


@dataclass(frozen=True)
class _Recurrence:
    variable: str
    states: frozenset[str]
    counts_steps: bool

    def holds(self, node: Expr) -> bool:
        if self.variable not in node.names:
            return True
        if not isinstance(node, Call):
            return False
        if self.counts_steps and node.names.isdisjoint(self.states) and self._is_periodic_sequence(node):
            return True
        if node.function in ("sin", "cos"):
            return self._is_phase(node.args[0])
        if node.function in JUMPS or (node.function == "whole_power" and self.variable in node.args[1].names):
            return False
        return all(map(self.holds, node.args))

    def _is_phase(self, argument: Expr) -> bool:
        """An affine function plus an almost periodic one."""
        if isinstance(argument, Call) and argument.function in ("+", "-", "neg"):
            return all(map(self._is_phase, argument.args))
        rate = frequency(argument, self.variable)
        return (rate is not None and rate.names.isdisjoint(self.states)) or self.holds(argument)

    def _is_periodic_sequence(self, node: Expr) -> bool:
        if self.variable not in node.names:
            return True
        if not isinstance(node, Call):
            return False
        if node.function == "remainder" or (node.function == "whole_power" and node.args[0] == number(-1)):
            count, other = node.args if node.function == "remainder" else reversed(node.args)
            if isinstance(other, Number) and isinstance(frequency(count, self.variable), Number):
                return True
        return all(map(self._is_periodic_sequence, node.args))
