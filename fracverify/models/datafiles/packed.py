"""Large matrices of numbers, which pass between files, models and certificates with no text for each entry.

In a file it is a table: `shape`, and either `rows`, `columns` and `values` for the nonzero entries,
counted from 1, or `doubles`, which is every entry row by row, as little-endian doubles in base 64.
"""

import base64
import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.balls import to_fmpq
from fracverify.exact.matrices import Floats, frozen
from fracverify.exact.numbers import exact, literal_ratio
from fracverify.exact.storage import ExactMatrix, Indices, Position
from fracverify.models.datafiles.shape import PACKED_FROM, Rows, check_size
from fracverify.models.scope import check_magnitude

_CHUNK = 1024
_DECIMAL_SIGNS = b"0123456789.eE+-"
_SPARSE_KEYS, _DENSE_KEYS = {"shape", "rows", "columns", "values"}, {"shape", "doubles"}


def is_sparse(value: object) -> bool:
    return type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocoo")


def is_packable(array: Any) -> bool:
    """Whether this is a large NumPy or SciPy matrix of real numbers that doubles can stand for."""
    if not (is_sparse(array) or type(array) in (np.ndarray, np.matrix, np.memmap)):
        return False
    if array.ndim != 2 or min(array.shape) < PACKED_FROM or array.dtype.kind not in "biuf":
        return False
    if array.dtype.kind != "f" and array.dtype.itemsize == 8:
        check_size(*array.shape, sparse=is_sparse(array), packed=True)
        entries = array.tocoo().data if is_sparse(array) else array
        return bool(entries.min(initial=0) > -(10**15) and entries.max(initial=0) < 10**15)
    return bool(array.dtype.itemsize <= 8)


def pack(array: Any) -> ExactMatrix:
    check_size(*array.shape, sparse=is_sparse(array), packed=True)
    if is_sparse(array):
        check_weights(array.nnz)
        listed = array.tocsr(copy=True)
        listed.sum_duplicates()
        listed.eliminate_zeros()
        listed = listed.tocoo()
        keys, values = listed.row.astype(np.int64) * array.shape[1] + listed.col, listed.data
    else:
        keys = np.flatnonzero(array)
        values = np.asarray(array).take(keys)
    matrix = ExactMatrix(array.shape, keys, _as_doubles(values))
    if len(keys) and not -1e100 <= matrix.values.min() <= matrix.values.max() <= 1e100:
        place = np.argmin(np.abs(matrix.values) <= 1e100)
        row, column = divmod(int(keys[place]), array.shape[1])
        raise InputError(
            f"row {row + 1}, column {column + 1} is {values[place]}, which is not finite or is past 1e100",
            remedy="Give finite real numbers.",
        )
    return matrix


def check_weights(count: int) -> None:
    if count > limits.SPARSE_WEIGHTS:
        raise InputError(
            f"has {count} nonzero entries, past the limit of {limits.SPARSE_WEIGHTS} for a sparse matrix",
            remedy="Give a smaller array.",
        )


def from_texts(
    shape: Position, keys: Indices, texts: Sequence[Any], read: Callable[[int], Any]
) -> ExactMatrix:
    """`read` gives the `fmpq` for the text at an index, where that text is not a plain decimal."""
    values = np.fromiter(texts, object, len(texts))
    nearest = np.concatenate(
        [_plain_doubles(texts[i : i + _CHUNK]) for i in range(0, len(texts) or 1, _CHUNK)]
    )
    kept = nearest != 0
    for index in np.flatnonzero(np.isnan(nearest)).tolist():
        values[index] = value = read(index)
        kept[index], nearest[index] = bool(value), float(value)
    matrix = ExactMatrix(shape, keys[kept], values[kept])
    vars(matrix)["doubles"] = frozen(nearest[kept])
    return matrix


def from_triples(shape: Position, rows: Indices, columns: Indices, texts: Sequence[str]) -> ExactMatrix:
    """Rows and columns count from 1."""
    if not len(rows) == len(columns) == len(texts):
        raise InputError("needs one row and one column for each value", remedy="Give lists of one length.")
    outside = (rows < 1) | (rows > shape[0]) | (columns < 1) | (columns > shape[1])
    keys = (rows - 1) * shape[1] + columns - 1
    order = keys.argsort(kind="stable")
    for faulty, fault, remedy in (
        (np.flatnonzero(outside), f"is outside the shape {shape[0]} by {shape[1]}", "Count from 1."),
        (order[1:][np.diff(keys[order]) == 0], "is given twice", "Keep one value, or their sum."),
    ):
        if len(faulty):
            raise InputError(f"row {rows[faulty[0]]}, column {columns[faulty[0]]} {fault}", remedy=remedy)
    ordered = [texts[index] for index in order.tolist()]

    def read(index: int) -> Any:
        check_magnitude(value := exact(ordered[index]))
        return to_fmpq(value)

    return from_texts(shape, keys[order], ordered, read)


