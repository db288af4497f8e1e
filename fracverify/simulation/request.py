"""What a simulation is asked for: its end, its tolerance and its output times."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact
from fracverify.expressions.numeric import float_of
from fracverify.expressions.tree import Number

TOLERANCES = (1e-13, 0.1)
HORIZONS = (1e-100, 1e100)
OUTPUT_NUMBERS = 250_000_000


@dataclass(frozen=True)
class Request:
    until: float
    tol: float
    times: Floats | None
    """Rising, and ending with `until`. None asks for the solver's own times."""


def read_request(time: str, until: object, tol: object = 1e-8, times: ArrayLike | None = None) -> Request:
    """Checked values for a model whose time is "discrete" or "continuous"."""
    end, tolerance = _within("until", until, HORIZONS), _within("tol", tol, TOLERANCES)
    wanted = None if times is None else _read_times(times, end)
    if time == "discrete":
        for key, value, steps in (("until", until, end), ("times", times, wanted)):
            if steps is not None and np.any(steps % 1):
                remedy = "Discrete time counts in whole steps."
                raise InputError("is not a whole number of steps", key=key, value=value, remedy=remedy)
    return Request(end, tolerance, wanted)


def check_output_size(rows: float, columns: int, until: float) -> None:
    if rows * columns > OUTPUT_NUMBERS:
        raise InputError(
            f"would give more than the limit of {OUTPUT_NUMBERS:,} numbers",
            key="until",
            value=f"{until:g}",
            remedy="Shorten the run.",
        )


def _within(key: str, value: object, limits: tuple[float, float]) -> float:
    try:
        number = exact(value)
    except InputError as error:
        raise error.at(key=key) from None
    low, high = limits
    nearest = float_of(Number(number))
    if not low <= nearest <= high:
        raise InputError("is out of range", key=key, value=value, remedy=f"Give {low:g} to {high:g}.")
    return nearest


def _read_times(times: ArrayLike, until: float) -> Floats:
    try:
        wanted = np.array(times, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        wanted = np.array([math.nan])
    # A grid such as arange(0, 1.01, 0.1) may overshoot its end by a rounding error.
    wanted[np.abs(wanted - until) <= 8 * math.ulp(until)] = until
    if wanted.ndim != 1 or not np.all((wanted >= 0) & (wanted <= until)):
        remedy = f"Give a list of times from 0 to {until:g}."
        raise InputError("are not all within the run", key="times", value=times, remedy=remedy)
    return np.union1d(wanted, [until])
