"""A refutation of a settling time, or of an exponential rate, by the memory of the start."""

from typing import Any

from fracverify.checker.enclosures import Enclosures
from fracverify.checker.error_system import error_system
from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.long_memory import entry_apart, moving_state
from fracverify.exact.intervals import Interval
from fracverify.expressions.tree import Name, number, substitute
from fracverify.models.model import Model
from fracverify.reports.document import Text
from fracverify.reports.notation import words
from fracverify.reports.proofs import Proof
from fracverify.reports.values import down, up


def statement(model: Model[Any], outcome: Outcome) -> Text:
    form = (model := model.about(outcome.claim)).form
    if outcome.claim == "exponentially-stable":
        text = (
            "No solution converges to an equilibrium at an exponential rate, unless $#$ starts at its limit."
        )
        return words(text, _fractional_state(model))
    what = "distance from an equilibrium" if form.error is None else "synchronization error"
    start = f"the {'history' if form.has_delays else 'start'} $# = #$"
    return words(
        f"From {start}, there is no time from which the {what} stays at 0.",
        [*map(Name, form.states)],
        form.initial,
    )


def _fractional_state(model: Model[Any]) -> Name:
    form, parts = model.form, Enclosures(model, model.form)
    return Name(
        next(x for x, order in zip(form.states, form.orders, strict=True) if parts.values(order).hi < 1)
    )


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model = model.about(outcome.claim)
    form = model.form
    lags = " The lags are bounded." * form.has_delays
    if outcome.claim == "exponentially-stable":
        state = _fractional_state(model)
        proof.say(
            r"Suppose that a solution converges to an equilibrium, at a distance of at most $K \exp(-\lambda "
            "t)$. The right side vanishes there, and "
            + (
                "near it is Hölder continuous, as it is continuous and composed of elementary functions with "
                "constant exponents."
                if form.is_steady
                else "has slopes that are bounded over all times."
            )
            + f"{lags} So along the solution the right side decays exponentially too. The order of $#$ is "
            "below "
            "1, so by Lemma @@long-memory $#$ tends to its own start. A solution on which it starts anywhere "
            "but at its value in the equilibrium therefore refutes the claim.",
            state,
            state,
        )
    elif form.error is None:
        row, speed = moving_state(model)
        speed = Interval(down(speed.lower), up(speed.upper))
        proof.say(
            f"Suppose that the solution rests at an equilibrium from some time on.{lags} So its right side "
            "vanishes from some time on, and is bounded before, being continuous in the state. Every order "
            "is below 1, so by Lemma @@long-memory the solution tends to its start, which is therefore that "
            "equilibrium. But with the state held at its start, the right side for $#$ at $t = 1$ # $#$, "
            "so it is not 0.",
            Name(form.states[row]),
            "equals" if speed.is_point else "lies in",
            speed,
        )
    else:
        row = entry_apart(model)
        proof.say(
            f"Suppose that the error $e$ is 0 from some time on.{lags} The right side of the error's "
            "equation is "
            "continuous in the state, and vanishes where $e$ and its delayed values do. So it vanishes from "
            "some time on, and is bounded before. The order of $e_#$ is below 1, so by Lemma @@long-memory "
            r"$e_#$ tends to its start $# \ne 0$. That is a contradiction.",
            row + 1,
            row + 1,
            substitute(error_system(model).increments.initial[row], {"t": number(0)}),
        )
