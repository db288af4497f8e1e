"""Damped Newton iteration, compiled, for the implicit equation of one step of a small model.

    masses x[i] = known[i] + sum_j coupling[i, j] F(inputs[j] with x[j] put in)

i and j count the step's nodes; a discrete step has one. Products act state by state.
"""

from typing import NamedTuple

import numpy as np

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers, Program, execute
from fracverify.simulation.derivatives import propagate

ROOT_SHARE = 0.03
"""How near to 0, as a share of the accuracy, the slope of a root is followed."""
_EVALUATIONS, _FREE_EVALUATIONS = 200, 8


class Workspace(NamedTuple):
    registers: Floats
    """A row for each node."""
    tangents: Floats
    """The gradient of each register."""
    masses: Floats
    vectors: Floats
    """Rows for the residual, the step, the point that the step left, the field, the weight of each
    equation, and scratch."""
    slopes: Floats
    """The field's Jacobian at the first node."""
    factors: Floats
    pivots: Integers
    """The row exchanges of `factors`. The first is negative if there are no factors to reuse."""


def workspace(program: Program, masses: Floats, nodes: int) -> Workspace:
    size = len(program.outputs)
    unknowns = nodes * size
    return Workspace(
        program.registers[None, :].repeat(nodes, axis=0),
        np.eye(len(program.registers), size, -1),
        masses,
        np.zeros((6, unknowns)),
        np.zeros((size, size)),
        np.zeros((unknowns, unknowns)),
        np.full(unknowns, -1),
    )


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _residual(program: Program, space: Workspace, known: Floats, coupling: Floats, x: Floats) -> float:
    """Fills in the field and the residual, and gives the residual's weighted 1-norm.

    A weight that is still negative holds minus the state's scale, and is set here.
    """
    nodes, size = x.shape
    for i in range(nodes):
        for a in range(size):
            space.registers[i, 1 + a] = x[i, a]
        execute(program, space.registers[i], range(program.prelude, len(program.code)))
        for a in range(size):
            space.vectors[3, i * size + a] = space.registers[i, np.uint64(program.outputs[a])]
    norm = 0.0
    for i in range(nodes):
        for a in range(size):
            total = known[i, a] - space.masses[a] * x[i, a]
            for j in range(nodes):
                total += coupling[i, j, a] * space.vectors[3, j * size + a]
            m = i * size + a
            if space.vectors[4, m] < 0:
                space.vectors[4, m] = 1 / (abs(x[i, a]) + min(abs(total), 1.0) - space.vectors[4, m])
            space.vectors[0, m] = total
            norm += abs(total) * space.vectors[4, m]
    return norm


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _linearise(program: Program, space: Workspace, coupling: Floats, x: Floats, least: float) -> None:
    """Newton's matrix at the point where the residual was last taken."""
    nodes, size = x.shape
    for j in range(nodes - 1, -1, -1):
        propagate(program, space.registers[j], program.prelude, least, space.tangents)
        for a in range(size):
            space.vectors[5, j * size + a] = space.vectors[4, j * size + a]
            for b in range(size):
                slope = space.tangents[program.outputs[a], b]
                space.slopes[a, b] = slope if abs(slope) < np.inf else 0.0
            for i in range(nodes):
                for b in range(size):
                    space.factors[i * size + a, j * size + b] = -coupling[i, j, a] * space.slopes[a, b]
            space.factors[j * size + a, j * size + a] += space.masses[a]


@kernel(_nrt=False, fastmath={"contract"})
def factorise(matrix: Floats, pivots: Integers, weights: Floats) -> None:
    """LU in place, with the reciprocal of each pivot on the diagonal.

    Pivots are compared by weight, so that the rounding of a large state stays out of a small one.
    """
    count = np.uint64(len(matrix))
    for k in range(count):
        best, after = k, np.uint64(k + 1)
        for i in range(after, count):
            if abs(matrix[i, k]) * weights[i] > abs(matrix[best, k]) * weights[best]:
                best = i
        pivots[k], weights[best] = best, weights[k]
        for j in range(count):
            matrix[k, j], matrix[best, j] = matrix[best, j], matrix[k, j]
        matrix[k, k] = 1 / matrix[k, k]
        for i in range(after, count):
            factor = matrix[i, k] = matrix[i, k] * matrix[k, k]
            if factor:
                for j in range(after, count):
                    matrix[i, j] -= factor * matrix[k, j]


