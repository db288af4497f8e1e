"""Reads one table of an input file, key by key, with errors that name the key and the remedy."""

import functools
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from flint import fmpq

from fracverify import limits
from fracverify.errors import InputError, suggestion
from fracverify.exact.balls import to_fraction
from fracverify.exact.numbers import literal_ratio
from fracverify.exact.storage import ExactMatrix
from fracverify.expressions.functions import ARITY, known_function
from fracverify.expressions.tree import Expr, Name, Number, call
from fracverify.models import datafiles
from fracverify.models.datafiles.readings import Fits, Readings
from fracverify.models.matrix import Matrix, Position
from fracverify.models.scope import Scope
from fracverify.models.values import padded
from fracverify.models.values import plain_data as plain_data

_MANY = 400
_SPELLINGS = {"behavior": "behaviour"}


def fold(word: str) -> str:
    """Keys and keywords match in any letter case, with hyphens, underscores or spaces."""
    folded = word.strip().lower().replace("-", "_").replace(" ", "_").replace("–", "_")
    return _SPELLINGS.get(folded, folded)


class Table:
    """`written` ends up as the table with its keys spelled the standard way and its files inlined."""

    def __init__(
        self,
        given: object,
        keys: Collection[str],
        *,
        scope: Scope | None = None,
        folder: Path | None = None,
        prefix: str = "",
        elsewhere: Mapping[str, Collection[str]] | None = None,
        imaginary: bool = False,
    ) -> None:
        """`elsewhere` lists the keys of the file's other tables, to place a misplaced key.

        Values may be complex if `imaginary` or the table's own `numbers` says so.
        """
        self.scope, self.folder, self.prefix = Scope({}) if scope is None else scope, folder, prefix
        self.elsewhere = elsewhere or {}
        if not isinstance(given, Mapping):
            raise InputError("must be a table of keys", key=prefix.rstrip("."), value=given)
        self.imaginary = imaginary or any(
            fold(str(key)) == "numbers" and value is not None and fold(str(value)) != "real"
            for key, value in given.items()
        )
        self._files: dict[str, tuple[str, Readings]] = {}
        standard = {fold(key): key for key in keys}
        self.written: dict[str, Any] = {}
        for key, value in given.items():
            name = standard.get(fold(str(key)))
            if name is None or name in self.written:
                raise self._unknown(str(key), keys, twice=name is not None).at(
                    key=prefix + str(key), value=value
                )
            if value is not None:
                self.written[name] = self._guarded(
                    name, partial(plain_data, value, imaginary=self.imaginary, packing=True)
                )

    def __contains__(self, key: str) -> bool:
        return key in self.written

    def fail(self, key: str, problem: str, remedy: str = "") -> NoReturn:
        raise InputError(problem, key=self.prefix + key, value=self.written.get(key), remedy=remedy)

    def raw(self, key: str, default: object = None) -> Any:
        """The value as written. A key with no default is required."""
        if key not in self and default is None:
            self.fail(key, "is missing", f"Add `{key} = ...`; `fracverify new` prints an example.")
        return self.written.get(key, default)

    def text(self, key: str, default: str | None = None) -> str:
        value = self.raw(key, default)
        return value if isinstance(value, str) else self.fail(key, "must be a text", "Put it in quotes.")

    def flag(self, key: str, default: bool) -> bool:
        value = self.raw(key, default)
        return value if isinstance(value, bool) else self.choice(key, ("true", "false")) == "true"

    def choice(self, key: str, options: Collection[str], default: str | None = None) -> str:
        if key not in self and default is None:
            self.fail(key, "is missing", f"Choose from: {', '.join(options)}.")
        option = self._guarded(key, lambda: choose(self.text(key, default), options))
        if key in self:
            self.written[key] = option
        return str(option)

    def scalar(self, key: str, variables: Collection[str] = (), default: object = None) -> Expr:
        return self.scope.entry(self.raw(key, default), self.prefix + key, variables)

    def number(self, key: str, default: object = None) -> Fraction:
        """One exact number: no range, and no irrational formula."""
        value = self.scalar(key, default=default)
        return value.value if isinstance(value, Number) else self.fail(key, "must be one exact number")

    def array(self, key: str, default: object = None, fits: Fits | None = None) -> Any:
        """As `stored`, but always in rows."""
        value = self.stored(key, default, fits)
        if not isinstance(value, ExactMatrix):
            return value
        from fracverify.models.datafiles.packed import to_rows

        return self._guarded(key, partial(to_rows, value))

    def stored(self, key: str, default: object = None, fits: Fits | None = None) -> Any:
        """The value as written, with a file or a MATLAB literal turned into rows or an `ExactMatrix`.

        `fits` tells the shapes that the key takes. A file with a second reading among them is refused.
        """
        value = self.raw(key, default)
        try:
            if isinstance(value, str) and datafiles.is_reference(value):
                self._files[key] = value, datafiles.read(value, self.folder, imaginary=self.imaginary)
            elif isinstance(value, str) and self.folder is not None:
                datafiles.literal.check_formula(value)
            elif is_matrix_table(value):
                from fracverify.models.datafiles.packed import from_table

                value = self.written[key] = from_table(value)
            if key in self._files:
                value, readings = self._files[key]
                rows = readings.only(fits, {*self.scope, "t"})
                if (
                    self.scope.shadows_exponents
                    and isinstance(rows, list)
                    and not datafiles.literal.is_literal(value)
                ):
                    rows = [list(map(padded, row)) for row in rows]
                value = self.written[key] = rows
        except InputError as error:
            raise error.at(key=self.prefix + key, value=value) from None
        return value

    def items(self, key: str, default: object = None, fits: Fits | None = None) -> Any:
        """As `array`, with a single row or column flattened."""
        value = self.array(key, default, fits)
        if isinstance(value, list) and value and all(isinstance(row, list) for row in value):
            if len(value) == 1:
                return value[0]
            if all(len(row) == 1 for row in value):
                return [row[0] for row in value]
        return value

    def vector(
        self, key: str, size: int | None, variables: Collection[str] = (), default: object = None
    ) -> tuple[Expr, ...]:
        """A list of entries. One value serves every position; a `size` of None takes any length."""

        def read(item: object, label: str) -> Expr:
            literal = _small_literal(item, self.scope) if set(variables) <= {"t"} else None
            return (
                self.scope.entry(item, label, variables) if literal is None else Number(to_fraction(literal))
            )

        return self._each(key, size, default, read)

    def functions(self, key: str, size: int, variables: Collection[str] = ("x",)) -> tuple[Expr, ...]:
        """A function of x per neuron: a name such as "tanh", or a formula."""

        def read(item: object, label: str) -> Expr:
            if isinstance(item, str) and item not in self.scope and item.strip() not in variables:
                name = known_function(fold(item))
                if name is not None and ARITY[name] == 1:
                    return call(name, Name("x"))
                if item.isidentifier() and item != "alpha" and name is None:
                    known = [name for name, count in ARITY.items() if count == 1]
                    raise InputError(
                        "unknown function", key=label, value=item, remedy=suggestion(item, known)
                    )
            return self.scope.entry(item, label, variables)

        return self._each(key, size, None, read)

    def matrix(self, key: str, shape: Position | None = None, variables: Collection[str] = ()) -> Matrix:
        """A matrix of the given shape, or a square one of any size."""
        rows = self.stored(key, fits=lambda *found: found == (shape or found[::-1]))
        if isinstance(rows, ExactMatrix):
            wanted = shape or (rows.shape[0],) * 2
            if rows.shape != wanted:
                self.fail(key, "has the wrong shape", f"The shape must be {wanted[0]} by {wanted[1]}.")
            return Matrix(rows, {})
        rows = rows if isinstance(rows, list) else [rows]
        if not any(isinstance(row, list) for row in rows):
            rows = [[item] for item in rows] if shape and shape[1] == 1 else [rows]
        shape = shape or (len(rows), len(rows))
        self._check_shape(key, rows, shape)
        items, entries = list(itertools.chain.from_iterable(rows)), dict[Position, Expr]()

        def read(index: int) -> fmpq:
            if (literal := _small_literal(items[index], self.scope)) is not None:
                return literal
            i, j = divmod(index, shape[1])
            entries[i, j] = self.scope.entry(items[index], f"{self.prefix}{key}[{i + 1}][{j + 1}]", variables)
            return fmpq()

        if len(items) < _MANY or self.scope.shadows_exponents:
            return Matrix.of(np.fromiter(map(read, range(len(items))), object).reshape(shape), entries)
        from fracverify.models.datafiles.packed import from_texts

        return Matrix(from_texts(shape, np.arange(len(items)), items, read), {}).with_entries(entries)

    def multiplier(
        self, key: str, size: int, variables: Collection[str] = (), default: object = None
    ) -> Matrix:
        """A square matrix, which may be written as its diagonal or as one number."""

        def fits(*found: int) -> bool:
            return found in ((size, size), (size, 1), (1, size))

        value = self.stored(key, default, fits)
        if not isinstance(value, ExactMatrix) or min(value.shape) == 1:
            value = self.items(key, default, fits)
            if not (isinstance(value, list) and any(isinstance(row, list) for row in value)):
                return Matrix.from_diagonal(self.vector(key, size, variables, default))
        return self.matrix(key, (size, size), variables)

    def table(self, key: str, keys: Collection[str]) -> "Table | None":
        if key not in self:
            return None
        table = self._inner(self.written[key], keys, key)
        self.written[key] = table.written
        return table

    def tables(self, key: str, keys: Collection[str], most: int) -> list["Table"]:
        if key not in self:
            return []
        given = self.written[key] if isinstance(self.written[key], list) else [self.written[key]]
        if len(given) > most:
            self.fail(key, f"is past the limit of {most} tables")
        tables = [self._inner(item, keys, f"{key}[{index + 1}]") for index, item in enumerate(given)]
        self.written[key] = [table.written for table in tables]
        return tables

    def holding(self, key: str, value: object, prefix: str) -> "Table":
        """A table of one value that has been read already, whose key is a user's own name."""
        table = Table({}, (), scope=self.scope, folder=self.folder, prefix=prefix, imaginary=self.imaginary)
        table.written[key] = value
        return table

    def _inner(self, given: object, keys: Collection[str], label: str) -> "Table":
        prefix = f"{self.prefix}{label}."
        return Table(
            given,
            keys,
            scope=self.scope,
            folder=self.folder,
            prefix=prefix,
            elsewhere=self.elsewhere,
            imaginary=self.imaginary,
        )

    def _each(
        self, key: str, size: int | None, default: object, read: Callable[[object, str], Expr]
    ) -> tuple[Expr, ...]:
        items = self.items(key, default, lambda *found: min(found) == 1 and size in (None, max(found)))
        if not isinstance(items, list):
            return (read(items, self.prefix + key),) * (size or 1)
        if size is not None and len(items) != size:
            self.fail(
                key, f"has {len(items)} entries, not {size}", f"Give {size}, or one value with no list."
            )
        if size is None and len(items) > limits.IMPULSE_TIMES:
            self.fail(key, f"is past the limit of {limits.IMPULSE_TIMES} entries")
        entries, known = [], dict[str, Expr]()
        for index, item in enumerate(items):
            entry = known.get(item) if isinstance(item, str) else None
            entries.append(entry or read(item, f"{self.prefix}{key}[{index + 1}]"))
            # Equal texts share one formula, unless each brings in a range of its own.
            if isinstance(item, str) and not (entries[-1].names & self.scope.ranges.keys()):
                known[item] = entries[-1]
        return tuple(entries)

    def _check_shape(self, key: str, rows: Sequence[object], shape: Position) -> None:
        remedy = f"The shape must be {shape[0]} by {shape[1]}."
        if len(rows) > limits.NEURONS:
            self.fail(key, f"is past the limit of {limits.NEURONS} rows", limits.LARGER)
        if len(rows) != shape[0]:
            self.fail(key, f"has {len(rows)} row(s)", remedy)
        for index, row in enumerate(rows):
            if not isinstance(row, list) or len(row) != shape[1]:
                found = f"{len(row)} entries" if isinstance(row, list) else "no brackets"
                self.fail(key, f"row {index + 1} of {len(rows)} has {found}", remedy)

    def _guarded(self, key: str, read: Callable[[], Any]) -> Any:
        try:
            return read()
        except InputError as error:
            raise error.at(key=self.prefix + key, value=self.written.get(key)) from None

    def _unknown(self, key: str, keys: Collection[str], *, twice: bool) -> InputError:
        if twice:
            return InputError("is given twice", remedy="Keep one spelling.")
        for home, its_keys in self.elsewhere.items():
            if fold(key) in map(fold, its_keys):
                place = f"under [{home}]" if home else "at the top of the file, above every [table]"
                return InputError("is misplaced", remedy=f"Move `{key}` {place}.")
        from fracverify.models.key_advice import advice

        return InputError(
            "unknown key", remedy=advice(fold(key), keys, self.elsewhere) or suggestion(key, keys)
        )


def is_matrix_table(value: object) -> bool:
    return isinstance(value, dict) and "shape" in value


def choose(word: object, options: Collection[str]) -> str:
    for option in options:
        if fold(str(word)) == fold(option):
            return option
    raise InputError("is not one of the choices", value=word, remedy=suggestion(str(word), options))


def _small_literal(item: object, scope: Scope) -> fmpq | None:
    """The quick way for the plain numbers that fill a large matrix. Anything else is left to `Scope`."""
    if scope.shadows_exponents and "e" in str(item).lower():
        return None
    return _literal(item) if isinstance(item, str) else None


@functools.lru_cache(4096)
def _literal(text: str) -> fmpq | None:
    try:
        ratio = literal_ratio(text)
    except InputError:
        return None
    return fmpq(*ratio) if ratio and abs(ratio[0]) <= limits.ENTRY_MAGNITUDE else None
