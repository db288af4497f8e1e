"""A proof by a norm and an envelope rule."""

from fractions import Fraction
from typing import Any

from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.network.claims import adds, rests_at_zero
from fracverify.checker.network.field import Field
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.network import field_for, witness_of
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.model import Model
from fracverify.reports import decays, norms
from fracverify.reports.equilibria import checked
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, equality
from fracverify.reports.values import symbol, up


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    claim, evidence, model = outcome.claim, Evidence(outcome.evidence), model.about(outcome.claim)
    field, error = field_for(model, claim, saturated=evidence.flag("saturated")), CLAIMS[claim].error
    if claim == "stable" and rests_at_zero(field):
        proof.say("The origin is an equilibrium.")
    elif claim == "stable" and "equilibrium" in evidence:
        checked(proof, model, evidence.part("equilibrium"))
    elif claim == "stable":
        proof.say("We bound the distance from any equilibrium, and show at the end that there is one.")
    norms.error_system(proof, field, error.value, forced=error is Error.STATE)
    witness = conclude(proof, field, error, outcome, kicks=claim == "bounded" and adds(field))
    if claim == "almost-periodic":
        state = witness_of(field, Error.STATE, evidence.part("witness"), Ledger())
        given = state.inequality
        proof.say(
            "The same norm, applied to the state itself, keeps the solutions from 0 in the ball "
            r"$V \le R'$, where $#$. So Lemma @@almost-periodic-solution applies, and any offset in the "
            "statement is $2 R'/k_2$.",
            equality(math("R'"), state.floor + given.sigma / (given.c - given.b)),
        )
    elif claim == "stable" and (rests_at_zero(field) or "equilibrium" in evidence):
        proof.say("Any other equilibrium would be a solution that converges to this one, so there is none.")
    elif claim == "stable":
        _one_equilibrium(proof, field, witness, outcome)
    if witness.reach is not None and claim == "contracting":
        proof.say("Any two solutions converge to one that starts in the box, and so to each other.")
    lasts(proof, model, stated=error is Error.STATED)


def _one_equilibrium(proof: Proof, field: Field, witness: Witness, outcome: Outcome) -> None:
    proof.say(
        "It remains to find the equilibrium. Let $F$ be the right side on constant states. The slopes in "
        "@error "
        r"also give $F(x) - F(y)$ for any two states, with $e = x - y$ and $V^* = V$. So the subgradient "
        r"of the norm's "
        r"lemma meets Lemma @@one-equilibrium with $\gamma = c - b > 0$, and $F$ has exactly one zero."
        + " Under an amplification, this is said of the bracket that it multiplies."
        * bool(field.form.amplification)
    )
    if distance := outcome.figures.get("equilibrium_within"):
        scale = witness.most / (witness.least * (witness.inequality.c - witness.inequality.b))
        residual = up(distance / scale, 3)
        proof.say(
            r"That lemma puts it within $k_2 \|F(x)\|/(k_1 \gamma) \le #$ of the point",
            up(residual * scale, 2),
        )
        proof.show(
            math("x = #", outcome.figures["equilibrium"]),
            math(r"\|F(x)\| \le #", residual),
        )


def lasts(proof: Proof, model: Model[Any], *, stated: bool = True) -> None:
    """That solutions exist for all time, after a bound on a norm of the error."""
    if not stated or not (drives := error_system(model).drives):
        proof.say("Solutions exist for all time, by Lemma @@existence.")
    elif model.form.time == "continuous":
        proof.say(
            "It remains to bound the states $z = #$, which $e$ leaves open. For bounded $e$, their right "
            "side is a part that "
            "grows at most linearly, plus a part $F$, which may be 0, with $z^\\top F \\le 0$. So "
            "solutions exist for "
            "all time, by Lemma @@lasting-drive"
            + ", in its second case." * (model.form.order is not None)
            + "." * (model.form.order is None),
            [symbol(model.form.states[j]) for j in drives],
        )
    else:
        proof.say(
            "The error's steps have solutions by Lemma @@existence. From the starts in the statement, so "
            "do the "
            "drive's, by that lemma, by Lemma @@lasting-drive, or near a stable equilibrium."
        )


def conclude(proof: Proof, field: Field, error: Error, outcome: Outcome, *, kicks: bool = False) -> Witness:
    """From the error's equation to the envelope."""
    evidence = Evidence(outcome.evidence)
    witness = norms.inequality(proof, field, error, evidence.part("witness"))
    if kicks:
        proof.say(
            "Each jump also adds a vector, whose norm $V$ is at most $h$. By Lemma @@added-jumps we may "
            "leave that out, and add $h/(1 - q)$ to the bound, where"
        )
        (shrink,) = (
            each
            for each in outcome.conditions
            if each.meaning.endswith("to the next") and each.formula == "q < 1"
        )
        q, schedule = shrink.left or Fraction(0), field.timing.schedule
        gap = [math(r"\theta_1 = #", schedule.gap.lower)] if schedule and q != witness.inequality.mu else []
        proof.show(proof.value("h", outcome.constants["h"]), equality(math("q"), q), *gap)
        proof.printed.update(
            each for each in outcome.conditions if each.meaning == "V decays between impulses"
        )
        proof.printed.add(shrink)
    keeps = evidence.part("witness").text("norm") == "keep"
    lemma = "@@max-norm-with-kept-jumps" * keeps
    if keeps:
        proof.say(
            r"The fractional integral of $E_\lambda$ is $(1 - E_\lambda)/\lambda$, and that of a power "
            r"law rises too."
        )
    decay = decays.bound(proof, witness.inequality, witness.timing, evidence.part("decay"), lemma)
    norms.equivalence(proof, witness)
    if outcome.envelope is not None:
        radius = " + ".join(
            ["R"] * bool(witness.floor) + [r"\rho"] * bool(decay.radius) + ["h/(1 - q)"] * kicks
        )
        proof.say(
            "With @bound this gives the bound in the statement, whose gain is $C k_2/k_1$, rounded up."
            + f" Its radius is ${radius}$, divided by $k_1$." * bool(outcome.envelope.radius)
        )
    proof.printed.update(each for each in outcome.conditions if each.meaning == "there is an equilibrium")
    return witness
