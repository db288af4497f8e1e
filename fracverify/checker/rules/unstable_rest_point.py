"""Starts as near as one likes to an unstable equilibrium leave a fixed ball around it.

The field is smooth there and free of t, and its linearisation has an unstable root. The proof is in
docs/rules/roots.md.
"""

from typing import Any

from fracverify.checker.equilibria.choice import require_nearby_starts
from fracverify.checker.equilibria.linearisation import LINEARISED_FEATURES, linearisation
from fracverify.checker.equilibria.points import PROOF, drive_equilibrium, equilibrium
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.spectra.wording import described, figures_of, require_decided
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    point = (drive_equilibrium if claim == "synchronizes" else equilibrium)(model, evidence, ledger)
    if model.form.region:
        demand(claim == "stable", "with a region, an unstable equilibrium refutes only `stable`")
        require_nearby_starts(model, point)
    linear = linearisation(model, claim, point)
    spectrum = linear.spectrum_with(uncut=model.ranges) if evidence.flag("uncut") else linear.spectrum
    require_decided(spectrum)
    demand(spectrum.side == "inside", "the linearisation has no root strictly inside the unstable set")
    where = " for the response" if claim == "synchronizes" else ""
    return Finding(
        "refuted",
        f"The equilibrium {point.vicinity}{point} is unstable{where}. {described(spectrum)}",
        figures={
            "rest_points": [{"point": list(point.centre), "within": point.radius}],
            **figures_of(spectrum),
        },
    )


RULE = Rule(
    Basis("unstable rest point", 1, PROOF),
    Dynamics,
    frozenset(("stable", "contracting", "synchronizes")),
    LINEARISED_FEATURES,
    apply,
    refutes_throughout=True,
)
