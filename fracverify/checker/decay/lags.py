"""How far back a lag may reach."""

from collections.abc import Collection
from fractions import Fraction

from fracverify.checker.rule import demand
from fracverify.exact.intervals import Interval, at_least
from fracverify.exact.numbers import decimal_below
from fracverify.expressions.functions import expand
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Box, value_range
from fracverify.expressions.tree import Call, Expr, Name, rewrite

_LATE = at_least(2**40)
_LEAST_SHARE = Fraction(1, 16)


def reach_of(lag: Expr, box: Box, whole: Collection[str]) -> tuple[Fraction, Fraction]:
    """q and tau with t - lag >= q t - tau. A bounded lag has q = 1; q = 0 means that t - lag diverges."""
    span = value_range(lag, box, whole)
    if span.is_finite and span.lo >= 0:
        return Fraction(1), span.upper
    smooth, box = _without_floors(lag, box)
    lowest = max(span.lo, value_range(smooth, box, whole).lo)
    demand(lowest >= 0, f"the lag {to_text(lag)} could not be proved to be at least 0")
    growth = value_range(smooth / Name("t"), {**box, "t": _LATE}, whole).hi
    shares = [Fraction(0)]
    if isinstance(growth, Fraction) and growth < 1:
        least = max(growth, _LEAST_SHARE)
        shares += [least.limit_denominator(1000), 1 - decimal_below((1 - least) * Fraction(19, 20), 3)]
    from fracverify.expressions.polynomials import polynomial

    for share in shares:
        excess = value_range(polynomial(smooth - Name("t") * share).to_expr(), box, whole).hi
        if isinstance(excess, Fraction) and share < 1:
            return 1 - share, max(excess, Fraction(0))
    moment = polynomial(Name("t") - smooth).to_expr()
    from fracverify.checker.decay.divergence import diverges

    demand(
        diverges(moment, "t", (), box, whole) and value_range(moment, box, whole).lo > -float("inf"),
        f"the lag {to_text(lag)} may never leave the start behind: t - lag is not proved to tend to infinity",
    )
    return Fraction(0), Fraction(0)


def _without_floors(lag: Expr, box: Box) -> tuple[Expr, Box]:
    """Writes each floor(u) as u less some part of 1, so that growing terms can cancel."""
    parts = dict(box)

    def unfloored(node: Call) -> Expr:
        if node.function != "floor":
            return node
        parts[name := f"the fractional part of {to_text(node.args[0])}"] = Interval(Fraction(0), Fraction(1))
        return node.args[0] - Name(name)

    from fracverify.expressions.polynomials import polynomial

    return polynomial(rewrite(expand(lag), unfloored)).to_expr(), parts
