"""The one form that all dynamics are lowered to, however they were typed."""

import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from fracverify.errors import InputError
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.shared import distinct, map_shared
from fracverify.expressions.parser import OWN
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.summands import ONE, affine_parts, scaled
from fracverify.expressions.tree import (
    Call,
    Expr,
    Name,
    Number,
    calls,
    is_zero,
    number,
    rewrite,
    substitute,
    total,
)
from fracverify.models.finite_time import FiniteTime
from fracverify.models.form import Form
from fracverify.models.impulses import Impulses
from fracverify.models.matrix import Matrix
from fracverify.models.terms import (
    MEMBERS,
    Combination,
    DelayedState,
    Distributed,
    FunctionClass,
    Kernel,
    Neutral,
    Term,
    products,
)

Time = Literal["discrete", "continuous"]
STARTS = ("initial", "controller.initial", "equilibrium")
_FEW = 32
LAGS = ("terms.read", "delayed.lag")


@dataclass(frozen=True)
class Controller(Form):
    """A response y: a copy of the drive x, with -feedback (y - x) added outside any amplification."""

    feedback: Matrix
    impulses: bool
    """Whether impulses multiply y - x and leave the value of x alone. Otherwise they multiply x and y."""
    initial: tuple[Expr, ...]


@dataclass(frozen=True, kw_only=True)
class Dynamics(Form):
    """D^orders (x - neutral) = amplification(x) [linear x - behaviour(t, x) + terms + remainder + input]."""

    CHOICES = ("time",)
    RESTATED: ClassVar[tuple[str, ...]] = ("typed",)

    time: Time
    orders: tuple[Expr, ...]
    states: tuple[str, ...]
    initial: tuple[Expr, ...]
    """The start, and the history before it as a formula in t."""
    linear: Matrix
    terms: tuple[Term, ...] = ()
    input: tuple[Expr, ...]
    amplification: tuple[Expr, ...] = ()
    """Like `behaviour`, a formula for each state, in which x is that state."""
    behaviour: tuple[Expr, ...] = ()
    remainder: tuple[Expr, ...] = ()
    """All the rest, in t and the names of the states, of `delayed` and of `distributed`."""
    delayed: tuple[DelayedState, ...] = ()
    distributed: tuple[Distributed, ...] = ()
    neutral: tuple[Neutral, ...] = ()
    classes: tuple[FunctionClass, ...] = ()
    impulses: Impulses | None = None
    auxiliary: int = 0
    """How many of the last states are only links of a chain that stands for a higher order."""
    error: Matrix | None = None
    """Synchronization is about this matrix times the state."""
    region: tuple[Expr, ...] = ()
    """Conditions on the states, which all hold inside the region."""
    equilibrium: tuple[Expr, ...] = ()
    """`locally-stable` is about the equilibrium that is nearest to this point, where the links are 0."""
    lyapunov: Expr | None = None
    finite_time: FiniteTime | None = None
    typed: Combination | None = None
    """The right side as it was typed, if the parts above were recognised in it."""
    controller: Controller | None = None
    """No rule covers this. `Model.about` lowers it."""

    @staticmethod
    def as_typed(*, typed: Combination, **parts: Any) -> "Dynamics":
        """With nothing recognised yet."""
        size = typed.weights.shape[0]
        return Dynamics(typed=typed, linear=Matrix.zeros(size, size), input=(number(0),) * size, **parts)

    @property
    def size(self) -> int:
        return len(self.orders)

    @property
    def order(self) -> Expr | None:
        """The order, if all states share it."""
        return self.orders[0] if len(set(distinct(self.orders))) == 1 else None

    @property
    def is_autonomous(self) -> bool:
        return "t" not in self.names(ignoring=STARTS)

    @property
    def is_steady(self) -> bool:
        """Whether t enters the right side through the lags at most."""
        return "t" not in self.names(ignoring=(*STARTS, *LAGS))

    @property
    def has_delays(self) -> bool:
        return bool(any(term.read for term in self.terms) or self.delayed or self.distributed or self.neutral)

    @property
    def has_inner_integrals(self) -> bool:
        """Whether the remainder holds a distributed delay."""
        return any(past.name in entry.names for past in self.distributed for entry in self.remainder)

    @property
    def lags(self) -> list[Expr]:
        """Each once, where every read is at a lag."""
        found = [*(past.lag for past in self.delayed), *(term.lag for term in self.terms)]
        return [lag for lag in dict.fromkeys(found) if lag is not None]

    @functools.cached_property
    def written_out(self) -> "Dynamics":
        """The same dynamics with all of the right side in `remainder`, which suits small models only."""
        delayed, distributed = list(self.delayed), list(self.distributed)
        if self.typed is not None:
            rows = products(self.typed.weights, self.typed.atoms)
        else:
            states = [Name(state) for state in self.states]
            columns = [products(self.linear, states), self.input, self.remainder]
            columns.append([-own for own in each_at(self.behaviour, states)])
            for index, term in enumerate(each.with_signs(states) for each in self.terms):
                columns.append(products(term.weights, self._outputs(term, index, delayed, distributed)))
            rows = [total(list(row)) for row in zip(*filter(None, columns), strict=True)]
            if self.amplification:
                rows = list(map(scaled, each_at(self.amplification, states), rows))
        return dataclasses.replace(
            self,
            **dict.fromkeys(("terms", "amplification", "behaviour"), ()),  # type: ignore[arg-type]
            linear=Matrix.zeros(self.size, self.size),
            input=(number(0),) * self.size,
            remainder=tuple(rows),
            delayed=tuple(delayed),
            distributed=tuple(distributed),
            typed=Combination(Matrix.identity(self.size), tuple(rows)),
        )

    @property
    def field(self) -> tuple[Expr, ...]:
        """The right side as a formula for each state, in the names that `reads` explains."""
        return self.written_out.remainder

    @property
    def reads(self) -> tuple[DelayedState, ...]:
        return self.written_out.delayed

    @functools.cached_property
    def steady_remainder(self) -> tuple[Expr, ...]:
        """The remainder where the past equals the present."""
        if self.has_inner_integrals:
            raise InputError("a distributed delay is covered only as a term of its own")
        present = {past.name: Name(self.states[past.state]) for past in self.delayed}
        return tuple(substitute(entry, present) for entry in self.remainder)

    @functools.cached_property
    def bracket_at_zero(self) -> tuple[Expr, ...]:
        """The square bracket where the state, and its past, are 0."""
        return self._bracket_at_zero(self.size)

    def rests_at_zero(self, box: Mapping[str, Interval], whole: Collection[str] = ()) -> bool:
        """Whether the right side is proved to vanish at 0, for every value in `box`."""

        def vanish(entries: tuple[Expr, ...]) -> bool:
            return all(value_range(entry, box, whole) == ZERO for entry in distinct(entries))

        try:
            # The first row mostly settles it, and spares a large network its exact sums.
            return (self.size <= _FEW or vanish(self._first_at_zero)) and vanish(self.bracket_at_zero)
        except (Undefined, InputError):
            return False

    @functools.cached_property
    def _first_at_zero(self) -> tuple[Expr, ...]:
        return self._bracket_at_zero(1)

    def _bracket_at_zero(self, count: int) -> tuple[Expr, ...]:
        """Its first rows."""
        origin = dict.fromkeys(self.states if self.remainder else (), number(0))
        columns = [
            self.input[:count],
            map_shared(lambda behaviour: -_at_zero(behaviour), self.behaviour[:count]),
            [substitute(self.require_no_class(entry), origin) for entry in self.steady_remainder[:count]],
        ]
        for term in self.terms:
            outputs = map_shared(self.at_zero, term.activation)
            for output in (output for output in dict.fromkeys(distinct(outputs)) if not is_zero(output)):
                if isinstance(term.read, Kernel):
                    raise InputError("under a distributed delay the activation must be 0 at 0")
                weights = term.weights if count == self.size else term.weights.take(range(count))
                sums = weights.row_sums([j for j, other in enumerate(outputs) if other == output])
                columns.append([weight * output for weight in sums])
        return tuple(total(list(row)) for row in zip(*filter(None, columns), strict=True))

    def class_of(self, function: Expr) -> FunctionClass | None:
        """A class that holds the formula in x, if that is a member of one, applied to a*x + c."""
        found = next(
            (each for each in self.classes if OWN + each.name == getattr(function, "function", "")), None
        )
        if found is None or not isinstance(function, Call) or function.args[0] == Name("x"):
            return found
        parts = affine_parts(function.args[0], ("x",)) or {}
        factor, shift = parts.get(Name("x")), parts.get(ONE, number(0))
        is_real = all(node.function in ("+", "-", "*", "neg") for node in calls(shift))
        if not (isinstance(factor, Number) and is_real):
            return None
        return found.composed(factor.value, is_shifted=not is_zero(shift))

    def with_members(self, choice: str = MEMBERS[0]) -> "Dynamics":
        """With one function in the place of each class."""
        members = {OWN + each.name: each.member(choice) for each in self.classes}

        def choose(node: Call) -> Expr:
            member = members.get(node.function)
            return node if member is None else substitute(member, {"x": node.args[0]})

        return dataclasses.replace(self, classes=()).mapped(lambda formula: rewrite(formula, choose))

    def at_zero(self, function: Expr) -> Expr:
        """The value of a formula in x at 0."""
        if (found := self.class_of(function)) is None:
            self.require_no_class(function)
            return _at_zero(function)
        if found.at_zero is None:
            raise InputError(f"the class of {found.name} does not give `at_zero`")
        return found.at_zero

    def require_no_class(self, formula: Expr) -> Expr:
        if self.classes and any(node.function.startswith(OWN) for node in calls(formula)):
            raise InputError(f"a class is covered only as an activation, and not within {to_text(formula)}")
        return formula

    def _outputs(
        self, term: Term, index: int, delayed: list[DelayedState], distributed: list[Distributed]
    ) -> list[Expr]:
        """Names what the term reads, in one of the two lists."""
        now = [Name(state) for state in self.states]
        if isinstance(term.read, Kernel):
            outputs = enumerate(term.outputs(now))
            named = [Distributed(f"integral {index}, {j}", output, term.read) for j, output in outputs]
            distributed += named
            return [Name(each.name) for each in named]
        if term.lag is None:
            return term.outputs(now)
        past = [DelayedState(f"{state}, delay {index}", i, term.lag) for i, state in enumerate(self.states)]
        delayed += past
        return term.outputs([Name(each.name) for each in past])


def numbered(letter: str, count: int, taken: Collection[str]) -> tuple[str, ...]:
    """Names for states, such as x1 and x2, none of which is taken."""
    names = tuple(f"{letter}{i + 1}" for i in range(count))
    return names if set(taken).isdisjoint(names) else numbered(f"{letter}_", count, taken)


def each_at(functions: Sequence[Expr], arguments: Sequence[Expr]) -> list[Expr]:
    """Formulas in x, each at its own argument."""
    return [substitute(function, {"x": x}) for function, x in zip(functions, arguments, strict=False)]


@functools.lru_cache(maxsize=1024)
def _at_zero(function: Expr) -> Expr:
    value = substitute(function, {"x": number(0)})
    try:
        span = None if value.names else value_range(value, {})
    except Undefined:
        return value
    return number(span.lower) if span and span.is_point else value
