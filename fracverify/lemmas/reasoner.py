"""Proves conditions at one instant, from the one fact about D: it is the present minus a mix of the past.

docs/rules/tactics.md shows why each step here is sound.
"""

import functools
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from fracverify.expressions.calculus import derivative
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.functions import PRIMITIVE
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, call, calls, number, total
from fracverify.lemmas.closed_forms import clock_facts
from fracverify.lemmas.convexity import is_curved, semidefinite
from fracverify.lemmas.enclosures import is_total
from fracverify.lemmas.instants import SOME, START, Instant, Instants
from fracverify.lemmas.language import (
    MEM,
    ML,
    PREV,
    SUP,
    WINDOWS,
    D,
    E,
    F,
    LemmaStatement,
    T,
    Values,
    all_of,
    any_of,
    is_real,
    occurrences,
    replaced,
    uses,
)
from fracverify.lemmas.logic import Gap, all_gaps, thresholds
from fracverify.lemmas.polynomials import coefficients, multiplied_out, same

SECONDS = 40.0

_JUMP = Instant("after", Name("t@jump"), Instant("before", Name("t@jump")))


class OutOfTime(BaseException):
    """The work on one lemma has taken as long as it may. Hypothesis would take an Exception for a find."""


@dataclass
class Work:
    """What the attempts on one lemma share."""

    share: float = 1
    """The part of `SECONDS` that it may take."""
    start: float = field(default_factory=time.monotonic)
    hints: list[Values] = field(default_factory=list)
    """Values at which a step of a proof failed. A counterexample is often near."""
    patience: int = 1
    """The factor on the effort of z3 and of subdivision."""
    horizon: int = 0
    cases: int = 0

    def go_on(self) -> None:
        if time.monotonic() > self.start + self.share * SECONDS:
            raise OutOfTime


