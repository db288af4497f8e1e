"""Splits a formula into tokens, and reads the signs that come with text pasted from a paper."""

import functools
import re
import unicodedata
from collections.abc import Container
from itertools import groupby
from typing import NamedTuple

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.functions import ALIASES, ARITY
from fracverify.expressions.latex import check_backslashes, with_plain_derivatives, without_latex


class Token(NamedTuple):
    kind: str
    text: str
    spaced: bool = False
    """Whether white space comes before it."""
    braced: bool = False
    """Whether a bracket was written as a brace, which LaTeX does not print."""
    starts_line: bool = False


END = Token("end", "the end")
EULER = "ℯ"
"""Euler's number, where the text says that it is no name."""

_SIGNS = str.maketrans(
    dict.fromkeys("−–‐‑", "-")
    | dict.fromkeys("·⋅×∗∙", "*")
    | dict.fromkeys("÷∕", "/")
    | dict.fromkeys("\u200b\u2061\u2062\ufeff", " ")
    | dict.fromkeys("’′", "'")
    | dict.fromkeys("⊙∘", " .* ")
    | {"⁄": "/", "∣": "|", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "±": "+-"}
    | {"π": " pi ", "α": " alpha ", "∞": " inf ", "$": " "}
    | {"⌊": " floor(", "⌋": ")", "⌈": " ceil(", "⌉": ")"}
)
_ROUND = str.maketrans("{}[]", "()()")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_FUNCTIONS = "|".join(name for name in (*ARITY, *ALIASES) if name != "pi")
_POWER_OF_TEN = (
    "a power of ten that lost its superscript, or plain arithmetic",
    "Write a power as 10^(-3), and arithmetic as 2*10 - 3.",
)
_TWO_READINGS = {
    r"[0-9]\s*([¼-¾⅐-⅞]|\\[dtc]?frac\s*(\{[0-9]+\}|[0-9])\s*(\{[0-9]+\}|[0-9]))": (
        "a sum or a product",
        "Write it as a decimal.",
    ),
    r"(?<![.0-9])[0-9]+·[0-9]+(?![0-9.^⁻⁰¹²³⁴-⁹])": ("a decimal or a product", "Write a point, or *."),
    r"(?<![\w.^])10[−–][0-9]+(?![0-9.])": _POWER_OF_TEN,
    r"[0-9]\s*[×·⋅∙∗]\s*10(\s*[-−–‐‑]\s*[0-9]+|\+[0-9]+|[1-9])(?![0-9.^⁰¹²³⁴-⁹])": _POWER_OF_TEN,
    r"(?<![\w.])[0-9.]+[₀-₉]+": ("one number or a number with an index", "Leave the subscript out."),
    r"(?<![\w.])[0-9.]+%(\s|[-+−])": ("a percentage or a remainder", "Write a decimal, or mod(a, b)."),
    rf"\b({_FUNCTIONS})\s*(\^\s*(\{{\w+\}}|\w)\s*)?(\\[dtc]?frac|[¼-¾⅐-⅞])": (
        "the whole argument or its start",
        "Put the argument in brackets.",
    ),
    r"(?<![\w^}])(?<!frac )(?<!\} )\{\s*[tk]\s*\}": (
        "a fractional part or a bracket",
        "Write mod(t, 1), or round brackets.",
    ),
    r"(sqrt|√)\s*\[": ("a higher root or a bracket", "Write a power such as ^(1/3), or round brackets."),
}
_FLOOR = {
    r"\[(?=[^][()|]*(?<![A-Za-z_])[tk]\b)[^][()|]*\]": (
        "a floor or a bracket",
        "Write floor(...), or round brackets.",
    )
}
_NAME = r"(?P<name>ℯ|[^\W\d]\w*)"
_SIGN = r"\*\*|\+-|<=|>=|==|!=|[-+*/^%(){},|<>=√]"
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(
    rf"(\s*)(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT})|{_NAME}|(?P<sign>{_SIGN}|[][])|(?P<other>\S))"
)
_MATRIX_TOKEN = re.compile(
    rf"(\s*)(?:(?P<number>(?:[0-9]+(?:\.(?![*/^<>'])[0-9]*)?|\.[0-9]+){_EXPONENT})|{_NAME}"
    rf"|(?P<sign>\.[<>]=?|\.[*/^']|{_SIGN}|[][;'⊤⊗])|(?P<other>\S))"
)
_SCIENTIFIC = re.compile(r"([0-9.]+)([eE])([+-]?)([0-9]+)")


