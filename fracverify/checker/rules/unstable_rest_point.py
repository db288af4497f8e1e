"""Near an unstable equilibrium no bound of the form gain * |e(0)| holds.

The field is smooth there and free of t, and its Jacobian has an eigenvalue inside the unstable set. The
proof is in docs/rules/spectra.md.
"""

from fractions import Fraction
from typing import Any

from fracverify.checker.equilibria.points import (
    FIELD_FEATURES,
    PROOF,
    Point,
    drive_equilibrium,
    equilibrium,
    figures_of,
    linearised,
)
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.spectra.wording import described, require_decided
from fracverify.exact.intervals import Interval
from fracverify.expressions.conditions import truth
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_CORNER = Interval(Fraction(0), Fraction(1, 10**100))


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    point = (drive_equilibrium if claim == "synchronizes" else equilibrium)(model, evidence, ledger)
    if model.form.region:
        _require_subject_of_region(model, claim, point)
    spectrum = linearised(model, claim, point)
    require_decided(spectrum)
    demand(spectrum.side == "inside", "no eigenvalue of the Jacobian lies strictly inside the unstable set")
    where = " for the response" if claim == "synchronizes" else ""
    return Finding(
        "refuted",
        f"The equilibrium {point} is unstable{where}. {described(spectrum, model.form)}",
        figures={
            "rest_points": [{"point": list(point.centre), "within": point.radius}],
            **figures_of(spectrum),
        },
    )


def _require_subject_of_region(model: Model[Dynamics], claim: str, point: Point) -> None:
    """A region makes the claim local, and another equilibrium in it may well be stable."""
    origin = point == Point.origin(model.form.size)
    demand(claim == "stable" and origin, "with a region, only the stability of the origin can be refuted")
    # A thin region, such as y == 0, may hold only starts that converge.
    box = {**model.ranges, **dict.fromkeys(model.form.states, _CORNER)}
    demand(
        all(truth(condition, box) for condition in model.form.region),
        "the region is not proved to hold the origin and the small positive starts",
    )


RULE = Rule(
    Basis("unstable rest point", 1, PROOF),
    Dynamics,
    frozenset(("stable", "contracting", "synchronizes")),
    FIELD_FEATURES | {"region"},
    apply,
    refutes_throughout=True,
)
