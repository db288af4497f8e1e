"""Tables of numbers as spreadsheets, pandas and `save -ascii` write them.

The last line shows the separator, the width and the label columns. Every other line is then held
to that layout, so nothing is dropped that might be data.
"""

import csv
import re
from collections.abc import Iterator

from fracverify.errors import InputError
from fracverify.models.datafiles import cells, dialect, readings
from fracverify.models.datafiles.readings import OtherReading, Readings, counts
from fracverify.models.datafiles.shape import Rows, check_counts, check_size

_QUOTED = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r"\s*+(?:%|```|#(?![\w/]++[!?]|N/A|#++\s*+(?:[,;\t]|$)|[,;\t]))")
_FILLED = re.compile(r'[^\s,;"\x1a]')
_SPACED_DECIMAL_COMMAS = re.compile(r"[0-9] ++[-+]?[0-9]")
_INDEX_HEADINGS = ("", "#", "index", "unnamed: 0", "id", "i", "no", "no.", "row", "neuron", "pattern")
_TOTALS = ("total", "totals", "sum", "mean", "average")
_QUOTED_ROW_NAME = re.compile(r'\s*+"[0-9]++"[^"]++')
_MOST_HEADINGS = 100


def read(text: str, imaginary: bool) -> Readings:
    if text.startswith("# Created by Octave"):
        raise InputError("is in Octave's own text format", remedy="Save it with -v7 or with -ascii.")
    if "\0" in text:
        raise InputError("is not UTF-8 text", remedy="Save it as UTF-8.")
    check_counts(max(text.count("\n"), text.count("\r")), sum(map(text.count, ",;\t")))
    dialect.check_block_comments(text)
    numbered = enumerate(cells.with_plain_minus(text).splitlines(), 1)
    lines = [(number, line) for number, line in numbered if _FILLED.search(line) and not _COMMENT.match(line)]
    check_size(min(len(lines), 1), 1)
    separator = _separator(lines[-1][1])
    last = _split(*lines[-1], separator)
    labels = _count_labels(last)
    heading: list[str] = []
    for _ in range(min(_MOST_HEADINGS, len(lines) - 1)):
        if not _is_heading(row := _split(*lines[0], separator), last, labels):
            break
        heading, lines = row, lines[1:]
    indexed = not labels and len(heading) == len(last) > 1 and heading[0].lower() in _INDEX_HEADINGS
    short_heading = len(heading) == len(last) - 1 > 0
    # R quotes its row names and not its numbers, and gives the names no heading.
    quoted = not (labels or indexed) and all(_QUOTED_ROW_NAME.fullmatch(line) for _, line in lines)
    named = quoted and short_heading
    labels += indexed or named
    notes = _count_labels(last[::-1]) if len(lines) > 1 and all(last[labels:]) else 0
    end = len(last) - notes
    check_size(len(lines), end - labels)
    rows = [_as_wide(number, _split(number, line, separator), last) for number, line in lines]
    if indexed and not counts([row[0] for row in rows]):
        raise InputError(
            f"the column under `{heading[0]}` may be data or row numbers",
            remedy="Delete the column, or the heading if the column is data.",
        )
    _check_labels(rows, lines, [*range(indexed or named, labels), *range(end, len(last))])
    if labels:
        _check_order(heading, [row[labels - 1] for row in rows])
    data = [row[labels:end] for row in rows]
    data = cells.numbers(
        data, [number for number, _ in lines], commas_likely=separator == ";", imaginary=imaginary
    )
    others = list(_with_labels(rows, heading, labels, end))
    if named:
        remedy = "Save it with row.names = FALSE."
        others.append(OtherReading(len(rows), end, "if its quoted row names are entries", remedy))
    if not labels:
        others += readings.without_numbering(data, short_heading=short_heading)
    if end > 1 and len(heading) != len(last):
        others += readings.as_one_column([line for _, line in lines])
    return Readings(data, others)


