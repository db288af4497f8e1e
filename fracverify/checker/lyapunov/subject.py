"""Reads from the evidence which function of which error a claim is to be proved by."""

from collections.abc import Sequence

from fracverify.checker.equilibria.choice import require_chosen
from fracverify.checker.equilibria.points import Point, equilibrium
from fracverify.checker.equilibria.steady import steady_field, vanishes
from fracverify.checker.evidence import Evidence
from fracverify.checker.lyapunov.argument import Argument, Sublevel
from fracverify.checker.lyapunov.relaxation import STYLES
from fracverify.checker.lyapunov.summands import is_algebraic
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions.conditions import truth
from fracverify.expressions.parser import parse
from fracverify.expressions.polynomials import Polynomial
from fracverify.expressions.ranges import Undefined, enclose
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Expr, Name, number, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

MOST_STATES = 30
ABOUT_A_POINT = ("stable", "locally-stable")


def argument_of(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Argument:
    demand(model.form.size <= MOST_STATES, f"the Lyapunov rule takes up to {MOST_STATES} states")
    centre = centre_of(model, claim, evidence, ledger)
    style = evidence.text("style", STYLES if claim == "bounded" else STYLES[:2])
    local = None
    if claim == "locally-stable":
        demand("point" in evidence, "the evidence names no equilibrium")
        _require_meant(model, centre)
    if "local" in evidence:
        demand(
            claim in ABOUT_A_POINT and "point" in evidence,
            "only stability of an equilibrium is proved locally",
        )
        demand(claim != "stable" or bool(model.form.region), "with no `region` the claim is for every start")
        part = evidence.part("local")
        local = Sublevel(part.number("level"), part.numbers("reach", model.form.size), claim == "stable")
        demand(min(local.level, *local.reach) > 0, "the sublevel set is empty")
    written, function = _function(model.form, centre, evidence)
    shown = written if evidence.flag("shifted") and not is_algebraic(written) else None
    argument = Argument(model, function, centre, style, claim != "bounded", local, shown)
    if not argument.is_algebraic:
        demand(
            "strict" in evidence and local is None,
            "a transcendental V must fall strictly wherever it is finite",
        )
    if claim == "stable" and "point" not in evidence:
        demand(argument.is_quadratic, "only a quadratic V shows that there is an equilibrium")
    return argument


def centre_of(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> list[Interval]:
    """What the error is measured from. The whole line stands for a second solution."""
    form = model.form
    if "strict" in evidence:
        return equilibrium(model, evidence, ledger).box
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


def _require_meant(model: Model[Dynamics], centre: Sequence[Interval]) -> None:
    # The box of an equilibrium holds no second one.
    is_named = bool(model.form.equilibrium) or all(0 in span for span in centre)
    demand(is_named or not rests_at_origin(model, throughout=False), "the claim is about the equilibrium 0")
    require_chosen(model, Point(tuple(span.middle for span in centre), centre[0].radius))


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


def placeholders(size: int) -> list[str]:
    """The names of the states in a function that the evidence spells out."""
    return [f"u{i + 1}" for i in range(size)]


def _function(form: Dynamics, centre: Sequence[Interval], evidence: Evidence) -> tuple[Expr, Expr]:
    """A quadratic form, a formula, or the model's own function: as it is written, and of the error."""
    if "matrix" in evidence:
        matrix = evidence.matrix("matrix", form.size, form.size)
        errors = list(enumerate(Polynomial.of(Name(state)) for state in form.states))
        terms = (left * right * to_fraction(matrix[i, j]) for i, left in errors for j, right in errors)
        return (quadratic := Polynomial.sum(terms).to_expr()), quadratic
    written = form.lyapunov
    if "function" in evidence:
        names: dict[str, Expr] = dict(zip(placeholders(form.size), map(Name, form.states), strict=True))
        written = parse(evidence.text("function"), names)
    if written is None:
        raise Rejected("the model gives no `lyapunov`")
    moved = zip(form.states, centre, strict=True) if evidence.flag("shifted") else ()
    function = substitute(written, {state: Name(state) + span.lower for state, span in moved if span != ZERO})
    # A constant makes no difference to how V falls.
    least = substitute(function, dict.fromkeys(form.states, number(0)))
    value = enclose(least, {}) if is_algebraic(least) and not least.names else ZERO
    return written, function - value.lower if value.is_point and value != ZERO else function
