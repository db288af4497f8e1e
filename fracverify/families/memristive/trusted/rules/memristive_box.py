"""A memristive network's activation saturates, so a box is invariant and draws in every solution.

With R_i the largest size of the weighted terms and I the input, |x_i' + d_i x_i - I_i| <= R_i, so the box is
(I - R)/d .. (I + R)/d. It needs d > 0. Solutions exist by the Kakutani-Fan theorem.
The proof is ours, and is in docs/rules/memristive.md.
"""

from fractions import Fraction

from fracverify.checker.envelope import Envelope
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Finding, Ledger, Rule
from fracverify.exact.balls import to_fraction
from fracverify.exact.numbers import round_down, sqrt_up
from fracverify.families.memristive.trusted import COVERS, basis
from fracverify.families.memristive.trusted.equilibria import as_figure
from fracverify.families.memristive.trusted.field import enclosed, least
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def _apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    field = enclosed(model).field
    box, rate = field.box, least(field.decay.lo)
    ledger.require("Every neuron decays", "d > 0", rate, ">", 0)
    radius = sqrt_up(to_fraction((box.magnitude**2).sum()))
    return Finding(
        "proved",
        "A solution exists for all time from every start. The box is invariant, and every solution "
        "approaches it, however the weights switch.",
        Envelope(gain=Fraction(1), rate=round_down(rate), radius=radius),
        {"box": as_figure(box)},
    )


RULE = Rule(basis("box", "the-box"), Dynamics, frozenset({"bounded"}), COVERS, _apply)
