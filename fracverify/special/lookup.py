"""E_(alpha,beta) on the real line as a table of polynomials, for compiled code that calls it very often."""

import functools
import math

import numpy as np

from fracverify.errors import InputError
from fracverify.special.arguments import check_order
from fracverify.special.classical import mittag_leffler
from fracverify.special.interpolants import Floats, following

_FARTHEST = 2.0**200
_LARGEST_LOG, _MOST_RADIANS = 650, 5000


@functools.lru_cache(maxsize=32)
def lookup_table(alpha: float, beta: float) -> Floats:
    """Rows of (left end, half width, Chebyshev coefficients).

    They end short of overflow and of 800 waves, with a row of NaN on either side.
    """
    check_order(alpha)
    # The function grows as exp(radius) on the right, and on the left as exp(radius*growth) above order 1.
    growth = math.cos(math.pi / alpha) if alpha > 1 else -1.0
    radius = min(_MOST_RADIANS, _LARGEST_LOG / growth) if growth > 0 else _MOST_RADIANS
    lowest = -_FARTHEST if growth * _MOST_RADIANS < -100 else -(radius**alpha)
    highest = (_LARGEST_LOG + 7 * min(beta - 1, 0)) ** alpha if beta > -50 else 0.0
    powers = 2.0 ** np.arange(201)
    edges = np.unique(np.clip(np.r_[-powers, 0, powers], lowest, highest))
    with np.errstate(all="ignore"):
        pieces = following(lambda z: mittag_leffler(z, alpha, beta), edges, relative=True)
    if pieces is None:
        raise InputError(f"ML({alpha:g}, {beta:g}, z) cannot be simulated", remedy="Bring beta closer to 1.")
    rows = np.column_stack([np.diff(pieces.edges) / 2, pieces.series])
    return np.column_stack(
        [np.r_[-np.inf, pieces.edges], np.pad(rows, ((1, 1), (0, 0)), constant_values=np.nan)]
    )
