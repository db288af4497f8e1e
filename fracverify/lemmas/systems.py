"""The case of equality of a lemma's assumptions, as a system of equations whose solution exists for ever."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from fracverify.exact.intervals import REAL_LINE, Interval, at_least
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, Number, call, number, total
from fracverify.lemmas.enclosures import enclosure
from fracverify.lemmas.invariants import invariant_tactic
from fracverify.lemmas.language import (
    INITIAL,
    LIMSUP,
    PREV,
    WINDOWS,
    D,
    LemmaStatement,
    T,
    Values,
    all_of,
    occurrences,
    replaced,
    uses,
)
from fracverify.lemmas.logic import all_gaps
from fracverify.lemmas.polynomials import coefficients, multiplied_out
from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.slope_terms import SlopeBound, slope_bounds
from fracverify.lemmas.tactics import at_each_instant

_STRICTNESS = Fraction(1, 64)


@dataclass(frozen=True)
class EqualityCase:
    """Every function is a state, with D(x, order) = field, or else a formula in the states and t."""

    statement: LemmaStatement
    """With numbers for the constants, and without impulses."""
    orders: Mapping[str, Fraction]
    fields: Mapping[str, Expr]
    """In the states alone."""
    formulas: Mapping[str, Expr]
    starts: Mapping[str, Fraction]
    levels: Mapping[str, Fraction]
    """Each state rests at its level until shortly before time 0, and then goes straight to its start."""

    @staticmethod
    def of(
        statement: LemmaStatement, starts: Values, *, last: bool, fading: bool = False
    ) -> "EqualityCase | None":
        """Of several bounds, it takes the first or the last. A free function is constant, or else fades."""
        signs: dict[Expr, Expr] = {call("sign", Name(x)): call("sign", start) for x, start in starts.items()}
        guessed = (replaced(item, signs) for item in statement.hypotheses())
        bounds = [bound for bound in slope_bounds(guessed, statement) if not uses(bound.rate, D)]
        chosen = {
            bound.operand.name: bound
            for bound in (bounds if last else bounds[::-1])
            if isinstance(bound.operand, Name) and bound.operand.name in statement.functions
        }
        orders = {x: bound.order.value for x, bound in chosen.items() if isinstance(bound.order, Number)}
        free = {
            x: call("exp", -T) * start if fading else number(start)
            for x, start in starts.items()
            if x not in chosen
        }
        formulas = _formulas(statement, free, last)
        numbers: dict[Expr, Expr] = {call(INITIAL, Name(x)): number(starts[x]) for x in chosen}
        meanings: dict[Expr, Expr] = {Name(x): formula for x, formula in formulas.items()}
        fields = {x: replaced(replaced(_field(bound), meanings), numbers) for x, bound in chosen.items()}
        windows = occurrences([replaced(item, meanings) for item in statement.formulas], *WINDOWS, PREV)
        is_wanted = fields or occurrences(statement.formulas, LIMSUP)
        if (
            not is_wanted
            or len(orders) < len(chosen)
            or any(T.name in node.args[0].names for node in windows)
        ):
            return None
        if occurrences(fields.values(), D, INITIAL, LIMSUP) or any(map(statement.may_jump, fields.values())):
            return None
        own = {x: starts[x] for x in chosen}
        return EqualityCase(statement, orders, fields, formulas, own, own)

    def equations(self) -> list[Expr]:
        return [
            *(call("==", call(D, Name(x), self.orders[x]), field) for x, field in self.fields.items()),
            *(call("==", call(INITIAL, Name(x)), start) for x, start in self.starts.items()),
            *(call("==", Name(x), formula) for x, formula in self.formulas.items()),
        ]

    def history(self) -> list[Expr]:
        found = [call("==", Name(x), rule) for x, rule in self.formulas.items() if T.name not in rule.names]
        found += [
            call("==", Name(x), call(INITIAL, Name(x)))
            for x, rule in self.formulas.items()
            if T.name in rule.names
        ]
        for x, start in self.starts.items():
            found += _inside(x, Interval.point(start).hull(Interval.point(self.levels[x])))
        return found

    def proved(self, work: Work) -> Reasoner | None:
        """What is known of a solution, if one is proved to exist at all times."""
        reasoner = self._reasoner(work)
        bare = Reasoner(replace(self.statement, assume=(), history=()), work)
        lags = {node.args[1] for node in occurrences(self.fields.values(), *WINDOWS) if len(node.args) == 2}
        pinned = [call("==", item, item) for item in self.formulas.values()]
        needs = all_of([*pinned, *(call(">=", lag, 0) for lag in lags)])
        if any(lag.names - {T.name} for lag in lags) or not (bare.at_start(needs) and bare.shows(needs)):
            return None
        if any(map(self.statement.may_jump, self.formulas.values())):
            return None
        if self._grows_linearly():
            return reasoner
        size = 10 * (1 + max(map(abs, (*self.starts.values(), *self.levels.values()))))
        for span in (Interval(Fraction(0), size), Interval(-size, size)):
            inside = [side for x in self.fields for side in _inside(x, span)]
            if self._stays_within(span, inside, work):
                reasoner.known += inside
                return reasoner
        return None

    def _reasoner(self, work: Work) -> Reasoner:
        return Reasoner(
            replace(self.statement, assume=tuple(self.equations()), history=tuple(self.history())), work
        )

    def _shells(self) -> Iterator[tuple[str, Expr]]:
        """Each field with further names for the past values."""
        for x, field in self.fields.items():
            pasts: dict[Expr, Expr] = {
                node: replaced(node.args[0], {Name(y): Name(f"{y}@{i}") for y in self.fields})
                for i, node in enumerate(occurrences([field], *WINDOWS, PREV))
            }
            yield x, replaced(field, pasts)

    def _enclosed(self, expr: Expr, span: Interval) -> Interval:
        box = dict.fromkeys(expr.names, span) | {T.name: at_least(0)}
        return enclosure(expr, box, discrete=self.statement.discrete)

    def _grows_linearly(self) -> bool:
        """Each field has bounded slopes. In discrete time, each step must be a contraction too."""
        with contextlib.suppress(Undefined):
            for x, shell in self._shells():
                self._enclosed(shell, REAL_LINE)
                slopes = {
                    y: self._enclosed(slope_formula(shell, y), REAL_LINE) for y in shell.names - {T.name}
                }
                if not all(slope.is_finite for slope in slopes.values()):
                    return False
                gain = sum(slope.upper if y == x else slope.magnitude for y, slope in slopes.items())
                if self.statement.discrete and gain >= 1:
                    return False
            return True
        return False

    def _stays_within(self, span: Interval, inside: list[Expr], work: Work) -> bool:
        """With the states clipped, the fields are bounded and a solution exists. It is never clipped."""
        try:
            for _, shell in self._shells():
                self._enclosed(shell, span)
        except Undefined:
            return False
        if not all(value in span for value in (*self.starts.values(), *self.levels.values())):
            return False
        clips: dict[Expr, Expr] = {
            Name(x): call("min", call("max", Name(x), span.lower), span.upper) for x in self.fields
        }
        clipped = replace(self, fields={x: replaced(field, clips) for x, field in self.fields.items()})
        reasoner, goal = clipped._reasoner(work), all_of(inside)
        squares = total([Name(x) ** 2 for x in self.fields])
        for guess in [goal, call("<=", squares, span.upper)][: 1 + (span.lo < 0)]:
            if invariant_tactic(reasoner, guess):
                reasoner.learn(guess)
                break
        return at_each_instant(reasoner, goal)


def _inside(name: str, span: Interval) -> list[Expr]:
    return [call(">=", Name(name), span.lower), call("<=", Name(name), span.upper)]


def _field(bound: SlopeBound) -> Expr:
    """The bound itself, with room where it is strict. Where a premise fails, the field goes past it."""
    rates = coefficients(bound.rate, lambda factor: bool(factor.names)).values()
    steepness = total([call("abs", rate) for rate in rates])
    beyond = total([steepness * call("max", gap.excess, 0) for gap in all_gaps(bound.premises)])
    room = [call("abs", bound.operand) * -_STRICTNESS] * bound.strict
    return multiplied_out(bound.rate + total([beyond, *room]) * bound.sign)


def _formulas(statement: LemmaStatement, free: Mapping[str, Expr], last: bool) -> dict[str, Expr]:
    """In place of its own formula, a function makes an assumption tight if it occurs in one linearly."""
    found: dict[str, Expr] = {}
    excesses = [gap.excess for gap in all_gaps(statement.hypotheses()) if statement.is_pointwise(gap.excess)]
    for name, own in free.items():
        meanings: dict[Expr, Expr] = {Name(x): rule for x, rule in found.items()}
        rule = own
        is_used = any(name in other.names for other in found.values())
        for excess in () if is_used else excesses if last else excesses[::-1]:
            terms = coefficients(replaced(excess, meanings), lambda factor: name in factor.names)  # noqa: B023
            rest, scale = terms.pop(ONE, number(0)), terms.pop(Name(name), None)
            if isinstance(scale, Number) and not terms and statement.varies(rest) and not uses(rest, INITIAL):
                rule = multiplied_out(rest / -scale.value)
        found = {x: replaced(other, {Name(name): rule}) for x, other in found.items()} | {name: rule}
    return found
