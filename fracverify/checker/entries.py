"""Finite bounds on the entries of a model's matrix."""

from collections.abc import Collection, Mapping

from fracverify.checker.rule import Rejected
from fracverify.exact.deferred import bounds_of, bounds_with
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Expr
from fracverify.models.matrix import Matrix, Position


def enclose_matrix(matrix: Matrix, box: Mapping[str, Interval], whole: Collection[str] = ()) -> Bounds:
    if not matrix.formulas:
        return bounds_of(matrix.stored)
    spans = {
        formula: require_bounded(value_range(formula, box, whole), formula, "value")
        for formula in dict.fromkeys(matrix.formulas.values())
    }
    ends = Bounds.of(spans[formula] for formula in matrix.formulas.values())
    return bounds_with(matrix.stored, list(matrix.formulas), ends)


def spread(size: int, spans: Mapping[Position, Interval]) -> Bounds:
    """The square matrix with these entries, and 0 elsewhere."""
    nothing = Matrix.zeros(size).stored
    return bounds_with(nothing, list(spans), Bounds.of(spans.values())) if spans else bounds_of(nothing)


def require_bounded(span: Interval, formula: Expr, what: str) -> Interval:
    if not span.is_finite:
        raise Rejected(f"no finite bound could be proved on the {what} of {to_text(formula)}")
    return span
