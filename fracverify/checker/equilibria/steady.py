"""The right side of a model on constant states, enclosed over a box of states and over all time."""

import contextlib
import dataclasses
import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from flint import fmpq

from fracverify.checker.decay.timing import domain
from fracverify.checker.entries import enclose_matrix, spread
from fracverify.checker.rule import demand
from fracverify.errors import InputError
from fracverify.exact.balls import to_fraction
from fracverify.exact.deferred import rounded_product
from fracverify.exact.intervals import ZERO, Interval, Unbounded
from fracverify.exact.matrices import Bounds, zeros
from fracverify.exact.shared import distinct, map_shared
from fracverify.expressions.functions import expand
from fracverify.expressions.phases import frequency
from fracverify.expressions.pointwise import slopes_on, values_at
from fracverify.expressions.ranges import Box, Undefined, require_real, slope_range, value_range
from fracverify.expressions.smoothness import keeps_smoothness
from fracverify.expressions.summands import factors
from fracverify.expressions.tree import Call, Expr, Name, Number, call, substitute
from fracverify.models.dynamics import LAGS, STARTS, Dynamics
from fracverify.models.matrix import Matrix, Position
from fracverify.models.model import Model
from fracverify.models.terms import Kernel, Lag, Read, Term

State = Sequence[Interval]
_FEW, _TINY = 32, fmpq(1, 10**6)
OUTSIDE_THE_FIELD = (*STARTS, *LAGS, "orders", "neutral", "impulses", "region", "lyapunov")
_AROUND = Interval(Fraction(-1, 10**30), Fraction(1, 10**30))
_MOST_EXPANDED, _LARGEST_EXPANDED = 6, 40


@dataclass(frozen=True)
class Formulas:
    """One formula in the states for each state. `box` holds the other names."""

    states: Sequence[str]
    rows: Sequence[Expr]
    box: Box
    whole: Collection[str] = ()

    def values(self, state: State) -> Bounds:
        box = {**self.box, **dict(zip(self.states, state, strict=True))}
        return Bounds.of(value_range(entry, box, self.whole) for entry in self.rows)

    def slopes_in(self, name: str, state: State) -> Bounds:
        box = {**self.box, **dict(zip(self.states, state, strict=True))}
        return Bounds.of(slope_range(entry, name, box, self.whole) for entry in self.rows)

    def slopes(self, state: State) -> Bounds:
        box = {**self.box, **dict(zip(self.states, state, strict=True))}
        columns = {name: j for j, name in enumerate(self.states)}
        used = (
            (i, entry, name) for i, entry in enumerate(self.rows) for name in entry.names & columns.keys()
        )
        return spread(
            len(columns),
            {(i, columns[name]): slope_range(entry, name, box, self.whole) for i, entry, name in used},
        )


