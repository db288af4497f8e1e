"""Text that MATLAB reads in one way and fracverify's formulas in another. It is refused with both."""

import re
from collections.abc import Iterator

from fracverify.errors import InputError
from fracverify.expressions.parser import parse
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tokens import plain

_INNERMOST = re.compile(r"\(([^()]*+)\)")
_POWER = r"\s*+(?:\^|\*\*)\s*+"
_CHAIN = re.compile(rf"{_POWER}[-+\s]*+(?:[0-9.]++[eE][-+][0-9]++|[\w.]++)\s*+(?:\^|\*\*)")
_CALL = re.compile(r"\b(round|heaviside)\s*+\(")
_SPELLINGS = {
    r"(?<![\w.])[0-9.]++[dD][-+]?[0-9]++": "a power of ten in MATLAB, or a product with a name",
    r"(?<![\w.])0(?:[xX][0-9a-fA-F]++|[bB][01]++)\b": "a whole number in MATLAB, or 0 times a name",
    r"[\w)]\s*+\\\s*+(?:[0-9(]|[A-Za-z][0-9]*+\b)": "a division from the left in MATLAB, or LaTeX",
}
_IN_THE_MATRIX = {
    r"[\w)]%[0-9(]": ("the start of a comment, or a remainder", "Write mod(a, b), or put a space before %."),
    r"\.\.\.[ \t,]*+[-+]?[0-9]": ("a continued line, or entries left out", "Write every entry."),
    r"[0-9],0[0-9]": ("one number or two", "Write numbers with a decimal point and no other mark."),
}


def check_block_comments(text: str) -> None:
    if "%{" not in text and "#{" not in text:
        return
    depth = 0
    for line in map(str.strip, text.splitlines()):
        depth = max(depth + (line in ("%{", "#{")) - (line in ("%}", "#}")), 0)
        if depth and line and not line.startswith(("%", "#")):
            raise InputError(
                f"`{line[:40]}` is ambiguous: after %{{ it is a comment to MATLAB, and data elsewhere",
                remedy="Delete the block comment, or start each of its lines with %.",
            )


def check_matrix(text: str) -> None:
    """The text still has its comments, whose words may be anything."""
    check_block_comments(text)
    code = re.sub(r"%(?:(?<![\w)]%)|(?![0-9(])).*", "", text)
    for pattern, (readings, remedy) in _IN_THE_MATRIX.items():
        if found := re.search(pattern, code):
            raise InputError(f"`{found[0]}` is ambiguous: it may be {readings}", remedy=remedy)


def check_entry(entry: str) -> None:
    for pattern, readings in _SPELLINGS.items():
        if found := re.search(pattern, entry):
            raise InputError(
                f"`{found[0]}` is ambiguous: it may be {readings}", remedy="Use decimals, * and /."
            )
    text = plain(entry)
    if any(map(_CHAIN.search, _levels(text))):
        raise InputError(
            f"`{entry[:40]}` is ambiguous: a^b^c is (a^b)^c in MATLAB, and a^(b^c) in print",
            remedy="Add the brackets.",
        )
    for found in _CALL.finditer(text):
        _check_call(found[1], _argument(text[found.end() :]))


def _levels(text: str) -> Iterator[str]:
    """What stands inside each pair of brackets, and outside all, with inner pairs as one word."""
    while inner := _INNERMOST.findall(text):
        yield from inner
        text = _INNERMOST.sub("_", text)
    yield text


def _argument(rest: str) -> str:
    depth = 0
    for index, letter in enumerate(rest):
        depth += (letter == "(") - (letter == ")")
        if depth < 0:
            return rest[:index]
    return rest


def _check_call(function: str, argument: str) -> None:
    """The two meanings part only at a negative half, and at 0."""
    try:
        span = value_range(parse(argument, {}), {})
    except (InputError, Undefined):
        agree = False
    else:
        if function == "round":
            agree = span.is_finite and (span.lo >= 0 or (2 * span.upper - 1) // 2 * 2 + 1 < 2 * span.lower)
        else:
            agree = 0 not in span
    if agree:
        return
    readings, remedy = (
        ("round(-0.5) is -1 in MATLAB, and 0 in a formula", "floor(x + 1/2), or sign(x)*floor(abs(x) + 1/2)")
        if function == "round"
        else ("heaviside(0) is 1/2 in MATLAB, and 1 in a formula", "step(x), or (1 + sign(x))/2")
    )
    raise InputError(
        f"`{function}({argument[:40]})` is ambiguous: {readings}", remedy=f"Write {remedy} as in MATLAB."
    )
