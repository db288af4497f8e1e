"""Sufficient tests, in floats, that x - F(t, x) = m has one solution at most, whatever t and m are.

Two solutions would give (I - J)(x - y) = 0 for a matrix J of difference quotients, so it is enough
that I - J is regular for every J that the slopes allow.
"""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, at_least
from fracverify.exact.matrices import Floats
from fracverify.expressions.ranges import Undefined, slope_range, value_range
from fracverify.expressions.tree import Expr
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.terms import Term

_MARGIN = 1e-10
_NEURONS_FOR_VERTICES = 10
_WRITTEN_OUT, _DENSE = 16, 2000
_HUGE = 1e120
"""Stands for an infinite end, which would turn products with 0 into NaN."""


def steps_are_unique(form: Dynamics) -> bool:
    if any(_may_vanish(each.lag) for each in form.neutral):
        return False
    present = [term for term in form.terms if term.lag is None or _may_vanish(term.lag)]
    reads: dict[str, tuple[int, Expr | None]] = {state: (j, None) for j, state in enumerate(form.states)}
    reads |= {past.name: (past.state, past.lag) for past in form.delayed if _may_vanish(past.lag)}
    is_network = not (form.amplification or form.behaviour or any(term.argument for term in present))
    with np.errstate(all="ignore"):
        if is_network and all(entry.names.isdisjoint(reads) for entry in form.remainder):
            return _network_steps_are_unique(form.linear, present)
        if form.size <= _WRITTEN_OUT:
            return _box_is_regular(np.eye(form.size) - _remainder_slopes(form.written_out)[::-1])
        if form.amplification or form.behaviour or form.size > _DENSE:
            return False
        slopes = _entry_ends(form.linear) + _remainder_slopes(form) + sum(map(_term_slopes, present))
        return _box_is_regular(np.eye(form.size) - slopes[::-1])


def _network_steps_are_unique(linear: Matrix, present: Sequence[Term]) -> bool:
    size = linear.shape[0]
    slopes = [
        np.array([_slope_ends(function, "x", term.lag) for function in term.activation]).T for term in present
    ]
    if size > _DENSE:
        return _sparse_rows_dominate(linear, [term.weights for term in present], slopes)
    own = np.eye(size) - _entry_ends(linear)[::-1]
    return _network_is_regular(own, [_entry_ends(term.weights) for term in present], slopes)


def _sparse_rows_dominate(linear: Matrix, weights: Sequence[Matrix], slopes: Sequence[Floats]) -> bool:
    if any(matrix.formulas for matrix in (linear, *weights)):
        return False
    entries = linear.sparse_floats()
    margins = np.abs(1 - entries.diagonal()) + np.abs(entries.diagonal()) - abs(entries).sum(axis=1)
    for matrix, slope in zip(weights, slopes, strict=True):
        margins -= abs(matrix.sparse_floats()) @ np.abs(slope).max(axis=0)
    return bool(margins.min() > _MARGIN)


def _term_slopes(term: Term) -> Floats:
    """The ends of weights diag(slopes) argument."""
    slopes = np.array(
        [np.diag(ends) for ends in np.transpose([_slope_ends(f, "x", term.lag) for f in term.activation])]
    )
    factors = [_entry_ends(term.weights), slopes, *([_entry_ends(term.argument)] if term.argument else [])]
    middle = functools.reduce(np.matmul, [ends.mean(axis=0) for ends in factors])
    reach = functools.reduce(np.matmul, [np.abs(ends).max(axis=0) for ends in factors])
    radius = (1 + 1e-12) * reach - functools.reduce(
        np.matmul, [np.abs(ends.mean(axis=0)) for ends in factors]
    )
    return np.array([middle - radius, middle + radius])


def _remainder_slopes(system: Dynamics) -> Floats:
    slopes = np.zeros((2, system.size, system.size))
    reads: dict[str, tuple[int, Expr | None]] = {state: (j, None) for j, state in enumerate(system.states)}
    reads |= {past.name: (past.state, past.lag) for past in system.delayed if _may_vanish(past.lag)}
    for i, entry in enumerate(system.remainder):
        for name in entry.names & reads.keys():
            column, lag = reads[name]
            slopes[:, i, column] += _slope_ends(entry, name, lag)
    return slopes


def _may_vanish(lag: Expr) -> bool:
    return _ends(lag, None)[0] <= 0


def _slope_ends(formula: Expr, variable: str, lag: Expr | None) -> tuple[float, float]:
    """A delayed state is part of the unknown only at the steps where its lag is 0."""
    low, high = _ends(formula, variable)
    return (low, high) if lag is None else (min(low, 0.0), max(high, 0.0))


