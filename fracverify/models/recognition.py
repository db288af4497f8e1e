"""Finds the linear and the slope-bounded parts of a right side. Every step is an identity."""

import dataclasses
import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.expressions.parser import OWN
from fracverify.expressions.ranges import Undefined, slope_range, value_range
from fracverify.expressions.summands import (
    ONE,
    Summands,
    affine_parts,
    content,
    factors,
    product,
    scaled,
    summands,
    summed,
)
from fracverify.expressions.tree import (
    Call,
    Expr,
    Name,
    Number,
    call,
    calls,
    is_zero,
    number,
    substitute,
    total,
)
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix, Position
from fracverify.models.terms import Combination, Lag, Read, Term, products

_X = Name("x")
_MOST_PRODUCTS = 16
_MOST_COMPARED = 2000
Direction = frozenset[tuple[int, Expr]]
"""A linear combination of the states: the factor of each that occurs."""


@dataclass(frozen=True)
class _Channel:
    """A function of x, applied to one linear combination of the states at one read."""

    function: Expr
    direction: Direction
    read: Read | None

    @property
    def state(self) -> int | None:
        """The state, if the combination is just one."""
        (index, factor), *others = self.direction
        return index if factor == ONE and not others else None


def recognise(form: Dynamics, ranges: Mapping[str, Interval] | None = None) -> Dynamics:
    """The form with its parts filled in from `typed`. What is not recognised goes to `remainder`."""
    if form.typed is None:
        return form
    reader = _Reader(form, ranges or {})
    amplification, typed = reader.amplified(form.typed)
    spread, parts = reader.split(typed)
    weights = typed.weights @ spread
    channels = {part: j for j, part in enumerate(parts) if isinstance(part, _Channel)}
    others = [j for j, part in enumerate(parts) if not isinstance(part, _Channel) and j]
    rest = products(
        weights.take(columns=others), [part for part in parts[1:] if not isinstance(part, _Channel)]
    )
    plain = {each: j for each, j in channels.items() if each.function == _X and each.read is None}
    linear = weights.take(columns=plain.values()) @ _arguments(list(plain), form.size)
    # Columns that are proportional in `spread` are so in `weights`, and far quicker to compare.
    compared = weights if weights.nonzero_count <= _MOST_COMPARED else spread
    channels = _merged(compared, {each: j for each, j in channels.items() if each not in plain})
    behaviour, channels = reader.own_decays(weights, channels)
    return dataclasses.replace(
        form,
        linear=linear,
        terms=tuple(_terms(weights, channels)),
        input=tuple(row[0] for row in weights.take(columns=[0]).rows()),
        amplification=amplification,
        behaviour=behaviour,
        remainder=tuple(rest) if others else (),
    )


def affine(formulas: Sequence[Expr], names: Sequence[str]) -> tuple[Matrix, tuple[Expr, ...]] | None:
    """M and b, if the formulas are M names + b."""
    columns, entries, offsets = {name: j for j, name in enumerate(names)}, dict[Position, Expr](), []
    for i, formula in enumerate(formulas):
        if (parts := affine_parts(formula, columns)) is None:
            return None
        offsets.append(parts.get(ONE, number(0)))
        entries |= {
            (i, columns[part.name]): factor for part, factor in parts.items() if isinstance(part, Name)
        }
    return Matrix.from_entries((len(formulas), len(names)), entries), tuple(offsets)


