"""Lowers each entry of `[conditions]` to a `Statement`."""

import dataclasses
import re
from collections.abc import Collection
from typing import Any

from fracverify.errors import InputError
from fracverify.expressions.parser import CONNECTIVES, M_MATRIX, is_condition
from fracverify.expressions.tree import Call, Expr, call, number
from fracverify.models.conditions import algebra
from fracverify.models.conditions.evaluator import NOT_LINEAR, ConditionEvaluator, require_no_broadcast
from fracverify.models.conditions.pencils import Pencils
from fracverify.models.conditions.statement import Line, Quantity, Relation, Statement
from fracverify.models.equations.arrays import Array
from fracverify.models.equations.reals import SCALAR, as_matrix, sized
from fracverify.models.matrix import Matrix
from fracverify.models.table import Table, fold

_NAME = re.compile(r"[^\W_][\w .()-]{0,59}")
_MOST_LINES = 200


def read_conditions(table: Table, taken: Collection[str]) -> dict[str, Statement]:
    """`taken` are the names of the other claims."""
    own, evaluator, found = table.scope.unused(), ConditionEvaluator(table), dict[str, Statement]()
    for name, shape in _section(table, "unknowns", 'P = "symmetric 2"').items():
        try:
            evaluator.declare(name, shape)
        except InputError as error:
            raise error.at(key=f"unknowns.{name}", value=shape) from None
    for name, written in _section(table, "conditions", 'theorem1 = "norm(A, 1) < 1"').items():
        texts, key = written if isinstance(written, list) else [written], f"conditions.{name}"
        if not _NAME.fullmatch(name) or fold(name) in map(fold, (*taken, *found)):
            raise InputError("cannot name a condition, or is taken", key=key, remedy="Use, say, theorem1.")
        if not 0 < len(texts) <= _MOST_LINES:
            raise InputError(f"needs from 1 to {_MOST_LINES} inequalities", key=key, remedy="Give one.")
        reader = _Reader(evaluator)
        for text in texts:
            try:
                reader.add(text)
            except InputError as error:
                raise error.at(key=key, value=text) from None
        found[name] = reader.statement(own)
    for name in table.scope.unused():
        evaluator.parameter(name)
    return found


def _section(table: Table, key: str, example: str) -> dict[str, Any]:
    written = table.raw(key, {})
    if not isinstance(written, dict):
        table.fail(key, "must be a table", f"Write [{key}], then a line such as {example}.")
    return written


