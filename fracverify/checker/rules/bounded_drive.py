"""Synchronization of a polynomial drive, such as Lorenz's, from the drive's own bound.

The drive is `bounded`, so from some time on it lies in a box. There the error's equation has a quadratic
Lyapunov function, with the drive's states as unknown coefficients. Before that time the error cannot blow up,
because the drive multiplies only its first powers. It needs continuous time, no delays and no impulses. The
proof is in docs/rules/control.md.
"""

from fractions import Fraction

from fracverify.checker import features
from fracverify.checker.enclosures import Enclosures
from fracverify.checker.envelope import Envelope
from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_real_parts
from fracverify.checker.kernel import Outcome, judge
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules.controlled import PROOF
from fracverify.checker.sentences import proved_text, upper_bound_text
from fracverify.exact.intervals import Interval
from fracverify.expressions.polynomials import degree, polynomial
from fracverify.expressions.tree import Expr, Name, number, substitute
from fracverify.models.dynamics import Dynamics, numbered
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.recognition import recognise
from fracverify.models.terms import Combination, products

LARGEST = 24
_ROOM = Fraction(1, 1000)


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    require_real_parts(Enclosures(model, model.form))
    reach = reach_of(_proved(drive_model(model), "bounded", evidence.part("drive"), ledger))
    inner = evidence.part("error")
    is_quadratic = inner.text("rule") == "lyapunov" and "matrix" in inner and "local" not in inner
    demand(is_quadratic, "the rule needs a quadratic V of the error")
    demand(not any(inner.numbers("point")) and not inner.number("within"), "the error must rest at exactly 0")
    stable = _proved(error_model(model, reach), "stable", inner, ledger)
    demand(isinstance(stable.envelope, Envelope) and stable.constants.get("c", 0) > 0, "V has no linear rate")
    text = (
        f" From some time on, each state of the drive is within {upper_bound_text(reach)} of 0, and then "
        f"V = {stable.figures['lyapunov']} falls. There is no envelope, as that time depends on the start."
    )
    return Finding("proved", proved_text(model.form, claim) + text)


def drive_model(model: Model[Dynamics]) -> Model[Dynamics]:
    system, form = error_system(model), model.form
    demand(form.size <= LARGEST, f"the rule takes up to {LARGEST} states")
    demand(system.drive_is_closed and bool(system.drives), "the drive has no equation of its own")
    # A response that the drive's formulas name has no effect there.
    absent = {form.states[j]: number(0) for j in system.responses}
    rows = [substitute(form.field[j], absent) for j in system.drives]
    states, orders = [form.states[j] for j in system.drives], [form.orders[j] for j in system.drives]
    return model.with_form(_typed(states, orders, rows))


def error_model(model: Model[Dynamics], reach: Fraction) -> Model[Dynamics]:
    """The drive's states are ranges, which the Lyapunov rule reads afresh at each moment."""
    system, taken = error_system(model), model.form.names()
    errors, drives = numbered("e", len(system.responses), taken), numbered("z", len(system.drives), taken)
    names = dict(zip((*system.error_names, *system.drive_names), map(Name, (*errors, *drives)), strict=True))
    rows = [polynomial(substitute(row, names)) for row in products(system.error, system.right_sides)]
    for monomial in (monomial for row in rows for monomial in row.terms):
        if driven := [part for part, _ in monomial if not part.names.isdisjoint(drives)]:
            moving = [part for part, _ in monomial if not part.names.isdisjoint(errors)]
            is_plain = all(isinstance(part, Name) for part in (*driven, *moving))
            demand(
                is_plain and degree(monomial, moving) == 1,
                "the drive must multiply first powers of the error",
            )
            demand(
                all(isinstance(part, Name) and part.name != "t" for part, _ in monomial),
                "a factor depends on t",
            )
    form = _typed(list(errors), list(system.increments.orders), [row.to_expr() for row in rows])
    return model.with_form(form, dict.fromkeys(drives, Interval(-reach, reach)))


def reach_of(bounded: Outcome) -> Fraction:
    if bounded.envelope is None or bounded.envelope.starts_within is not None:
        raise Rejected("the drive has no proved radius")
    return bounded.envelope.radius * (1 + _ROOM) + _ROOM


def _typed(states: list[str], orders: list[Expr], rows: list[Expr]) -> Dynamics:
    typed, start = Combination(Matrix.identity(len(rows)), tuple(rows)), (number(0),) * len(rows)
    return recognise(
        Dynamics.as_typed(
            typed=typed, time="continuous", orders=tuple(orders), states=tuple(states), initial=start
        )
    )


def _proved(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Outcome:
    outcome = judge(model, claim, evidence.data)
    demand(outcome.verdict == "proved", outcome.statement)
    ledger.adopt(outcome)
    return outcome


RULE = Rule(
    Basis("bounded drive", 1, PROOF),
    Dynamics,
    frozenset({"synchronizes"}),
    features.CLOCK - {"time=discrete"} | features.AFFINE | features.NONLINEAR | {"error"},
    apply,
)
