"""A Python function as the field of a problem."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact
from fracverify.expressions.numeric import float_of
from fracverify.expressions.parser import parse
from fracverify.expressions.tree import Expr, Name, Number
from fracverify.models.kinds.system import System
from fracverify.models.table import plain_data
from fracverify.simulation.bytecode import Integers
from fracverify.simulation.lowering import frame, whole_state_delays
from fracverify.simulation.problem import InitialValueProblem


def function_problem(
    function: Callable[..., ArrayLike],
    order: ArrayLike,
    initial: ArrayLike,
    time: str,
    lags: Sequence[float | str],
    impulses: Mapping[str, object] | None,
    breaks: Sequence[float],
    unique: bool,
    initial_rate: ArrayLike | None,
) -> InitialValueProblem:
    if not callable(function):
        raise InputError("is not a function", key="field", value=function, remedy="Give a function f(t, x).")
    size = max(len(_listed(order)), len(_listed(initial)))
    if not 0 < size <= limits.NEURONS:
        raise InputError(f"has {size} entries", key="initial", remedy=f"Give 1 to {limits.NEURONS}.")
    states = [f"x{i + 1}" for i in range(size)]
    # A system with no field reads and checks everything else, just as a model file would.
    keys: dict[str, Any] = {
        "time": time,
        "order": order,
        "initial": initial,
        "initial_rate": initial_rate,
        "impulses": impulses,
    }
    form = (
        System(states=states, field=[0] * size, **{k: v for k, v in keys.items() if v is not None}).at().form
    )
    delays = whole_state_delays([_read_formula(lag, "lags") for lag in _listed(lags)], size)
    is_chained = np.broadcast_to([float_of(_read_formula(q, "order")) > 1 for q in _listed(order)], size)
    problem = frame(form, _RowByRow(function, size, len(delays.lags), np.flatnonzero(is_chained)), delays)
    try:
        moments = tuple(float(exact(moment)) for moment in _listed(breaks))
    except InputError as error:
        raise error.at(key="breaks") from None
    return dataclasses.replace(problem, breaks=moments, hides_pulses=True, unique_steps=unique)


def _listed(value: object) -> list[object]:
    data = plain_data(value)
    return data if isinstance(data, list) else [data]


def _read_formula(value: object, key: str) -> Expr:
    try:
        return parse(value, {"t": Name("t")}) if isinstance(value, str) else Number(exact(value))
    except InputError as error:
        raise error.at(key=key, value=value) from None


@dataclasses.dataclass(frozen=True)
class _RowByRow:
    function: Callable[..., ArrayLike]
    size: int
    lags: int
    chained: Integers
    """The states of an order above 1. Their rates are the further states, which the function drives."""

    def __call__(self, inputs: Floats) -> Floats:
        function, size = self.function, self.size
        out, links = np.empty((len(inputs), size)), slice(1 + size, 1 + size + len(self.chained))
        # The function gets its own copy, which it may change or keep.
        columns = [inputs[:, 0].tolist(), inputs[:, 1 : links.start].copy()]
        if self.lags:
            columns.append(inputs[:, links.stop :].reshape(len(inputs), -1, size).copy())
        shape, dtype = (size,), out.dtype
        for row, arguments in enumerate(zip(*columns, strict=True)):
            try:
                value = function(*arguments)
            except OverflowError:
                value = np.full(size, np.inf)
            is_plain = type(value) is np.ndarray and value.dtype is dtype and value.shape == shape
            out[row] = value if is_plain else self._checked(value, arguments[0])
        if len(self.chained):
            out = np.hstack([out, out[:, self.chained]])
            out[:, self.chained] = inputs[:, links]
        return out

    def _checked(self, value: ArrayLike, moment: float) -> Floats:
        rate = np.asarray(value)
        if rate.size != self.size or rate.dtype.kind not in "fiub":
            raise InputError(
                f"returned something other than {self.size} real numbers at t = {moment:.6g}",
                key="field",
                value=value,
                remedy="Return one real number for each entry of `initial`.",
            )
        return rate.ravel()
