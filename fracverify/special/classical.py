"""The Mittag-Leffler function, E_(alpha,beta)(z) = the sum of z^k/Gamma(alpha k + beta) over k >= 0."""

import cmath
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any, SupportsComplex, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fracverify.cores import usable_cores
from fracverify.special import arguments
from fracverify.special.classical_digits import accurate_ball
from fracverify.special.enclosures import LARGEST_ORDER

Values = float | complex | SupportsComplex | NDArray[Any]
"""Python's or mpmath's number, or an array of them."""

_PLAIN = frozenset({float, int, np.float64})
_COMPLEX = frozenset({complex, np.complex128})
_TABULATE_FROM = 1000
_CHUNK = 2**13


@overload
def mittag_leffler(
    z: float, alpha: float, beta: float = 1, gamma: float = 1, *, derivative: int = 0
) -> float: ...
@overload
def mittag_leffler(
    z: complex, alpha: float, beta: float = 1, gamma: float = 1, *, derivative: int = 0
) -> complex: ...
@overload
def mittag_leffler(
    z: NDArray[Any] | Sequence[complex],
    alpha: ArrayLike,
    beta: ArrayLike = 1,
    gamma: ArrayLike = 1,
    *,
    derivative: ArrayLike = 0,
) -> NDArray[Any]: ...
@overload
def mittag_leffler(
    z: object,
    alpha: object,
    beta: object = 1,
    gamma: object = 1,
    *,
    derivative: object = 0,
    digits: int | None = None,
) -> Values: ...
def mittag_leffler(
    z: Any, alpha: Any, beta: Any = 1, gamma: Any = 1, *, derivative: Any = 0, digits: int | None = None
) -> Values:
    """E_(alpha,beta)(z), for real or complex z, 0 < alpha <= 10 and real beta.

    With a real `gamma` it is Prabhakar's function, whose k-th term has the further factor (gamma)_k/k!.
    `derivative` counts derivatives in z.

    The arguments broadcast. Real z gives real values, and scalars give a scalar. With `digits` the result is
    an mpmath number with that many correct digits, and a float argument means the decimal that it prints as.
    """
    if not (type(gamma) in _PLAIN and gamma == 1 and type(derivative) is int and derivative == 0):
        from fracverify.special.prabhakar import prabhakar

        return cast(Values, prabhakar(z, alpha, beta, gamma, derivative, digits))
    if digits is not None:
        bits = arguments.bits_for(digits)
        return cast(
            Values, arguments.entrywise(functools.partial(_many_digits, bits), z=z, alpha=alpha, beta=beta)
        )
    if type(alpha) in _PLAIN and type(beta) in _PLAIN:
        real = type(z) in _PLAIN
        if real or type(z) in _COMPLEX:
            try:
                at_point, plan = _prepared(alpha, beta)
                value: complex = at_point(complex(z), plan)
            except OverflowError:
                value = np.nan
            if value == value:
                return value.real if real else value
    values: Values = _on_arrays(
        arguments.doubles("z", z, real=False),
        arguments.doubles("alpha", alpha),
        arguments.doubles("beta", beta),
    )
    return values


@functools.lru_cache(maxsize=64)
def _prepared(alpha: float, beta: float) -> tuple[Callable[..., complex], Any]:
    if not 0 < alpha <= LARGEST_ORDER:
        arguments.check_order(alpha)
    at_point, new_plan = _scalar_kernel()
    return at_point, new_plan(alpha, beta)


@functools.cache
def _scalar_kernel() -> tuple[Callable[..., complex], Callable[[float, float], Any]]:
    from fracverify.special.classical_floats import at_point
    from fracverify.special.plans import new_plan

    return at_point, new_plan


def _on_arrays(
    z: NDArray[Any], alpha: NDArray[np.float64], beta: NDArray[np.float64]
) -> NDArray[Any] | complex:
    arguments.check_order(alpha)
    shape = arguments.common_shape(z, alpha, beta)
    pairs = np.broadcast(alpha, beta)
    points = np.broadcast_to(z, shape)
    if points.size < pairs.size * _TABULATE_FROM or not points.size:
        flat = [
            array.ravel() if array.size == 1 else np.broadcast_to(array, shape).ravel()
            for array in (alpha, beta)
        ]
        values = _pointwise(points.ravel(), *flat).reshape(shape)
    elif pairs.size == 1:
        values = _for_one_pair(points.ravel(), alpha.item(), beta.item()).reshape(shape)
    else:
        values = np.empty(shape, z.dtype)
        for part, (order, shift) in arguments.groups(shape, alpha, beta):
            values[part] = _for_one_pair(points[part].ravel(), order, shift).reshape(points[part].shape)
    return values if shape else values.item()


def _for_one_pair(z: NDArray[Any], alpha: float, beta: float) -> NDArray[Any]:
    from fracverify.special.tabulation import tabulated

    function = functools.partial(_pointwise, alpha=np.array([alpha]), beta=np.array([beta]))
    if z.dtype.kind == "c":
        return function(z)
    with np.errstate(over="ignore"):
        return np.exp(z) if alpha == beta == 1 else tabulated(function, z)


def _pointwise(z: NDArray[Any], alpha: NDArray[np.float64], beta: NDArray[np.float64]) -> NDArray[Any]:
    from fracverify.special.classical_floats import at_points
    from fracverify.special.plans import new_plan

    values = np.empty(len(z), np.complex128)

    def fill(start: int) -> None:
        part = slice(start, start + _CHUNK)
        # Copies, as numba would compile again for arrays that are read-only.
        orders, shifts = (np.array(array if len(array) == 1 else array[part]) for array in (alpha, beta))
        at_points(z[part].astype(np.complex128), orders, shifts, new_plan(0.0, 0.0), values[part])

    fill(0)
    if len(z) > _CHUNK:
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(fill, range(_CHUNK, len(z), _CHUNK)))
    hard = np.flatnonzero(np.isnan(values))
    if len(hard):
        entries = [np.broadcast_to(array, z.shape)[hard].tolist() for array in (z, alpha, beta)]
        values[hard] = [_hard_point(*entry) for entry in zip(*entries, strict=True)]
    return values if z.dtype.kind == "c" else values.real.copy()


def _hard_point(z: complex, alpha: float, beta: float) -> complex:
    limit = _limit(z, alpha, beta)
    if limit is not None:
        return limit
    from mpmath import mp

    return complex(accurate_ball(mp.convert(z), Fraction(alpha), Fraction(beta), 53))


def _many_digits(bits: int, z: Any, alpha: Any, beta: Any) -> Any:
    from mpmath import mp

    if any(map(arguments.is_infinite_or_nan, (z, alpha, beta))):
        return mp.convert(mittag_leffler(z, alpha, beta))
    return arguments.to_mpmath(accurate_ball(z, alpha, beta, bits))


def _limit(z: complex, alpha: float, beta: float) -> float | None:
    """The limit where an argument is infinite, and NaN if there is none. None for finite arguments."""
    if z != z or alpha != alpha or not beta > -np.inf:
        return np.nan
    if cmath.isinf(z):
        if z == np.inf:
            return np.inf if beta < np.inf else np.nan
        margin = abs(np.angle(z)) / np.pi - alpha / 2
        return 0.0 if margin > 0 or (margin == 0 and beta > 1) else np.nan
    return 0.0 if beta == np.inf else None
