"""A document as LaTeX for plain pdflatex, with the packages of a basic installation."""

import re
from collections.abc import Callable, Iterable
from importlib import resources

from fracverify.reports import document as doc
from fracverify.reports.mathtree import Math, MathMatrix
from fracverify.reports.writers.texmath import escaped, tex
from fracverify.reports.writers.text import column_shares, column_widths, stays_whole

_HEADINGS = ("section", "subsection", "subsubsection")
_SHORT_TABLE = 20
_LINE = 88
"""About how many characters fit across the page."""

Pictures = Callable[[doc.Figure], str]
"""Saves a figure beside the report, and gives a file name that needs no escaping."""


def latex(document: doc.Document, pictures: Pictures) -> str:
    preamble = (resources.files("fracverify.reports.writers") / "preamble.tex").read_text(encoding="utf-8")
    title = rf"\reporttitle{{{_text(document.title)}}}{{{_text(document.subtitle)}}}"
    body = _blocks(doc.resolved(document.blocks, full=True), 0, pictures)
    return f"{preamble}\n\\begin{{document}}\n\n{title}\n\n{body}\n\n\\end{{document}}\n"


def _blocks(blocks: Iterable[doc.Block], level: int, pictures: Pictures) -> str:
    return "\n\n".join(_block(block, level, pictures) for block in blocks)


def _block(block: doc.Block, level: int, pictures: Pictures) -> str:
    match block:
        case doc.Paragraph(text):
            return _text(text)
        case doc.Equations(parts):
            return _environment(
                "equations", " \\apart\n".join(_math(part, r"\displaystyle ") for part in parts)
            )
        case doc.Bullets(items) if items:
            return _environment("itemize", "\n".join(rf"\item {_text(item)}" for item in items))
        case doc.Listing(code):
            lines = (r"\mbox{}" + _breakable(text).replace(" ", "\\ ") for text in code.splitlines())
            return _environment("listing", "\\par\n".join(lines))
        case doc.Tabular():
            return _table(block)
        case doc.Figure(caption):
            return rf"\reportfigure{{{pictures(block)}}}{{{_text(caption)}}}"
        case doc.Verdict(verdict, label, blocks):
            head = rf"\claim{{{_text(doc.Badge(verdict))}}}{{{_text(label)}}}"
            return f"{head}\n{_blocks(blocks, level + 1, pictures)}\n\\medskip"
        case doc.Section(title, blocks):
            heading = _HEADINGS[min(level, len(_HEADINGS) - 1)]
            return f"\\{heading}*{{{_text(title)}}}\n{_blocks(blocks, level + 1, pictures)}"
    return ""


def _environment(name: str, body: str, argument: str = "") -> str:
    return f"\\begin{{{name}}}{argument}\n{body}\n\\end{{{name}}}"


def _table(table: doc.Tabular) -> str:
    """A longtable needs fixed widths to come out right in one run."""
    head, *rows = (" & ".join(map(_text, cells)) + r" \\" for cells in (table.header, *table.rows))
    if sum(column_widths(table)) <= _LINE and len(rows) <= _SHORT_TABLE:
        lines, columns = [r"\toprule", head, r"\midrule", *rows, r"\bottomrule"], "l" * len(table.header)
        return _environment("center", "\\small" + _environment("tabular", "\n".join(lines), f"{{{columns}}}"))
    columns = "".join(f"P{{{share:.3f}}}" for share in column_shares(table, _LINE))
    lines = [r"\toprule", head, r"\midrule\endhead", r"\bottomrule\endfoot", *rows]
    return "{\\small\n" + _environment("longtable", "\n".join(lines), f"{{{columns}}}") + "}"


def _math(math: Math, style: str = "") -> str:
    formula = f"\\({style}{tex(math)}\\)"
    return rf"\fit{{{formula}}}" if (style and stays_whole(math)) or isinstance(math, MathMatrix) else formula


def _breakable(text: str) -> str:
    return " ".join(
        r"\allowbreak{}".join(
            map(escaped, re.findall(r"[^/]{0,24}/|.{1,24}", word) if len(word) > 24 else [word])
        )
        for word in doc.printable(text).split(" ")
    )


def _text(text: doc.Text) -> str:
    return "".join(map(_inline, doc.inlines(text)))


def _inline(inline: doc.Inline) -> str:
    match inline:
        case str():
            return _breakable(inline)
        case doc.Code(text):
            return rf"\texttt{{{_breakable(text)}}}"
        case doc.Badge(verdict):
            return rf"\verdict{{{doc.tone(verdict)}}}{{{escaped(verdict)}}}"
        case _:
            return _math(inline)
