"""The functions that the matrix language adds to those of scalar formulas."""

import functools
from collections.abc import Callable, Collection
from typing import NamedTuple

from fracverify.errors import InputError
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Number, call, total
from fracverify.models.equations.arrays import Array, Arrays, misfit
from fracverify.models.equations.reals import SCALAR, as_matrix, check_size, entries_of
from fracverify.models.matrix import Matrix, Position


class MatrixFunction(NamedTuple):
    counts: Collection[int]
    apply: Callable[..., Array]
    """Takes the `Arrays`, and then the arguments."""
    entrywise: bool = False


def _shape(*sizes: Array) -> Position:
    counts = [size.scalar("a size") for size in sizes]
    whole = [int(n.value) for n in counts if isinstance(n, Number) and n.value >= 1 and n.value % 1 == 0]
    if len(whole) < len(counts):
        raise InputError(
            "a size must be a whole number from 1 up", remedy="Write, say, eye(3) or ones(3, 1)."
        )
    check_size((whole[0], whole[-1]), 0)
    return whole[0], whole[-1]


def _eye(arrays: Arrays, *sizes: Array) -> Array:
    rows, columns = _shape(*sizes)
    return Array.of(
        arrays.reals.normal(Matrix.identity(max(rows, columns)).take(range(rows), range(columns)))
    )


def _diag(arrays: Arrays, *values: Array) -> Array:
    if len(values) == 1:
        return arrays.diagonal(values[0])
    if any(value.shape != SCALAR for value in values):
        raise misfit("`diag`", *values, remedy="Give one vector or matrix, or the entries one by one.")
    return arrays.diagonal(arrays.blocks([[value] for value in values]))


def _sum(arrays: Arrays, value: Array) -> Array:
    """Of a vector's entries, or of each column."""
    value = arrays.transposed(value) if value.shape[0] == 1 else value
    return arrays.product(arrays.filled(Array.of(ONE), (1, value.shape[0])), value)


def _norm(arrays: Arrays, value: Array, kind: Array | None = None) -> Array:
    power = 2 if kind is None else getattr(kind.scalar("the kind of norm"), "value", None)
    if 1 not in value.shape or power not in (1, 2):
        raise InputError("`norm` takes a vector here", remedy="Write norm(x) or norm(x, 1).")
    if power == 1:
        return _sum(arrays, arrays.modulus(value))
    return Array.of(call("sqrt", total([entry**2 for part in value.parts for entry in entries_of(part)])))


def _imaginary_part(arrays: Arrays, value: Array) -> Array:
    if len(value.parts) > 2:
        raise InputError(
            "`im` of a quaternion is ambiguous: it may be the factor of i, or all but the real part",
            remedy="Write re(-i*q) or q - re(q).",
        )
    return Array.of(value.part(1))


def _filled(entry: int, arrays: Arrays, *sizes: Array) -> Array:
    return Array.of(arrays.reals.normal(as_matrix(ONE * entry, _shape(*sizes))))


MATRIX_FUNCTIONS = {
    "eye": MatrixFunction((1, 2), _eye),
    "ones": MatrixFunction((1, 2), functools.partial(_filled, 1)),
    "zeros": MatrixFunction((1, 2), functools.partial(_filled, 0)),
    "diag": MatrixFunction(range(1, 2001), _diag),
    "kron": MatrixFunction((2,), Arrays.kron),
    "sum": MatrixFunction((1,), _sum),
    "norm": MatrixFunction((1, 2), _norm),
    "conj": MatrixFunction((1,), lambda _, value: value.conjugate, entrywise=True),
    **dict.fromkeys(
        ("re", "Re", "real"), MatrixFunction((1,), lambda _, value: Array.of(value.parts[0]), entrywise=True)
    ),
    **dict.fromkeys(("im", "Im", "imag"), MatrixFunction((1,), _imaginary_part, entrywise=True)),
}
