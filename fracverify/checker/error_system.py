"""The equation of a stated error e = E x.

The error takes the place of some states, the responses, and the other states z are the drives. With
x = R e + Q z,

    D e = E [F(R e + Q z) - F(Q z)] + E F(Q z).

Slopes bound the first part. The second is the mismatch.
"""

import dataclasses
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fracverify.checker.rule import Rejected, demand
from fracverify.exact.matrices import from_flint, to_flint
from fracverify.expressions.normal import normal, normal_parts
from fracverify.expressions.parser import OWN
from fracverify.expressions.polynomials import polynomial
from fracverify.expressions.printing import to_text
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, Number, is_zero, number, rewrite, substitute, total
from fracverify.models.controller import with_constant_amplification_absorbed
from fracverify.models.dynamics import Dynamics, each_at
from fracverify.models.impulses import Impulses
from fracverify.models.matrix import Matrix, Position
from fracverify.models.model import Model
from fracverify.models.terms import DelayedState, Held, Kernel, Lag, Read, Term, products

_MOST_AMPLIFIED = 40


@dataclass(frozen=True, eq=False)
class ErrorSystem:
    form: Dynamics
    """With no amplification: any is written into the remainder."""
    error: Matrix
    responses: list[int]
    drives: list[int]
    along_error: Matrix
    """R."""
    along_drives: Matrix
    """Q."""
    centre: tuple[Expr, ...] = ()
    """If present, x = R e + Q z + centre."""

    @functools.cached_property
    def increments(self) -> Dynamics:
        """Dynamics with the slopes of D e in e. For a linear model it is D e, less the mismatch.

        The drives are free names in the remainder.
        """
        orders = tuple(self.form.orders[j] for j in self.responses)
        demand(
            len(set(self.form.orders)) == 1
            or all(self.form.orders[j] == orders[i] for (i, j), _ in self.error.entries()),
            "an entry of the error mixes states of different orders",
        )
        moved = self._moved(self.error, self.along_error, self.error_names, orders)
        starts = [x - c for x, c in zip(self.form.initial, self.centre, strict=False)] or self.form.initial
        initial = tuple(products(self.error, starts))
        demand(
            all(
                _cancelled(self.error @ each.weights @ self.along_drives).is_zero
                for each in self.form.neutral
            ),
            "where the error is 0, it is still driven by a neutral term",
        )
        return dataclasses.replace(moved, initial=initial, impulses=self._jumps())

    @functools.cached_property
    def drive_increments(self) -> Dynamics:
        """Likewise of D z in z, with the error as free names."""
        rows = Matrix.identity(self.form.size).take(rows=self.drives)
        orders = tuple(self.form.orders[j] for j in self.drives)
        return self._moved(rows, self.along_drives, self.drive_names, orders)

    @functools.cached_property
    def drive_is_closed(self) -> bool:
        """Whether no response acts on a drive."""
        form, responses = self.form, set(self.responses)
        names = {form.states[j] for j in responses} | {past.name for past in form.distributed}
        names |= {past.name for past in form.delayed if past.state in responses}
        matrices = [
            form.linear.take(rows=self.drives),
            *(each.weights.take(self.drives) for each in form.neutral),
        ]
        matrices += [form.impulses.gain.take(rows=self.drives)] if form.impulses else []
        for term in form.terms:
            felt = term.weights.take(rows=self.drives).nonzero_columns()
            matrices.append((term.argument or Matrix.identity(form.size)).take(rows=felt))
        return all(responses.isdisjoint(matrix.nonzero_columns()) for matrix in matrices) and all(
            names.isdisjoint(form.remainder[j].names) for j in self.drives if form.remainder
        )

    @functools.cached_property
    def mismatch(self) -> tuple[Expr, ...]:
        """E F(Q z), in t and the drives, present and past. It is empty if all of it cancels."""
        form, now = self.form, self.states(None, with_error=False)
        one = Matrix.identity(form.size)
        blocks: list[tuple[Matrix, Sequence[Expr]]] = [(form.linear, now), (one, form.input)]
        integrands: dict[Kernel, list[tuple[Matrix, Sequence[Expr]]]] = {}
        for term in form.terms:
            if isinstance(term.read, Kernel):
                integrands.setdefault(term.read, []).append((term.weights, term.outputs(now)))
            else:
                blocks.append((term.weights, term.outputs(self.states(term.read, with_error=False))))
        demand(
            not any(map(self._left_in_error, integrands.values())),
            "where the error is 0, it is still driven by a distributed delay",
        )
        blocks += [(one, self.remainder(with_error=False))] if form.remainder else []
        blocks += [(-one, each_at(form.behaviour, now))] if form.behaviour else []
        return self._left_in_error(blocks)

    def _with_known_members(self, formula: Expr, moving: frozenset[str]) -> Expr:
        """Each member of a class has that class's value at 0."""
        values = {OWN + each.name: each.at_zero for each in self.form.classes}

        def known(node: Call) -> Expr:
            value = values.get(node.function)
            return value if value is not None and is_zero(normal(node.args[0], moving)) else node

        return rewrite(formula, known) if values else formula

    def _left_in_error(self, blocks: list[tuple[Matrix, Sequence[Expr]]]) -> tuple[Expr, ...]:
        """E times the sum of each matrix times its column, or nothing if that is 0."""
        moving = moving_names(*(atom for _, atoms in blocks for atom in atoms))
        columns: dict[Expr, int] = {ONE: 0}
        spreads: list[dict[Position, Expr]] = []
        split = functools.cache(lambda atom: normal_parts(self._with_known_members(atom, moving), moving))
        for _, atoms in blocks:
            parts = ((row, *item) for row, atom in enumerate(atoms) for item in split(atom).items())
            spreads.append(
                {(row, columns.setdefault(part, len(columns))): share for row, part, share in parts}
            )
        weights = Matrix.zeros(len(self.responses), len(columns))
        for (block, atoms), spread in zip(blocks, spreads, strict=True):
            weights += self.error @ block @ Matrix.from_entries((len(atoms), len(columns)), spread)
        weights = _cancelled(weights)
        return () if weights.is_zero else tuple(products(weights, list(columns)))

    @functools.cached_property
    def right_sides(self) -> list[Expr]:
        """Of every state, in the error and the drives. It suits small models only."""
        return dataclasses.replace(self, form=self.form.written_out).remainder(with_error=True)

    def require_no_mismatch(self) -> None:
        for row, entry in enumerate(self.mismatch, start=1):
            demand(is_zero(entry), f"where the error is 0, its entry {row} is still driven by {shown(entry)}")

    @property
    def error_names(self) -> list[str]:
        return [f"#e{i + 1}" for i in range(len(self.responses))]

    @property
    def drive_names(self) -> list[str]:
        """The mark keeps a state apart from any parameter, and from an entry of the error."""
        return [f"{self.form.states[j]}#" for j in self.drives]

    def states(self, read: Read | Expr | None, *, with_error: bool) -> list[Expr]:
        """R e + Q z, or Q z alone."""
        parts = [products(self.along_drives, [Name(name_at(name, read)) for name in self.drive_names])]
        if with_error:
            parts.append(products(self.along_error, [Name(name_at(name, read)) for name in self.error_names]))
        return [total(list(row)) for row in zip(*parts, *filter(None, [self.centre]), strict=True)]

    def remainder(self, *, with_error: bool) -> list[Expr]:
        form = self.form
        values = dict(zip(form.states, self.states(None, with_error=with_error), strict=True))
        pasts = {lag: self.states(lag, with_error=with_error) for lag in {past.lag for past in form.delayed}}
        values |= {past.name: pasts[past.lag][past.state] for past in form.delayed}
        return [substitute(entry, values) for entry in form.remainder]

    def _moved(self, left: Matrix, right: Matrix, names: list[str], orders: tuple[Expr, ...]) -> Dynamics:
        """`left` times the right side, as `right` times the named variables move the state."""
        form, size = self.form, len(names)
        picks = right.transposed.entries()
        picked = [j for (_, j), _ in picks] if left @ right == Matrix.identity(size) else []
        is_plain = len(picked) == size and left.take(columns=picked) == Matrix.identity(size)
        others = [self.remainder(with_error=True)] if form.remainder else []
        if form.behaviour and not is_plain:
            others.append([-own for own in each_at(form.behaviour, self.states(None, with_error=True))])
        rest = products(left, [total(list(row)) for row in zip(*others, strict=True)]) if others else []
        moving = moving_names(*rest)
        lags = dict.fromkeys(past.lag for past in form.delayed) if rest else ()
        return Dynamics(
            time=form.time,
            orders=orders,
            states=tuple(names),
            initial=(number(0),) * size,
            linear=left @ form.linear @ right,
            terms=tuple(term for given in form.terms if (term := _moved_term(given, left, right))),
            input=(number(0),) * size,
            behaviour=tuple(form.behaviour[j] for j in picked) if form.behaviour and is_plain else (),
            remainder=tuple(normal(entry, moving) for entry in rest),
            delayed=tuple(
                DelayedState(name_at(name, lag), i, lag) for lag in lags for i, name in enumerate(names)
            ),
            neutral=tuple(
                dataclasses.replace(each, weights=left @ each.weights @ right) for each in form.neutral
            ),
            classes=form.classes,
        )

    def _jumps(self) -> Impulses | None:
        impulses = self.form.impulses
        if impulses is None:
            return None
        offsets = [impulses.gain @ self.along_drives, impulses.carried or Matrix.zeros(self.form.size, 1)]
        centre, add = (
            Matrix.from_rows([[entry] for entry in column]) if column else Matrix.zeros(self.form.size, 1)
            for column in (self.centre, impulses.add)
        )
        offsets.append(impulses.gain @ centre + add - centre)
        keeps_zero = all(_cancelled(self.error @ offset).is_zero for offset in offsets)
        demand(keeps_zero and not impulses.formulas, "an impulse may move an error of 0 away from 0")
        gain = self.error @ impulses.gain @ self.along_error
        return dataclasses.replace(impulses, gain=_cancelled(gain), add=(), carried=None)


