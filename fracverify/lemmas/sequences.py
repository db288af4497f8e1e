"""Sequences: a first stretch in exact numbers, and a law that carries it on for ever."""

import functools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import arb

from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import Interval
from fracverify.expressions.elementary import Undefined, trimmed
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, Number, call, calls, total
from fracverify.lemmas.enclosures import EXACT_STEPS, enclosure, is_total
from fracverify.lemmas.evaluation import Evaluation, When, greatest
from fracverify.lemmas.language import (
    INITIAL,
    MEM,
    PREV,
    LemmaStatement,
    T,
    Values,
    all_of,
    occurrences,
    replaced,
    uses,
)
from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.tactics import has_real_operands
from fracverify.lemmas.wording import as_typed
from fracverify.special.weights import lag_weights, mem, tail_weights

LONGEST_RUN = 1100
LONGEST_PLAIN_RUN = 20_000
"""For a law that looks back one step only, so that its cost does not grow with the square of the length."""
_PRECISION = 128
_ROWS = 4
_BRACKET, _BISECTIONS = (Fraction(-1000), Fraction(1000)), 40


@dataclass(frozen=True)
class Recurrence:
    """Each function's value at a step, as a formula in t and the past."""

    formulas: Mapping[str, Expr]
    impulse: bool = False
    root: Expr | None = None
    """In place of formulas, for a single function: it takes a value at which this is 0."""

    @functools.cached_property
    def reach(self) -> int:
        """The last step that is computed."""
        if self.root:
            return EXACT_STEPS
        return LONGEST_RUN if occurrences(self.formulas.values(), MEM) else LONGEST_PLAIN_RUN


