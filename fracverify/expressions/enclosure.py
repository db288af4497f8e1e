"""The one-pass enclosure of a formula: cheap and sound, but wide where a name occurs more than once."""

import functools
import textwrap
from collections.abc import Callable, Collection, Mapping

from fracverify.exact.intervals import Interval
from fracverify.expressions.elementary import FUNCTIONS, Undefined, trimmed
from fracverify.expressions.functions import expand
from fracverify.expressions.parser import OWN
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Expr, Name, Number, call, rewrite
from fracverify.expressions.wholeness import is_whole

Box = Mapping[str, Interval]
OwnFunctions = Mapping[str, Callable[..., Interval]]
"""For each of a caller's own functions, by its name without OWN: from its arguments' intervals to its own."""
_COST_OF_ML = 60
"""In ordinary operations."""


def enclose(expr: Expr, box: Box, whole: Collection[str] = (), own: OwnFunctions | None = None) -> Interval:
    """An interval that holds every value on the box. Raises Undefined if one may not be real."""
    try:
        return Pass(box, own)(prepared(expr, frozenset(whole)))
    except Undefined:
        raise not_real(expr, box) from None


def not_real(expr: Expr, box: Box) -> Undefined:
    where = " and ".join(f"{name} in {box[name]}" for name in sorted(expr.names))
    formula = textwrap.shorten(to_text(expr), 200, placeholder=" ...")
    return Undefined(f"{formula} is not proved to be real{where and f' for all {where}'}")


@functools.lru_cache(maxsize=4096)
def prepared(expr: Expr, whole: frozenset[str]) -> Expr:
    """The formula in the functions of `elementary`, with what follows from whole values written in."""

    def mark(node: Call) -> Expr:
        if node.function == "mod":
            remainder, period = call("remainder", *node.args), node.args[1]
            counts = isinstance(period, Number) and period.value > 0
            if counts and all(is_whole(arg, whole) for arg in node.args):
                return call("min", remainder, period - 1)
            return remainder
        if node.function == "^" and not isinstance(node.args[1], Number) and is_whole(node.args[1], whole):
            return call("whole_power", *node.args)
        if node.function == "*" and node.args[0] == node.args[1]:
            return node.args[0] ** 2
        return node

    return expand(rewrite(expr, mark))


def apply(function: str, *args: Interval) -> Interval:
    if function not in FUNCTIONS:
        raise Undefined
    return trimmed(FUNCTIONS[function](*args))


class Pass:
    """Encloses prepared formulas on one box. A part that they share is computed once."""

    def __init__(self, box: Box, own: OwnFunctions | None = None) -> None:
        self.box, self._own = box, own or {}
        # The node is kept beside its result, so that its id cannot pass to another.
        self._known: dict[int, tuple[Call, Interval]] = {}
        self._surcharge = 0

    @property
    def work(self) -> int:
        return len(self._known) + self._surcharge

    def __call__(self, expr: Expr) -> Interval:
        if isinstance(expr, Number):
            return Interval(expr.value, expr.value)
        if isinstance(expr, Name):
            return self.box[expr.name]
        if id(expr) not in self._known:
            args = [self(arg) for arg in expr.args]
            self._surcharge += _COST_OF_ML * (expr.function == "ML")
            own = self._own.get(expr.function[1:]) if expr.function.startswith(OWN) else None
            self._known[id(expr)] = expr, own(*args) if own else apply(expr.function, *args)
        return self._known[id(expr)][1]
