"""Proposes the quadratic norm with P = I for a network that is too large for a search over P.

Every constant is then a largest eigenvalue, which Lanczos's method finds from products with vectors alone.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fracverify import limits
from fracverify.checker.enclosures import Coupling
from fracverify.checker.network.field import Field
from fracverify.checker.network.quadratic import has_plain_jump
from fracverify.exact.deferred import scaled
from fracverify.exact.matrices import Bounds, Floats
from fracverify.exact.scaled import Grid
from fracverify.search.witnesses.perron import Proposal

_SLACK = 2e-5
_LEAST = 1e-6


def quadratic_norms(field: Field, *, thorough: bool) -> Iterator[Proposal]:
    if field.size <= limits.DENSE_NEURONS:
        yield _level_norm(field)


def _level_norm(field: Field) -> Proposal:
    size, ones = field.size, [1] * field.size
    (base, base_radius), (weights, weights_radius) = _centred(field.base), _centred(field.main.weights)
    low, high = field.main.slopes.floats
    middle, radius, steepest = (low + high) / 2, (high - low) / 2, np.maximum(-low, high)
    diagonal = np.zeros(size)
    for spread, factors in ((base_radius, np.ones(size)), (weights_radius, steepest)):
        if spread is not None:
            diagonal += spread @ factors + spread.sum(axis=0) * factors
    swing = _top(lambda v: weights @ (radius**2 * (v @ weights)), size) ** 0.5
    multiplier = float(f"{1 / max(swing, _LEAST * np.abs(base.diagonal()).max(), 1e-100):.6g}")
    diagonal += (radius > 0) / multiplier

    def dissipation(v: Floats) -> Floats:
        back = v @ weights
        forth = weights @ (middle * v + multiplier * radius**2 * back)
        return np.asarray(base @ v + v @ base + forth + middle * back + diagonal * v)

    c = -_top(dissipation, size) / 2
    c = float(f"{c - _SLACK * max(abs(c), swing / 10, np.abs(base.diagonal()).min() / 10):.7g}")
    evidence: dict[str, Any] = {
        "norm": "quadratic",
        "rounded": True,
        "P_diagonal": ones,
        "norm_between": [0.999999, 1.000001],
        "c": c,
        "multipliers": [multiplier] * size,
        "delays": list(map(_delay, field.delayed)),
    }
    if base_radius is not None or weights_radius is not None:
        evidence |= {"row_multipliers": ones, "column_multipliers": ones}
    if not has_plain_jump(field, p_is_diagonal=True):
        evidence["jump"] = _gain(field.jump, np.ones(size), "mu")
    return Proposal(evidence, c - sum(part["b"][0] for part in evidence["delays"]), 1.0)


def _delay(term: Coupling) -> dict[str, Any]:
    if term.slopes.is_exact:
        return _gain(term.product, np.ones(term.weights.shape[1]), "b")
    slopes = np.maximum(np.abs(term.slopes.floats).max(axis=0), _LEAST)
    evidence = _gain(term.weights, slopes, "b")
    (b,) = evidence["b"]
    return evidence | {"S": [float(f"{entry:.7g}") for entry in (b / slopes) ** 2], "b": [_padded(b)]}


def _gain(bounds: Bounds, slopes: Floats, key: str) -> dict[str, Any]:
    """The 2-norm of the matrix times the slopes, by the checker's own bound on M' M."""
    (middle, radius), size = _centred(bounds), len(slopes)
    plain = _top(lambda v: slopes * ((middle @ (slopes * v)) @ middle), size)
    if radius is None:
        return {key: [_padded(max(plain, 1e-30) ** 0.5)]}
    spread = (radius.sum(axis=1) @ radius) * slopes**2
    share = float(f"{np.clip(np.sqrt(spread.max() / (plain + 1e-300)), 1e-9, 1e4):.3g}")
    whole = _top(lambda v: slopes * ((middle @ (slopes * v)) @ middle) + spread / share * v, size)
    return {"share": [share], key: [_padded(((1 + share) * whole) ** 0.5)]}


def _centred(bounds: Bounds) -> tuple[Grid, Grid | None]:
    ends = scaled(bounds)
    return (ends.lo, None) if bounds.is_exact else ((ends.lo + ends.hi) / 2, (ends.hi - ends.lo) / 2)


def _padded(value: float) -> float:
    return float(f"{value * (1 + _SLACK):.7g}")


def _top(times: Callable[[Floats], Floats], size: int) -> float:
    """The largest eigenvalue of a symmetric map. Lost orthogonality only repeats eigenvalues."""
    from scipy.linalg import eigvalsh_tridiagonal

    vector = np.random.default_rng(0).normal(size=size)
    vector, before = vector / np.linalg.norm(vector), np.zeros(size)
    diagonal: list[float] = []
    beside, top = [0.0], -np.inf
    while True:
        image = times(vector) - beside[-1] * before
        diagonal.append(float(vector @ image))
        image -= diagonal[-1] * vector
        length, steps = float(np.linalg.norm(image)), len(diagonal)
        if not np.isfinite(length):
            raise OverflowError
        is_last = length <= 1e-12 * abs(diagonal[-1]) or steps > 2 * size
        if is_last or (steps >= 32 and steps.bit_count() == 1):
            earlier, last = top, (steps - 1, steps - 1)
            top = eigvalsh_tridiagonal(np.array(diagonal), np.array(beside[1:]), "i", last)[0]
            if is_last or top - earlier <= _SLACK / 4 * abs(top):
                return float(top)
        vector, before = image / length, vector
        beside.append(length)
