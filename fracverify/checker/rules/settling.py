"""An error that a relay brings to 0 in a finite time.

If every entry has sign(e_i) push_i <= -eta_i < 0, a weighted sum or max norm obeys D V <= -c V + b (sup of V
over the lags) - eta wherever V > 0. So V stays under a curve that reaches 0: with no delays the solution of D
w = -c w - eta, and otherwise a straight line. It needs continuous time, one order, bounded lags and no
impulses. The proof is in docs/rules/control.md.
"""

from fractions import Fraction

from fracverify.checker.control.subject import Subject, subject_of
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.timing import Timing
from fracverify.checker.equilibria.points import located
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.rules.controlled import (
    COVERS,
    PROOF,
    centre_of,
    require_outweighed,
    require_solutions,
)
from fracverify.checker.rules.network import witness_of
from fracverify.checker.sentences import scope_text, upper_bound_text
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import Interval
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Expr, Name, call, number
from fracverify.models.claims import Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_ORDER = Name("order")


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    subject = subject_of(model, claim, evidence, ledger)
    given, start, pull = descent_of(model, subject, evidence.part("witness"), ledger)
    time = evidence.number("time")
    demand(time >= 0, "the time is negative")
    if start:
        require_zero_by(time, given, subject.field.timing, start, pull, ledger)
    what = "synchronization error" if subject.is_stated else "distance from the equilibrium"
    text = f"From `initial`, the {what} is exactly 0 from t = {upper_bound_text(time)} on."
    finding = Finding("proved", text + scope_text(model.form), figures={"time": time})
    return finding if subject.is_stated else located(finding, centre_of(model, subject))


def descent_of(
    model: Model[Dynamics], subject: Subject, evidence: Evidence, ledger: Ledger
) -> tuple[Inequality, Fraction, Fraction]:
    """The inequality without its constant, V0 and eta."""
    field = subject.field
    field.timing.require_plain()
    require_outweighed(subject, "<", ledger)
    is_sum = evidence.text("norm", ("sum", "max")) == "sum"
    witness = witness_of(field, Error.STATED, evidence, ledger)
    require_solutions(model, subject, witness)
    history = {**model.ranges, "t": Interval(-field.timing.lag, Fraction(0))}
    for j, size in zip(subject.system.drives, subject.box, strict=False):
        demand(
            value_range(model.form.initial[j], history).magnitude <= size, "the drive starts outside its box"
        )
    weights = [to_fraction(p) if is_sum else 1 / to_fraction(p) for p in evidence.positive("p", field.size)]
    starts = [
        weight * _largest(entry, history) for weight, entry in zip(weights, field.form.initial, strict=True)
    ]
    pull = min(-weight * Fraction(end) for weight, end in zip(weights, field.outward, strict=True))
    return witness.inequality, sum(starts, Fraction(0)) if is_sum else max(starts), pull


def require_zero_by(
    time: Fraction, given: Inequality, timing: Timing, start: Fraction, pull: Fraction, ledger: Ledger
) -> None:
    c, b, meaning = given.c, given.b, "the bound reaches 0 by the time T"
    ledger.constants.update(
        {"c": c, "eta": pull, "V0": start, "T": time} | ({"b": b, "tau": timing.lag} if b else {})
    )
    demand(time > 0, "the error is not 0 at the start")
    power = number(time) ** _ORDER
    if b:
        slope = _over(number(1) / (power * call("gamma", number(2) - _ORDER)), timing).upper
        needed = start * (slope + b * min(timing.lag / time, Fraction(1)) + max(b - c, Fraction(0)))
        formula = "V0*(T^(-alpha)/gamma(2 - alpha) + b*min(tau/T, 1) + max(b - c, 0)) <= eta"
        ledger.require(meaning, formula, needed, "<=", pull)
    elif c == 0:
        fallen = pull * _over(power / call("gamma", _ORDER + 1), timing).lower
        ledger.require(meaning, "V0 <= eta*T^alpha/gamma(1 + alpha)", start, "<=", fallen)
    else:
        ledger.require("the relay outweighs the growth", "-c*V0 < eta", -c * start, "<", pull)
        decay = timing.decay(c, time)
        left = (start + pull / c) * (decay.upper if c > 0 else decay.lower)
        ledger.require(meaning, "(V0 + eta/c)*ML(alpha, -c*T^alpha) <= eta/c", left, "<=", pull / c)


def _over(formula: Expr, timing: Timing) -> Interval:
    return value_range(formula, {_ORDER.name: timing.order})


def _largest(entry: Expr, history: dict[str, Interval]) -> Fraction:
    span = value_range(entry, history)
    return max(span.upper, -span.lower)


RULE = Rule(
    Basis("settling", 1, PROOF),
    Dynamics,
    frozenset({"settles"}),
    COVERS - {"time=discrete"} | {"region"},
    apply,
)
