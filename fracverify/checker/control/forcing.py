"""Splits the equation of an error into a part with finite slopes, and a push on each entry.

    D e = J e + sum of U e(t - lag) + push,      sign(e_i) push_i <= outward_i wherever e_i is not 0.

The push holds the mismatch, and all that has no finite slopes: relays, fractional powers and switching
weights. A norm that weighs each entry by itself feels only `outward`, which a relay can make negative.
"""

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

from fracverify.checker.enclosures import Enclosures
from fracverify.checker.error_system import ErrorSystem, moving_names, name_at, shown
from fracverify.checker.network.field import Field
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, End, Interval, at_least
from fracverify.exact.matrices import Bounds
from fracverify.expressions.functions import expand
from fracverify.expressions.normal import normal, normal_parts
from fracverify.expressions.ranges import Undefined, enclose, slope_range, value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.summands import (
    ONE,
    Summands,
    affine_parts,
    content,
    factors,
    product,
    scaled,
    summands,
)
from fracverify.expressions.tree import (
    Call,
    Expr,
    Name,
    Number,
    call,
    calls,
    number,
    rewrite,
    substitute,
    total,
)
from fracverify.models.dynamics import Dynamics, each_at
from fracverify.models.model import Model
from fracverify.models.terms import DelayedState, products

_SHARED_DIGITS = 7
FACTOR, _MARK = "#factor", Name("#shifted")


class _Shape(NamedTuple):
    function: Expr
    span: Interval
    """Of the function's argument, x."""


