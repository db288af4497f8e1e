"""A model's impulses in floats: what a jump does, and when it comes."""

import functools
import math
from fractions import Fraction

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import float_of, floats_of
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Expr, Number, call
from fracverify.models.dynamics import Dynamics
from fracverify.models.impulses import Impulses
from fracverify.simulation.assembler import Assembler
from fracverify.simulation.bytecode import Evaluator, Integers
from fracverify.simulation.problem import Jumps

IMPULSES_IN_A_RUN = 50_000_000
_LEAST = Fraction(1, 10**300)


def lower_impulses(form: Dynamics, neutral: Integers, size: int) -> Jumps | None:
    """For a problem with `size` states, of which those that follow the form's own are the neutral ones' z."""
    impulses = form.impulses
    if impulses is None:
        return None
    if len(neutral) and form.time == "discrete":
        raise InputError(
            "in discrete time an impulse replaces a step, which has no meaning beside a neutral term"
        )
    carried = impulses.carried.shape[1] if impulses.carried else 0
    assembler = Assembler()
    number, state, changes = assembler.inputs(1), assembler.inputs(size), assembler.inputs(carried)
    names = {"k": number[0]} | dict(zip(form.states, state, strict=False))
    after = assembler.products([(impulses.gain, state[: form.size])], {"k": number[0]})
    for column in filter(None, (impulses.add, impulses.formulas)):
        after = assembler.each("+", after, [assembler.formula(entry, names) for entry in column])
    if impulses.carried:
        after = assembler.products([(impulses.carried, changes)], names, after)
    for place, index in enumerate(neutral):
        after.append(
            assembler.apply("+", state[form.size + place], assembler.apply("-", after[index], state[index]))
        )
    return Jumps(
        apply=Evaluator(assembler.program([*number, *state, *changes], [*after, *state[len(after) :]])),
        schedule=functools.partial(_fixed_times, impulses),
        lead=_lead(form, impulses, size),
        is_trigger=impulses.when is not None,
        restart=impulses.memory == "restart",
        carried=carried,
    )


def schedule_notes(impulses: Impulses | None) -> tuple[str, ...]:
    if impulses is None or impulses.min_gap is None:
        return ()
    return (f"Of the schedules that the model allows, this run has every gap {to_text(impulses.min_gap)}.",)


def _lead(form: Dynamics, impulses: Impulses, size: int) -> Evaluator | None:
    assembler = Assembler()
    inputs = assembler.inputs(2 + size)
    time, state = inputs[0], inputs[2 : 2 + form.size]
    if impulses.when is not None:
        names = {"t": time} | dict(zip(form.states, state, strict=True))
        lead = assembler.formula(margin(impulses.when), names)
    elif impulses.surface is not None:
        names = {"k": inputs[1]} | {f"x{i + 1}": register for i, register in enumerate(state)}
        if "norm" in impulses.surface.names:
            squares = assembler.each("*", state, state)
            total = functools.reduce(functools.partial(assembler.apply, "+"), squares)
            names["norm"] = assembler.apply("sqrt", total)
        lead = assembler.apply("-", time, assembler.formula(impulses.surface, names))
    else:
        return None
    return Evaluator(assembler.program(inputs, [lead]))


def margin(condition: Expr, *, negated: bool = False) -> Expr:
    """A formula that is at least 0 where the condition holds, and below 0 elsewhere."""
    match condition:
        case Call("not", (inner,)):
            return margin(inner, negated=not negated)
        case Call("implies", (premise, conclusion)):
            return margin(Call("or", (Call("not", (premise,)), conclusion)), negated=negated)
        case Call("and" | "or" as joint, parts):
            combine = functools.partial(call, "min" if (joint == "and") != negated else "max")
            return functools.reduce(combine, (margin(part, negated=negated) for part in parts))
        case Call("<" | "<=" | ">=" | ">" as relation, (left, right)):
            gap = left - right if (">" in relation) != negated else right - left
            return gap if ("=" in relation) != negated else gap - _LEAST
    raise InputError(
        "must be made of inequalities",
        key="impulses.when",
        remedy='Write, say, "v >= 1" in place of "v == 1".',
    )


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
