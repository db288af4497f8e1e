"""Formulas as data for one compiled interpreter, so that no model is ever compiled on its own."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats

Integers = NDArray[np.int64]

OPERATIONS = (
    *("dot", "+", "-", "*", "/", "copy", "neg", "min", "max", "abs", "tanh", "sin", "cos", "exp", "^"),
    *("sign", "floor", "sqrt", "log", "tan", "asin", "acos", "atan", "sinh", "cosh", "softplus", "erf"),
    *("gamma", "gather", "locate", "fetch"),
)
"""`fetch` reads coefficient number x + y. `locate` finds the row of the table at y that holds x."""
DOT, ADD, SUBTRACT, MULTIPLY, DIVIDE, COPY, NEGATE, MIN, MAX, ABS, TANH, SIN, COS, EXP, POWER = range(15)
SIGN, FLOOR, SQRT, LOG, TAN, ASIN, ACOS, ATAN, SINH, COSH, SOFTPLUS, ERF, GAMMA, GATHER = range(15, 29)
LOCATE, FETCH = range(29, 31)
_BATCH = 16


class Program(NamedTuple):
    """Straight-line code over numbered registers. The inputs come first."""

    code: Integers
    """Rows of (operation, target, left, right, length). `dot` multiplies `length` registers, from
    `left` on, by the coefficients from `right` on. `gather` does so with the registers that are listed in
    `sources`, from `left` on."""
    coefficients: Floats
    sources: Integers
    registers: Floats
    """One set of registers, with the constants in place. Copy it to work in."""
    outputs: Integers
    prelude: int
    """How many leading rows read no unknown, and so need not be run again while an equation is solved."""


@kernel(fastmath={"reassoc", "contract"}, _nrt=False, no_cpython_wrapper=True)
def dot(coefficients: Floats, values: Floats) -> float:
    total = 0.0
    for j in range(len(values)):
        total += coefficients[j] * values[j]
    return total


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _tanh(x: float) -> float:
    """As accurate as the library's, in a third of the time. Near 0 it is Lambert's continued fraction."""
    if not abs(x) < 0.5:
        return 1 - 2 / (math.exp(2 * x) + 1)
    y = x * x
    return (
        x * ((135135 + 17325 * y) + (378 + y) * (y * y)) / ((135135 + 62370 * y) + (3150 + 28 * y) * (y * y))
    )


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def apply(operation: int, x: float, y: float) -> float:  # noqa: C901 - one flat switch
    if operation == ADD:
        return x + y
    if operation == SUBTRACT:
        return x - y
    if operation == MULTIPLY:
        return x * y
    if operation == DIVIDE:
        return x / y
    if operation == COPY:
        return x
    if operation == NEGATE:
        return -x
    if operation == MIN:
        return x if x < y or x != x else y
    if operation == MAX:
        return x if x > y or x != x else y
    if operation == ABS:
        return abs(x)
    if operation == TANH:
        return _tanh(x)
    if operation == SIN:
        return math.sin(x)
    if operation == COS:
        return math.cos(x)
    if operation == EXP:
        return math.exp(x)
    if operation == POWER:
        return math.pow(x, y)
    if operation == SIGN:
        return 1.0 if x > 0 else -1.0 if x < 0 else x
    if operation == FLOOR:
        return float(np.floor(x))
    if operation == SQRT:
        return math.sqrt(x)
    if operation == LOG:
        return math.log(x)
    if operation == TAN:
        return math.tan(x)
    if operation == ASIN:
        return math.asin(x)
    if operation == ACOS:
        return math.acos(x)
    if operation == ATAN:
        return math.atan(x)
    if operation == SINH:
        return math.sinh(x)
    if operation == COSH:
        return math.cosh(x)
    if operation == SOFTPLUS:
        return (x if x > 0 else 0.0) + math.log1p(math.exp(-abs(x)))
    return math.erf(x) if operation == ERF else math.gamma(x)


@kernel(_nrt=False, no_cpython_wrapper=True)
def _locate(coefficients: Floats, x: float, table: int) -> float:
    """A table is its number of rows, their length, and the rows, each led by the least x that it holds."""
    low, high, width = 0, int(coefficients[table]), int(coefficients[table + 1])
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if coefficients[table + 2 + middle * width] <= x else (low, middle)
    return table + 2.0 + low * width


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def execute(program: Program, registers: Floats, rows: range) -> None:
    """Run these rows of a program's code on one set of registers."""
    code, coefficients = program.code, program.coefficients
    for row in range(np.uint64(rows.start), np.uint64(rows.stop)):
        # Unsigned indices spare the test for a negative one.
        operation, target = code[row, 0], np.uint64(code[row, 1])
        left, right, length = np.uint64(code[row, 2]), np.uint64(code[row, 3]), np.uint64(code[row, 4])
        if operation >= LOCATE:
            x, y = registers[left], int(registers[right])
            registers[target] = (
                coefficients[int(x) + y] if operation == FETCH else _locate(coefficients, x, y)
            )
        elif length == 0:
            registers[target] = apply(operation, registers[left], registers[right])
        elif operation == GATHER:
            total = 0.0
            for j in range(length):
                total += coefficients[right + j] * registers[np.uint64(program.sources[left + j])]
            registers[target] = total
        elif length > 8:
            registers[target] = dot(coefficients[right : right + length], registers[left : left + length])
        else:
            total = 0.0
            for j in range(length):
                total += coefficients[right + j] * registers[left + j]
            registers[target] = total


@kernel(_nrt=False)
def evaluate_rows(
    code: Integers,
    coefficients: Floats,
    sources: Integers,
    registers: Floats,
    outputs: Integers,
    inputs: Floats,
    out: Floats,
) -> None:
    """Run a program once for each row of `inputs`, as many at a time as `registers` has rows.

    It comes in parts, as numba is slow to accept a named tuple.
    """
    program = Program(code, coefficients, sources, registers[0], outputs, 0)
    for done in range(0, len(inputs), len(registers)):
        count = min(len(registers), len(inputs) - done)
        for row in range(count):
            for j in range(inputs.shape[1]):
                registers[row, j] = inputs[done + row, j]
        # In stretches, so that a large matrix is read from memory once for all the rows.
        for first in range(0, len(code), 64):
            for row in range(count):
                execute(program, registers[row], range(first, min(first + 64, len(code))))
        for row in range(count):
            for j in range(len(outputs)):
                out[done + row, j] = registers[row, outputs[j]]


class Evaluator:
    """A program as a function from rows of inputs to rows of outputs. NaN marks what is not real."""

    def __init__(self, program: Program) -> None:
        self.program = program
        registers = program.registers[None, :].repeat(_BATCH, axis=0)
        self._machine = (program.code, program.coefficients, program.sources, registers, program.outputs)

    def __call__(self, inputs: Floats) -> Floats:
        """`inputs` is a C-contiguous matrix of floats."""
        out = np.empty((len(inputs), len(self.program.outputs)))
        evaluate_rows(*self._machine, inputs, out)
        return out
