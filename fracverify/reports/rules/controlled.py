"""A proof by a norm, for an error with a push that has no finite slopes."""

from fractions import Fraction
from typing import Any

from fracverify.checker.control.subject import Subject, subject_of
from fracverify.checker.enclosures import may_jump
from fracverify.checker.error_system import shown
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.expressions.tree import total
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.model import Model
from fracverify.reports import norms
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import formula, math
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.network import conclude
from fracverify.reports.values import LARGEST_SHOWN, own, up


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    subject, vanishes = pushed_error(proof, model, outcome), CLAIMS[outcome.claim].vanishes
    if vanishes and subject.field.needs_diagonal:
        proof.say(r"No $s_i$ is positive, so $r$ adds nothing to the derivative of the norm below.")
    conclude(proof, subject.field, Error.STATED if vanishes else Error.STATE, outcome)


def pushed_error(proof: Proof, model: Model[Any], outcome: Outcome) -> Subject:
    model = model.about(outcome.claim)
    subject = subject_of(model, outcome.claim, Evidence(outcome.evidence), ledger := Ledger())
    field = subject.field
    error = (Error.STATED if subject.is_stated else Error.FROM_EQUILIBRIUM).value
    norms.error_system(proof, field, error, forced=True)
    proof.say(
        "A bounded factor that switches counts as an entry of these matrices, anywhere within its bounds. "
        "The push $r$ holds the right side at $e = 0$, and the other terms with no finite slopes. "
        r"Wherever $e_i \ne 0$,"
    )
    pushes = [
        formula(shown(total(each)))
        for each in field.split.pushes[: LARGEST_SHOWN * (field.size <= LARGEST_SHOWN)]
    ]
    sizes = [own(end, up) if isinstance(end, Fraction) else end for end in field.outward]
    named = (math("r_# = #", i, push) for i, push in enumerate(pushes, 1) if isinstance(push, Math))
    if field.needs_diagonal or any(sizes):
        proof.show(*named, r"r_i \sign e_i \le s_i", math("s = #", sizes))
    else:
        proof.show("r_i = 0")
    proof.printed.update(each for each in outcome.conditions if each.formula in ("s < 0", "s <= 0"))
    if field.needs_diagonal:
        proof.say(
            "The norm below weighs each entry by itself. So it has a subgradient $q$ with the signs of "
            r"$e$, and $q^\top r \le \sum_i |q_i| s_i$. Thus $r_i$ counts for no more than $s_i$."
        )
    if model.form.time == "continuous" and may_jump(model.form):
        proof.say(
            "These bounds hold for every value in Filippov's set @filippov. Where $D e$ does not exist, "
            r"Lemma @@convexity holds in integral form. Applied to $\max(V - B, 0)$, for the bound $B$ "
            "below, it makes the comparison a case of Gronwall's inequality."
        )
    if subject.gains:
        proof.say(
            "An adaptive gain has a nonnegative derivative, so it stays at or above its start. Its "
            "excess joins $r$."
        )
    if subject.box:
        proof.is_outline = proof.lacks_data = True
        proof.say(
            "The bounds on $r$ hold while each state of the drive is at most $#$ in modulus. A max norm "
            "of the drive, with its own $b$, $c$ and least box $R$, shows that this box is invariant and "
            "that every drive enters it.",
            [own(size) for size in subject.box],
        )
        proof.conditions(ledger.conditions, "For the drive:")
    return subject
