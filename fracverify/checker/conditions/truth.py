"""Whether the lines of a condition with no unknowns left in it hold on a box, and by how much."""

import dataclasses
import functools
from collections.abc import Sequence
from fractions import Fraction

from fracverify.checker.conditions import matrices
from fracverify.checker.conditions.matrices import Family
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import rationals
from fracverify.expressions.conditions import Truth, conjunction, negation, truth
from fracverify.expressions.ranges import Box, Undefined, value_range
from fracverify.expressions.tree import Call, Expr, Name, Number, call
from fracverify.models.conditions.algebra import shares
from fracverify.models.conditions.statement import Quantity, Relation, Statement
from fracverify.models.matrix import Matrix


class Setting:
    """The ranges, with an enclosure of each quantity beside them."""

    def __init__(self, statement: Statement, ranges: Box, *, solver: bool = False) -> None:
        """With `solver`, z3 decides the relations between numbers that enclosures leave open."""
        self.relations, self.box, self.solver = list(statement.relations), dict(ranges), solver
        for quantity in statement.quantities:
            self.box[quantity.name] = _enclosure(quantity, self.box)

    def assign(self, values: Sequence[Fraction]) -> None:
        """Gives the variables these values."""
        column = Matrix.of(rationals(values)[:, None], {})
        for place, relation in enumerate(self.relations):
            if relation.slopes is not None:
                matrix = relation.matrix
                for atom, share in shares(relation.slopes).items():
                    matrix += Matrix.of((share @ column).numbers.reshape(matrix.shape), {}) * atom
                self.relations[place] = dataclasses.replace(relation, matrix=matrix, slopes=None)

    def truth(self, logic: Expr) -> Truth:
        """None also for a relation that still holds unknowns."""
        match logic:
            case Number(place):
                return self._holds(self.relations[int(place)])
            case Call("not", (inner,)):
                return negation(self.truth(inner))
            case Call("and", parts):
                return conjunction(*map(self.truth, parts))
            case Call("or", parts):
                return negation(conjunction(*(negation(self.truth(part)) for part in parts)))
        raise TypeError(f"{logic} is not the logic of a line")

    def slack(self, logic: Expr) -> Fraction:
        """About how far the line is from failing: a least eigenvalue or entry. It decides nothing."""
        if isinstance(logic, Call):
            parts = list(map(self.slack, logic.args))
            return {"and": min(parts), "or": max(parts), "not": -parts[0]}[logic.function]
        assert isinstance(logic, Number)
        relation = self.relations[int(logic.value)]
        if relation.kind == "entrywise":
            return min(value_range(entry, self.box).lower for entry in _entries(relation))
        family = Family.of(relation.matrix, self.box)
        if relation.kind == "definite":
            return -matrices.largest_eigenvalue(-family).upper
        return matrices.m_matrix_slack(family.middle)

    def _holds(self, relation: Relation) -> Truth:
        if relation.slopes is not None:
            return None
        if relation.kind == "entrywise":
            return conjunction(*(self._is_positive(entry, relation.strict) for entry in _entries(relation)))
        family = Family.of(relation.matrix, self.box)
        if relation.kind == "m_matrix":
            return matrices.is_m_matrix(family)
        return matrices.definiteness(family, strict=relation.strict)

    def _is_positive(self, entry: Expr, strict: bool) -> Truth:
        sign = ">" if strict else ">="
        found = truth(call(sign, entry, 0), self.box)
        if found is None:
            found = truth(call(sign, Name("value"), 0), {"value": value_range(entry, self.box)})
        if found is None and self.solver:
            from fracverify.expressions.solver import follows

            spans = [(Name(name), self.box[name]) for name in sorted(entry.names)]
            within = [
                each for x, span in spans for each in (call(">=", x, span.lower), call("<=", x, span.upper))
            ]
            if follows(call(sign, entry, 0), within):
                return True
            return False if follows(call("not", call(sign, entry, 0)), within) else None
        return found


def _entries(relation: Relation) -> list[Expr]:
    return list(dict.fromkeys(entry for row in relation.matrix.rows() for entry in row))


def _enclosure(quantity: Quantity, box: Box) -> Interval:
    if quantity.function == "nabla_decay":
        return _nabla_decay(*(value_range(entry, box) for entry in quantity.matrix.rows()[0]))
    enclose = {
        "eigmax": matrices.largest_eigenvalue,
        "largest_real": matrices.largest_real,
        "spectral_radius": matrices.spectral_radius,
    }
    return enclose[quantity.function](Family.of(quantity.matrix, box))


def _nabla_decay(z: Interval, time: Interval, order: Interval) -> Interval:
    """It rises with z below 1."""
    from fracverify.special.enclosures import decay_enclosure

    if not (z.hi < 1 and time.is_point):
        raise Undefined("the discrete E(z, time) needs z below 1, and one whole time")
    ends = (decay_enclosure("discrete", order, -end, time.lower) for end in {z.lower, z.upper})
    return functools.reduce(Interval.hull, ends)
