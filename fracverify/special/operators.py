"""The Caputo derivative and the Riemann-Liouville integral of a function or of samples, in doubles.

Either becomes a piecewise polynomial, to which the operator is applied exactly.
"""

import math
from collections.abc import Callable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fracverify.errors import InputError
from fracverify.special import arguments, interpolants
from fracverify.special.interpolants import Floats, Interpolant

Function = Callable[[Any], Any]
LARGEST_INTEGRAL, LARGEST_DERIVATIVE = 10, 2
_DEGREES = (1, 3, 5)
_ROUGH = 1e-9
"""A piece this short, for its place, holds a kink or a jump."""


@overload
def fractional_integral(f: Function, order: float, times: float, *, start: float | None = None) -> float: ...
@overload
def fractional_integral(
    f: Function | ArrayLike, order: float, times: ArrayLike, *, start: float | None = None, degree: int = 3
) -> NDArray[Any]: ...
def fractional_integral(
    f: Function | ArrayLike, order: float, times: ArrayLike, *, start: float | None = None, degree: int = 3
) -> NDArray[Any] | float:
    """The integral of (t - s)^(order - 1) f(s)/Gamma(order) from `start` to each time, for 0 <= order <= 10.

    `f` is a function of one number, and `start` is then 0 by default. Or it holds samples at rising `times`,
    along its first axis: they start at the first time, and are joined by a spline of `degree` 1, 3 or 5.
    """
    from fracverify.special.convolution import integral_of

    order = _order(order, LARGEST_INTEGRAL)
    if not callable(f):
        return _of_samples(f, times, start, degree, 0, order)
    return _of_function(
        f, times, start, lambda pieces, at: integral_of(pieces, order, at), singular=order > 0
    )


@overload
def caputo_derivative(
    f: Function, order: float, times: float, *, start: float | None = None, initial_rate: float | None = None
) -> float: ...
@overload
def caputo_derivative(
    f: Function | ArrayLike,
    order: float,
    times: ArrayLike,
    *,
    start: float | None = None,
    degree: int = 3,
    initial_rate: ArrayLike | None = None,
) -> NDArray[Any]: ...
def caputo_derivative(
    f: Function | ArrayLike,
    order: float,
    times: ArrayLike,
    *,
    start: float | None = None,
    degree: int = 3,
    initial_rate: ArrayLike | None = None,
) -> NDArray[Any] | float:
    """The integral of order n - `order` of the n-th derivative, with n = ceil(order) and 0 < order <= 2.

    `f`, `times`, `start` and `degree` are as in `fractional_integral`. At `start` itself the result is 0,
    unless the order is whole. Above order 1 it depends on f'(start), which `initial_rate` may give.
    """
    from fracverify.special.convolution import integral_of

    order = _order(order, LARGEST_DERIVATIVE)
    if order == 0:
        raise InputError("is not positive", key="order", value=order, remedy="Give an order in (0, 2].")
    count = math.ceil(order)
    if initial_rate is not None and count == 1:
        raise InputError("applies above order 1 only", key="initial_rate", remedy="Leave it out.")
    rate = None if initial_rate is None else _finite("initial_rate", initial_rate, real=False)
    if not callable(f):
        return _of_samples(f, times, start, degree, count, count - order, rate)

    if rate is not None and rate.size != 1:
        raise InputError("must be one number", key="initial_rate", remedy="Give f'(start).")

    def operator(pieces: Interpolant, at: Floats) -> NDArray[Any]:
        values = integral_of(pieces.derivative(count), count - order, at)
        return np.asarray(values + _of_jumps(pieces, order, at, rate) if order != count else values)

    return _of_function(f, times, start, operator, singular=False)


def _order(given: object, largest: int) -> float:
    order = arguments.exact_real("order", given)
    if not 0 <= order <= largest:
        raise InputError(
            "is out of range", key="order", value=given, remedy=f"Give an order from 0 to {largest}."
        )
    return float(order)


def _finite(key: str, given: object, *, real: bool = True) -> NDArray[Any]:
    values = arguments.doubles(key, given, real=real)
    if not np.isfinite(values).all():
        raise InputError("has an entry that is not finite", key=key, remedy="Leave out or fill in the gaps.")
    return values


