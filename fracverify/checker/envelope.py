"""The bounds that a proved claim carries. Their numbers are exact; a call evaluates them in floats."""

import abc
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar, overload

import numpy as np
from numpy.typing import ArrayLike

from fracverify.errors import InputError
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import formattable
from fracverify.expressions.numeric import float_of
from fracverify.expressions.tree import Number

_ORDERS_OF_A_RANGE = 33
_ORDER_ONE = Interval.point(1)


class _Bound(abc.ABC):
    """|e(t)| <= gain * (|e(0)| + offset) * (a function that falls from 1) + radius, in the Euclidean norm.

    With delays, |e(0)| is the supremum over the history.
    """

    SHAPE: ClassVar[tuple[str, str]]
    gain: Fraction
    radius: Fraction
    offset: Fraction
    starts_within: Fraction | None
    """If present, the bound holds only where |e(0)| is at most this."""
    one_start_within: Fraction | None
    """If present, the bound holds only where one of the two solutions starts with |x(0)| at most this."""
    time: str
    order: Interval
    """The kernel fills in the model's time and orders."""

    def __post_init__(self) -> None:
        vars(self).update(formattable(self.numbers))

    @abc.abstractmethod
    def falling(self, times: Floats, time: str, order: float) -> Floats:
        """The factor that falls from 1."""

    @overload
    def __call__(self, t: float, start: float = 1.0) -> float: ...

    @overload
    def __call__(self, t: ArrayLike, start: float = 1.0) -> Floats: ...

    def __call__(self, t: ArrayLike, start: float = 1.0) -> Floats | float:
        """The bound at a time, or at each of an array of them, for |e(0)| = `start`.

        Where the order is a range, it is the highest bound among 33 orders that span it.
        """
        try:
            times, start = np.asarray(t, dtype=np.float64), float(start)
        except (TypeError, ValueError):
            raise InputError("an envelope takes real times and a real start") from None
        if not (np.isfinite(times) & (times >= 0)).all() or (self.time == "discrete" and (times % 1).any()):
            steps = "whole steps" if self.time == "discrete" else "finite times"
            raise InputError(f"the bound is for {steps} from 0 on", key="t")
        farthest = np.inf if self.starts_within is None else _float(self.starts_within)
        if not 0 <= start <= farthest:
            remedy = f"The bound holds for starts from 0 to {farthest:g}."
            raise InputError("is not covered", key="start", value=start, remedy=remedy)
        orders = np.unique(np.linspace(float(self.order.lo), float(self.order.hi), _ORDERS_OF_A_RANGE))
        falling = np.max([self.falling(times, self.time, order) for order in orders.tolist()], axis=0)
        bound = self.scaled(falling, start)
        return bound if times.ndim else float(bound)

    def scaled(self, falling: Floats, start: float) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(
                _float(self.gain) * (start + _float(self.offset)) * falling + _float(self.radius)
            )

    @property
    def numbers(self) -> dict[str, Fraction]:
        """Those that are present, by their names in a certificate."""
        names = ("gain", *self.SHAPE, "radius", "offset", *_LIMITS)
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def to_json(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.numbers.items() if value or name != "offset"}

    def implies(self, other: "AnyEnvelope") -> bool:
        return min(getattr(other, name) for name in other.SHAPE) > 0 and weakest((self, other)) == other


@dataclass(frozen=True)
class Envelope(_Bound):
    """|e(t)| <= gain * (|e(0)| + offset) * E_rate(t)^power + radius.

    E is the Mittag-Leffler decay of the model's time and order.
    """

    SHAPE = ("rate", "power")
    gain: Fraction
    rate: Fraction
    power: Fraction = Fraction(1)
    radius: Fraction = Fraction(0)
    offset: Fraction = Fraction(0)
    starts_within: Fraction | None = None
    one_start_within: Fraction | None = None
    time: str = field(default="continuous", compare=False, repr=False)
    order: Interval = field(default=_ORDER_ONE, compare=False, repr=False)

    def fall_time(self, order: float) -> float:
        """About when the bound has fallen to a twentieth."""
        return float(np.exp(np.clip(np.log(20 / np.clip(_float(self.rate), 1e-300, 1e300)) / order, -69, 69)))

    def falling(self, times: Floats, time: str, order: float) -> Floats:
        from fracverify.special.decay import decay

        return np.maximum(
            decay(time, max(order, 1e-300), _float(self.rate), times.astype(np.float64)), 0
        ) ** _float(self.power)


@dataclass(frozen=True)
class PowerLaw(_Bound):
    """|e(t)| <= gain * (|e(0)| + offset) * (1 + t/scale)^-exponent + radius."""

    SHAPE = ("scale", "exponent")
    gain: Fraction
    scale: Fraction
    exponent: Fraction
    radius: Fraction = Fraction(0)
    offset: Fraction = Fraction(0)
    starts_within: Fraction | None = None
    one_start_within: Fraction | None = None
    time: str = field(default="continuous", compare=False, repr=False)
    order: Interval = field(default=_ORDER_ONE, compare=False, repr=False)

    def fall_time(self, order: float) -> float:
        """About when the bound has fallen to a twentieth."""
        return float(np.clip(_float(self.scale) * 20 ** (1 / max(_float(self.exponent), 0.05)), 1e-30, 1e30))

    def falling(self, times: Floats, time: str, order: float) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray((1 + times / max(_float(self.scale), 1e-300)) ** -_float(self.exponent))


AnyEnvelope = Envelope | PowerLaw
_LIMITS = ("starts_within", "one_start_within")
_WEAKER_WHEN_LOWER = ("rate", "power", "exponent", *_LIMITS)


def weakest(envelopes: Sequence[_Bound]) -> AnyEnvelope | None:
    """The best envelope that each of the given ones implies, if all have one shape."""
    first = envelopes[0]
    if not isinstance(first, Envelope | PowerLaw) or any(type(one) is not type(first) for one in envelopes):
        return None
    every = [envelope.numbers for envelope in envelopes]
    ends = {
        name: (min if name in _WEAKER_WHEN_LOWER else max)(one[name] for one in every if name in one)
        for name in set().union(*every)
    }
    return dataclasses.replace(first, **ends)  # type: ignore[arg-type]


def _float(value: Fraction) -> float:
    """Infinite where `float` would raise an error."""
    return float_of(Number(Fraction(value)))