class Reasoner:
    """All conditions are in the language of the lemma. `known` ones hold at every instant."""

    def __init__(self, statement: LemmaStatement, work: Work) -> None:
        self.statement, self.work = statement, work
        self.known = [item for item in statement.assume if statement.is_pointwise(item)]
        self._tangents: dict[tuple[Expr, Expr], list[Expr]] = {}

    def learn(self, invariant: Expr) -> None:
        self.known.append(invariant)
        self._tangents = {key: facts for key, facts in self._tangents.items() if facts}

    def at_start(self, goal: Expr, facts: Sequence[Expr] = ()) -> bool:
        instants = Instants(self.statement, start=True)
        here = functools.partial(instants.at, instant=START)
        given = dict.fromkeys([*self.known, *self.statement.hypotheses(start=True)])
        return self._status(instants, here(goal), map(here, given), map(here, facts)) == "unsat"

    def shows(
        self, goal: Expr, given: Sequence[Expr] = (), facts: Sequence[Expr] = (), past: Sequence[Expr] = ()
    ) -> bool:
        """Whether the goal holds at each instant after 0 where all that is given holds and no fact fails.

        The conditions in `past` may be taken to hold at every earlier instant.
        """
        present = [goal, *given, *facts]
        if any(uses(item, D, MEM) for item in present) or (self.statement.discrete and uses(goal, E)):
            facts = [*facts, *self._about_slopes(present, past)]
        facts = [*facts, *_at_thresholds(goal, self.known, self.statement.fixed)]
        given = list(dict.fromkeys([*self.known, *given]))
        # Facts about the memory are seldom needed, and can be what z3 fails on.
        for chosen in dict.fromkeys((tuple(facts), tuple(fact for fact in facts if not uses(fact, MEM)))):
            instants = Instants(self.statement)
            here = functools.partial(instants.at, instant=instants.now)
            status = self._status(instants, here(goal), map(here, given), map(here, chosen), past)
            if status != "unknown":
                break
        return status == "unsat"

    def two_point(self, gap: Gap, facts: Sequence[Expr] = (), given: Sequence[Expr] = ()) -> bool:
        """An inequality that is affine in its D-terms holds if it does between the present and each past."""
        terms = coefficients(gap.excess, lambda factor: uses(factor, D))
        slopes = [term for term in terms if term != ONE]
        if not slopes or not all(isinstance(term, Call) and term.function == D for term in slopes):
            return False
        if len({node.args[1] for node in occurrences([gap.excess], D)}) > 1:
            return False
        if not self._across(gap, facts, given, None, SOME):
            return False
        return self.statement.memory != "keep" or self._across(gap, facts, given, _JUMP.before, _JUMP)

    def _across(
        self, gap: Gap, facts: Sequence[Expr], given: Sequence[Expr], one: Instant | None, other: Instant
    ) -> bool:
        instants = Instants(self.statement)
        now = instants.now
        excess = instants.at(gap.excess, now, lambda f: instants.at(f, one or now) - instants.at(f, other))
        rest = number(0) if self.statement.discrete else instants.at(gap.excess, now, lambda f: number(0))
        # In differences, the present values drop out of a quadratic form.
        is_form = len(self.statement.functions) > 1 and not one and not uses(gap.excess, *PRIMITIVE)
        names = self.statement.functions if is_form else ()
        shift: dict[Expr, Expr] = {other.value(x): now.value(x) + Name(f"{x}@shift") for x in names}
        mixed = multiplied_out(replaced(excess - rest, shift))
        signs = [Gap(mixed, number(0), gap.strict)]
        if self.statement.continuous:
            signs = [signs[0].closed, Gap(rest, number(0), gap.strict)]
        needs = [sign.condition for sign in signs]
        if len(names) > 2 and not signs[0].strict:
            needs[0] = semidefinite(-mixed, [Name(f"{x}@shift") for x in names]) or needs[0]
        goal = all_of([is_real(excess), is_real(instants.at(gap.excess, now)), *needs])
        placed = [instants.at(item, now) for item in dict.fromkeys([*self.known, *given])]
        placed += [call("==", *pair) for pair in shift.items()]
        placed += [instants.at(item, other) for item in self.statement.at if one and not uses(item, *WINDOWS)]
        stated = [instants.at(item, now) for item in (*facts, *self._trends)]
        return self._status(instants, goal, placed, stated) == "unsat"

    def never_jumps_up(self, expr: Expr, past: Sequence[Expr], facts: Sequence[Expr] = ()) -> bool:
        """Under `keep`, D leaves out the jumps, so a mix of the past bounds it only if they go one way."""
        if self.statement.memory != "keep":
            return True
        given = self.statement.premises(impulse=True)
        return self.shows(call("<=", expr, call(PREV, expr)), given, facts, past)

    def _status(
        self,
        instants: Instants,
        goal: Expr,
        given: Iterable[Expr],
        facts: Iterable[Expr] = (),
        past: Sequence[Expr] = (),
    ) -> str:
        self.work.go_on()
        answer = instants.answer(goal, given, facts, [*self.known, *past], self.work.patience)
        if answer.status == "sat":
            self.work.hints.append(answer.values)
        return answer.status

    def _about_slopes(self, present: Sequence[Expr], past: Sequence[Expr]) -> list[Expr]:
        statement = self.statement
        bounds = [
            gap
            for gap in dict.fromkeys(all_gaps([*self.known, *past]))
            if statement.varies(gap.excess) and statement.is_operand(gap.excess)
        ]
        shapes = [node.args[0] for node in occurrences(present, D, MEM)]
        shapes += [side for gap in bounds for side in (gap.low, gap.high)]
        facts = list(self._trends)
        for order in dict.fromkeys(
            [*statement.orders, *(node.args[1] for node in occurrences(present, D, MEM))]
        ):
            facts += [fact for gap in bounds for fact in self._mixed(gap, order)]
            for shape in dict.fromkeys([*shapes, *self._parts(shapes)]):
                if (shape, order) not in self._tangents:
                    self._tangents[shape, order] = [*self._tangent(shape, order), *self._kink(shape, order)]
                facts += self._tangents[shape, order]
        for order, part in dict.fromkeys(
            (node.args[1], part)
            for node in occurrences([*present, *facts], D, MEM)
            for part in self._parts(node.args[:1])
        ):
            facts += clock_facts(part, order, statement)
            facts += _about_memory(part, order, statement) if statement.discrete else []
        return facts

    def _parts(self, shapes: Iterable[Expr]) -> list[Expr]:
        parts = (part for shape in shapes for part in coefficients(shape, self.statement.varies))
        return [part for part in dict.fromkeys(parts) if part != ONE]

    def _mixed(self, gap: Gap, order: Expr) -> Iterator[Expr]:
        """What follows from an inequality that held at every earlier instant."""
        excess = gap.excess
        slope = call(D, excess, order)
        if self.statement.discrete:
            yield Gap(excess, slope, gap.strict).condition
            powers = (node.args[1] for node in occurrences([excess], "^"))
            if uses(self.statement.claim, PREV) or any(map(self.statement.varies, powers)):
                yield call("<=", excess - order * call(PREV, excess), slope)
        elif self.statement.memory != "keep":
            yield call("implies", call(">=", excess, 0), call(">=", slope, 0))

    def _tangent(self, shape: Expr, order: Expr) -> Iterator[Expr]:
        """The chain rule as an inequality, in each direction in which the two-point tactic proves it."""
        statement = self.statement
        leaves: list[Expr] = [node for node in occurrences([shape], E, F) if node.args[1] == T]
        leaves += [Name(name) for name in statement.functions if name in shape.names]
        is_classical = order == ONE and statement.continuous
        leaves += [T] * (is_classical and T.name in replaced(shape, dict.fromkeys(leaves, ONE)).names)
        if not leaves or all(part in leaves for part in self._parts([shape])):
            return
        frozen: list[Expr] = [node for node in calls(shape) if not statement.varies(node)]
        hidden: dict[Expr, Expr] = {node: Name(f"part {i}") for i, node in enumerate(frozen + leaves)}
        shown = {name: node for node, name in hidden.items()}
        try:
            slopes = [replaced(derivative(replaced(shape, hidden), *hidden[x].names), shown) for x in leaves]
        except Undefined:
            return
        chain = total([slope * call(D, leaf, order) for slope, leaf in zip(slopes, leaves, strict=True)])
        whole = call(D, shape, order)
        if is_classical and self._is_differentiable(shape, leaves):
            yield call("==", whole, chain)
            return
        for sign, gap in ((1, Gap(whole, chain)), (-1, Gap(chain, whole))):
            by_slope = statement.memory != "keep" and leaves[0] in list(map(Name, statement.functions))
            if (by_slope and is_curved(statement, self.known, shape, min(leaves[0].names), sign)) or (
                self.two_point(gap, given=list(map(is_real, slopes)))
            ):
                yield gap.condition

    def _is_differentiable(self, shape: Expr, leaves: list[Expr]) -> bool:
        """It has no kink, and each function in it has a derivative, since the lemma speaks of that."""
        spoken = occurrences(self.statement.formulas, D)
        functions = [leaf for leaf in leaves if not leaf.names.isdisjoint(self.statement.functions)]
        kinks = occurrences([shape], "abs", "min", "max", "sign", "floor")
        return not any(map(self.statement.varies, kinks)) and all(
            call(D, leaf, 1) in spoken for leaf in functions if isinstance(leaf, Name)
        )

    def _kink(self, shape: Expr, order: Expr) -> Iterator[Expr]:
        """A clock that is cut off by max or min moves no faster than the clock."""
        is_clock = not self.statement.varies(replaced(shape, {T: ONE}))
        if isinstance(shape, Call) and shape.function in ("min", "max") and is_clock:
            for arg in filter(self.statement.varies, shape.args):
                whole, part = call(D, shape, order), call(D, arg, order)
                yield from (
                    gap.condition for gap in (Gap(whole, part), Gap(part, whole)) if self.two_point(gap)
                )

    @functools.cached_property
    def rising(self) -> list[Expr]:
        """Each function, or its negative, that is seen never to fall."""
        return [x for x in self._signed if any(map(self._is_assumed, self._signs_of_rising(x)))]

    @property
    def _signed(self) -> list[Expr]:
        return [x for name in self.statement.functions for x in (Name(name), -Name(name))]

    def _signs_of_rising(self, x: Expr) -> Iterator[Expr]:
        statement = self.statement
        assumed = statement.assume + statement.between
        if statement.discrete and any(uses(item, PREV) for item in assumed):
            yield call(">=", x, call(PREV, x))
        if statement.discrete or not statement.at:
            yield from [call(">=", call(D, x, 1), 0)] * (ONE in statement.orders)
            yield from [call(">=", x, call(SUP, x))] * (call(SUP, x) in occurrences(assumed, SUP))

    def _is_assumed(self, condition: Expr) -> bool:
        """Whether it follows at each instant after 0 from the assumptions, with no fact about D."""
        statement, instants = self.statement, Instants(self.statement)
        cases = any_of(all_of(statement.hypotheses(impulse=kind)) for kind in statement.kinds)
        given = [instants.at(cases, instants.now)]
        return self._status(instants, instants.at(condition, instants.now), given) == "unsat"

    @functools.cached_property
    def _trends(self) -> list[Expr]:
        """What follows if a function never falls, or if its D of one order is never negative."""
        statement, found = self.statement, []
        for x in self.rising:
            step = x - call(PREV, x) if statement.discrete else number(0)
            found += [call(">=", x, call(SUP, x)), call(">=", step, 0)]
            found += [call(">=", call(D, x, order), step) for order in statement.orders]
        for x, high in itertools.product(self._signed, statement.orders if statement.orders[1:] else ()):
            if self._is_assumed(call(">=", call(D, x, high), 0)):
                found += [
                    call("implies", call("<=", low, high), call(">=", call(D, x, low), 0))
                    for low in statement.orders
                ]
        return [*found, *_compositions(statement), *_cauchy_schwarz(statement)]