class Split:
    """`limits` bounds some of the drives, by their names. All else ranges over the real line."""

    def __init__(self, model: Model[Dynamics], system: ErrorSystem, limits: Mapping[str, Interval]) -> None:
        self._parts, lags = Enclosures(model, system.form), system.form.lags
        smooth, rest = self._smooth_and_rest(system)
        self.errors = {name_at(name, lag) for name in system.error_names for lag in (None, *lags)}
        self._limits = {name_at(name, lag): span for name, span in limits.items() for lag in (None, *lags)}
        self.pushes: list[list[Expr]] = []
        """The summands of each entry's push."""
        self.is_one_sided = False
        self._limited: list[tuple[str, Expr, bool]] = []
        """Each summand that holds a limited drive, with its entry and whether it joined the push."""
        sloped = []
        for own, entry, mismatch in zip(
            system.error_names, rest, smooth.mismatch or [number(0)] * len(rest), strict=True
        ):
            sloped.append(self._sorted(own, entry, mismatch))
        names = system.error_names
        self.increments = dataclasses.replace(
            smooth.increments,
            remainder=tuple(map(total, sloped)) if any(sloped) else (),
            delayed=tuple(DelayedState(name_at(e, lag), i, lag) for lag in lags for i, e in enumerate(names)),
        )

    def values(self, formula: Expr) -> Interval:
        return self._sum_range(summands(formula, moving_names(formula)))

    def outward(self, own: str, push: Expr) -> End:
        """An upper bound on sign(e) push, for the entry e of this name, wherever e is not 0."""
        size = Name(f"{own} in size")

        def resolved(node: Call) -> Expr:
            if node.function != "sign" or size.name not in node.names:
                return node
            factor, core = content(normal(node.args[0], moving_names(node)))
            return number(1 if factor > 0 else -1) if factor and core == size else node

        def on_side(side: int) -> End:
            formula = rewrite(substitute(expanded, {own: size * side}), resolved) * side
            return self._sum_range(normal_parts(formula, moving_names(formula))).hi

        if own not in push.names:
            span = self.values(push)
            return max(span.hi, -span.lo)
        expanded = expand(push)
        return max(on_side(1), on_side(-1))

    def require_tame_beyond_limits(self) -> None:
        """That the error lasts for as long as a drive, which is bounded meanwhile, is outside its limits."""
        free, form = copy.copy(self), self._parts.form
        free._limits = {}
        is_stepped = form.time == "discrete"
        reads = [None, *(lag for lag in form.lags if self._parts.values(lag).lo < 1)]
        solved_for = {name_at(name, lag) for name in self.increments.states for lag in reads}
        for own, summand, is_pushed in self._limited:
            moving = (part for part in factors(summand) if not part.names.isdisjoint(self.errors))
            unbounded = [part for part in moving if not free._range(part).is_finite]
            if not unbounded or (is_stepped and solved_for.isdisjoint(summand.names)):
                continue
            if not is_stepped and len(unbounded) == 1 and _are_finite(free._slopes(unbounded[0])):
                continue
            if (is_pushed or not is_stepped) and free.outward(own, summand) < INFINITY:
                continue
            slopes = free._slopes(summand)
            is_sloped = _is_sloped(own, summand, slopes)
            if is_stepped:
                is_tame, danger = is_sloped and slopes == self._slopes(summand), "leave a step unsolvable"
            else:
                is_tame, danger = is_sloped, "blow the error up"
            demand(is_tame, f"until the drive enters its box, {shown(summand)} may {danger}")

    def box(self, formula: Expr) -> dict[str, Interval]:
        return self._parts.box | {name: self._span(name) for name in formula.names if "#" in name}

    def _span(self, name: str) -> Interval:
        return at_least(0) if name.endswith(" in size") else self._limits.get(name, REAL_LINE)

    def _sum_range(self, parts: Summands) -> Interval:
        """Groups of summands that share no name with the others are enclosed apart, which loses nothing.

        Those that are multiples of one function, on one interval, share a single close enclosure of it.
        """
        groups: dict[frozenset[str], Summands] = {}
        for part, factor in parts.items():
            groups.setdefault(part.names, {})[part] = factor
        alike: dict[_Shape | None, list[Summands]] = {}
        for names, group in groups.items():
            alike.setdefault(self._shape(names, group), []).append(group)
        found = ZERO
        for shape, members in alike.items():
            if shape is None or len(members) == 1:
                formulas = (
                    total([scaled(factor, part) for part, factor in each.items()]) for each in members
                )
                found = sum(map(self._range, formulas), found)
                continue
            span = value_range(shape.function, {"x": shape.span}, digits=_SHARED_DIGITS)
            sizes = [_sizes(group)[0] for group in members]
            for same_sign in ([size for size in sizes if size > 0], [size for size in sizes if size < 0]):
                found += span * Interval.point(sum(same_sign, Fraction(0)))
        return found

    def _shape(self, names: frozenset[str], group: Summands) -> _Shape | None:
        """The group divided by its first factor, if it holds one state and its factors are numbers."""
        name, sizes = min(names, default=""), _sizes(group)
        is_plain = len(names) == 1 and "#" in name and not self._parts.form.classes
        if not is_plain or len(sizes) < len(group) or sizes[0] == 0:
            return None
        shares = tuple(Number(size / sizes[0]) for size in sizes[1:])
        return _Shape(_in_x(name, tuple(group), shares), self._span(name))

    def _range(self, formula: Expr) -> Interval:
        members = self._parts.form.classes and self._member_values(formula)
        return members or value_range(formula, self.box(formula), self._parts.whole)

    def _member_values(self, formula: Expr) -> Interval | None:
        """A member of a class is known only by its bound."""
        spans: dict[str, Interval] = {}

        def named(node: Call) -> Expr:
            function = Call(node.function, (Name("x"),))
            if self._parts.form.class_of(function) is None:
                return node
            spans[name := f"member {len(spans)}"] = self._parts.values(function)
            return Name(name)

        formula = rewrite(formula, named)
        return value_range(formula, self.box(formula) | spans, self._parts.whole) if spans else None

    def _smooth_and_rest(self, system: ErrorSystem) -> tuple[ErrorSystem, list[Expr]]:
        """The system without its remainder and its steep functions, and what those add to each entry."""
        form, parts, terms = system.form, self._parts, []
        columns = [products(system.error, system.remainder(with_error=True))] if form.remainder else []
        for term in form.terms:
            steep = {function for function in set(term.activation) if not parts.slopes(function).is_finite}
            taken = [j for j, function in enumerate(term.activation) if function in steep]
            if taken:
                outputs = term.outputs(system.states(term.read, with_error=True))
                weights = system.error @ term.weights.take(columns=taken)
                columns.append(products(weights, [outputs[j] for j in taken]))
            kept = tuple(number(0) if function in steep else function for function in term.activation)
            terms += [dataclasses.replace(term, activation=kept)] * (set(kept) != {number(0)})
        if form.behaviour:
            owns = each_at(form.behaviour, system.states(None, with_error=True))
            columns.append(products(-system.error, owns))
        smooth = dataclasses.replace(form, terms=tuple(terms), remainder=(), behaviour=())
        rest = [total([column[i] for column in columns]) for i in range(len(system.responses))]
        return dataclasses.replace(system, form=smooth), rest

    def _sorted(self, own: str, entry: Expr, mismatch: Expr) -> list[Expr]:
        """Returns the summands that slopes bound. Their value at e = 0, and the others, join the push."""
        sloped, steady, pushes = [], [mismatch], []
        for part, factor in normal_parts(
            self._parts.form.require_no_class(entry), moving_names(entry)
        ).items():
            summand = scaled(factor, part)
            if (amplified := self._as_amplified(summand)) is not None:
                sloped.append(amplified[0])
                pushes += amplified[1]
                steady.append(substitute(summand, dict.fromkeys(self.errors, number(0))))
            elif not _are_finite(slopes := self._slopes(summand)) and self.outward(own, summand) <= 0:
                pushes.append(summand)
            elif _is_sloped(own, summand, slopes):
                sloped += [summand] * bool(slopes)
                steady.append(substitute(summand, dict.fromkeys(slopes, number(0))))
            elif (varying := self._with_varying_factor(summand)) is not None:
                sloped.append(varying)
            else:
                pushes.append(summand)
            if not summand.names.isdisjoint(self._limits):
                self._limited.append((own, summand, summand in pushes[-1:]))
        self.is_one_sided = self.is_one_sided or bool(pushes)
        at_zero = total(steady)
        self.pushes.append([normal(at_zero, moving_names(at_zero)), *pushes])
        return sloped

    def _slopes(self, formula: Expr) -> dict[str, Interval]:
        box, whole = self.box(formula), self._parts.whole
        return {name: slope_range(formula, name, box, whole) for name in formula.names & self.errors}

    def _as_amplified(self, summand: Expr) -> tuple[Expr, list[Expr]] | None:
        """The slopes and the push in the change of a F from e = 0, for a bounded a and an F bounded there.

        That change is a(e) (F(e) - F(0)) + (a(e) - a(0)) F(0). Each unknown factor gets a name and a range.
        """
        parts = factors(summand)
        moving = [part for part in parts if not part.names.isdisjoint(self.errors)]
        if len(moving) != 2 or not self._limits:
            return None
        for outer, inner in (moving, moving[::-1]):
            with contextlib.suppress(Undefined):
                values, inside = (enclose(each, self.box(each), self._parts.whole) for each in (outer, inner))
                if not values.is_finite or 0 in values or inside.is_finite:
                    continue
                core = product([*(part for part in parts if part not in moving), inner])
                at_zero = self._range(substitute(core, dict.fromkeys(self.errors, number(0))))
                if not at_zero.is_finite or at_zero == ZERO or not _are_finite(self._slopes(core)):
                    continue
                values, slopes = self._range(outer := _unshifted(outer, self.errors)), self._slopes(outer)
                within = self._factor(values) * core
                if not _are_finite(slopes):
                    return within, [self._factor((values - values) * at_zero)]
                changes = [self._factor(slopes[name] * at_zero) * Name(name) for name in sorted(slopes)]
                return total([within, *changes]), []
        return None

    def _factor(self, span: Interval) -> Name:
        self._limits[name := f"{FACTOR} {len(self._limits)}"] = span
        return Name(name)

    def _with_varying_factor(self, summand: Expr) -> Expr | None:
        """A bounded factor times a function that has finite slopes and is 0 where the error is.

        The factor may then be anything within its bounds, so its entries of the error get other names.
        """
        parts = factors(summand)
        for index, core in enumerate(parts):
            slopes, others = self._slopes(core), product(parts[:index] + parts[index + 1 :])
            is_sloped = bool(slopes) and _are_finite(slopes)
            at_zero = substitute(core, dict.fromkeys(slopes, number(0)))
            if is_sloped and self._range(at_zero) == ZERO and self._range(others).is_finite:
                return substitute(others, {name: Name(f"{name} anywhere") for name in self.errors}) * core
        return None