class SteadyField:
    """The square bracket of the form, whose zeros are equilibria, where the past equals the present."""

    def __init__(self, form: Dynamics, box: Box, whole: Collection[str]) -> None:
        demand(not form.classes, "a class of functions has no single equilibrium")
        demand(not any(term.switching for term in form.terms), "the weights switch")
        masses = {kernel: Name(f"mass {index}") for index, kernel in enumerate(kernels_of(form))}
        box = {**box, **{name.name: mass_of(kernel, box) for kernel, name in masses.items()}}
        self.form, self.size, self.box, self.whole = form, form.size, box, set(whole).difference(form.states)
        self._masses, self._resting = masses, without_kernels(form, masses)
        self._remainder = Formulas(form.states, self._resting.steady_remainder, box, self.whole)

    def values(self, state: State, *, rounded: bool = False) -> Bounds:
        """If `rounded` it is quicker, but a value of 0 may not come out as one."""
        form, times = self._resting, rounded_product if rounded else operator.matmul
        total = self._each(form.input, state) + times(self._linear, Bounds.of(state))
        if form.behaviour:
            total -= self._each(form.behaviour, state, rounded)
        for term in form.terms:
            outputs = self._each(term.activation, self.arguments(term, state), rounded)
            total += times(self.enclose(term.weights), outputs)
        return total + self._remainder.values(state) if form.remainder else total

    def slopes(self, state: State, *, rounded: bool = False) -> Bounds:
        """The difference quotients of the bracket on the box. If `rounded`, a tiny box is done quickly."""
        parts = (self._of_term(term, state, rounded) for term in self._resting.terms)
        total = sum(parts, self._undelayed(state))
        return total + self._remainder.slopes(state) if self.form.remainder else total

    def expansion(self, state: State) -> list[tuple[Bounds, Interval]]:
        """Vectors and factors, whose products sum to an enclosure of the bracket: one for each range."""
        names, one = self._ranges, Interval.point(1)
        if 0 < len(names) <= _MOST_EXPANDED and self.size <= _LARGEST_EXPANDED:
            rows = self._resting
            rows = (
                dataclasses.replace(rows, amplification=(), typed=None) if rows.amplification else rows
            ).written_out
            formulas = Formulas(
                self.form.states, rows.steady_remainder, self.box, self.whole.difference(names)
            )
            middles = {name: Interval.point(self.box[name].middle) for name in names}
            with contextlib.suppress(Unbounded, Undefined, InputError):
                found = [(dataclasses.replace(formulas, box={**self.box, **middles}).values(state), one)]
                return found + [
                    (formulas.slopes_in(name, state), self.box[name] - middles[name]) for name in names
                ]
        return [(self.values(state), one)]

    def jacobians(self, state: State) -> dict[Read | None, Bounds]:
        """Of the right side in the state at each read, at any equilibrium in the box where it is smooth."""
        form, found = self.form, dict[Read | None, Bounds]({None: self._undelayed(state)})
        parts = [(term.read, self._of_term(term, state)) for term in form.terms]
        for read, part in (*parts, *self._of_remainder(state)):
            found[read] = found[read] + part if read in found else part
        if not form.amplification:
            return found
        gains = self._each(form.amplification, state)
        return {read: Bounds(gains.lo[:, None], gains.hi[:, None]) * part for read, part in found.items()}

    def arguments(self, term: Term, state: State) -> State:
        if term.argument is None:
            return state
        return intervals(self.enclose(term.argument) @ Bounds.of(state))

    def require_real(self, state: State) -> None:
        named = dict(zip(self.form.states, state, strict=True))
        for formula, own in (*self._functions(state), *_with_own(self._remainder.rows, named)):
            require_real(formula, {**self.box, **own}, self.whole)

    @functools.cached_property
    def is_affine(self) -> bool:
        """Whether each formula is proved affine in the state, past and present, with constant factors."""
        constants = {name for name, span in self.box.items() if span.is_finite}
        for formula, own in self._formulas([ZERO] * self.size):
            slopes = (frequency(formula, name) for name in own)
            if not all(each is not None and each.names <= constants - own.keys() for each in slopes):
                return False
        return True

    @property
    def has_one_jacobian(self) -> bool:
        """Whether t enters through the lags and added terms at most, which cancel from an error."""
        added = ("input", "typed", "remainder") if self.is_affine else ("input", "typed")
        return "t" not in self.form.names(ignoring=(*STARTS, *LAGS, *added))

    def is_smooth(self, state: State) -> bool:
        """Whether the right side is proved to have a Lipschitz derivative near the box."""
        return all(self._is_smooth(expand(formula), own) for formula, own in self._formulas(state))

    def enclose(self, matrix: Matrix) -> Bounds:
        return enclose_matrix(matrix, self.box, self.whole)

    def _functions(self, state: State) -> Iterator[tuple[Expr, Box]]:
        """Each formula outside the remainder, with the values of its x."""
        form = self.form
        applied = [(term.activation, self.arguments(term, state)) for term in form.terms]
        for functions, spans in ((form.amplification, state), (form.behaviour, state), *applied):
            shared = {(id(pair[0]), id(pair[1])): pair for pair in zip(functions, spans, strict=False)}
            pairs = dict.fromkeys(shared.values())
            yield from ((function, {"x": span}) for function, span in pairs)
        yield from ((entry, {}) for entry in distinct(form.input) if not isinstance(entry, Number))

    def _formulas(self, state: State) -> Iterator[tuple[Expr, Box]]:
        """Every formula, with the past kept apart from the present."""
        yield from self._functions(state)
        if self.form.remainder:
            integrands = (past.integrand for past in self.form.distributed)
            yield from _with_own((*self.form.remainder, *integrands), self._named(state))

    def _named(self, state: State) -> dict[str, Interval]:
        named = dict(zip(self.form.states, state, strict=True))
        named |= {past.name: state[past.state] for past in self.form.delayed}
        for past in self.form.distributed:
            value = self._masses[past.kernel] * past.integrand
            named[past.name] = value_range(value, {**self.box, **named}, self.whole)
        return named

    def _undelayed(self, state: State) -> Bounds:
        behaviour = self.form.behaviour
        return self._linear.plus_diagonal(-self._slopes(behaviour, state)) if behaviour else self._linear

    def _of_term(self, term: Term, state: State, rounded: bool = False) -> Bounds:
        slopes = self._slopes(term.activation, self.arguments(term, state), rounded)
        part = self.enclose(term.weights) * slopes
        return part if term.argument is None else part @ self.enclose(term.argument)

    def _of_remainder(self, state: State) -> Iterator[tuple[Read | None, Bounds]]:
        form = self.form
        if not form.remainder:
            return
        box = {**self.box, **self._named(state)}
        # For each name: where it reads the state, and its slope in each state there.
        one = Interval.point(1)
        sources: dict[str, tuple[Read | None, dict[int, Interval]]] = {
            name: (None, {j: one}) for j, name in enumerate(form.states)
        }
        sources |= {past.name: (Lag(past.lag), {past.state: one}) for past in form.delayed}
        for past in form.distributed:
            used = ((j, name) for j, name in enumerate(form.states) if name in past.integrand.names)
            inner = {j: slope_range(past.integrand, name, box, self.whole) for j, name in used}
            sources[past.name] = past.kernel, inner
        spans: dict[Read | None, dict[Position, Interval]] = defaultdict(dict)
        for i, entry in enumerate(form.remainder):
            for name in sorted(entry.names & sources.keys()):
                (read, inner), outer = sources[name], slope_range(entry, name, box, self.whole)
                for j, slope in inner.items():
                    spans[read][i, j] = spans[read].get((i, j), ZERO) + outer * slope
        yield from ((read, spread(self.size, entries)) for read, entries in spans.items())

    def _is_smooth(self, node: Expr, own: Box) -> bool:
        if not isinstance(node, Call) or node.names.isdisjoint(own):
            return True
        if node.function == "*":
            # u abs(u) has the derivative 2 abs(u).
            parts = factors(node)
            paired = next((part for part in parts if part.names and call("abs", part) in parts), None)
            if paired is not None:
                parts.remove(call("abs", paired))
                return all(self._is_smooth(part, own) for part in parts)
        if not keeps_smoothness(node, own, {**self.box, **own}, self.whole, nearby=True):
            return False
        if all(self._is_smooth(arg, own) for arg in node.args):
            return True
        # A switch that is constant around the box hides the kinks in its argument.
        around = {name: span + _AROUND for name, span in own.items()}
        return node.function in ("sign", "floor") and keeps_smoothness(
            node, own, {**self.box, **around}, self.whole, nearby=True
        )

    @functools.cached_property
    def _ranges(self) -> list[str]:
        names = self.form.names(ignoring=OUTSIDE_THE_FIELD) & self.box.keys() - {"t", *self.form.states}
        return sorted(name for name in names if self.box[name].is_finite and not self.box[name].is_point)

    @functools.cached_property
    def _linear(self) -> Bounds:
        return self.enclose(self.form.linear)

    def _each(self, functions: Sequence[Expr], state: State, rounded: bool = False) -> Bounds:
        if all(isinstance(function, Number) for function in distinct(functions)):
            return Bounds.of(map_shared(lambda entry: Interval.point(cast(Number, entry).value), functions))
        if (rounded or len(state) > _FEW) and all(span.lo is span.hi for span in state):
            found = _together(functions, Bounds.of(state), lambda each, at: values_at(each, "x", at.lo))
            if found is not None:
                return found
        pairs = zip(functions, state, strict=True)
        return Bounds.of(
            value_range(function, {**self.box, "x": span}, self.whole) for function, span in pairs
        )

    def _slopes(self, functions: Sequence[Expr], state: State, rounded: bool = False) -> Bounds:
        if rounded and (spans := Bounds.of(state)).radius.max() < _TINY:
            found = _together(functions, spans, lambda each, on: slopes_on(each, "x", on))
            if found is not None:
                return found
        pairs = zip(functions, state, strict=True)
        return Bounds.of(
            slope_range(function, "x", {**self.box, "x": span}, self.whole) for function, span in pairs
        )