@functools.lru_cache(maxsize=4096)
def _ends(formula: Expr, variable: str | None) -> tuple[float, float]:
    """The ends of a formula's slope in `variable`, or of its value."""
    box = {name: at_least(0) if name == "t" else REAL_LINE for name in formula.names}
    try:
        span = slope_range(formula, variable, box) if variable else value_range(formula, box)
    except (Undefined, InputError):
        span = REAL_LINE
    lo, hi = (float(min(max(end, -_HUGE), _HUGE)) for end in (span.lo, span.hi))
    return lo, hi


def _entry_ends(matrix: Matrix) -> Floats:
    ends = np.array([matrix.floats, matrix.floats])
    for (i, j), formula in matrix.formulas.items():
        ends[:, i, j] = _ends(formula, None)
    return ends


def _network_is_regular(own: Floats, weights: Sequence[Floats], slopes: Sequence[Floats]) -> bool:
    """For own - sum of weights diag(slopes). Each array holds its lower ends, then its upper ends."""
    box = own
    for weight, slope in zip(weights, slopes, strict=True):
        corners = [end * factor for end in weight for factor in slope]
        box = box - np.array([np.max(corners, axis=0), np.min(corners, axis=0)])
    if _box_is_regular(box):
        return True
    if not weights or not all(np.array_equal(*ends) for ends in (own, *weights)):
        return False
    if max(np.abs(slope).max() for slope in slopes) >= _HUGE:
        return False
    # With constant matrices, column j moves along a line as the slope of neuron j does.
    pairs = list(zip(weights, slopes, strict=True))
    centre = own[0] - sum(weight[0] * slope.mean(axis=0) for weight, slope in pairs)
    spread = np.hstack([weight[0] * (slope[1] - slope[0]) / 2 for weight, slope in pairs])
    inverse = _inverse(centre)
    return inverse is not None and _loop_is_regular(np.tile(inverse @ spread, (len(pairs), 1)))


def _loop_is_regular(loop: Floats) -> bool:
    """Whether I - loop diag(s) is regular for all s in [-1, 1]^n."""
    size = len(loop)
    if size <= _NEURONS_FOR_VERTICES:
        # The determinant is affine in each s_j, so its extremes lie at vertices.
        vertices = np.array(list(itertools.product((-1.0, 1.0), repeat=size)))
        return bool(np.linalg.det(np.eye(size) - loop * vertices[:, None, :]).min() > _MARGIN)
    for attempt in range(60 if size <= 100 else 2):
        if is_positive_definite((1 - _MARGIN) * np.eye(size) - loop.T @ loop):
            return True
        # A diagonal similarity changes no determinant, and evening out the rows and columns lowers the norm.
        power = np.linalg.matrix_power(loop.T @ loop / np.sum(loop**2), 1 + attempt // 4)
        rows, columns = np.diag(loop @ power @ loop.T) / np.sum(loop**2), np.sum(loop @ power * loop, axis=0)
        scale = ((columns / columns.sum() + 1e-12) / (rows / rows.sum() + 1e-12)) ** 0.1
        loop = scale[:, None] * loop / scale
    return False


def _box_is_regular(box: Floats) -> bool:
    """Whether every matrix between the two ends is regular."""
    low, high = box
    least_diagonal = np.maximum(np.diag(low), -np.diag(high))
    if _is_dominant(least_diagonal, np.maximum(-low, high)):
        return True
    if _is_dominant(np.diag(low), np.maximum(-low - low.T, high + high.T) / 2):
        return True
    inverse = _inverse((low + high) / 2) if np.abs(box).max() < _HUGE else None
    if inverse is None:
        return False
    growth = np.abs(inverse) @ (high - low) / 2
    return _is_dominant(1 - np.diag(growth), growth)


def _is_dominant(diagonal: Floats, magnitudes: Floats) -> bool:
    """Whether, after some scaling of the columns, the diagonal outweighs the other magnitudes in each row."""
    others = magnitudes - np.diag(np.diag(magnitudes))
    if diagonal.min() <= _MARGIN or others.max() >= _HUGE:
        return False
    try:
        scale = np.linalg.solve(np.diag(diagonal) - others, diagonal)
    except np.linalg.LinAlgError:
        return False
    return bool(scale.min() > 0 and np.all(others @ scale < (1 - _MARGIN) * diagonal * scale))


def _inverse(matrix: Floats) -> Floats | None:
    try:
        inverse = np.linalg.inv(matrix).astype(np.float64)
    except np.linalg.LinAlgError:
        return None
    condition = np.linalg.norm(inverse, 1) * (1 + np.linalg.norm(matrix, 1))
    return inverse if math.isfinite(condition) and condition < 1e13 else None


def is_positive_definite(matrix: Floats) -> bool:
    try:
        return bool(np.isfinite(np.linalg.cholesky(matrix)).all())
    except np.linalg.LinAlgError:
        return False
