"""The inequalities of a condition at one value of the ranges, as linear maps into cones."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.exact.matrices import Floats, Rationals, from_flint, rationals, to_flint
from fracverify.expressions.ranges import Box, value_range
from fracverify.models.conditions.algebra import shares
from fracverify.models.conditions.statement import Relation
from fracverify.models.matrix import Matrix
from fracverify.search.lmi import Optimum, widest_margin

_BITS = 70


@dataclass(frozen=True)
class Constraint:
    """`columns` maps the variables to the entries of a matrix of this shape."""

    columns: Matrix
    shape: tuple[int, int]
    is_definite: bool
    strict: bool

    def least(self, entries: Floats) -> float:
        return float(
            np.linalg.eigvalsh(entries.reshape(self.shape))[0] if self.is_definite else entries.min()
        )


def constraints(relations: Iterable[Relation], box: Box) -> list[Constraint]:
    """The last variable, x0, multiplies the constants. Each irrational factor is rounded once for all."""
    found = []
    for each in relations:
        if each.slopes is not None:
            parts = [
                share * _short(value_range(atom, box).middle) if place else share
                for place, (atom, share) in enumerate(shares(each.columns).items())
            ]
            columns = functools.reduce(Matrix.__add__, parts)
            found.append(Constraint(columns, each.matrix.shape, each.kind == "definite", each.strict))
    return found


def homogeneous(given: list[Constraint]) -> list[Constraint]:
    """With x0 > 0 after them. With no constants x0 is dropped, as it would reach the edge by itself."""
    last = given[0].columns.shape[1] - 1
    if any(each.columns.floats[:, last].any() for each in given):
        return [*given, Constraint(Matrix.identity(last + 1).take([last]), (1, 1), False, True)]
    return [Constraint(x.columns.take(columns=range(last)), x.shape, x.is_definite, x.strict) for x in given]


def solved(system: Sequence[Constraint], *, hasty: bool = False) -> Optimum:
    return widest_margin([(each.columns.floats, each.is_definite) for each in system], hasty=hasty)


def _short(value: Fraction) -> Fraction:
    unit = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - _BITS)
    return value if value.denominator.bit_length() < _BITS else round(value / unit) * unit


def decimals(values: Floats, digits: int) -> Rationals:
    """Whole numbers in about the same proportions."""
    counts = np.rint(values / np.abs(values).max() * 10**digits).astype(np.int64)
    return rationals(counts.ravel().tolist()).reshape(values.shape)


def rational_rows(rows: Floats) -> list[Any]:
    """Short rational vectors that seem to lie in the span. In echelon form, a rational space has them."""
    from scipy.linalg import qr

    found = []
    for row in np.linalg.solve(rows[:, qr(rows, pivoting=True)[2][: len(rows)]], rows) if len(rows) else ():
        near = [each for entry in row if (each := _recognised(entry)) is not None]
        found += [rationals(near)] * (len(near) == len(row))
    return found


def _recognised(value: float) -> Fraction | None:
    """A fraction that is much nearer than its length explains."""
    guesses = (Fraction(value).limit_denominator(10**power) for power in range(5))
    return next((each for each in guesses if abs(each - value) * each.denominator**2 < 1e-3), None)


def projected(equations: Rationals, point: Rationals) -> Rationals | None:
    """A multiple of the nearest point with equations @ point = 0, or None if that is 0."""
    if not len(equations):
        return point
    echelon, rank = to_flint(equations.T).rref()
    independent = [int(np.flatnonzero(row)[0]) for row in from_flint(echelon)[:rank]]
    rows, column = to_flint(equations[independent]), to_flint(point[:, None])
    if rank:
        column -= rows.transpose() * (rows * rows.transpose()).solve(rows * column)
    found = from_flint(column * column.numer_denom()[1])[:, 0]
    return found if found.any() else None
