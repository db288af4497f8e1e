"""What a witness establishes."""

from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.timing import Timing


@dataclass(frozen=True)
class Witness:
    """max(V - floor, 0) obeys the inequality, where least |e| <= V(e) <= most |e|."""

    inequality: Inequality
    timing: Timing
    least: Fraction
    most: Fraction
    floor: Fraction = Fraction(0)
    reach: Fraction | None = None
    """If present, the inequality holds only while one of the two solutions has V at most this."""
