"""Text and mathematics in LaTeX that plain pdflatex reads. The output is ASCII."""

import re
import unicodedata

from fracverify.reports.document import printable
from fracverify.reports.mathtree import (
    SYMBOLS,
    Atom,
    Fenced,
    Marked,
    Math,
    MathMatrix,
    Ratio,
    Script,
    flat,
    is_tall,
)

_COMMANDS = {atom.text: f"\\{name} " for name, (atom, _) in SYMBOLS.items()} | {"\u2009": r"\,"}
_SIGNS = {"*": r"\ast ", "|": r"\vert ", "‖": r"\Vert "}
_LEFT = {"{": r"\lbrace ", "|": r"\lvert ", "‖": r"\lVert "}
_RIGHT = {"}": r"\rbrace ", "|": r"\rvert ", "‖": r"\rVert "}
_ESCAPES = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "ı": r"\i{}",
    "đ": r"\dj{}",
    "§": r"\S{}",
    "°": r"\textdegree{}",
    "−": "-",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        "`'^~=u.\"rHvck",
        strict=True,
    )
)


def escaped(text: str) -> str:
    """A letter that pdflatex has no font for is written as its code point."""
    return "".join(
        map(_letter, re.sub(r"([-,'])(?=\1)", "\\1\0", unicodedata.normalize("NFC", printable(text))))
    )


def _letter(letter: str) -> str:
    if letter == "\0":
        return "{}"
    if letter in _ESCAPES or letter.isascii():
        return _ESCAPES.get(letter, letter)
    if letter in _COMMANDS:
        return rf"\ensuremath{{{_COMMANDS[letter].strip()}}}"
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    simpler = unicodedata.normalize("NFKC", letter)
    return escaped(simpler) if simpler != letter else f"{{[}}U+{ord(letter):04X}{{]}}"


def tex(math: Math) -> str:
    return re.sub(" +", " ", _tex(math)).strip()


def _tex(math: Math) -> str:
    match math:
        case Atom():
            return _atom(math)
        case Script(base, below, above):
            scripts = (f"{sign}{{{tex(part)}}}" for sign, part in (("_", below), ("^", above)) if part)
            is_bare = flat(base) and not isinstance(flat(base)[-1], Script)
            return (tex(base) if is_bare else f"{{{tex(base)}}}") + "".join(scripts)
        case Ratio(top, bottom):
            return rf"\frac{{{tex(top)}}}{{{tex(bottom)}}}"
        case Marked(mark, body):
            return f"\\{mark}{{{tex(body)}}}"
        case Fenced(left, body, right):
            before, after = (r"\left", r"\right") if is_tall(body) else ("", "")
            return f"{before}{_LEFT.get(left, left)}{tex(body)}{after}{_RIGHT.get(right, right)}"
        case MathMatrix(rows):
            lines = r" \\ ".join(" & ".join(map(tex, cells)) for cells in rows).replace(r"\\ [", r"\\ {}[")
            return rf"\begin{{bmatrix}} {lines} \end{{bmatrix}}"
        case _:
            return "".join(map(_tex, flat(math)))


def _atom(atom: Atom) -> str:
    if atom.role == "operator":
        return f" {_COMMANDS.get(atom.text, atom.text)} "
    if atom.role == "sign" and atom.text in _SIGNS:
        return _SIGNS[atom.text]
    if atom.role != "text" and atom.text in _COMMANDS:
        return _COMMANDS[atom.text]
    if atom.role == "function" and atom.text.isascii() and atom.text.isalnum():
        return rf"\operatorname{{{atom.text}}}"
    return rf"\text{{{escaped(atom.text)}}}" if atom.role in ("text", "function") else atom.text