def _together(
    functions: Sequence[Expr], spans: Bounds, enclose: Callable[[Expr, Bounds], Bounds | None]
) -> Bounds | None:
    """Each function on all its intervals at once."""
    places: dict[int, list[int]] = defaultdict(list)
    for index, function in enumerate(functions):
        places[id(function)].append(index)
    lo, hi = zeros(len(functions)), zeros(len(functions))
    for rows in places.values():
        if (found := enclose(functions[rows[0]], spans[rows])) is None:
            return None
        lo[rows], hi[rows] = found.lo, found.hi
    return Bounds(lo, hi)


def steady_field(model: Model[Dynamics], part: Box | None = None) -> SteadyField:
    """Over the model's ranges, or a part of them.

    Formulas that were typed one to a state are enclosed whole, since their parts may cancel.
    """
    form = model.form
    by_rows = form.typed is not None and form.typed.weights == Matrix.identity(form.size)
    by_rows = by_rows or any(term.switching for term in form.terms)
    box, whole = domain(model, form)
    return SteadyField(form.written_out if by_rows else form, {**box, **(part or {})}, whole)


def kernels_of(form: Dynamics) -> list[Kernel]:
    reads = (*(term.read for term in form.terms), *(past.kernel for past in form.distributed))
    return [read for read in dict.fromkeys(reads) if isinstance(read, Kernel)]