@functools.lru_cache(maxsize=4096)
def _in_x(name: str, parts: tuple[Expr, ...], shares: tuple[Number, ...]) -> Expr:
    return substitute(total([parts[0], *map(scaled, shares, parts[1:])]), {name: Name("x")})


def _sizes(group: Summands) -> list[Fraction]:
    return [factor.value for factor in group.values() if isinstance(factor, Number)]


def _unshifted(formula: Expr, errors: Collection[str]) -> Expr:
    """With e for e + z, if that is how its one error occurs. Over all e, that changes no range."""
    own, *others = sorted(formula.names.intersection(errors))
    for node in () if others else calls(formula):
        if (affine_parts(node, [own]) or {}).get(Name(own)) == ONE:
            marked = _replaced(formula, node)
            if own not in marked.names:
                return substitute(marked, {_MARK.name: Name(own)})
    return formula


def _replaced(formula: Expr, node: Call) -> Expr:
    if formula == node or not isinstance(formula, Call):
        return _MARK if formula == node else formula
    return call(formula.function, *(_replaced(each, node) for each in formula.args))


def _are_finite(slopes: Mapping[str, Interval]) -> bool:
    return all(span.is_finite for span in slopes.values())


def _is_sloped(own: str, summand: Expr, slopes: Mapping[str, Interval]) -> bool:
    """Whether each slope is finite, except that a continuous decay of the entry itself may be steep."""
    return all(
        span.is_finite or (name == own and span.hi < INFINITY and is_continuous(summand, own))
        for name, span in slopes.items()
    )


