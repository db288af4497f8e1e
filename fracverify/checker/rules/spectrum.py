"""The claims of a model whose error obeys a linear equation, from its characteristic roots.

With one order and no delays, D x = A x is stable in continuous time exactly if |arg(lambda)| > order pi/2 for
each eigenvalue (Matignon, 1996). docs/rules/spectra.md has the rest of that case, and docs/rules/roots.md
has delays and periodic restarts.
"""

from typing import Any

from fracverify.checker.equilibria.linearisation import LINEARISED_FEATURES, linearisation
from fracverify.checker.equilibria.points import PROOF, Point, equilibrium, located
from fracverify.checker.equilibria.steady import steady_field
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_lasting_drive
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.sentences import history_text, proved_text
from fracverify.checker.spectra.wording import described, figures_of, require_decided
from fracverify.expressions.ranges import value_range
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_REFUTED = {
    "inside": "Some solutions grow apart exponentially.",
    "edge": "Some solutions never converge to each other.",
}
_REFUTED_ERROR = {
    "inside": "From some starts the synchronization error grows exponentially.",
    "edge": "From some starts the synchronization error does not tend to 0.",
}


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    linear, field, stated = linearisation(model, claim), steady_field(model), claim == "synchronizes"
    field.require_real(Point.origin(field.size).box)
    spectrum = linear.spectrum
    require_decided(spectrum)
    found, figures = described(spectrum), figures_of(spectrum)
    if spectrum.side == "outside":
        point = (
            equilibrium(model, evidence.part("equilibrium"), ledger) if "equilibrium" in evidence else None
        )
        _require_fitting_input(model, claim, point)
        narrower = require_lasting_drive(model, error_steps_contract=True) if stated else ""
        caveats = history_text(model.form) + " No radius is computed." * (claim == "bounded")
        finding = Finding(
            "proved", f"{narrower or proved_text(model.form, claim)}{caveats} {found}", figures=figures
        )
        return located(finding, point.typed(model.form) if point and claim == "stable" else None)
    demand(not model.form.region, "the solutions that do not converge may miss the region")
    demand(spectrum.side == "inside" or claim != "bounded", "a root on the edge need not make solutions grow")
    if stated and not field.is_affine:
        demand(not require_lasting_drive(model, error_steps_contract=False), "the drive may have no solution")
    return Finding(
        "refuted", f"{(_REFUTED_ERROR if stated else _REFUTED)[spectrum.side]} {found}", figures=figures
    )


def _require_fitting_input(model: Model[Dynamics], claim: str, point: Point | None) -> None:
    form, field = model.form, steady_field(model)
    demand(claim != "almost-periodic", "characteristic roots can only refute `almost-periodic`")
    if claim == "stable":
        demand(form.is_autonomous, "the input depends on t; try the claim `contracting`")
        if form.impulses and point is None:
            equilibrium(model, Evidence({"point": [0] * form.size, "within": 0}), Ledger())
    if claim == "bounded":
        added = (
            value_range(entry, field.box, field.whole)
            for entry in (form.impulses.add if form.impulses else ())
        )
        demand(all(span.is_finite for span in added), "what the impulses add is not proved to be bounded")
        # This raises Unbounded unless the input is bounded.
        field.values(Point.origin(form.size).box)


RULE = Rule(
    Basis("spectrum", 1, PROOF),
    Dynamics,
    frozenset({"bounded", "stable", "contracting", "synchronizes", "almost-periodic"}),
    LINEARISED_FEATURES - {"amplification"},
    apply,
    refutes_throughout=True,
)
