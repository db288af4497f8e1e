"""Looks for counterexamples that have no closed form. The tactics prove that one meets the assumptions."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.intervals import Unbounded
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.tree import Expr, Name, call, number
from fracverify.lemmas.definitions import without_definitions
from fracverify.lemmas.enclosures import is_total
from fracverify.lemmas.evaluation import BEGINNING, When
from fracverify.lemmas.invariants import invariant_tactic
from fracverify.lemmas.language import (
    INITIAL,
    LIMSUP,
    D,
    E,
    LemmaStatement,
    T,
    Values,
    all_of,
    at_present,
    occurrences,
    start_of,
    uses,
)
from fracverify.lemmas.limits import limit_tactic
from fracverify.lemmas.logic import conjuncts, opposite
from fracverify.lemmas.polynomials import coefficients
from fracverify.lemmas.pulses import PulseTrain
from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.starting_values import plainest
from fracverify.lemmas.systems import EqualityCase
from fracverify.lemmas.tactics import at_each_instant, has_real_operands, over_time
from fracverify.lemmas.volterra import HISTORY_RAMP, EnclosedSolution
from fracverify.lemmas.wording import as_typed

QUICK, FURTHER = slice(3), slice(3, 16)
_CELLS = 32
_HORIZONS = tuple(map(Fraction, ("1", "8", "1/16")))
_LATE_TIMES = tuple(Fraction(10) ** k for k in (1, 3, 12))
_PULSES = (3, 20, 60)
_MOST_REFUSALS = 4
_SLIGHT = Fraction(1, 1000)
_PROVED = "The functions are proved to exist and to meet the assumptions at every time."
_SHAPES = {
    "continuous": "`exp(-t)`, plus `sin(pi*t)^2` on the times [2, 3], [4, 5], [8, 9], [16, 17], ...",
    "discrete": "`exp(-t)`, plus 1 at the steps 2, 4, 8, ...",
}

Moment = tuple[Fraction, list[Expr]]
"""A time, and what holds then."""


def by_equations(statement: LemmaStatement, work: Work, chosen: slice) -> Counterexample | None:
    """Solutions of the assumptions' case of equality, and pulses. None of them has an impulse."""
    return without_definitions(statement, lambda shorter: _found(shorter, work, chosen), functions=True)


def _found(statement: LemmaStatement, work: Work, chosen: slice) -> Counterexample | None:
    free = replace(statement, assume=statement.assume + statement.between, between=(), at=(), memory=None)
    early = replace(free, assume=tuple(item for item in free.assume if not uses(item, LIMSUP)))
    known = list(itertools.islice(plainest(early, work), chosen.start, chosen.stop)) if free.functions else []
    search = _Search(free, work)
    for values in known:
        pinned = free.pinned(values)
        starts = {x: values[start_of(x)] for x in free.functions}
        cases = _cases(pinned, starts)
        finds = itertools.chain(
            (search.enclosed(values, case) for case in cases if free.continuous),
            (search.late(values, case) for case in cases[:2] if chosen == QUICK),
            (search.pulsed(values, train) for train in _trains(pinned, starts) if chosen == QUICK),
        )
        with contextlib.suppress(Undefined, Unbounded):
            if found := next(filter(None, finds), None):
                return found
        if search.refusals > _MOST_REFUSALS:
            break
    return None


def _trains(statement: LemmaStatement, starts: Values) -> list[PulseTrain]:
    heights = dict.fromkeys([Fraction(1, 1000), *(start for start in starts.values() if start > 0)])
    return [PulseTrain.of(statement, starts, height) for height in heights]


def _cases(statement: LemmaStatement, starts: Values) -> list[EqualityCase]:
    found: list[EqualityCase] = []
    for last, fading in ((False, False), (True, False), (False, True)):
        case = EqualityCase.of(statement, starts, last=last, fading=fading)
        found += [case] if case and case not in found else []
    for case in found[:1] if statement.lags and statement.continuous else ():
        found += [replace(case, levels={**case.starts, x: 4 * case.starts[x] + 1}) for x in case.starts]
    return found


