"""A proved bound in a table of many digits."""

from fractions import Fraction
from typing import Any

import mpmath

from fracverify.checker.envelope import AnyEnvelope, Envelope
from fracverify.exact.numbers import exact_text
from fracverify.expressions.tree import Number
from fracverify.models.model import Model
from fracverify.reports import envelopes
from fracverify.reports.document import Block, Paragraph, Tabular, Text
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math, words
from fracverify.reports.values import down, numeral, typeset, up
from fracverify.special.classical import mittag_leffler
from fracverify.special.nabla import nabla_mittag_leffler

DIGITS = 25
_TIMES = (0, 1, 2, 5, 10, 100, 1000)


def table(model: Model[Any], envelope: AnyEnvelope) -> list[Block]:
    middle, envelope = model.at(), envelopes.printed(envelope, full=True)
    clock, order = envelopes.clock(middle)
    start = down(min(Fraction(1), envelope.starts_within or Fraction(1)))
    where: Text = ""
    with mpmath.workdps(DIGITS + 15):
        if not isinstance(envelope, Envelope):
            heading, power = envelopes.power_law(envelope.scale, envelope.exponent), Fraction(1)
            decays = [(1 + time / _real(envelope.scale)) ** -_real(envelope.exponent) for time in _TIMES]
        elif isinstance(order, Number):
            heading, power = envelopes.decay(middle, envelope.rate), envelope.power
            decays = [_decay(clock, order.value, envelope.rate, time) for time in _TIMES]
            where = "" if envelopes.clock(model)[1] == order else words(r" and $\alpha = #$", order)
        else:
            return []
        size, radius = _real(envelope.gain * (start + envelope.offset)), _real(envelope.radius)
        rows = [
            [typeset(time), _rounded_up(decay), _rounded_up(size * decay ** _real(power) + radius)]
            for time, decay in zip(_TIMES, decays, strict=True)
        ]
    sentence = r"The certificate's bound for $\|e(0)\| = #$#, from mpmath, rounded up at # digits."
    return [
        Paragraph(words(sentence, start, where, str(DIGITS))),
        Tabular([math("t"), heading, words(r"Bound on $\|e(t)\|$")], rows),
    ]


def _rounded_up(value: Any) -> Math:
    """The exponent stays text, as it may be too large for a fraction."""
    mantissa, sign, exponent = mpmath.nstr(value, DIGITS + 8, min_fixed=-4).partition("e")
    return numeral(exact_text(up(Fraction(mantissa), DIGITS)) + sign + exponent)


def _real(value: Fraction) -> Any:
    return mpmath.mpf(value.numerator) / value.denominator


def _decay(clock: str, order: Fraction, rate: Fraction, time: int) -> Any:
    if clock == "discrete":
        return nabla_mittag_leffler(-rate, time, order, digits=DIGITS + 10)
    if order == 1:
        return mpmath.exp(-_real(rate) * time)
    return mittag_leffler(-_real(rate) * mpmath.mpf(time) ** _real(order), order, digits=DIGITS + 10)
