"""A table that may be read in more than one way. Where a second way fits the model too, it is refused."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from fracverify.errors import InputError
from fracverify.exact.storage import ExactMatrix
from fracverify.expressions.functions import known_function
from fracverify.models.datafiles.shape import Rows

Fits = Callable[[int, int], bool]
"""Whether an entry of the model takes an array with so many rows and columns."""

_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:[, ][0-9]{3})+(?:[.,][0-9]+)?")
_NAME = re.compile(r"([^\W\d]\w*)(\s*\()?")


@dataclass(frozen=True)
class OtherReading:
    rows: int
    columns: int
    meaning: str
    remedy: str
    words: Sequence[str] = ()
    """Cells that were left out as labels. This reading needs each to be a formula."""
    likely: bool = False
    """Whether it counts even where no shape is asked for."""


@dataclass(frozen=True)
class Readings:
    rows: Rows | ExactMatrix
    others: Sequence[OtherReading] = ()

    def only(self, fits: Fits | None = None, names: Collection[str] = ()) -> Rows | ExactMatrix:
        """The rows, unless another reading fits. `names` are those that a formula may use here."""
        if isinstance(self.rows, ExactMatrix):
            return self.rows
        for other in self.others:
            possible = other.likely if fits is None else fits(other.rows, other.columns)
            if possible and all(_is_formula(word, names) for word in other.words):
                raise InputError(
                    f"is ambiguous: it may be a {len(self.rows)} by {len(self.rows[0])} table, "
                    f"or {other.rows} by {other.columns} {other.meaning}",
                    remedy=other.remedy,
                )
        return self.rows


def as_one_column(lines: Sequence[str]) -> Iterator[OtherReading]:
    """What was taken for the separator may stand inside the numbers."""
    for pattern, mark in ((_DECIMAL_COMMA, "decimal commas"), (_THOUSANDS, "thousands separators")):
        if all(pattern.fullmatch(line.strip(" ;\t")) for line in lines):
            yield OtherReading(
                len(lines),
                1,
                f"with {mark}, as in `{lines[0].strip()[:40]}`",
                "Write each number with a decimal point and no other mark, or separate the columns by `;`.",
            )


def without_numbering(rows: Rows, *, short_heading: bool) -> Iterator[OtherReading]:
    """R and pandas number the rows, and pandas the columns too, unless they are told not to."""
    height, width, first = len(rows), len(rows[0]), [row[0] for row in rows]
    named = short_heading and len(set(first)) == height and all(map(str.isdigit, first))
    if width > 1 and (named or (height > 1 and counts(first))):
        yield OtherReading(
            height,
            width - 1,
            "after a column of row names",
            "Save it with row.names = FALSE or index=False. If that column is data, write 1.0 for 1.",
            likely=named,
        )
    if height > 1 and width > 1 and rows[0][0] == "0" and counts(rows[0]):
        yield OtherReading(
            height - 1,
            width,
            "under a row of column numbers",
            "Save it with header=False. If that row is data, write 0.0 for 0.",
        )


def with_words(rows: int, columns: int, words: Sequence[str]) -> OtherReading:
    remedy = "Delete or rename the labels. A matrix with formulas goes in the model file."
    return OtherReading(rows, columns, f"with `{words[0][:40]}` as an entry, not a label", remedy, words)


def counts(texts: Sequence[str]) -> bool:
    return any(all(text == str(number) for number, text in enumerate(texts, start)) for start in (0, 1))


def _is_formula(cell: str, names: Collection[str]) -> bool:
    return bool(cell) and all(
        name in names or name in ("pi", "π", "alpha") or (bracket and known_function(name))
        for name, bracket in _NAME.findall(cell)
    )
