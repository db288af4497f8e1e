"""The claims of a model whose field is affine, with no delays or impulses, from its eigenvalues.

In continuous time D x = A x is stable exactly if |arg(lambda)| > order pi/2 for each eigenvalue (Matignon,
1996). The discrete case, and several orders, are in docs/rules/spectra.md.
"""

from typing import Any

from fracverify.checker.equilibria.points import (
    FIELD_FEATURES,
    PROOF,
    Point,
    equilibrium,
    figures_of,
    linearised,
    located,
)
from fracverify.checker.equilibria.steady import steady_field
from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_lasting_drive
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.sentences import PROVED, proved_text
from fracverify.checker.spectra.wording import described, require_decided
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_CONVERGENCE = ("stable", "contracting", "synchronizes")
_REFUTED = {
    "inside": "Some solutions grow apart exponentially.",
    "edge": "Some solutions never converge to each other.",
}


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    field, stated = steady_field(model), claim == "synchronizes"
    demand(field.is_affine, "the field is not affine in the state, with constant factors")
    field.require_real(Point.origin(field.size).box)
    spectrum = linearised(
        model, claim, Point.origin(len(error_system(model).drives) if stated else field.size)
    )
    require_decided(spectrum)
    found, figures = described(spectrum, model.form), figures_of(spectrum)
    if spectrum.side == "outside":
        demand(claim in _CONVERGENCE, f"eigenvalues give no envelope, which `{claim}` needs")
        steady = claim != "stable" or model.form.is_autonomous
        demand(steady, "the input depends on t; try the claim `contracting`")
        narrower = require_lasting_drive(model, error_steps_contract=True) if stated else ""
        point = (
            equilibrium(model, evidence.part("equilibrium"), ledger) if "equilibrium" in evidence else None
        )
        finding = Finding("proved", f"{narrower or proved_text(model.form, claim)} {found}", figures=figures)
        return located(finding, point if claim == "stable" else None)
    demand(not model.form.region, "the solutions that do not converge may miss the region")
    demand(
        spectrum.side == "inside" or claim != "bounded",
        "an eigenvalue on the edge need not make solutions grow",
    )
    return Finding("refuted", f"{_REFUTED[spectrum.side]} {found}", figures=figures)


RULE = Rule(
    Basis("spectrum", 1, PROOF),
    Dynamics,
    frozenset(PROVED) - {"locally-stable"},
    (FIELD_FEATURES - {"amplification", "behaviour"}) | {"region"},
    apply,
    refutes_throughout=True,
)
