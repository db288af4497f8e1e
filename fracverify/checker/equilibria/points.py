"""Equilibria: constant solutions, which every impulse fixes."""

import dataclasses
import functools
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from fracverify.checker import features
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Finding, Ledger, demand
from fracverify.checker.sentences import upper_bound_text
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, minus_identity
from fracverify.exact.numbers import decimal_text
from fracverify.expressions.ranges import value_range
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

if TYPE_CHECKING:
    from fracverify.checker.equilibria.steady import SteadyField

PROOF = "a written proof in docs/rules/spectra.md"
FIELD_FEATURES = (
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.STATED_ERROR
    | {"lyapunov"}
)
EQUILIBRIUM_FEATURES = (
    FIELD_FEATURES | features.DELAYS | features.KERNELS | features.NEUTRAL | {"auxiliary", "impulses.add"}
)


@dataclass(frozen=True)
class Point:
    """Within `radius` of `centre`, in each entry."""

    centre: tuple[Fraction, ...]
    radius: Fraction
    radii: tuple[Fraction, ...] = ()
    """One for each entry, if they differ. None is above `radius`."""

    @staticmethod
    def origin(size: int) -> "Point":
        return Point((Fraction(0),) * size, Fraction(0))

    @functools.cached_property
    def box(self) -> list[Interval]:
        pairs = zip(self.centre, self.radii or (self.radius,) * len(self.centre), strict=True)
        return [Interval(entry - radius, entry + radius) for entry, radius in pairs]

    @property
    def middle(self) -> list[Interval]:
        return [Interval.point(entry) for entry in self.centre]

    @property
    def vicinity(self) -> str:
        """What must stand before the centre, unless its printed digits are those of the point."""
        is_sharp = any(abs(entry) >= self.radius * 10**6 for entry in self.centre)
        return "" if is_sharp else f"within {upper_bound_text(self.radius)} of "

    def typed(self, form: Dynamics) -> "Point":
        """Without the links of a chain, which rest at 0."""
        return Point(self.centre[: form.size - form.auxiliary], self.radius)

    def is_apart_from(self, other: "Point") -> bool:
        return any(own.hi < its.lo or its.hi < own.lo for own, its in zip(self.box, other.box, strict=True))

    def __str__(self) -> str:
        shown = [decimal_text(entry) for entry in self.centre[:6]] + ["..."] * (len(self.centre) > 6)
        return shown[0] if len(shown) == 1 else f"({', '.join(shown)})"


def equilibrium(model: Model[Dynamics], evidence: Evidence, ledger: Ledger) -> Point:
    """Holds a constant solution of the model."""
    from fracverify.checker.equilibria.steady import steady_field

    field = steady_field(model)
    point = _read(evidence, field.size)
    _require_equilibrium(field, point, list(range(field.size)), point.box, ledger)
    return point


def trapped(model: Model[Dynamics], evidence: Evidence) -> Point:
    """Holds at least one constant solution, as the field points inwards on each face (Poincaré, Miranda)."""
    from fracverify.checker.enclosures import may_jump
    from fracverify.checker.equilibria.steady import steady_field

    field, form = steady_field(model), model.form
    demand(form.is_steady and not form.impulses, "a trap needs a steady field and no impulses")
    demand(not may_jump(form) and not form.distributed, "a trap needs a field that is proved continuous")
    point = _read(evidence, field.size)
    demand(bool(point.radii), "a trap needs its `radii`")
    field.require_real(point.box)
    for i, span in enumerate(point.box):
        low, high = (
            field.values(_placed(point.box, [i], [Interval(end, end)])) for end in (span.lo, span.hi)
        )
        demand(low.lo[i] >= 0 >= high.hi[i], "the field does not point into the box")
    return point


def drive_equilibrium(model: Model[Dynamics], evidence: Evidence, ledger: Ledger) -> Point:
    """Holds a constant solution of the drive, which no response may act on."""
    from fracverify.checker.error_system import error_system

    system = error_system(model)
    demand(system.drive_is_closed, "the response acts on the drive")
    point = _read(evidence, len(system.drives))
    from fracverify.checker.equilibria.steady import steady_field

    _require_equilibrium(steady_field(model), point, system.drives, synchronized(model, point), ledger)
    return point


