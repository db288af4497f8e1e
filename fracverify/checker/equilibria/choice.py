"""Which equilibrium `locally-stable` is about, and whether one lies in the region."""

import contextlib
from fractions import Fraction

from fracverify.checker.equilibria.points import Point, equilibrium
from fracverify.checker.equilibria.steady import steady_field
from fracverify.checker.equilibria.zeros import tightened
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.errors import InputError
from fracverify.exact.intervals import Interval, Unbounded
from fracverify.exact.numbers import round_down, sqrt_up
from fracverify.expressions.conditions import Truth, conjunction, truth
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_TINY = Fraction(1, 10**100)


def require_chosen(model: Model[Dynamics], point: Point) -> str:
    """The equilibrium in the box is the one that the model asks about. Returns any words on the choice.

    That no other is nearer to the key `equilibrium` is not proved. Only a plainly nearer one is refused.
    """
    wanted, origin = requested_point(model), Point.origin(model.form.size)
    held, is_inside = point.box, in_region(model, point.box)
    if is_inside is None and point.radius:
        # A wide box may reach into the region though its equilibrium does not.
        held = list(tightened(steady_field(model), held))
        is_inside = in_region(model, held)
    demand(is_inside is not False, f"the equilibrium {point} is outside the region")
    if wanted is None:
        is_elsewhere = any(0 not in span for span in point.box) and in_region(model, origin.box) is not False
        demand(
            not (is_elsewhere and holds_equilibrium(model, origin)),
            "without the key `equilibrium`, the claim is about the origin",
        )
        return ""
    gap = max(abs(span.middle - its) - span.radius for span, its in zip(held, wanted.centre, strict=True))
    if gap <= 0:
        return ""
    inner = round_down(gap / sqrt_up(Fraction(model.form.size)) * Fraction(9, 10))
    for radius in (Fraction(0), inner / 16, inner / 4, inner):
        box = Point(wanted.centre, radius)
        is_nearer = in_region(model, box.box) and holds_equilibrium(model, box)
        demand(not is_nearer, f"another equilibrium is nearer to {wanted} than {point} is")
    return f" Of those that were found, it is the nearest to {wanted}."


def requested_point(model: Model[Dynamics]) -> Point | None:
    form = model.form
    given = [value_range(entry, model.ranges).middle for entry in form.equilibrium]
    return Point((*given, *[Fraction(0)] * (form.size - len(given))), Fraction(0)) if given else None


def holds_equilibrium(model: Model[Dynamics], point: Point) -> bool:
    """True is always right."""
    with contextlib.suppress(Rejected, Undefined, Unbounded, InputError):
        equilibrium(model, Evidence({"point": point.centre, "within": point.radius}), Ledger())
        return True
    return False


def in_region(model: Model[Dynamics], state: list[Interval]) -> Truth:
    box = {**model.ranges, **dict(zip(model.form.states, state, strict=True))}
    return conjunction(*(truth(condition, box) for condition in model.form.region))


def require_nearby_starts(model: Model[Dynamics], point: Point) -> None:
    """A thin region, such as y == 0, may hold only starts that converge. A corner spans the space."""
    corners = (Interval(Fraction(0), _TINY), Interval(-_TINY, Fraction(0)))
    demand(
        any(in_region(model, [span + corner for span in point.box]) for corner in corners),
        "the region is not proved to hold the equilibrium and a corner of the starts next to it",
    )
