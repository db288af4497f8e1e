"""E_(alpha,beta)(z) at exact arguments, to a chosen accuracy that a ball vouches for."""

from fractions import Fraction
from typing import Any

from flint import acb, arb

from fracverify.errors import InputError
from fracverify.exact.balls import precision, to_ball
from fracverify.special import classical_balls
from fracverify.special.arguments import check_order, exact_complex, exact_real

EXTRA_BITS = 2500
"""How much cancellation, or how long an exponent, is worked through before giving up."""


def accurate_ball(z: Any, alpha: Any, beta: Any, bits: int) -> arb | acb:
    """The value to `bits` bits, relative to its modulus. It is real if z is."""
    real, imag = exact_complex("z", z)
    order, shift = exact_real("alpha", alpha), exact_real("beta", beta)
    check_order(order)

    def arguments() -> tuple[acb, arb, arb]:
        return acb(to_ball(real), to_ball(imag or Fraction(0))), to_ball(order), to_ball(shift)

    value = classical_balls.refined(arguments, bits, bits + bits // 8 + EXTRA_BITS)
    if value.rel_accuracy_bits() < bits:
        raise InputError(
            "the value is past the limit of work, as it is of astronomical size or beta is too far below 0",
            key="z",
            value=z,
            remedy="Bring z or beta closer to 0.",
        )
    return rounded(value, imag, bits)


def rounded(value: acb, imag: Fraction | None, bits: int) -> arb | acb:
    """`imag` is that of the argument, and None if it is a real number."""
    # A part that is not known to differ from 0 would show as digits of noise.
    parts = [arb(0) if part.contains(arb(0)) else part.mid() for part in (value.real, value.imag)]
    with precision(bits):
        return +parts[0] if imag is None else acb(+parts[0], +parts[1] if imag else 0)
