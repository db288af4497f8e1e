"""The matrix language, with unknowns and the functions that conditions add to it."""

import itertools
import re
from collections.abc import Collection, Iterator

from fracverify.errors import InputError
from fracverify.expressions.matrix_parser import ROW, ROWS
from fracverify.expressions.tree import Call, Expr, Name, Number, call, total
from fracverify.models.conditions import algebra
from fracverify.models.conditions.statement import Function, Quantity, Unknown
from fracverify.models.equations.arrays import Array
from fracverify.models.equations.evaluator import ArrayEvaluator, Frame
from fracverify.models.equations.outline import WORD
from fracverify.models.equations.reals import SCALAR, as_matrix, entries_of, vanishes
from fracverify.models.matrix import Matrix
from fracverify.models.scope import read_name
from fracverify.models.table import Table

MOST_VARIABLES = 2000
_FUNCTIONS: dict[str, Collection[int]] = {
    **dict.fromkeys(("eigmax", "eigmin", "spectral_radius", "det", "inv", "trace", "m_matrix"), (1,)),
    **dict.fromkeys(("norm", "measure"), (1, 2)),
    **dict.fromkeys(("min", "max", "blkdiag"), range(1, 100)),
    "E": (2,),
}
_SHAPE = re.compile(
    r"(scalar)|(symmetric|skew|diagonal|hermitian|full|complex) ([1-9]\d{0,3})"
    r"(?:(?: ?[x×] ?| )([1-9]\d{0,3}))?"
)
_STAR = re.compile(r"(?<=[\[,;])\s*[*∗⋆]\s*(?=[,;\]])")
_ORDERS = str.maketrans({"≺": "<", "≻": ">", "⪯": "<=", "≼": "<=", "⪰": ">=", "≽": ">="})
_HIDE_A_SIZE = frozenset({"kron", "trace", "det", "sum", "fro", "diag", "blkdiag"})
_TAKES_A_COLUMN = re.compile(r"\b(norm|abs|min|max)\b|\.[<>*^/]|==")
_ADDED_IDENTITY = re.compile(r"[\w)'\]] *[-+] *([\w.]+ *\* *)*I\b(?! *\.?[*'^])|\bI *[-+]")
"""Papers also call the input I. Where a column would fit, only a sum with a matrix tells the two apart."""
_MIRROR = "_mirrored"
_OF_EACH_ENTRY = ("abs", "sign", "min", "max")
_DIAGONALS = frozenset({"decay", "gain", "feedback"})
"""The keys whose list the model reads as a diagonal matrix."""
NOT_LINEAR = "is not linear in the unknowns"


