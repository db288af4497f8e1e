"""Writes a field as a polynomial in the error e = x - centre, with unknown coefficients in intervals.

Each step is an identity: at every time and state, some values of the unknowns give the true field.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from fracverify.checker.decay.timing import domain
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions.enclosure import not_real
from fracverify.expressions.polynomials import Polynomial, combined, is_arithmetic
from fracverify.expressions.ranges import Box, Undefined, sector_range, slope_range, value_range
from fracverify.expressions.tree import Call, Expr, Name, Number, number, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

STYLES = ("sectors", "factors", "values")
"""How a part that is no polynomial enters: as slope * error; as its value where it multiplies an error;
or as its value wherever that is bounded. Between two solutions, `factors` takes powers by their slopes."""
_INNER = "#inner"
_COUNT = "#k"


class Relaxation:
    """The errors bear the names of the states. A centre with no bounds is a second solution."""

    def __init__(
        self, model: Model[Dynamics], centre: Sequence[Interval], reach: Sequence[Interval], style: str
    ) -> None:
        self._form, self._style = model.form, style
        self.lags = list(dict.fromkeys(delayed.lag for delayed in self._form.reads))
        self.now = tuple(map(Name, self._form.states))
        self.past = [tuple(self._delayed(lag, i) for i in range(len(self.now))) for lag in self.lags]
        """The errors at each lag."""
        groups = [self.now, *self.past]
        self.errors = {name for group in groups for name in group}
        self.box = {name.name: span for group in groups for name, span in zip(group, reach, strict=True)}
        """The interval of each error, and of each variable that is left to the solver."""
        self.unknowns = dict(model.ranges)
        given, whole = domain(model, self._form)
        self._whole = {_COUNT if name == "k" else name for name in whole}
        self._constants = {**model.ranges, "t": given["t"], _COUNT: given["k"]}
        self._centre = {name.name: span for group in groups for name, span in zip(group, centre, strict=True)}
        self._at_centre = {**self._constants, **self._centre}
        self._anywhere = {**self._constants, **{n: span + self.box[n] for n, span in self._centre.items()}}
        self._state_of = {name.name: i for group in groups for i, name in enumerate(group)}
        self._named: dict[Any, Polynomial] = {}
        self._expands_powers = style != "factors" or REAL_LINE not in centre

    def field(self) -> list[Polynomial]:
        """F(centre + e)."""
        # One delayed state may have been written in two ways.
        names = {past.name: self._delayed(past.lag, past.state) for past in self._form.reads}
        field = []
        for formula in self._form.field:
            try:
                field.append(self._convert(substitute(formula, names)))
            except Undefined:
                raise not_real(substitute(formula, names), self._anywhere) from None
        return field

    def shifted_field(self) -> list[Expr]:
        """F(centre + e) as it stands, about an exact centre."""
        states = {name: Name(name) + span.lower for name, span in self._centre.items() if span != ZERO}
        names = {past.name: self._delayed(past.lag, past.state) for past in self._form.reads}
        return [substitute(substitute(formula, names), states) for formula in self._form.field]

    def differences(self) -> list[Polynomial]:
        """F(centre + e) - F(centre), for any style but `values`."""
        return [entry.holding(self.errors) for entry in self.field()]

    def jumped(self) -> list[Expr]:
        """G e, where the model has impulses."""
        rows = self._form.impulses.gain.rows() if self._form.impulses else []
        gains = ([self._convert(substitute(entry, {"k": Name(_COUNT)})) for entry in row] for row in rows)
        errors = [Polynomial.of(name) for name in self.now]
        return [Polynomial.sum(map(Polynomial.__mul__, row, errors)).to_expr() for row in gains]

    def _delayed(self, lag: Expr, state: int) -> Name:
        written = (past.name for past in self._form.reads if (past.lag, past.state) == (lag, state))
        return Name(next(written, f"{self._form.states[state]} at lag {self.lags.index(lag) + 1}"))

    def _unknown(self, key: Any, span: Interval) -> Polynomial:
        """Equal keys stand for one quantity, so that its uses can cancel."""
        if key not in self._named:
            name = f"#{len(self._named)}"
            self._named[key] = Polynomial.of(span.lower if span.is_point else Name(name))
            if not span.is_point:
                self.unknowns[name] = span
        return self._named[key]

    def _value(self, expr: Expr, box: Box) -> Polynomial:
        central = box is self._at_centre and self._moves(expr)
        return self._unknown((expr, central), value_range(expr, box, self._whole))

    def _moves(self, expr: Expr) -> bool:
        return not expr.names.isdisjoint(self._centre)

    def _is_polynomial(self, expr: Expr) -> bool:
        if not isinstance(expr, Call) or not self._moves(expr):
            return True
        plain = is_arithmetic(expr) and (expr.function != "^" or self._expands_powers)
        return (plain or self._is_scaled(expr)) and all(map(self._is_polynomial, expr.args))

    def _is_scaled(self, expr: Call) -> bool:
        return expr.function == "/" and not self._moves(expr.args[1])

    def _convert(self, expr: Expr) -> Polynomial:
        if isinstance(expr, Number) or not self._moves(expr):
            return self._coefficient(expr)
        if isinstance(expr, Name):
            return Polynomial.of(expr) + self._centre_of(expr.name)
        if self._is_scaled(expr):
            return self._convert(expr.args[0]) * self._coefficient(number(1) / expr.args[1])
        entangled = expr.function == "^" or (expr.function == "*" and all(map(self._moves, expr.args)))
        if is_arithmetic(expr) and (not entangled or self._is_polynomial(expr)):
            return combined(expr, self._convert)
        if self._style == "values" and value_range(expr, self._anywhere, self._whole).is_finite:
            return self._value(expr, self._anywhere)
        factored = self._factored(expr) if self._style != "sectors" else None
        return factored or self._value(expr, self._at_centre) + self._change(expr)

    def _coefficient(self, expr: Expr) -> Polynomial:
        if isinstance(expr, Call) and is_arithmetic(expr) and expr.function != "^":
            timed = [arg for arg in expr.args if not arg.names.isdisjoint(("t", _COUNT))]
            if len(timed) < 2:
                return combined(expr, self._coefficient)
        if isinstance(expr, Name) and expr.name in self.unknowns:
            return Polynomial.of(expr)
        return self._value(expr, self._constants)

    def _centre_of(self, name: str) -> Polynomial:
        if self._centre[name] != REAL_LINE:
            return self._unknown(self._state_of[name], self._centre[name])
        self.box[f"the other {name}"] = REAL_LINE
        return Polynomial.of(Name(f"the other {name}"))

    def _factored(self, expr: Call) -> Polynomial | None:
        """A polynomial that vanishes at the centre, times the value of the other factor."""
        if expr.function not in ("*", "/"):
            return None
        left, right = expr.args
        pairs = [(left, number(1) / right)] if expr.function == "/" else [(left, right), (right, left)]
        for first, other in pairs:
            if self._is_polynomial(first):
                factor = self._convert(first)
                if factor.holding(self.errors).terms == factor.terms:
                    return factor * self._value(other, self._anywhere)
        return None

    def _change(self, expr: Call) -> Polynomial:
        """The value less that at the centre, as slopes times errors."""
        if (chain := self._as_function(expr)) is not None:
            outer, inner = chain
            box = {**self._constants, _INNER: value_range(inner, self._anywhere, self._whole)}
            pivot = value_range(inner, self._at_centre, self._whole)
            slope = sector_range(outer, _INNER, pivot, box, self._whole)
            return self._unknown((expr, _INNER), slope) * self._convert(inner).holding(self.errors)
        # One state after another moves to the centre, the one with the narrowest slopes first.
        box, change = dict(self._anywhere), Polynomial()
        waiting = sorted(expr.names.intersection(self._centre))
        while waiting:
            name = min(waiting, key=lambda name: _breadth(slope_range(expr, name, box, self._whole)))
            slope = sector_range(expr, name, self._centre[name], box, self._whole)
            change += self._unknown((expr, name), slope) * Polynomial.of(Name(name))
            box[name] = self._centre[name]
            waiting.remove(name)
        return change

    def _as_function(self, expr: Expr) -> tuple[Expr, Expr] | None:
        """The formula as a function of one polynomial, and that polynomial."""
        if not isinstance(expr, Call) or self._is_polynomial(expr):
            return Name(_INNER), expr
        moving = [arg for arg in expr.args if self._moves(arg)]
        chain = self._as_function(moving[0]) if len(moving) == 1 else None
        if chain is None:
            return None
        outer, inner = chain
        return Call(expr.function, tuple(outer if arg is moving[0] else arg for arg in expr.args)), inner


def _breadth(span: Interval) -> tuple[int, Fraction]:
    infinite_ends = sum(isinstance(end, float) for end in (span.lo, span.hi))
    return infinite_ends, Fraction(0) if infinite_ends else span.radius
