"""The grammar of formulas in matrices, as MATLAB writes them. It knows no shapes and evaluates nothing.

The tree is an `Expr` in which every name is a `Name`, and a caller's function f is `OWN + "f"`. Beside the
scalar operators it has `.*`, `./`, `.^`, the transposes `'` and `.'`, the relations `.<`, `.<=`, `.>=` and
`.>`, and blocks: `[A, B; C, D]` is `ROWS` of two `ROW`s. `*`, `/` and `^` are the matrix operations.
"""

from collections.abc import Callable, Collection

from fracverify.errors import InputError
from fracverify.expressions.bars import OPEN
from fracverify.expressions.parser import OWN, Arities, Parser, ambiguous, applied
from fracverify.expressions.tokens import END, Token, tokenize
from fracverify.expressions.tree import Call, Expr, Name, Number, call

ROW, ROWS = "[,]", "[;]"
_TRANSPOSES = {"T": ".'", "⊤": ".'", "H": "'"}
_HINTS = {
    "I": "Write eye(n) for the identity, or give I under [parameters].",
    **dict.fromkeys("ij", 'For an imaginary unit, set numbers = "complex" or "quaternion".'),
    **dict.fromkeys(
        ("dot", "ddot", "nabla", "Delta"), "Write a derivative or a difference as D(x) or D(x, q)."
    ),
}


def parse_matrices(text: str, names: Collection[str], functions: Arities) -> Expr:
    """A formula or a condition. An argument of one of `functions` may be a condition too."""
    parser = _MatrixParser(tokenize(text, matrices=True), {name: Name(name) for name in names}, functions)
    return parser.finish(parser.condition())


def _is_a_row(tree: Expr) -> bool:
    return isinstance(tree, Call) and tree.function == ROWS and len(tree.args) == 1


