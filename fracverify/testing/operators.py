"""The operators on lists x(0), x(1), .... A float is the decimal that it prints as.

In discrete time they are exact. In continuous time a list holds the values at the times 0, step, 2*step, ...,
joined by straight lines, and a result is the middle of an enclosure of about 18 digits or more.
"""

from collections.abc import Collection, Iterable
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import exact
from fracverify.lemmas.enclosures import special
from fracverify.lemmas.evaluation import Evaluation, When
from fracverify.lemmas.language import ALPHA, E
from fracverify.lemmas.lemma import as_written
from fracverify.lemmas.logic import gaps
from fracverify.special.weights import mem
from fracverify.testing.samples import SampledCurves, SampledSequences


def memory(values: Iterable[object], order: object) -> list[Fraction]:
    """mem x(k) for each k: the mix of the values before step k. At step 0 it is x(0)."""
    x, alpha = list(map(exact, values)), _order(order)
    return [mem(alpha, x[:step]) if step else x[0] for step in range(len(x))]


def nabla(values: Iterable[object], order: object) -> list[Fraction]:
    """The Caputo nabla difference D x(k) = x(k) - mem x(k) for each k. At step 0 it is 0."""
    x = list(map(exact, values))
    return [present - past for present, past in zip(x, memory(x, order), strict=True)]


def solve_linear(
    z: object,
    steps: int,
    order: object,
    *,
    start: object = 1,
    forcing: object = 0,
    impulses: Collection[int] = (),
    gain: object = 1,
) -> list[Fraction]:
    """x(0), ..., x(steps) with D x = z x + forcing, except that x(k) = gain x(k-1) at each impulse."""
    rate, alpha, x = exact(z), _order(order), [exact(start)]
    if rate == 1:
        raise InputError("at 1 the step has no unique solution", key="z", value=z, remedy="Change it.")
    for step in range(1, steps + 1):
        x.append(exact(gain) * x[-1] if step in impulses else (mem(alpha, x) + exact(forcing)) / (1 - rate))
    return x


def decay(
    z: object, steps: int, order: object, *, time: str = "discrete", step: object = 1
) -> list[Fraction]:
    """The E(z) of a lemma, at the steps 0 to `steps`."""
    width = time_step(step, time)
    if time == "discrete":
        return solve_linear(z, steps, order)
    points = (map(Interval.point, (exact(z), width * k, _order(order))) for k in range(steps + 1))
    return [_middle(special(E, False, *arguments)) for arguments in points]


def caputo(values: Iterable[object], order: object, *, step: object = 1) -> list[Fraction]:
    """The Caputo derivative at each time. It is 0 at time 0, and at order 1 it is the slope on the left."""
    return _sampled("D(x)", values, order, "continuous", step)


def frac_integral(
    values: Iterable[object], order: object, *, time: str = "discrete", step: object = 1
) -> list[Fraction]:
    """The fractional integral from time 0, or the fractional sum from step 1, at each time."""
    return _sampled("frac_integral(x)", values, order, time, step)


def time_step(step: object, time: str) -> Fraction:
    if time not in ("discrete", "continuous"):
        raise InputError("is neither discrete nor continuous", key="time", value=time, remedy="Choose one.")
    width = exact(step)
    if width <= 0 or (time == "discrete" and width != 1):
        raise InputError(
            "must be positive, and 1 in discrete time", key="step", value=step, remedy="Change it."
        )
    return width


def _sampled(text: str, values: Iterable[object], order: object, time: str, step: object) -> list[Fraction]:
    x, width, numbers = list(map(exact, values)), time_step(step, time), {ALPHA.name: _order(order)}
    statement = as_written(time=time, functions=["x"], claim=f"{text} == 0")
    times = [width * k for k in range(len(x))]
    sample: Evaluation
    if statement.discrete:
        sample = SampledSequences(statement, numbers | {f"x@{k}": v for k, v in enumerate(x)}, len(x) - 1)
    else:
        sample = SampledCurves(statement, numbers, times, {"x": x})
    formula = gaps(statement.claim)[0].low
    return [_middle(sample.value(formula, When(now))) if now else Fraction(0) for now in times]


def _middle(span: Interval) -> Fraction:
    if not span.is_finite:
        raise InputError("a value is too large to enclose", remedy="Take a shorter time or a smaller rate.")
    return span.middle


def _order(order: object) -> Fraction:
    alpha = exact(order)
    if not 0 < alpha <= 1:
        raise InputError("must lie in (0, 1]", key="order", value=order, remedy="Change it.")
    return alpha