class ForcedField(Field):
    """Its offset is what a norm feels of the push."""

    def __init__(self, model: Model[Dynamics], system: ErrorSystem, limits: Mapping[str, Interval]) -> None:
        self.split = split = Split(model, system, limits)
        super().__init__(model, split.increments)
        for entry in self.form.remainder:
            self.everywhere |= split.box(entry)
        self.needs_diagonal = split.is_one_sided

    @functools.cached_property
    def outward(self) -> list[End]:
        pairs = zip(self.form.states, self.split.pushes, strict=True)
        return [self.split.outward(own, total(pushes)) for own, pushes in pairs]

    @functools.cached_property
    def offset(self) -> Bounds:
        if self.needs_diagonal:
            spans = [Interval(-max(end, Fraction(0)), max(end, Fraction(0))) for end in self.outward]
        else:
            spans = [self.split.values(total(pushes)) for pushes in self.split.pushes]
        for row, span in enumerate(spans):
            if not span.is_finite:
                raise Rejected(f"no bound was proved on {self.push_text(row)}")
        return Bounds.of(spans)

    @functools.cached_property
    def rounded_offset(self) -> Bounds:
        return self.offset

    def push_text(self, row: int) -> str:
        return f"what acts on entry {row + 1} of the error, {shown(total(self.split.pushes[row]))}"
