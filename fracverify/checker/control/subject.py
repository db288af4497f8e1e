"""Which error a claim is about, and what is known of the states that drive it."""

import dataclasses
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.control.forcing import ForcedField
from fracverify.checker.enclosures import Enclosures
from fracverify.checker.error_system import ErrorSystem, derived_system, error_system, moving_names
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_real_parts
from fracverify.checker.network.field import Field
from fracverify.checker.network.weighted import max_norm
from fracverify.checker.rule import Ledger, demand
from fracverify.checker.switches import has_signs, switches_of
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import REAL_LINE, Interval, at_least
from fracverify.expressions.normal import normal
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Number, total
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.controller import with_constant_amplification_absorbed
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.recognition import recognise
from fracverify.models.terms import Combination

_GAINS_UP_TO = 600


@dataclass(frozen=True)
class Subject:
    system: ErrorSystem
    field: ForcedField
    is_stated: bool
    """Otherwise the error is the state minus the system's centre."""
    gains: dict[int, Fraction]
    """The states that never fall below their start, each with the least start that the proof allows."""
    box: list[Fraction]
    """If present, a bound on each drive that holds for ever if it holds on the history."""


def subject_of(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Subject:
    form, box = model.form, list[Fraction]()
    is_stated = CLAIMS[claim].error is Error.STATED and (form.error is not None or claim != "settles")
    if is_stated:
        system, gains = error_system(model), rising_states(model)
        centre = [gains.get(j, Fraction(0)) for j in range(form.size)]
        box = _drive_box(model, evidence.part("drive"), ledger) if "drive" in evidence else []
    else:
        system, gains = whole_state(model), {}
        centre = evidence.numbers("centre", form.size) if "centre" in evidence else []

    def built() -> Subject:
        require_real_parts(Enclosures(model, form))
        shifted = dataclasses.replace(system, centre=tuple(map(Number, centre))) if any(centre) else system
        limits = {name: Interval(-size, size) for name, size in zip(system.drive_names, box, strict=False)}
        names = dict(zip(system.drives, system.drive_names, strict=True))
        limits |= {names[j]: at_least(0) for j in gains}
        return Subject(shifted, ForcedField(model, shifted, limits), is_stated, gains, box)

    return model.derived((Subject, is_stated, tuple(centre), tuple(box)), built)


def whole_state(model: Model[Dynamics]) -> ErrorSystem:
    form = dataclasses.replace(model.form, error=Matrix.identity(model.form.size))
    return model.derived(whole_state, lambda: derived_system(with_constant_amplification_absorbed(form)))


def rising_states(model: Model[Dynamics]) -> dict[int, Fraction]:
    """Adaptive gains: drives that the error feeds, and whose right side is never negative."""

    def found() -> dict[int, Fraction]:
        system, form = error_system(model), model.form
        if form.impulses or form.classes or system.drive_is_closed or form.size > _GAINS_UP_TO:
            return {}
        parts, starts = Enclosures(model, form), {}
        held = {*form.linear.nonzero_rows(), *(system.drives[j] for j in _in_the_error(system))}
        for j in (j for j in system.drives if j not in held and "t" not in form.initial[j].names):
            entry = normal(system.right_sides[j], moving_names(system.right_sides[j]))
            box = parts.box | {name: REAL_LINE for name in entry.names if "#" in name}
            if (
                any(name.startswith("#") for name in entry.names)
                and value_range(entry, box, parts.whole).lo >= 0
            ):
                starts[j] = value_range(form.initial[j], model.ranges).lower
        return starts

    return model.derived(rising_states, found)


def drive_field(model: Model[Dynamics], *, saturated: bool) -> Field:
    """Of the drive as a model of its own."""
    system = error_system(model)
    demand(system.drive_is_closed and bool(system.drives), "the drive has no equation of its own")
    demand(model.form.impulses is None, "the drive is bounded only where there are no impulses")
    inputs = tuple(system.form.input[j] for j in system.drives)
    form = dataclasses.replace(system.drive_increments, input=inputs)
    if form.time == "continuous" and has_signs(form):
        free = switches_of(model.with_form(form)).free
        return Field(free, with_constant_amplification_absorbed(free.form), saturated=saturated)
    if form.remainder and form.linear.is_zero and not (form.terms or form.behaviour):
        # Only as a factor of its row is an amplification harmless to the max norm.
        rows = tuple(total([*row]) for row in zip(form.remainder, inputs, strict=True))
        typed = Combination(Matrix.identity(form.size), rows)
        if (found := recognise(dataclasses.replace(form, typed=typed), model.ranges)).amplification:
            form = found
    return Field(model, form, saturated=saturated)


def _in_the_error(system: ErrorSystem) -> list[int]:
    return system.error.take(columns=system.drives).nonzero_columns()


def _drive_box(model: Model[Dynamics], evidence: Evidence, ledger: Ledger) -> list[Fraction]:
    """Each neuron of the drive decays by more than it receives, on the edge of this box and beyond it."""
    field = drive_field(model, saturated=evidence.flag("saturated"))
    field.timing.require_plain()
    witness, level = max_norm(field, Error.STATE, evidence, Ledger()), evidence.number("level")
    ledger.require("the drive approaches a box", "b < c", witness.inequality.b, "<", witness.inequality.c)
    demand(not witness.inequality.sigma, "the drive has no invariant box")
    ledger.require("the box holds the least one", "R < level", witness.floor, "<", level)
    return [level * to_fraction(weight) for weight in evidence.positive("p", field.size)]