def error_system(model: Model[Dynamics]) -> ErrorSystem:
    return model.derived(
        ErrorSystem, lambda: derived_system(with_constant_amplification_absorbed(model.form))
    )


def derived_system(form: Dynamics) -> ErrorSystem:
    error = form.error
    if error is None:
        raise Rejected("the model has no [controller] and no `error`")
    demand("t" not in error.names, "no rule covers an error whose factors depend on t")
    if form.amplification:
        demand(form.size <= _MOST_AMPLIFIED, f"an amplification is covered for {_MOST_AMPLIFIED} states")
        form = form.written_out
    demand(not form.has_inner_integrals, "a distributed delay is covered only as a term of its own")
    responses, inverse = _own_states(error) or _eliminated(error)
    drives = sorted(set(range(form.size)).difference(responses))
    one = Matrix.identity(form.size)
    along_error = one.take(columns=responses) @ inverse
    along_drives = one.take(columns=drives) - along_error @ error.take(columns=drives)
    return ErrorSystem(form, error, responses, drives, along_error, along_drives)


def moving_names(*formulas: Expr) -> frozenset[str]:
    """Time, and the names of the error and the drives, which all bear a mark."""
    return frozenset({"t", *(name for formula in formulas for name in formula.names if "#" in name)})


def shown(formula: Expr) -> str:
    """A formula in the error and the drives, for a message."""
    text = re.sub(r"\+ (?:\(-([\d./]+)\)|-([\d./]+))", r"- \1\2", to_text(formula).replace("#", ""))
    text = re.sub(r"factor \d+", "(the jump of a factor, times the drive)", text)
    return text if len(text) < 120 else f"{text[:110]} ..."


