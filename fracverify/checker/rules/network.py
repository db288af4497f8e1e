"""Claims from a norm V of the error, for any right side whose slopes are bounded.

The norm proves D V <= -c V + b (sup of V over the lags) + sigma, and V <= mu V at each impulse. An envelope
rule turns that into a bound. Several orders, or unbounded lags, leave a power law. Source: the comparison
argument of Halanay (1966) for the Caputo operator. The proofs are in networks.md and power-laws.md,
under docs/rules. A range enters only through its enclosure at each moment, and the switching rule relies
on that.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from fracverify.checker import features
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.equilibria.points import Point, equilibrium, located
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.claims import adds, require_constant_data, require_structure, rests_at_zero
from fracverify.checker.network.field import Field, field_of
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.sentences import proved_text, upper_bound_text
from fracverify.exact.matrices import Bounds, dot
from fracverify.exact.numbers import round_down, round_up, sqrt_up
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_PROOF = "a written proof in docs/rules/networks.md"
_NORMS = ("sum", "max", "keep", "quadratic")
_SEVERAL = " Where an implicit step has several solutions, the bound holds for each."


def field_for(model: Model[Dynamics], claim: str, *, saturated: bool = False) -> Field:
    demand(claim == "bounded" or not saturated, "bounds on the activations say nothing of differences")
    stated = CLAIMS[claim].error is Error.STATED
    field = field_of(model, stated=stated, saturated=saturated)
    require_structure(field, claim)
    if stated:
        from fracverify.checker.error_system import error_system

        error_system(model).require_no_mismatch()
    return field


def witness_of(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    norm = evidence.text("norm", _NORMS)
    demand(norm in ("max", "keep") or not field.timing.mixed, "only the max norm covers several orders")
    demand(
        norm != "keep" or field.timing.pace > 0, 'with memory = "keep", a lag must stay below a share of t'
    )
    ledger.trust(Basis(f"{norm} norm", 1, _PROOF))
    if norm == "quadratic":
        from fracverify.checker.network.quadratic import quadratic_norm

        return quadratic_norm(field, error, evidence, ledger)
    from fracverify.checker.network.weighted import keep_norm, max_norm, sum_norm

    return {"sum": sum_norm, "max": max_norm, "keep": keep_norm}[norm](field, error, evidence, ledger)


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    field = field_for(model, claim, saturated=evidence.flag("saturated"))
    witness = witness_of(field, CLAIMS[claim].error, evidence.part("witness"), ledger)
    rate, decay = decay_of(witness.inequality, witness.timing, evidence.part("decay"), ledger, slow=True)
    given = witness.inequality
    point = _equilibrium(model, field, witness, evidence, ledger) if claim == "stable" else None
    stated = CLAIMS[claim].error is Error.STATED
    narrower = ""
    if stated:
        from fracverify.checker.existence import require_lasting_drive

        narrower = require_lasting_drive(model, error_steps_contract=given.c - given.b > -1)
    offset, reach = Fraction(0), witness.reach
    if claim == "almost-periodic":
        offset, reach = _offset(field, witness, evidence, ledger), None
    kicks = _kicks(field, witness, ledger) if claim == "bounded" and adds(field) else 0
    radius = round_up((witness.floor + decay.radius + kicks) / witness.least)
    envelope = decay.envelope(
        rate,
        gain=round_up(decay.gain * witness.most / witness.least),
        radius=radius,
        offset=round_up(offset),
        one_start_within=None if reach is None else round_down(reach / witness.most),
    )
    several = field.saturated and field.timing.time == "discrete"
    text = (narrower or proved_text(model.form, claim, has_memory=_has_past(field))) + _SEVERAL * several
    if envelope is None:
        text += f" Its radius is at most {upper_bound_text(radius)}." * (claim == "bounded")
        text += " There is no envelope, as a lag may leave the start behind too slowly for any rate."
    return located(Finding("proved", text, envelope), point and point.typed(model.form))


def _equilibrium(
    model: Model[Dynamics], field: Field, witness: Witness, evidence: Evidence, ledger: Ledger
) -> Point | None:
    """Shows that there is one, and encloses it if the evidence says where to look."""
    if rests_at_zero(field):
        return Point.origin(field.size)
    if "equilibrium" in evidence:
        demand(not field.form.classes, "the equilibrium depends on the member of the class")
        return equilibrium(model, evidence.part("equilibrium"), ledger)
    require_constant_data(field)
    given = witness.inequality
    ledger.require("there is an equilibrium", "b < c", given.b, "<", given.c)
    if "near" not in evidence or field.form.classes:
        return None
    # The field shrinks V at the rate c - b, so V of the distance is at most V of the residual over that.
    guess = Point(tuple(evidence.numbers("near", field.size)), Fraction(0))
    # Pairs of integers hash far quicker than fractions.
    key = tuple(map(Fraction.as_integer_ratio, guess.centre))
    residual = model.derived((_residual, key), lambda: _residual(field, guess))
    distance = witness.most * residual / (witness.least * (given.c - given.b))
    return Point(guess.centre, round_up(distance))


def _residual(field: Field, guess: Point) -> Fraction:
    from fracverify.checker.equilibria.steady import SteadyField

    values = SteadyField(field.form, field.box, field.whole).values(guess.middle, rounded=True)
    sizes = (values * field.amplification).magnitude
    return sqrt_up(dot(sizes, sizes))


def _kicks(field: Field, witness: Witness, ledger: Ledger) -> Fraction:
    """The most that jumps of the size h add to V, where V shrinks by q from one impulse to the next."""
    given, timing, impulses = witness.inequality, field.timing, field.form.impulses
    demand(not timing.keeps, 'with memory = "keep", jumps that add to the state may pile up')
    ledger.require("V decays between impulses", "b < c", given.b, "<", given.c)
    shrink, schedule = given.mu, timing.schedule
    if timing.time == "continuous" and schedule and not given.b and timing.is_plain:
        shrink *= timing.decay(given.c, schedule.gap.lower).upper
    ledger.require("V shrinks from one impulse to the next", "q < 1", shrink, "<", 1)
    sizes = Bounds.of(map(field.values, impulses.add if impulses else ())).magnitude
    ledger.constants["h"] = kick = round_up(witness.most * sqrt_up(dot(sizes, sizes)))
    return kick / (1 - shrink)


def _has_past(field: Field) -> bool:
    """Whether an almost periodic solution feels times before 0. It does not if it restarts at 0, or rests."""
    impulses = field.form.impulses
    no_past = impulses.first == impulses.every if impulses else field.form.is_autonomous
    return not no_past and field.timing.order.lo < 1


def obligations(model: Model[Dynamics], claim: str, evidence: Evidence) -> Iterator[tuple[str, Any]]:
    from fracverify.checker.network.encoding import witness_obligations

    field, part = (
        field_for(model.about(claim), claim, saturated=evidence.flag("saturated")),
        evidence.part("witness"),
    )
    return witness_obligations(field, witness_of(field, CLAIMS[claim].error, part, Ledger()).inequality, part)


def _offset(field: Field, pair: Witness, evidence: Evidence, ledger: Ledger) -> Fraction:
    """The almost periodic solution has a past, which acts like a start that is this much further away."""
    demand(evidence.part("decay").text("rule") == "comparison", "the rule needs jumps that do not expand")
    state = witness_of(field, Error.STATE, evidence.part("witness"), ledger)
    given = state.inequality
    radius = state.floor + given.sigma / (given.c - given.b)
    return 2 * radius / pair.most if _has_past(field) else Fraction(0)


RULE = Rule(
    Basis("network", 1, _PROOF),
    Dynamics,
    frozenset({"bounded", "stable", "contracting", "synchronizes", "almost-periodic"}),
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | features.CLASSES
    | features.STATED_ERROR
    | {"impulses.add", "auxiliary", "region"},
    apply,
)