class _Reader:
    def __init__(self, form: Dynamics, ranges: Mapping[str, Interval]) -> None:
        self._form, self._ranges = form, ranges
        self._sources: dict[str, tuple[int, Read | None]] = {s: (i, None) for i, s in enumerate(form.states)}
        self._sources |= {past.name: (past.state, Lag(past.lag)) for past in form.delayed}
        self._integrals = {past.name: past for past in form.distributed}
        self._moving = {*self._sources, *self._integrals}
        self._functions: dict[Expr, Expr | None] = {}
        self._x_is_free = "x" in self._moving or "x" not in form.names()

    def amplified(self, typed: Combination) -> tuple[tuple[Expr, ...], Combination]:
        """Takes out of each row that is one product its positive, bounded factors in the row's own state."""
        size, weights = self._form.size, typed.weights
        entries = dict(weights.entries()) if weights.nonzero_count <= 4 * size else {}
        counts = Counter(i for i, _ in entries)
        found, atoms, moved = list[Expr]([ONE] * size), list(typed.atoms), dict[Position, Expr]()
        for (i, j), weight in entries.items():
            parts = factors(typed.atoms[j]) if counts[i] == 1 else []
            own = [function for part in parts if (function := self._amplification(part, i))]
            rest = [part for part in parts if not self._amplification(part, i)]
            if own and any(not part.names.isdisjoint(self._moving) for part in rest):
                found[i] = product(own)
                moved |= {(i, j): number(0), (i, len(atoms)): weight}
                atoms.append(product(rest))
        if not moved:
            return (), typed
        entries = {at: entry for at, entry in (entries | moved).items() if not is_zero(entry)}
        used = sorted({j for _, j in entries})
        weights = Matrix.from_entries((size, len(atoms)), entries).take(columns=used)
        return tuple(found), Combination(weights, tuple(atoms[j] for j in used))

    def split(self, typed: Combination) -> tuple[Matrix, list[Expr | _Channel]]:
        """The atoms as a matrix times parts, where the first part is 1."""
        columns: dict[Expr | _Channel, int] = {ONE: 0}
        entries: dict[Position, list[Expr]] = defaultdict(list)
        for row, atom in enumerate(typed.atoms):
            for part, factor in self._parts(atom):
                entries[row, columns.setdefault(part, len(columns))].append(factor)
        shape = len(typed.atoms), len(columns)
        spread = Matrix.from_entries(shape, {at: total(terms) for at, terms in entries.items()})
        return spread, list(columns)

    def own_decays(
        self, weights: Matrix, channels: dict[_Channel, int]
    ) -> tuple[tuple[Expr, ...], dict[_Channel, int]]:
        """A function with no finite slopes is of use to the norms only as its own state's behaviour."""
        rows: list[list[Expr]] = [[] for _ in range(self._form.size)]
        kept, steep = dict(channels), functools.cache(self._is_steep)
        for channel, j in channels.items():
            i = channel.state
            is_steep = channel.read is None and steep(channel.function)
            if is_steep and i is not None and weights.take(columns=[j]).nonzero_rows() == [i]:
                rows[i].append(scaled(-weights[i, kept.pop(channel)], channel.function))
        return tuple(map(total, rows)) if any(rows) else (), kept

    def _parts(self, atom: Expr) -> Iterator[tuple[Expr | _Channel, Expr]]:
        for part, factor in summands(atom, self._moving).items():
            if isinstance(part, Name) and part.name in self._integrals:
                yield from self._integral(part, factor)
            elif part != ONE and (channel := self._channel(part)):
                yield channel, factor
            elif len(pieces := self._multiplied_out(part)) > 1 or part not in pieces:
                for piece, share in pieces.items():
                    yield (piece != ONE and self._channel(piece)) or piece, scaled(factor, share)
            else:
                yield part, factor

    def _integral(self, name: Name, factor: Expr) -> list[tuple[Expr | _Channel, Expr]]:
        past, found = self._integrals[name.name], list[tuple[Expr | _Channel, Expr]]()
        parts = summands(past.integrand, self._moving)
        # A constant summand has no channel of its own, so it stays inside the function.
        for part, share in ({past.integrand: ONE} if ONE in parts else parts).items():
            channel = None if part == ONE or "t" in share.names else self._channel(part)
            if channel is None or channel.read is not None:
                return [(name, factor)]
            found.append((dataclasses.replace(channel, read=past.kernel), scaled(factor, share)))
        return found

    def _multiplied_out(self, part: Expr) -> Summands:
        """So that a switching weight, (a + b sign(g)) f, gives a f to the terms."""
        if not (isinstance(part, Call) and part.function == "*"):
            return {part: ONE}
        left, right = (summands(arg, self._moving) for arg in part.args)
        if len(left) * len(right) > _MOST_PRODUCTS:
            return {part: ONE}
        pairs = ((scaled(p, q), scaled(a, b)) for p, a in left.items() for q, b in right.items())
        return summands(total([scaled(factor, piece) for piece, factor in pairs]), self._moving)

    def _channel(self, part: Expr) -> _Channel | None:
        moving = part.names & self._moving
        if len(moving) == 1 and (source := self._sources.get(name := min(moving))):
            # The neurons of a network mostly share one activation.
            shape = substitute(part, {name: _X})
            if "t" in part.names or not self._x_is_free:
                return None
            function = self._functions[shape] = self._functions.get(shape) or self._in_x(
                part, {Name(name): ONE}
            )
            return _Channel(function, frozenset({(source[0], ONE)}), source[1]) if function else None
        reads = {self._sources[name][1] for name in moving if name in self._sources}
        if len(reads) != 1 or not moving <= self._sources.keys() or "t" in part.names or not self._x_is_free:
            return None
        if len({self._sources[name][0] for name in moving}) < len(moving):
            return None
        base: Summands = {}
        function = self._in_x(part, base)
        if function is None or len(base) != len(moving) or any(map(is_zero, base.values())):
            return None
        direction = ((self._sources[name][0], base[Name(name)]) for name in moving)
        return _Channel(function, frozenset(direction), reads.pop())

    def _in_x(self, node: Expr, base: Summands) -> Expr | None:
        """The node as a formula in x = base. An empty base becomes the first linear combination met."""
        if node.names.isdisjoint(self._moving):
            return node
        if (parts := affine_parts(node, self._moving)) is None:
            args = [self._in_x(arg, base) for arg in node.args] if isinstance(node, Call) else []
            known = [arg for arg in args if arg is not None]
            return call(node.function, *known) if isinstance(node, Call) and len(known) == len(args) else None
        offset = parts.pop(ONE, number(0))
        base.update(base or parts)
        ratio = _ratio(parts, base)
        return None if ratio is None else total([scaled(ratio, _X), offset])

    def _amplification(self, part: Expr, row: int) -> Expr | None:
        channel = self._channel(part) if part.names & self._moving == {self._form.states[row]} else None
        if channel is None or _has_class(channel.function):
            return None
        try:
            span = value_range(channel.function, self._box(channel.function))
        except (Undefined, InputError):
            return None
        return channel.function if span.is_finite and span.lo > 0 else None

    def _is_steep(self, function: Expr) -> bool:
        try:
            return not _has_class(function) and not slope_range(function, "x", self._box(function)).is_finite
        except (Undefined, InputError):
            return False

    def _box(self, function: Expr) -> dict[str, Interval]:
        return {name: self._ranges.get(name, REAL_LINE) for name in function.names}


