"""A proved bound in a table of many digits."""

from fractions import Fraction
from typing import Any

import mpmath

from fracverify.checker.envelope import Envelope
from fracverify.exact.numbers import exact_text
from fracverify.expressions.tree import Number
from fracverify.models.model import Model
from fracverify.reports import envelopes
from fracverify.reports.document import Block, Paragraph, Tabular
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math, words
from fracverify.reports.values import down, numeral, typeset, up
from fracverify.special.classical import mittag_leffler
from fracverify.special.nabla import nabla_mittag_leffler

DIGITS = 25
_TIMES = (0, 1, 2, 5, 10, 100, 1000)


def table(model: Model[Any], envelope: Envelope) -> list[Block]:
    middle = model.at()
    clock, order = envelopes.clock(middle)
    if not isinstance(order, Number):
        return []
    start = down(min(Fraction(1), envelope.starts_within or Fraction(1)))
    rows = []
    with mpmath.workdps(DIGITS + 15):
        size, power, radius = map(
            _real, (envelope.gain * (start + envelope.offset), envelope.power, envelope.radius)
        )
        for time in _TIMES:
            decay = _decay(clock, order.value, envelope.rate, time)
            rows.append([typeset(time), _rounded_up(decay), _rounded_up(size * decay**power + radius)])
    sentence = r"The certificate's bound for $\|e(0)\| = #$#, from mpmath, rounded up at # digits."
    where = "" if envelopes.clock(model)[1] == order else words(r" and $\alpha = #$", order)
    return [
        Paragraph(words(sentence, start, where, str(DIGITS))),
        Tabular([math("t"), envelopes.decay(middle, envelope.rate), words(r"Bound on $\|e(t)\|$")], rows),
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
