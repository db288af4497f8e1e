"""Splits the equation of an error into a linear system with constant data, and links that close a loop.

    D (e - neutral) = K * e + B * v,      y = C e,      v_i = the sum of the links that end at target i.

A link turns one source y_j into a signal whose L2 norm is at most `gain` times that of y_j. The derivation
is in docs/rules/frequency.md.
"""

import functools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeVar

import numpy as np

from fracverify.checker.enclosures import Enclosures
from fracverify.checker.entries import require_bounded
from fracverify.checker.error_system import ErrorSystem, error_system
from fracverify.checker.loop.reads import BoundedRead, lag_range, reading_of
from fracverify.checker.rule import demand
from fracverify.checker.spectra.characteristic import Characteristic, Delay
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.matrices import Bounds, zeros
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, number
from fracverify.models.controller import with_constant_amplification_absorbed
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix, Position
from fracverify.models.model import Model
from fracverify.models.terms import Lag, Read, Term

MOST_STATES, MOST_SIGNALS = 200, 600
_NARROW = Fraction(1, 2**30)
"""A constant that is known to this relative width stays in the linear system, as an enclosure."""
_IDLE = Fraction(1, 2**100)
Row = frozenset[tuple[int, Expr]]
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Link:
    source: int
    target: int
    gain: Fraction
    is_static: bool
    """Whether it is what centring leaves of one activation, which does not depend on t."""
    function: Expr | None = field(default=None, compare=False)
    """Whose rest it is. None for the varying part of an entry of a matrix."""
    read: Read | None = field(default=None, compare=False)
    """Where the function is read, unless it is static."""


@dataclass(frozen=True, eq=False)
class Loop:
    linear: Characteristic
    sources: Bounds
    """C."""
    targets: tuple[Bounds, ...]
    """B: at the present, and then at each of the linear system's delays."""
    links: tuple[Link, ...]
    parts: Enclosures
    """Of the error's own equation."""
    reads: tuple[Read | None, ...]
    """Of each of `targets` that is not neutral."""


def loop_of(model: Model[Dynamics], *, stated: bool = False, saturated: bool = False) -> Loop:
    """With `stated`, of the model's own `error`. With `saturated`, bounded activations count as inputs."""
    return model.derived((Loop, stated, saturated), lambda: _derived(model, stated, saturated))


def _derived(model: Model[Dynamics], stated: bool, saturated: bool) -> Loop:
    whole = with_constant_amplification_absorbed(model.form)
    demand(not whole.amplification, "only the max norm covers an amplification that varies")
    demand(not whole.has_inner_integrals, "a distributed delay is covered only as a term of its own")
    system = error_system(model) if stated else None
    form = system.increments if system else whole
    demand(form.size <= MOST_STATES, f"the loop is limited to {MOST_STATES} states")
    builder = _Builder(Enclosures(model, form, saturated=saturated))
    builder.add_term(Term(form.linear, (Name("x"),) * form.size), "linear")
    if form.behaviour:
        builder.add_term(Term(-Matrix.identity(form.size), form.behaviour), "behaviour")
    # The model's own terms are read, as two arguments that differ by a drive must not share a link.
    for term in whole.terms:
        builder.add_term(term, "terms", system)
    for lag, slopes in builder.parts.remainder_slopes.items():
        spans = {at: require_bounded(span, form.remainder[at[0]], "slope") for at, span in slopes.items()}
        builder.add_entries(spans, None if lag is None else Lag(lag))
    return builder.loop()


