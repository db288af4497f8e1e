"""A matrix pasted from MATLAB, split into entries by MATLAB's rules for spaces and signs."""

import re

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.functions import known_function
from fracverify.models.datafiles.cells import NUMBER, with_plain_minus
from fracverify.models.datafiles.shape import Rows, check_counts, check_size

_OPENING = re.compile(r"(?:\s*+%.*+)*+\s*+(?:\w++\s*+=\s*+)?\[")
_WHOLE = re.compile(r"\s*+(?:\w++\s*+=\s*+)?\[(.*)\]\s*+(\.?['’])?[\s;]*+", re.DOTALL)
_PRODUCT = re.compile(r"\]\s*+[-+*/^]")
_NAME = re.compile(r"[^\W\d_](?<![0-9.][eE])")
_COMMENT = re.compile(r"%.*")
_CONTINUATION = re.compile(r"\.\.\..*\n")
_INNER_ROW = re.compile(r"\[([^\[\]]*+)\]\s*+,?")
_PLAIN_ROW = re.compile(rf"(?:{NUMBER}(?: ++|$))++|(?:{NUMBER}(?:, *+|$))++")
_PIECE = re.compile(r"[(),]|\s+|[^(),\s]+")
_OPERATOR = re.compile(r"[*/^±×·]|\.[.*/^]|(?:\+/?-|[-+])$")
_DECIMAL_COMMA = re.compile(r"\d,\d++\s++[-+]?\d")
_EXAMPLE = 'Write the entries out, as in "[1 -2; 3 4]".'


def is_literal(text: str) -> bool:
    """Formulas may use square brackets too, as in [x + 1]/2, but never a semicolon."""
    if _OPENING.match(text):
        ending = _COMMENT.sub("", text[text.rfind("]") + 1 :]).strip(" \t\r\n;.'’")
        if "]" not in text or not (ending or _PRODUCT.search(text[: limits.FORMULA_LENGTH])):
            return True
    return ";" in text.partition("[")[2].partition("]")[0][:1000] and "\n" not in text


def without_transpose(text: str) -> tuple[str, str] | None:
    """The literal and its `'` or `.'`, if it has names, since an entry may then be a block or complex."""
    text = _COMMENT.sub("", text)
    whole = _WHOLE.fullmatch(text)
    if not (whole and whole[2] and _NAME.search(whole[1])):
        return None
    return text[: whole.start(2)], whole[2].replace("’", "'")


def check_formula(text: str) -> None:
    """In 2*[a -b] the brackets may hold a difference or, to MATLAB, two entries."""
    for inner in _INNER_ROW.findall(text[: limits.FORMULA_LENGTH]):
        try:
            entries = _split(inner.strip(), 1)
        except InputError:
            continue
        if len(entries) > 1 and not any(known_function(entry) not in (None, "pi") for entry in entries):
            raise InputError(
                f"`[{inner[:40]}]` is ambiguous: it may be {len(entries)} entries, as in MATLAB, or one",
                remedy=f"For one, use round brackets. {_EXAMPLE}",
            )


def read(text: str) -> Rows:
    check_counts(text.count("\n") + text.count(";"), text.count(","))
    text = "\n".join(with_plain_minus(text).splitlines())
    from fracverify.models.datafiles import dialect

    dialect.check_matrix(text)
    text = _CONTINUATION.sub(" ", _COMMENT.sub("", text))
    whole = _WHOLE.fullmatch(text)
    body = whole[1] if whole else "["
    if body.lstrip().startswith("[") and not _INNER_ROW.sub("", body).replace(";", "").strip():
        _check_inner_rows(body)
        body = ";".join(row.replace("\n", " ") for row in _INNER_ROW.findall(body))
    if "[" in body or "]" in body:
        raise InputError("is not one matrix in square brackets", remedy=_EXAMPLE)
    lines = [row for line in body.replace(";", "\n").splitlines() if (row := line.strip())]
    width = len(_entries(lines[0], 1)) if lines else 0
    check_size(len(lines), width)
    rows = []
    for number, line in enumerate(lines, 1):
        rows.append(_entries(line, number))
        if len(rows[-1]) != width:
            raise InputError(
                f"row {number}, `{line[:40]}`, has {len(rows[-1])} entries, and row 1 has {width}",
                remedy="Put commas between the entries: `1 -2` is two of them, and `1 - 2` is one.",
            )
    return [list(column) for column in zip(*rows, strict=True)] if whole and whole[2] else rows


def _check_inner_rows(body: str) -> None:
    """With no semicolon the inner brackets are rows, as in Python. MATLAB joins them side by side."""
    stacked = all(part.count("[") == part.count("]") <= 1 for part in body.split(";"))
    if ";" in body and not stacked:
        raise InputError(
            "is ambiguous: its inner brackets may be blocks, as in MATLAB, or rows, as in Python",
            remedy=_EXAMPLE,
        )


def _entries(row: str, number: int) -> list[str]:
    check_size(1, row.count(",") or 1)
    if _PLAIN_ROW.fullmatch(row):
        return row.replace(",", " ").split()
    if len(row) > 10 * limits.FORMULA_LENGTH:
        raise InputError(f"row {number} has formulas and is past the limit on length", remedy=_EXAMPLE)
    if _DECIMAL_COMMA.search(row):
        raise InputError(
            f"in row {number}, `{row[:40]}`, a comma may be a decimal mark or a separator",
            remedy="Write decimals with a point, and use only commas or only spaces between entries.",
        )
    entries = _split(row, number)
    from fracverify.models.datafiles import dialect

    for entry in entries:
        dialect.check_entry(entry)
    return entries


def _split(row: str, number: int) -> list[str]:
    entries, depth = [""], 0
    pieces = _PIECE.findall(row.removesuffix(",").strip())
    for index, piece in enumerate(pieces):
        depth += (piece == "(") - (piece == ")")
        if not depth and (piece == "," or (piece.isspace() and _separates(entries[-1], pieces[index + 1]))):
            entries.append("")
        else:
            entries[-1] += piece
    entries = [entry.strip() for entry in entries]
    if depth or not all(entries):
        fault = "an unmatched bracket" if depth else "an empty entry"
        raise InputError(f"row {number}, `{row[:40]}`, has {fault}", remedy=_EXAMPLE)
    return entries


def _separates(before: str, after: str) -> bool:
    """A space separates, unless it touches an operator. A sign that touches its number is no operator."""
    unfinished = not before.strip() or before.endswith((*"+-*/^±×·", ".."))
    return not unfinished and after != "," and not _OPERATOR.match(after)