def _compositions(statement: LemmaStatement) -> Iterator[Expr]:
    """I^q I^p = I^(p + q), and I^q D^p = D^(p - q), where the lemma has a D of the resulting order."""
    for name, (integrand, order) in statement.integrands.items():
        for other in statement.orders:
            match integrand:
                case Name(inner) if inner in statement.integrands:
                    innermost, first = statement.integrands[inner]
                    if same(other, first + order):
                        yield call("==", call(D, Name(name), other), innermost)
                case Call(function, (f, first)) if function == D and same(other, first - order):
                    yield call("==", Name(name), call(D, f, other))


def _cauchy_schwarz(statement: LemmaStatement) -> Iterator[Expr]:
    """(I f g)^2 <= (I f^2) (I g^2), where the lemma has these integrals. One of them may be that of 1."""
    for order in dict.fromkeys(order for _, order in statement.integrands.values()):
        integrals: dict[Expr, Expr] = {ONE: call(F, 0, T, order)}
        for name, (integrand, own) in statement.integrands.items():
            if own == order and is_total(integrand) and not uses(integrand, D):
                integrals[integrand] = Name(name)
        squares = [each for each in integrals if each == ONE or _is_square(each)]
        for one, other in itertools.combinations(squares, 2):
            for mixed in integrals:
                if same(mixed * mixed, one * other):
                    yield call("<=", integrals[mixed] ** 2, integrals[one] * integrals[other])


def _is_square(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.function == "^" and expr.args[1] == number(2)


def _at_thresholds(goal: Expr, known: Sequence[Expr], fixed: Iterable[str]) -> Iterator[Expr]:
    """Plain truths that name each clock at each time that the goal names, so that it is enclosed there."""
    clocks = [
        node
        for node in occurrences([goal, *known], E, F, ML, "^", "exp")
        if node.names.difference(fixed) == {T.name}
    ]
    for moment, clock in itertools.product(thresholds(goal, T), dict.fromkeys(clocks)):
        yield call(">=", call("abs", replaced(clock, {T: moment})), 0)


def _about_memory(part: Expr, order: Expr, statement: LemmaStatement) -> list[Expr]:
    """At step 1 the memory is the start, and a mean square is at least the square of the mean."""
    memory = call(MEM, part, order)
    if order == ONE:
        return [call("==", memory, call(PREV, part))]
    facts = [call("implies", call("==", T, 1), call("==", memory, statement.initial(part)))]
    roots = [x for x in map(Name, statement.functions) if part == x**2]
    return facts + [call(">=", memory, call(MEM, x, order) ** 2) for x in roots]