class SequenceExample(Evaluation):
    """`values` holds x(k) under "x@k". Before the earliest of them a function is constant."""

    def __init__(
        self, statement: LemmaStatement, values: Values, last: int, law: Recurrence | None = None
    ) -> None:
        super().__init__(statement, values)
        self.last, self.law = last, law
        self.first = min((int(name.partition("@")[2]) for name in values if "@" in name), default=0)
        self._later: list[dict[str, Interval]] = []
        self._balls: dict[Expr, list[arb]] = {}
        self._weights: dict[Fraction, tuple[list[arb], list[arb]]] = {}

    def function(self, name: str, when: When) -> Interval:
        step = int(when.time)
        if step <= self.last:
            return Interval.point(self.values[f"{name}@{max(step, self.first)}"])
        if self.law is None or step > self.law.reach:
            raise Undefined
        while (reached := self.last + len(self._later)) < step:
            now = _at(reached + 1)
            values = {x: trimmed(self.value(rule, now)) for x, rule in self.law.formulas.items()}
            self._later.append({name: self._bracket(self.law.root, now)} if self.law.root else values)
        return self._later[step - self.last - 1][name]

    def _bracket(self, root: Expr, when: When) -> Interval:
        """Bisection, for as long as the signs are certain."""
        shell, past = _split(root)
        box = {name: self.value(node, when) for name, node in past.items()} | {
            T.name: Interval.point(when.time)
        }

        def sign(x: Fraction) -> int:
            span = enclosure(shell, box | {self.statement.functions[0]: Interval.point(x)}, discrete=True)
            return (span.lo > 0) - (span.hi < 0)

        low, high = _BRACKET
        if (rising := sign(high)) * sign(low) != -1:
            raise Undefined
        for _ in range(_BISECTIONS):
            # Off the middle, so as not to meet a rational root.
            middle = low + (high - low) * Fraction(33, 64)
            if not (side := sign(middle)):
                break
            low, high = (low, middle) if side == rising else (middle, high)
        return Interval(low, high)

    def slope(self, operand: Expr, order: Fraction, when: When) -> Interval:
        return self.value(operand, when) - self.memory(operand, order, when)

    def memory(self, operand: Expr, order: Fraction, when: When) -> Interval:
        step = int(when.time)
        if order == 1:
            return self.value(operand, _at(step - 1))
        if step <= EXACT_STEPS:
            past = [self.value(operand, _at(k)) for k in range(step)]
            # The weights are positive.
            return Interval(mem(order, [x.lower for x in past]), mem(order, [x.upper for x in past]))
        balls = self._balls.setdefault(operand, [])
        while len(balls) < step:
            value = self.value(operand, _at(len(balls)))
            with precision(_PRECISION):
                balls.append(to_ball(value))
        with precision(_PRECISION):
            if order not in self._weights or len(self._weights[order][0]) < step:
                ball = to_ball(order)
                self._weights[order] = tail_weights(ball, 2 * step), lag_weights(ball, 2 * step)
            tails, lags = self._weights[order]
            recent = map(operator.mul, lags[1:step], balls[step - 1 : 0 : -1])
            return to_interval(sum(recent, tails[step - 1] * balls[0]))

    def largest(self, operand: Expr, first: Fraction, when: When) -> Interval:
        if when.time - first > LONGEST_RUN:
            raise Undefined
        return greatest(self.value(operand, _at(k)) for k in range(int(first), int(when.time) + 1))

    def instant(self, step: int) -> When:
        """A step of the first stretch is an impulse if it can be nothing else."""
        if step > self.last:
            return When(Fraction(step), bool(self.law and self.law.impulse))
        return When(Fraction(step), step > 0 and not self.truth(self.statement.between, _at(step)))

    def is_admissible(self) -> bool:
        """Whether the assumptions hold up to the last given step."""
        statement = self.statement
        if not all(self.truth(statement.of_history, _at(k)) for k in range(self.first, 0)):
            return False
        instants = map(self.instant, range(1, self.last + 1))
        return self.starts_well() and all(
            self.truth(statement.hypotheses(impulse=when.impulse), when) for when in instants
        )

    def keeps_assumptions(self, work: Work) -> bool:
        """Proves by induction that under the law the assumptions hold at every later step."""
        if self.law is None:
            return False
        statement, law = self.statement.pinned(self.values), self.law
        starts: dict[Expr, Expr] = {
            call(INITIAL, Name(x)): Number(self.values[f"{x}@0"]) for x in statement.functions
        }
        statement = statement.changed(lambda item: replaced(item, starts))
        goal = [
            item for item in statement.hypotheses(impulse=law.impulse) if item not in statement.restrictions
        ]
        if not has_real_operands(statement, work, all_of(goal)):
            return False
        held = [item for item in statement.assume if statement.is_pointwise(item)]
        reasoner = Reasoner(replace(statement, assume=tuple(statement.of_history), between=(), at=()), work)
        reasoner.known = []
        given = [call(">", T, self.last), *(call("==", *pair) for pair in starts.items())]
        equations = [call("==", Name(x), rule) for x, rule in law.formulas.items()]
        if law.root:
            if not self._has_root(reasoner, law.root, given):
                return False
            given.append(call("==", law.root, 0))
        return any(
            reasoner.shows(all_of([*goal, *equations, *bounds]), given, equations, [*held, *bounds])
            for bounds in self._bounds()
        )

    def _has_root(self, reasoner: Reasoner, root: Expr, given: list[Expr]) -> bool:
        """By the intermediate value theorem, between minus and plus a large value."""
        (name,) = self.statement.functions
        shell, parts = _split(root)
        past = list(parts.values())
        if uses(shell, "sign", "floor") or not is_total(shell):
            return False
        numbers = (abs(arg.value) for node in calls(shell) for arg in node.args if isinstance(arg, Number))
        large = total([ONE, *(call("abs", node) for node in past)]) * 10 * (1 + sum(numbers))
        ends = [replaced(root, {**{node: node for node in past}, Name(name): end}) for end in (-large, large)]
        return reasoner.shows(call("<=", call("sign", ends[0]) * call("sign", ends[1]), 0), given)

    def _bounds(self) -> list[list[Expr]]:
        """Sets of bounds that the first stretch keeps, any one of which may carry the induction."""
        signs, lower, upper = [], [], []
        for name in self.statement.functions:
            x, seen = Name(name), [self.values[f"{name}@{k}"] for k in range(self.last + 1)]
            least, most = min(seen), max(seen)
            signs += [call(">" if least else ">=", x, 0)] if least >= 0 else []
            signs += [call("<" if most else "<=", x, 0)] if most <= 0 else []
            lower.append(call(">=", x, least))
            upper.append(call("<=", x, most))
        return [signs, lower + upper, signs + upper, signs + lower, []]

    def shown(self, failure: int) -> Counterexample:
        steps = range(self.first, failure + 1)
        kept: Sequence[int] = steps if failure <= 2 * _ROWS else [*steps[:_ROWS], failure - 1, failure]
        notes = [f"Before step {self.first} each function is constant."] if self.first else []
        if self.law and self.law.root:
            kind, equation = " is an impulse that" * self.law.impulse, as_typed(self.law.root, self.statement)
            notes.append(
                f"Each step after {self.last}{kind} takes a root of `{equation}`, which is proved to exist."
            )
        if self.law and self.law.formulas:
            rules = ", ".join(
                f"`{x} = {as_typed(rule, self.statement)}`" for x, rule in self.law.formulas.items()
            )
            kind = " is an impulse, with" if self.law.impulse else " has"
            notes.append(f"Each step after {self.last}{kind} {rules}, and is proved to meet the assumptions.")
        if any("mem(" in note for note in notes):
            notes.append("Here `mem(f)` is `f - D(f)`, the mix of the earlier values of `f`.")
        return self.counterexample([self.instant(step) for step in kept], notes)


def _split(root: Expr) -> tuple[Expr, dict[str, Expr]]:
    """The formula with a name for each part that looks at the past, and those parts."""
    past: dict[str, Expr] = {
        f"part {i}": node for i, node in enumerate(occurrences([root], MEM, PREV, INITIAL))
    }
    return replaced(root, {node: Name(name) for name, node in past.items()}), past


def _at(step: int) -> When:
    return When(Fraction(step))