def _own_states(error: Matrix) -> tuple[list[int], Matrix] | None:
    """For each entry of the error, the last state that it alone holds, and the inverse of their factors."""
    rows: dict[int, list[tuple[int, Expr]]] = {}
    for (i, j), entry in error.entries():
        rows.setdefault(j, []).append((i, entry))
    own = {
        held[0][0]: (j, held[0][1])
        for j, held in sorted(rows.items())
        if len(held) == 1 and not held[0][1].names
    }
    if len(own) < error.shape[0] or not all(isinstance(entry, Number) for _, entry in own.values()):
        return None
    states, entries = zip(*(own[i] for i in sorted(own)), strict=True)
    return list(states), Matrix.from_diagonal([ONE / entry for entry in entries])


def _eliminated(error: Matrix) -> tuple[list[int], Matrix]:
    demand(not error.formulas, "each entry of the error needs a state whose factor is a number")
    count, size = error.shape
    reduced, rank = to_flint(error.numbers[:, ::-1]).rref()
    demand(rank == count, "some entries of the error follow from the others; leave those out")
    states = sorted(size - 1 - next(j for j in range(size) if reduced[i, j]) for i in range(count))
    return states, Matrix.of(from_flint(to_flint(error.take(columns=states).numbers).inv()), {})


def _moved_term(term: Term, left: Matrix, right: Matrix) -> Term | None:
    weights, argument = left @ term.weights, _cancelled(term.argument @ right if term.argument else right)
    live = argument.nonzero_rows()
    one = Matrix.identity(argument.shape[1])
    if argument.take(rows=live) != one:
        live = sorted(set(live).intersection(weights.nonzero_columns()))
    argument = argument.take(rows=live)
    functions = tuple(term.activation[j] for j in live)
    return (
        Term(weights.take(columns=live), functions, term.read, None if argument == one else argument)
        if live
        else None
    )


def _cancelled(matrix: Matrix) -> Matrix:
    """With 0 for each formula that is 0 once it is multiplied out."""
    return matrix.with_formulas(lambda entry: entry if polynomial(entry).terms else number(0))


def name_at(name: str, read: Read | Expr | None) -> str:
    lag = read.length if isinstance(read, Lag) else read
    if isinstance(lag, Kernel | Held):
        raise Rejected("the error is derived for present and delayed states only")
    return name if lag is None else f"{name}({to_text(Name('t') - lag)})"
