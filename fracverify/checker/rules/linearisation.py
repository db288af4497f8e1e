"""`locally-stable`, proved or refuted by the characteristic roots of the linearisation.

The field is smooth at the equilibrium and free of t. The delays are constant, distributed or neutral, or
there are periodic restarts. The proofs are in docs/rules/roots.md.
"""

import dataclasses
from typing import Any

from fracverify.checker import features
from fracverify.checker.equilibria.choice import require_chosen
from fracverify.checker.equilibria.linearisation import LINEARISED_FEATURES, linearisation
from fracverify.checker.equilibria.points import equilibrium, located
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.sentences import PROVED
from fracverify.checker.spectra.wording import described, figures_of, require_decided
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_LINKS = " The lower derivatives that occur must start small too."
_FAR_STEPS = " An implicit step may also have far solutions, which this leaves out."


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    point = equilibrium(model, evidence, ledger)
    choice, linear = require_chosen(model, point), linearisation(model, claim, point)
    spectrum = linear.spectrum
    require_decided(spectrum)
    demand(
        spectrum.side != "edge" or linear.is_exact,
        f"the linearisation at {point} is marginal, so the higher terms decide",
    )
    if spectrum.side == "outside":
        has_far_steps = model.form.time == "discrete" and not linear.is_exact
        # The field is smooth where this claim looks, so nothing is said of jumps elsewhere.
        text = PROVED[claim] + _FAR_STEPS * has_far_steps + _LINKS * bool(model.form.auxiliary)
        finding = located(Finding("proved", text), point.typed(model.form))
    else:
        failure = "is unstable" if spectrum.side == "inside" else "does not attract all starts near it"
        finding = located(Finding("refuted", ""), point.typed(model.form))
        finding = dataclasses.replace(finding, statement=f"{finding.statement.strip()} It {failure}.")
    statement = f"{finding.statement}{choice} {described(spectrum)}"
    return Finding(finding.verdict, statement, figures={**finding.figures, **figures_of(spectrum)})


RULE = Rule(
    Basis("linearisation", 1, "a written proof in docs/rules/roots.md"),
    Dynamics,
    frozenset({"locally-stable"}),
    LINEARISED_FEATURES | features.SWITCHING,
    apply,
    refutes_throughout=True,
)
