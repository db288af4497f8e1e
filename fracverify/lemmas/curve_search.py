"""Looks for counterexamples in continuous time, among ramps and solutions of linear equations."""

import contextlib
import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from fracverify.exact.intervals import Interval, Unbounded
from fracverify.expressions.calculus import derivative
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, Number, call, number
from fracverify.lemmas.curves import CurveExample
from fracverify.lemmas.enclosures import enclosure
from fracverify.lemmas.evaluation import BEGINNING, When
from fracverify.lemmas.language import (
    ALPHA,
    INITIAL,
    PREV,
    WINDOWS,
    D,
    LemmaStatement,
    T,
    Values,
    occurrences,
    replaced,
    start_of,
    uses,
)
from fracverify.lemmas.logic import clauses, gaps, relations
from fracverify.lemmas.paths import Equation, LinearPiece, PiecewisePath, ramp
from fracverify.lemmas.reasoner import Work
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.starting_values import (
    NUMBERS,
    default,
    pick,
    roundings,
    starting_values,
    telling_times,
)

_KNOT_TIMES = tuple(map(Fraction, ("1", "1/16", "16", "1/1000000")))
_DELAYS = tuple(map(Fraction, ("1", "1/64", "100", "1e12", "1e-12")))
_GAINS = tuple(map(Fraction, ("1", "9/10", "-9/10", "1/2", "-1", "0", "2")))
_LEVELS = (Fraction(1), Fraction(2))
_TIGHT_CASES = 12
_MOST_PROOFS = 10
_NEW = Name("the new value")


class _Tight(random.Random):
    """Takes the first of each choice, which is the assumptions' case of equality."""

    def random(self) -> float:
        return 0.0


