"""Zeroing networks for the time-varying Sylvester equation."""

from dataclasses import dataclass
from typing import Literal

from fracverify.exact import matrices
from fracverify.expressions.tree import Expr, number
from fracverify.models.dynamics_keys import enclosure
from fracverify.models.form import Form
from fracverify.models.keys import Array, Scalar, key
from fracverify.models.matrix import Matrix, Position
from fracverify.models.model import Model
from fracverify.models.table import Table

ACTIVATIONS = ("linear", "sign-bi-power", "static", "power", "exponential")
LARGEST_SIDE = 100


@dataclass(frozen=True)
class Sylvester(Form):
    """E = a X - X b + c follows E' = -gain phi(E), entry by entry, from X(0) = initial."""

    a: Matrix
    b: Matrix
    c: Matrix
    initial: Matrix
    gain: Expr
    activation: str
    power: Expr
    """The r of |e|^r and |e|^(1/r)."""
    exponent: Expr
    """The p of the adaptive coefficients (1 + u)^p and exp(p u)."""

    @property
    def formulas(self) -> list[Expr]:
        """The entries of a, b and c that are not numbers."""
        return [entry for data in (self.a, self.b, self.c) for entry in data.formulas.values()]


class Zeroing(Model[Sylvester]):
    """A network whose state X tracks the solution of A(t) X - X B(t) + C(t) = 0."""

    kind = "zeroing"
    NAME = "Zeroing network"
    CLAIMS = ("solvable", "settles", "converges")

    A: Array = key("m by m, with formulas in t.")
    B: Array = key("n by n, with formulas in t.")
    C: Array = key("m by n, with formulas in t.")
    initial: Array = key("X(0): a matrix, its entries row by row, or one value.", default=0)
    gain: Scalar = key("Above 0. The residual E follows E' = -gain phi(E).", default=1)
    activation: str = key(f"phi, one of: {', '.join(ACTIVATIONS)}.", default="sign-bi-power")
    power: Scalar = key("The r of |e|^r and |e|^(1/r), between 0 and 1.", default=0.5)
    exponent: Scalar = key("The p of the coefficients (1 + u)^p and exp(p u), above 0.", default=1)
    time: Literal["continuous"] = key("Always continuous.", default="continuous")
    order: Scalar = key("Always 1.", default=1)

    @classmethod
    def read(cls, table: Table) -> Sylvester:
        table.choice("time", ("continuous",), "continuous")
        if table.scalar("order", default=1) != number(1):
            table.fail("order", "a zeroing network has order 1", "Remove the key.")
        a, b = _read_square(table, "A"), _read_square(table, "B")
        shape = a.shape[0], b.shape[0]
        power = table.scalar("power", default="1/2")
        if not 0 < enclosure(table, power).lo <= enclosure(table, power).hi < 1:
            table.fail("power", "is outside (0, 1)", "Give a power with 0 < power < 1.")
        return Sylvester(
            a=a,
            b=b,
            c=table.matrix("C", shape, ("t",)),
            initial=_read_initial(table, shape),
            gain=_read_positive(table, "gain"),
            activation=table.choice("activation", ACTIVATIONS, "sign-bi-power"),
            power=power,
            exponent=_read_positive(table, "exponent"),
        )

    def default_claims(self) -> tuple[str, ...]:
        return ("solvable", "converges" if self.form.activation == "linear" else "settles")


def _read_square(table: Table, key: str) -> Matrix:
    rows = table.array(key)
    if isinstance(rows, list) and not 0 < len(rows) <= LARGEST_SIDE:
        table.fail(key, f"has {len(rows)} rows", f"Give from 1 to {LARGEST_SIDE}.")
    return table.matrix(key, None, ("t",))


def _read_positive(table: Table, key: str) -> Expr:
    value = table.scalar(key, default=1)
    if enclosure(table, value).lo <= 0:
        table.fail(key, "is not positive", "Give a value above 0.")
    return value


def _read_initial(table: Table, shape: Position) -> Matrix:
    """A matrix, its entries row by row, or one value for all of them."""
    given = table.items("initial", default=0)
    if isinstance(given, list) and any(isinstance(row, list) for row in given):
        return table.matrix("initial", shape)
    entries = table.vector("initial", shape[0] * shape[1], default=0)
    return Matrix.of(matrices.zeros(*shape), {divmod(k, shape[1]): entry for k, entry in enumerate(entries)})


MODEL = Zeroing

STARTER = """\
# A zeroing network, whose state X tracks the solution of the Sylvester equation
#   A(t) X - X B(t) + C(t) = 0
# by driving each entry of the residual E to 0 with E' = -gain phi(E).
# Next: fracverify certify znn.toml, or fracverify simulate znn.toml --until 10 --plot znn.png

kind = "zeroing"
A = [["sin(t)", "cos(t)"], ["-cos(t)", "sin(t)"]]     # m by m, in t; or "A.csv"
B = [["0.1*sin(t)", 0], [0, "0.2*cos(t)"]]            # n by n
C = [["0.1*sin(t)^2 - 1", "-0.2*cos(t)^2"],           # m by n
     ["0.1*sin(t)*cos(t)", "0.2*sin(t)*cos(t) - 1"]]
initial = [[2, -1], [3, 0.5]]   # X(0); default 0
gain = 1                        # above 0; a range such as "1 +- 0.1" is allowed in any entry
activation = "sign-bi-power"    # linear, sign-bi-power, static, power or exponential
power = 0.5                     # r in |e|^r and |e|^(1/r); 0 < r < 1
# exponent = 1                  # p in the coefficients (1 + u)^p and exp(p u) of the last two activations
# claims = ["solvable", "settles", "converges"]
"""
