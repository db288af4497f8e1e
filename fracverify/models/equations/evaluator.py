"""Evaluates the matrix language on a model's parameters. `dynamic.py` adds the states and the definitions."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.storage import ExactMatrix
from fracverify.expressions.matrix_parser import ROW, ROWS, parse_matrices
from fracverify.expressions.parser import OWN, Arities, is_condition
from fracverify.expressions.printing import to_text
from fracverify.expressions.summands import ONE, affine_parts
from fracverify.expressions.tree import Call, Expr, Name, Number
from fracverify.models import datafiles
from fracverify.models.equations.arrays import Array, Arrays, misfit
from fracverify.models.equations.matrix_functions import MATRIX_FUNCTIONS
from fracverify.models.equations.outline import WORD
from fracverify.models.equations.reals import SCALAR, ZERO, Reals
from fracverify.models.matrix import Matrix
from fracverify.models.scope import check_constant
from fracverify.models.table import Table, is_matrix_table

DIMENSIONS = {"real": 1, "complex": 2, "quaternion": 4}
_UNITS = {1: {}, 2: {"i": 1, "j": 1}, 4: {"i": 1, "j": 2, "k": 3}}
_MATRIX_SIGN = re.compile(
    r"[';⊗⊙⊤ᵀ]|[^0-9]\.[*/^]|\\begin|\[[^()]*,"
    # A space may part the entries of a row, as in 1e3*[1.3 -0.2].
    r"|\[[^][]*(?:[\w.)]\s+[-+−–][\w.(]|[0-9]\s+[0-9.])"
)
_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+]0[0-9]+)?"
_COMPLEX = re.compile(rf"({_NUMBER})(?: \+ \(({_NUMBER})\)\*i)?")
_LITERAL_IN_A_FORMULA = re.compile(r"\A[^[%=]*[^[%=\s]\s*\[|\]'?\s*[-+*/^.)]")


@dataclass(frozen=True)
class Frame:
    """What surrounds a formula while it is evaluated."""

    bound: Mapping[str, Array] = field(default_factory=dict)
    entrywise: bool = False
    """Whether * / ^ act on each entry, as in a function of one number that is applied to a column."""


class ArrayEvaluator:
    def __init__(self, table: Table) -> None:
        """`table` is the top of the model file."""
        self.table, self.scope = table, table.scope
        self.dimension = dimension = DIMENSIONS[table.choice("numbers", DIMENSIONS, "real")]
        self.moving: set[str] = set()
        self.arrays = Arrays(Reals(self.moving))
        self.units = {name: unit for name, unit in _UNITS[dimension].items() if name not in self.scope}
        self._units_met: set[str] = set()
        self._unfinished: list[str] = []
        if taken := next((name for name in "ijk"[: dimension - 1] if name in self.scope), None):
            raise InputError("is also an imaginary unit", key=f"parameters.{taken}", remedy="Rename it.")

    def vocabulary(self, text: str) -> tuple[set[str], dict[str, Collection[int]]]:
        """The names and the functions that this text may use."""
        functions = {name: each.counts for name, each in MATRIX_FUNCTIONS.items() if name not in self.scope}
        return {*self.scope, *self.units, "t", "alpha"}, functions

    def parsed(self, text: object, names: Collection[str] = (), functions: Arities | None = None) -> Expr:
        """The tree of a formula or a condition, which may use further names and functions."""
        if not isinstance(text, str):
            raise InputError("must be a formula in quotes", remedy='Write, say, "D(x) = -A*x".')
        if re.search(r"(?<!\.)\.\.(?!\.)", text):
            raise InputError("a range must be a whole entry", remedy="Name it under [parameters].")
        known, callable_names = self.vocabulary(text)
        callable_names = {name: counts for name, counts in callable_names.items() if name not in names}
        return parse_matrices(text, sorted({*known, *names}), {**callable_names, **(functions or {})})

    def value(self, tree: Expr, frame: Frame | None = None) -> Array:
        frame = frame or Frame()
        if isinstance(tree, Number):
            check_constant(tree)
            return Array.of(tree)
        if isinstance(tree, Name):
            return frame.bound.get(tree.name) or self.named(tree.name, frame)
        try:
            if tree.function.startswith(OWN):
                return self.called(tree.function.removeprefix(OWN), tree.args, frame)
            value = self._operation(tree, frame)
            for part in value.parts:
                entries = set(part.formulas.values()) if isinstance(part, Matrix) else (part,)
                for entry in entries:
                    if isinstance(entry, Call | Number) and not entry.names:
                        check_constant(entry)
        except InputError as error:
            if error.problem.startswith(("the shapes", "is not a real")) and not error.key:
                error.problem = (
                    f"in `{to_text(tree)[:60]}`, {error.problem.replace('is not', 'it is not', 1)}"
                )
            raise
        return value

    def named(self, name: str, frame: Frame) -> Array:
        if name in self.scope:
            return self.parameter(name)
        if name in self.units:
            self._meet_units({name})
            return Array.of(*[ZERO] * self.units[name], ONE)
        return Array.of(self.scope.names_in(name, ("t",))[name])

    def called(self, name: str, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        return MATRIX_FUNCTIONS[name].apply(self.arrays, *(self.value(each, frame) for each in arguments))

    def parameter(self, name: str) -> Array:
        if name not in self.scope.arrays:
            if name in self._unfinished or len(self._unfinished) > 10:
                raise InputError(
                    "is circular: it is defined in terms of itself, or through more than 10 other parameters",
                    key=f"parameters.{name}",
                    remedy="Give it a value.",
                )
            self._unfinished.append(name)
            if self._is_plain(self.scope.written[name]):
                value = Array.of(self.scope[name])
            else:
                value = self.inner(self.scope.written, name, "parameters.", ("t",))
            self._unfinished.pop()
            self.scope.arrays[name] = value
            if value.is_real and value.shape == SCALAR and "t" not in value.names:
                self.scope.settle(name, value.scalar(name))
        found: Array = self.scope.arrays[name]
        return found

    def inner(self, written: dict[str, object], name: str, prefix: str, variables: Collection[str]) -> Array:
        """As `read`, from a table whose keys are names, in which case counts. A file is inlined there."""
        table = self.table.holding(name, written[name], prefix)
        value = self.read(table, name, variables)
        written[name] = table.written[name]
        return value

    def read(self, table: Table, key: str, variables: Collection[str] = (), default: object = None) -> Array:
        """A number, a range, a formula, a list (a column), a nested list, a MATLAB literal or a file."""
        written, label = table.raw(key, default), table.prefix + key
        if isinstance(written, dict) and not is_matrix_table(written):
            table.fail(key, "cannot be a table here", "A class of functions belongs under [define].")
        if isinstance(written, str) and not _LITERAL_IN_A_FORMULA.search(written[: limits.FORMULA_LENGTH]):
            if transposed := datafiles.literal.without_transpose(written):
                text, sign = transposed
                return self._operator(
                    sign, [self.read(table.holding(key, text, table.prefix), key, variables)]
                )
            written = table.stored(key, default) if datafiles.is_reference(written) else written
        if isinstance(written, dict | ExactMatrix):
            return Array.of(table.matrix(key, table.stored(key).shape))
        if not isinstance(written, list):
            return self._entry(written, label, variables)
        is_column = not any(isinstance(row, list) for row in written)
        rows = [[item] for item in written] if is_column else written
        if not (rows and rows[0] and all(isinstance(row, list) for row in rows)):
            table.fail(key, "is not a column or a matrix", "Give a list of numbers, or a list of rows.")
        if self._is_plain(" ".join(" ".join(map(str, row)) for row in rows), variables, whole=False):
            shape = len(rows), len(rows[0])
            return Array.of(self.arrays.reals.normal(table.matrix(key, shape, variables)))
        try:
            if plain := self._complex_numbers(rows, table.holding(key, None, table.prefix), key):
                return plain
            cells = [
                [
                    self._entry(cell, f"{label}[{i + 1}]" + f"[{j + 1}]" * (not is_column), variables)
                    for j, cell in enumerate(row)
                ]
                for i, row in enumerate(rows)
            ]
            return self.arrays.blocks(cells)
        except InputError as error:
            raise error.at(key=label, value=written) from None

    def _complex_numbers(self, rows: list[list[object]], scratch: Table, key: str) -> Array | None:
        """The quick way for a large array that came from NumPy or from a file, in which each is a + (b)*i."""
        found = [[_COMPLEX.fullmatch(str(cell)) for cell in row] for row in rows]
        if "i" not in self.units or not all(map(all, found)):
            return None
        parts = []
        for group in (1, 2):
            scratch.written[key] = [[cell[group] or "0" for cell in row if cell] for row in found]
            parts.append(self.arrays.reals.normal(scratch.matrix(key, (len(rows), len(rows[0])))))
        return Array.of(*parts)

    def _entry(self, written: object, label: str, variables: Collection[str]) -> Array:
        units = {name: unit for name, unit in self.units.items() if name not in variables}
        try:
            if not isinstance(written, str):
                return Array.of(self.scope.entry(written, label))
            if len(units) < len(self.units) and set(WORD.findall(str(written))) & {*self.units} - {*units}:
                raise InputError(
                    "`k` is ambiguous here: it may be the unit, or the number of the impulse",
                    remedy="For the unit, give the value a name under [parameters].",
                )
            if self._is_plain(written, (*variables, *units)):
                # The units commute with real numbers, so a sum of their real multiples is read as scalars.
                entry = self.scope.entry(written, label, (*variables, *units))
                if (parts := affine_parts(entry, units)) is not None:
                    # A number from Python or from a file bears i, whatever the user calls the unit.
                    self._meet_units(() if _COMPLEX.fullmatch(written) else entry.names & {*units})
                    by_unit = {units.get(getattr(part, "name", ""), 0): each for part, each in parts.items()}
                    return Array.of(*(by_unit.get(unit, ZERO) for unit in range(self.dimension)))
            names, functions = ArrayEvaluator.vocabulary(self, "")
            value = self.value(
                parse_matrices(str(written), sorted({*names, *variables}), functions),
                Frame({name: Array.of(Name(name)) for name in variables}),
            )
            if "t" in value.names and "t" not in variables:
                raise InputError("this entry cannot depend on `t`", remedy="Leave it out.")
            return value
        except InputError as error:
            raise error.at(key=label, value=written) from None

    def _is_plain(self, written: object, variables: Collection[str] = (), *, whole: bool = True) -> bool:
        """Whether it is a real scalar formula, or else an error that the scalar reader words best."""
        if not isinstance(written, str):
            return not isinstance(written, list | dict | ExactMatrix)
        if _MATRIX_SIGN.search(written) or (whole and datafiles.is_reference(written)):
            return False
        for word in set(WORD.findall(written)) - set(variables):
            if word in self.scope:
                self.parameter(word)
            if not self.scope.is_settled(word) if word in self.scope else self._is_beyond_scalars(word):
                return False
        return True

    def _is_beyond_scalars(self, word: str) -> bool:
        return word == "t" or word in self.units or word in MATRIX_FUNCTIONS

    def _meet_units(self, names: Collection[str]) -> None:
        self._units_met.update(names)
        if self.dimension == 2 and len(self._units_met) > 1:
            raise InputError(
                "the model has both i and j as the imaginary unit",
                remedy='Use one of them, or set numbers = "quaternion".',
            )

    def _operation(self, tree: Call, frame: Frame) -> Array:
        arrays, function = self.arrays, tree.function
        if is_condition(tree):
            raise InputError("a relation stands where a number is needed", remedy="Use switch(x < 1, a, b).")
        if function == ROWS:
            rows = (row.args for row in tree.args if isinstance(row, Call) and row.function == ROW)
            return arrays.blocks([[self.value(entry, frame) for entry in row] for row in rows])
        if function in ("*", ".*") and isinstance(first := tree.args[0], Call) and first.function == "neg":
            # In -a(x).*(...) the factor a(x) stays whole, so that it is recognised as an amplification.
            return -self._operation(Call(function, (first.args[0], tree.args[1])), frame)
        match tree:
            case Call("^" | ".^", (Call("abs", (inner,)), Number(2))) if self.dimension > 1:
                # With no root in it, the square is smooth at 0.
                value = self.value(inner, frame)
                if function == ".^" or frame.entrywise or value.shape == SCALAR:
                    return arrays.modulus(value, squared=True)
        values = [self.value(argument, frame) for argument in tree.args]
        return self._operator(_in_a_function(function, values) if frame.entrywise else function, values)

    def _operator(self, function: str, values: list[Array]) -> Array:
        arrays = self.arrays
        match function, values:
            case "+" | "-", [left, right]:
                return arrays.sum(left, right, subtract=function == "-")
            case "neg", [value]:
                return -value
            case "*", [left, right]:
                return arrays.product(left, right)
            case ".*", [left, right]:
                return arrays.entrywise(left, right)
            case "/", [left, right] if right.shape != SCALAR:
                raise misfit("a division", left, right, remedy="Use ./ to divide entry by entry.")
            case "/" | "./", [left, right]:
                return arrays.quotient(left, right)
            case "^" | ".^" as sign, [base, exponent]:
                return arrays.power(base, exponent, entrywise=sign == ".^")
            case "'" | ".'", [value]:
                return arrays.transposed(value.conjugate if function == "'" else value)
        return self._elementary(function, values)

    def _elementary(self, function: str, values: list[Array]) -> Array:
        arrays = self.arrays
        match function, values:
            case "abs", [value]:
                return arrays.modulus(value)
            case "exp", [value] if len(value.parts) == 2 and value.names.isdisjoint(self.moving):
                size, angle = (Array.of(part) for part in value.parts)
                turn = Array.of(*(arrays.applied(name, angle).parts[0] for name in ("cos", "sin")))
                return arrays.entrywise(arrays.applied("exp", size), turn)
            case "pi", []:
                return Array.of(Call(function, ()))
        return arrays.applied(function, *values)


def _in_a_function(operator: str, values: list[Array]) -> str:
    """A function of numbers acts on each entry, unless its arguments fit as matrices."""
    shapes = [value.shape for value in values if value.shape != SCALAR]
    if operator not in ("*", "/", "^") or len(set(shapes)) > 1:
        return operator
    if len(shapes) == (2 if operator == "*" else 1) and operator != "/" and shapes[0][0] == shapes[0][1]:
        raise InputError(
            f"for a square matrix, `{operator}` is ambiguous: it may act on the matrix or on each entry",
            remedy=f"Write .{operator} for entries, or put the matrix operation into the equation.",
        )
    return "." + operator