class _Search:
    def __init__(self, statement: LemmaStatement, work: Work) -> None:
        self.statement, self.work, self.refusals = statement, work, 0

    def enclosed(self, values: Values, case: EqualityCase) -> Counterexample | None:
        """The claim fails on an enclosure of the solution."""
        for horizon in _HORIZONS if self.statement.varies(self.statement.claim) else ():
            self.work.cases += 1
            solution = EnclosedSolution(self.statement, values, case, horizon / _CELLS)
            with contextlib.suppress(Undefined, Unbounded):
                if failure := self._failure(solution):
                    if self._known(case) is None:
                        return None
                    return solution.counterexample([BEGINNING, failure], _notes(case))
        return None

    def _failure(self, solution: EnclosedSolution) -> When | None:
        if solution.truth(self.statement.hypotheses(start=True), BEGINNING) is False:
            return None
        for cell in range(1, _CELLS + 1):
            self.work.go_on()
            when = solution.advance()
            if cell % 4 == 0:
                if solution.truth(self.statement.hypotheses(), when) is False:
                    return None
                if solution.breaks_claim(when):
                    return when
        return None

    def late(self, values: Values, case: EqualityCase) -> Counterexample | None:
        """Bounds on the solution that hold for ever contradict the claim."""
        self.work.cases += 1
        if reasoner := self._known(case):
            moments: list[Moment] = [(time, []) for time in _LATE_TIMES]
            return self._denied(values, reasoner, moments, case.starts, _notes(case))
        return None

    def pulsed(self, values: Values, train: PulseTrain) -> Counterexample | None:
        with contextlib.suppress(Undefined, Unbounded):
            reasoner = Reasoner(train.specification(), self.work)
            self.work.cases += 1
            if _keeps(reasoner, train.statement):
                notes = [f"`{x} = {train.height}*P`" for x in train.pulsing]
                for x, bound in train.solved.items():
                    equation = call("==", call(D, bound.operand, bound.order), bound.rate)
                    if x not in train.statement.integrals:
                        notes.append(f"`{x}` is such that `{as_typed(equation, train.statement)}`")
                words = f"{', and '.join(notes)}. Here P is {_SHAPES[self.statement.time or '']}"
                moments = list(map(train.peak, _PULSES))
                return self._denied(values, reasoner, moments, train.starts, [words, _PROVED])
        return None

    def _known(self, case: EqualityCase) -> Reasoner | None:
        """All that is proved of the solution, if it exists and meets the assumptions."""
        if reasoner := case.proved(self.work):
            for guess in _guesses(case):
                if invariant_tactic(reasoner, guess):
                    reasoner.learn(guess)
            if _keeps(reasoner, case.statement):
                return reasoner
        self.refusals += 1
        return None

    def _denied(
        self, values: Values, reasoner: Reasoner, moments: Sequence[Moment], starts: Values, notes: list[str]
    ) -> Counterexample | None:
        """The counterexample, if a part of the claim is proved to fail, at a late time or in the limit."""
        statement = self.statement
        for part, pinned in zip(conjuncts(statement.claim), conjuncts(reasoner.statement.claim), strict=True):
            denial, time = opposite(pinned), None
            if uses(part, LIMSUP):
                if not limit_tactic(reasoner, denial):
                    continue
            else:
                time = next((moment[0] for moment in moments if _shows_at(reasoner, denial, moment)), None)
                if time is None:
                    continue
            used = all_of(statement.formulas[2:]).names
            constants = {name: values[name] for name in statement.constants if name in used}
            row = ("0", *map(str, starts.values()))
            return Counterexample(
                constants, time, as_typed(part, statement), ("t", *starts), (row,), tuple(notes)
            )
        return None


def _guesses(case: EqualityCase) -> Iterator[Expr]:
    """Signs, bounds by the start, and the decay by the linear part alone."""
    signs = {x: 1 if start >= 0 else -1 for x, start in case.starts.items()}
    yield all_of(call(">=", Name(x) * sign, 0) for x, sign in signs.items())
    for name, start in case.starts.items():
        x = Name(name)
        yield from [call(">" if start > 0 else "<", x, 0)] * (start != 0)
        yield from (
            call("<=", x, max(start, case.levels[name])),
            call(">=", x, min(start, case.levels[name])),
        )
        yield from [call(">=", x / start, _SLIGHT)] * bool(start and uses(case.statement.claim, LIMSUP))
        rate = coefficients(case.fields[name], case.statement.varies).get(x)
        if rate and start > 0:
            yield call(">=", x, call(E, rate, T, case.orders[name]) * start)


def _is_spoken_of(reasoner: Reasoner, condition: Expr) -> bool:
    """Whether each D in it is sure to exist: that of a polynomial in functions whose own D is given."""
    statement = reasoner.statement
    given = occurrences(statement.assume, D)
    for node in occurrences([condition], D):
        parts = coefficients(node.args[0], statement.varies)
        names = node.args[0].names.intersection(statement.functions)
        is_smooth = all(map(is_total, parts)) and not uses(node.args[0], "abs", "min", "max", "sqrt")
        if node not in given and not (
            is_smooth and all(call(D, Name(x), node.args[1]) in given for x in names)
        ):
            return False
    return has_real_operands(
        replace(statement, assume=(*statement.assume, *reasoner.known)), reasoner.work, condition
    )


def _keeps(reasoner: Reasoner, statement: LemmaStatement) -> bool:
    """Proves the lemma's assumptions, before time 0, at it and after it, from what the reasoner knows."""
    example = reasoner.statement
    if not _is_spoken_of(reasoner, all_of(statement.formulas)):
        return False
    past = Reasoner(replace(example, assume=tuple(example.of_history)), reasoner.work)
    bound = list(filter(statement.varies, statement.of_history))
    if statement.lags and not past.shows(all_of(bound)):
        return False
    for item in statement.assume:
        if uses(item, LIMSUP):
            is_kept = limit_tactic(reasoner, item)
        else:
            is_kept = (item not in statement.hypotheses(start=True) or reasoner.at_start(item)) and (
                at_each_instant(reasoner, item) or over_time(reasoner, item) is not None
            )
        if not is_kept:
            return False
    return True


def _shows_at(reasoner: Reasoner, goal: Expr, moment: Moment) -> bool:
    time: dict[Expr, Expr] = {T: number(moment[0])}
    try:
        goal, *known = (at_present(item, time) for item in (goal, *reasoner.known))
    except InputError:
        # Such as 2^t, which is too long a number.
        return False
    return reasoner.shows(
        goal, [*reasoner.statement.hypotheses(), call("==", T, moment[0]), *moment[1], *known]
    )


def _notes(case: EqualityCase) -> list[str]:
    equations = [item for item in case.equations() if not uses(item, INITIAL)]
    notes = [f"The functions solve {', '.join(f'`{as_typed(item, case.statement)}`' for item in equations)}."]
    ramps = [f"`{x}` is {level}" for x, level in case.levels.items() if level != case.starts[x]]
    if ramps:
        notes.append(f"Until t = -{HISTORY_RAMP}, {' and '.join(ramps)}. Then it goes straight to its start.")
    elif case.statement.lags:
        notes.append("Before time 0 they are constant.")
    return [*notes, _PROVED]
