"""Matrices and vectors that a model gives as a file name or as a MATLAB literal."""

import re
from pathlib import Path

from fracverify.errors import InputError, suggestion
from fracverify.expressions.latex import matrix_rows
from fracverify.files import read_bytes, read_text
from fracverify.models.datafiles import literal
from fracverify.models.datafiles.readings import Readings
from fracverify.models.datafiles.shape import Rows

_OTHER_FORMATS = ("xlsx", "xls", "ods", "pkl", "h5")
_FILE = re.compile(
    rf"(.+\.(csv|tsv|txt|dat|asc|m|npy|npz|mat|mtx|{'|'.join(_OTHER_FORMATS)}))(?::\s*+([\w.]+))?",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_PATH = 4096


def is_reference(text: str) -> bool:
    """Whether an entry's text stands for a whole array."""
    return _file_parts(text) is not None or literal.is_literal(text) or bool(matrix_rows(text))


def read_rows(reference: str, folder: Path | None, *, imaginary: bool = False) -> Rows:
    """The array as rows of entry texts, where it may have any shape."""
    from fracverify.models.datafiles.packed import to_rows

    rows = read(reference, folder, imaginary=imaginary).only()
    return rows if isinstance(rows, list) else to_rows(rows)


def read(reference: str, folder: Path | None, *, imaginary: bool = False) -> Readings:
    """With no `folder`, as in a certificate, files are refused. `imaginary` admits complex entries."""
    if rows := matrix_rows(reference):
        return Readings(rows)
    if literal.is_literal(reference):
        return Readings(literal.read(reference))
    if folder is None:
        raise InputError("a certificate cannot name a file", remedy="Write the numbers out.")
    name, suffix, variable = _file_parts(reference) or (reference, "", None)
    try:
        return _read_file(_find(name, folder), suffix.lower(), variable, imaginary)
    except InputError as error:
        # The message is to name the model file, whose entry names this one.
        raise InputError(error.problem, remedy=error.remedy, value=reference) from None


def _file_parts(text: str) -> tuple[str, str, str | None] | None:
    found = _FILE.fullmatch(text.strip()) if len(text) <= _LONGEST_PATH else None
    return (found[1], found[2], found[3]) if found else None


def _read_file(path: Path, suffix: str, variable: str | None, imaginary: bool) -> Readings:
    if suffix in _OTHER_FORMATS:
        raise InputError(f"a .{suffix} file is not read", remedy="Save the array as .csv, .npy or .mat.")
    from fracverify.models.datafiles import binary, delimited, market

    if suffix == "mat" and binary.is_mat(data := read_bytes(path)):
        return Readings(binary.read_mat(data, variable, imaginary))
    if suffix == "npz":
        return Readings(binary.read_npz(read_bytes(path), variable, imaginary))
    if variable is not None:
        raise InputError("the file has no named variables", remedy=f"Remove `:{variable}`.")
    if suffix == "npy":
        return Readings(binary.read_npy(read_bytes(path), imaginary))
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if suffix == "mtx" or text.startswith("%%MatrixMarket"):
        return Readings(market.read(text))
    if imaginary and literal.without_transpose(text):
        raise InputError("a transposed literal in a file must be real", remedy="Transpose it in the model.")
    return Readings(literal.read(text)) if literal.is_literal(text) else delimited.read(text, imaginary)


def _find(name: str, folder: Path) -> Path:
    """The file as Windows finds it: in any letter case, and with either slash."""
    if re.search(r"[\x00-\x1f]", name):
        raise InputError(
            "the path holds a control character, which TOML makes of a backslash and a letter",
            remedy="Write the path with / between its folders.",
        )
    path = folder
    try:
        for part in Path(name.replace("\\", "/")).parts:
            path /= part if (path / part).exists() else _other_spelling(part, path)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", remedy="Check the path.") from None
    return path


def _other_spelling(name: str, folder: Path) -> str:
    present = sorted(entry.name for entry in folder.iterdir())
    matches = [other for other in present if other.casefold() == name.casefold()]
    if len(matches) > 1:
        raise InputError(f"may be {' or '.join(matches)}", remedy="Write the name in its exact case.")
    if not matches:
        alike = [other for other in present if Path(other).suffix.lower() == Path(name).suffix.lower()]
        raise InputError(
            f"there is no `{name}` in {folder.absolute()}",
            remedy=f"Paths are relative to the model file. {suggestion(name, alike)}".strip(),
        )
    return matches[0]