def response_equilibrium(model: Model[Dynamics], drive: Point, evidence: Evidence, ledger: Ledger) -> Point:
    """Holds a constant solution of the response, while the drive rests in its box."""
    from fracverify.checker.error_system import error_system

    responses = error_system(model).responses
    point = _read(evidence, len(responses))
    state = _placed(synchronized(model, drive), responses, point.box)
    from fracverify.checker.equilibria.steady import steady_field

    _require_equilibrium(steady_field(model), point, responses, state, ledger)
    return point


def synchronized(model: Model[Dynamics], drive: Point) -> list[Interval]:
    """All the states, where the drive is in its box and the error is 0."""
    from fracverify.checker.equilibria.steady import intervals, steady_field
    from fracverify.checker.error_system import error_system

    return intervals(steady_field(model).enclose(error_system(model).along_drives) @ Bounds.of(drive.box))


def located(finding: Finding, point: Point | None) -> Finding:
    """The finding, with where its equilibrium is."""
    if point is None:
        return finding
    where = f" The equilibrium is {point.vicinity or 'at '}{point}."
    figures = {"equilibrium": list(point.centre), "equilibrium_within": point.radius}
    return dataclasses.replace(
        finding, statement=finding.statement + where, figures={**finding.figures, **figures}
    )


def _read(evidence: Evidence, size: int) -> Point:
    point = Point(tuple(evidence.numbers("point", size)), evidence.number("within"))
    demand(point.radius >= 0, "a radius is below 0")
    if "radii" in evidence:
        point = dataclasses.replace(point, radii=tuple(evidence.numbers("radii", size)))
        demand(0 < min(point.radii) <= max(point.radii) <= point.radius, "the radii do not fit `within`")
    return point


def _placed(state: list[Interval], rows: list[int], values: list[Interval]) -> list[Interval]:
    given = dict(zip(rows, values, strict=True))
    return [given.get(i, span) for i, span in enumerate(state)]


def _require_equilibrium(
    field: "SteadyField", point: Point, rows: list[int], state: list[Interval], ledger: Ledger
) -> None:
    """The states in `rows` rest somewhere in the point's box, for each value of the others in `state`."""
    form = field.form
    field.require_real(state)
    demand(
        point == Point.origin(len(rows)) or not any("t" in each.weights.names for each in form.neutral),
        "a neutral weight that depends on t moves a constant state",
    )
    at_centre = field.values(_placed(state, rows, point.middle), rounded=point.radius > 0)
    at_centre = at_centre[rows]
    from fracverify.checker.equilibria.steady import vanishes
    from fracverify.checker.equilibria.zeros import krawczyk, require_zero

    if point.radius == 0:
        demand(vanishes(at_centre), f"the field is not proved to vanish at {point}")
    elif point.radii:
        demand(form.is_steady and len(rows) == form.size, "radii are only for all states of a steady field")
        images = zip(state, krawczyk(field, state), strict=True)
        demand(
            all(span.lo < image.lo and image.hi < span.hi for span, image in images),
            "Krawczyk's operator does not map the box into itself",
        )
    else:
        demand(form.is_steady, "a zero of a field that depends on t may move")
        slopes = field.slopes(state, rounded=True)
        require_zero(
            at_centre, Bounds(slopes.lo[rows][:, rows], slopes.hi[rows][:, rows]), point.radius, ledger
        )
    if (impulses := form.impulses) is not None:
        demand(not impulses.formulas, "the impulses are not proved to fix the equilibrium")
        jump = minus_identity(field.enclose(impulses.gain)) @ Bounds.of(state)
        if impulses.add:
            jump += Bounds.of(value_range(entry, field.box, field.whole) for entry in impulses.add)
        demand(vanishes(jump[rows]), "the impulses move the equilibrium")
