"""Rewrites the LaTeX of a paper's formulas in the signs of a model file."""

import re

from fracverify.errors import InputError

_SIGNS = {
    **dict.fromkeys(("cdot", "times", "ast"), "*"),
    **dict.fromkeys(("le", "leq", "leqslant"), "<="),
    **dict.fromkeys(("ge", "geq", "geqslant"), ">="),
    **dict.fromkeys(("ne", "neq"), "!="),
    **dict.fromkeys(("odot", "circ"), "⊙"),
    **dict.fromkeys(("quad", "qquad", "displaystyle"), ""),
    "pm": "+-",
    "div": "/",
    "infty": "inf",
    "top": "⊤",
    "vert": "|",
    "lfloor": "⌊",
    "rfloor": "⌋",
    "lceil": "⌈",
    "rceil": "⌉",
    "lvert": "abs(",
    "rvert": ")",
    "lt": "<",
    "gt": ">",
    "otimes": "⊗",
}
_SIZE = re.compile(r"\\(left|[bB]igg?l|right|[bB]igg?r|[bB]igg?)(?![A-Za-z])\s*(\||\\[lr]?vert(?![A-Za-z]))?")
_EULER = re.compile(
    r"(?:\\(?:mathrm|text|operatorname)\s*\{e\}|\{\\rm\s+e\})\s*(?:\^\s*(\{|\\[A-Za-z]+|\w))?"
)
_FONT = re.compile(r"\\(?:operatorname|math(?:rm|bf|it|sf)|text(?:rm)?|boldsymbol|bm)\s*\{\s*(\\?\w+)\s*\}")
_SUBSCRIPT = re.compile(r"(?<=\w)_\{\s*(\w+)\s*\}")
_FRACTION = re.compile(r"\\[dtc]?frac(?![A-Za-z])\s*")
_MATRIX = re.compile(
    r"\\begin\{([pb]matrix|matrix|array)\}(?:\{[lcr |]+\})?((?:(?!\\begin).)*?)\\end\{\1\}", re.S
)
_WHOLE_MATRIX = re.compile(
    rf"[\s$]*(?:\w+\s*=\s*)?(?:\\left[\[(]\s*)?{_MATRIX.pattern}(?:\s*\\right[])])?[\s$,.]*", re.S
)
_LEFT_DIVISION = re.compile(r"[\w)\]']\s*\\[A-Za-z](?![A-Za-z])")
_LIMITS = r"_(?:t|\{t\}|\{0,\s*t\})"
_CAPUTO = re.compile(
    rf"(?:(?:\{{\s*\}}|\A[\s$]*+)(?:\^(?:[Cc]|\{{[Cc]\}})|_(?:0|\{{0\}})){{1,2}}\s*+|\A[\s$]*+)"
    rf"D(?:{_LIMITS})?(\^(?:\{{[^{{}}]*+\}}|\\?[^\W_]++))(?:{_LIMITS})?"
)
_WORD = re.compile(r"\\(?:[,;:! ]|([{}])|([A-Za-z]+))")
_SWALLOWED = re.compile(
    r"(\x08|\x0c|\x07|\x0b)[a-z]+|\t(?:anh?|au|heta|imes|frac|ext|op|ilde)(?![A-Za-z])"
    r"|\r(?:ight|ho|vert|floor|ceil|m)(?![A-Za-z])|\n(?:u|eq|abla)(?![A-Za-z])"
)


def check_backslashes(text: str) -> None:
    r"""In double quotes, TOML and Python turn the start of \tanh into a tab, and of \nu into a new line."""
    if found := _SWALLOWED.search(text):
        letter = "abtnvfr"[ord(found[0][0]) - 7]
        raise InputError(
            f"double quotes turn the backslash of `\\{letter}{found[0][1:]}` into a control character",
            remedy="Put LaTeX in single quotes, or in a raw string in Python; or leave the backslashes out."
            + " If a new line is meant, indent it." * (letter == "n"),
        )


def with_plain_derivatives(text: str) -> str:
    """{}_0^C D_t^q as D^q. With no sign before it, D_t may be a name, unless it starts the equation."""
    return _CAPUTO.sub(r" D\1", text)


def without_latex(text: str) -> str:
    if "\\" not in text and "_{" not in text:
        return text
    if found := _LEFT_DIVISION.search(text):
        raise InputError(
            f"`{found[0]}` is ambiguous: it may be MATLAB's left division or a product",
            remedy="Write b/a or a*b. An equation M*D(x) = ... is solved for D(x).",
        )
    text = _EULER.sub(_exponential, _SIZE.sub(_delimiter, _with_brackets(text)))
    text = _SUBSCRIPT.sub(r"_\1", _FONT.sub(r" \1", text))
    for found in reversed([*_FRACTION.finditer(text)]):
        top, rest = _argument(text[found.end() :])
        bottom, rest = _argument(rest.lstrip())
        text = f"{text[: found.start()]}(({top})/({bottom})){rest}"
    return _WORD.sub(lambda word: word[1] or f" {_SIGNS.get(word[2], word[2] or '')}", text)


def matrix_rows(text: str) -> list[list[str]]:
    """The entries of a text that is one matrix environment, and none for any other text."""
    found = _WHOLE_MATRIX.fullmatch(text) if "\\begin" in text[:100] else None
    return _cells(found[2]) if found else []


def _cells(body: str) -> list[list[str]]:
    rows = [row for row in re.split(r"\\\\(?:\[\d+[a-z]+\])?", body) if row.strip()]
    return [[cell.strip() for cell in row.split("&")] for row in rows]


def _with_brackets(text: str) -> str:
    """Each matrix environment as [a, b; c, d]."""

    def bracketed(found: re.Match[str]) -> str:
        return f"[{'; '.join(', '.join(map(_one_entry, row)) for row in _cells(found[2]))}]"

    while _MATRIX.search(text):
        text = _MATRIX.sub(bracketed, text)
    if "\\begin" in text:
        raise InputError("this LaTeX environment is not read", remedy="Use pmatrix, bmatrix or array.")
    return text


def _one_entry(cell: str) -> str:
    """Round brackets keep a product such as `2 x` together."""
    return f"({' '.join(cell.split())})" if re.search(r"[\s,;\\]", cell) else cell


def _delimiter(found: re.Match[str]) -> str:
    """A bar that says which side it is on becomes a bracket."""
    size, bar = found[1], found[2] or ""
    if bar and (size == "left" or size.endswith("l")):
        return " abs("
    return ")" if bar and (size == "right" or size.endswith("r")) else bar


def _exponential(found: re.Match[str]) -> str:
    power = found[1]
    if power not in (None, "{") and found.string[found.end() :][:1].isalnum():
        raise InputError(f"{found[0]!r} is ambiguous: its exponent may go on", remedy="Write exp(...).")
    return " ℯ^{" if power == "{" else f" ℯ^({power})" if power else " ℯ "


def _argument(text: str) -> tuple[str, str]:
    """The group or the one digit that a text starts with, and what follows it."""
    if text[:1].isdigit():
        return text[0], text[1:]
    depth = 0
    for index, letter in enumerate(text):
        depth += (letter == "{") - (letter == "}")
        if depth == 0 and index:
            return text[1:index], text[index + 1 :]
        if depth <= 0:
            break
    raise InputError("`\\frac` needs two groups in braces", remedy="Write \\frac{a}{b}, or (a)/(b).")