class _Builder:
    def __init__(self, parts: Enclosures) -> None:
        self.parts, self._size = parts, parts.size
        self._reading = functools.cache(functools.partial(reading_of, parts))
        self._slopes = functools.cache(self._slopes_of)
        self._centres: dict[Read | None, Bounds] = defaultdict(lambda: _nothing(self._size, self._size))
        self._columns: dict[Hashable, list[tuple[Read | None, Bounds]]] = defaultdict(list)
        self._gains: dict[tuple[Row, Hashable], Fraction] = defaultdict(Fraction)
        self._static: set[Hashable] = set()
        self._origins: dict[Hashable, tuple[Expr, Read | None]] = {}

    def add_term(self, term: Term, family: str, system: ErrorSystem | None = None) -> None:
        """With a `system`, the term is in the model's states. Only terms of one family share links."""
        demand(term.switching is None, "weights that switch are not covered here")
        argument = term.argument or Matrix.identity(len(term.activation))
        weights = system.error @ term.weights if system else term.weights
        source = argument @ system.along_error if system else argument
        live = sorted(set(weights.nonzero_columns()).intersection(source.nonzero_rows()))
        for function in set(term.activation).difference(term.activation[j] for j in live):
            self.parts.values(function)
        if not live:
            return
        weights, source = weights.take(columns=live), source.take(rows=live)
        functions = [term.activation[j] for j in live]
        spans = [self._slopes(function) for function in functions]
        if self._centred(source)[1]:
            product = (self.parts.enclose(weights) * Bounds.of(spans)) @ self.parts.enclose(source)
            self.add_entries(dict(_spans(product)), term.read)
            return
        centre, radii = self._centred(weights)
        if isinstance(term.read, Lag) and set(spans) == {ZERO}:
            return
        reading, rows = self._reading(term.read), _rows(source)
        for (i, j), radius in radii.items():
            self._add_entry(rows[j], i, radius * spans[j].magnitude * reading.gain)
        if reading.is_fixed:
            part = centre * Bounds.of(Interval.point(span.middle) for span in spans)
            is_plain = source == Matrix.identity(self._size)
            self._centres[reading.read] += part if is_plain else part @ self.parts.enclose(source)
        for j, place in enumerate(_rows(argument.take(rows=live))):
            column = centre[:, j]
            self._add_activation((family, functions[j], place), functions[j], rows[j], column, reading)

    def add_entries(self, spans: dict[Position, Interval], read: Read | None) -> None:
        """A matrix whose entries may change with t and with the state, times the error at the read."""
        reading, size = self._reading(read), self._size
        for (i, j), span in spans.items():
            spread = span.radius if reading.is_fixed else span.magnitude
            self._add_entry(frozenset({(j, ONE)}), i, spread * reading.gain)
        if reading.is_fixed and spans:
            middles = {at: number(span.middle) for at, span in spans.items()}
            self._centres[reading.read] += self.parts.enclose(Matrix.from_entries((size, size), middles))

    def loop(self) -> Loop:
        parts, size = self.parts, self._size
        if not any(self._gains.values()):
            # One idle link spares every reader of the loop a special case.
            self._add_entry(frozenset({(0, ONE)}), 0, _IDLE)
        gains = {ends: gain for ends, gain in self._gains.items() if gain}
        sources, targets = _numbered(row for row, _ in gains), _numbered(key for _, key in gains)
        demand(
            max(len(sources), len(targets)) <= MOST_SIGNALS, f"the loop is limited to {MOST_SIGNALS} signals"
        )
        reads = list(dict.fromkeys([None, *self._centres]))
        ends = {read: (zeros(size, len(targets)), zeros(size, len(targets))) for read in reads}
        for key, index in targets.items():
            for read, column in self._columns[key]:
                ends[read][0][:, index] += column.lo
                ends[read][1][:, index] += column.hi
        delays = [Delay(self._centres[read], self._reading(read).transform or ZERO) for read in reads[1:]]
        for each in parts.form.neutral:
            demand("t" not in each.weights.names | each.lag.names, "the neutral term varies in time")
            delays.append(Delay(parts.enclose(each.weights), lag_range(parts, each.lag), neutral=True))
        orders = {order: parts.values(order) for order in set(parts.form.orders)}
        demand(all(0 < span.lo <= span.hi <= 1 for span in orders.values()), "an order is not within (0, 1]")
        entries = {(index, j): entry for row, index in sources.items() for j, entry in row}
        return Loop(
            Characteristic(
                parts.form.time,
                tuple(map(orders.__getitem__, parts.form.orders)),
                self._centres[None],
                tuple(delays),
            ),
            parts.enclose(Matrix.from_entries((len(sources), size), entries)),
            (
                *(Bounds(*ends[read]) for read in reads),
                *(_nothing(size, len(targets)) for _ in parts.form.neutral),
            ),
            tuple(
                Link(sources[row], targets[key], gain, key in self._static, *self._origins.get(key, ()))
                for (row, key), gain in gains.items()
            ),
            parts,
            tuple(reads),
        )

    def _add_activation(
        self, key: Hashable, function: Expr, row: Row, column: Bounds, reading: BoundedRead
    ) -> None:
        """One function of one argument is one link, at whatever constant lags and kernels it is read."""
        span = self._slopes(function)
        if reading.is_fixed and "t" not in function.names:
            self._static.add(key)
            self._origins[key] = function, None
            self._columns[key].append((reading.read, column))
            self._gains[row, key] = span.radius
        else:
            key = key, reading.read
            self._origins[key] = function, reading.read
            self._columns[key].append((None, column))
            self._gains[row, key] = (span.radius if reading.is_fixed else span.magnitude) * reading.gain

    def _add_entry(self, row: Row, state: int, gain: Fraction) -> None:
        if state not in self._columns:
            self._columns[state].append(
                (None, Bounds.of(Interval.point(int(i == state)) for i in range(self._size)))
            )
        self._gains[row, state] += gain

    def _slopes_of(self, function: Expr) -> Interval:
        if self.parts.saturates(function):
            return ZERO
        return require_bounded(self.parts.slopes(function), function, "slope")

    def _centred(self, matrix: Matrix) -> tuple[Bounds, dict[Position, Fraction]]:
        """The matrix with each uncertain or varying entry at its middle, and their radii."""
        spans = {
            formula: span
            for formula in dict.fromkeys(matrix.formulas.values())
            for span in [require_bounded(self.parts.values(formula), formula, "value")]
            if "t" in formula.names or span.radius > _NARROW * span.magnitude
        }
        wide = {at: spans[formula] for at, formula in matrix.formulas.items() if formula in spans}
        middles = {at: number(span.middle) for at, span in wide.items()}
        centre = self.parts.enclose(matrix.with_entries(middles) if wide else matrix)
        return centre, {at: span.radius for at, span in sorted(wide.items())}


def _numbered(keys: Iterable[Key]) -> dict[Key, int]:
    return {key: index for index, key in enumerate(dict.fromkeys(keys))}


def _nothing(rows: int, columns: int) -> Bounds:
    entries = zeros(rows, columns)
    return Bounds(entries, entries)


def _rows(matrix: Matrix) -> list[Row]:
    rows: list[list[tuple[int, Expr]]] = [[] for _ in range(matrix.shape[0])]
    for (i, j), entry in matrix.entries():
        rows[i].append((j, entry))
    return list(map(frozenset, rows))


def _spans(matrix: Bounds) -> Iterator[tuple[Position, Interval]]:
    for i, j in np.argwhere(matrix.magnitude.astype(bool)).tolist():
        yield (i, j), Interval(to_fraction(matrix.lo[i, j]), to_fraction(matrix.hi[i, j]))
