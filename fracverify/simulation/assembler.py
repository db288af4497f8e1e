"""Turns formulas and matrices into a bytecode program. Equal subexpressions are computed once."""

from collections.abc import Mapping, Sequence

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.expressions.functions import expand
from fracverify.expressions.numeric import float_of
from fracverify.expressions.tree import Call, Expr, Name
from fracverify.models.matrix import Matrix
from fracverify.simulation.bytecode import DOT, OPERATIONS, Program

Names = Mapping[str, int]


class Assembler:
    """Each method gives the register, or the registers, that will hold its result.

    Registers 0 to `inputs` - 1 are the inputs. Those in `unknowns` change while an equation is solved.
    """

    def __init__(self, inputs: int, unknowns: Sequence[int] = ()) -> None:
        self._registers = [0.0] * inputs
        self._varying = set(unknowns)
        self._prelude: list[tuple[int, ...]] = []
        self._body: list[tuple[int, ...]] = []
        self._coefficients: list[Floats] = [np.empty(0)]
        self._stored = 0
        self._known: dict[object, int] = {}
        self.zero = self.constant(0.0)

    def constant(self, value: float) -> int:
        if value not in self._known:
            self._known[value] = len(self._registers)
            self._registers.append(value)
        return self._known[value]

    def apply(self, operation: str, left: int, right: int | None = None) -> int:
        if operation in ("+", "-") and right == self.zero:
            return left
        if operation == "+" and left == self.zero and right is not None:
            return right
        key = (OPERATIONS.index(operation), left, left if right is None else right)
        if key not in self._known:
            self._known[key] = self._emit(*key, 0, reads=key[1:])
        return self._known[key]

    def each(self, operation: str, left: Sequence[int], right: Sequence[int]) -> list[int]:
        return [self.apply(operation, *pair) for pair in zip(left, right, strict=True)]

    def formula(self, expr: Expr, names: Names) -> int:
        return self._primitive(expand(expr), names)

    def product(self, matrix: Matrix, vector: Sequence[int], names: Names) -> list[int]:
        """The matrix times the vector. `names` serves the entries that are formulas."""
        numbers = matrix.floats
        if np.count_nonzero(numbers) <= len(numbers) * max(1, len(vector) // 16):
            rows = [self.zero] * len(numbers)
            entries = [(int(i), int(j), self.constant(float(numbers[i, j]))) for i, j in np.argwhere(numbers)]
        else:
            rows, entries = self._dense_product(numbers, vector), []
        entries += [(i, j, self.formula(entry, names)) for (i, j), entry in matrix.formulas.items()]
        for i, j, entry in entries:
            rows[i] = self.apply("+", rows[i], self.apply("*", entry, vector[j]))
        return rows

    def program(self, outputs: Sequence[int]) -> Program:
        return Program(
            np.array(self._prelude + self._body, dtype=np.int64).reshape(-1, 5),
            np.concatenate(self._coefficients),
            np.empty(0, dtype=np.int64),
            np.array(self._registers),
            np.array(outputs, dtype=np.int64),
            len(self._prelude),
        )

    def _primitive(self, expr: Expr, names: Names) -> int:
        if isinstance(expr, Name):
            return names[expr.name]
        if isinstance(expr, Call) and expr.names:
            if expr.function == "ML":
                return self._mittag_leffler(expr.args[0], expr.args[1], self._primitive(expr.args[2], names))
            return self.apply(expr.function, *[self._primitive(arg, names) for arg in expr.args])
        return self.constant(float_of(expr))

    def _mittag_leffler(self, alpha: Expr, beta: Expr, z: int) -> int:
        """From a table of Chebyshev series, by Clenshaw's recurrence."""
        from fracverify.special.lookup import lookup_table

        if alpha.names or beta.names:
            raise InputError("the parameters of ML must be constants", remedy="Vary only its last argument.")
        table = lookup_table(*(key := (float_of(alpha), float_of(beta))))
        if key not in self._known:
            self._known[key] = self.constant(float(self._stored))
            self._coefficients.append(np.r_[table.shape, table.ravel()])
            self._stored += 2 + table.size
        row = self.apply("locate", z, self._known[key])
        left, half, *series = (
            self.apply("fetch", row, self.constant(float(k))) for k in range(table.shape[1])
        )
        x = self.apply("-", self.apply("/", self.apply("-", z, left), half), self.constant(1.0))
        last, before = series[-1], self.zero
        for k in range(len(series) - 2, -1, -1):
            product = self.apply("*", self.apply("+", x, x) if k else x, last)
            last, before = self.apply("-", self.apply("+", series[k], product), before), last
        return last

    def _dense_product(self, numbers: Floats, vector: Sequence[int]) -> list[int]:
        width = len(vector)
        if list(vector) != list(range(vector[0], vector[0] + width)):
            vector = [self._emit(OPERATIONS.index("copy"), entry, entry, 0, [entry]) for entry in vector]
        varying = list(self._varying.intersection(vector))[:1]
        offsets = range(self._stored, self._stored + numbers.size, width)
        self._coefficients.append(numbers.ravel())
        self._stored += numbers.size
        return [self._emit(DOT, vector[0], offset, width, varying) for offset in offsets]

    def _emit(self, operation: int, left: int, right: int, length: int, reads: Sequence[int]) -> int:
        target = len(self._registers)
        self._registers.append(0.0)
        if not self._varying.isdisjoint(reads):
            self._varying.add(target)
        code = self._body if target in self._varying else self._prelude
        code.append((operation, target, left, right, length))
        return target


def assemble(formulas: Sequence[Expr], inputs: Sequence[str], unknowns: Sequence[int] = ()) -> Program:
    """A program with one output for each formula, and one input for each name."""
    assembler = Assembler(len(inputs), unknowns)
    names = {name: register for register, name in enumerate(inputs)}
    return assembler.program([assembler.formula(formula, names) for formula in formulas])
