"""Passage between rationals and Arb's balls. An undecided ball comparison is False both ways."""

import contextlib
import os
import threading
from collections.abc import Iterator
from fractions import Fraction

from flint import arb, ctx, fmpq

from fracverify.exact.intervals import INFINITY, REAL_LINE, End, Interval

_LARGEST_EXPONENT = 4096
_PRECISION_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A child forked while another thread held the lock would wait for it for ever.
    os.register_at_fork(
        before=_PRECISION_LOCK.acquire,
        after_in_parent=_PRECISION_LOCK.release,
        after_in_child=_PRECISION_LOCK.release,
    )


@contextlib.contextmanager
def precision(bits: int) -> Iterator[None]:
    """Arb's precision is shared by all threads, so every use of it sits in such a block, one at a time."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def to_fmpq(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def to_ball(value: Fraction | int | Interval) -> arb:
    """A ball that holds the number, or the whole of a finite interval."""
    if isinstance(value, Interval):
        lower = to_ball(value.lower)
        return lower if value.is_point else lower.union(to_ball(value.upper))
    return arb(to_fmpq(value))


def to_interval(ball: arb) -> Interval:
    """An interval that holds the ball. Ends of absurd size move outwards, to stay short."""
    if not ball.is_finite():
        return REAL_LINE
    return Interval(_at_most(ball.lower()), -_at_most((-ball).lower()))


def _at_most(point: arb) -> End:
    mantissa, exponent = (int(part) for part in point.man_exp())
    size = exponent + mantissa.bit_length()
    if size > _LARGEST_EXPONENT:
        return Fraction(2**_LARGEST_EXPONENT) if mantissa > 0 else -INFINITY
    if size < -_LARGEST_EXPONENT:
        return Fraction(0 if mantissa > 0 else -1, 2**_LARGEST_EXPONENT)
    return Fraction(mantissa << exponent) if exponent >= 0 else Fraction(mantissa, 1 << -exponent)
