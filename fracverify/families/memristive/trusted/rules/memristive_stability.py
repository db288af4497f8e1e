"""A memristive network has one equilibrium, and every solution converges to it exponentially.

V = max |x_i - x*_i|/p_i obeys D V <= -c V + b V(gamma), where a jump counts as its size over the distance
from x* to its threshold. It needs c > b, everywhere or inside a box that traps every solution.
The proof is ours, and is in docs/rules/memristive.md.
"""

from fractions import Fraction
from typing import Any

from fracverify.checker.envelope import Envelope
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Finding, Ledger, Rule
from fracverify.checker.sentences import scope_text
from fracverify.exact.balls import to_fraction
from fracverify.exact.numbers import round_up, sqrt_up
from fracverify.families.memristive.trusted import COVERS, basis
from fracverify.families.memristive.trusted.convergence import convergence
from fracverify.families.memristive.trusted.equilibria import as_figure, in_words
from fracverify.families.memristive.trusted.field import enclosed, largest
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def _apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    network = enclosed(model)
    found = convergence(network.field, network.longest, evidence, ledger)
    figures: dict[str, Any] = {"rest_point": as_figure(found.equilibrium)}
    where = f"{' for each value of the ranges' * bool(model.ranges)}: {in_words(found.equilibrium)}."
    if claim == "rest-point":
        return Finding("proved", f"There is exactly one equilibrium{where}", None, figures)
    middle = map(to_fraction, found.equilibrium.middle)
    figures |= {"equilibrium": list(middle), "equilibrium_within": largest(found.equilibrium.radius)}
    if found.deviation_factor is not None:
        figures["deviation_factor"] = found.deviation_factor
    statement = (
        f"Solutions exist for all time, and each converges exponentially to the one equilibrium{where}"
    )
    gain = round_up(found.gain * sqrt_up(Fraction(model.form.size)))
    return Finding("proved", statement + scope_text(model.form), Envelope(gain, found.rate), figures)


RULE = Rule(
    basis("stability", "switched-gains"), Dynamics, frozenset({"stable", "rest-point"}), COVERS, _apply
)
