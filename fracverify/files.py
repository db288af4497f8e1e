"""Reading users' files, and writing output whole or not at all."""

import contextlib
import decimal
import os
import re
import shutil
import tomllib
import uuid
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TextIO

from fracverify import limits
from fracverify.errors import InputError

PathLike = str | os.PathLike[str]
_TOO_LONG_A_ROW = re.compile(rf"\[(?:[^][,]*+,){{{limits.NEURONS}}}\s*+[^][\s][^][]*+\]\s*+,\s*+\[")


_USES: ContextVar[dict[object, str] | None] = ContextVar("uses", default=None)


@contextlib.contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within the block, no file is both read and written, whichever comes first."""
    token = _USES.set({} if (outer := _USES.get()) is None else outer)
    try:
        yield
    finally:
        _USES.reset(token)


def _note_use(path: PathLike, use: str) -> None:
    if (uses := _USES.get()) is None:
        return
    identity: object = os.path.normcase(os.path.realpath(path))
    with contextlib.suppress(OSError):
        # Links and other spellings of a name share these numbers.
        if (status := Path(path).stat()).st_ino:
            identity = status.st_dev, status.st_ino
    if uses.setdefault(identity, use) != use:
        raise InputError(
            "is also the input, and would be written over",
            remedy="Give the output another name.",
            file=str(path),
        )


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            is_large = os.fstat(stream.fileno()).st_size > limits.FILE_BYTES
            data = b"" if is_large else stream.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause})", remedy="Check the path.", file=str(path)) from None
    _note_use(path, "read")
    if is_large or len(data) > limits.FILE_BYTES:
        raise InputError(f"is larger than the limit of {limits.FILE_BYTES // 2**20} MiB", file=str(path))
    return data


def read_text(path: PathLike) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text", remedy="Save it as UTF-8.", file=str(path)) from None


def read_toml(path: PathLike) -> dict[str, Any]:
    """A TOML file, with its decimals kept exact."""
    text = read_text(path)
    # Parsing a matrix that is past the limit would take many seconds.
    if len(text) > 2 * limits.NEURONS**2 and _TOO_LONG_A_ROW.search(text):
        raise InputError(
            f"has a matrix past the limit of {limits.NEURONS} rows written out",
            remedy=limits.LARGER,
            file=str(path),
        )
    try:
        return tomllib.loads(text, parse_float=decimal.Decimal)
    except (ValueError, RecursionError, decimal.InvalidOperation) as error:
        remedy = 'Put fractions, ranges, formulas and names in straight quotes, as in "3/5".'
        if "\\" in str(error) or "hex value" in str(error):
            remedy = "Double quotes give a backslash a meaning, so put LaTeX and paths in single quotes."
        raise InputError(f"is not valid TOML: {error}", remedy=remedy, file=str(path)) from None


def check_writable(*paths: PathLike | None) -> None:
    """Meet a bad name for an output before the work starts."""
    named = [path for path in paths if path is not None]
    for path in named:
        with _scratch_for(path):
            if [os.path.realpath(other) for other in named].count(os.path.realpath(path)) > 1:
                raise InputError("is named for two outputs", remedy="Give each its own name.", file=str(path))


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to. It takes the place of `path` only if the block completes."""
    with _scratch_for(path) as scratch:
        yield scratch
        # Some file systems tell of a full disk only now.
        with scratch.open("ab") as stream:
            os.fsync(stream.fileno())
        scratch.replace(os.path.realpath(path))


@contextlib.contextmanager
def _scratch_for(path: PathLike) -> Iterator[Path]:
    """An empty file beside `path`, with its permissions."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{uuid.uuid4().hex[:12]}.tmp"
    _note_use(path, "written")
    try:
        with writing_errors(path):
            if Path(path).exists() and not Path(path).is_file():
                raise InputError("is not a regular file", remedy="Name a file to write.", file=str(path))
            scratch.touch(exist_ok=False)
            if target.exists():
                _copy_permissions(target, scratch)
            yield scratch
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def _copy_permissions(target: Path, scratch: Path) -> None:
    # A rename would get past a file that is read-only, or that a spreadsheet holds open.
    target.open("ab").close()
    status = target.stat()
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
        with contextlib.suppress(OSError):
            os.chown(scratch, owner, group)
    with contextlib.suppress(OSError):
        shutil.copymode(target, scratch)


@contextlib.contextmanager
def writing_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Check the folder, its permissions and its free space."
        raise InputError(f"cannot be written ({error.strerror})", remedy=remedy, file=str(path)) from None


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[TextIO]:
    """As `replacing`, for UTF-8 text that is written piece by piece."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def write_text(path: PathLike, text: str) -> None:
    with writing(path) as stream:
        stream.write(text)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot be a folder ({error.strerror})", file=str(folder), remedy="Check the path."
        ) from None
