"""Exact proofs that the two blocks of a pair do share an eigenvalue."""

from fractions import Fraction

from flint import arb_mat

from fracverify.checker.rule import Rejected
from fracverify.exact.balls import precision, to_ball
from fracverify.exact.intervals import ZERO, Interval
from fracverify.expressions.ranges import enclose
from fracverify.expressions.tree import Expr
from fracverify.families.zeroing.trusted.angles import at_time
from fracverify.families.zeroing.trusted.blocks import Pair
from fracverify.families.zeroing.trusted.cover import shares_an_eigenvalue
from fracverify.families.zeroing.trusted.polynomials import resultant_factors

_BITS = 256


def is_singular_at(pair: Pair, time: Expr) -> bool:
    frozen = pair.changed(lambda entry: at_time(entry, time))
    shared = shares_an_eigenvalue(frozen)
    if shared is not None:
        return shared
    return frozen.a == frozen.b or any(enclose(factor, {}) == ZERO for factor in _factors(frozen))


def changes_sign(pair: Pair, before: Fraction, after: Fraction) -> bool:
    """Whether the resultant of the two blocks, or a factor of it, has opposite signs at the two times."""
    if _resultant_sign(pair, before) * _resultant_sign(pair, after) < 0:
        return True
    return any((_at(factor, before) * _at(factor, after)).hi < 0 for factor in _factors(pair))


def _resultant_sign(pair: Pair, time: Fraction) -> int:
    """The sign of det(p(a)), where p is the characteristic polynomial of b; 0 if it is undecided."""
    with precision(_BITS):
        a, b = (
            arb_mat([[to_ball(_at(entry, time)) for entry in row] for row in m]) for m in (pair.a, pair.b)
        )
        a, b = (a, b) if a.nrows() >= b.nrows() else (b, a)
        value = a * 0
        for coefficient in reversed(b.charpoly().coeffs()):
            value = value * a + a**0 * coefficient
        determinant = value.det()
        return (determinant > 0) - (determinant < 0)


def _factors(pair: Pair) -> list[Expr]:
    try:
        return resultant_factors(pair)
    except Rejected:
        return []


def _at(formula: Expr, time: Fraction) -> Interval:
    return enclose(formula, {"t": Interval.point(time)})
