"""A zeroing network is well defined for all time, and its residual follows E' = -gain phi(E).

It needs A, B and C continuously differentiable, and no eigenvalue shared by A and B, at every t >= 0. The
settling time is the integral of 1/(gain phi) from 0 to the largest entry of |E(0)|. The network is that of
doi:10.1016/j.jfranklin.2020.06.029; the proof is ours, and is in docs/rules/zeroing.md.
"""

from fractions import Fraction
from typing import Any

from fracverify.checker.envelope import Envelope
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.sentences import upper_bound_text
from fracverify.exact.intervals import at_least
from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Expr, is_zero, number, total
from fracverify.families.zeroing.trusted.angles import at_time
from fracverify.families.zeroing.trusted.blocks import Pair, pairs
from fracverify.families.zeroing.trusted.cover import Cover, is_apart_at_once
from fracverify.families.zeroing.trusted.model import Sylvester, Zeroing
from fracverify.families.zeroing.trusted.settling import settling_time
from fracverify.families.zeroing.trusted.smoothness import demand_smooth
from fracverify.models.model import Model

PROOF = "a written proof in docs/rules/zeroing.md"
FEATURES = frozenset(("a", "b", "c", "initial", "gain", "activation", "power", "exponent"))
_SOLVABLE = "The equation has exactly one solution X*(t) at every t >= 0, continuously differentiable in t."


def close_pairs(model: Model[Sylvester]) -> list[Pair]:
    """The pairs of blocks that need a cover. The data must be continuously differentiable."""
    form, box = model.form, {**model.ranges, "t": at_least(0)}

    def compute() -> list[Pair]:
        demand_smooth(form.formulas, box)
        return [pair for pair in pairs(form) if not is_apart_at_once(pair, box)]

    return model.derived("close pairs", compute)


def demand_solvable(model: Model[Sylvester], tail: Fraction) -> None:
    def compute() -> None:
        cover = Cover()
        for pair in close_pairs(model):
            cover.half_line(pair, model.ranges, tail)

    model.derived(("solvable", tail), compute)


def _apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    form: Sylvester = model.form
    tail = evidence.number("tail")
    demand(tail >= 0, "the tail must start at a time that is not negative")
    demand_solvable(model, tail)
    if claim == "solvable":
        return Finding("proved", _SOLVABLE)
    gain = round_down(value_range(form.gain, model.ranges).lower, 12)
    ledger.require("the gain is positive", "gain > 0", gain, ">", 0)
    if claim == "converges":
        statement = "From every start, each entry of the residual A X - X B + C falls at least exponentially."
        # phi(s) >= s, except that the mean of the two powers is only known to be at least s/2.
        rate = gain / 2 if form.activation == "sign-bi-power" else gain
        return Finding("proved", statement, Envelope(gain=Fraction(1), rate=rate))
    demand(form.activation != "linear", "the linear activation does not settle")
    power, exponent = value_range(form.power, model.ranges), value_range(form.exponent, model.ranges).lower
    error = _initial_error(model)
    time, any_start = (
        round_up(settling_time(form.activation, start, power, exponent) / gain, 9) for start in (error, None)
    )
    # With a range of powers, the bound for a large start can pass the one for every start by rounding.
    time = min(time, any_start)
    statement = (
        f"X(t) equals the solution X*(t) from t = {upper_bound_text(time)} on. "
        f"From any other start it does from t = {upper_bound_text(any_start)} on."
    )
    return Finding(
        "proved", statement, figures={"time": time, "time_any_start": any_start, "initial_error": error}
    )


def _initial_error(model: Model[Sylvester]) -> Fraction:
    """An upper bound on the largest entry of |E(0)|."""
    form = model.form
    a, b, c, x = (
        [[at_time(entry, number(0)) for entry in row] for row in data.rows()]
        for data in (form.a, form.b, form.c, form.initial)
    )

    def dot(row: list[Expr], matrix: list[list[Expr]], j: int) -> Expr:
        factors = zip(row, (other[j] for other in matrix), strict=True)
        return total([left * right for left, right in factors if not (is_zero(left) or is_zero(right))])

    residual = (dot(a[i], x, j) - dot(x[i], b, j) + c[i][j] for i in range(len(a)) for j in range(len(b)))
    return round_up(max(value_range(entry, model.ranges).magnitude for entry in residual), 12)


RULE = Rule(
    Basis("zeroing network", 1, PROOF),
    Sylvester,
    frozenset(Zeroing.CLAIMS),
    FEATURES,
    _apply,
)
