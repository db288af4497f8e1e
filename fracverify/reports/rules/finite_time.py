"""A proof that the state stays within a bound up to a horizon."""

from fractions import Fraction
from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.finite_time import Growth, field_for, growth_of, impulse_count, limits_of
from fracverify.checker.switches import has_signs
from fracverify.exact.intervals import Interval
from fracverify.expressions.ranges import value_range
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports import norms
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, equality
from fracverify.reports.rules.network import lasts
from fracverify.reports.rules.switching import free_signs
from fracverify.reports.values import down, outward, own, up


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    field = field_for(model, saturated=evidence.flag("saturated"), confined=evidence.flag("confined"))
    growth, limits = growth_of(model, evidence, Ledger()), limits_of(model.form)
    start, bound, until = (
        value_range(each, model.ranges) for each in (limits.start, limits.bound, limits.until)
    )
    if model.form.time == "continuous" and has_signs(model.form):
        free_signs(proof, model)
    if evidence.flag("confined"):
        proof.say(
            r"In the nonlinear terms, cut each state off at $\pm #$. A solution solves that equation too "
            "until one of its states gets there, and we show that none does.",
            own(max(start.upper, bound.upper), up),
        )
    norms.error_system(proof, field, "the state", forced=True)
    norms.inequality(proof, field, Error.STATE, evidence.part("witness"))
    proof.say(
        r"In the norm of the statement, $V \le K_0 \|e\|$ and $\|e\| \le K V$. So the histories there have "
        r"$V \le V_0 = # K_0$, where",
        own(start.upper, up),
    )
    factor = [equality(math("K_0"), growth.start / start.upper)] if start.upper else []
    proof.show(*factor, proof.value("K", growth.scale), proof.value("V_0", growth.start))
    horizon = None if evidence.flag("for_ever") else evidence.number("horizon")
    ends = dict.fromkeys([until.upper, horizon])
    if any(not _is_constant(growth, each) for each in ends):
        _rising(proof, growth, max(filter(None, ends), default=Fraction(0)))
    if any(_is_constant(growth, each) for each in ends):
        _constant(proof, growth)
    proof.say(r"Write $\overline{V}(T)$ for the least such bound on $V$ over $[0, T]$. Then")
    for end in ends:
        _at(proof, growth, end)
    proof.say(
        f"The last is {'below' if evidence.flag('confined') else 'at most'} the bound $#$, which proves the "
        "statement.",
        limits.bound,
    )
    lasts(proof, model, stated=False)
    proof.printed.update([*outcome.conditions, *outcome.constants.items()])


def _is_constant(growth: Growth, horizon: Fraction | None) -> bool:
    return growth.level is not None and growth.peak(horizon) == growth.scale * growth.level


def _constant(proof: Proof, growth: Growth) -> None:
    if growth.box is not None and growth.level == max(growth.start, growth.box):
        proof.say(r"By Lemma @@growth for $\max(V - R, 0)$, we have $V \le \max(V_0, R)$ at all times.")
    elif growth.inequality.sigma:
        proof.say(
            r"By Lemma @@growth from the start $\max(V_0, \sigma/(c - b))$, $V$ never passes that value."
        )
    else:
        proof.say(r"As $c \ge b$, Lemma @@growth gives $V \le V_0$ at all times.")


def _rising(proof: Proof, growth: Growth, horizon: Fraction) -> None:
    given, schedule = growth.inequality, growth.timing.schedule
    proof.say(
        r"For $V$ itself, @scalar holds with the further term $\sigma$, the largest $\overline{r}_i/p_i$ "
        "times any amplification. " * bool(growth.box) + "Apply Lemma @@growth, with"
    )
    proof.show(
        equality(math("g = b - c" if given.b else "g = -c"), given.b - given.c),
        equality(math(r"\sigma"), given.sigma),
    )
    if schedule is None:
        return
    proof.say(
        "The impulses have $#$ and $#$. So at most $N = #$ come by the "
        "time $#$. "
        + (
            r"Each multiplies the bound by $\max(1, \mu)$."
            if growth.timing.time == "discrete"
            else "Apply the lemma to each stretch in turn, from its earliest start and with its longest "
            "length. Once a stretch starts no higher than the one before, no later one passes it."
        ),
        _within("t_1", schedule.first),
        _within("t_{k+1} - t_k", schedule.gap),
        impulse_count(schedule, horizon),
        own(horizon),
    )


def _within(name: str, span: Interval) -> Math:
    relation = "=" if span.is_point else r"\in" if span.is_finite else r"\ge"
    return math(f"{name} {relation} #", outward(span) if span.is_finite else own(span.lower, down))


def _at(proof: Proof, growth: Growth, end: Fraction | None) -> None:
    time, peak = math(r"\infty") if end is None else own(end), growth.peak(end)
    given, parts = growth.inequality, []
    speed = (given.b - given.c) * growth.start + given.sigma
    if growth.timing.schedule is None and not _is_constant(growth, end) and speed > 0:
        parts.append(math(r"h(#) \approx #", time, float((peak / growth.scale - growth.start) / speed)))
    proof.show(*parts, math(r"K \overline{V}(#) \le #", time, own(peak, up)))
