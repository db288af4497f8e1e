"""When the state jumps, and where to."""

from dataclasses import dataclass
from typing import Literal

from fracverify.expressions.tree import Expr
from fracverify.models.form import Form
from fracverify.models.matrix import Matrix


@dataclass(frozen=True)
class Impulses(Form):
    """Impulse k = 1, 2, ... takes x to gain x + add + formulas(x). Exactly one schedule is present."""

    CHOICES = ("memory",)

    gain: Matrix
    memory: Literal["keep", "restart"]
    """With `restart` the derivative of every state takes each impulse as its new lower limit."""
    every: Expr | None = None
    first: Expr | None = None
    times: tuple[Expr, ...] = ()
    min_gap: Expr | None = None
    max_gap: Expr | None = None
    surface: Expr | None = None
    """The time of impulse k, in `k`, the state's Euclidean `norm`, and its entries `x1`, `x2`, ..."""
    when: Expr | None = None
    """A trigger: a condition in t and the states."""
    add: tuple[Expr, ...] = ()
    formulas: tuple[Expr, ...] = ()
    """In k and the states, for a jump that is not affine."""
    carried: Matrix | None = None
    """In discrete time: the first states, one per column, take their ordinary step, and this times their
    change in that step is added to the jump."""

    own_clocks: bool = False
    """Whether each of two copies may be meant to meet the surfaces by itself."""

    @property
    def state_names(self) -> list[str]:
        """The names in `surface` that stand for the state."""
        names = self.surface.names if self.surface else ()
        return sorted(name for name in names if name == "norm" or (name[0] == "x" and name[1:].isdigit()))

    @property
    def depend_on_state(self) -> bool:
        return bool(self.state_names) or self.when is not None
