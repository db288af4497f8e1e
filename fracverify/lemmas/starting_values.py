"""Guesses at the constants and the starting values, each checked against the assumptions at time 0."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeVar

from fracverify.exact.numbers import bits
from fracverify.expressions.solver import solve
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, Number, call, calls
from fracverify.lemmas.evaluation import Evaluation
from fracverify.lemmas.facts import Facts
from fracverify.lemmas.instants import START, Instants
from fracverify.lemmas.language import ALPHA, LemmaStatement, T, Values, all_of, start_of
from fracverify.lemmas.logic import all_gaps, thresholds
from fracverify.lemmas.reasoner import Work

NUMBERS = tuple(map(Fraction, ("1", "0", "-1", "1/2", "2", "-1/2", "-2", "1/10", "3", "10", "-10", "1/100")))
ORDERS = tuple(map(Fraction, ("1/2", "9/10", "1/10", "99/100", "1/100")))
MOST_SETTINGS = 48
_DRAWS = 300
_RETRIES = 8
_SHORT_BITS = 5

Item = TypeVar("Item")


def pick(options: Sequence[Item], chance: random.Random) -> Item:
    """The earlier options are the simpler and the likelier ones."""
    return options[int(len(options) * chance.random() ** 2)]


def unknowns(statement: LemmaStatement) -> list[str]:
    return [*statement.constants, *map(start_of, statement.functions)]


def default(name: str) -> Fraction:
    return ORDERS[0] if name == ALPHA.name else NUMBERS[0]


def starting_values(statement: LemmaStatement, work: Work) -> list[Values]:
    """First those near the failures of proofs, then simple numbers, then z3's if those are too few."""
    names, chance = unknowns(statement), random.Random(0)
    found: dict[tuple[Fraction, ...], Values] = {}

    def keep(values: Values) -> bool:
        full = {name: values.get(name, default(name)) for name in names}
        full |= dict.fromkeys(map(start_of, statement.integrals), Fraction(0))
        if tuple(full.values()) not in found and Evaluation(statement, full).starts_well():
            found[tuple(full.values())] = full
        return tuple(full.values()) in found

    orders = (Fraction(1),) if statement.order == ONE else ORDERS
    keep({ALPHA.name: orders[0]})
    instants = Instants(statement, start=True)
    given = [instants.at(item, START) for item in statement.hypotheses(start=True)]
    # A bound that the lemma puts on a constant or a start is its worst case, as a rule.
    sides = [pair for gap in all_gaps(given) for pair in ((gap.low, gap.high), (gap.high, gap.low))]
    ends = {
        x.name: end.value for x, end in sides if isinstance(x, Name) and isinstance(end, Number) and end.value
    }
    keep(ends)
    for hint in work.hints[:4] + work.hints[-4:]:
        for rough in roundings(hint):
            keep(rough | {ALPHA.name: orders[0]})
            keep(rough)
    for _ in range(_DRAWS):
        if len(found) < MOST_SETTINGS:
            keep({name: pick(orders if name == ALPHA.name else NUMBERS, chance) for name in names})
    for _ in range(_RETRIES if len(found) < _RETRIES else 0):
        wishes = [
            call("==", Name(name), pick(NUMBERS, chance)) for name in names[1:] if chance.random() < 0.3
        ]
        if values := short_solution(statement, given + wishes, work):
            keep(values)
    return list(found.values())


def plainest(statement: LemmaStatement, work: Work) -> Iterator[Values]:
    """Starting values with as many numbers near 1 as the assumptions allow, and then the others."""
    known, seen = starting_values(statement, work), []
    for values in itertools.chain((_plainer(statement, values) for values in known[:_RETRIES]), known):
        if values not in seen:
            seen.append(values)
            yield values


def _plainer(statement: LemmaStatement, values: Values) -> Values:
    for name in [*values] * 2:
        sign = -1 if values[name] < 0 and name in statement.constants else 1
        options = ORDERS[:1] if name == ALPHA.name else (Fraction(1), Fraction(2), Fraction(1, 2))
        tried = ({**values, name: sign * option} for option in options)
        values = next((other for other in tried if Evaluation(statement, other).starts_well()), values)
    return values


def roundings(values: Values) -> list[dict[str, Fraction]]:
    short = {name: value.limit_denominator(16) for name, value in values.items()}
    return [short, dict(values)]


def short_solution(statement: LemmaStatement, conditions: list[Expr], work: Work) -> Values | None:
    """z3's solution, with long or irrational numbers moved to short ones while it stays a solution."""
    work.go_on()
    theory = Facts(statement)
    answer = solve(conditions, theory)
    if answer.status != "sat":
        return None
    values, retries = answer.values, _RETRIES
    for name in sorted(values, key=lambda name: name not in statement.constants):
        for rough in _shorter(values[name], whole=name in statement.integers):
            if retries:
                retries -= 1
                wish = call("==", Name(name), rough)
                answer = solve([*conditions, wish], theory)
                if answer.status == "sat":
                    values, conditions = answer.values, [*conditions, wish]
                    break
    return values


def _shorter(value: Fraction, *, whole: bool) -> list[Fraction]:
    if whole:
        return [] if value.denominator == 1 else [Fraction(math.ceil(value)), Fraction(math.floor(value))]
    options = dict.fromkeys(value.limit_denominator(limit) for limit in (4, 1000))
    return [option for option in options if option != value] if bits(value) > _SHORT_BITS else []


def telling_times(statement: LemmaStatement, work: Work) -> Iterator[Fraction]:
    """Times at which a late failure is likely: those of failed proofs, and the numbers in the lemma."""
    hinted = (hint[T.name] for hint in work.hints[:4] + work.hints[-4:] if T.name in hint)
    parts = (arg for node in calls(all_of(statement.formulas)) for arg in node.args)
    written = (part.value for part in parts if isinstance(part, Number) and part.value > 2)
    named = [each.value for each in thresholds(statement.claim, T)]
    for time in dict.fromkeys(itertools.chain(hinted, named[:4], itertools.islice(written, 4))):
        if time > 0:
            yield from (time, time + 1)
