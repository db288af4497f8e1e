"""A document as PDF, through Typst. All text enters as string literals, and no package is imported."""

import json
import re
import tempfile
from collections.abc import Sequence
from importlib import resources
from itertools import zip_longest
from pathlib import Path

from fracverify.errors import InputError
from fracverify.reports import document as doc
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
from fracverify.reports.plots import rendered
from fracverify.reports.writers.text import column_shares, column_widths, stays_whole

_LINE = 96
"""About how many characters fit across the page."""
_GLYPHS = {"-": "−", "*": "∗"}


def pdf(document: doc.Document) -> bytes:
    try:
        import typst
    except ImportError:
        remedy = "Install it with `pip install typst` (the extra `pdf`), or write .html, .md or .tex."
        raise InputError("a PDF needs the package typst", remedy=remedy) from None
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "report.typ")
        source.write_text(_source(document), encoding="utf-8")
        return typst.compile(source)


def _source(document: doc.Document) -> str:
    lines = [
        (resources.files("fracverify.reports.writers") / "preamble.typ").read_text(encoding="utf-8"),
        f"#set document(title: {_string(doc.printable(document.title))}, date: none)",
        f"#report-title({_text(document.title)}, {_text(document.subtitle)})",
        _blocks(doc.resolved(document.blocks, full=True), 1),
    ]
    if document.certificate is not None:
        data = _string(json.dumps(document.certificate()))
        lines.append(f'#pdf.attach("certificate.json", bytes({data}), mime-type: "application/json")')
    return "\n\n".join(lines)


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _blocks(blocks: Sequence[doc.Block], level: int) -> str:
    """A paragraph stays on the page of the table or equation that it introduces."""
    return "\n\n".join(
        f"#block(sticky: true, {_block(block, level)})"
        if isinstance(block, doc.Paragraph) and isinstance(following, doc.Tabular | doc.Equations)
        else f"#{_block(block, level)}"
        for block, following in zip_longest(blocks, blocks[1:])
    )


def _block(block: doc.Block, level: int) -> str:
    match block:
        case doc.Paragraph(text):
            return f"par({_text(text)})"
        case doc.Equations(parts, label):
            shown = f"equations({', '.join(map(_displayed, parts))})"
            return f"numbered({shown}, {_string(label.text)})" if label else shown
        case doc.Bullets(items):
            return f"list({', '.join(map(_text, items))})"
        case doc.Listing(code):
            lines = "\n".join(map(doc.printable, code.splitlines()))
            return f"raw(block: true, {_string(lines)})"
        case doc.Tabular():
            return _table(block)
        case doc.Figure(caption):
            return f"picture({_string(rendered(block, 'svg').decode())}, {_text(caption)})"
        case doc.Verdict(verdict, label, blocks):
            head = f"{_string(doc.tone(verdict))}, {_text(doc.Badge(verdict))}, {_text(label)}"
            return f"claim({head})[{_blocks(blocks, level + 1)}]"
        case doc.Section(title, blocks):
            return f"heading(level: {level}, {_text(title)})\n\n{_blocks(blocks, level + 1)}"
    return "[]"


def _displayed(part: Math) -> str:
    """Only a formula that is not wrapped in a function can break across lines."""
    return f"fit($display({_math(part)})$)" if stays_whole(part) else f"${_math(part, display=True)}$"


def _table(table: doc.Tabular) -> str:
    shares = "".join(f"{share:.3f}fr, " for share in column_shares(table, _LINE))
    columns = len(table.header) if sum(column_widths(table)) <= _LINE else f"({shares})"
    header = "".join(f"{_text(cell)}, " for cell in table.header)
    return f"ruled({columns}, ({header}), {', '.join(_text(cell) for cells in table.rows for cell in cells)})"


def _text(text: doc.Text) -> str:
    return f"[{''.join(f'#({_inline(part)})' for part in doc.inlines(text))}]"


def _inline(inline: doc.Inline) -> str:
    match inline:
        case str():
            return _string(doc.printable(inline))
        case doc.Label(text=text):
            return _string(text)
        case doc.Strong(text):
            return f"strong({_inline(text)})"
        case doc.Code(text):
            return f"raw({_inline(text)})"
        case doc.Badge(verdict):
            return f"badge({_string(doc.tone(verdict))}, {_inline(verdict)})"
        case _:
            return _displayed(inline) if isinstance(inline, MathMatrix) else f"${_math(inline)}$"


def _math(math: Math, *, display: bool = False) -> str:
    match math:
        case Atom():
            return _atom(math)
        case Script(base, below, above):
            scripts = "".join(f", {at}: {_math(part)}" for at, part in (("b", below), ("t", above)) if part)
            attached = f"attach({_math(base)}{scripts})"
            return f"display({attached})" if display and base == SYMBOLS["sum"][0] else attached
        case Ratio(top, bottom):
            return f"frac({_math(top)}, {_math(bottom)})"
        case Marked(mark, body):
            return f"accent({_math(body)}, dot)" if mark == "dot" else f"{mark}({_math(body)})"
        case Fenced(left, body, right):
            inner = f'class("opening", \\{left}) {_math(body, display=display)} class("closing", \\{right})'
            return f"lr({inner})" if is_tall(body) else inner
        case MathMatrix(rows):
            return f"mat({'; '.join(', '.join(map(_math, cells)) for cells in rows)})"
        case _:
            return " ".join(_math(item, display=display) for item in flat(math)) or '""'


def _atom(atom: Atom) -> str:
    text = _GLYPHS.get(atom.text, atom.text)
    if atom.role == "space":
        return "quad" if text == "\u2003" else "thin"
    if atom.role == "variable" or re.fullmatch(r"[0-9]+(\.[0-9]+)?|[∑∏∫]", text):
        return text
    if atom.role == "operator" or text == ",":
        return f"\\{text}"
    if atom.role == "sign":
        return f'class("normal", \\{text})'
    return f"{'op' if atom.role == 'function' else 'upright'}({_string(atom.text)})"
