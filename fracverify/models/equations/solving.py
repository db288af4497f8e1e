"""Solves the equations for the highest derivative of each state."""

from collections import defaultdict
from typing import NamedTuple

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.matrices import from_flint, to_flint
from fracverify.expressions.summands import ONE, scaled, summands
from fracverify.expressions.tree import Expr, Name, is_zero
from fracverify.models.dynamics_keys import over_time
from fracverify.models.equations.chains import Chains, chains_of
from fracverify.models.equations.reads import Reading, Reads
from fracverify.models.equations.reals import respread
from fracverify.models.matrix import Matrix
from fracverify.models.terms import Combination, Neutral


class Solved(NamedTuple):
    chains: Chains
    highest: Combination
    """The highest derivative of each state, less its neutral terms."""
    neutral: tuple[Neutral, ...]


def solve(reads: Reads, residual: Combination, owners: list[str]) -> Solved:
    """`residual` is each right side minus its left side, and `owners` the key that each row comes from."""
    derivatives = {name: reading for name, reading in reads.readings.items() if reading.order is not None}
    residual = _with_bare_derivatives(reads, residual, set(derivatives))
    live = [residual.atoms[j] for j in residual.weights.nonzero_columns()]
    occurring = {name: derivatives[name] for atom in live for name in atom.names if name in derivatives}
    orders: list[set[Expr]] = [set() for _ in reads.states]
    for reading in occurring.values():
        if is_zero(reading.lag) and reading.order is not None:
            orders[reading.state].add(reading.order)
    columns = {atom.name: j for j, atom in enumerate(residual.atoms) if isinstance(atom, Name)}
    _require_derivatives(reads, residual, owners, orders, [columns[n] for n in occurring if n in columns])
    chains = chains_of(reads.table, reads.states, orders)
    tops = [reads.name(Reading(state, order=own[-1])).name for state, own in enumerate(chains.levels)]
    past = {name: reading for name, reading in occurring.items() if not is_zero(reading.lag)}
    linear = {*tops, *past}
    if nested := [atom for atom in live if not isinstance(atom, Name) and not atom.names.isdisjoint(linear)]:
        raise InputError(
            f"the equations cannot be solved for the highest derivative {min(nested[0].names & linear)}",
            key="equations",
            remedy="It, and the derivative of a delayed state, may have no factor that holds the state.",
        )
    mass = residual.weights.take(columns=[columns[name] for name in tops])
    _require_derivatives(reads, residual, owners, orders, [columns[name] for name in tops])
    is_solved = -mass == Matrix.identity(len(tops))
    weights = residual.weights if is_solved else _inverse(reads, -mass) @ residual.weights
    solved_for = derivatives.keys() - chains.names
    rest = [j for j, atom in enumerate(residual.atoms) if atom.names.isdisjoint(solved_for)]
    highest = Combination(weights.take(columns=rest), tuple(residual.atoms[j] for j in rest))
    neutral = {reading: weights.take(columns=[columns[name]]) for name, reading in sorted(past.items())}
    return Solved(chains, highest, _neutral(reads, chains, neutral))


def _with_bare_derivatives(reads: Reads, column: Combination, derivatives: set[str]) -> Combination:
    """Each derivative with a factor free of the state becomes an atom of its own."""

    def parts(atom: Expr) -> dict[Expr, Expr]:
        if atom.names.isdisjoint(derivatives):
            return {atom: ONE}
        return {
            (part if is_fixed else scaled(factor, part)): factor if is_fixed else ONE
            for part, factor in summands(atom, derivatives).items()
            for is_fixed in [factor.names.isdisjoint(reads.moving)]
        }

    is_bare = all(isinstance(atom, Name) or atom.names.isdisjoint(derivatives) for atom in column.atoms)
    return column if is_bare else respread(column, parts)


def _require_derivatives(
    reads: Reads, residual: Combination, owners: list[str], orders: list[set[Expr]], columns: list[int]
) -> None:
    remedy = "Each state needs its own equation, as in D(x) = ...; an abbreviation belongs under [define]."
    nonlinear = any(
        not isinstance(atom, Name) and any(name.startswith("D(") for name in atom.names)
        for atom in residual.atoms
    )
    empty = set(range(len(owners))) - set(residual.weights.take(columns=columns).nonzero_rows())
    if empty and not nonlinear:
        raise InputError("the equation has no highest derivative", key=owners[min(empty)], remedy=remedy)
    if not all(orders):
        state = reads.states[orders.index(set())]
        raise InputError(f"no equation has a highest derivative of `{state}`", key="equations", remedy=remedy)
    if len(owners) != len(orders):
        problem = f"there are {len(owners)} real equations for {len(orders)} real states"
        raise InputError(problem, key="equations", remedy=remedy)


def _inverse(reads: Reads, mass: Matrix) -> Matrix:
    size = mass.shape[0]
    if mass.nonzero_count == size == len(mass.nonzero_rows()) == len(mass.nonzero_columns()):
        entries = dict(mass.entries())
        if all(0 not in over_time(reads.table, entry, reads.time) for entry in set(mass.formulas.values())):
            return Matrix.from_entries(mass.shape, {(j, i): ONE / entry for (i, j), entry in entries.items()})
        problem = "the factor of a highest derivative is not proved to differ from 0"
    elif mass.formulas or size > limits.COUPLED_DERIVATIVES:
        problem = (
            "equations that mix highest derivatives need numbers as their factors, "
            f"and at most {limits.COUPLED_DERIVATIVES} states"
        )
    else:
        try:
            return Matrix.of(from_flint(to_flint(mass.numbers).inv()), {})
        except ZeroDivisionError:
            problem = "the equations do not determine every highest derivative"
    raise InputError(problem, key="equations", remedy="Write each equation as D(x) = ...")


def _neutral(reads: Reads, chains: Chains, columns: dict[Reading, Matrix]) -> tuple[Neutral, ...]:
    by_lag: dict[Expr, dict[tuple[int, int], Expr]] = defaultdict(dict)
    for reading, column in columns.items():
        for (row, _), weight in column.entries():
            if chains.levels[row] != (reading.order,) or "t" in weight.names:
                raise InputError(
                    "a neutral term needs a constant factor, and the one order of its equation, at most 1",
                    key="equations",
                    remedy="Write D(x - N*x(t - 1)) = ...",
                )
            by_lag[reading.lag][row, reading.state] = weight
    if any(over_time(reads.table, lag, reads.time).lo <= 0 for lag in by_lag):
        raise InputError("the lag of a neutral term must stay above 0", key="equations", remedy="Raise it.")
    size = len(chains.names)
    return tuple(Neutral(Matrix.from_entries((size, size), entries), lag) for lag, entries in by_lag.items())