def _of_samples(
    samples: object,
    given_times: object,
    start: float | None,
    degree: int,
    count: int,
    order: float,
    rate: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """The integral of `order` of derivative number `count`."""
    from fracverify.special.convolution import integral_of

    values, times = _finite("f", samples, real=False), _finite("times", given_times)
    if times.ndim != 1 or values.shape[:1] != times.shape or len(times) < 2:
        raise InputError(
            f"the samples have the shape {values.shape}, and the times {times.shape}",
            remedy="Give at least two times, and one sample or one row of samples for each.",
        )
    if not (np.diff(times) > 0).all():
        raise InputError("must rise strictly", key="times", remedy="Sort them, and give each time once.")
    if start is not None and start != times[0]:
        raise InputError(
            "is not the first time", key="start", value=start, remedy="Samples begin at times[0]."
        )
    fitted = min(degree, len(times) - 1 - len(times) % 2) if degree in _DEGREES else -1
    if fitted < count:
        remedy = "Give 1, 3 or 5. Above order 1, give 3 or 5 and at least four samples."
        raise InputError("does not suit", key="degree", value=degree, remedy=remedy)
    columns = values.reshape(len(times), -1).T
    results = np.empty(columns.shape, np.result_type(values, 0.0 if rate is None else rate))
    for result, column in zip(results, columns, strict=True):
        result[:] = integral_of(interpolants.through(times, column, fitted, count), order, times)
    if rate is not None and order:
        arguments.common_shape(values[0], rate)
        slopes = [interpolants.through(times, column, fitted, 1).ends()[0][0] for column in columns]
        missed = slopes - np.broadcast_to(rate, values.shape[1:]).ravel()
        results[:, 1:] += np.outer(missed, (times[1:] - times[0]) ** (order - 1) / math.gamma(order))
    return results.T.reshape(values.shape)


def _of_function(
    f: Function,
    given_times: object,
    given_start: float | None,
    operator: Callable[[Interpolant, Floats], NDArray[Any]],
    *,
    singular: bool,
) -> NDArray[Any] | float:
    """With `singular`, f may be infinite at the start."""
    times, start = _finite("times", given_times), float(arguments.exact_real("start", given_start or 0))
    if (times < start).any():
        raise InputError(f"has a time before the start, {start:g}", key="times", remedy="Lower `start`.")
    wanted, places = np.unique(times, return_inverse=True)
    spans = wanted[wanted > start] - start if (wanted > start).any() else np.array([0.01])
    # Edges at halves of the span keep the error at each time relative to the values up to about then.
    halvings = np.arange(min(max(2, math.ceil(math.log2(spans[-1]) - math.log2(spans[0]))), 900))
    edges = np.unique(
        [start, *(start + spans[-1] / 2 * 0.5**halvings), max([*wanted[-1:], start + spans[-1]])]
    )

    def sampled(points: Floats) -> NDArray[Any]:
        return _sampled(f, points, start if singular else None)

    pieces = _following(sampled, edges)
    index = pieces.holding(wanted)
    rough = (np.diff(pieces.edges)[index] < _ROUGH * abs(wanted)) & (wanted > start)
    if rough.any():
        pieces = _following(sampled, np.union1d(edges, wanted[rough]))
    masses = abs(pieces.series).sum(axis=1) * np.diff(pieces.edges)
    if (
        singular
        and np.diff(pieces.edges)[0] < _ROUGH * (edges[1] - start)
        and masses[0] > 1e-6 * masses.sum()
    ):
        raise InputError(
            "is too singular at the start to be integrated", key="f", remedy="Subtract the pole."
        )
    values = operator(pieces, wanted)[places].reshape(times.shape)
    return values if times.ndim else values.item()


def _following(function: interpolants.Function, edges: Floats) -> Interpolant:
    if (pieces := interpolants.following(function, edges)) is None:
        raise InputError("is too noisy or too wild to follow", key="f", remedy="Give samples of it.")
    return pieces


def _sampled(f: Function, points: Floats, singular_at: float | None) -> NDArray[Any]:
    inside = points != singular_at
    with np.errstate(all="ignore"):
        try:
            found = f(points[inside])
        except (TypeError, ValueError):
            found = None
        # The function takes one number at a time, or is constant.
        if np.shape(found) != points[inside].shape:
            found = [f(point) for point in points[inside].tolist()]
    given = arguments.doubles("f", found, real=False)
    if given.ndim != 1:
        raise InputError("gives more than one number", key="f", remedy="Treat each entry on its own.")
    if not np.isfinite(given).all():
        where = points[inside][~np.isfinite(given)].min()
        raise InputError(f"is not finite at {where:g}", key="f", remedy="Give it a finite value there.")
    values = np.zeros(len(points), given.dtype)
    values[inside] = given
    if not inside.all():
        values[~inside] = _at_start(f, points[~inside][0])
    return values


def _at_start(f: Function, start: float) -> Any:
    """The value, or 0 where there is none."""
    try:
        return _sampled(f, np.array([start, start]), None)[0]
    except (ArithmeticError, ValueError):
        return 0


def _of_jumps(pieces: Interpolant, order: float, times: Floats, rate: NDArray[Any] | None) -> NDArray[Any]:
    """Above order 1, what the jumps of the slope add: at kinks, and between f'(start) and the first piece."""
    if order < 1:
        return np.zeros(len(times))
    widths, (lefts, rights) = np.diff(pieces.edges), pieces.derivative().ends()
    noise = 1e-12 * abs(pieces.series).sum(axis=1) / widths
    if rate is None:
        _check_first_slope(pieces, lefts[0], noise[0] + abs(rights[0] - lefts[0]))
    jumps = lefts - np.r_[lefts[0] if rate is None else rate.item(), rights[:-1]]
    total = np.zeros(len(times), jumps.dtype)
    for edge, width, jump, doubt in zip(
        pieces.edges, widths, jumps, noise + np.r_[0, noise[:-1]], strict=False
    ):
        since = times[times > edge] - edge
        # Rounding errors must not be blown up just after an edge.
        total[times > edge] += jump * np.maximum(since, width if abs(jump) < doubt else 0) ** (1 - order)
    return total / math.gamma(2 - order)


def _check_first_slope(pieces: Interpolant, slope: complex, doubt: float) -> None:
    """Where the first piece is short, f is not smooth, and the slopes in that piece differ by `doubt`."""
    start, span = pieces.edges[0], pieces.edges[-1] - pieces.edges[0]
    usual = abs(pieces.series[:, 1:]).sum() / span
    first, soon = pieces(np.array([start, start + 1e-8 * span]))
    missed = abs((soon - first) / (1e-8 * span) - slope)
    if pieces.edges[1] - start < 1e-5 * span and usual and (doubt > 1e-6 * usual or missed > 1e-2 * usual):
        raise InputError(
            "is needed, as rounding hides the slope of f at the start",
            key="initial_rate",
            remedy="Give f'(start).",
        )
