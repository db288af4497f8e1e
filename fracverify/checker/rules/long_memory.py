"""Below order 1 the memory of the start rules out a finite time, and an exponential rate.

Write e = e(0) + I^alpha g. If g is integrable, then I^alpha g tends to 0, and so e tends to e(0). An error
that settles, or decays exponentially, makes g integrable wherever the right side is continuous in the state.
So it started at 0. The rule needs bounded lags and no impulses. The proof is in docs/rules/control.md.
"""

from fracverify.checker import features
from fracverify.checker.enclosures import Enclosures, may_jump
from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_real_parts
from fracverify.checker.network.field import field_of
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules.controlled import PROOF
from fracverify.exact.intervals import ZERO, Interval
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import calls, number, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_NO_SETTLING = (
    "There is no time from which the {what} stays at 0. The order is below 1 and the right side is "
    "continuous, so if it did, its derivative would vanish from some time on, and the derivative's memory "
    "would draw it back to its value at the start, which is not 0. Only a term that jumps, such as sign(e), "
    "can hold it at 0; sign(e) |e|^p with p > 0 does not jump."
)
_NO_EXPONENTIAL_RATE = (
    "No solution converges to an equilibrium at an exponential rate unless {state} starts at its limit. If "
    "one did, the right side would be integrable over time, and at an order below 1 that draws {state} back "
    "to its start. The decay is at best a power of t, as in Mittag-Leffler stability."
)


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    form = model.form
    parts = Enclosures(model, form)
    require_real_parts(parts)
    demand(all(parts.values(lag).is_finite for lag in form.lags), "a lag has no proved bound")
    demand(not may_jump(form), "the right side may jump")
    fractional = [i for i, order in enumerate(form.orders) if parts.values(order).hi < 1]
    demand(bool(fractional), "no order is below 1")
    if claim == "exponentially-stable":
        _require_power_bound(model)
        return Finding("refuted", _NO_EXPONENTIAL_RATE.format(state=form.states[fractional[0]]))
    if form.error is None:
        demand(len(fractional) == form.size, "some states have order 1")
        moving_state(model)
        return Finding("refuted", _NO_SETTLING.format(what="distance from an equilibrium"))
    error_system(model).require_no_mismatch()
    entry_apart(model)
    return Finding("refuted", _NO_SETTLING.format(what="synchronization error"))


def entry_apart(model: Model[Dynamics]) -> int:
    """Of the error, with an order below 1 and a start that is not 0."""
    error, at_start = error_system(model).increments, {**model.ranges, "t": ZERO}
    parts = Enclosures(model, model.form)
    for row, (order, start) in enumerate(zip(error.orders, error.initial, strict=True)):
        if parts.values(order).hi < 1 and 0 not in value_range(start, at_start):
            return row
    raise Rejected("no entry of the error has an order below 1 and a start that is not 0")


def _require_power_bound(model: Model[Dynamics]) -> None:
    """That near any equilibrium the right side is at most a power of the distance, at all times."""
    form = model.form
    if form.is_steady:
        formulas = {*form.amplification, *form.behaviour, *form.remainder}
        formulas.update(function for term in form.terms for function in term.activation)
        powers = (node for formula in formulas for node in calls(formula) if node.function == "^")
        demand(
            all(node.args[1].names <= model.ranges.keys() for node in powers),
            "an exponent depends on the state",
        )
        return
    field = field_of(model)
    bounded = (field.base, field.main, field.delayed, field.amplification)
    demand(bool(bounded) and not field.is_steep, "the slopes have no proved bound over time")


def moving_state(model: Model[Dynamics]) -> tuple[int, Interval]:
    """With its right side, which is not 0 at t = 1 if the state has always been at its start."""
    form = model.form
    demand(not form.classes, "whether `initial` is an equilibrium depends on the member of the class")
    start = {
        state: substitute(entry, {"t": number(0)})
        for state, entry in zip(form.states, form.initial, strict=True)
    }
    first = {**model.ranges, "t": Interval.point(1)}
    for row, entry in enumerate(form.written_out.steady_remainder):
        if 0 not in (speed := value_range(substitute(entry, start), first)):
            return row, speed
    raise Rejected("`initial` may be an equilibrium")


RULE = Rule(
    Basis("long memory", 1, PROOF),
    Dynamics,
    frozenset({"settles", "exponentially-stable"}),
    features.CLOCK
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | features.CLASSES
    | {"error", "lyapunov"},
    apply,
    refutes_throughout=True,
)
