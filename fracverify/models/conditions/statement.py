"""One entry of `[conditions]`: relations between real matrices, joined by logic."""

import functools
from dataclasses import dataclass, field
from typing import Literal

from fracverify.expressions.tree import Expr
from fracverify.models.conditions.algebra import flattened
from fracverify.models.form import Form
from fracverify.models.matrix import Matrix

Function = Literal["eigmax", "largest_real", "spectral_radius", "nabla_decay"]
"""`eigmax` has a symmetric matrix, `largest_real` any other, and `nabla_decay` the row z, time, order."""


@dataclass(frozen=True)
class Unknown(Form):
    """A matrix to be found. Each entry of a part is 0, a variable, or minus one."""

    name: str
    parts: tuple[Matrix, ...]
    """The real part, and any imaginary ones."""


@dataclass(frozen=True)
class Quantity(Form):
    """A name in formulas that stands for a function of a matrix."""

    name: str
    function: Function
    matrix: Matrix


@dataclass(frozen=True)
class Relation(Form):
    """`matrix`, plus the unknowns' share, is positive in the sense that `kind` names."""

    kind: Literal["definite", "entrywise", "m_matrix"]
    strict: bool
    matrix: Matrix
    slopes: Matrix | None = None
    """A row for each entry of `matrix`, row by row, and a column for each variable."""

    @functools.cached_property
    def columns(self) -> Matrix:
        """`slopes`, and then `matrix` as one more column."""
        assert self.slopes is not None
        return Matrix.block([[self.slopes, flattened(self.matrix)]])


@dataclass(frozen=True)
class Line(Form):
    text: str
    logic: Expr
    """`and`, `or` and `not` of numbers, which are places in `relations`."""
    sides: tuple[Expr, ...] = ()
    """If it compares two numbers."""


@dataclass(frozen=True)
class Statement(Form):
    """Some values of the variables make every line true. A line that holds one has no `or` and no `not`."""

    RESTATED = ("lines", "relations", "quantities", "unknowns", "variables", "printed", "factors")

    lines: tuple[Line, ...]
    relations: tuple[Relation, ...]
    quantities: tuple[Quantity, ...]
    """Each may use those before it."""
    unknowns: tuple[Unknown, ...]
    variables: tuple[str, ...]
    printed: tuple[str, ...]
    """The parameters that it reads and that the rest of the model does not."""
    factors: tuple[Matrix, ...] = field(default=(), compare=False)
    """The square matrices by which the text multiplies the unknowns. They are hints for the search."""
