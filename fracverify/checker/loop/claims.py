"""What each claim needs, besides a loop whose errors die out."""

import dataclasses
from collections.abc import Callable
from fractions import Fraction

from fracverify.checker.entries import require_bounded
from fracverify.checker.equilibria.points import Point, equilibrium, located
from fracverify.checker.equilibria.steady import SteadyField
from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_lasting_drive
from fracverify.checker.loop.links import Loop, loop_of
from fracverify.checker.rule import Finding, Ledger, demand
from fracverify.checker.sentences import history_text, proved_text
from fracverify.exact.matrices import Rationals
from fracverify.exact.numbers import round_up
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.models.terms import Kernel

Distance = Callable[[Rationals], Fraction | None]
"""From bounds on the right side at a constant state, to how far that can be from the equilibrium."""


def loop_for(model: Model[Dynamics], claim: str, *, saturated: bool = False) -> Loop:
    demand(claim == "bounded" or not saturated, "bounds on the activations say nothing of differences")
    stated = CLAIMS[claim].error is Error.STATED
    if stated:
        error_system(model).require_no_mismatch()
    loop = loop_of(model, stated=stated, saturated=saturated)
    parts, form = loop.parts, loop.parts.form
    # An input cancels from a difference, but only if it is real at all times.
    for entry in set(form.input):
        parts.values(entry)
    if claim == "bounded":
        functions = {function for term in form.terms for function in term.activation}
        outputs = (form.at_zero(each) for each in functions if not form.class_of(each))
        for entry in {*outputs, *dataclasses.replace(form, terms=()).bracket_at_zero}:
            require_bounded(parts.values(entry), entry, "value")
    return loop


def concluded(
    model: Model[Dynamics], claim: str, loop: Loop, evidence: Evidence, ledger: Ledger, distance: Distance
) -> Finding:
    """The caller has shown that the loop contracts on constant states, and over one implicit step."""
    stated = CLAIMS[claim].error is Error.STATED
    narrower = require_lasting_drive(model, error_steps_contract=True) if stated else ""
    point = _equilibrium(model, loop, evidence, ledger, distance) if claim == "stable" else None
    text = (narrower or proved_text(model.form, claim)) + history_text(model.form)
    return located(Finding("proved", text), point and point.typed(model.form))


def rests_at_zero(loop: Loop) -> bool:
    return loop.parts.form.rests_at_zero(loop.parts.box, loop.parts.whole)


def has_constant_data(form: Dynamics) -> bool:
    kernels = (term.read for term in form.terms if isinstance(term.read, Kernel))
    return form.is_steady and not any("t" in kernel.names() for kernel in kernels)


def _equilibrium(
    model: Model[Dynamics], loop: Loop, evidence: Evidence, ledger: Ledger, distance: Distance
) -> Point | None:
    """Shows that there is one, and encloses it if the evidence says where to look."""
    parts, form = loop.parts, loop.parts.form
    if rests_at_zero(loop):
        return Point.origin(form.size)
    if "equilibrium" in evidence:
        return equilibrium(model, evidence.part("equilibrium"), ledger)
    demand(
        has_constant_data(form),
        "the field depends on t and 0 is not an equilibrium; try the claim `contracting`",
    )
    if "near" not in evidence:
        return None
    guess = Point(tuple(evidence.numbers("near", form.size)), Fraction(0))
    radius = distance(SteadyField(form, parts.box, parts.whole).values(guess.middle, rounded=True).magnitude)
    return None if radius is None else Point(guess.centre, round_up(radius))
