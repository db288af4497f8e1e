"""A proved bound, in symbols and in words. Each printed number is rounded so that the bound stays true."""

import dataclasses
from fractions import Fraction
from typing import Any

from fracverify.checker.envelope import AnyEnvelope, PowerLaw
from fracverify.expressions.tree import Expr, Number, number
from fracverify.models.claims import CLAIMS
from fracverify.models.dynamics import Dynamics, Time
from fracverify.models.model import Model
from fracverify.reports.dispatch import wording_for
from fracverify.reports.document import Block, Equations, Paragraph, Text, joined
from fracverify.reports.dynamics import derivative
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math, words
from fracverify.reports.values import down, own, up

_ERRORS: dict[str, Text] = {name: claim.error.value for name, claim in CLAIMS.items()} | {
    "almost-periodic": "the state minus the almost periodic solution"
}


def bound(
    model: Model[Any], claim: str, envelope: AnyEnvelope, *, full: bool = False, spelled: bool = False
) -> list[Block]:
    """To four digits, or in `full` with the certificate's own numbers. `spelled` names the history."""
    envelope = printed(envelope, full=full)
    right = start = math(r"\sup_{s \le 0} \|e(s)\|" if spelled and _has_history(model) else r"\|e(0)\|")
    if envelope.offset:
        right = math("(# + #)", right, envelope.offset)
    if envelope.gain != 1:
        right = math(r"# \, #", envelope.gain, right)
    if isinstance(envelope, PowerLaw):
        falling = power_law(envelope.scale, envelope.exponent)
    else:
        falling = decay(model, envelope.rate)
        falling = falling if envelope.power == 1 else math("#^#", falling, envelope.power)
    right = math(r"# \, #", right, falling)
    if envelope.radius:
        right = math("# + #", right, envelope.radius)
    sentences = [
        ["Here ", math("e"), " is ", error_of(model, claim), ". "],
        *_limits(
            envelope,
            start,
            _has_history(model),
            "the drive" if "synchronizes" in claim else "one of the two solutions",
        ),
    ]
    return [Equations([math(r"\|e(t)\| \le #", right)]), Paragraph(sentences)]


def printed(envelope: AnyEnvelope, *, full: bool) -> AnyEnvelope:
    ends: dict[str, Any] = {}
    for name, value in envelope.numbers.items():
        rounded = up if name in ("gain", "scale", "radius", "offset") else down
        ends[name] = own(value, rounded) if full else rounded(value)
    return dataclasses.replace(envelope, **ends)


def error_of(model: Model[Any], claim: str) -> Text:
    """What the bound is about."""
    if claim == "synchronizes" and "error" in model.written:
        return "the error"
    return {**_ERRORS, **wording_for(model).errors}.get(claim, "the error")


def legend(model: Model[Any], *, with_decay: bool = True, spelled: bool = False) -> Paragraph:
    """What the symbols of a bound mean."""
    time, order = clock(model)
    clauses = [words(r"$\|e\|$ is the Euclidean norm")]
    if _has_history(model) and not spelled:
        clauses.append(words(r"$\|e(0)\|$ is its supremum over the history"))
    if with_decay and time == "discrete":
        meaning = "$E_c$ is the Mittag-Leffler decay, with $# E_c = -c E_c$ and $E_c(0) = 1$"
        clauses.append(words(meaning, derivative(time, order)))
    elif with_decay and order != number(1):
        clauses.append(words("$E_#$ is the Mittag-Leffler function", _exponent(order)))
    return Paragraph([joined(clauses, "; "), "."])


def clock(model: Model[Any]) -> tuple[Time, Expr | None]:
    """The time and the common order. A model that has neither is an ordinary differential equation."""
    orders = set(getattr(model.form, "orders", [number(1)]))
    return getattr(model.form, "time", "continuous"), orders.pop() if len(orders) == 1 else None


def decay(model: Model[Any], rate: Fraction) -> Math:
    time, order = clock(model)
    if time == "discrete":
        return math("E_#(t)", rate)
    if order == number(1):
        return math(r"\exp(-# \, t)", rate)
    return math(r"E_#(-# \, t^#)", _exponent(order), rate, _exponent(order))


def power_law(scale: Fraction, exponent: Fraction) -> Math:
    return math("(1 + t)^{-#}", exponent) if scale == 1 else math("(1 + t/#)^{-#}", scale, exponent)


def _exponent(order: Expr | None) -> object:
    return order if isinstance(order, Number) else math(r"\alpha")


def _has_history(model: Model[Any]) -> bool:
    return isinstance(model.form, Dynamics) and model.form.has_delays


def _limits(envelope: AnyEnvelope, size: Math, has_history: bool, anchor: str) -> list[Text]:
    sentences = []
    if envelope.starts_within is not None:
        local = r"The bound is local: it holds only for starts with $# \le #$. "
        sentences.append(words(local, size, envelope.starts_within))
    if envelope.one_start_within is not None:
        start = "has its whole history" if has_history else "starts"
        anchored = f"The bound holds only if {anchor} {start} within $#$ of 0. "
        sentences.append(words(anchored, envelope.one_start_within))
    if envelope.offset:
        sentences.append(words("The offset $#$ is added to the size of every start.", envelope.offset))
    return sentences
