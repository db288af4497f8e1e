"""Distributed delays: writes an integral over the past as kernels in s times functions of x(t - s)."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.intervals import Interval
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.summands import ONE, factors, product, scaled, summands
from fracverify.expressions.tree import Call, Expr, Name, Number, number, rewrite, substitute, total
from fracverify.models.dynamics_keys import over_time
from fracverify.models.equations.reads import DUMMY, Reads, T, collected
from fracverify.models.equations.reals import (
    ZERO,
    Real,
    Reals,
    names_of,
    shape_of,
    split_entries,
)
from fracverify.models.matrix import Matrix
from fracverify.models.terms import Combination, Distributed, Kernel

Limit = Expr | float
"""A float is an infinity."""
_EXAMPLE = "Write, say, integral(exp(-s)*f(x(t - s)), s, 0, 2), or integral(f(x(s)), s, t - 1, t)."
_DECAYS = (Fraction(2), Fraction(3, 2), Fraction(9, 8), Fraction(101, 100))
"""A density that is at most a multiple of (1 + s)^-p, for one of these p, is integrable."""


def integral(reads: Reads, reals: Reals, value: Real, low: Limit, high: Limit) -> Real:
    """The integral of a column over `DUMMY`."""
    if reads.time == "discrete":
        raise InputError("`integral` needs continuous time", remedy="Write the sum over the lags out.")
    past = {
        name: reading.state
        for name in names_of(value)
        if (reading := reads.readings.get(name)) and DUMMY.name in reading.lag.names and reading.order is None
    }
    lags = {reads.readings[name].lag for name in past}
    if len(lags) != 1 or shape_of(value)[1] != 1:
        raise InputError("an integrand must be a column that reads the state at one time", remedy=_EXAMPLE)
    present: dict[str, Expr] = {name: Name(reads.states[state]) for name, state in past.items()}
    window = _Window(reads, present, *_change_of_variable(reads, lags.pop(), low, high), set())
    column = _with_kernels_in_atoms(reals.combination(value))
    return reals.normal(replace(column, atoms=tuple(map(window.integrated, column.atoms))))


def _change_of_variable(reads: Reads, lag: Expr, low: Limit, high: Limit) -> tuple[Expr, Expr, Expr | None]:
    """What the user's variable is where `DUMMY` is the lag itself, and the ends of that lag."""
    parts = summands(lag, (DUMMY.name,))
    slope, offset = parts.pop(DUMMY, ZERO), parts.pop(ONE, ZERO)
    if parts or slope not in (ONE, -ONE):
        raise InputError("under an integral the state must be read at t - s or at s", remedy=_EXAMPLE)
    sign = 1 if slope == ONE else -1
    start, end = (
        sign * limit if isinstance(limit, float) else collected(offset + limit * sign)
        for limit in (low, high)[::sign]
    )
    if any(
        not limit.names.isdisjoint(reads.moving) for limit in (start, end) if not isinstance(limit, float)
    ):
        raise InputError("the limits of an integral cannot depend on the state", remedy=_EXAMPLE)
    if isinstance(start, float) or over_time(reads.table, start, reads.time).lo < 0:
        raise InputError("the integral is not proved to read the past alone", remedy=_EXAMPLE)
    length = end if isinstance(end, float) else over_time(reads.table, collected(end - start), reads.time).lo
    if length < 0:
        raise InputError("the limits of the integral are not proved to rise", remedy="Put the lower first.")
    return collected((DUMMY - offset) * sign), start, None if isinstance(end, float) else end


def _with_kernels_in_atoms(column: Combination) -> Combination:
    weights, split = column.weights, split_entries(column.weights, (DUMMY.name,))
    fixed = weights.with_entries(dict.fromkeys(weights.formulas, ZERO) | split.pop(ONE, {}))
    used = fixed.nonzero_columns()
    blocks, atoms = [fixed.take(columns=used)], [column.atoms[j] for j in used]
    for kernel, entries in split.items():
        own = Matrix.from_entries(weights.shape, entries)
        used = own.nonzero_columns()
        blocks.append(own.take(columns=used))
        atoms += [scaled(kernel, column.atoms[j]) for j in used]
    return Combination(Matrix.block([blocks]), tuple(atoms))


def _factors(formula: Expr) -> list[Expr]:
    found = []
    for part in factors(formula):
        is_quotient = isinstance(part, Call) and part.function == "/" and part.args[0] != ONE
        found += (
            [*_factors(part.args[0]), ONE / part.args[1]]
            if isinstance(part, Call) and is_quotient
            else [part]
        )
    return found


