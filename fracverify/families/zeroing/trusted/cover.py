"""Proves that the two blocks of a pair never share an eigenvalue, on the whole half line at once."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq_mat

from fracverify.checker.rule import Rejected
from fracverify.exact.balls import to_fmpq
from fracverify.exact.intervals import REAL_LINE, Interval, at_least
from fracverify.exact.numbers import decimal_text
from fracverify.expressions.ranges import Box, Undefined, enclose
from fracverify.expressions.structure import is_positive
from fracverify.expressions.tree import Expr, Number, calls
from fracverify.families.zeroing.trusted.angles import ANGLE, in_angles
from fracverify.families.zeroing.trusted.blocks import Pair
from fracverify.families.zeroing.trusted.polynomials import resultant_factors
from fracverify.families.zeroing.trusted.separation import are_separated
from fracverify.families.zeroing.trusted.smoothness import span_of

MOST_WORK = 300_000
_CELL_WORK = 30
_MOST_SPLITS = 80
_WIDE = 10**12
_PROBED_ENTRIES = 40
_SHORT_FORMULA, _LONG_FORMULA = 25, 300


class Stuck(Rejected):
    """No test succeeded on `cell`, and it could not be split further."""

    def __init__(self, cell: Box) -> None:
        where = ", ".join(f"{name} = {decimal_text(span.lower)}" for name, span in cell.items())
        super().__init__(f"the eigenvalues of A and B could not be kept apart{where and ' near '}{where}")
        self.cell = cell


def shares_an_eigenvalue(pair: Pair) -> bool | None:
    """The exact answer for blocks of rational numbers; None for any others."""
    if not all(isinstance(entry, Number) for entry in pair.entries):
        return None
    first, second = (
        fmpq_mat(
            [[to_fmpq(entry.value) for entry in row if isinstance(entry, Number)] for row in block]
        ).charpoly()
        for block in (pair.a, pair.b)
    )
    return first.gcd(second).degree() > 0


def is_apart_at_once(pair: Pair, box: Box) -> bool:
    """By the tests that need no subdivision."""
    shared = shares_an_eigenvalue(pair)
    if shared is not None:
        return not shared
    spans = _spans(pair.entries, box)
    if _are_apart(pair, spans):
        return True
    # A cover is quicker than a long formula, but cannot follow entries that grow without bound.
    longest = _SHORT_FORMULA if all(span.is_finite for span in spans.values()) else _LONG_FORMULA
    try:
        return all(
            len(calls(factor)) <= longest and _never_zero(factor, box) for factor in resultant_factors(pair)
        )
    except (Rejected, Undefined):
        return False


def _never_zero(formula: Expr, box: Box) -> bool:
    somewhere = enclose(formula, {name: Interval.point(span.lower) for name, span in box.items()})
    return is_positive(formula if somewhere.lo > 0 else -formula, box)


@dataclass
class Cover:
    """Splits a box into cells until a test succeeds on each. `work` is what may still be spent."""

    work: int = MOST_WORK

    def half_line(self, pair: Pair, ranges: Box, tail: Fraction) -> None:
        """Time itself is split up to `tail`. From there on, each frequency has an angle of its own."""
        self._box(*in_angles(pair, {**ranges, "t": at_least(tail)}))
        if tail > 0:
            self._box(pair, {**ranges, "t": Interval(Fraction(0), tail)})

    def _box(self, pair: Pair, box: Box) -> None:
        entries, names = pair.entries, sorted(pair.names)
        pending: list[tuple[Box, Counter[str]]] = [({name: box[name] for name in names}, Counter())]
        while pending:
            cell, splits = pending.pop()
            self.work -= _CELL_WORK + sum(len(block) ** 2 for block in (pair.a, pair.b))
            spans = _spans(entries, cell)
            if _are_apart(pair, spans):
                continue
            if not names or self.work < 0 or max(splits.values(), default=0) > _MOST_SPLITS:
                raise Stuck({name: span for name, span in cell.items() if not name.startswith(ANGLE)})
            name = names[0] if len(names) == 1 else _most_telling(spans, cell, splits)
            cut = _cut(cell[name])
            for half in (Interval(cut, cell[name].hi), Interval(cell[name].lo, cut)):
                pending.append(({**cell, name: half}, splits + Counter([name])))


def _are_apart(pair: Pair, spans: dict[Expr, Interval]) -> bool:
    return are_separated(*([[spans[entry] for entry in row] for row in block] for block in (pair.a, pair.b)))


def _spans(entries: list[Expr], cell: Box) -> dict[Expr, Interval]:
    return {entry: _span(entry, cell) for entry in entries}


def _span(entry: Expr, cell: Box) -> Interval:
    try:
        return span_of(entry, cell)
    except Undefined:
        return REAL_LINE


def _cut(span: Interval) -> Fraction:
    return span.middle if span.is_finite else 4 * span.lower + 1


def _most_telling(spans: dict[Expr, Interval], cell: Box, splits: Counter[str]) -> str:
    """The name that causes the most width. This is a guess, and any choice is sound."""
    widths = {entry: _width(span) for entry, span in spans.items()}

    def effect(name: str) -> float:
        users = sorted((entry for entry in spans if name in entry.names), key=widths.__getitem__)
        probed, pinned = users[-_PROBED_ENTRIES:], {**cell, name: Interval.point(_cut(cell[name]))}
        gained = sum(widths[entry] - _width(_span(entry, pinned)) for entry in probed) / len(probed)
        return len(users) * (gained + widths[users[-1]] * math.ldexp(0.25, -splits[name]))

    return max(cell, key=effect)


def _width(span: Interval) -> float:
    return float(min(span.radius, Fraction(_WIDE))) if span.is_finite else _WIDE
