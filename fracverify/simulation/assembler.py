"""Turns formulas and matrices into a bytecode program. Equal subexpressions are computed once."""

from collections.abc import Mapping, Sequence

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.expressions.functions import expand
from fracverify.expressions.numeric import float_of
from fracverify.expressions.tree import Call, Expr, Name
from fracverify.models.matrix import Matrix
from fracverify.simulation.bytecode import DOT, GATHER, OPERATIONS, Integers, Program

Names = Mapping[str, int]
_CODES = {operation: code for code, operation in enumerate(OPERATIONS)}
_SURELY_DENSE = 250_000
_SHORT_ROW = 4


class Assembler:
    """Each method gives the register, or the registers, that will hold its result."""

    def __init__(self) -> None:
        self._registers: list[float] = []
        self._varying: set[int] = set()
        self._prelude: list[tuple[int, ...]] = []
        self._body: list[tuple[int, ...]] = []
        self._coefficients: list[Floats] = [np.empty(0)]
        self._sources: list[int] = []
        self._stored = 0
        self._known: dict[object, int] = {}
        self.zero = self.constant(0.0)

    def inputs(self, count: int, *, unknown: bool = False) -> range:
        """Registers for `program` to name as inputs. Unknown ones change while an equation is solved."""
        # A spare register on each side keeps a dot product from running on into other registers.
        found = range(len(self._registers) + 1, len(self._registers) + 1 + count)
        self._registers += [0.0] * (count + 2)
        self._varying.update(found if unknown else ())
        return found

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
        key = (_CODES[operation], left, left if right is None else right)
        if key not in self._known:
            self._known[key] = self._emit(*key, 0, reads=key[1:])
        return self._known[key]

    def each(self, operation: str, left: Sequence[int], right: Sequence[int]) -> list[int]:
        return [self.apply(operation, *pair) for pair in zip(left, right, strict=True)]

    def formula(self, expr: Expr, names: Names) -> int:
        return self._primitive(expand(expr), names)

    def product(self, matrix: Matrix, vector: Sequence[int], names: Names) -> list[int]:
        """The matrix times the vector. `names` serves the entries that are formulas."""
        rows, sources = [self.zero] * matrix.shape[0], np.array(vector, dtype=np.int64)
        heights, columns, values = _nonzeros(matrix)
        # Columns that are mostly filled are copied side by side, for quick dot products.
        is_full = np.bincount(columns, minlength=len(vector)) > max(1, len(rows) // 8)
        if is_full.any():
            places, chosen = (np.cumsum(is_full) - 1)[columns], is_full[columns]
            packed = self._side_by_side(sources[is_full].tolist())
            self._add_rows(rows, heights[chosen], packed + places[chosen], values[chosen])
            heights, columns, values = heights[~chosen], columns[~chosen], values[~chosen]
        self._add_rows(rows, heights, sources[columns], values)
        for (i, j), entry in matrix.formulas.items():
            rows[i] = self.apply("+", rows[i], self.apply("*", self.formula(entry, names), vector[j]))
        return rows

    def program(self, inputs: Sequence[int], outputs: Sequence[int], *, pruned: bool = False) -> Program:
        """If `pruned`, it leaves out what these outputs do not need."""
        prelude, body = self._needed(outputs) if pruned else (self._prelude, self._body)
        is_other = np.ones(len(self._registers), dtype=np.bool_)
        is_other[list(inputs)] = False
        order = np.append(np.array(inputs, dtype=np.int64), np.flatnonzero(is_other))
        renumbered = np.argsort(order)
        code = np.array(prelude + body, dtype=np.int64).reshape(-1, 5)
        for column, rows in ((1, code[:, 0] >= 0), (2, code[:, 0] != GATHER), (3, code[:, 4] == 0)):
            code[rows, column] = renumbered[code[rows, column]]
        coefficients, registers = np.concatenate(self._coefficients), np.array(self._registers)[order]
        sources, results = renumbered[self._sources], renumbered[list(outputs)]
        return Program(code, coefficients, sources, registers, results, len(prelude))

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

    def _side_by_side(self, vector: list[int]) -> int:
        if vector == list(range(vector[0], vector[0] + len(vector))):
            return vector[0]
        return [self._emit(_CODES["copy"], entry, entry, 0, [entry]) for entry in vector][0]  # noqa: RUF015

    def _add_rows(self, rows: list[int], heights: Integers, sources: Integers, values: Floats) -> None:
        """Adds each value times its source to the row at its height. The heights rise."""
        starts = np.flatnonzero(np.diff(heights, prepend=-1)).tolist()
        for first, last in zip(starts, [*starts[1:], len(heights)], strict=False):
            row = int(heights[first])
            rows[row] = self.apply("+", rows[row], self._sum(sources[first:last], values[first:last]))

    def _sum(self, sources: Integers, values: Floats) -> int:
        reads, offset = sources.tolist(), self._stored
        if len(reads) == 1:
            return reads[0] if values[0] == 1 else self.apply("*", self.constant(float(values[0])), reads[0])
        span = reads[-1] - reads[0] + 1
        is_run = span == len(reads) and (len(reads) == 2 or bool(np.all(np.diff(sources) == 1)))
        if is_run:
            operation, start = DOT, reads[0]
        else:
            operation, start = GATHER, len(self._sources)
            self._sources += reads
        self._coefficients.append(values)
        self._stored += len(values)
        return self._emit(operation, start, offset, len(values), reads)

    def _needed(self, outputs: Sequence[int]) -> list[list[tuple[int, ...]]]:
        wanted, kept = set(outputs), [list[tuple[int, ...]](), list[tuple[int, ...]]()]
        for rows, part in zip((self._body, self._prelude), kept, strict=True):
            for operation, target, left, right, length in reversed(rows):
                if target in wanted:
                    part.append((operation, target, left, right, length))
                    run = (
                        self._sources[left : left + length]
                        if operation == GATHER
                        else range(left, left + length)
                    )
                    wanted.update(run or (left, right))
        return [part[::-1] for part in reversed(kept)]

    def _emit(self, operation: int, left: int, right: int, length: int, reads: Sequence[int]) -> int:
        target = len(self._registers)
        self._registers.append(0.0)
        if not self._varying.isdisjoint(reads):
            self._varying.add(target)
        code = self._body if target in self._varying else self._prelude
        code.append((operation, target, left, right, length))
        return target


def _nonzeros(matrix: Matrix) -> tuple[Integers, Integers, Floats]:
    """Rows, columns and values of the entries that are numbers, row by row. Small gaps count as entries."""
    height, width = matrix.shape
    if height * width > max(_SURELY_DENSE, 8 * matrix.nonzero_count):
        entries = matrix.sparse_floats().tocoo()
        return entries.row.astype(np.int64), entries.col.astype(np.int64), entries.data
    is_entry = matrix.floats != 0
    is_full = is_entry.sum(axis=0) > max(1, height // 8)
    # Zeros between a row's entries in full columns would break its dot product up.
    block = is_entry[:, is_full]
    is_between = np.maximum.accumulate(block, axis=1) & np.maximum.accumulate(block[:, ::-1], axis=1)[:, ::-1]
    is_dense = (block.sum(axis=1) > _SHORT_ROW) & (4 * block.sum(axis=1) > is_between.sum(axis=1))
    is_entry[:, is_full] = block | (is_between & is_dense[:, None])
    rows, columns = np.nonzero(is_entry)
    return rows, columns, matrix.floats[is_entry]


def assemble(formulas: Sequence[Expr], inputs: Sequence[str]) -> Program:
    """A program with one output for each formula, and one input for each name."""
    assembler = Assembler()
    registers = assembler.inputs(len(inputs))
    names = dict(zip(inputs, registers, strict=True))
    return assembler.program(registers, [assembler.formula(formula, names) for formula in formulas])
