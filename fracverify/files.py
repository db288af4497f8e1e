"""Reading users' files, and writing output whole or not at all."""

import contextlib
import decimal
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from fracverify import limits
from fracverify.errors import InputError

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause})", remedy="Check the path.", file=str(path)) from None
    if len(data) > limits.FILE_BYTES:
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
    try:
        return tomllib.loads(text, parse_float=decimal.Decimal)
    except (ValueError, RecursionError, decimal.InvalidOperation) as error:
        remedy = 'Put fractions, ranges, formulas and names in straight quotes, as in "3/5".'
        if "\\" in str(error) or "hex value" in str(error):
            remedy = "Double quotes give a backslash a meaning, so put LaTeX and paths in single quotes."
        raise InputError(f"is not valid TOML: {error}", remedy=remedy, file=str(path)) from None


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to. It takes the place of `path` only if the block completes."""
    target = Path(path).resolve()
    scratch = target.parent / f".{os.getpid()}.{target.name}"
    try:
        if target.exists() and not target.is_file():
            raise InputError("is not a regular file", remedy="Name a file to write.", file=str(path))
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(
            f"cannot be written ({error.strerror})", remedy="Check the folder.", file=str(path)
        ) from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[TextIO]:
    """As `replacing`, for UTF-8 text that is written piece by piece."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def write_text(path: PathLike, text: str) -> None:
    with writing(path) as stream:
        stream.write(text)
