"""The Mittag-Leffler function with a third parameter, and its derivatives in z.

E^gamma_(alpha,beta)(z) is the sum of (gamma)_k z^k/(k! Gamma(alpha k + beta)). Its n-th derivative is
(gamma)_n E^(gamma + n)_(alpha, beta + n alpha)(z).
"""

import functools
import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.errors import InputError
from fracverify.special import arguments
from fracverify.special.classical import mittag_leffler
from fracverify.special.prabhakar_digits import accurate_prabhakar

MOST_DERIVATIVES = LARGEST_GAMMA = 100
_TABULATE_FROM = 1000


def prabhakar(z: Any, alpha: Any, beta: Any, gamma: Any, derivative: Any, digits: int | None) -> Any:
    orders, powers = arguments.as_array("derivative", derivative), arguments.doubles("gamma", gamma)
    if orders.dtype.kind not in "iu" or ((orders < 0) | (orders > MOST_DERIVATIVES)).any():
        remedy = f"Give a whole number from 0 to {MOST_DERIVATIVES}."
        raise InputError("is out of range", key="derivative", value=derivative, remedy=remedy)
    if (abs(powers) > LARGEST_GAMMA).any():
        remedy = f"Give a number from -{LARGEST_GAMMA} to {LARGEST_GAMMA}."
        raise InputError("is out of range", key="gamma", value=gamma, remedy=remedy)
    if digits is not None:
        function = functools.partial(_many_digits, arguments.bits_for(digits))
        return arguments.entrywise(function, z=z, alpha=alpha, beta=beta, gamma=gamma, derivative=derivative)
    points = arguments.doubles("z", z, real=False)
    parameters = arguments.doubles("alpha", alpha), arguments.doubles("beta", beta), powers, orders
    arguments.check_order(parameters[0])
    shape = arguments.common_shape(points, *parameters)
    points, values = np.broadcast_to(points, shape), np.empty(shape, points.dtype)
    for part, (a, b, g, n) in arguments.groups(shape, *parameters):
        values[part] = _on_array(points[part].ravel(), float(a), float(b), float(g), int(n)).reshape(
            points[part].shape
        )
    return values if shape else values.item()


def _on_array(z: NDArray[Any], alpha: float, beta: float, gamma: float, derivative: int) -> NDArray[Any]:
    from fracverify.special.prabhakar_floats import at_points
    from fracverify.special.tabulation import tabulated

    if not math.isfinite(alpha + beta + gamma):
        return np.full_like(z, np.nan)
    if beta == gamma == derivative == 1:
        # With another beta it is a difference of two such functions, whose leading terms cancel.
        values = np.array(mittag_leffler(z, alpha, alpha))
        with np.errstate(over="ignore"):
            values.view(np.float64)[:] /= alpha
        return values
    factor = math.prod(gamma + k for k in range(derivative))
    if not factor:
        return np.where(np.isnan(z), np.nan, 0.0)

    def pointwise(points: NDArray[Any]) -> NDArray[Any]:
        values = np.empty(len(points), np.complex128)
        at_points(points.astype(np.complex128), alpha, beta, gamma, derivative, values)
        with np.errstate(over="ignore"):
            values.view(np.float64)[:] *= factor
        for index in np.flatnonzero(np.isnan(values) & np.isfinite(points)):
            values[index] = _hard_point(complex(points[index]), alpha, beta, gamma, derivative)
        values[(points == -np.inf) & (alpha < 2) & (gamma + derivative > 0)] = 0
        values[(points == np.inf) & (gamma > 0)] = np.inf
        return values if points.dtype.kind == "c" else values.real.copy()

    return tabulated(pointwise, z) if z.dtype.kind == "f" and len(z) >= _TABULATE_FROM else pointwise(z)


def _hard_point(z: complex, alpha: float, beta: float, gamma: float, derivative: int) -> complex:
    from mpmath import mp

    a, b, g = map(Fraction, (alpha, beta, gamma))
    return complex(accurate_prabhakar(mp.convert(z), a, b, g, derivative, 53))


def _many_digits(bits: int, z: Any, alpha: Any, beta: Any, gamma: Any, derivative: int) -> Any:
    from mpmath import mp

    if any(map(arguments.is_infinite_or_nan, (z, alpha, beta, gamma))):
        return mp.convert(prabhakar(z, alpha, beta, gamma, derivative, None))
    return arguments.to_mpmath(accurate_prabhakar(z, alpha, beta, gamma, int(derivative), bits))