class _Reader:
    def __init__(self, evaluator: ConditionEvaluator) -> None:
        self.evaluator, self.lines, self.relations = evaluator, list[Line](), list[Relation]()
        self.pencils = Pencils(evaluator)
        self.sides: list[tuple[Expr, ...]] = []
        evaluator.met.clear()
        evaluator.factors.clear()

    def add(self, text: str) -> None:
        self.evaluator.has_bare_identity = False
        tree, first, self.sides = self.evaluator.tree_of(text), len(self.relations), []
        if not is_condition(tree):
            raise InputError("a relation is needed", remedy="Compare two formulas, as in norm(A, 1) < 1.")
        logic = self._logic(tree, is_plain=True)
        if "t" in self._closure(self.relations[first:])[0]:
            raise InputError(
                "a condition cannot depend on `t`", remedy="Give a bound or a range in its place."
            )
        is_single = isinstance(tree, Call) and tree.function not in CONNECTIVES
        self.lines.append(
            Line(" ".join(text.split()), logic, self.sides[0] if is_single and self.sides else ())
        )

    def statement(self, own: Collection[str]) -> Statement:
        """With only the quantities and the unknowns that it uses."""
        evaluator, names = self.evaluator, list(self.evaluator.variables)
        slopes = [each.slopes for each in self.relations if each.slopes]
        used = {names[column] for each in slopes for column in each.nonzero_columns()}
        unknowns = tuple(each for each in evaluator.unknowns.values() if each.names() & used)
        kept = frozenset().union(*(each.names() for each in unknowns))
        columns = [column for column, name in enumerate(names) if name in kept]
        relations = (
            self.relations
            if len(columns) == len(names)
            else [
                dataclasses.replace(each, slopes=each.slopes and each.slopes.take(columns=columns))
                for each in self.relations
            ]
        )
        return Statement(
            tuple(self.lines),
            tuple(relations),
            self._closure(self.relations)[1],
            unknowns,
            tuple(names[column] for column in columns),
            tuple(name for name in own if name in evaluator.met),
            tuple(
                algebra.real_form(each, "a factor")
                for each in evaluator.factors
                if 1 < each.shape[0] == each.shape[1] <= algebra.LARGEST // 4 and "t" not in each.names
            ),
        )

    def _closure(self, relations: list[Relation]) -> tuple[set[str], tuple[Quantity, ...]]:
        names, needed = set[str]().union(*(each.names() for each in relations)), list[Quantity]()
        for quantity in reversed(self.evaluator.quantities.values()):
            if quantity.name in names:
                names |= quantity.matrix.names
                needed.append(quantity)
        return names, tuple(reversed(needed))

    def _logic(self, tree: Expr, *, is_plain: bool) -> Expr:
        """`is_plain` while only `and` stands above it."""
        assert isinstance(tree, Call)
        sign, evaluator = tree.function, self.evaluator
        if sign in CONNECTIVES:
            parts = [self._logic(each, is_plain=is_plain and sign == "and") for each in tree.args]
            return call("or", call("not", parts[0]), parts[1]) if sign == "implies" else call(sign, *parts)
        if sign == "!=":
            return call("not", self._logic(Call("==", tree.args), is_plain=False))
        evaluator.broadcasts = sign.startswith(".")
        if is_plain and (relation := self._quickly(tree)):
            return self._noted(relation)
        values = [evaluator.value(each) for each in tree.args]
        if not (is_plain and sign != M_MATRIX) and any(
            each.names & {*evaluator.variables} for each in values
        ):
            raise InputError(
                f"{NOT_LINEAR}: one stands under `or`, `not`, `!=` or `m_matrix`",
                remedy="Make each case a condition of its own.",
            )
        if sign == M_MATRIX:
            matrix = algebra.real_form(Array.of(values[0].real("`m_matrix`")), "`m_matrix`")
            return self._noted(Relation("m_matrix", True, matrix))
        is_computed = any(
            side.names and value.shape == SCALAR for side, value in zip(tree.args, values, strict=True)
        )
        if not evaluator.broadcasts or (evaluator.has_bare_identity and is_computed):
            require_no_broadcast(*values)
        if all(each.shape == SCALAR and each.is_real for each in values):
            self.sides.append(tuple(each.scalar("a side") for each in values))
        slack = evaluator.arrays.sum(*(values[::-1] if "<" in sign else values), subtract=True)
        if sign == "==":
            units = [as_matrix(part) for part in slack.parts]
            both = Matrix.block([[*units, *(-part for part in units)]])
            return self._noted(self._split(Relation("entrywise", False, both)))
        if evaluator.broadcasts or (slack.shape == SCALAR and slack.is_real):
            matrix = as_matrix(slack.real(f"`{sign}`"))
            return self._noted(self._split(Relation("entrywise", "=" not in sign, matrix)))
        return self._noted(self._definite(slack, strict="=" not in sign))

    def _quickly(self, tree: Call) -> Relation | None:
        """A real matrix inequality in the unknowns."""
        sign = tree.function
        if sign not in ("<", "<=", ">=", ">") or tree.names.isdisjoint(self.evaluator.unknowns):
            return None
        pencil = self.pencils.of(Call("-", tree.args[::-1] if "<" in sign else tree.args))
        if pencil is None or not 1 < pencil.constant.shape[0] == pencil.constant.shape[1] <= algebra.LARGEST:
            return None
        return self._symmetric(
            Relation("definite", "=" not in sign, *pencil), pencil.constant.shape[0], "symmetric"
        )

    def _definite(self, slack: Array, *, strict: bool) -> Relation:
        size, word = slack.shape[0], "symmetric" if slack.is_real else "symmetric (Hermitian)"
        if size != slack.shape[1]:
            raise InputError(f"is not {word}: it is {sized(slack.shape)}", remedy="`.<` compares each entry.")
        relation = self._split(Relation("definite", strict, algebra.real_form(slack, "a matrix inequality")))
        return self._symmetric(relation, size, word)

    def _symmetric(self, relation: Relation, size: int, word: str) -> Relation:
        rows = relation.matrix.shape[0]
        at = algebra.first_difference(relation.matrix, relation.matrix.transposed)
        if at is None and (slopes := relation.slopes):
            mirror = slopes.take(j * rows + i for i in range(rows) for j in range(rows))
            at = (place := algebra.first_difference(slopes, mirror)) and divmod(place[0], rows)
        if at is not None:
            i, j = (index % size + 1 for index in at)
            raise InputError(
                f"is not {word}: entry ({i}, {j}) does not mirror entry ({j}, {i})",
                remedy="Check the transposes, or write M + M'. `.<` compares each entry.",
            )
        return relation

    def _split(self, relation: Relation) -> Relation:
        """With the unknowns taken out of `matrix`, into `slopes`."""
        if relation.matrix.names.isdisjoint(self.pencils.names):
            return relation
        return Relation(relation.kind, relation.strict, *self.pencils.split(relation.matrix))

    def _noted(self, relation: Relation) -> Expr:
        is_cancelled = relation.slopes is not None and relation.slopes.is_zero
        self.relations.append(dataclasses.replace(relation, slopes=None) if is_cancelled else relation)
        return number(len(self.relations) - 1)