def _has_class(function: Expr) -> bool:
    return any(node.function.startswith(OWN) for node in calls(function))


def _ratio(parts: Summands, base: Summands) -> Expr | None:
    """The factor by which one linear combination exceeds the other, if that is plain to see."""
    if parts.keys() != base.keys():
        return None
    if list(base.values()) == [ONE]:
        return next(iter(parts.values()))
    pairs = [(content(factor), content(base[name])) for name, factor in parts.items()]
    if any(own[1] != its[1] or not its[0] for own, its in pairs):
        return None
    ratios = {own[0] / its[0] for own, its in pairs}
    return Number(ratios.pop()) if len(ratios) == 1 else None


def _merged(weights: Matrix, channels: dict[_Channel, int]) -> dict[_Channel, int]:
    """Functions of one argument whose columns are proportional become one, whose slopes may be narrower.

    (|x + 1| - |x - 1|)/2 has slopes from 0 to 1, but each half has slopes from -1/2 to 1/2.
    """
    groups: dict[tuple[Direction, Read | None], list[_Channel]] = defaultdict(list)
    for channel in channels:
        groups[channel.direction, channel.read].append(channel)
    merged: dict[_Channel, int] = {}
    for group in groups.values():
        if len(group) == 1:
            merged[group[0]] = channels[group[0]]
            continue
        alike: dict[object, list[tuple[_Channel, Fraction]]] = defaultdict(list)
        for channel in group:
            alone = _has_class(channel.function)
            shape, size = (channel, Fraction(1)) if alone else _shape(weights, channels[channel])
            alike[shape].append((channel, size))
        for (first, unit), *others in alike.values():
            shares: Summands = {each.function: Number(size / unit) for each, size in [(first, unit), *others]}
            function = summed(shares)
            joined = dataclasses.replace(first, function=function)
            if joined in merged or (others and joined in channels):
                merged |= {each: channels[each] for each, _ in [(first, unit), *others]}
            else:
                merged[joined] = channels[first]
    return merged


def _shape(weights: Matrix, column: int) -> tuple[object, Fraction]:
    """What proportional columns have in common, and this one's multiple of that."""
    entries = [
        (row, *content(scaled(factor, part)))
        for (row, _), entry in sorted(weights.take(columns=[column]).entries(), key=lambda item: item[0])
        for part, factor in summands(entry, entry.names).items()
    ]
    size = next((value for _, value, _ in entries if value), None)
    if size is None:
        return column, Fraction(1)
    return tuple((row, value / size, core) for row, value, core in entries), size


def _arguments(channels: Sequence[_Channel], size: int) -> Matrix:
    entries = {(k, j): factor for k, channel in enumerate(channels) for j, factor in channel.direction}
    return Matrix.from_entries((len(channels), size), entries)


def _terms(weights: Matrix, channels: dict[_Channel, int]) -> Iterator[Term]:
    """For each read: as few terms as hold one function of each state, and one for all other arguments."""
    size = weights.shape[0]
    layers: dict[Read | None, list[dict[int, _Channel]]] = {None: []}
    mixed: dict[Read | None, list[_Channel]] = defaultdict(list)
    for channel in channels:
        if channel.state is None:
            mixed[channel.read].append(channel)
            continue
        own = layers.setdefault(channel.read, [])
        if all(channel.state in layer for layer in own):
            own.append({})
        next(layer for layer in own if channel.state not in layer)[channel.state] = channel
    padded = Matrix.block([[weights, Matrix.zeros(size, 1)]])
    for read, own in layers.items():
        for layer in own:
            columns = [channels[layer[j]] if j in layer else weights.shape[1] for j in range(size)]
            functions = tuple(layer[j].function if j in layer else number(0) for j in range(size))
            yield Term(padded.take(columns=columns), functions, read)
    for read, group in mixed.items():
        functions = tuple(channel.function for channel in group)
        yield Term(
            weights.take(columns=map(channels.__getitem__, group)), functions, read, _arguments(group, size)
        )
