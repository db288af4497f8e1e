"""Krawczyk's test for a zero in a box. It needs slopes only, so the function may have kinks."""

import functools
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat

from fracverify.checker.equilibria.steady import State, SteadyField
from fracverify.checker.rule import Ledger, Rejected
from fracverify.checker.spectra.squares import to_balls
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import Interval, meet
from fracverify.exact.matrices import Bounds, to_floats
from fracverify.exact.numbers import round_up

_MOST_TIGHTENINGS, _TIGHT_ENOUGH = 8, Fraction(1, 10**15)


def require_zero(at_centre: Bounds, slopes: Bounds, radius: Fraction, ledger: Ledger) -> Fraction:
    """F has exactly one zero within `radius` of the centre in each entry. Returns how near it is.

    `slopes` holds the difference quotients of F on that box. The map x - C F(x) is shown to contract
    the box into itself; the matrix C is only a hint.
    """
    with precision(64):
        hint, contraction = preconditioned(slopes)
        moved = _largest_row_sum(hint * _column(at_centre))
    ledger.require("Newton's map contracts", "kappa < 1", contraction, "<", 1)
    ledger.require(
        "Newton's map keeps the box", "step + kappa*r <= r", moved + contraction * radius, "<=", radius
    )
    return round_up(moved / (1 - contraction))


def krawczyk(field: SteadyField, state: State) -> State:
    """Holds every zero in the box. If strictly inside, there is just one at each value of the ranges."""
    centre = [Interval.point(span.middle) for span in state]
    slopes = field.slopes(state)
    with precision(128):
        hint, _ = preconditioned(slopes)
        offsets = arb_mat([[to_ball(span - middle)] for span, middle in zip(state, centre, strict=True)])
        moves = (hint * to_balls(slopes) - 1) * offsets
        # The hint multiplies each range's direction before its width does, so that they can cancel.
        for direction, width in field.expansion(centre):
            moves += hint * _column(direction) * to_ball(width)
        return [middle - to_interval(move) for middle, move in zip(centre, moves.entries(), strict=True)]


def tightened(field: SteadyField, state: State) -> State:
    """A smaller box that holds every zero of the field in this one."""
    for _ in range(_MOST_TIGHTENINGS):
        found = list(map(meet, state, krawczyk(field, state)))
        before, after = (max(span.radius for span in each) for each in (state, found))
        state = found
        if 5 * after > 2 * before or after < _TIGHT_ENOUGH * max(span.magnitude for span in state):
            break
    return state


def _column(vector: Bounds) -> arb_mat:
    return to_balls(Bounds(vector.lo[:, None], vector.hi[:, None]))


def preconditioned(slopes: Bounds) -> tuple[arb_mat, Fraction]:
    """A matrix C, and a bound on the norm of I - C S for every S in `slopes`."""
    try:
        hint = arb_mat(np.linalg.inv(to_floats(slopes.middle)).tolist())
    except (np.linalg.LinAlgError, OverflowError):
        raise Rejected("the Jacobian is singular") from None
    return hint, _largest_row_sum(hint * to_balls(slopes) - 1)


def _largest_row_sum(matrix: arb_mat) -> Fraction:
    sums = (sum(map(abs, row), arb(0)).upper() for row in matrix.tolist())
    return round_up(to_interval(functools.reduce(arb.max, sums)).upper)
