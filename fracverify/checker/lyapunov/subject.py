"""Reads from the evidence which function of which error a claim is to be proved by."""

from collections.abc import Sequence

from fracverify.checker.equilibria.points import equilibrium
from fracverify.checker.equilibria.steady import steady_field, vanishes
from fracverify.checker.evidence import Evidence
from fracverify.checker.lyapunov.argument import Argument, Sublevel
from fracverify.checker.lyapunov.polynomials import Polynomial
from fracverify.checker.lyapunov.relaxation import STYLES
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions.conditions import truth
from fracverify.expressions.ranges import Undefined
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Expr, Name, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

MOST_STATES = 30


def argument_of(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Argument:
    demand(model.form.size <= MOST_STATES, f"the Lyapunov rule takes up to {MOST_STATES} states")
    centre = centre_of(model, claim, evidence, ledger)
    style = evidence.text("style", STYLES if claim == "bounded" else STYLES[:2])
    local = None
    if "local" in evidence:
        demand(
            claim == "stable" and "point" in evidence, "only stability of an equilibrium is proved locally"
        )
        # The box of an equilibrium holds no second one.
        central = all(0 in span for span in centre)
        demand(
            central or not rests_at_origin(model, throughout=False), "the claim is about the equilibrium 0"
        )
        part = evidence.part("local")
        local = Sublevel(part.number("level"), part.numbers("reach", model.form.size))
        demand(min(local.level, *local.reach) > 0, "the sublevel set is empty")
    function = _function(model.form, centre, evidence)
    argument = Argument(model, function, centre, style, claim != "bounded", local)
    if claim == "stable" and "point" not in evidence:
        demand(argument.is_quadratic, "only a quadratic V shows that there is an equilibrium")
    return argument


def centre_of(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> list[Interval]:
    """What the error is measured from. The whole line stands for a second solution."""
    form = model.form
    if claim == "bounded":
        centre = evidence.numbers("point", form.size)
        demand(form.impulses is None or not any(centre), "with impulses the ball must lie around 0")
        return [Interval.point(entry) for entry in centre]
    if claim == "contracting":
        moving = form.impulses is not None and form.impulses.depend_on_state
        demand(not moving, "two solutions jump at different times where those depend on the state")
    elif "point" in evidence:
        return equilibrium(model, evidence, ledger).box
    else:
        continuous = all(is_continuous(entry, name) for entry in form.field for name in entry.names)
        constant = form.impulses is None and all("t" not in entry.names for entry in form.field)
        demand(continuous and constant, "no equilibrium was found that holds for all time")
    return [REAL_LINE] * form.size


def rests_at_origin(model: Model[Dynamics], *, throughout: bool) -> bool:
    """Whether 0 may lie in the region and is an equilibrium: for all values of the ranges, or for some."""
    box = {**model.ranges, **dict.fromkeys(model.form.states, ZERO)}
    try:
        values = steady_field(model).values([ZERO] * model.form.size)
    except Undefined:
        return False
    may_vanish = all(lo <= 0 <= hi for lo, hi in zip(values.lo, values.hi, strict=True))
    at_rest = vanishes(values) if throughout or not model.ranges else may_vanish
    return at_rest and all(truth(condition, box) is not False for condition in model.form.region)


def _function(form: Dynamics, centre: Sequence[Interval], evidence: Evidence) -> Expr:
    """A quadratic form, or the model's own function, of the error or of the state."""
    if "matrix" in evidence:
        matrix = evidence.matrix("matrix", form.size, form.size)
        errors = list(enumerate(Polynomial.of(Name(state)) for state in form.states))
        terms = (left * right * to_fraction(matrix[i, j]) for i, left in errors for j, right in errors)
        return Polynomial.sum(terms).to_expr()
    if form.lyapunov is None:
        raise Rejected("the model gives no `lyapunov`")
    if not evidence.flag("shifted"):
        return form.lyapunov
    shifts = {
        state: Name(state) + span.lower
        for state, span in zip(form.states, centre, strict=True)
        if span != ZERO
    }
    return substitute(form.lyapunov, shifts)