@dataclass(frozen=True)
class _Window:
    reads: Reads
    present: dict[str, Expr]
    """For each state that is read under the integral, the plain state."""
    variable: Expr
    start: Expr
    end: Expr | None
    integrable: set[Expr]

    def integrated(self, formula: Expr) -> Expr:
        inside = {*self.present, DUMMY.name}
        density, integrand, outside = list[Expr](), list[Expr](), list[Expr]()
        parts = _factors(formula)
        for index, part in enumerate(parts):
            moving = part.names & self.reads.moving
            if part.names.isdisjoint(inside):
                outside.append(part)
            elif not moving:
                density += _factors(self._in_lag(part))
            elif moving <= self.present.keys() and part.names.isdisjoint((T.name, DUMMY.name)):
                integrand.append(substitute(part, self.present))
            elif len(pieces := summands(part, inside)) > 1:
                others = product(parts[:index] + parts[index + 1 :])
                return total([self.integrated(scaled(others, scaled(a, b))) for b, a in pieces.items()])
            else:
                raise self._inseparable()
        outside += [part for part in density if DUMMY.name not in part.names]
        kernel = self._kernel(product([part for part in density if DUMMY.name in part.names]))
        function = product(integrand)
        end = "inf" if self.end is None else to_text(self.end)
        name = f"integral({to_text(kernel.density)} of {to_text(function)}, {to_text(self.start)}, {end})"
        self.reads.integrals[name] = Distributed(name, function, kernel)
        self.reads.moving.add(name)
        return scaled(product(outside), Name(name))

    def _in_lag(self, formula: Expr) -> Expr:
        if self.variable == DUMMY:
            return formula

        def tidy(node: Call) -> Expr:
            return collected(node) if node.function in ("+", "-") else node

        return rewrite(substitute(formula, {DUMMY.name: self.variable}), tidy)

    def _kernel(self, density: Expr) -> Kernel:
        if T.name in density.names:
            raise self._inseparable()
        if "s" in density.names:
            raise InputError("a range named `s` cannot stand in a kernel", remedy="Rename it.")
        density = substitute(density, {DUMMY.name: Name("s")})
        if density not in self.integrable and not self._is_integrable(density):
            end = "inf" if self.end is None else to_text(self.end)
            raise InputError(
                f"the kernel {to_text(density)[:60]} is not proved integrable for lags s from "
                f"{to_text(self.start)} to {end}",
                remedy="Give one that is finite there and, on an infinite range, decays faster than 1/s.",
            )
        self.integrable.add(density)
        return Kernel(density, self.start, self.end)

    def _is_integrable(self, density: Expr) -> bool:
        """Up to s = 1 it is at most a multiple of s^p with p > -1, and from there on bounded or decaying."""
        table, time, s = self.reads.table, self.reads.time, Name("s")
        low = over_time(table, self.start, time).lo
        high = math.inf if self.end is None else over_time(table, self.end, time).hi

        def is_bounded(formula: Expr, span: Interval) -> bool:
            try:
                return value_range(formula, {**table.scope.ranges, "s": span}).is_finite
            except Undefined:
                return False

        powers = [(_power_of(s, part), part) for part in _factors(density)]
        rest = product([part for power, part in powers if power is None])
        near = Interval(min(low, Fraction(1)), min(high, Fraction(1)))
        is_mild = sum(power or 0 for power, _ in powers) > -1 and is_bounded(rest, near)
        if low < 1 and not (is_mild or is_bounded(density, near)):
            return False
        far = Interval(max(low, Fraction(1)), high)
        if self.end is not None:
            return high < 1 or is_bounded(density, far)
        return any(is_bounded(density * (s + 1) ** number(p), far) for p in _DECAYS)

    def _inseparable(self) -> InputError:
        return InputError(
            "the integrand is not a kernel in the lag times a function of the past state", remedy=_EXAMPLE
        )


def _power_of(name: Name, formula: Expr) -> Fraction | None:
    match formula:
        case Call("^", (base, Number(power))) if base == name:
            return power
        case Call("sqrt", (base,)) if base == name:
            return Fraction(1, 2)
        case Call("/", (Number(), bottom)) if (inverse := _power_of(name, bottom)) is not None:
            return -inverse
    return Fraction(1) if formula == name else None