@kernel(_nrt=False, fastmath={"contract"}, forceinline=True)
def back_substitute(factors: Floats, pivots: Integers, vector: Floats) -> None:
    count = len(vector)
    for i in range(count):
        total = vector[pivots[i]]
        vector[pivots[i]] = vector[i]
        for j in range(i):
            total -= factors[i, j] * vector[j]
        vector[i] = total
    for i in range(count - 1, -1, -1):
        total = vector[i]
        for j in range(np.uint64(i + 1), np.uint64(count)):
            total -= factors[i, j] * vector[j]
        vector[i] = total * factors[i, i]


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _solve(space: Workspace, step: Floats, floors: Floats) -> float:
    """Fills in Newton's step, and gives its largest entry relative to the point left and `floors`."""
    largest = 0.0
    for m in range(len(step)):
        step[m] = space.vectors[0, m]
    back_substitute(space.factors, space.pivots, step)
    for first in range(0, len(step), len(floors)):
        for a in range(len(floors)):
            share = abs(step[first + a]) / (abs(space.vectors[2, first + a]) + floors[a])
            largest = share if share > largest or share != share else largest
    return largest


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _next_step(space: Workspace, x: Floats, floors: Floats) -> float:
    nodes, size = x.shape
    for i in range(nodes):
        for a in range(size):
            space.vectors[2, i * size + a] = x[i, a]
    return _solve(space, space.vectors[1], floors)


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _move(space: Workspace, x: Floats, damping: float) -> None:
    nodes, size = x.shape
    for i in range(nodes):
        for a in range(size):
            step = damping * space.vectors[1, i * size + a] if damping else 0.0
            x[i, a] = space.vectors[2, i * size + a] + step


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _prepare(
    program: Program,
    space: Workspace,
    inputs: Floats,
    known: Floats,
    x: Floats,
    floors: Floats,
    scales: Floats,
) -> tuple[float, float]:
    """Runs the prelude. Gives the least ratio of a state's accuracy to its scale, and the least scale."""
    least = smallest = np.inf
    for i in range(len(x)):
        for a in range(len(scales)):
            least = min(least, (floors[a] + abs(x[i, a])) / (scales[a] + abs(x[i, a])))
            smallest = min(smallest, max(floors[a], 1e-3 * scales[a]))
            space.vectors[4, i * len(scales) + a] = -scales[a] - abs(known[i, a])
        for column in range(inputs.shape[1]):
            space.registers[i, column] = inputs[i, column]
        execute(program, space.registers[i], range(program.prelude))
    return least, smallest


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _is_rounding(space: Workspace, known: Floats, x: Floats, scales: Floats) -> bool:
    nodes, size = x.shape
    for i in range(nodes):
        for a in range(size):
            if not abs(space.vectors[0, i * size + a]) < 2e-15 * (scales[a] + abs(known[i, a])):
                return False
    return True


@kernel(_nrt=False, forceinline=True)
def newton(
    program: Program,
    space: Workspace,
    inputs: Floats,
    known: Floats,
    coupling: Floats,
    x: Floats,
    accuracy: float,
    floors: Floats,
    scales: Floats,
) -> bool:
    """Improve x in place until it is within accuracy (|x| + floors) of a solution, and say whether it is.

    Old factors serve for as long as they shrink the residual quickly. `scales` are the states' typical sizes.
    """
    least, smallest = _prepare(program, space, inputs, known, x, floors, scales)
    # The more that new factors cost, the slower the progress that is put up with.
    slow = min(0.1, 1e-3 * x.size * x.size)
    norm, length, damping, fresh = np.inf, 0.0, 0.0, False
    for count in range(_EVALUATIONS):
        reached = _residual(program, space, known, coupling, x)
        is_worse = damping > 0 and not reached < norm * (1 - 1e-4 * damping)
        # In a stiff equation the residual may rise on the way to the solution, while the steps shrink.
        is_free = count < _FREE_EVALUATIONS and damping == 1
        if is_worse and not (is_free and _solve(space, space.vectors[5], floors) < 0.5 * length):
            if fresh and (
                length < (1e3 if damping < 0.2 else 1) * accuracy or _is_rounding(space, known, x, scales)
            ):
                _move(space, x, 0.0)  # Only rounding noise is left.
                return True
            if fresh and damping < 1e-9:
                return False
            damping = damping / 3 if fresh else 0.0
            space.pivots[0] = -1
            _move(space, x, damping)
            continue
        if not reached < np.inf:
            return False
        contraction = reached / norm if damping == 1 else 1.0
        fresh = space.pivots[0] < 0 or (damping > 0 and contraction > slow)
        if fresh:
            _linearise(program, space, coupling, x, ROOT_SHARE * accuracy * smallest)
            factorise(space.factors, space.pivots, space.vectors[5])
        norm, before, length, damping = reached, length, _next_step(space, x, floors), 1.0
        if not length < np.inf:
            space.pivots[0] = -1
            if fresh:
                return norm == 0
            damping = 0.0
            continue
        _move(space, x, 1.0)
        # Old factors may be far too steep, and make every step look small. The residual must bear them out.
        is_sure = fresh or contraction <= slow or norm <= 10 * accuracy * least
        if is_sure and length * min(1.0, 8 * max(contraction, length / (before + 1e-300))) <= accuracy:
            return True
    return False
