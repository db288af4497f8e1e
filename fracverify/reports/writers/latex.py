"""A document as LaTeX for plain pdflatex, with the packages of a basic installation."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import resources

from fracverify.reports import document as doc
from fracverify.reports.mathtree import Math, MathMatrix, is_tall
from fracverify.reports.writers.texmath import escaped, tex
from fracverify.reports.writers.text import column_shares, column_widths, extent, stays_whole

_HEADINGS = ("section", "subsection", "subsubsection")
_SHORT_TABLE, _COLUMN = 20, 32
_LINE = 88
"""About how many characters fit across the page."""

Pictures = Callable[[doc.Figure], str]
"""Saves a figure beside the report, and gives a file name that needs no escaping."""

_FIT = (
    r"\providecommand{\fvfit}[1]{\sbox0{#1}\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}"
    r"\else\usebox0\fi}"
)
_FRAGMENT = r"""% For \input. It needs \usepackage{amsmath,amssymb,graphicx}, and fracverify in \bibliography.
\ifdefined\theorem\else\newtheorem{theorem}{Theorem}\fi
\ifdefined\lemma\else\newtheorem{lemma}{Lemma}\fi
\ifdefined\definition\else\newtheorem{definition}{Definition}\fi"""
_CENTRED = r"\centering\lineskip=5pt\lineskiplimit=5pt\relpenalty=9000 "


def latex(document: doc.Document, pictures: Pictures) -> str:
    preamble = (resources.files("fracverify.reports.writers") / "preamble.tex").read_text(encoding="utf-8")
    title = rf"\reporttitle{{{_text(document.title)}}}{{{_text(document.subtitle)}}}"
    body = _Writer(pictures).blocks(doc.resolved(document.blocks, full=True), 0)
    text = _for_any_encoding(f"{title}\n\n{body}")
    return f"{preamble}{_FIT}\n\n\\begin{{document}}\n\n{text}\n\n\\end{{document}}\n"


def fragment(document: doc.Document, pictures: Pictures) -> str:
    """For a paper in any class, of one column or two."""
    body = _for_any_encoding(
        _Writer(pictures, is_fragment=True).blocks(doc.resolved(document.blocks, full=True), 1)
    )
    return f"{_FRAGMENT}\n{_FIT}\n\n\\begingroup\\emergencystretch=3em\n\n{body}\n\n\\endgroup\n"


def _for_any_encoding(text: str) -> str:
    """The encoding OT1 lacks these."""
    text = text.replace(r"\textquotedbl{}", r"{\ttfamily\char34}")
    return re.sub(r"\\(?:k\{[A-Za-z]\}|dj\{\})", r"{\\fontencoding{T1}\\selectfont\g<0>}", text)


@dataclass(frozen=True)
class _Writer:
    pictures: Pictures
    is_fragment: bool = False

    def blocks(self, blocks: Iterable[doc.Block], level: int) -> str:
        """A display belongs to the paragraph around it."""
        pieces, after_display = [], False
        for block in blocks:
            is_display = isinstance(block, doc.Equations)
            goes_on = is_display or (after_display and isinstance(block, doc.Paragraph))
            pieces += ["\n" if goes_on else "\n\n", self.block(block, level)]
            after_display = is_display
        return "".join(pieces[1:])

    def block(self, block: doc.Block, level: int) -> str:
        match block:
            case doc.Paragraph(text):
                return _text(self.plain(text))
            case doc.Equations():
                return _equations(block)
            case doc.Bullets(items) if items:
                lines = (rf"\item {_text(self.plain(item))}" for item in items)
                return _environment("itemize", "\n".join(lines), r"\raggedright")
            case doc.Listing(code):
                lines = (r"\mbox{}" + _breakable(text).replace(" ", "\\ ") for text in code.splitlines())
                return _environment(
                    "quote", "\\par\n".join(lines), r"\raggedright\ttfamily\small\parskip=0pt"
                )
            case doc.Tabular(header, rows):
                table = doc.Tabular(header, [[*map(self.plain, cells)] for cells in rows])
                return _narrow_table(table) if self.is_fragment else _table(table)
            case doc.Figure(caption) if self.is_fragment:
                picture = rf"\centering\fvfit{{\includegraphics{{{self.pictures(block)}}}}}"
                return _environment("figure", f"{picture}\n\\caption[]{{{_text(caption)}}}", "[tbp]")
            case doc.Figure(caption):
                return rf"\reportfigure{{{self.pictures(block)}}}{{{_text(caption)}}}"
            case doc.Verdict(verdict, label, blocks) if self.is_fragment:
                return f"\\noindent\\textbf{{{_text([label, ': ', verdict])}.}}\n{self.blocks(blocks, level)}"
            case doc.Verdict(verdict, label, blocks):
                head = rf"\claim{{{_text(doc.Badge(verdict))}}}{{{_text(label)}}}"
                return f"{head}\n{self.blocks(blocks, level + 1)}\n\\medskip"
            case doc.Theorem(_, blocks):
                return _theorem(block, self.blocks(blocks, level))
            case doc.Section(title, blocks):
                heading = _HEADINGS[min(level, len(_HEADINGS) - 1)]
                return f"\\{heading}*{{{_text(title)}}}\n{self.blocks(blocks, level + 1)}"
        return ""

    def plain(self, text: doc.Text) -> doc.Text:
        """A paper has no badges."""
        parts = doc.inlines(text)
        return [part.verdict if self.is_fragment and isinstance(part, doc.Badge) else part for part in parts]


def _theorem(block: doc.Theorem, body: str) -> str:
    label = block.label
    if label.kind == "proof":
        head = _text(["Proof of Lemma ", block.of]) if block.of else "Proof"
        return rf"\noindent\textit{{{head}.}} {body}\hfill$\square$\medskip"
    title = f"[{_text(block.title)}]" * bool(block.title)
    return _environment(label.kind, body, rf"{title}\label{{{label.anchor}}}")


def _equations(block: doc.Equations) -> str:
    """In a box, so that a long formula breaks at its signs in a narrow column."""
    parts = " \\hskip 2em\\relax\n".join(_math(part, r"\displaystyle ") for part in block.parts)
    label = block.label
    box = _environment("minipage", _CENTRED + parts, r"{.86\linewidth}" if label else r"{\linewidth}")
    if label is None:
        return _environment("equation*", box)
    return _environment(
        "equation", box, rf"\label{{{label.anchor}}}" if label.anchor else rf"\tag*{{{label.text}}}"
    )


def _narrow_table(table: doc.Tabular) -> str:
    """Two columns allow no longtable, so a long table comes in pieces."""
    head, *rows = (" & ".join(map(_text, cells)) + r" \\" for cells in (table.header, *table.rows))
    columns = "".join(
        rf"p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}" for share in column_shares(table, _LINE)
    )
    pieces = (
        "\n".join([r"\hline", head, r"\hline", *rows[start : start + _SHORT_TABLE], r"\hline"])
        for start in range(0, len(rows), _SHORT_TABLE)
    )
    return "\n".join(
        _environment("center", "\\footnotesize" + _environment("tabular", piece, f"{{{columns}}}"))
        for piece in pieces
    )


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
    if extent(math) > _COLUMN and not is_tall(math):
        # TeX breaks a formula at no comma, so a long list would leave its column.
        formula = re.sub(r"(?<!\\),", r",\\allowbreak ", formula)
        formula = re.sub(r"\(t - [^(){}]{1,16}\)", r"{\g<0>}", formula)
    return (
        rf"\fvfit{{{formula}}}" if (style and stays_whole(math)) or isinstance(math, MathMatrix) else formula
    )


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
        case doc.Label(kind, anchor=anchor) if anchor:
            return rf"\{ {'equation': 'eqref', 'source': 'cite'}.get(kind, 'ref') }{{{anchor}}}"
        case doc.Label(text=text):
            return escaped(text)
        case doc.Strong(text):
            return rf"\textbf{{{_breakable(text)}}}"
        case doc.Code(text):
            return rf"\texttt{{{_breakable(text)}}}"
        case doc.Badge(verdict):
            return rf"\verdict{{{doc.tone(verdict)}}}{{{escaped(verdict)}}}"
        case _:
            return _math(inline)
