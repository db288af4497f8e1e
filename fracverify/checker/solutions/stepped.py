"""A discrete solution, one implicit step at a time. Each step is a zero that Krawczyk's test encloses."""

import contextlib
from collections.abc import Sequence
from fractions import Fraction

from fracverify.checker.equilibria.points import Point
from fracverify.checker.equilibria.steady import Formulas
from fracverify.checker.equilibria.zeros import preconditioned, require_zero
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.checker.solutions.problem import EnclosedProblem, State, fixed_times, jumped
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import REAL_LINE, Interval, Unbounded
from fracverify.exact.matrices import Bounds, minus_identity
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.special.weights import mem

MOST_STEPS = 1000
_RADII = (Fraction(1, 10**9), Fraction(1, 10**6), Fraction(1, 10**3))


class Stepped:
    """`guesses` holds an untrusted state for each step from 0."""

    def __init__(self, problem: EnclosedProblem, guesses: Sequence[Sequence[Fraction]]) -> None:
        self.problem, self.guesses, self.past = problem, guesses, [problem.history(Fraction(0))]
        self.is_unique = True
        """Whether each step so far is proved to have no other solution."""
        impulses = problem.form.impulses
        self._impulses = enumerate(fixed_times(impulses) if impulses else (), 1)
        self._next_impulse = next(self._impulses, None)

    def at(self, time: Fraction) -> State:
        demand(
            time.denominator == 1 and 0 <= time <= MOST_STEPS, f"the time must be a step up to {MOST_STEPS}"
        )
        while len(self.past) <= time:
            step, impulses = len(self.past), self.problem.form.impulses
            if impulses and self._next_impulse and step in self._next_impulse[1]:
                self.past.append(jumped(impulses, self._next_impulse[0], self.past[-1]))
                self._next_impulse = next(self._impulses, None)
            else:
                self.past.append(self._solved(step))
        return self.past[int(time)]

    def _solved(self, step: int) -> State:
        """The zero of F(x) - x + mem x."""
        problem, now = self.problem, {"t": Interval.point(step)}
        known = {
            one.name: self._earlier(step, value_range(one.lag, now))[one.state] for one in problem.delayed
        }
        field = Formulas(problem.states, problem.field, now | known)
        centre = tuple(self.guesses[step])
        middle = Point(centre, Fraction(0)).middle
        residual = field.values(middle) - Bounds.of(middle) + self._memory()
        self.is_unique = self.is_unique and _is_one_to_one(field)
        for share in _RADII:
            near = Point(centre, share * (1 + max(map(abs, centre))))
            with contextlib.suppress(Rejected):
                slopes = minus_identity(field.slopes(near.box))
                return Point(centre, require_zero(residual, slopes, near.radius, Ledger())).box
        raise Rejected(f"step {step} could not be enclosed")

    def _earlier(self, step: int, lag: Interval) -> State:
        demand(
            lag.is_point and lag.lo >= 1 and lag.lower.denominator == 1, "a lag is not a whole number above 0"
        )
        moment = step - lag.lower
        return self.past[int(moment)] if moment >= 0 else self.problem.history(moment)

    def _memory(self) -> Bounds:
        with precision(128):
            return Bounds.of(
                to_interval(mem(to_ball(order), [to_ball(state[row]) for state in self.past]))
                for row, order in enumerate(self.problem.orders)
            )


def _is_one_to_one(field: Formulas) -> bool:
    try:
        return preconditioned(minus_identity(field.slopes([REAL_LINE] * len(field.states))))[1] < 1
    except (Rejected, Undefined, Unbounded):
        return False
