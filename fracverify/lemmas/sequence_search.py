"""Looks for counterexamples to discrete lemmas and plain inequalities."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction

from fracverify.exact.intervals import Unbounded
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.summands import ONE
from fracverify.lemmas.evaluation import BEGINNING, Evaluation, When
from fracverify.lemmas.language import ALPHA, LemmaStatement, Values
from fracverify.lemmas.logic import opposite
from fracverify.lemmas.reasoner import Work
from fracverify.lemmas.recurrences import recurrences
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.sequences import LONGEST_PLAIN_RUN, LONGEST_RUN, SequenceExample
from fracverify.lemmas.starting_values import ORDERS, default, short_solution, starting_values, telling_times
from fracverify.lemmas.unrolling import Unrolled

_SHORT_RUNS, _LONG_RUNS = 40, 8
_PROVED_LAWS = 4
_SHORT_PROBES = (1, 2, 3, 4, 6, 8, 12, 16)
_LONG_PROBES = (32, 64, 128, 256, 512, LONGEST_RUN)


def confirmed(statement: LemmaStatement, work: Work, values: Values, last: int) -> Counterexample | None:
    """The counterexample, if the claim fails at the last step and the sequence can go on for ever."""
    work.cases += 1
    work.horizon = max(work.horizon, last)
    if not fails_at_last(statement, values, last):
        return None
    if statement.time is None:
        return Evaluation(statement, values).counterexample([BEGINNING])
    for run in itertools.islice(_runs(statement, values, last, statement.kinds), _PROVED_LAWS):
        if run.keeps_assumptions(work):
            return run.shown(last)
    return None


def fails_at_last(statement: LemmaStatement, values: Values, last: int) -> bool:
    steps = SequenceExample(statement, values, last)
    return steps.is_admissible() and steps.breaks_claim(When(Fraction(last)))


def _runs(
    statement: LemmaStatement, values: Values, last: int, kinds: Sequence[bool]
) -> Iterator[SequenceExample]:
    """The sequence under each law whose first steps are not seen to break the assumptions."""
    for law in recurrences(statement, values, kinds):
        run = SequenceExample(statement, values, last, law)
        hypotheses = statement.hypotheses(impulse=law.impulse)
        if all(run.truth(hypotheses, When(Fraction(last + k))) is not False for k in (1, 2, 3)):
            yield run


def by_solver(statement: LemmaStatement, work: Work, horizons: range) -> Counterexample | None:
    """z3 on the first steps: at the order 1/2, and then at any order."""
    wholes: list[Values] = [{}]
    if statement.integers and statement.time:
        drawn = (
            tuple((name, s[name]) for name in sorted(statement.integers))
            for s in starting_values(statement, work)
        )
        wholes = [dict(pairs) for pairs in sorted(set(drawn))[:3]]
    orders = [{ALPHA.name: Fraction(1)}] if statement.order == ONE else [{ALPHA.name: ORDERS[0]}, {}]
    for order, last, whole in itertools.product(orders, horizons, wholes):
        fixed = {**order, **whole}
        unrolled = Unrolled(statement.pinned(fixed))
        with contextlib.suppress(Undefined):
            failure = unrolled.at(opposite(unrolled.statement.claim), last)
            solution = short_solution(statement, [failure, *unrolled.assumptions(last)], work)
            work.horizon = max(work.horizon, last)
            if solution is not None:
                values = completed(statement, {**solution, **fixed}, unrolled.first, last)
                if found := confirmed(statement, work, values, last):
                    return found
    return None


def completed(statement: LemmaStatement, values: Values, first: int, last: int) -> Values:
    names = [*statement.constants, *(f"{x}@{k}" for x in statement.functions for k in range(first, last + 1))]
    return {name: values.get(name, default(name)) for name in names}


def by_simple_numbers(statement: LemmaStatement, work: Work) -> Counterexample | None:
    """A plain inequality at simple numbers, and where a proof of it failed."""
    return next(
        filter(None, (confirmed(statement, work, s, 0) for s in starting_values(statement, work))), None
    )


def by_laws(statement: LemmaStatement, work: Work, *, long: bool) -> Counterexample | None:
    """Runs from time 0 under each law, with the claim tested at steps that lie ever further apart."""
    probes = set(_SHORT_PROBES)
    if long:
        late = (int(t) for t in telling_times(statement, work) if 1 <= t <= LONGEST_PLAIN_RUN)
        probes |= {*_LONG_PROBES, *late}
    known = starting_values(statement, work)
    if long:
        # Late failures depend most on the order.
        known = list({values[ALPHA.name]: values for values in reversed(known)}.values())
        known.sort(key=lambda values: (*ORDERS, values[ALPHA.name]).index(values[ALPHA.name]))
    runs = (
        run
        for values, impulse in itertools.product(known, statement.kinds)
        for run in itertools.islice(_runs(statement, values, 0, [impulse]), 2 // len(statement.kinds))
    )
    refusals = 0
    for run in itertools.islice(runs, _LONG_RUNS if long else _SHORT_RUNS):
        work.cases += 1
        with contextlib.suppress(Unbounded):
            failure = _first_failure(run, sorted(probes), work)
            if failure and run.keeps_assumptions(work):
                return run.shown(failure)
            refusals += bool(failure)
        if refusals == _PROVED_LAWS:
            break
    return None


def _first_failure(run: SequenceExample, probes: list[int], work: Work) -> int | None:
    good = 0
    for bad in probes:
        work.go_on()
        if run.law and run.statement.functions and bad > run.law.reach:
            break
        work.horizon = max(work.horizon, bad)
        if run.breaks_claim(When(Fraction(bad))):
            while bad - good > 1:
                middle = (good + bad) // 2
                good, bad = (good, middle) if run.breaks_claim(When(Fraction(middle))) else (middle, bad)
            return bad
        good = bad
    return None
