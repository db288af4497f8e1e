"""A proof by a norm, for an error with a push that has no finite slopes."""

from fractions import Fraction
from typing import Any

from fracverify.checker.control.forcing import FACTOR, ForcedField
from fracverify.checker.control.subject import Subject, drive_field, subject_of
from fracverify.checker.error_system import error_system, moving_names
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.checker.switches import has_signs
from fracverify.exact.intervals import ZERO
from fracverify.expressions.normal import normal_parts
from fracverify.expressions.summands import signed_sum
from fracverify.expressions.tree import Expr, Name, substitute, total
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.model import Model
from fracverify.reports import norms
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.network import conclude, lasts
from fracverify.reports.values import LARGEST_SHOWN, own, up

_LATE = (
    "That was for a drive whose history lies in its box. Any other drive is bounded, and stays in the box "
    "from some time on. Until then, each term that holds it pushes the error outwards by at most a constant "
    r"times $1 + \|e\|$, over the lags. So Lemma @@late-drive gives the same limit from every start."
)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    subject, vanishes = pushed_error(proof, model, outcome), CLAIMS[outcome.claim].vanishes
    if subject.field.needs_diagonal:
        proof.say(
            "No $s_i$ is positive. So by Lemma @@push, $r$ adds nothing to the derivative of the norm below."
            if vanishes
            else r"By Lemma @@push, $r_i$ counts as an input of at most $\max(s_i, 0)$ in modulus."
        )
    conclude(proof, subject.field, Error.STATED if vanishes else Error.STATE, outcome)
    if subject.box:
        proof.say(_LATE)
    lasts(proof, model.about(outcome.claim), stated=subject.is_stated)
    if not subject.is_stated:
        proof.say(
            "By the bound, one that starts with $e = 0$ stays there, so that point is an equilibrium. "
            "Any other would converge to it, so there is none."
        )


def pushed_error(proof: Proof, model: Model[Any], outcome: Outcome) -> Subject:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    subject = subject_of(model, outcome.claim, evidence, ledger := Ledger())
    if subject.box:
        _drive_box(proof, model, evidence.part("drive"), subject)
        proof.printed.update(ledger.conditions)
    if subject.gains:
        proof.say(
            "Each adaptive gain has a nonnegative derivative, so by Lemma @@comparison it never falls below "
            "its start. Split it into its least start in the statement and a nonnegative excess. The first "
            "part counts in the matrices below. The excess only lowers a diagonal entry of $J_0$, or joins "
            "$r$ under the gain's name."
        )
    error = "the state minus the point in the statement"
    split_error(proof, subject.field, Error.STATED.value if subject.is_stated else error)
    proof.printed.update(each for each in outcome.conditions if each.formula in ("s < 0", "s <= 0"))
    return subject


def split_error(proof: Proof, field: ForcedField, error: str) -> None:
    """The error's equation, and the bounds s on its push."""
    norms.error_system(proof, field, error, forced=True)
    if any(name.endswith(" anywhere") for entry in field.form.remainder for name in entry.names):
        proof.say("A bounded factor that jumps counts as a coefficient, anywhere within its bounds.")
    pushes = [total(each) for each in field.split.pushes]
    if any(name.startswith(FACTOR) for entry in field.form.remainder for name in entry.names):
        jumps = any(name.startswith(FACTOR) for entry in pushes for name in entry.names)
        proof.say(
            "For a bounded factor $a$ and the $F$ that it multiplies, the change from $e = 0$ is "
            "$a(e) (F(e) - F(0)) + (a(e) - a(0)) F(0)$. The bounds above take $a(e)$ anywhere in its "
            "range, and $F(0)$ anywhere in its range over the drive's box."
            + " Where $a$ jumps, the second term is a $w$ below."
            * jumps
        )
    if all(field.split.values(push) == ZERO for push in pushes):
        proof.say("Nothing else is left, so $r = 0$.")
        return
    opening = "The term $r$ holds the right side $r^0$ at $e = 0$, and the terms with no finite slopes. "
    closing = r"$r_i \sign e_i \le s_i$ wherever $e_i \ne 0$, with"
    if field.size > LARGEST_SHOWN:
        proof.say(f"{opening}Interval arithmetic gives {closing}")
        proof.show(math(r"\max_i s_i = #", own(Fraction(max(field.outward)), up)))
        return
    proof.say(opening + "Over all values of their variables,")
    for i, (steady, *others) in enumerate(field.split.pushes, 1):
        span = field.split.values(steady)
        rest = plain(total(others))
        parts = [math("r_# = #", i, rest)]
        if span != ZERO:
            parts = [
                math("r_# = # + r_#^0", i, rest, i) if others else math("r_# = r_#^0", i, i),
                math("r_#^0 = #", i, plain(steady)),
            ]
            parts += [math(r"|r_#^0| \le #", i, own(Fraction(span.magnitude), up))] if span.is_finite else []
        proof.show(*parts)
    proof.say(f"So {closing}")
    proof.show(math("s = #", [own(Fraction(end), up) for end in field.outward]))


def plain(formula: Expr) -> Expr:
    """As people write a sum, and without the marks that keep the error's and the drives' names apart."""
    parts = normal_parts(formula, moving_names(formula))
    return substitute(signed_sum(parts), {name: Name(_printed(name)) for name in formula.names})


def _printed(name: str) -> str:
    """A kernel's weight and lag get the letters that its table gives them."""
    return name.replace("#", "").replace("mass ", "m").replace("reach ", "h").replace("factor ", "w")


def _drive_box(proof: Proof, model: Model[Any], evidence: Evidence, subject: Subject) -> None:
    field = drive_field(model, saturated=evidence.flag("saturated"))
    proof.say("First we bound the drive, which has an equation of its own.")
    if has_signs(error_system(model).drive_increments):
        proof.say("By Lemma @@free-signs, each sign of its state counts as any value from $-1$ to $1$.")
    norms.error_system(proof, field, "its state, in this step only", forced=True)
    witness = norms.inequality(proof, field, Error.STATE, Evidence({**evidence.data, "norm": "max"}))
    proof.say(
        r"As $c > #$, Lemma @@no-rate gives $\limsup V \le R$, and by Lemma @@supersolution $V$ never rises "
        r"above both $R$ and its history. So the box $V \le #$ is invariant, and every drive enters it. In "
        "that box the states of the drive are at most $#$ in modulus. All bounds below are taken over it.",
        math("b" if witness.inequality.b else "0"),
        evidence.number("level"),
        [own(size, up) for size in subject.box],
    )
    proof.printed.clear()