def from_table(table: Mapping[str, Any]) -> ExactMatrix:
    remedy = "Give shape = [rows, columns], and the lists rows, columns and values."
    if set(table) not in (_SPARSE_KEYS, _DENSE_KEYS):
        raise InputError("does not have the keys of a sparse matrix", remedy=remedy)
    try:
        height, width = _whole_numbers(table["shape"]).tolist()
        check_size(height, width, sparse="values" in table, packed=True)
        if "doubles" in table:
            entries = np.frombuffer(base64.b64decode(table["doubles"], validate=True), "<f8")
            return pack(entries.reshape(height, width))
        if not isinstance(table["values"], list):
            raise TypeError
        check_weights(len(table["values"]))
        places = _whole_numbers(table["rows"]), _whole_numbers(table["columns"])
    except InputError:
        raise
    except (ValueError, TypeError, OverflowError):
        raise InputError("is not a well-formed matrix", remedy=remedy) from None
    return from_triples((height, width), *places, table["values"])


def to_plain(matrix: ExactMatrix) -> dict[str, Any] | Rows:
    """As a file holds it."""
    height, width = matrix.shape
    shape, is_large = [str(height), str(width)], max(matrix.shape) > limits.NEURONS
    is_thin = 10 * len(matrix.keys) < height * width
    if not (is_large or is_thin):
        return to_rows(matrix)
    if not is_thin and matrix.values.dtype == np.float64 and max(matrix.shape) <= limits.DENSE_NEURONS:
        entries = matrix.spread(matrix.values, sparse=False).astype("<f8", copy=False)
        return {"shape": shape, "doubles": base64.b64encode(entries.data).decode()}
    parts = {"rows": matrix.rows + 1, "columns": matrix.columns + 1, "values": matrix.values}
    return {"shape": shape, **{key: list(map(str, part.tolist())) for key, part in parts.items()}}


def as_written(matrix: ExactMatrix) -> ExactMatrix | Rows:
    return matrix if min(matrix.shape) >= PACKED_FROM else to_rows(matrix)


def to_rows(matrix: ExactMatrix) -> Rows:
    check_size(*matrix.shape)
    texts = np.full(matrix.shape, "0", dtype=object)
    texts.put(matrix.keys, np.fromiter(map(str, matrix.values.tolist()), object))
    return list(texts.tolist())


def _whole_numbers(texts: object) -> Indices:
    if not isinstance(texts, list) or not all(map(str.isdigit, texts)):
        raise ValueError
    return np.array(texts, dtype=np.int64)


def _as_doubles(values: NDArray[Any]) -> Floats:
    """A narrower float goes through its own shortest decimal, which the double then prints as too."""
    if values.dtype.kind != "f" or values.dtype.itemsize == 8 or not len(values):
        return values.astype(np.float64, copy=False)
    chunks = (values[i : i + 64 * _CHUNK] for i in range(0, len(values), 64 * _CHUNK))
    return np.concatenate([chunk.astype(bytes).astype(np.float64) for chunk in chunks])


def _plain_doubles(texts: Sequence[Any]) -> Floats:
    """The double nearest to each short decimal of moderate size, and NaN for whatever needs a closer look."""
    with contextlib.suppress(TypeError, ValueError):
        if not "".join(texts).encode().translate(None, _DECIMAL_SIGNS) and max(map(len, texts)) <= 100:
            nearest = np.fromiter(map(float, texts), np.float64, len(texts))
            zeros = {texts[index] for index in np.flatnonzero(nearest == 0).tolist()}
            if all((literal_ratio(text) or (1,))[0] == 0 for text in zeros):
                moderate = (np.abs(nearest) > 1e-200) & (np.abs(nearest) < 1e90)
                return np.where(moderate | (nearest == 0), nearest, np.nan)
    return np.full(len(texts), np.nan)
