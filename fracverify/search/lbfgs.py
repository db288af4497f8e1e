"""L-BFGS in NumPy. Importing SciPy's takes longer than the whole search for a small model."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fracverify.exact.matrices import Floats

Objective = Callable[[Floats], tuple[float, Floats]]
"""From a point to the value and the gradient there."""
_MEMORY, _TRIALS = 30, 20


class _Trial(NamedTuple):
    length: float
    value: float
    slope: float
    gradient: Floats


def minimise(
    objective: Objective,
    point: Floats,
    evaluations: int,
    *,
    least_fall: float = 2e-9,
    least_slope: float = 1e-5,
    is_enough: Callable[[float], bool] = lambda value: False,
) -> tuple[Floats, int]:
    """The point reached, and the evaluations used. `least_fall` is relative to the value, or to 1."""
    (value, gradient), used = objective(point), 1
    moves = changes = np.empty((0, len(point)))
    while used < evaluations and np.abs(gradient).max() > least_slope:
        direction = _direction(gradient, moves, changes)
        start = _Trial(0.0, value, float(gradient @ direction), gradient)
        end, trials = _line_search(objective, point, direction, start, min(_TRIALS, evaluations // 3 + 1))
        used += trials
        if end is start:
            if len(moves) == 0:
                break
            moves = changes = moves[:0]
            continue
        move, change = end.length * direction, end.gradient - gradient
        point, value, gradient = point + move, end.value, end.gradient
        if start.value - value <= least_fall * max(abs(start.value), abs(value), 1) or is_enough(value):
            break
        if end.slope - start.slope > -1e-12 * start.slope:
            moves = np.concatenate([moves[1 - _MEMORY :], move[None, :]])
            changes = np.concatenate([changes[1 - _MEMORY :], change[None, :]])
    return point, used


def _direction(gradient: Floats, moves: Floats, changes: Floats) -> Floats:
    """The two-loop recursion, with each loop as a triangular system."""
    if len(moves) == 0:
        return -gradient / math.hypot(*gradient)
    products = np.triu(moves @ changes.T)
    inverse = np.linalg.inv(products)
    shares = inverse @ (moves @ gradient)
    scaled = (gradient - shares @ changes) * (products[-1, -1] / (changes[-1] @ changes[-1]))
    return np.asarray((changes @ scaled - products.diagonal() * shares) @ inverse @ moves - scaled)


def _line_search(
    objective: Objective, point: Floats, direction: Floats, start: _Trial, most: int
) -> tuple[_Trial, int]:
    """A point that meets the strong Wolfe conditions, or else the lowest, and the number of trials."""
    low, high, length = start, None, 1.0
    for count in range(1, 1 + (most if start.slope < 0 else 0)):
        value, gradient = objective(point + length * direction)
        trial = _Trial(length, value, float(gradient @ direction), gradient)
        if not value < min(low.value, start.value + 1e-3 * length * start.slope):
            high = trial
        elif abs(trial.slope) <= -0.9 * start.slope:
            return trial, count
        else:
            low, high = trial, low if trial.slope * (length - low.length) > 0 else high
        length = 4 * length if high is None else _between(low, high)
    return low, most


def _between(low: _Trial, high: _Trial) -> float:
    """Where the cubic through the two ends is least, but not too near either."""
    width = high.length - low.length
    left, right, rise = low.slope * width, high.slope * width, high.value - low.value
    square, cube = 3 * rise - 2 * left - right, left + right - 2 * rise
    divisor = square + math.sqrt(max(square * square - 3 * cube * left, 0.0))
    return low.length + width * (min(max(-left / divisor, 0.02), 0.8) if divisor > 0 else 0.3)
