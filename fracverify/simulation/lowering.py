"""From the form of a model with no ranges to a problem in floats."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from fracverify.errors import InputError
from fracverify.expressions.numeric import floats_of
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Expr, Name
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.terms import Distributed, Held, Kernel, Term
from fracverify.simulation.assembler import Names, assemble
from fracverify.simulation.breakpoints import sharp_times_in
from fracverify.simulation.bytecode import Evaluator
from fracverify.simulation.filippov import FilippovAssembler
from fracverify.simulation.impulses import lower_impulses, schedule_notes
from fracverify.simulation.problem import Convolution, Delays, InitialValueProblem, Rows
from fracverify.simulation.switches import Switches
from fracverify.simulation.uniqueness import steps_are_unique


def lower(form: Dynamics, *, assume_unique: bool = False) -> InitialValueProblem:
    """`assume_unique` spares the test, and any search, for a second solution of a discrete step."""
    notes = member_notes(form)
    form = form.with_members() if form.classes else form
    form = form.written_out if any(term.switching for term in form.terms) else form
    problem = _Lowering(form).problem()
    unique = form.time == "discrete" and (assume_unique or steps_are_unique(form))
    return dataclasses.replace(problem, unique_steps=unique, notes=notes + problem.notes)


def member_notes(form: Dynamics) -> tuple[str, ...]:
    return tuple(
        f"Of the class of {each.name}, the simulation takes {each.name}(x) = {to_text(each.member())}."
        for each in form.classes
    )


def frame(form: Dynamics, field: Rows, delays: Delays) -> InitialValueProblem:
    """A problem with the given field, and the form's time, orders, start and impulses."""
    return InitialValueProblem(
        time=form.time,
        orders=floats_of(form.orders),
        names=form.states[: form.size - form.auxiliary],
        field=field,
        history=Evaluator(assemble(form.initial, ["t"])),
        delays=delays,
        jumps=lower_impulses(form, np.empty(0, dtype=np.int64), form.size),
        sharp_times=sharp_times_in(delays.lags),
        notes=schedule_notes(form.impulses),
    )


def whole_state_delays(lags: Sequence[Expr], size: int) -> Delays:
    """Every state at each lag."""
    return Delays(tuple(lags), np.repeat(np.arange(len(lags)), size), np.tile(np.arange(size), len(lags)))


