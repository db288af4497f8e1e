"""The Jacobian of a bytecode program by the chain rule.

Differences would lose the slow modes of a stiff model, which are near cancellations of large slopes.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats
from fracverify.simulation import bytecode as op
from fracverify.simulation.bytecode import Integers, Program, apply

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CHORD_WITHIN = 1e4


@kernel(_nrt=False, no_cpython_wrapper=True)
def _root_slope(x: float, power: float, least: float) -> float:
    """Near 0 the chord, as the tangent would send Newton's iteration to and fro. Below `least` no steeper,
    or its steps would vanish."""
    return (1.0 if x < _CHORD_WITHIN * least else power) * math.pow(max(x, least), power - 1)


@kernel(_nrt=False, no_cpython_wrapper=True)
def _partials(operation: int, x: float, y: float, value: float, least: float) -> tuple[float, float]:  # noqa: C901
    if operation == op.ADD:
        return 1.0, 1.0
    if operation == op.SUBTRACT:
        return 1.0, -1.0
    if operation == op.MULTIPLY:
        return y, x
    if operation == op.DIVIDE:
        return 1 / y, -value / y
    if operation == op.TANH:
        return 1 - value * value, 0.0
    if operation in (op.MIN, op.MAX):
        return (1.0, 0.0) if value == x else (0.0, 1.0)
    if operation == op.COPY:
        return 1.0, 0.0
    if operation == op.NEGATE:
        return -1.0, 0.0
    if operation == op.ABS:
        return -1.0 if x < 0 else 1.0, 0.0
    if operation == op.EXP:
        return value, 0.0
    if operation == op.POWER:
        slope = _root_slope(x, y, least) if 0 < y < 1 else y * math.pow(x, y - 1)
        return slope, value * math.log(x) if x > 0 else 0.0
    if operation == op.SQRT:
        return _root_slope(x, 0.5, least), 0.0
    if operation == op.LOG:
        return 1 / x, 0.0
    if operation in (op.SIGN, op.FLOOR, op.LOCATE, op.FETCH):
        return 0.0, 0.0
    shifted = x + 1e-8 + 1e-13 * abs(x)
    return (apply(operation, shifted, y) - value) / (shifted - x), 0.0


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _finite_partials(code: Integers, row: int, registers: Floats, least: float) -> tuple[float, float]:
    values = registers[code[row, 2]], registers[code[row, 3]], registers[code[row, 1]]
    left, right = _partials(code[row, 0], values[0], values[1], values[2], least)
    return left if abs(left) < np.inf else 0.0, right if abs(right) < np.inf else 0.0


@kernel(_nrt=False, fastmath={"contract"})
def propagate(program: Program, registers: Floats, first: int, least: float, tangents: Floats) -> None:
    """Fill in each register's gradient, from row `first` on, where the program has just been run."""
    code, width = program.code, tangents.shape[1]
    for row in range(first, len(code)):
        target, left, right = np.uint64(code[row, 1]), np.uint64(code[row, 2]), np.uint64(code[row, 3])
        if code[row, 0] not in (op.DOT, op.GATHER):
            by_left, by_right = _finite_partials(code, row, registers, least)
            for b in range(width):
                tangents[target, b] = by_left * tangents[left, b] + by_right * tangents[right, b]
            continue
        for b in range(width):
            tangents[target, b] = 0.0
        for j in range(np.uint64(code[row, 4])):
            source = left + j if code[row, 0] == op.DOT else np.uint64(program.sources[left + j])
            weight = program.coefficients[right + j]
            for b in range(width):
                tangents[target, b] += weight * tangents[source, b]


@kernel(_nrt=False)
def _links(program: Program, registers: Floats, least: float, ends: Integers, slopes: Floats) -> None:
    """For each operand of each row: its target and itself, and the slope of the one in the other."""
    code, link = program.code, 0
    for row in range(len(code)):
        if code[row, 0] not in (op.DOT, op.GATHER):
            slopes[link], slopes[link + 1] = _finite_partials(code, row, registers, least)
            ends[0, link] = ends[0, link + 1] = code[row, 1]
            ends[1, link], ends[1, link + 1] = code[row, 2], code[row, 3]
            link += 2
        for j in range(code[row, 4]):
            source = code[row, 2] + j
            ends[0, link], slopes[link] = code[row, 1], program.coefficients[code[row, 3] + j]
            ends[1, link] = source if code[row, 0] == op.DOT else program.sources[source]
            link += 1


def has_roots(program: Program) -> bool:
    """Whether it takes a root of an unknown. Near 0 that slope changes by any factor within one step."""
    body = program.code[program.prelude :]
    exponents = program.registers[body[body[:, 0] == op.POWER, 3]]
    return bool(np.any(body[:, 0] == op.SQRT) or np.any((exponents > 0) & (exponents < 1)))


def _registers(program: Program, inputs: Floats) -> Floats:
    registers, nothing = program.registers[None, :].copy(), np.empty((1, 0))
    op.evaluate_rows(*program[:3], registers, program.outputs[:0], inputs[None, :], nothing)
    return np.asarray(registers[0])


def dense_jacobian(program: Program, inputs: Floats, count: int, least: float) -> Floats:
    """In the `count` inputs that follow the time."""
    tangents = np.eye(len(program.registers), count, -1)
    first = program.prelude if count <= len(program.outputs) else 0  # The prelude reads no state.
    propagate(program, _registers(program, inputs), first, least, tangents)
    return np.asarray(tangents[program.outputs])


def sparse_jacobian(program: Program, inputs: Floats, count: int, least: float) -> "csr_array":
    """The same, as a sum over the paths from the outputs back to the inputs."""
    from scipy.sparse import csr_array

    operations, size, outputs = program.code[:, 0], len(program.registers), len(program.outputs)
    links = int(program.code[:, 4].sum()) + 2 * np.count_nonzero(~np.isin(operations, (op.DOT, op.GATHER)))
    ends, slopes = np.empty((2, links), dtype=np.int64), np.empty(links)
    _links(program, _registers(program, inputs), least, ends, slopes)
    back = csr_array((slopes, tuple(ends)), shape=(size, size))
    paths = csr_array((np.ones(outputs), (np.arange(outputs), program.outputs)), shape=(outputs, size))
    jacobian = csr_array((outputs, count))
    while paths.nnz:
        jacobian, paths = jacobian + paths[:, 1 : 1 + count], paths @ back
    return jacobian
