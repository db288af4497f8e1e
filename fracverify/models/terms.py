"""The parts of a right side: what is read of the state, when, and through which function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from fracverify.errors import InputError
from fracverify.expressions.summands import scaled, summed
from fracverify.expressions.tree import Expr, Name, call, is_zero, number, substitute, total
from fracverify.models.form import Form
from fracverify.models.matrix import Matrix


@dataclass(frozen=True)
class Lag(Form):
    """The value at t - length."""

    VARIANT = "lag"

    length: Expr


@dataclass(frozen=True)
class Kernel(Form):
    """The integral of density(s) times the value at t - s, from s = start to end. None is infinity."""

    VARIANT = "kernel"

    density: Expr
    start: Expr
    end: Expr | None

    def substituted(self, values: Mapping[str, Expr]) -> Self:
        density = substitute(self.density, {name: value for name, value in values.items() if name != "s"})
        return type(self)(density, substitute(self.start, values), self.end and substitute(self.end, values))


@dataclass(frozen=True)
class Held(Form):
    """The value at the share `advances` of the present interval. The intervals' lengths repeat."""

    VARIANT = "held"

    intervals: tuple[Expr, ...]
    advances: tuple[Expr, ...]


Read = Lag | Kernel | Held


@dataclass(frozen=True)
class Switching(Form):
    """A weight is `outer` while |x| is above the threshold, and on it anything between that and its own."""

    outer: Matrix
    threshold: tuple[Expr, ...]
    by_target: bool
    """Whether weight (i, j) follows x_i. Otherwise it follows x_j."""


@dataclass(frozen=True)
class Term(Form):
    """sum_j weights[i][j] activation[j]((argument x)_j), at the present or as `read` says."""

    weights: Matrix
    activation: tuple[Expr, ...]
    """Formulas in x."""
    read: Read | None = None
    argument: Matrix | None = None
    """None is the identity."""
    switching: Switching | None = None

    def __post_init__(self) -> None:
        if isinstance(self.read, Lag) and is_zero(self.read.length):
            object.__setattr__(self, "read", None)

    @property
    def lag(self) -> Expr | None:
        """None at the present. Code that asks this knows no other read, so any other is refused."""
        if isinstance(self.read, Kernel | Held):
            raise InputError("only the present state and states at a lag are covered here")
        if self.switching:
            raise InputError("weights that switch are not covered here")
        return self.read.length if self.read else None

    def with_signs(self, states: Sequence[Expr]) -> "Term":
        """With switching weights as formulas in the present states."""
        if self.switching is None or self.read is not None:
            return self
        pairs = zip(states, self.switching.threshold, strict=True)
        sides = Matrix.from_diagonal([call("sign", call("abs", x) - level) for x, level in pairs])
        half = (self.switching.outer - self.weights) * Fraction(1, 2)
        jumps = sides @ half if self.switching.by_target else half @ sides
        return Term(self.weights + half + jumps, self.activation, None, self.argument)

    def outputs(self, states: Sequence[Expr]) -> list[Expr]:
        """The activations, where the states are these formulas."""
        arguments = products(self.argument, states) if self.argument else states
        return [
            substitute(function, {"x": x}) for function, x in zip(self.activation, arguments, strict=True)
        ]


@dataclass(frozen=True)
class DelayedState(Form):
    """In formulas, `name` stands for state number `state` (from 0) at t - lag."""

    name: str
    state: int
    lag: Expr


@dataclass(frozen=True)
class Distributed(Form):
    """In formulas, `name` stands for the kernel's integral of `integrand`, a formula in the states."""

    name: str
    integrand: Expr
    kernel: Kernel


@dataclass(frozen=True)
class Neutral(Form):
    """weights x(t - lag), which is subtracted from x under the derivative."""

    weights: Matrix
    lag: Expr


MEMBERS = ("curved", "highest", "lowest")
"""The members of a class that have names. The last two keep to one extreme slope, up to any bound."""


@dataclass(frozen=True)
class FunctionClass(Form):
    """The function of this name is any whose difference quotients lie from `low` to `high`."""

    name: str
    low: Expr
    high: Expr
    bound: Expr | None = None
    at_zero: Expr | None = None

    def member(self, choice: str = MEMBERS[0]) -> Expr:
        """A function of x in the class. `curved` takes both extreme slopes, or comes as near as one likes."""
        x, start = Name("x"), self.at_zero or number(0)
        if self.bound is None and choice == "curved":
            return total([start, summed({x: self.low}), scaled(self.high - self.low, call("tanh", x))])
        slope = self.low if choice == "lowest" or (choice == "curved" and is_zero(self.high)) else self.high
        line = total([start, summed({x: slope})])
        # A bounded function has slopes near 0, so 0 lies between `low` and `high`.
        return line if self.bound is None else call("max", -self.bound, call("min", line, self.bound))

    def composed(self, factor: Fraction, *, is_shifted: bool) -> "FunctionClass":
        """A class that holds f(factor x + c) for each member f."""
        low, high = (self.low, self.high) if factor >= 0 else (self.high, self.low)
        at_zero = None if is_shifted else self.at_zero
        return FunctionClass(self.name, low * factor, high * factor, self.bound, at_zero)


@dataclass(frozen=True)
class Combination(Form):
    """The column weights @ atoms."""

    weights: Matrix
    atoms: tuple[Expr, ...]


def products(matrix: Matrix, column: Sequence[Expr]) -> list[Expr]:
    """The matrix times a column of formulas, as a formula for each row."""
    rows: list[list[Expr]] = [[] for _ in range(matrix.shape[0])]
    for (i, j), entry in matrix.entries():
        rows[i].append(scaled(entry, column[j]))
    return list(map(total, rows))
