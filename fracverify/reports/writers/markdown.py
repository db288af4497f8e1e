"""A document as Markdown, with pipe tables and mathematics between dollars."""

import re
from collections.abc import Iterable

from fracverify.reports import document as doc
from fracverify.reports.mathtree import Math
from fracverify.reports.writers.latex import Pictures
from fracverify.reports.writers.texmath import tex
from fracverify.reports.writers.text import extent

_SPECIAL = re.compile(r"[\\`*_\[\]|#$~{}^]|(?<=\w):(?=//)|(?<!\S)@")
_STARTS_A_BLOCK = re.compile(r"^([0-9]+(?=[.)](?:\s|$))|(?=[-+=:]))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LINE = 80


def markdown(document: doc.Document, pictures: Pictures) -> str:
    head = [doc.Paragraph(document.subtitle)] if document.subtitle else []
    whole = doc.Section(document.title, [*head, *doc.resolved(document.blocks, full=True)])
    return _block(whole, 1, pictures) + "\n"


def _block(block: doc.Block, level: int, pictures: Pictures) -> str:
    match block:
        case doc.Paragraph(text):
            return _line(text)
        case doc.Equations(parts, label):
            lines = [r" \qquad ".join(map(_math, shelf)) for shelf in _shelves(parts)]
            if label:
                lines[-1] += rf" \tag*{{{label.text}}}"
            return "\n\n".join(f"$$\n{line}\n$$" for line in lines)
        case doc.Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case doc.Listing(code):
            return "\n".join([_fence(code, 3), *map(doc.printable, code.splitlines()), _fence(code, 3)])
        case doc.Tabular(header, rows):
            head, *body = ("| " + " | ".join(map(_cell, cells)) + " |" for cells in (header, *rows))
            return "\n".join([head, "|" + "---|" * len(header), *body])
        case doc.Figure(caption):
            return f"![Figure]({pictures(block)})\n\n{_line(caption)}"
        case doc.Verdict(verdict, label, blocks):
            return _block(doc.Section([label, ": ", verdict], blocks), level, pictures)
        case doc.Section(title, blocks):
            inner = (_block(each, level + 1, pictures) for each in blocks)
            return "\n\n".join([f"{'#' * min(level, 6)} {_line(title)}", *inner])
    return ""


def _shelves(parts: Iterable[Math]) -> list[list[Math]]:
    shelves: list[list[Math]] = []
    for part in parts:
        if not shelves or extent([*shelves[-1], part]) + 4 * len(shelves[-1]) > _LINE:
            shelves.append([])
        shelves[-1].append(part)
    return shelves


def _math(math: Math) -> str:
    """Some renderers take a backslash before a sign for Markdown's own, even between dollars."""
    return tex(math).replace(r" \\ ", r" \cr ").replace(r"\,", " ").strip()


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _cell(text: doc.Text) -> str:
    parts = doc.inlines(text)
    return "".join(
        _inline(part).replace("|", r"\|") if isinstance(part, doc.Code) else _inline(part) for part in parts
    )


def _line(text: doc.Text) -> str:
    return _STARTS_A_BLOCK.sub(r"\1\\", "".join(map(_inline, doc.inlines(text))).strip())


def _inline(inline: doc.Inline) -> str:
    match inline:
        case str():
            return _SPECIAL.sub(r"\\\g<0>", doc.printable(inline)).translate(_ENTITIES)
        case doc.Code(text):
            pad = " " * ("`" in text)
            return _fence(text, 1) + pad + doc.printable(text) + pad + _fence(text, 1) if text else ""
        case doc.Badge(text) | doc.Strong(text):
            return f"**{_inline(text)}**"
        case doc.Label(text=text):
            return _inline(text)
        case _:
            return f"${_math(inline)}$"