def _with_labels(rows: Rows, heading: list[str], start: int, end: int) -> Iterator[OtherReading]:
    """The table with what was left out as words."""
    width = len(rows[0])
    if start and all(cells.is_label(row[start - 1]) for row in rows):
        yield readings.with_words(len(rows), end - start + 1, [row[start - 1] for row in rows])
    if end < width:
        yield readings.with_words(len(rows), end - start + 1, [row[end] for row in rows])
    if width == 1 and re.search(r"[0-9][.,][0-9]", line := " ".join(heading)):
        remedy = "Correct that line, or take the number out of the heading."
        yield OtherReading(len(rows) + 1, 1, f"with `{line[:40]}` as a damaged entry", remedy)
    if len(heading) == width:
        yield readings.with_words(len(rows) + 1, end - start, heading[start:end])


def _check_order(heading: list[str], names: list[str]) -> None:
    columns = heading[-len(names) :]
    if columns != names and sorted(columns) == sorted(names):
        raise InputError(
            "is ambiguous: its rows and its columns have the same names in different orders, "
            "so an entry may go by its place or by its names",
            remedy="Put both in the order of the states.",
        )


def _separator(line: str) -> str:
    bare = _QUOTED.sub("", line).strip(" ")
    if "\t" in bare.strip() and not re.search(r"[,;]\t", bare):
        return "\t"
    if ";" in bare:
        return ";"
    return "," if "," in bare and not _SPACED_DECIMAL_COMMAS.search(bare.replace(", ", ",")) else " "


def _split(number: int, line: str, separator: str) -> list[str]:
    """The cells of a line, without the empty ones at its end."""
    if separator == " ":
        line = line.strip().replace("\t", " ")
    if '"' in line:
        try:
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            raise InputError(f"line {number} has a cell that is too long", remedy="Shorten it.") from None
    else:
        row = list(filter(None, line.split(" "))) if separator == " " else line.split(separator)
    row = list(map(str.strip, row))
    while row and not row[-1]:
        row.pop()
    return row


def _count_labels(row: list[str]) -> int:
    return next((index for index, cell in enumerate(row) if cell and not cells.is_label(cell)), 0)


def _is_heading(row: list[str], last: list[str], labels: int) -> bool:
    filled = [cell for cell in row if cell]
    if all(cell == "#" or cells.is_label(cell) for cell in filled):
        return True
    if len(row) != len(last):
        # A title such as "Weights, run 3". Without label columns it cannot be a row of the table.
        return not labels and len(filled[0]) > 2 and cells.is_label(filled[0])
    # pandas numbers the columns under an empty corner. A 2 by 2 table with a gap looks the same.
    corner = not row[0] and (bool(last[0]) and (len(row) > 2 or last[0] != "0"))
    return corner and counts(row[1:]) and (bool(labels) or last[0].isdigit()) and row[1:] != ["1"]


def _as_wide(number: int, row: list[str], last: list[str]) -> list[str]:
    if len(row) != len(last):
        raise InputError(
            f"line {number}, `{' '.join(row[:8])[:40]}`, has {len(row)} cell(s), "
            f"and the last line, `{' '.join(last[:8])[:40]}`, has {len(last)}",
            remedy="Give every row the same length, write 0 for a zero, and delete notes and totals. "
            "In a single column, write decimals with a point.",
        )
    return row


def _check_labels(rows: Rows, lines: list[tuple[int, str]], columns: list[int]) -> None:
    """A column that is left out must hold no number, nor anything that may have been one."""
    for (number, _), row in zip(lines, rows, strict=True):
        for cell, example in ((row[column], rows[-1][column]) for column in columns):
            if cell and not cells.is_label(cell):
                raise InputError(
                    f"line {lines[-1][0]} has {f'`{example[:40]}`' if example else 'an empty cell'} "
                    f"in the column where line {number} has `{cell[:40]}`",
                    remedy="Make the column all numbers or all labels, and delete notes and totals.",
                )
    if any(rows[-1][column].lower().rstrip(":") in _TOTALS for column in columns):
        raise InputError(f"line {lines[-1][0]} looks like a row of totals", remedy="Delete or rename it.")