class _MatrixParser(Parser):
    in_block = False
    """Directly inside square brackets, where a space may part two entries."""

    def pop(self) -> Token:
        is_between_rows = self.last.text in ("[", ";") or self.next.text in ("]", ";")
        if self.in_block and self.next.starts_line and not is_between_rows:
            raise ambiguous(
                "a new line inside [ ]", "; at the end of a row, or round brackets about an entry"
            )
        return super().pop()

    def enclosed(self, rule: Callable[[], Expr]) -> Expr:
        outer, self.in_block = self.in_block, False
        inner = self.nested(rule)
        self.in_block = outer
        return inner

    def summand_follows(self) -> bool:
        starts_entry = self.in_block and self.next.spaced and not self.pending[-2:][0].spaced
        return super().summand_follows() and not starts_entry

    def factor_follows(self) -> bool:
        return super().factor_follows() and not (self.in_block and self.next.spaced)

    def product(self) -> Expr:
        left = super().product()
        if not self.take("⊗"):
            return left
        right, products = self.signed(), ("*", "/", ".*", "./", "⊗")
        if getattr(left, "function", "") in products or self.factor_follows() or self.next.text in products:
            raise ambiguous("A⊗B*x", "kron(A, B)*x or kron(A, B*x)")
        return applied(OWN + "kron", left, right)

    def power(self) -> Expr:
        value = self.transposed(self.atom())
        self.refuse_moment_after(value)
        if sign := self.take("^", "**", ".^"):
            bracketed, ahead = self.next.text == "(", [token.text for token in self.pending[:-6:-1]]
            if self.next.braced and ahead[1:2] + ahead[3:] == ["(", ")", ")"] and self.has_times(value):
                raise ambiguous("x^{(q)}", "D(x, q) for a derivative, or x^q")
            exponent = self.nested(self.bare_exponent)
            value = self.at_its_moment(value)
            self.refuse_moment_after(value)
            if self.next.text in ("^", "**", ".^", "'", ".'"):
                raise ambiguous("a^b^c", "a^(b^c) or (a^b)^c")
            if not bracketed and self.factor_follows() and not self.function_follows():
                raise ambiguous("a^2t", "a^(2*t) or a^2*t")
            return self.raised("^" if sign == "**" else sign, value, exponent)
        return value

    def at_its_moment(self, value: Expr) -> Expr:
        """Papers put the time last, as in x^T(t - 1) and x^2(t)."""
        is_read = isinstance(value, Name) and value.name in self.functions and self.moment_follows()
        return self.own_call(*value.names) if is_read else value

    def bare_exponent(self) -> Expr:
        if sign := self.take("+", "-"):
            operand = self.nested(self.bare_exponent)
            return applied("neg", operand) if sign == "-" else operand
        return self.atom()

    def transposed(self, value: Expr) -> Expr:
        while sign := self.take("'", ".'") or self.raised_transpose():
            value = applied(sign, self.at_its_moment(value))
        return value

    def raised_transpose(self) -> str | None:
        """Takes the ^T of a paper."""
        ahead = [token.text for token in self.pending[:-5:-1]]
        length = 4 if ahead[1:2] == ["("] and ahead[3:] == [")"] else 2
        letter = ahead[length // 2] if len(ahead) >= length else ""
        if ahead[0] != "^" or letter not in _TRANSPOSES:
            return None
        if letter in self.names:
            raise ambiguous(f"A^{letter}, beside a name `{letter}`,", f"A' or A^(1*{letter})")
        del self.pending[-length:]
        return _TRANSPOSES[letter]

    def atom(self) -> Expr:
        if self.next.text == "[":
            return self.block(self.last)
        doubled = self.next.text == OPEN and self.pending[-2].text == OPEN
        value = super().atom()
        match value:
            case Call("abs", (Call("abs"),)) if doubled:
                raise ambiguous("||x||", "norm(x) or abs(x)")
        return value

    def named(self, word: str) -> Expr:
        if word in self.names and self.in_block and self.next.spaced:
            return self.names[word]
        if word == "D" and word in self.functions and self.next.text == "^" and self.derivative_follows():
            self.pop()
            order = self.nested(self.order)
            return applied(OWN + word, self.nested(self.atom), order)
        if word in self.functions and word not in self.names and self.next.text == "[":
            return self.own_call(word)
        return super().named(word)

    def arguments(self, word: str, counts: Collection[int], rule: Callable[[], Expr]) -> list[Expr]:
        """One argument may stand in square brackets, as in D[x - N*x(t - 1)]."""
        if self.next.text == "[" and not self.next.spaced and 1 in counts:
            return [self.nested(lambda: self.block(END))]
        return super().arguments(word, counts, rule)

    def unknown(self, word: str) -> InputError:
        if word in self.functions and self.next.text != "(":
            return InputError(f"`{word}` is a function", remedy=f"Write {word}(x).")
        if word in _HINTS or (word[0] == "d" and word[1:] in self.names and self.next.text == "/"):
            return InputError(f"unknown name `{word}`", remedy=_HINTS.get(word, _HINTS["dot"]))
        return super().unknown(word)

    def built_in(self, word: str, function: str) -> Expr:
        value = super().built_in(word, function)
        match word.lower(), getattr(value, "args", ()):
            case "round", (Number(half),) if half < 0 and half.denominator == 2:
                raise ambiguous("round(-0.5)", "the value: MATLAB takes halves away from 0, and a formula up")
            case "heaviside", (Number(0),):
                raise ambiguous("heaviside(0)", "the value: it is 1/2 in MATLAB, and 1 in a formula")
        return value

    def derivative_follows(self) -> bool:
        """Beside a matrix D, only the left side of an equation has derivatives."""
        return "D" not in self.names or any(token.text == "=" for token in self.pending)

    def order(self) -> Expr:
        """The q of D^q x, where a bracket that follows is no argument of q."""
        return self.names[self.pop().text] if self.next.text in self.names else self.atom()

    def own_call(self, word: str) -> Expr:
        if word == "split" and [token.text for token in self.pending[-3:]][::2] == [",", "("]:
            self.pop()
            function, _, operand = Name(self.pop().text), self.pop(), self.enclosed(self.sum)
            self.expect(")")
            return call(OWN + word, function, operand)
        return call(OWN + word, *self.arguments(word, self.functions[word], self.condition))

    def block(self, before: Token) -> Expr:
        touches_name = before.kind == "name" and not self.next.spaced
        start = self.pending[:]
        self.pop()
        outer, self.in_block = self.in_block, True
        rows: list[list[Expr]] = [[self.nested(self.sum)]]
        partings = set()
        while not self.take("]"):
            if self.take(";"):
                rows += [] if self.next.text == "]" else [[self.nested(self.sum)]]
            else:
                partings.add(self.parting())
                rows[-1].append(self.nested(self.sum))
        self.in_block = outer
        if "decimal" in partings and len(partings - {"comma"}) > 1:
            raise ambiguous("[0,5 1,5]", "[0.5, 1.5] or [0, 5, 1, 5]")
        if "space" in partings and len(rows) == 1 and any(entry.names for entry in rows[0]):
            raise ambiguous("[a b] or [a -b]", "[a, b] for two entries, and [a*b] or [a - b] for one")
        if len(rows) == 1 < len(rows[0]) and all(_is_a_row(entry) for entry in rows[0]):
            raise ambiguous("[[1, 2], [3, 4]]", "[1, 2; 3, 4] or [1, 2, 3, 4]")
        if len(rows) > 1 or len(rows[0]) > 1:
            return Call(ROWS, tuple(Call(ROW, tuple(row)) for row in rows))
        inside = {token.text for token in start[len(self.pending) :]}
        if touches_name and isinstance(rows[0][0], Number):
            raise ambiguous(f"{before.text}[1]", f"{before.text}_1 for an entry, or {before.text}*1")
        if not inside.isdisjoint("tk") and inside.isdisjoint(("(", OPEN)):
            raise ambiguous("[t]", "floor(t), or round brackets")
        return rows[0][0]

    def parting(self) -> str:
        """Takes what stands between two entries of a row, and tells its kind."""
        before = self.last
        if not self.take(","):
            if not self.next.spaced or self.next.text == ")":
                self.expect("]")
            return "space"
        if self.next.spaced:
            return "spaced comma"
        return "decimal" if before.text.isdigit() and self.next.text.isdigit() else "comma"
