"""A right side F(x, s) that jumps with signs s_m = sign(g_m(x)): memristive weights, or steps.

Let x* be an equilibrium with g_m(x*) != 0. Then s_m - s*_m = theta (g_m(x) - g_m(x*)) for some theta from 0
to 2/|g_m(x*)|. So x - x* obeys the error equation of the continuous field F(x, s) + sum_m k_m g_m(x), where
s and k_m = theta dF/ds_m(x*) vary in time within known ranges. The network rule decides that field: it uses
a range only through its enclosure at each moment. A surface may pass through x* if F(x*, s) does not depend
on its sign. The proof is ours, and is in docs/rules/switching.md.
"""

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker import features
from fracverify.checker.decay.timing import domain
from fracverify.checker.equilibria.points import Point, equilibrium, located
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_continuous_steps
from fracverify.checker.features import require_features
from fracverify.checker.network.claims import rests_at_zero
from fracverify.checker.network.field import field_of
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules import network
from fracverify.checker.sentences import proved_text
from fracverify.checker.switches import switches_of
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import slope_range, value_range
from fracverify.expressions.summands import scaled, summands
from fracverify.expressions.tree import Expr, Name, number, substitute, total
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


@dataclass(frozen=True)
class Crossing:
    """A row's slope in a sign, whose surface is at least `gap` from 0 at the equilibrium."""

    row: int
    sign: str
    jump: Interval
    gap: Fraction

    @property
    def gain(self) -> Interval:
        """The range of k."""
        span = (self.jump * Interval.point(2 / self.gap)).hull(ZERO)
        return Interval(round_down(span.lower, 9), round_up(span.upper, 9))


def continuous_model(
    model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger
) -> tuple[Model[Dynamics], str, Point | None]:
    """The model and the claim that the network rule is to prove, and the equilibrium."""
    switches = switches_of(model)
    require_continuous_steps(model.with_form(switches.form))
    if claim == "bounded":
        return switches.free, claim, None
    if "equilibrium" not in evidence:
        demand(
            rests_at_zero(field_of(switches.free)), "0 is not an equilibrium on every side of the switches"
        )
        return switches.free, claim, Point.origin(model.form.size)
    point, found = crossings(model, evidence, ledger)
    rows, ranges = [[row] for row in switches.rows], dict(switches.sides)
    for each in found:
        ranges[label := f"{each.sign} in row {each.row + 1}"] = each.gain
        rows[each.row].append(Name(label) * switches.surfaces[each.sign])
    return switches.model_with([*map(total, rows)], ranges), "contracting", point


def crossings(model: Model[Dynamics], evidence: Evidence, ledger: Ledger) -> tuple[Point, list[Crossing]]:
    """The equilibrium, and each sign that can move the right side there."""
    demand(not model.form.classes, "the equilibrium depends on the member of the class")
    switches, part = switches_of(model), evidence.part("equilibrium")
    point = Point(tuple(part.numbers("point", model.form.size)), part.number("within"))
    demand(point.radius >= 0, "a radius is below 0")
    box, whole = _around(model, point)
    gaps = {name: value_range(surface, box, whole) for name, surface in switches.surfaces.items()}
    sides = {name: number(1 if gap.lo > 0 else -1) for name, gap in gaps.items() if 0 not in gap}
    open_sides = {name: span for name, span in switches.sides.items() if name not in sides}
    equilibrium(
        switches.model_with([substitute(row, sides) for row in switches.rows], open_sides), part, ledger
    )
    found = []
    for i, row in enumerate(switches.rows):
        for name, jump in _jumps(row, box | switches.sides, whole, switches.sides).items():
            surface, gap = switches.surfaces[name], gaps[name]
            demand(
                name in sides, f"the equilibrium may lie where {to_text(surface)} = 0, and the field jumps"
            )
            demand(jump.is_finite, "a jump has no bound")
            found.append(Crossing(i, name, jump, gap.lower if gap.lo > 0 else -gap.upper))
    return point, found


def _around(model: Model[Dynamics], point: Point) -> tuple[dict[str, Interval], frozenset[str]]:
    """Every time, and the equilibrium's box for the states and their past."""
    form, (box, whole) = switches_of(model).form, domain(model, model.form)
    box |= zip(form.states, point.box, strict=True)
    box |= {past.name: box[form.states[past.state]] for past in form.delayed}
    return box, whole.difference(form.states)


def _jumps(
    row: Expr, box: dict[str, Interval], whole: frozenset[str], signs: Collection[str]
) -> dict[str, Interval]:
    """The row's slope in each sign, where that is not 0."""
    found: dict[str, Interval] = {}
    for part, factor in summands(row, signs).items():
        for name in sorted(part.names.intersection(signs)):
            found[name] = found.get(name, ZERO) + slope_range(scaled(factor, part), name, box, whole)
    return {name: jump for name, jump in found.items() if jump != ZERO}


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    continuous, its_claim, point = continuous_model(model, claim, evidence, ledger)
    require_features(continuous.form.features(), network.RULE.covers, "network rule")
    ledger.trust(network.RULE.basis)
    envelope = network.apply(continuous, its_claim, evidence.part("network"), ledger).envelope
    if envelope is None:
        raise Rejected("with switches, a lag must leave the start behind fast enough for an envelope")
    demand(
        envelope.one_start_within is None,
        "an amplification that varies is covered only where the equilibrium is 0",
    )
    return located(Finding("proved", proved_text(switches_of(model).form, claim), envelope), point)


RULE = Rule(
    Basis("switching", 1, "a written proof in docs/rules/switching.md"),
    Dynamics,
    frozenset({"bounded", "stable"}),
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | features.CLASSES
    | {
        "impulses.add",
        "error",
        "region",
        "terms.switching",
        "terms.switching.outer",
        "terms.switching.threshold",
    },
    apply,
)