def by_curves(statement: LemmaStatement, work: Work, seeds: range) -> Counterexample | None:
    known, proofs = starting_values(statement, work), 0
    # Here every order is a rational number.
    known = [s for s in known if all(isinstance(q, Number) for q in statement.pinned(s).orders)]
    late = list(telling_times(statement, work))
    # A claim with D is slow to evaluate.
    few = known[: _TIGHT_CASES // 4 if uses(statement.claim, D) else _TIGHT_CASES]
    signs = (1, -1) if statement.at else (1,)
    tight = (_drawn(statement, [values], _Tight(), sign) for values in few for sign in signs)
    first = itertools.chain(_hinted(statement, work), tight) if seeds.start == 0 else ()
    drawn = (_drawn(statement, known, random.Random(seed)) for seed in seeds if known)
    for curves in itertools.chain(first, drawn):
        work.go_on()
        work.cases += 1
        with contextlib.suppress(Undefined, Unbounded):
            failure = _failure(curves, late)
            proofs += failure is not None
            if failure is not None and curves.keeps_assumptions(work):
                return curves.shown(failure)
        if proofs == _MOST_PROOFS:
            break
    return None


def _failure(curves: CurveExample, late: list[Fraction]) -> When | None:
    """An instant at which the claim fails, if the assumptions are not seen to fail at any."""
    statement, knots = curves.statement, curves.knots
    probes = [when for knot in knots[1:] for when in dict.fromkeys((When(knot.time), knot))]
    probes += map(When, [*(knots[-1].time + delay for delay in _DELAYS), *late])

    def is_admissible(instants: list[When]) -> bool:
        truths = (curves.truth(statement.hypotheses(impulse=when.impulse), when) for when in instants)
        return all(truth is not False for truth in truths)

    if not (curves.starts_well() and is_admissible([when for when in probes if when.impulse] + probes[:1])):
        return None
    failure = next(filter(curves.breaks_claim, probes), None)
    return failure if failure and is_admissible(probes) else None


def _hinted(statement: LemmaStatement, work: Work) -> Iterator[CurveExample]:
    """After a quick ramp from a to b, D f is nearly a multiple of f(b) - f(a): a failure at two points."""
    for hint in [hint for hint in work.hints if any(name.endswith("@past") for name in hint)][:2]:
        for rough, width in itertools.product(roundings(hint), (Fraction(1, 16), Fraction(1, 10**9))):
            values = {name: rough.get(name, default(name)) for name in statement.constants}
            knots, stay = [BEGINNING, When(width)], LinearPiece(Fraction(1), Fraction(0))
            levels = {
                x: [rough.get(f"{x}@{at}", Fraction(0)) for at in ("past", "now")]
                for x in statement.functions
            }
            if 0 < values[ALPHA.name] < 1 and statement.orders == [ALPHA]:
                yield CurveExample(
                    statement, values, knots, {x: ramp(knots, levels[x], stay) for x in levels}
                )


def _drawn(
    statement: LemmaStatement, known: list[Values], chance: random.Random, sign: int = 1
) -> CurveExample:
    """With the sign -1, each jump is mirrored."""
    values = pick(known, chance)
    starts = {call(INITIAL, Name(x)): number(values[start_of(x)]) for x in statement.functions}
    pinned = statement.pinned(values).changed(lambda item: replaced(item, starts))
    is_driven = bool(occurrences(pinned.hypotheses(), D)) and chance.random() < 0.9
    is_guarded = any(premises for item in pinned.hypotheses() for premises, _ in clauses(item))
    count = pick((1, 0, 1, 4) if statement.at else (0, 0, 1) if is_driven else (1, 2, 0), chance)
    spacing = pick(_KNOT_TIMES, chance)
    knots = [BEGINNING]
    knots += [When(spacing * k, bool(statement.at) and chance.random() < 0.9) for k in range(1, count + 1)]
    # A derivative of order 1 must exist at the knots too.
    paths, is_smooth = {}, ONE in pinned.orders
    for name in statement.functions:
        start, jump = values[start_of(name)], _jump(pinned, name, chance).times(sign)
        if is_driven:
            equation = _equation(pinned, name, start, len(knots), chance)
            if is_smooth:
                equation = replace(equation, forcings=[equation.forcings[0]] * len(knots))
            paths[name] = equation.solution(name, knots, start, jump)
            if is_guarded and not (count or is_smooth) and chance.random() < 0.5:
                paths[name] = PiecewisePath([call("max", paths[name].formulas[0], 0)])
        else:
            levels = [start, *(pick(NUMBERS, chance) for _ in knots[1:])]
            paths[name] = ramp(knots, levels, jump, name * is_smooth)
    return CurveExample(statement, values, knots, _prescribed(pinned, paths, chance))


def _prescribed(
    statement: LemmaStatement, paths: dict[str, PiecewisePath], chance: random.Random
) -> dict[str, PiecewisePath]:
    """A function that an assumption equates to a formula follows it. One that it bounds by one may."""
    for item in statement.hypotheses():
        for gap in gaps(item)[:1]:
            for side, other in ((gap.low, gap.high), (gap.high, gap.low)):
                is_wanted = len(gaps(item)) == 2 or (statement.varies(other) and chance.random() > 0.7)
                if (
                    isinstance(side, Name)
                    and side.name in paths
                    and is_wanted
                    and statement.is_operand(other)
                    and (ONE not in statement.orders or not uses(other, "abs", "min", "max", "sqrt", "^"))
                ):
                    pieces = range(len(paths[side.name].formulas))
                    meanings = [{Name(x): path.formulas[i] for x, path in paths.items()} for i in pieces]
                    paths[side.name] = PiecewisePath(
                        [replaced(other, dict(meaning.items())) for meaning in meanings]
                    )
                    break
    return paths


def _jump(statement: LemmaStatement, name: str, chance: random.Random) -> LinearPiece:
    """The case of equality of an assumption at impulses, its mirror image, or a plain gain."""

    def meaning(node: Call, level: Fraction) -> Expr:
        return replaced(node.args[0], dict.fromkeys(map(Name, statement.functions), number(level)))

    lines = _lines(statement, statement.at, name, meaning, lambda level: _NEW, [_LEVELS])
    lines += [line.times(-1) for line in lines]
    gain = LinearPiece(pick(_GAINS, chance), Fraction(0))
    return pick(lines, chance) if lines and chance.random() < 0.6 else gain


def _equation(
    statement: LemmaStatement, name: str, start: Fraction, count: int, chance: random.Random
) -> Equation:
    """The case of equality of an assumption on D, perhaps with slack, for the function or a power of it."""
    slopes = [node for node in occurrences(statement.hypotheses(), D) if name in node.args[0].names]
    operands = [node.args[0] for node in slopes]
    power = pick([1, *(k for k in (2, 4) if Name(name) ** k in operands)], chance)

    def meaning(node: Call, level: Fraction) -> Expr:
        slope = derivative(node.args[0], name) * _NEW if node.function == D else node.args[0]
        return replaced(slope, dict.fromkeys(map(Name, statement.functions), number(level)))

    # The chord from 0 to the start stays on one side of a convex or concave field.
    lines = _lines(statement, statement.hypotheses(), name, meaning, number, [_LEVELS, (Fraction(0), start)])
    rate, forcing = pick(lines, chance) if lines else (Fraction(0), Fraction(0))
    slack = [Fraction(0)] * 4 + [Fraction(1), Fraction(-1), Fraction(1, 4), Fraction(-1, 4)]
    forcings = [(forcing if power == 1 else 0) + chance.choice(slack) for _ in range(count)]
    order = _point(slopes[0].args[1] if slopes else statement.orders[0], Fraction(0))
    return Equation(rate * power + pick(slack, chance), forcings, order, statement.memory == "restart", power)


def _lines(
    statement: LemmaStatement,
    conditions: Iterable[Expr],
    name: str,
    meaning: Callable[[Call, Fraction], Expr],
    present: Callable[[Fraction], Expr],
    pairs: list[tuple[Fraction, Fraction]],
) -> list[LinearPiece]:
    """For each inequality, the line through the new values that make it tight at two levels."""
    found = []
    for levels, gap in itertools.product(pairs, relations(conditions)):
        with contextlib.suppress(Undefined, Unbounded, ZeroDivisionError):
            roots = []
            for level in levels:
                meanings: dict[Expr, Expr] = {Name(x): number(level) for x in statement.functions}
                meanings |= {
                    node: meaning(node, level) for node in occurrences([gap.excess], D, PREV, *WINDOWS)
                }
                excess = replaced(gap.excess, meanings | {Name(name): present(level), T: number(1)})
                step = level or 1
                low, high = (_point(excess, new) for new in (level, level + step))
                roots.append((level - step * low / (high - low)).limit_denominator(10**15))
            slope = (roots[1] - roots[0]) / (levels[1] - levels[0])
            found.append(LinearPiece(slope, roots[0] - slope * levels[0]))
    return list(dict.fromkeys(found))


def _point(expr: Expr, new: Fraction) -> Fraction:
    return enclosure(expr, {_NEW.name: Interval.point(new), T.name: Interval.point(1)}).middle
