"""Arrays in MATLAB's .mat and NumPy's .npy and .npz files. The shape is tested before any entry is loaded."""

import contextlib
import io
import math
import subprocess
import sys
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fracverify.errors import InputError, suggestion
from fracverify.exact.storage import ExactMatrix
from fracverify.models.datafiles import packed
from fracverify.models.datafiles.shape import Rows, check_size

_NUMERIC_CLASSES = ("double", "single", "int", "uint", "logical", "sparse")
_SAVE_AGAIN = "Save it again with save('data.mat', 'W', '-v7')."

# SciPy's reader can crash the interpreter on a damaged file, so it gets a process of its own.
_LOAD_VARIABLE = """
import io, sys, numpy, scipy.io, scipy.sparse
array = scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()), variable_names=sys.argv[1:])[sys.argv[1]]
if isinstance(array, numpy.ndarray):
    numpy.save(saved := io.BytesIO(), array, allow_pickle=False)
else:
    scipy.sparse.save_npz(saved := io.BytesIO(), array, compressed=False)
sys.stdout.buffer.write(saved.getvalue())
"""


def is_mat(data: bytes) -> bool:
    """`save -ascii` writes text under the same suffix. Every binary version has a zero byte early on."""
    return b"\0" in data[:128]


def read_mat(data: bytes, variable: str | None, imaginary: bool) -> Rows | ExactMatrix:
    if data.startswith((b"MATLAB 7.3", b"\x89HDF")):
        raise InputError("is a v7.3 (HDF5) MAT-file, which is not read", remedy=_SAVE_AGAIN)
    with _parsing("MAT-file", _SAVE_AGAIN):
        contents = {name: (shape, kind) for name, shape, kind in _variables(data)}
        numeric = [name for name, (_, kind) in contents.items() if kind.startswith(_NUMERIC_CLASSES)]
        name = _only(numeric) if variable is None else _named(variable, list(contents))
        shape, kind = contents[name]
        if name not in numeric:
            raise InputError(f"`{name}` is a {kind} array", remedy="Save the matrix as its own variable.")
        _check_shape(shape, sparse=kind == "sparse")
        command = [sys.executable, "-P", "-c", _LOAD_VARIABLE, name]
        loaded = subprocess.run(command, input=data, capture_output=True, check=True)
        if loaded.stdout.startswith(b"PK"):
            return _entries(_load_sparse(loaded.stdout), imaginary)
    return read_npy(loaded.stdout, imaginary)


def _variables(data: bytes) -> Iterator[tuple[str, Sequence[int], str]]:
    """Strings, tables and handles keep their contents in nameless parts, which SciPy cannot list."""
    from scipy.io import matlab

    stream: Any = io.BytesIO(data)
    if matlab.matfile_version(stream)[0] == 0:
        yield from matlab.whosmat(stream)
        return
    part: Any
    for name, part in matlab.varmats_from_mat(stream):
        if name not in ("", "None"):
            yield from matlab.whosmat(part)


def read_npy(data: bytes, imaginary: bool) -> Rows | ExactMatrix:
    with _parsing(".npy file", "Save it again with numpy.save."):
        array = _load(io.BytesIO(data))
    return _entries(array, imaginary)


def read_npz(data: bytes, variable: str | None, imaginary: bool) -> Rows | ExactMatrix:
    """An archive of named arrays, or the one sparse matrix of `scipy.sparse.save_npz`."""
    with _parsing(".npz file", "Save it again with numpy.savez or scipy.sparse.save_npz."):
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        if {"format", "shape", "data"} <= set(names):
            if variable is not None:
                raise InputError("the file holds one sparse matrix", remedy=f"Remove `:{variable}`.")
            array = _load_sparse(data)
        else:
            name = _only(names, "npz") if variable is None else _named(variable, names)
            array = _load(archive.open(f"{name}.npy"))
    return _entries(array, imaginary)


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    first_version = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(stream)
    stream.seek(0)
    return shape, dtype


def _load(stream: IO[bytes]) -> NDArray[Any]:
    shape, dtype = _header(stream)
    if dtype.kind not in "biufc":
        raise InputError(
            f"holds entries of type {dtype}, and only numbers are read", remedy="Save `array.astype(float)`."
        )
    _check_shape(shape)
    return npy.read_array(stream, allow_pickle=False)


def _load_sparse(data: bytes) -> Any:
    from scipy.sparse import load_npz

    archive = zipfile.ZipFile(io.BytesIO(data))
    for name in archive.namelist():
        shape, dtype = _header(archive.open(name))
        packed.check_weights(math.prod(shape) // (len(shape) if name == "coords.npy" else 1))
        if dtype.itemsize > 32:
            raise ValueError
    _check_shape(np.load(io.BytesIO(data))["shape"][:3].tolist(), sparse=True)
    array: Any = load_npz(io.BytesIO(data))
    # SciPy's compiled code trusts the indices.
    if hasattr(array, "check_format"):
        array.check_format(full_check=True)
    return array


def _entries(array: Any, imaginary: bool) -> Rows | ExactMatrix:
    if packed.is_packable(array):
        return packed.pack(array)
    check_size(*(1, 1, *array.shape)[-2:])
    return _texts(array.toarray() if packed.is_sparse(array) else array, imaginary)


@contextlib.contextmanager
def _parsing(kind: str, remedy: str) -> Iterator[None]:
    """The libraries answer a damaged file with many kinds of exception, and sometimes with a warning."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            yield
    except InputError:
        raise
    except Exception:
        raise InputError(f"is damaged, or is not a {kind}", remedy=remedy) from None


def _only(names: list[str], suffix: str = "mat") -> str:
    if not names:
        raise InputError("holds no numeric variable", remedy="Save the matrix as its own variable.")
    if len(names) > 1:
        raise InputError(
            f"holds several arrays: {', '.join(names[:30])}",
            remedy=f"Name one after a colon, as in `data.{suffix}:{names[0]}`.",
        )
    return names[0]


def _named(wanted: str, names: list[str]) -> str:
    matches = [wanted] if wanted in names else [name for name in names if name.lower() == wanted.lower()]
    if len(matches) != 1:
        raise InputError(f"has no array `{wanted}`", remedy=suggestion(wanted, names))
    return matches[0]


def _check_shape(shape: Sequence[int], *, sparse: bool = False) -> None:
    if len(shape) > 2:
        raise InputError(f"has {len(shape)} dimensions", remedy="Save a matrix or a vector.")
    check_size(*(1, 1, *map(int, shape))[-2:], sparse=sparse, packed=True)


def _texts(array: NDArray[Any], imaginary: bool) -> Rows:
    """Each entry as the shortest decimal that its own precision reads back."""
    array = np.atleast_2d(array)
    for faulty, fault in (
        (~np.isfinite(array), "not finite"),
        ((array.imag != 0) & (not imaginary), "complex"),
    ):
        if faulty.any():
            i, j = np.argwhere(faulty)[0]
            raise InputError(
                f"row {i + 1}, column {j + 1} is {array[i, j]}, which is {fault}",
                remedy="Give finite real numbers.",
            )
    if array.imag.any():
        parts = zip(_texts(array.real, False), _texts(array.imag, False), strict=True)
        return [[f"{real} + ({imag})*i" for real, imag in zip(*row, strict=True)] for row in parts]
    array = array.astype(np.int8) if array.dtype.kind == "b" else array.real
    same_as_python = array.dtype.kind != "f" or array.dtype.itemsize == 8
    return [list(map(str, row.tolist() if same_as_python else row)) for row in array]
