"""The nabla Mittag-Leffler function: the classical series with rising powers of the step."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, SupportsFloat, overload

import numpy as np
from numpy.typing import NDArray

from fracverify.errors import InputError
from fracverify.special import arguments
from fracverify.special.nabla_digits import nabla_balls, nabla_fractions
from fracverify.special.nabla_floats import Steps, nabla_floats

MOST_STEPS = 10**15


@overload
def nabla_mittag_leffler(lam: float, steps: int, alpha: float, beta: float = 1) -> float: ...
@overload
def nabla_mittag_leffler(
    lam: object,
    steps: NDArray[Any] | Sequence[int],
    alpha: object,
    beta: object = 1,
    *,
    digits: int | None = None,
) -> NDArray[Any]: ...
@overload
def nabla_mittag_leffler(
    lam: object, steps: object, alpha: object, beta: object = 1, *, digits: int | None = None
) -> SupportsFloat | NDArray[Any]: ...
def nabla_mittag_leffler(
    lam: Any, steps: Any, alpha: Any, beta: Any = 1, *, digits: int | None = None
) -> SupportsFloat | NDArray[Any]:
    """The value at step `steps`, for real lam other than 1, 0 < alpha <= 10 and real beta.

    For beta = 1 it solves the Caputo nabla equation D E = lam E from E(0) = 1. The arguments broadcast.
    The result is an mpmath number if `digits` is given; a Fraction if lam, alpha or beta is one and none
    is a float; and otherwise a float.
    """
    given = {"lam": lam, "alpha": alpha, "beta": beta}
    arrays = {key: arguments.as_array(key, value, object) for key, value in given.items()}
    counts = _read_steps(steps)
    shape = arguments.common_shape(counts, *arrays.values())
    entries = [entry for array in arrays.values() for entry in array.flat]
    evaluate = _grade(entries, digits)

    counts = np.broadcast_to(counts, shape)
    values = np.empty(shape, np.float64 if evaluate is nabla_floats else object)
    for part, triple in arguments.groups(shape, *arrays.values()):
        if evaluate is nabla_floats and any(entry != entry for entry in triple):
            values[part] = np.nan
        else:
            rate, order, shift = _read(*triple)
            values[part] = np.reshape(evaluate(rate, counts[part].ravel(), order, shift), counts[part].shape)
    return values if shape else values.item()


def _grade(entries: list[Any], digits: int | None) -> Callable[..., Any]:
    if digits is not None:
        bits = arguments.bits_for(digits)
        return lambda lam, steps, alpha, beta: [
            arguments.to_mpmath(ball) for ball in nabla_balls(lam, steps.tolist(), alpha, beta, bits)
        ]
    if any(isinstance(entry, Fraction) for entry in entries) and not any(
        isinstance(entry, float | np.floating) for entry in entries
    ):
        return lambda lam, steps, alpha, beta: nabla_fractions(lam, steps.tolist(), alpha, beta)
    return nabla_floats


def _read(lam: Any, alpha: Any, beta: Any) -> tuple[Fraction, Fraction, Fraction]:
    rate, order = arguments.exact_real("lam", lam), arguments.exact_real("alpha", alpha)
    arguments.check_order(order)
    if rate == 1:
        raise InputError("is a pole: the first step has no solution", key="lam", value=lam, remedy="Avoid 1.")
    return rate, order, arguments.exact_real("beta", beta)


def _read_steps(steps: Any) -> Steps:
    counts = arguments.doubles("steps", steps)
    wrong = ~((counts >= 0) & (counts <= MOST_STEPS) & (counts == np.rint(counts)))
    if wrong.any():
        raise InputError(
            "is not a count of steps",
            key="steps",
            value=f"{counts[wrong][0]:g}" if counts.ndim else steps,
            remedy=f"Give whole numbers from 0 to {MOST_STEPS:.0e}.",
        )
    return counts.astype(np.int64)
