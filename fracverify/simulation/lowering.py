"""From the form of a model with no ranges to a problem in floats."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from fracverify.expressions.numeric import floats_of
from fracverify.expressions.tree import Expr
from fracverify.models.dynamics import Dynamics
from fracverify.simulation.assembler import Assembler, assemble
from fracverify.simulation.breakpoints import switches_in
from fracverify.simulation.bytecode import Evaluator
from fracverify.simulation.impulses import lower_impulses, schedule_notes
from fracverify.simulation.problem import Delays, Problem, Rows
from fracverify.simulation.uniqueness import steps_are_unique

_TIME = {"t": 0}


def lower(form: Dynamics, *, assume_unique: bool = False) -> Problem:
    """`assume_unique` spares the test, and any search, for a second solution of a discrete step."""
    problem = _lower_network(form) if form.typed is None else _lower_system(form)
    unique = form.time == "discrete" and (assume_unique or steps_are_unique(form))
    return dataclasses.replace(problem, unique_steps=unique)


def frame(form: Dynamics, names: tuple[str, ...], field: Rows, delays: Delays) -> Problem:
    """A problem with the given field, and the form's time, orders, start and impulses."""
    return Problem(
        time=form.time,
        orders=floats_of(form.orders),
        names=names,
        field=field,
        history=Evaluator(assemble(form.initial, ["t"])),
        delays=delays,
        jumps=lower_impulses(form.impulses, form.size),
        switches=switches_in(delays.lags),
        notes=schedule_notes(form.impulses),
    )


def whole_state_delays(lags: Sequence[Expr], size: int) -> Delays:
    """Every state at each lag."""
    return Delays(tuple(lags), np.repeat(np.arange(len(lags)), size), np.tile(np.arange(size), len(lags)))


def _lower_system(system: Dynamics) -> Problem:
    lags = tuple(dict.fromkeys(delayed.lag for delayed in system.delayed))
    delays = Delays(
        lags,
        np.array([lags.index(delayed.lag) for delayed in system.delayed], dtype=np.int64),
        np.array([delayed.state for delayed in system.delayed], dtype=np.int64),
    )
    inputs = ["t", *system.states, *(delayed.name for delayed in system.delayed)]
    field = Evaluator(assemble(system.field, inputs, unknowns=range(1, 1 + system.size)))
    return dataclasses.replace(
        frame(system, system.states, field, delays),
        switches=switches_in([*system.field, *lags]),
    )


def _lower_network(network: Dynamics) -> Problem:
    size, controller = network.size, network.controller
    width = 2 * size if controller else size
    lags = tuple(dict.fromkeys(term.lag for term in network.terms if term.lag is not None))
    assembler = Assembler(1 + width * (1 + len(lags)), unknowns=range(1, 1 + width))
    starts = {lag: 1 + width * index for index, lag in enumerate((None, *lags))}
    leader = {lag: range(start, start + size) for lag, start in starts.items()}
    field = _network_field(assembler, network, {lag: list(state) for lag, state in leader.items()})
    if controller:
        errors = {lag: range(start + size, start + width) for lag, start in starts.items()}
        follower = {lag: assembler.each("+", leader[lag], errors[lag]) for lag in starts}
        difference = assembler.each("-", _network_field(assembler, network, follower), field)
        field += assembler.each("-", difference, assembler.product(controller.feedback, errors[None], _TIME))
    names = tuple(f"{letter}{i + 1}" for letter in ("xy" if controller else "x") for i in range(size))
    problem = dataclasses.replace(
        frame(network, names, Evaluator(assembler.program(field)), whole_state_delays(lags, width)),
        switches=switches_in([*_formulas_in_time(network), *lags]),
    )
    if controller is None:
        return problem
    gaps = [y - x for x, y in zip(network.initial, controller.initial, strict=True)]
    return dataclasses.replace(
        problem,
        orders=np.tile(problem.orders, 2),
        history=Evaluator(assemble([*network.initial, *gaps], ["t"])),
        jumps=lower_impulses(network.impulses, size, copies=2, spared=int(controller.impulses)),
        has_follower=True,
    )


def _network_field(assembler: Assembler, network: Dynamics, state: dict[Expr | None, list[int]]) -> list[int]:
    """`state` gives the registers of the state at each lag."""

    def applied(functions: Sequence[Expr], arguments: Sequence[int]) -> list[int]:
        pairs = zip(functions, arguments, strict=True)
        return [assembler.formula(function, {**_TIME, "x": x}) for function, x in pairs]

    present = state[None]
    bracket = [assembler.formula(entry, _TIME) for entry in network.input]
    bracket = assembler.each("+", bracket, assembler.product(network.linear, present, _TIME))
    for term in network.terms:
        outputs = applied(term.activation, state[term.lag])
        bracket = assembler.each("+", bracket, assembler.product(term.weights, outputs, _TIME))
    if network.behaviour:
        bracket = assembler.each("-", bracket, applied(network.behaviour, present))
    if network.amplification:
        bracket = assembler.each("*", bracket, applied(network.amplification, present))
    return bracket


def _formulas_in_time(network: Dynamics) -> Iterable[Expr]:
    yield from (*network.input, *network.behaviour)
    feedback = [network.controller.feedback] if network.controller else []
    for matrix in (network.linear, *(term.weights for term in network.terms), *feedback):
        yield from matrix.formulas.values()
