"""Krawczyk's test for a zero in a box. It needs slopes only, so the function may have kinks."""

from fractions import Fraction

import numpy as np
from flint import arb, arb_mat

from fracverify.checker.rule import Ledger, Rejected
from fracverify.checker.spectra.squares import to_balls
from fracverify.exact.balls import precision, to_interval
from fracverify.exact.matrices import Bounds, to_floats
from fracverify.exact.numbers import round_up


def require_zero(at_centre: Bounds, slopes: Bounds, radius: Fraction, ledger: Ledger) -> Fraction:
    """F has exactly one zero within `radius` of the centre in each entry. Returns how near it is.

    `slopes` holds the difference quotients of F on that box. The map x - C F(x) is shown to contract
    the box into itself; the matrix C is only a hint.
    """
    with precision(64):
        hint, contraction = preconditioned(slopes)
        moved = _largest_row_sum(hint * to_balls(Bounds(at_centre.lo[:, None], at_centre.hi[:, None])))
    ledger.require("Newton's map contracts", "kappa < 1", contraction, "<", 1)
    ledger.require(
        "Newton's map keeps the box", "step + kappa*r <= r", moved + contraction * radius, "<=", radius
    )
    return round_up(moved / (1 - contraction))


def preconditioned(slopes: Bounds) -> tuple[arb_mat, Fraction]:
    """A matrix C, and a bound on the norm of I - C S for every S in `slopes`."""
    try:
        hint = arb_mat(np.linalg.inv(to_floats(slopes.middle)).tolist())
    except (np.linalg.LinAlgError, OverflowError):
        raise Rejected("the Jacobian is singular") from None
    return hint, _largest_row_sum(hint * to_balls(slopes) - 1)


def _largest_row_sum(matrix: arb_mat) -> Fraction:
    return round_up(max(to_interval(sum(map(abs, row), arb(0))).upper for row in matrix.tolist()))