class ConditionEvaluator(ArrayEvaluator):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.quantities: dict[tuple[str, tuple[Expr, ...]], Quantity] = {}
        self.unknowns: dict[str, Unknown] = {}
        self.variables: dict[str, None] = {}
        self.met: set[str] = set()
        """The parameters that were read."""
        self.factors: list[Array] = []
        """What the unknowns were multiplied by."""
        self.broadcasts = False
        """Whether a number may be added to each entry of a square matrix."""
        self.has_bare_identity = False
        """In this line. A number beside it then shows that it has the wrong size, and is not broadcast."""
        self._expanding: list[str] = []
        defined = table.written.get("define", {})
        self._defined = {name: text for name, text in defined.items() if name.isidentifier()}
        self._keys = {key: place for key, place in _keys(table) if key not in self.scope}

    def declare(self, written: str, shape: object) -> None:
        name, found = read_name(written), _SHAPE.fullmatch(" ".join(str(shape).lower().split()))
        if name in (*self.scope, *self.units, *self.unknowns, *self._defined):
            raise InputError("the name is taken", remedy="A matrix is either given or unknown: keep one.")
        if not found or (found[4] not in (None, found[3]) and found[2] not in ("full", "complex")):
            remedy = (
                'Write "scalar", "symmetric 2", "diagonal 2", "skew 2", "hermitian 2", "full 2 3" '
                'or "complex 2 3".'
            )
            raise InputError("is not a kind of unknown", remedy=remedy)
        kind, rows = found[2], int(found[3] or 1)
        columns, parts = int(found[4] or rows), list[Matrix]()
        for unit in range(1 + (kind in ("hermitian", "complex"))):
            entries: dict[tuple[int, int], Expr] = {}
            is_skew = kind == "skew" or (kind == "hermitian" and unit == 1)
            for i, j in itertools.product(range(rows), range(columns)):
                if kind in ("symmetric", "skew", "hermitian") and j < i:
                    entries[i, j] = -entries[j, i] if is_skew else entries[j, i]
                elif not ((kind == "diagonal" and i != j) or (is_skew and i == j)):
                    entries[i, j] = Name(label := f"#{name}[{i + 1}][{j + 1}]" + "i" * unit)
                    self.variables[label] = None
                if len(self.variables) > MOST_VARIABLES:
                    raise InputError(f"is past the limit of {MOST_VARIABLES} numbers to be found")
            parts.append(Matrix.from_entries((rows, columns), entries))
        self.unknowns[name] = Unknown(name, tuple(parts))

    def vocabulary(self, text: str) -> tuple[set[str], dict[str, Collection[int]]]:
        names, functions = super().vocabulary(text)
        names |= {*self.unknowns, *self._defined, *self._keys, "inf", "Inf", "fro", _MIRROR}
        return names, {name: counts for name, counts in (functions | _FUNCTIONS).items() if name not in names}

    def tree_of(self, text: object) -> Expr:
        if isinstance(text, str):
            text = self._with_identity(_STAR.sub(f" {_MIRROR}", text.translate(_ORDERS)))
        return self.parsed(text)

    def _with_identity(self, text: str) -> str:
        """A bare I has the one size of the square matrices beside it. If another is meant, shapes clash."""
        words = set(WORD.findall(text))
        if "I" not in words or "I" in (known := self.vocabulary(text)[0]) or words & _HIDE_A_SIZE:
            return text
        if _TAKES_A_COLUMN.search(text) and "I" in WORD.findall(_ADDED_IDENTITY.sub(" ", text)):
            return text
        matrices = words & known & {*self.scope, *self.unknowns, *self._defined, *self._keys}
        shapes = {self.named(name, Frame()).shape for name in sorted(matrices)}
        sizes = {rows for rows, columns in shapes if rows == columns > 1}
        if len(sizes) != 1:
            return text
        self.has_bare_identity = True
        return WORD.sub(lambda word: f"eye({min(sizes)})" if word[0] == "I" else word[0], text)

    def named(self, name: str, frame: Frame) -> Array:
        if name in self.unknowns:
            return Array.of(*map(self.arrays.reals.normal, self.unknowns[name].parts))
        if name in self._defined:
            return self._expanded(name, self._defined[name])
        if name in self._keys:
            table = self._keys[name]
            written = table.raw(name)
            if isinstance(written, list) and not any(isinstance(row, list) for row in written):
                return self.arrays.blocks([[Array.of(entry)] for entry in table.vector(name, None)])
            return self.read(table, name)
        if name in ("inf", "Inf", "fro", _MIRROR) and name not in self.scope:
            raise InputError(
                f"`{'*' if name == _MIRROR else name}` cannot stand here",
                remedy="inf and fro name a norm, and * mirrors the block across the diagonal.",
            )
        return super().named(name, frame)

    def parameter(self, name: str) -> Array:
        """A formula that only conditions can read is an abbreviation."""
        self.met.add(name)
        if not self._is_abbreviation(name, set()):
            return super().parameter(name)
        self.scope.arrays[name] = value = self._expanded(name, self.scope.written[name])
        return value

    def called(self, name: str, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        if name not in _FUNCTIONS:
            return super().called(name, arguments, frame)
        if name == "blkdiag":
            return algebra.block_diagonal(self.arrays, [self.value(each, frame) for each in arguments])
        value = self.value(arguments[0], frame)
        if not value.names.isdisjoint(self.variables) and name != "trace":
            raise InputError(
                f"{NOT_LINEAR}: `{name}` is applied to one",
                remedy='Bound it by a further unknown, as in P <= s*eye(2) with s = "scalar".',
            )
        if name == "eigmin":
            return Array.of(-self._eigmax(-value, "`eigmin`"))
        if name == "eigmax":
            return Array.of(self._eigmax(value, "`eigmax`"))
        return self._applied(name, value, arguments, frame)

    def _applied(self, name: str, value: Array, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        arrays = self.arrays
        match name:
            case "det":
                return algebra.determinant(arrays, value)
            case "inv":
                return algebra.inverse(arrays, value)
            case "trace":
                algebra.real_form(value, "`trace`")
                return value.each(lambda part: total(list(as_matrix(part).diagonal())))
            case "min" | "max" if len(arguments) > 1:
                for other in arguments[1:]:
                    value = arrays.applied(name, value, self.value(other, frame))
                return value
            case "min" | "max":
                matrix = as_matrix(value.real(f"`{name}`"))
                columns = (matrix if matrix.shape[0] == 1 else matrix.transposed).rows()
                return arrays.blocks([[Array.of(algebra.extreme(name, each)) for each in columns]])
            case "norm" | "measure":
                listed = sorted(arguments[0].names & _DIAGONALS & self._keys.keys())
                if listed and value.shape[0] > value.shape[1] == 1:
                    raise InputError(
                        f"`{name}` is ambiguous here: `{listed[0]}` may be a column or a diagonal matrix",
                        remedy=f"Write diag({listed[0]}) for the matrix, or use sum or max on the column.",
                    )
                return Array.of(self._norm(name, value, arguments[1:], frame))
            case "E":
                return Array.of(
                    self._decay(value.scalar("`E`"), self.value(arguments[1], frame).scalar("`E`"))
                )
            case "m_matrix":
                raise InputError(
                    "a relation stands where a number is needed", remedy="Give it a line of its own."
                )
        return Array.of(self._quantity("spectral_radius", algebra.real_form(value, f"`{name}`")))

    def _norm(self, name: str, value: Array, kinds: tuple[Expr, ...], frame: Frame) -> Expr:
        arrays, word = self.arrays, getattr(kinds[0], "name", "") if kinds else ""
        kind: object = word.lower() if word in ("inf", "Inf", "fro") and word not in self.scope else 2
        if kinds and kind == 2:
            kind = getattr(self.value(kinds[0], frame).scalar("the kind of norm"), "value", None)
        if kind not in (1, 2, "inf", "fro" if name == "norm" else 2):
            raise InputError(f"`{name}` does not know that norm", remedy="Give 1, 2 or inf.")
        if name == "measure":
            algebra.real_form(value, "`measure`")
        value = arrays.transposed(value) if value.shape[0] == 1 else value
        adjoint = arrays.transposed(value.conjugate)
        if kind in (1, "inf"):
            return algebra.largest_row_sum(arrays, adjoint if kind == 1 else value, signed=name == "measure")
        if name == "measure":
            return self._eigmax(arrays.sum(value, adjoint), "`measure`") / 2
        if kind == "fro" or value.shape[1] == 1:
            return call("sqrt", total([entry**2 for part in value.parts for entry in entries_of(part)]))
        # The singular values are the eigenvalues of this matrix, which is as linear in the ranges as `value`.
        above, below = (Array.of(Matrix.zeros(size)) for size in value.shape)
        return self._eigmax(arrays.blocks([[above, value], [adjoint, below]]), "`norm`")

    def _decay(self, z: Expr, time: Expr) -> Expr:
        order, kind = self.named("alpha", Frame()).scalar("the order"), self.table.written.get("time")
        if kind == "delta":
            raise InputError("`E` is not defined for explicit steps", remedy="Write its formula.")
        if kind == "discrete":
            return self._quantity("nabla_decay", Matrix.from_rows([[z, time, order]]))
        return call("ML", order, 1, z * time**order)

    def _eigmax(self, value: Array, user: str) -> Expr:
        matrix = algebra.real_form(value, user)
        if matrix.is_diagonal:
            return algebra.extreme("max", matrix.diagonal())
        is_symmetric = algebra.first_difference(matrix, matrix.transposed) is None
        return self._quantity("eigmax" if is_symmetric else "largest_real", matrix)

    def _quantity(self, function: Function, matrix: Matrix) -> Expr:
        fresh = Quantity(f"#{function}{len(self.quantities) + 1}", function, matrix)
        return Name(self.quantities.setdefault((function, tuple(entries_of(matrix))), fresh).name)

    def _is_abbreviation(self, name: str, seen: set[str]) -> bool:
        written = self.scope.written[name]
        words = set(WORD.findall(written)) - seen if isinstance(written, str) else set()
        if self.scope.is_settled(name) or not words or re.search(r"\.\.|\+-|±", str(written)):
            return False
        seen |= words
        return _STAR.search(str(written)) is not None or any(
            self._is_abbreviation(word, seen)
            if word in self.scope
            else word in self.unknowns or (re.search(rf"\b{word}\s*\(", str(written)) and word in _FUNCTIONS)
            for word in words
        )

    def _expanded(self, name: str, text: object) -> Array:
        if name in self._expanding or len(self._expanding) > 10:
            raise InputError(f"`{name}` is defined in terms of itself, or through more than 10 other names")
        self._expanding.append(name)
        value = self.value(self.tree_of(text))
        self._expanding.pop()
        return value

    def _operation(self, tree: Call, frame: Frame) -> Array:
        if tree.function == ROWS:
            tree = Call(ROWS, tuple(Call(ROW, row) for row in mirrored(tree)))
        return super()._operation(tree, frame)

    def _operator(self, function: str, values: list[Array]) -> Array:
        if function in ("+", "-") and (self.has_bare_identity or not self.broadcasts):
            require_no_broadcast(*values)
        if function == "*" and self.variables:
            given = [each for each in values if each.names.isdisjoint(self.variables)]
            self.factors += given * (len(given) == 1)
        if function == "^" and values[0].shape != SCALAR and _is_negative(values[1]):
            if not values[0].names.isdisjoint(self.variables):
                raise InputError(f"{NOT_LINEAR}: one is inverted", remedy="Use a Schur complement.")
            values = [algebra.inverse(self.arrays, values[0]), -values[1]]
        return super()._operator(function, values)

    def _elementary(self, function: str, values: list[Array]) -> Array:
        """A paper's exp(A) is the matrix function. Of a diagonal matrix, the two square roots agree."""
        for value in values if function not in _OF_EACH_ENTRY else ():
            is_square = value.shape[0] == value.shape[1] > 1
            if is_square and not (function == "sqrt" and as_matrix(value.parts[0]).is_diagonal):
                raise InputError(
                    f"`{function}` of a square matrix is ambiguous: it may act on it or on each entry",
                    remedy="Apply it to numbers or to a column, as in diag(exp(diag(C))) for a diagonal C.",
                )
        return super()._elementary(function, values)


def _is_negative(value: Array) -> bool:
    return isinstance(first := value.parts[0], Number) and first.value < 0


def mirrored(block: Call) -> list[tuple[Expr, ...]]:
    """The rows, with each * as the transpose of the block across the diagonal."""
    rows = [row.args for row in block.args if isinstance(row, Call)]
    if any(len(row) != len(rows) for row in rows):
        return rows
    return [
        tuple(Call("'", (rows[j][i],)) if entry == Name(_MIRROR) else entry for j, entry in enumerate(row))
        for i, row in enumerate(rows)
    ]


def _keys(top: Table) -> Iterator[tuple[str, Table]]:
    """The keys of the model that a condition may name, each in a table that labels its ranges as before."""
    delays = top.written.get("delays", [])
    places = {
        "": (top.written, ("order", "decay", "weights", "matrix")),
        "impulses.": (top.written.get("impulses", {}), ("every", "min_gap", "max_gap", "gain")),
        "controller.": (top.written.get("controller", {}), ("feedback",)),
        "delays[1].": (delays[0] if isinstance(delays, list) and len(delays) == 1 else {}, ("lag",)),
    }
    for prefix, (written, keys) in places.items():
        yield from ((key, top.holding(key, written[key], prefix)) for key in keys if key in written)


def require_no_broadcast(left: Array, right: Array) -> None:
    for number, other in ((left, right), (right, left)):
        is_square = other.shape[0] == other.shape[1] > 1
        if is_square and number.shape == SCALAR and not all(map(vanishes, number.parts)):
            size = other.shape[0]
            raise InputError(
                "a number beside a square matrix is ambiguous: it may be in each entry, or on the diagonal",
                remedy=f"Multiply it by eye({size}) or by ones({size}). `.<` compares each entry.",
            )
