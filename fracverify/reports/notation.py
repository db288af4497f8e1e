r"""Mathematics and sentences from templates in the source code. Users' text enters only as a value.

A template is a small part of LaTeX: scripts, brackets, \frac, bmatrix, \text, \operatorname, and the
commands in `mathtree.SYMBOLS` and `mathtree.MARKS`. Any other command is an upright function, as \sin is.
Each # takes the next value.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from fracverify.errors import InputError
from fracverify.expressions.parser import CONNECTIVES, parse, parse_condition
from fracverify.expressions.tokens import tokenize
from fracverify.expressions.tree import Name
from fracverify.reports.document import Badge, Code, Text, printable
from fracverify.reports.mathtree import (
    MARKS,
    SYMBOLS,
    Atom,
    Fenced,
    Marked,
    Math,
    MathMatrix,
    Ratio,
    Script,
    Typed,
    row,
)
from fracverify.reports.values import typeset

_TOKEN = re.compile(
    r"\\(?:text|mathrm|mathbb|operatorname|begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|[0-9]+(?:\.[0-9]+)?|\S"
)
_CLOSERS = {"(": (")", "]"), "[": ("]", ")"), r"\{": (r"\}",), "|": ("|",), r"\|": (r"\|",)}
_FENCES = {r"\{": "{", r"\}": "}", r"\|": "‖"}
_SPELLINGS = {r"\lbrace": r"\{", r"\rbrace": r"\}", r"\lVert": r"\|", r"\rVert": r"\|", r"\cr": r"\\"}
_SIZES = (r"\left", r"\right", r"\big", r"\Big", r"\bigl", r"\bigr", r"\!")
_SYNONYMS = {
    "bar": "overline",
    "tfrac": "frac",
    "leq": "le",
    "geq": "ge",
    "neq": "ne",
    "dots": "ldots",
    "qquad": "quad",
    ";": ",",
    " ": ",",
}
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d{1,3})?"
_POINT = re.compile(rf"((?<!\w)\({_NUMBER}(?:, {_NUMBER}){{1,7}}\)|(?<= )(?=-){_NUMBER}(?=[.,;]?(?: |$)))")
_BUILT_IN = ("sqrt", "abs", "pi", "gamma")


def math(template: str, *values: object) -> Math:
    r"""As in math(r"\|x(t)\| \le # E_{#}(t)", gain, rate). See `values.typeset` for what a value may be."""
    return _Reader(template, iter(values)).row(("",))


def words(template: str, *values: object) -> Text:
    """A sentence with $mathematics$ and `code`, as in words("# has rate $c = #$.", name, rate)."""
    remaining = iter(values)
    parts: list[Text] = []
    for piece in re.split(r"(\$[^$]*\$|`[^`]*`|#)", template):
        if piece == "#":
            value = next(remaining)
            parts.append(value if isinstance(value, str | Code | Badge | list) else typeset(value))
        elif piece.startswith("$"):
            parts.append(_Reader(piece[1:-1], remaining).row(("",)))
        else:
            parts.append(Code(piece[1:-1]) if piece.startswith("`") else piece)
    return parts


def prose(text: str) -> Text:
    """A statement from a rule or a file: literal text, in which `backticks` mark code or a formula."""
    return [_quoted(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"`([^`]+)`", text))]


def with_numbers(text: str) -> Text:
    """As `prose`, with each point and each negative number as mathematics."""
    parts: list[Text] = []
    for place, piece in enumerate(_POINT.split(text) if "`" not in text else [text]):
        numbers = [*map(Fraction, re.findall(_NUMBER, piece))] if place % 2 else []
        parts.append(typeset(numbers if numbers[1:] else numbers[0]) if numbers else prose(piece))
    return parts


def _quoted(text: str) -> Math | Code:
    """A key, a claim, an option or a path has none of these signs."""
    return formula(text) if re.search(r"[<>^]|\w[(*]", text) else Code(text)


def formula(text: str) -> Math | Code:
    """A formula or condition in the syntax of a model file, with any names. What does not parse is code."""
    try:
        tokens = tokenize(text)
    except InputError:
        return Code(text)
    used = {token.text for token in tokens if token.kind == "name"} - set(CONNECTIVES)
    called = {token.text for token, after in pairwise(tokens) if after.text == "("} & used
    names = {name: Name(name) for name in used - (called & set(_BUILT_IN))}
    for read in (parse_condition, parse):
        try:
            expr = read(text, names, dict.fromkeys(called - set(_BUILT_IN), (1, 2, 3, 4)))
            return Typed(typeset(expr), printable(text))
        except InputError:
            continue
    return Code(text)


class _Reader:
    def __init__(self, template: str, values: Iterator[object]) -> None:
        tokens = [_SPELLINGS.get(token, token) for token in _TOKEN.findall(template) if token not in _SIZES]
        self.pending, self.values = ["", *reversed(tokens)], values

    def row(self, closers: tuple[str, ...]) -> Math:
        items: list[Math] = []
        while self.pending[-1] not in closers:
            starts = not items or (isinstance(items[-1], Atom) and _awaits_operand(items[-1]))
            items.append(self.scripted(starts))
        return row(*items)

    def scripted(self, starts: bool) -> Math:
        base, scripts = self.item(starts), {}
        while self.pending[-1] in ("_", "^"):
            place = self.pending.pop()
            scripts[place] = self.item()
        return Script(base, scripts.get("_"), scripts.get("^")) if scripts else base

    def item(self, starts: bool = True) -> Math:
        token = self.pending.pop()
        if not token:
            raise ValueError("a template of mathematics has an unmatched bracket")
        if token == "#":
            return typeset(next(self.values))
        if token == "{":
            group = self.row(("}",))
            self.pending.pop()
            return group
        if token == r"\begin{bmatrix}":
            return self.matrix()
        if token in _CLOSERS:
            body, closer = self.row(_CLOSERS[token]), self.pending.pop()
            return Fenced(_FENCES.get(token, token), body, _FENCES.get(closer, closer))
        if token.startswith("\\"):
            return self.command(token[1:])
        if token[0].isalnum():
            return Atom(token, "number" if token[0].isdigit() else "variable")
        is_operator = token in "=<>" or (token in "+-" and not starts)
        return Atom(token, "operator" if is_operator else "sign")

    def matrix(self) -> Math:
        rows: list[list[Math]] = [[]]
        while True:
            rows[-1].append(self.row(("&", r"\\", r"\end{bmatrix}")))
            if (sign := self.pending.pop()) == r"\end{bmatrix}":
                return MathMatrix(tuple(map(tuple, rows)))
            rows += [[]] * (sign != "&")

    def command(self, name: str) -> Math:
        name = _SYNONYMS.get(name, name)
        if name in SYMBOLS:
            return SYMBOLS[name][0]
        if name in MARKS:
            return Marked(name, self.item())
        if name == "frac":
            return Ratio(self.item(), self.item())
        command, _, argument = name.removesuffix("}").partition("{")
        return Atom(argument or command, "text" if command == "text" else "function")


def _awaits_operand(atom: Atom) -> bool:
    return atom.role == "operator" or atom.text == ","
