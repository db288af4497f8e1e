"""A refutation by a singular time, or by the linear activation."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof

_REASONS = {
    "linear": r"Each entry of the residual solves $\dot{e} = -\gamma e$, so it is $e(0) \exp(-\gamma t)$.",
    "singular": (
        "At the time in the statement, the resultant of the characteristic polynomials of $A$ and $B$ is "
        "exactly 0. "
        "Apply Lemma @@shared-eigenvalue."
    ),
    "crossing": (
        "Between the two times in the statement the entries are continuous. A factor of the resultant of the "
        "characteristic polynomials of $A$ and $B$ has opposite signs at those times. Apply Lemma "
        "@@shared-eigenvalue."
    ),
}


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    proof.say(_REASONS[outcome.evidence["because"]])
    proof.printed.update(outcome.conditions)
