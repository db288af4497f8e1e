"""A few instants of an arbitrary solution, as a problem in finitely many real numbers."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from fracverify.expressions.printing import to_text
from fracverify.expressions.solver import EFFORT, Answer, solve
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, call, is_zero, number, total
from fracverify.lemmas.facts import Facts
from fracverify.lemmas.language import (
    DELAYED,
    INITIAL,
    LIMSUP,
    MEM,
    PREV,
    WINDOWS,
    D,
    E,
    F,
    LemmaStatement,
    T,
    all_of,
    any_of,
    applied,
)
from fracverify.lemmas.polynomials import coefficients


@dataclass(frozen=True)
class Instant:
    label: str
    time: Expr
    before: "Instant | None" = None
    """Where `prev` looks."""

    def value(self, function: str) -> Name:
        return Name(f"{function}@{self.label}")


START = Instant("0", number(0))
SOME = Instant("past", Name("t@past"))


class Instants:
    """`now` is the start, or else any instant after it. Every other instant is an earlier one."""

    def __init__(self, statement: LemmaStatement, *, start: bool = False) -> None:
        self.statement = statement
        before = Instant("prev", T - 1 if statement.discrete else T)
        self.now = START if start else Instant("now", T, before)
        self._earlier: dict[Instant, None] = {}
        self._windows: dict[tuple[Call, Instant], Instant] = {}
        self._slopes: dict[tuple[Expr, Expr], Name] = {}

    def at(self, expr: Expr, instant: Instant, slope: Callable[[Expr], Expr] | None = None) -> Expr:
        """The formula at one instant. `slope` says what stands for D(f); by default, unknown numbers do."""
        if not isinstance(expr, Call):
            if not self.statement.varies(expr):
                return expr
            if instant not in (self.now, *self._windows.values()):
                self._earlier[instant] = None
            return instant.time if expr == T else instant.value(*expr.names)
        function, args = expr.function, expr.args
        if function == D:
            return slope(args[0]) if slope else self._slope(*args)
        if function == LIMSUP:
            return Name(f"limsup {to_text(args[0])}")
        if function == MEM:
            return self.at(args[0] - call(D, *args), instant)
        if function == INITIAL or (function == PREV and instant.before):
            return self.at(args[0], instant.before if function == PREV and instant.before else START)
        if function in WINDOWS:
            # Delayed values with one lag are taken at one instant.
            key = Call(DELAYED, (ONE, args[1])) if function == DELAYED else expr
            label = f"window {len(self._windows)}"
            return self.at(args[0], self._windows.setdefault((key, instant), Instant(label, Name(label))))
        args = tuple(self.at(arg, instant, slope) for arg in args)
        if function in (E, F) and is_zero(args[1]):
            return args[0] * 0 + int(function == E)
        return applied(function, *args)

    def _slope(self, operand: Expr, order: Expr) -> Expr:
        """D is linear, and 0 on constants."""
        return total(
            [
                self.at(factor, self.now)
                * self._slopes.setdefault((part, order), Name(f"D {len(self._slopes)}"))
                for part, factor in coefficients(operand, self.statement.varies).items()
                if part != ONE
            ]
        )

    def answer(
        self, goal: Expr, given: Iterable[Expr], facts: Iterable[Expr], past: Sequence[Expr], patience: int
    ) -> Answer:
        """`unsat` if the goal holds where all that is given holds and no fact fails.

        Those three have been placed by `at`. The conditions in `past` hold at each earlier instant.
        """
        given, facts = list(given), list(facts)
        if self.statement.time and self.now != START:
            given.append(call(">=", T, 1) if self.statement.discrete else call(">", T, 0))
            self._earlier[START] = None
        for instant in [instant for instant in self._earlier if instant != self.now]:
            given += [
                self.at(condition, instant) for condition in past if self._says_more(condition, instant)
            ]
            given += self._order(instant)
        for (node, end), witness in list(self._windows.items()):
            facts += self._window(node, end, witness, past)
        facts += [*self._suprema(), *self._equal_lags()]
        for name in sorted(self.statement.whole):
            given += [any_of([call("<=", Name(name), k), call(">=", Name(name), k + 1)]) for k in (-1, 0, 1)]
        return solve(given, Facts(self.statement, facts), unless=goal, effort=EFFORT * patience)

    def _says_more(self, condition: Expr, instant: Instant) -> bool:
        return instant == START or self.statement.varies(condition)

    def _order(self, instant: Instant) -> list[Expr]:
        if instant == START:
            return []
        latest = self.now.time - int(self.statement.discrete)
        return [
            call(">=", instant.time, 0),
            call("<=", instant.time, latest),
            any_of([call(">", instant.time, 0), self._coincide(instant, START)]),
        ]

    def _coincide(self, one: Instant, other: Instant) -> Expr:
        pairs = [(one.value(name), other.value(name)) for name in self.statement.functions]
        return all_of(call("==", *pair) for pair in [(one.time, other.time), *pairs])

    def _first(self, node: Call, end: Instant) -> Expr:
        return end.time - self.at(node.args[1], end) if len(node.args) == 2 else number(0)

    def _window(self, node: Call, end: Instant, witness: Instant, past: Sequence[Expr]) -> list[Expr]:
        """A delayed value, or a sup, is the value at some instant, which may lie before time 0."""
        first, time = self._first(node, end), witness.time
        placed = [call(">=", time, first), call("<=", time, first if node.function == DELAYED else end.time)]
        cases = [
            [call("<", time, 0), *(self.at(item, witness) for item in self.statement.of_history)],
            [self._coincide(witness, end)],
        ]
        if end != START:
            varying = filter(self.statement.varies, past)
            cases.append([*self._order(witness), *(self.at(item, witness) for item in varying)])
        return [
            call("implies", call("<=", first, end.time), part)
            for part in (*placed, any_of(map(all_of, cases)))
        ]

    def _equal_lags(self) -> Iterator[Expr]:
        delayed = [
            (end, witness) for (node, end), witness in self._windows.items() if node.function == DELAYED
        ]
        for (end, one), (other_end, other) in itertools.combinations(delayed, 2):
            if end == other_end:
                yield call("implies", call("==", one.time, other.time), self._coincide(one, other))

    def _suprema(self) -> Iterator[Expr]:
        for (node, end), witness in list(self._windows.items()):
            for other in dict.fromkeys((self.now, START, *self._earlier, *self._windows.values())):
                if other != witness and node.function != DELAYED:
                    inside = [
                        call("<=", self._first(node, end), other.time),
                        call("<=", other.time, end.time),
                    ]
                    top = call("<=", self.at(node.args[0], other), self.at(node.args[0], witness))
                    yield call("implies", all_of(inside), top)
