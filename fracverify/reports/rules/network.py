"""A proof by a norm and an envelope rule."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.network.claims import adds, rests_at_zero
from fracverify.checker.network.field import Field
from fracverify.checker.rules.network import field_for
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.model import Model
from fracverify.reports import decays, norms
from fracverify.reports.proofs import Proof

_ALMOST_PERIODIC = (
    "Solutions that start ever earlier stay in one bounded set, and by this estimate converge to a "
    "solution on the whole axis. The same estimate bounds its shifts by those of the data, so it is "
    "almost periodic. Its past acts like a start that is farther away, by the offset in the statement."
)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    claim, evidence = outcome.claim, Evidence(outcome.evidence)
    field, error = (
        field_for(model.about(claim), claim, saturated=evidence.flag("saturated")),
        CLAIMS[claim].error,
    )
    norms.error_system(proof, field, error.value, forced=error is Error.STATE)
    kicks = claim == "bounded" and adds(field)
    conclude(proof, field, error, outcome, kicks=kicks)
    if kicks:
        proof.say(
            "Each jump adds at most $h$ to $V$. That part of $V$ does not grow between impulses, and "
            r"from one to the next it shrinks by the factor $q$: this is $\mu$, times $E_c$ of the "
            "shortest gap in continuous time with one order and no lags. So it adds at most $h/(1 - q)$, "
            "where"
        )
    if claim == "almost-periodic":
        proof.is_outline = True
        proof.say(_ALMOST_PERIODIC)
    elif claim == "stable" and rests_at_zero(field):
        proof.say("The origin is an equilibrium. Any other would converge to it, so there is none.")
    elif claim == "stable" and "equilibrium" in evidence:
        proof.say(
            "The right side vanishes at the stated equilibrium. Any other would converge to it, so there "
            "is none."
        )
    elif claim == "stable":
        proof.say(
            "An equilibrium exists and is unique by the contraction principle: on constant states, the same "
            "estimates make the right side contract $V$ at the rate $c - b > 0$."
            + " So a point's distance from it is at most the right side there over $c - b$, both in the "
            "norm $V$, which locates it." * ("equilibrium" in outcome.figures)
        )
    elif error is Error.STATED:
        proof.say("The checker shows separately that the drive exists, for the starts in the statement.")


def conclude(proof: Proof, field: Field, error: Error, outcome: Outcome, *, kicks: bool = False) -> None:
    """From the error's equation to the envelope."""
    evidence = Evidence(outcome.evidence)
    witness = norms.inequality(proof, field, error, evidence.part("witness"))
    decay = decays.bound(proof, witness.inequality, witness.timing, evidence.part("decay"))
    norms.equivalence(proof, witness)
    if outcome.envelope is not None:
        radius = " + ".join(
            ["R"] * bool(witness.floor) + [r"\rho"] * bool(decay.radius) + ["h/(1 - q)"] * kicks
        )
        proof.say(
            "With @bound this gives the bound in the statement, whose gain is $C k_2/k_1$, rounded up."
            + f" Its radius is ${radius}$, divided by $k_1$." * bool(outcome.envelope.radius)
        )