def plain(text: str) -> str:
    """The formula in ASCII signs and round brackets."""
    return _in_ascii(text, matrices=False).translate(_ROUND)


@functools.lru_cache(maxsize=256)
def _in_ascii(text: str, *, matrices: bool) -> str:
    if len(text) > limits.FORMULA_LENGTH:
        raise InputError(
            f"the formula is past the limit of {limits.FORMULA_LENGTH} characters", remedy="Simplify it."
        )
    check_backslashes(text)
    for pattern, (readings, remedy) in (_TWO_READINGS if matrices else _TWO_READINGS | _FLOOR).items():
        if found := re.search(pattern, text):
            raise InputError(f"{found[0]!r} is ambiguous: it may be {readings}", remedy=remedy)
    text = without_latex(with_plain_derivatives(text) if matrices else text)
    if not text.isascii():
        # Unicode normalisation alone would read x² as the name x2, 1½ as 11/2 and EULER as a name.
        runs = ((raised, "".join(run)) for raised, run in groupby(text, _is_raised))
        text = _VULGAR_FRACTION.sub(r"(\g<0>)", "".join(f"^({run})" if up else run for up, run in runs))
        text = f" {EULER}".join(unicodedata.normalize("NFKC", part) for part in text.split(EULER))
    return text.translate(_SIGNS).replace("+/-", "+-").strip()


def _is_raised(letter: str) -> bool:
    return unicodedata.decomposition(letter).startswith("<super>")


def tokenize(text: str, *, matrices: bool = False) -> list[Token]:
    """With `matrices`, square brackets build blocks, and MATLAB's operators are known."""
    brackets = {"{": "(", "}": ")"} | ({} if matrices else {"[": "(", "]": ")"})
    tokens = []
    for found in (_MATRIX_TOKEN if matrices else _TOKEN).finditer(_in_ascii(text, matrices=matrices)):
        written = found[0].strip()
        if found.lastgroup == "other":
            raise InputError(
                f"a formula cannot hold the character {written!r}",
                remedy="Use numbers, names, + - * / ^, brackets and functions such as sin(t).",
            )
        if written == "+-":
            raise InputError(
                "a range must be a whole entry",
                remedy="Name it under [parameters], or write + (-...) if a sum is meant.",
            )
        tokens.append(
            Token(
                str(found.lastgroup),
                brackets.get(written, written),
                bool(found[1]),
                written in "{}",
                "\n" in found[1],
            )
        )
    return tokens


def check_exponent(number: str, names: Container[str], ending: str = "") -> None:
    """Refuses 3e2 beside a name e2, and 2e+1 beside e. `ending` is a name that touches the number."""
    if not (parts := _SCIENTIFIC.fullmatch(number)):
        return
    factor, letter, sign, power = parts.groups()
    if sign:
        # Programs pad an exponent, as in 1e-05. Nobody pads a summand.
        name, rest = "" if re.match("0[0-9]", power) else letter, f" {sign} {power}"
    else:
        name, rest = (
            next((name for name in (letter + power + ending, letter + power) if name in names), ""),
            "",
        )
    if name in names:
        raise InputError(
            f"`{number}` is ambiguous beside the name `{name}`: it may be a power of ten or a product",
            remedy=f"Write {factor}*10^({sign}{power}) or {factor}*{name}{rest}.",
        )
