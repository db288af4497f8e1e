"""Hypothesis strategies. Every number is a Fraction, and shrinks towards a short one."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from hypothesis import strategies as st

from fracverify.errors import InputError
from fracverify.exact.numbers import exact

if TYPE_CHECKING:
    from fracverify.models.model import Model

_ACTIVATIONS = ("tanh", "saturation", "sigmoid", "relu")


def numbers(low: object = -20, high: object = 20, *, denominator: int = 100) -> st.SearchStrategy[Fraction]:
    """Numbers from `low` to `high`, ends included."""
    least, most = exact(low), exact(high)
    if least > most:
        raise InputError("is above `high`", key="low", value=low, remedy="Swap the two.")
    largest = max(denominator, least.denominator, most.denominator)
    return st.fractions(least, most, max_denominator=largest)


def orders(*, include_one: bool = False) -> st.SearchStrategy[Fraction]:
    """Orders in (0, 1), or in (0, 1], with denominators up to 1000. They shrink to 1/2."""
    proper = st.integers(2, 1000).flatmap(lambda q: st.integers(1, q - 1).map(lambda p: Fraction(p, q)))
    return proper | st.just(Fraction(1)) if include_one else proper


def sequences(
    low: object = -20, high: object = 20, *, min_steps: int = 1, max_steps: int = 12
) -> st.SearchStrategy[list[Fraction]]:
    """The values x(0), ..., x(n), for n from `min_steps` to `max_steps`."""
    return st.lists(numbers(low, high), min_size=min_steps + 1, max_size=max_steps + 1)


def schedules(last: int = 12, *, min_gap: int = 1) -> st.SearchStrategy[tuple[int, ...]]:
    """Rising impulse steps in 1..last that lie at least `min_gap` apart. They shrink to none."""

    def thinned(steps: set[int]) -> tuple[int, ...]:
        kept: list[int] = []
        for step in sorted(steps):
            if not kept or step - kept[-1] >= min_gap:
                kept.append(step)
        return tuple(kept)

    return st.sets(st.integers(1, last)).map(thinned)


@st.composite
def networks(
    draw: st.DrawFn, time: str = "discrete", *, max_neurons: int = 3, impulses: bool = False
) -> "Model[Any]":
    """Hopfield models. Some are stable and some are not."""
    from fracverify.models.kinds.hopfield import Hopfield

    size = draw(st.integers(1, max_neurons))

    def vectors(low: object, high: object) -> st.SearchStrategy[list[Fraction]]:
        return st.lists(numbers(low, high, denominator=10), min_size=size, max_size=size)

    keys: dict[str, Any] = {
        "time": time,
        "order": draw(orders()),
        "decay": draw(vectors("1/10", 5)),
        "weights": [draw(vectors(-2, 2)) for _ in range(size)],
        "activation": draw(st.sampled_from(_ACTIVATIONS)),
        "input": draw(vectors(-1, 1)),
        "initial": draw(vectors(-5, 5)),
    }
    if impulses:
        keys["impulses"] = {"every": draw(st.integers(1, 5)), "gain": draw(vectors(-1, 1))}
        if time == "continuous":
            keys["impulses"]["memory"] = draw(st.sampled_from(("restart", "keep")))
    return Hopfield(**keys)
