"""A paper's formula, in the language of `[conditions]`, at exact data."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fracverify.exact.balls import to_fmpq
from fracverify.exact.matrices import Rationals
from fracverify.expressions.tree import Call, Expr, Name
from fracverify.models.conditions.evaluator import ConditionEvaluator
from fracverify.models.equations.arrays import Array
from fracverify.models.equations.evaluator import Frame
from fracverify.models.equations.reals import as_matrix
from fracverify.models.matrix import Matrix
from fracverify.models.table import Table

_READ_ONCE_UP_TO = 8
"""Rows. Each point of a sweep then pays only for the arithmetic."""
_EXACT: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "min": min,
    "max": max,
}


def value_of(text: str, **data: Rationals) -> Rationals:
    """A vector is a column."""
    data = {name: each.reshape(len(each), -1) for name, each in data.items()}
    if max(map(len, data.values())) > _READ_ONCE_UP_TO:
        return _read(text, {name: Matrix.of(each, {}) for name, each in data.items()}).numbers
    values = {f"{name}{k}": entry for name, each in data.items() for k, entry in enumerate(each.flat)}

    def value(node: Expr) -> Any:
        if isinstance(node, Call):
            return _EXACT[node.function](*map(value, node.args))
        return values[node.name] if isinstance(node, Name) else to_fmpq(node.value)

    rows = _general(text, tuple((name, each.shape) for name, each in data.items()))
    return np.array([list(map(value, row)) for row in rows])


@functools.lru_cache(maxsize=64)
def _general(text: str, shapes: tuple[tuple[str, tuple[int, ...]], ...]) -> list[list[Expr]]:
    data = {
        name: Matrix.from_rows([[Name(f"{name}{i * width + j}") for j in range(width)] for i in range(rows)])
        for name, (rows, width) in shapes
    }
    return _read(text, data).rows()


def _read(text: str, data: Mapping[str, Matrix]) -> Matrix:
    evaluator = ConditionEvaluator(Table({}, ()))
    frame = Frame({name: Array.of(evaluator.arrays.reals.normal(each)) for name, each in data.items()})
    return as_matrix(evaluator.value(evaluator.parsed(text, data), frame).parts[0])
