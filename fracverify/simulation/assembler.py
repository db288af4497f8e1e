"""Turns formulas and matrices into a bytecode program. Equal subexpressions are computed once."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.expressions.functions import expand
from fracverify.expressions.numeric import float_of
from fracverify.expressions.tree import Call, Expr, Name
from fracverify.models.matrix import Matrix
from fracverify.simulation.bytecode import DOT, GATHER, OPERATIONS, Integers, Program

Names = Mapping[str, int]
_CODES = {operation: code for code, operation in enumerate(OPERATIONS)}
_SHORT_ROW = 8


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

    def products(
        self, pairs: Sequence[tuple[Matrix, Sequence[int]]], names: Names, plus: Sequence[int] = ()
    ) -> list[int]:
        """Each matrix times its vector, summed with `plus`. `names` serves the entries that are formulas."""
        rows = list(plus) or [self.zero] * pairs[0][0].shape[0]
        parts = []
        for matrix, vector in pairs:
            stored, varies = matrix.stored, np.array([each in self._varying for each in vector], np.bool_)
            columns, registers = stored.columns, np.array(vector, dtype=np.int64)
            parts.append((stored.rows, registers[columns], stored.doubles, varies[columns]))
        heights, sources, values, is_varying = map(np.concatenate, zip(*parts, strict=True))
        # What reads no unknown is summed apart, so that it stays in the prelude.
        for group in (slice(None),) if is_varying.all() else (~is_varying, is_varying):
            rows = self._sums(rows, heights[group], sources[group], values[group])
        for matrix, vector in pairs:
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
            self._known[key] = self.constant(float(self._store(np.r_[table.shape, table.ravel()])))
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

    def _sums(self, rows: list[int], heights: Integers, sources: Integers, values: Floats) -> list[int]:
        """Each row, plus each value at its height times that value's source."""
        addends = list(enumerate(rows))
        if len(values) > _SHORT_ROW * len(rows):
            is_left, dots = self._dots(len(rows), heights, sources, values)
            addends += dots
            heights, sources, values = heights[is_left], sources[is_left], values[is_left]
        more = np.array([each for each in addends if each[1] != self.zero], dtype=np.int64).reshape(-1, 2)
        heights = np.concatenate([heights, more[:, 0]])
        order, start = heights.argsort(kind="stable"), len(self._sources)
        self._sources += np.concatenate([sources, more[:, 1]])[order].tolist()
        weights = np.concatenate([values, np.ones(len(more))])[order]
        offset, sums = self._store(weights), []
        for first, last in itertools.pairwise([0, *np.bincount(heights, None, len(rows)).cumsum().tolist()]):
            reads = self._sources[start + first : start + last]
            if len(reads) > 1:
                sums.append(self._emit(GATHER, start + first, offset + first, len(reads), reads))
            elif reads and weights[first] != 1:
                sums.append(self.apply("*", self.constant(float(weights[first])), reads[0]))
            else:
                sums.append(reads[0] if reads else self.zero)
        return sums

    def _dots(
        self, height: int, heights: Integers, sources: Integers, values: Floats
    ) -> tuple[NDArray[np.bool_], list[tuple[int, int]]]:
        """Sources that many rows read are put side by side, for quick dot products.

        Gives which values are left out, and each product's height and register.
        """
        is_full = np.bincount(sources) > max(1, height // 8)
        full, is_taken = np.flatnonzero(is_full).tolist(), is_full[sources]
        is_long = np.bincount(heights[is_taken], None, height) > max(_SHORT_ROW, len(full) // 8)
        is_taken &= is_long[heights]
        if not is_long.any():
            return ~is_taken, []
        width, long = len(full), np.flatnonzero(is_long).tolist()
        places = ((is_long.cumsum() - 1) * width)[heights] + (is_full.cumsum() - 1)[sources]
        offset = self._store(np.bincount(places[is_taken], values[is_taken], width * len(long)))
        packed, reads = self._side_by_side(full), self._varying.intersection(full)
        return ~is_taken, [
            (row, self._emit(DOT, packed, offset + width * j, width, reads)) for j, row in enumerate(long)
        ]

    def _store(self, coefficients: NDArray[Any]) -> int:
        self._coefficients.append(coefficients)
        self._stored += len(coefficients)
        return self._stored - len(coefficients)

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

    def _emit(self, operation: int, left: int, right: int, length: int, reads: Iterable[int]) -> int:
        target = len(self._registers)
        self._registers.append(0.0)
        if not self._varying.isdisjoint(reads):
            self._varying.add(target)
        code = self._body if target in self._varying else self._prelude
        code.append((operation, target, left, right, length))
        return target


def assemble(formulas: Sequence[Expr], inputs: Sequence[str]) -> Program:
    """A program with one output for each formula, and one input for each name."""
    assembler = Assembler()
    registers = assembler.inputs(len(inputs))
    names = dict(zip(inputs, registers, strict=True))
    return assembler.program(registers, [assembler.formula(formula, names) for formula in formulas])
