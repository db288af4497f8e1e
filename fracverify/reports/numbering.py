"""Numbers for equations, theorems and sources, and the sources themselves."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fracverify.reports import document as doc

_FIELDS = ("author", "title", "journal", "volume", "pages", "year")
SOURCES = {
    "filippov": (
        "A. F. Filippov",
        "Differential Equations with Discontinuous Righthand Sides",
        "Kluwer",
        "",
        "",
        "1988",
    ),
    "liliu": (
        "L. Li and J.-G. Liu",
        "A generalized definition of Caputo derivatives and its application to fractional ODEs",
        *("SIAM Journal on Mathematical Analysis", "50", "2867–2900", "2018"),
    ),
    "matignon": (
        "D. Matignon",
        "Stability results for fractional differential equations with applications to control processing",
        *("Computational Engineering in Systems Applications", "2", "963–968", "1996"),
    ),
    "pollard": (
        "H. Pollard",
        "The completely monotonic character of the Mittag-Leffler function",
        *("Bulletin of the American Mathematical Society", "54", "1115–1116", "1948"),
    ),
}
"""By `_FIELDS`. A book has its publisher for a journal, and no volume."""


def numbered(blocks: Iterable[doc.Block]) -> list[doc.Block]:
    """For a whole report: each label has its number, theorems are paragraphs, and the sources follow."""
    counts, cited, shown = Counter[str](), dict[str, int](), doc.resolved(blocks, full=True)
    for label in dict.fromkeys(_labels(shown)):
        if label.source:
            label.text = f"[{cited.setdefault(label.source, len(cited) + 1)}]"
        else:
            counts[label.kind] += 1
            label.text = f"({counts[label.kind]})" if label.kind == "equation" else str(counts[label.kind])
    references = [
        doc.Paragraph(f"[{number}] {', '.join(filter(None, SOURCES[key]))}.") for key, number in cited.items()
    ]
    return [*_opened(shown), doc.Section("References", references)]


def anchored(blocks: Iterable[doc.Block], stem: str) -> list[doc.Block]:
    """For a fragment, whose labels must differ from those of any other in the paper."""
    shown = doc.resolved(blocks, full=True)
    for place, label in enumerate(dict.fromkeys(_labels(shown)), 1):
        label.anchor = f"fv-{label.source}" if label.source else f"{stem}:{label.kind}-{place}"
    return shown


def bibtex() -> str:
    """All the sources, so that several fragments share one file."""
    entries = []
    for key, values in SOURCES.items():
        fields = {
            name: value.replace("–", "--") for name, value in zip(_FIELDS, values, strict=True) if value
        }
        fields["title"] = f"{{{fields['title']}}}"
        if is_book := "volume" not in fields:
            fields["publisher"] = fields.pop("journal")
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        entries.append(f"@{'book' if is_book else 'article'}{{fv-{key},\n{lines}}}\n")
    return "\n".join(entries)


def _labels(blocks: Iterable[doc.Block]) -> Iterator[doc.Label]:
    """In the order of the page. Only a source counts where it is referred to."""
    for block in blocks:
        if isinstance(block, doc.Equations | doc.Theorem) and block.label:
            yield block.label
        if isinstance(block, doc.Paragraph):
            yield from (
                part for part in doc.inlines(block.text) if isinstance(part, doc.Label) and part.source
            )
        elif isinstance(block, doc.Section | doc.Verdict | doc.Theorem):
            yield from _labels(block.blocks)


def _opened(blocks: Iterable[doc.Block]) -> Iterator[doc.Block]:
    for block in blocks:
        if isinstance(block, doc.Section):
            yield doc.Section(block.title, [*_opened(block.blocks)])
        elif isinstance(block, doc.Theorem):
            label, inner = block.label, list(block.blocks)
            head = doc.Strong("Proof." if label.kind == "proof" else f"{label.kind.title()} {label.text}.")
            first = inner.pop(0) if isinstance(inner[0], doc.Paragraph) else None
            yield doc.Paragraph([head, " ", first.text if isinstance(first, doc.Paragraph) else ""])
            yield from inner
        else:
            yield block