def mass_of(kernel: Kernel, box: Box) -> Interval:
    from fracverify.checker.spectra.kernels import kernel_transform

    constants = {name: span for name, span in box.items() if name != "t"}
    return kernel_transform(kernel.density, kernel.start, kernel.end, constants).integral


def without_kernels(form: Dynamics, masses: Mapping[Kernel, Expr]) -> Dynamics:
    """The same right side on constant states."""
    if not masses:
        return form
    integrals = {past.name: masses[past.kernel] * past.integrand for past in form.distributed}
    terms = (
        dataclasses.replace(term, weights=term.weights * masses[term.read], read=None)
        if isinstance(term.read, Kernel)
        else term
        for term in form.terms
    )
    remainder = tuple(substitute(entry, integrals) for entry in form.remainder)
    return dataclasses.replace(form, terms=tuple(terms), remainder=remainder, distributed=(), typed=None)


def _with_own(formulas: Iterable[Expr], named: Box) -> Iterator[tuple[Expr, Box]]:
    return ((entry, {name: named[name] for name in entry.names & named.keys()}) for entry in formulas)


def intervals(vector: Bounds) -> list[Interval]:
    return [Interval(to_fraction(lo), to_fraction(hi)) for lo, hi in zip(vector.lo, vector.hi, strict=True)]


def vanishes(bounds: Bounds) -> bool:
    return not (bounds.lo.any() or bounds.hi.any())
