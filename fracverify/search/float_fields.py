"""A model's right side on constant states, in floats, for many states at once."""

import abc
from collections.abc import Sequence

import numpy as np

from fracverify import limits
from fracverify.checker.equilibria.steady import kernels_of, mass_of, without_kernels
from fracverify.exact.matrices import Floats
from fracverify.exact.scaled import dense
from fracverify.exact.storage import require_size
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Expr, number
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix

MOMENT = {"t": 1.0, "k": 1.0}
"""An equilibrium is at rest at every moment, so any one will do to look for it."""
_STEP = 2.0**-20
_NUDGES = np.array([0.0, _STEP, -_STEP])[:, None, None]


class FloatField(abc.ABC):
    """States are the rows of an array."""

    size: int

    @abc.abstractmethod
    def expansion(self, states: Floats) -> tuple[Floats, Floats]:
        """The values and the Jacobians."""

    def values(self, states: Floats) -> Floats:
        return self.expansion(states)[0]

    def jacobian(self, rest: Floats) -> Floats:
        return np.asarray(self.expansion(rest[None])[1][0])


class _Functions:
    """A function of x for each neuron."""

    def __init__(self, functions: Sequence[Expr]) -> None:
        self.columns: dict[Expr, list[int]] = {}
        for column, function in enumerate(functions):
            self.columns.setdefault(function, []).append(column)

    def __call__(self, states: Floats) -> Floats:
        values = np.empty_like(states)
        if len(self.columns) == 1:
            values[...] = evaluate(next(iter(self.columns)), {**MOMENT, "x": states})
            return values
        for function, columns in self.columns.items():
            values[..., columns] = evaluate(function, {**MOMENT, "x": states[..., columns]})
        return values


class _Bracket(FloatField):
    def __init__(self, form: Dynamics) -> None:
        self.size, self.linear = form.size, form.linear.linear_map(MOMENT)
        self.input = _Functions(form.input)(np.zeros(self.size))
        self.terms = [
            (
                term.weights.linear_map(MOMENT),
                _Functions(term.activation),
                term.argument.linear_map(MOMENT) if term.argument else None,
            )
            for term in form.terms
        ]
        if form.behaviour:
            self.terms.append(
                ((-Matrix.identity(self.size)).linear_map({}), _Functions(form.behaviour), None)
            )
        self.amplification = _Functions(form.amplification) if form.amplification else np.ones_like
        columns = {name: column for column, name in enumerate(form.states)}
        self.remainder = [
            (formula, {name: columns[name] for name in sorted(formula.names & columns.keys())})
            for formula in form.steady_remainder
        ]

    def values(self, states: Floats) -> Floats:
        values = states @ self.linear.T + self.input
        for weights, outputs, argument in self.terms:
            values += outputs(states if argument is None else states @ argument.T) @ weights.T
        for row, (formula, used) in enumerate(self.remainder):
            values[:, row] += evaluate(
                formula, {**MOMENT, **{name: states[:, j] for name, j in used.items()}}
            )
        return np.asarray(values)

    def expansion(self, states: Floats) -> tuple[Floats, Floats]:
        require_size(self.linear.shape, limits.NEURONS)
        values = states @ self.linear.T + self.input
        jacobians = dense(self.linear)[None].repeat(len(states), axis=0)
        for weights, outputs, argument in self.terms:
            inner = states if argument is None else states @ argument.T
            scale = 1 + abs(inner)
            here, above, below = outputs(inner + _NUDGES * scale)
            values += here @ weights.T
            slopes = dense(weights) * ((above - below) / (2 * _STEP * scale))[:, None, :]
            jacobians += slopes if argument is None else slopes @ dense(argument)
        for row, (formula, used) in enumerate(self.remainder):
            columns, count = list(used.values()), len(used)
            steps = _STEP * (1 + abs(states[:, columns]))
            signs = np.vstack([np.zeros(count), np.eye(count), -np.eye(count)])[:, None, :]
            nudged = states[:, columns] + signs * steps
            named = {name: nudged[..., index] for index, name in enumerate(used)}
            found = np.broadcast_to(evaluate(formula, {**MOMENT, **named}), nudged.shape[:2])
            values[:, row] += found[0]
            jacobians[:, row, columns] += (found[1 : count + 1] - found[count + 1 :]).T / (2 * steps)
        return values, jacobians

    def jacobian(self, rest: Floats) -> Floats:
        return np.asarray(self.amplification(rest)[:, None] * super().jacobian(rest))


class Restricted(FloatField):
    """The rows of some states, which move while the others stay as in `rest`."""

    def __init__(self, field: FloatField, moving: list[int], rest: Floats) -> None:
        self.size, self.field, self.moving, self.rest = len(moving), field, moving, rest

    def values(self, states: Floats) -> Floats:
        return self.field.values(self._whole(states))[:, self.moving]

    def expansion(self, states: Floats) -> tuple[Floats, Floats]:
        values, jacobians = self.field.expansion(self._whole(states))
        return values[:, self.moving], jacobians[:, self.moving][:, :, self.moving]

    def _whole(self, states: Floats) -> Floats:
        whole = np.repeat(self.rest[None], len(states), axis=0)
        whole[:, self.moving] = states
        return whole


def float_field(form: Dynamics) -> FloatField:
    form = form.written_out if any(term.switching for term in form.terms) else form
    masses = {kernel: number(mass_of(kernel, {}).middle) for kernel in kernels_of(form)}
    return _Bracket(without_kernels(form, masses))
