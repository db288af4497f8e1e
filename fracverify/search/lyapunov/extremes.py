"""Estimates infima in floats, by sampling at every scale and then closing in on the best samples."""

import functools
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.checker.rule import RELATIONS
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import decimal_below
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Call, Expr

Points = Mapping[str, Floats]
_SAMPLES, _KEPT, _ROUNDS = 1500, 12, 22
_DECADES = (-4.0, 4.0)


@np.errstate(all="ignore")
def lowest(
    function: Callable[[Points], Floats], box: Mapping[str, Interval]
) -> tuple[float, dict[str, float]]:
    """The lowest value seen, and where. The function gives NaN at points that do not count."""
    random = np.random.default_rng(0)
    low, high = (np.array([[_float(getattr(span, end))] for span in box.values()]) for end in ("lo", "hi"))
    largest = 10 ** _DECADES[1]

    def best_of(points: Floats) -> tuple[Floats, Floats]:
        points = np.clip(
            points, np.maximum(low, np.minimum(high, -largest)), np.minimum(high, np.maximum(low, largest))
        )
        values = np.broadcast_to(function(dict(zip(box, points, strict=True))), points.shape[1:])
        order = np.argsort(values)[:_KEPT]
        return points[:, order], values[order]

    shape, width = (len(box), _SAMPLES), np.where(np.isfinite(high - low), high - low, 0)
    spread = random.normal(size=shape) * 10 ** random.uniform(*_DECADES, _SAMPLES)
    across = np.where(np.isfinite(low), low, 0) + width * random.uniform(-0.3, 1.3, shape)
    is_coefficient = np.array(
        [[name.startswith("#") or span.lo >= 0 or span.hi <= 0] for name, span in box.items()]
    )
    use_spread = (width == 0) | (~is_coefficient & (np.arange(_SAMPLES) % 2 == 0))
    points, values = best_of(np.where(use_spread, spread, across))
    for _ in range(_ROUNDS):
        parents = np.repeat(points, 30, axis=1)
        sizes = np.where(
            is_coefficient, np.maximum(width, abs(parents)), abs(parents * ~is_coefficient).max(axis=0)
        )
        steps = random.normal(size=parents.shape) * sizes * 10 ** random.uniform(-4, 0, parents.shape[1])
        points, values = best_of(np.hstack([points, parents + steps * (random.random(parents.shape) < 0.7)]))
    return float(np.nan_to_num(values[0], nan=np.inf, posinf=np.inf, neginf=-np.inf)), dict(
        zip(box, points[:, 0].tolist(), strict=True)
    )


def hold(conditions: Iterable[Expr], points: Points) -> NDArray[np.bool_]:
    """At which points all the conditions seem to hold."""

    def truth(node: Expr) -> Any:
        if not isinstance(node, Call):
            raise TypeError(f"{node} is not a condition")
        if node.function in RELATIONS:
            return RELATIONS[node.function](*(evaluate(side, points) for side in node.args))
        if node.function == "!=":
            return ~truth(Call("==", node.args))
        first, last = np.asarray(truth(node.args[0])), truth(node.args[-1])
        return {"and": first & last, "or": first | last, "not": ~first, "implies": ~first | last}[
            node.function
        ]

    return np.asarray(functools.reduce(np.logical_and, map(truth, conditions), np.True_))


def below(value: float, share: float = 0) -> Fraction:
    """A short number about `share` below the value. With no share, it guesses the exact value."""
    value = min(max(value, -1e100), 1e100)
    lowered = Fraction(value - (share or -1e-6) * abs(value))
    return decimal_below(lowered, 4) if lowered else lowered


def above(value: float, share: float = 0) -> Fraction:
    return -below(-value, share)


def _float(end: Fraction | float) -> float:
    return float(end if isinstance(end, float) else min(max(end, Fraction(-(10**300))), Fraction(10**300)))
