"""The patterns of a memory, from files or from arrays."""

import os
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.numbers import exact
from fracverify.models import datafiles
from fracverify.models.table import choose

Signs = NDArray[np.int64]
LAYOUTS = ("rows", "columns", "images")


def read_patterns(source: object, layout: str | None, key: str) -> tuple[Signs, int | None]:
    """One pattern of 1 and -1 a row, and the width of the images if they are images."""
    sources = source if isinstance(source, list | tuple) and all(map(_is_reference, source)) else [source]
    try:
        parts = [_array(part) for part in sources]
        arrays = [array for part in parts for array in (part if part.ndim == 3 else [np.atleast_2d(part)])]
        images = len(arrays) > 1 or any(part.ndim == 3 for part in parts)
        layout = choose(layout or ("images" if images else "rows"), LAYOUTS)
        stacks = [
            array[None] if layout == "images" else array if layout == "rows" else array.T for array in arrays
        ]
        if len({stack.shape[1:] for stack in stacks}) != 1:
            raise InputError("are not all of one size", remedy="Give one or more patterns of the same size.")
        stack = np.concatenate(stacks)
        return _signs(stack.reshape(len(stack), -1)), stack.shape[2] if layout == "images" else None
    except InputError as error:
        raise error.at(key=key) from None


def _is_reference(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and datafiles.is_reference(str(source))


def _array(source: object) -> NDArray[np.float64]:
    if isinstance(source, str | os.PathLike):
        rows = datafiles.read_rows(os.fspath(source), Path())
        values = {text: _sign(exact(text)) for text in {text for row in rows for text in row}}
        source = [[values[text] for text in row] for row in rows]
    try:
        array = np.array(source).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        array = np.empty(0)
    if not array.size or not 1 <= array.ndim <= 3:
        raise InputError("are not a table of numbers", remedy="Give a file, or one pattern a row.")
    return array


def _sign(value: Fraction) -> float:
    """NaN for what no pattern may hold, which might not fit a float."""
    return float(value) if value in (-1, 0, 1) else np.nan


def _signs(table: NDArray[np.float64]) -> Signs:
    if max(table.shape) > limits.NEURONS:
        raise InputError(f"are past the limit of {limits.NEURONS} patterns of {limits.NEURONS} entries")
    off = -1 if (table == -1).any() else 0
    if len(wrong := np.argwhere((table != 1) & (table != off))):
        pattern, entry = wrong[0] + 1
        raise InputError(
            f"entry {entry} of pattern {pattern} is neither 1 nor {off}",
            remedy="Use 1 and -1 throughout, or 1 and 0.",
        )
    return np.where(table == 1, 1, -1)
