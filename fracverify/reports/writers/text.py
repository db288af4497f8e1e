"""A document as lines for a terminal."""

import dataclasses
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from fracverify.reports import document as doc
from fracverify.reports.mathtree import (
    SYMBOLS,
    Atom,
    Fenced,
    Marked,
    Math,
    MathMatrix,
    Ratio,
    Row,
    Script,
    Typed,
    flat,
    is_tall,
)

_ASCII = str.maketrans({atom.text: spelling for atom, spelling in SYMBOLS.values()} | {"Σ": "sum"})
_COMMON = str.maketrans({"⋅": "*", "‖": "|", "⋯": "…", "⋮": ":", "⋱": "…", "⊤": "T", "∑": "Σ", "′": "'"})
"""Signs that many terminal fonts lack."""
_SIMPLE = re.compile(r"[-+*']|-?[\w.]+")
_UNBREAKABLE = "\u00a0"
_INDENT = "  "
_NARROWEST, _FULL_LINE = 12, 90


def line(math: Math) -> str:
    """Mathematics on one line."""
    match math:
        case Atom(text, "space"):
            return " " if text == "\u2009" else "   "
        case Atom(text, "operator"):
            return f" {text} ".translate(_COMMON)
        case Atom(text) | Typed(_, text):
            return ", " if text == "," else text.translate(_COMMON)
        case Row():
            items = flat(math, typed=False)
            return "".join(_gap(a, b) + line(b) for a, b in zip((None, *items), items, strict=False))
        case Script(base, below, above):
            scripts = (("_", below), ("^", above))
            return line(base) + "".join(sign + _tight(part) for sign, part in scripts if part is not None)
        case Ratio(top, bottom):
            return f"{_tight(top)}/{_tight(bottom)}"
        case Marked("dot", body):
            return f"{line(body)}'"
        case Marked(mark, body):
            return f"{ {'overline': 'upper', 'underline': 'lower'}.get(mark, mark) }({line(body)})"
        case Fenced(left, body, right):
            return (left + line(body) + right).translate(_COMMON)
        case MathMatrix(rows):
            return "[" + "; ".join(", ".join(map(line, entries)) for entries in rows) + "]"


def _tight(math: Math) -> str:
    is_index = isinstance(math, Row) and all(isinstance(item, Atom) for item in math.items)
    text = line(math).replace(" ", "") if is_index else line(math).strip()
    is_simple = _SIMPLE.fullmatch(text) and not isinstance(math, Script)
    return text if is_simple or isinstance(math, Fenced) else f"({text})"


def _gap(before: Math | None, after: Math) -> str:
    """A space between two factors, but none before the argument of a function."""
    if before is None or any(
        isinstance(item, Atom) and item.role in ("operator", "sign", "space") and item.text != "∇"
        for item in (before, after)
    ):
        return ""
    if (isinstance(before, Atom) and before.text.endswith(" ")) or (
        isinstance(after, Atom) and after.text.startswith(" ")
    ):
        return ""
    is_argument = isinstance(after, Fenced) and after.left == "(" and not isinstance(before, Typed | Fenced)
    return "" if is_argument else " "


def extent(text: doc.Text) -> int:
    """About how many characters wide the text is on a page, where a matrix has a line for each row."""
    parts = [
        item for part in doc.inlines(text) for item in (flat(part) if isinstance(part, Math) else [part])
    ]
    return sum(
        sum(2 + max(map(extent, column)) for column in zip(*part.rows, strict=True))
        if isinstance(part, MathMatrix)
        else len(line(part) if isinstance(part, Math) else plain(part)) + 2 * isinstance(part, doc.Badge)
        for part in parts
    )


def stays_whole(math: Math) -> bool:
    """Whether a page should shrink it to fit, and not break it across lines."""
    has_wide_item = any(isinstance(item, MathMatrix) or extent(item) > _FULL_LINE for item in flat(math))
    return is_tall(math) and (has_wide_item or extent(math) <= _FULL_LINE)


def plain(text: doc.Text) -> str:
    """Text on one line, as for a JSON note or the description of a picture."""
    return "".join(map(_inline, doc.inlines(text)))


def _inline(inline: doc.Inline) -> str:
    match inline:
        case str(text) | doc.Code(text) | doc.Badge(text) | doc.Strong(text) | doc.Label(text=text):
            return doc.printable(text)
        case _:
            return line(inline).strip()


