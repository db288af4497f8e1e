"""A refutation of finite-time stability by one enclosed solution."""

from fractions import Fraction
from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.finite_time import NORM_NAMES, limits_of
from fracverify.checker.rules.finite_time_escape import started
from fracverify.checker.solutions.closed_form import ClosedForm
from fracverify.checker.solutions.problem import State
from fracverify.checker.solutions.stepped import Stepped
from fracverify.models.model import Model
from fracverify.reports.document import Tabular, Text
from fracverify.reports.notation import math, words
from fracverify.reports.proofs import Proof
from fracverify.reports.values import down, outward, own, shown, up


def statement(model: Model[Any], outcome: Outcome) -> Text:
    limits = limits_of(model.about(outcome.claim).form)
    return words(
        "In the #, some solution from within $#$ of 0 passes the bound $#$ by the time $#$.",
        NORM_NAMES[limits.norm],
        limits.start,
        limits.bound,
        limits.until,
    )


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    start, time, limits = evidence.numbers("start"), evidence.number("time"), limits_of(model.form)
    allowed, passed = outcome.conditions
    assert allowed.left is not None and passed.left is not None
    proof.say(
        "Take the # $x = #$. Its # is at most $#$, so the claim covers it.",
        "constant history" if model.form.has_delays else "start",
        start,
        NORM_NAMES[limits.norm],
        own(allowed.left, up),
    )
    if time and model.form.time == "continuous":
        _closed_form(proof, ClosedForm(started(model, start)), time)
    elif time:
        guesses = [part.numbers("state") for part in evidence.parts("steps")]
        _steps(proof, Stepped(started(model, start), guesses), time)
    proof.say(
        "So at $t = #$ the norm is at least $#$, which is above the bound $#$.",
        time,
        own(passed.left, down),
        limits.bound,
    )
    proof.printed.update(outcome.conditions)


def _closed_form(proof: Proof, solution: ClosedForm, time: Fraction) -> None:
    impulses = solution.problem.form.impulses
    proof.say("Each state obeys $D x_i = c_i x_i + d_i$. From the lower limit $t_0$, the solution is")
    proof.show(
        r"x_i(t) = x_i(t_0) + (c_i x_i(t_0) + d_i) h_i(t - t_0)",
        r"h_i(t) = t^{\alpha_i} E_{\alpha_i, \alpha_i + 1}(c_i t^{\alpha_i})",
        math("c = #", [*map(outward, solution.rates)]),
        math("d = #", [*map(outward, solution.inputs)]),
    )
    jumps = (
        "Apply this from each impulse to the next, and take the state before any impulse at the last time. "
        if impulses and impulses.memory == "restart"
        else r"By linearity, a jump $\Delta$ at $t_k$ adds $\Delta_i (1 + c_i h_i(t - t_k))$ after it. "
    )
    proof.say(jumps * bool(impulses) + "In ball arithmetic,")
    proof.show(math(r"x(#) \approx #", time, _middles(solution.at(time))))


def _steps(proof: Proof, solution: Stepped, time: Fraction) -> None:
    solution.at(time)
    past = solution.past
    proof.say(
        r"With $F$ for the right side, each step that is no impulse solves $x - F = \mem x$. Given boxes for "
        "the earlier steps, Lemma @@krawczyk-test puts a solution in a small box. The boxes have a half "
        "width of at most $#$, and their middles are",
        up(max(span.radius for state in past for span in state), 1),
    )
    rows: list[list[Text]] = [
        [math(r"\vdots"), ""] if t is None else [math("#", t), math("#", _middles(past[t]))]
        for t in (range(len(past)) if len(past) <= 25 else shown(len(past)))
    ]
    proof.blocks.append(Tabular([math("t"), math("x(t)")], rows))


def _middles(state: State) -> list[float]:
    return [float(span.middle) for span in state]
