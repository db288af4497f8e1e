"""Bounds on the integral of a kernel, and on that of its modulus."""

from fractions import Fraction

import numpy as np

from fracverify.checker.rule import demand
from fracverify.checker.spectra.kernels import kernel_transform
from fracverify.exact.intervals import INFINITY, REAL_LINE, Interval, at_least
from fracverify.expressions.ranges import Box, Undefined, value_range
from fracverify.expressions.summands import factors, product
from fracverify.expressions.tree import Call, Expr, Name, number


@np.errstate(all="ignore")
def masses(density: Expr, start: Fraction, end: Fraction | None, box: Box) -> tuple[Interval, Fraction]:
    """The range of the mass, with its sign if the density has but one, and a bound on its size."""
    constants = {name: span for name, span in box.items() if name != "t"}
    transform = kernel_transform(density, number(start), None if end is None else number(end), constants)
    demand(transform.mass < INFINITY and transform.integral.is_finite, "a kernel is not proved integrable")
    box = {**constants, "s": at_least(start) if end is None else Interval(start, end)}
    # A power of s is positive, but has no range if it is singular at 0.
    signed = (
        part
        for part in factors(density)
        if not (isinstance(part, Call) and part.function == "^" and part.args[0] == Name("s"))
    )
    try:
        values = value_range(product(list(signed)), box)
    except Undefined:
        values = REAL_LINE
    if values.lo >= 0 or values.hi <= 0:
        return transform.integral, Fraction(transform.integral.magnitude)
    return Interval(-Fraction(transform.mass), Fraction(transform.mass)), Fraction(transform.mass)
