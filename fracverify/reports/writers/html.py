"""A document as HTML that needs no other file, no script and no network."""

import base64
import json
from collections.abc import Iterable
from html import escape
from importlib import resources

from fracverify.reports import document as doc
from fracverify.reports.mathtree import Math
from fracverify.reports.plots import rendered
from fracverify.reports.writers.mathml import mathml
from fracverify.reports.writers.text import column_widths, plain

CERTIFICATE_TAG = '<script type="application/json" id="certificate">'
_PHONE_LINE = 52
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(document: doc.Document) -> str:
    body = _article(document, doc.resolved(document.blocks, full=True))
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f'<title>{_text(document.title)}</title>\n<link rel="icon" href="data:,">\n'
        f"<style>\n{_style('page.css')}{_style('article.css')}</style>\n</head>\n"
        f"<body>\n{body}\n{_certificate(document)}</body>\n</html>\n"
    )


def fragment(document: doc.Document) -> str:
    """For a page that is not ours, such as a notebook."""
    body = _article(document, doc.resolved(document.blocks, full=False), level=3)
    return f"<style>{_style('article.css')}</style>\n{body}"


def _style(name: str) -> str:
    return (resources.files("fracverify.reports.writers") / name).read_text(encoding="utf-8")


def _article(document: doc.Document, blocks: Iterable[doc.Block], level: int = 1) -> str:
    subtitle = f'<p class="subtitle">{_text(document.subtitle)}</p>' if document.subtitle else ""
    # The last two classes keep a notebook's MathJax from reading a user's $ as mathematics.
    return (
        '<article class="fracverify tex2jax_ignore mathjax_ignore">\n'
        f"<h{level}>{_text(document.title)}</h{level}>{subtitle}\n{_blocks(blocks, level + 1)}\n</article>"
    )


def _certificate(document: doc.Document) -> str:
    if document.certificate is None:
        return ""
    text = json.dumps(document.certificate()).replace("<", r"\u003c")
    link = (
        f'<a download="certificate.json" href="{_uri("application/json", text.encode())}">Save it as JSON</a>'
    )
    return f"<footer>This page carries its certificate. {link}.</footer>\n{CERTIFICATE_TAG}{text}</script>\n"


def _uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _blocks(blocks: Iterable[doc.Block], level: int) -> str:
    return "\n".join(_block(block, level) for block in blocks)


def _block(block: doc.Block, level: int) -> str:
    match block:
        case doc.Paragraph(text):
            return f"<p>{_text(text)}</p>"
        case doc.Equations(parts, label):
            shown = "".join(f"<div>{mathml(part, display=True)}</div>" for part in parts)
            shown = f'<div class="equations">{shown}</div>'
            return f'<div class="numbered">{shown}<span>{label.text}</span></div>' if label else shown
        case doc.Bullets(items):
            return f"<ul>{_each('li', items)}</ul>"
        case doc.Listing(code):
            return f"<pre>{_each('samp', code.splitlines())}</pre>".replace("</samp>", "\n</samp>")
        case doc.Tabular():
            return _table(block)
        case doc.Figure(caption):
            source = _uri("image/svg+xml", rendered(block, "svg"))
            image = f'<img alt="{escape(plain(caption))}" src="{source}">'
            return f"<figure>{image}<figcaption>{_text(caption)}</figcaption></figure>"
        case doc.Verdict(verdict, label, blocks):
            head = f'<p class="claim">{_text(doc.Badge(verdict))} <strong>{_text(label)}</strong></p>'
            return f'<div class="verdict {doc.tone(verdict)}">{head}\n{_blocks(blocks, level + 1)}</div>'
        case doc.Section(title, blocks):
            tag = f"h{min(level, 6)}"
            return f"<section><{tag}>{_text(title)}</{tag}>\n{_blocks(blocks, level + 1)}</section>"
    return ""


def _table(table: doc.Tabular) -> str:
    """On a phone the cells of a wide table of formulas stand one below the other, with their names."""
    starts = [f'<td data-name="{escape(plain(name))}">' for name in table.header]
    rows = (
        "".join(f"{start}{_text(cell)}</td>" for start, cell in zip(starts, cells, strict=True))
        for cells in table.rows
    )
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    has_formulas = any(isinstance(part, Math) for part in doc.inlines(table.rows))
    wide = " wide" * (has_formulas and len(starts) > 2 and sum(column_widths(table)) > _PHONE_LINE)
    head = f"<thead><tr>{_each('th', table.header)}</tr></thead>"
    return f'<div class="table{wide}" tabindex="0"><table>{head}<tbody>{body}</tbody></table></div>'


def _each(tag: str, texts: Iterable[doc.Text]) -> str:
    return "".join(f"<{tag}>{_text(text)}</{tag}>" for text in texts)


def _text(text: doc.Text) -> str:
    return "".join(map(_inline, doc.inlines(text)))


def _inline(inline: doc.Inline) -> str:
    match inline:
        case str():
            return escape(doc.printable(inline))
        case doc.Label(text=text):
            return text
        case doc.Strong(text):
            return f"<strong>{_inline(text)}</strong>"
        case doc.Code(text):
            return f"<code>{_inline(text)}</code>"
        case doc.Badge(verdict):
            return f'<span class="badge {doc.tone(verdict)}">{_inline(verdict)}</span>'
        case _:
            return mathml(inline)
