"""The numbers of a proved claim that a sweep puts in its table, rounded so that they stay true."""

from fractions import Fraction

from fracverify.checker.kernel import Outcome
from fracverify.exact.numbers import decimal_below, exact_text

_DIGITS = 5
_DOWN, _UP = 1, -1
ROUNDING = {
    "gain": _UP,
    "rate": _DOWN,
    "power": _DOWN,
    "scale": _UP,
    "exponent": _DOWN,
    "radius": _UP,
    "offset": _UP,
    "starts_within": _DOWN,
    "one_start_within": _DOWN,
    "time": _UP,
    "time_any_start": _UP,
}
"""In the order of the columns."""
USUAL = {"power": 1, "offset": 0}
"""A column with no other value is left out."""


def bounds_of(outcome: Outcome) -> dict[str, str]:
    if outcome.verdict != "proved":
        return {}
    numbers = {**outcome.figures, **(outcome.envelope.numbers if outcome.envelope else {})}
    return {
        name: exact_text(sign * decimal_below(sign * Fraction(numbers[name]), _DIGITS))
        for name, sign in ROUNDING.items()
        if isinstance(numbers.get(name), Fraction | int)
    }
