"""A test that a formula is real and continuously differentiable in t."""

import contextlib
from collections.abc import Iterable

from fracverify.checker.rule import Rejected
from fracverify.exact.intervals import Interval
from fracverify.expressions.functions import expand
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Box, Undefined, enclose, value_range
from fracverify.expressions.smoothness import keeps_smoothness
from fracverify.expressions.tree import Expr, calls


def span_of(formula: Expr, box: Box) -> Interval:
    """The cheap enclosure where it is finite, otherwise the careful one. Raises Undefined as they do."""
    with contextlib.suppress(Undefined):
        span = enclose(formula, box)
        if span.is_finite:
            return span
    return value_range(formula, box)


def demand_smooth(formulas: Iterable[Expr], box: Box) -> None:
    for formula in dict.fromkeys(formulas):
        span_of(formula, box)
        for node in calls(expand(formula)):
            if "t" in node.names and not keeps_smoothness(node, ("t",), box, nearby=False):
                raise Rejected(f"{to_text(formula)} is not proved to be continuously differentiable in t")