class _Lowering:
    def __init__(self, form: Dynamics) -> None:
        self._form = form
        self._assembler = assembler = FilippovAssembler(is_discrete=form.time == "discrete")
        self._time, self._state = {"t": assembler.inputs(1)[0]}, assembler.inputs(form.size, unknown=True)
        self._whole_past: dict[Expr, range] = {}
        self._integrals: dict[Kernel, list[tuple[int, Expr]]] = {}
        """For each kernel, the register and the integrand of each integral."""
        self._present = self._time | dict(zip(form.states, self._state, strict=True))
        self._formulas: list[Expr] = []

    def problem(self) -> InitialValueProblem:
        form, assembler = self._form, self._assembler
        field = self._typed_field() if form.typed else self._field_of_parts()
        neutral = sorted({row for each in form.neutral for row in each.weights.nonzero_rows()})
        states = [*self._state, *assembler.inputs(len(neutral), unknown=True)]
        field = self._with_neutral(field, neutral, states[form.size :])
        convolutions = []
        for kernel, integrals in self._integrals.items():
            registers, integrands = zip(*integrals, strict=True)
            places = np.arange(len(states), len(states) + len(registers))
            convolutions.append(Convolution(kernel, places, Evaluator(assemble(integrands, form.states))))
            states += registers
            field += [assembler.formula(integrand, self._present) for integrand in integrands]
        switches = list(assembler.switches.values())
        states += [switch.level for switch in switches]
        coefficients = assembler.inputs(4 * len(switches))
        for j, switch in enumerate(switches):
            a, b, c, d = coefficients[j :: len(switches)]
            sides = assembler.each("*", (a, b), assembler.each("-", (switch.gap, switch.level), (c, d)))
            field.append(assembler.apply("-", *sides))
        past, delays = self._delays(states)
        inputs = [*self._time.values(), *states, *past, *coefficients]
        problem = frame(
            dataclasses.replace(form, impulses=None), Evaluator(assembler.program(inputs, field)), delays
        )
        orders = np.concatenate([problem.orders, problem.orders[neutral], np.zeros(len(states))])[
            : len(states)
        ]
        orders[neutral] = 0
        neutral_states = np.array(neutral, dtype=np.int64)
        return dataclasses.replace(
            problem,
            orders=orders,
            jumps=lower_impulses(form, neutral_states, len(states)),
            neutral=neutral_states,
            convolutions=tuple(convolutions),
            switches=self._switches(inputs),
            sharp_times=sharp_times_in([*self._formulas, *delays.lags]),
            notes=schedule_notes(form.impulses),
        )

    def _typed_field(self) -> list[int]:
        typed, names = self._form.typed, self._names()
        assert typed is not None
        self._formulas += [*typed.atoms, *typed.weights.formulas.values()]
        return self._assembler.products([(typed.weights, self._all(typed.atoms, names))], names)

    def _field_of_parts(self) -> list[int]:
        form, assembler, time = self._form, self._assembler, self._time
        self._formulas += [*form.input, *form.behaviour, *form.remainder, *form.linear.formulas.values()]
        pairs: list[tuple[Matrix, Sequence[int]]] = [(form.linear, self._state)]
        plus = self._all(form.input, time)
        for term in sorted(form.terms, key=lambda term: term.read is not None):
            self._formulas += term.weights.formulas.values()
            pairs.append((term.weights, self._outputs(term)))
        bracket = assembler.products(pairs, time, plus)
        if form.remainder:
            bracket = assembler.each("+", bracket, self._all(form.remainder, self._names()))
        if form.behaviour:
            bracket = assembler.each("-", bracket, self._applied(form.behaviour, self._state))
        if form.amplification:
            bracket = assembler.each("*", bracket, self._applied(form.amplification, self._state))
        return bracket

    def _outputs(self, term: Term) -> Sequence[int]:
        if isinstance(term.read, Held):
            raise InputError("a piecewise constant argument is simulated only in a `memristive` model")
        if isinstance(term.read, Kernel):
            integrands = term.outputs([Name(state) for state in self._form.states])
            return [self._integral(Distributed("", each, term.read)) for each in integrands]
        state = self._state if term.lag is None else self._whole_state_at(term.lag)
        return self._applied(
            term.activation,
            self._assembler.products([(term.argument, state)], self._time) if term.argument else state,
        )

    def _applied(self, functions: Sequence[Expr], arguments: Sequence[int]) -> list[int]:
        pairs = zip(functions, arguments, strict=True)
        return [self._assembler.formula(function, {**self._time, "x": x}) for function, x in pairs]

    def _all(self, formulas: Sequence[Expr], names: Names) -> list[int]:
        """Those of the present come first, so that a delayed switch finds the one that it repeats."""
        order = sorted(range(len(formulas)), key=lambda j: not formulas[j].names <= self._present.keys())
        registers = {j: self._assembler.formula(formulas[j], names) for j in order}
        return [registers[j] for j in range(len(formulas))]

    def _names(self) -> Names:
        form, names = self._form, dict(self._present)
        for past, register in zip(form.delayed, self._assembler.inputs(len(form.delayed)), strict=True):
            self._assembler.past[register], names[past.name] = (self._state[past.state], past.lag), register
        return names | {each.name: self._integral(each) for each in form.distributed}

    def _whole_state_at(self, lag: Expr) -> range:
        if lag not in self._whole_past:
            self._whole_past[lag] = registers = self._assembler.inputs(self._form.size)
            self._assembler.past |= {
                past: (now, lag) for past, now in zip(registers, self._state, strict=True)
            }
        return self._whole_past[lag]

    def _integral(self, integral: Distributed) -> int:
        register = self._assembler.inputs(1, unknown=True)[0]
        self._integrals.setdefault(integral.kernel, []).append((register, integral.integrand))
        return register

    def _with_neutral(self, field: list[int], rows: list[int], differences: Iterable[int]) -> list[int]:
        """The derivative acts on a new state z, and x is z + N x(t - lag)."""
        assembler, rates = self._assembler, [field[row] for row in rows]
        values = list(differences)
        for each in self._form.neutral:
            self._formulas += each.weights.formulas.values()
            echoes = each.weights.take(rows), self._whole_state_at(each.lag)
            values = assembler.products([echoes], self._time, values)
        for row, value in zip(rows, values, strict=True):
            field[row] = value
        return field + rates

    def _delays(self, states: list[int]) -> tuple[list[int], Delays]:
        assembler, places = self._assembler, {register: place for place, register in enumerate(states)}
        reads = assembler.past | {register: read for read, register in assembler.past_levels.items()}
        lags = {lag: place for place, lag in enumerate(dict.fromkeys(lag for _, lag in reads.values()))}
        return list(reads), Delays(
            tuple(lags),
            np.array([lags[lag] for _, lag in reads.values()], dtype=np.int64),
            np.array([places[state] for state, _ in reads.values()], dtype=np.int64),
            tuple(lags[each.lag] for each in self._form.neutral),
        )

    def _switches(self, inputs: list[int]) -> Switches | None:
        switches = self._assembler.switches.values()
        if not switches:
            return None
        functions = np.array([switch.function for switch in switches])
        return Switches(
            Evaluator(self._assembler.program(inputs, [switch.gap for switch in switches], pruned=True)),
            lowest=np.where(functions == "floor", -np.inf, -1.0),
            highest=np.where(functions == "floor", np.inf, 0.0),
            rest=np.where(functions == "sign", -0.5, 0.0),
            may_be_flat=np.array([switch.may_be_flat for switch in switches]),
        )
