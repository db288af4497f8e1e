"""The cells of a table: which are numbers, which are labels, and which decimal mark they use."""

import re
from collections.abc import Sequence

from fracverify.errors import InputError
from fracverify.models.datafiles.shape import Rows

NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_ENTRY = re.compile(rf"{NUMBER}(?: *+(?:/|\+/?-|±) *+{NUMBER}| ++\.\. ++{NUMBER})?+")
_COMPLEX = re.compile(rf"\(?+(?:({NUMBER}) *+(?=[-+]))?+([-+]?+) *+({NUMBER})[ij]\)?+")
_ROW = re.compile(rf"(?:{NUMBER}\n)*+{NUMBER}")
_MISSING = re.compile(r"[-+]?(?:nan|inf|infinity|n/?a|null|none|true|false)|#[\w/]+[!?]|#n/a", re.IGNORECASE)
_MISTYPED = re.compile(r"[-+]?[OoIl][.,][0-9]")
_WORD = re.compile(r"[^\W\d_]{3}")
_SPACED_GROUPS = re.compile(r"^[-+]?[1-9][0-9]{0,2}(?:[ \xa0\u2009\u202f][0-9]{3})++(?=[.,]|$)", re.MULTILINE)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+([{mark}][0-9]*)?")
    for mark, group in (".,", ",.")
}
"""A number with thousands separators, by its decimal mark."""


def with_plain_minus(text: str) -> str:
    for dash in "−–‐‑－":
        text = text.replace(dash, "-")
    return text


def is_label(cell: str) -> bool:
    """Whether the cell is words, as opposed to a number, a damaged number or a missing one."""
    if _MISSING.fullmatch(cell) or _MISTYPED.match(cell):
        return False
    return cell[:1].isalpha() or _WORD.search(cell) is not None


def numbers(rows: Rows, lines: Sequence[int], *, commas_likely: bool, imaginary: bool) -> Rows:
    """The cells with decimal points. `lines` holds the line of the file for each row."""
    texts = ["\n".join(row) for row in rows]
    if any(" " in text or not text.isascii() for text in texts):
        texts = [_SPACED_GROUPS.sub(lambda found: "".join(found[0].split()), text) for text in texts]
        rows = [text.split("\n") for text in texts]
    if commas_likely or any("," in text for text in texts):
        mark = _decimal_mark(rows, lines)
        for index, (row, text) in enumerate(zip(rows, texts, strict=True)):
            if ("," if mark == "." else ".") in text:
                text = "\n".join(_ungrouped(cell, mark, lines[index]) for cell in row)
            texts[index] = text.replace(",", ".")
        converted = [text.split("\n") for text in texts]
    else:
        converted = rows
    for line, written, row, text in zip(lines, rows, converted, texts, strict=True):
        if not _ROW.fullmatch(text):
            for column, cell in enumerate(row):
                if imaginary and (parts := _COMPLEX.fullmatch(cell)):
                    row[column] = f"{parts[1] or 0} {parts[2] or '+'} ({parts[3]})*i"
                else:
                    _check(cell, written[column], line, column + 1)
    return converted


def _check(cell: str, written: str, line: int, column: int) -> None:
    if not cell:
        raise InputError(f"line {line} has an empty cell for entry {column}", remedy="Write 0 if it is zero.")
    if not _ENTRY.fullmatch(cell):
        raise InputError(
            f"line {line} has `{written[:40]}`, which is not a number",
            remedy="Correct it, or delete the line if it is a heading or a note. "
            "A matrix with formulas goes in the model file.",
        )


def _decimal_mark(rows: Rows, lines: Sequence[int]) -> str:
    """The mark of the first cell that can be read in only one way."""
    doubtful = None
    for line, row in zip(lines, rows, strict=True):
        for cell in row:
            marks = re.findall(r"[.,](?=[0-9])", cell)
            if not marks:
                continue
            other = "," if marks[-1] == "." else "."
            if not _GROUPED[other].fullmatch(cell):
                return str(marks[-1])
            doubtful = doubtful or _ambiguous(cell, line)
    if doubtful:
        raise doubtful
    return "."


def _ungrouped(cell: str, mark: str, line: int) -> str:
    group = "," if mark == "." else "."
    if group not in cell.replace("..", ""):
        return cell
    grouped = _GROUPED[mark].fullmatch(cell)
    if grouped is None:
        raise InputError(
            f"line {line} has `{cell[:40]}`, but other cells have `{mark}` as their decimal mark",
            remedy="Use one decimal mark throughout.",
        )
    if not grouped[1]:
        raise _ambiguous(cell, line)
    return cell.replace(group, "")


def _ambiguous(cell: str, line: int) -> InputError:
    return InputError(
        f"line {line} has `{cell[:40]}`, whose mark may be a decimal mark or a thousands separator",
        remedy="Save the file without thousands separators, or with four decimal places.",
    )
