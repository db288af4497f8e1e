"""A model's impulses in floats: what a jump does, and when it comes."""

import functools
import math

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import float_of, floats_of
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Expr, Number
from fracverify.models.impulses import Impulses
from fracverify.simulation.assembler import Assembler
from fracverify.simulation.bytecode import Evaluator
from fracverify.simulation.problem import Jumps

IMPULSES_IN_A_RUN = 50_000_000


def lower_impulses(impulses: Impulses | None, size: int, copies: int = 1, spared: int = 0) -> Jumps | None:
    """For a state made of `copies` blocks of `size`. The gain multiplies all but the first `spared`."""
    if impulses is None:
        return None
    assembler = Assembler(1 + copies * size)
    after = list(range(1, 1 + spared * size))
    for start in range(1 + spared * size, 1 + copies * size, size):
        after += assembler.product(impulses.gain, range(start, start + size), {"k": 0})
    return Jumps(
        apply=Evaluator(assembler.program(after)),
        schedule=functools.partial(_fixed_times, impulses),
        surface=_surface(impulses.surface, size, copies) if impulses.surface else None,
        restart=impulses.memory == "restart",
        first_state=spared * size,
    )


def schedule_notes(impulses: Impulses | None) -> tuple[str, ...]:
    if impulses is None or impulses.min_gap is None:
        return ()
    return (f"Of the schedules that the model allows, this run has every gap {to_text(impulses.min_gap)}.",)


def _surface(surface: Expr, size: int, copies: int) -> Evaluator:
    assembler = Assembler(1 + copies * size)
    names = {"k": 0} | {f"x{i}": i for i in range(1, size + 1)}
    squares = assembler.each("*", range(1, size + 1), range(1, size + 1))
    names["norm"] = assembler.apply(
        "sqrt", functools.reduce(functools.partial(assembler.apply, "+"), squares)
    )
    return Evaluator(assembler.program([assembler.formula(surface, names)]))


def _fixed_times(impulses: Impulses, until: float) -> Floats:
    gap = impulses.every or impulses.min_gap
    times = floats_of(impulses.times) if gap is None else _progression(impulses.first or gap, gap, until)
    times[np.abs(times - until) <= 4 * math.ulp(until)] = until
    return times[times <= until]


def _progression(first: Expr, gap: Expr, until: float) -> Floats:
    start, step, denominator = float_of(first), float_of(gap), 1
    if until - start >= IMPULSES_IN_A_RUN * step:
        raise InputError(
            f"would take more than the limit of {IMPULSES_IN_A_RUN:,} impulses",
            key="until",
            value=f"{until:g}",
            remedy="Shorten the run.",
        )
    count = int((until - start) / step) + 2 if start <= 2 * until else 0
    if isinstance(first, Number) and isinstance(gap, Number):
        common = math.lcm(first.value.denominator, gap.value.denominator)
        if common < 2**53:
            # Whole numerators make the third multiple of 0.1 come out as 0.3.
            start, step, denominator = float(first.value * common), float(gap.value * common), common
    return (start + step * np.arange(count)) / denominator
