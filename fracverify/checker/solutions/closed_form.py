"""A continuous solution of D x_i = c_i x_i + d_i, with its impulses, from Mittag-Leffler functions.

From a start b at time s it is b + (c b + d) h(t - s), where h solves D h = c h + 1 from 0, and rises.
A jump J that keeps the memory adds J + c J h(t - s).
"""

from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.equilibria.steady import Formulas
from fracverify.checker.rule import Rejected, demand
from fracverify.checker.solutions.problem import EnclosedProblem, State, fixed_times, jumped, named
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval, Unbounded
from fracverify.exact.matrices import is_diagonal
from fracverify.expressions.enclosure import apply, enclose
from fracverify.expressions.ranges import value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Expr
from fracverify.models.impulses import Impulses
from fracverify.special.enclosures import response_enclosure

MOST_IMPULSES = 50
_MOST_PIECES = 500
_FINEST = Fraction(1, 2**36)
_ONLY_AFFINE = "in continuous time a trajectory is enclosed only where each D x_i is c_i x_i + d_i"


@dataclass(frozen=True)
class _Response:
    start: Interval
    base: State
    speed: State


class ClosedForm:
    is_unique = True

    def __init__(self, problem: EnclosedProblem) -> None:
        demand(not problem.delayed and not any("t" in entry.names for entry in problem.field), _ONLY_AFFINE)
        self.problem, size = problem, len(problem.states)
        try:
            slopes = Formulas(problem.states, problem.field, {}).slopes([REAL_LINE] * size)
        except Unbounded:
            raise Rejected(_ONLY_AFFINE) from None
        demand(slopes.is_exact and is_diagonal(slopes.lo), _ONLY_AFFINE)
        self.rates = [Interval.point(to_fraction(rate)) for rate in slopes.lo.diagonal()]
        self.inputs = [value_range(entry, dict.fromkeys(problem.states, ZERO)) for entry in problem.field]

    def at(self, time: Fraction) -> State:
        """At an impulse, the state just before it."""
        impulses, responses = (
            self.problem.form.impulses,
            [self._started(ZERO, self.problem.history(Fraction(0)))],
        )
        listed = fixed_times(impulses) if impulses and impulses.surface is None else iter(())
        for number in range(1, MOST_IMPULSES + 2):
            surface = impulses.surface if impulses else None
            moment = (
                next(listed, None) if surface is None else self._meeting(surface, number, responses, time)
            )
            if impulses is None or moment is None or moment.lo >= time:
                return self._state(responses, Interval.point(time))
            demand(moment.hi < time, f"impulse {number} is too near that time")
            responses = self._after(impulses, number, moment, responses)
        raise Rejected(f"a trajectory is enclosed through at most {MOST_IMPULSES} impulses")

    def _started(self, start: Interval, state: State) -> _Response:
        return _Response(
            start, state, [c * x + d for c, x, d in zip(self.rates, state, self.inputs, strict=True)]
        )

    def _after(
        self, impulses: Impulses, number: int, moment: Interval, responses: list[_Response]
    ) -> list[_Response]:
        before = self._state(responses, moment)
        after = jumped(impulses, number, before)
        if impulses.memory == "restart":
            return [self._started(moment, after)]
        jump = [new - old for new, old in zip(after, before, strict=True)]
        return [*responses, _Response(moment, jump, [c * x for c, x in zip(self.rates, jump, strict=True)])]

    def _state(self, responses: list[_Response], times: Interval) -> State:
        state = [ZERO] * len(self.rates)
        for response in responses:
            ages = times - response.start
            for row, (order, rate) in enumerate(zip(self.problem.orders, self.rates, strict=True)):
                least, most = (
                    response_enclosure(order, -rate.lower, max(age, Fraction(0)))
                    for age in (ages.lower, ages.upper)
                )
                state[row] = apply(
                    "+", state[row] + response.base[row], response.speed[row] * least.hull(most)
                )
        return state

    def _meeting(
        self, surface: Expr, number: int, responses: list[_Response], until: Fraction
    ) -> Interval | None:
        """Holds the first time at which the solution reaches the surface. None if that is after `until`."""
        demand(all(is_continuous(surface, name) for name in surface.names - {"k"}), "a surface may jump")

        def lead(times: Interval) -> Interval:
            state = self._state(responses, times)
            return times - enclose(surface, {**named(state), "k": Interval.point(number)})

        last = responses[-1].start
        demand(lead(last).hi < 0, f"surface {number} is not proved to lie ahead")
        pending = [Interval(last.hi, until)]
        for _ in range(_MOST_PIECES):
            if not pending:
                return None
            piece = pending.pop()
            if lead(piece).hi < 0:
                continue
            if piece.radius > _FINEST:
                pending += [Interval(piece.middle, piece.hi), Interval(piece.lo, piece.middle)]
                continue
            for later in (piece.upper + _FINEST * 16**power for power in range(8)):
                if lead(Interval.point(later)).lo > 0:
                    return Interval(piece.lo, later)
            break
        raise Rejected(f"the time of impulse {number} could not be enclosed")
