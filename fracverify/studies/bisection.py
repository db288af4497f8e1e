"""Looking along one parameter for the edge of a region, through short decimals."""

import math
from collections.abc import Callable
from fractions import Fraction

TOLERANCE = Fraction(1, 500)
LARGE, TOLERANCE_IF_LARGE = 30, Fraction(1, 100)
"""Past so many states, a study keeps its quick proof, and spends little on what only informs the reader."""


def shortest_between(one: Fraction, other: Fraction) -> Fraction:
    """The decimal with the fewest digits in the closed interval between two different numbers."""
    low, high = sorted((one, other))
    if low <= 0 <= high:
        return Fraction(0)
    unit = Fraction(10) ** (math.floor(math.log10(max(-low, high))) + 1)
    while math.ceil(low / unit) * unit > high:
        unit /= 10
    return math.ceil(low / unit) * unit


def edge(
    holds: Callable[[Fraction], bool],
    good: Fraction,
    bad: Fraction,
    *,
    whole: bool = False,
    origin: Fraction = Fraction(0),
    floor: Fraction | None = None,
    tolerance: Fraction = TOLERANCE,
) -> Fraction:
    """A value at which `holds`, as near to `bad` as the tolerance, relative to the distance from `origin`.

    It need not be nearer than `floor`.
    """
    floor = floor or abs(good - bad) / 10**9
    while abs(good - bad) > (1 if whole else max(tolerance * abs(good - origin), floor)):
        third = (bad - good) / 3
        middle = Fraction((good + bad) // 2) if whole else shortest_between(good + third, bad - third)
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good