@dataclass(frozen=True)
class Page:
    width: int
    encoding: str
    paint: Callable[[str, str], str]
    """Gives a text the style for a verdict, or for "heading"."""

    def lines(self, document: doc.Document) -> Iterator[str]:
        yield from (self.paint(text, "heading") for text in self.wrapped(document.title))
        yield from self.wrapped(document.subtitle)
        for block in doc.resolved(document.blocks, full=False):
            if lines := self.block(block):
                yield from ("", *lines)

    def spelled(self, text: str) -> str:
        """In the characters that the terminal has."""
        if self.encoding.lower().replace("-", "").startswith("utf"):
            return text
        return text.translate(_ASCII).encode(self.encoding, "backslashreplace").decode(self.encoding)

    def wrapped(self, text: doc.Text, width: int | None = None, hanging: str = "") -> list[str]:
        width = width or self.width
        parts = ((self.spelled(_inline(part)), isinstance(part, Math)) for part in doc.inlines(text))
        whole = "".join(
            part.replace(" ", _UNBREAKABLE) if is_math and len(part) < width // 2 else part
            for part, is_math in parts
        )
        lines = textwrap.wrap(
            whole, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
        )
        return [text.replace(_UNBREAKABLE, " ") for text in lines]

    def indented(self, blocks: Iterable[doc.Block], *, spaced: bool) -> list[str]:
        inner = dataclasses.replace(self, width=self.width - len(_INDENT))
        lines: list[str] = []
        for block in blocks:
            if own := inner.block(block):
                stands_apart = spaced or isinstance(block, doc.Tabular)
                lines += [""] * (stands_apart and bool(lines)) + own
        return [text and _INDENT + text for text in lines]

    def block(self, block: doc.Block) -> list[str]:
        match block:
            case doc.Paragraph(text):
                return self.wrapped(text)
            case doc.Equations(parts):
                return self.equations(parts)
            case doc.Bullets(items):
                return [text for item in items for text in self.wrapped(["- ", item], hanging="  ")]
            case doc.Listing(code):
                return [_INDENT + self.spelled(doc.printable(text)) for text in code.splitlines()]
            case doc.Tabular():
                return self.table(block)
            case doc.Verdict(verdict, label, blocks):
                head = f"{self.paint(self.spelled(plain(label)), 'heading')}: {self.paint(verdict, verdict)}"
                return [head, *self.indented(blocks, spaced=False)]
            case doc.Section(title, blocks):
                inner = self.indented(blocks, spaced=any(isinstance(each, doc.Verdict) for each in blocks))
                return [self.paint(self.spelled(plain(title)), "heading"), *inner] if inner else []
        return []

    def equations(self, parts: Sequence[Math]) -> list[str]:
        shelves: list[list[str]] = []
        for box in map(self.box, parts):
            if shelves and len(shelves[-1][0]) + 4 + len(box[0]) <= self.width - len(_INDENT):
                shelves[-1] = _beside([shelves[-1], box], 4)
            else:
                shelves.append(box)
        return [_INDENT + text.rstrip() for shelf in shelves for text in shelf]

    def box(self, math: Math) -> list[str]:
        """Lines of one length. A matrix that ends the formula gets a line for each row."""
        if isinstance(math, Row) and math.items and isinstance(grid := math.items[-1], MathMatrix):
            cells = [[self.spelled(line(cell)) for cell in entries] for entries in grid.rows]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            rows = ["[" + "  ".join(map(str.rjust, entries, widths)) + "]" for entries in cells]
            return _beside([[self.spelled(line(Row(math.items[:-1])))], rows], 0)
        return _beside([self.wrapped(math, self.width - len(_INDENT), hanging="    ") or [""]], 0)

    def table(self, table: doc.Tabular) -> list[str]:
        rows = [table.header, *table.rows]
        columns = [[len(self.spelled(plain(cell))) for cell in column] for column in zip(*rows, strict=True)]
        widths = _squeezed([max(1, *column) for column in columns], self.width - 2 * (len(columns) - 1))
        lines = []
        for cells in (table.header, ["-" * width for width in widths], *table.rows):
            boxes = [self.wrapped(cell, width) for cell, width in zip(cells, widths, strict=True)]
            for texts in zip_longest(*boxes, fillvalue=""):
                lines.append("  ".join(map(self.cell, cells, texts, widths)).rstrip())
        return lines

    def cell(self, cell: doc.Text, text: str, width: int) -> str:
        painted = self.paint(text, cell.verdict) if isinstance(cell, doc.Badge) and text else text
        return painted + " " * (width - len(text))


def _beside(boxes: Sequence[Sequence[str]], gap: int) -> list[str]:
    widths = [max(map(len, box)) for box in boxes]
    return [(" " * gap).join(map(str.ljust, texts, widths)) for texts in zip_longest(*boxes, fillvalue="")]


def column_widths(table: doc.Tabular) -> list[int]:
    """In characters, with the room between columns, where no cell is broken across lines."""
    return [3 + max(map(extent, column)) for column in zip(table.header, *table.rows, strict=True)]


def column_shares(table: doc.Tabular, room: int) -> list[float]:
    """Each column's share of a page that is `room` characters wide."""
    widths = _squeezed(column_widths(table), room)
    return [1000 * width // sum(widths) / 1000 for width in widths]


def _squeezed(natural: Sequence[int], room: int) -> list[int]:
    """The widest columns give way first."""
    fits = (most for most in range(room, _NARROWEST, -1) if sum(min(most, each) for each in natural) <= room)
    most = next(fits, _NARROWEST)
    return [min(most, each) for each in natural]
