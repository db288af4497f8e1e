"""Bounds a polynomial drive, and then looks for a Lyapunov function of the error."""

from fractions import Fraction

from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.rule import demand
from fracverify.checker.rules.bounded_drive import drive_model, error_model, reach_of
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search import dynamics
from fracverify.search.declines import DECLINED, why_declined
from fracverify.search.lyapunov.strategy import prove_globally


def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    subject = model.about(claim)
    try:
        demand(bool(subject.form.remainder), "the slopes do not depend on the drive")
        error_model(subject, Fraction(1))
        drive = subject.derived(drive_model, lambda: dynamics.prove(drive_model(subject), "bounded"))
        demand(drive.verdict == "proved", f"the drive is not proved bounded: {drive.statement}")
        error = prove_globally(error_model(subject, reach_of(drive)), "stable", thorough=thorough)
        demand(error.verdict == "proved", "no quadratic V of the error falls throughout the drive's bound")
    except DECLINED as problem:
        return unknown(claim, why_declined(problem))
    return judge(model, claim, {"rule": "bounded-drive", "drive": drive.given, "error": error.given})
