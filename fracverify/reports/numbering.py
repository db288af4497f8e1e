"""Numbers for equations, theorems and sources."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fracverify.reports import document as doc
from fracverify.reports.manual import sources
from fracverify.reports.notation import math
from fracverify.reports.writers.texmath import escaped


def numbered(blocks: Iterable[doc.Block]) -> list[doc.Block]:
    """For a whole report: each label has its number, theorems are paragraphs, and the sources follow."""
    counts, cited, shown = Counter[str](), dict[str, int](), doc.resolved(blocks, full=True)
    for label in dict.fromkeys(_labels(shown)):
        if label.source:
            label.text = f"[{cited.setdefault(label.source, len(cited) + 1)}]"
        else:
            counts[label.kind] += 1
            label.text = f"({counts[label.kind]})" if label.kind == "equation" else str(counts[label.kind])
    references = [doc.Paragraph(f"[{number}] {_reference(sources()[key])}.") for key, number in cited.items()]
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
    for key, given in sources().items():
        fields = {name: escaped(value) for name, value in given.items()}
        fields["title"] = f"{{{fields['title']}}}"
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        entries.append(f"@{'book' if 'publisher' in fields else 'article'}{{fv-{key},\n{lines}}}\n")
    return "\n".join(entries)


def _reference(fields: dict[str, str]) -> str:
    authors = fields["author"].replace(" and ", ", ", fields["author"].count(" and ") - 1)
    rest = (fields.get(name) for name in ("title", "journal", "publisher", "volume", "pages", "year"))
    return ", ".join([authors, *filter(None, rest)])


def _labels(blocks: Iterable[doc.Block]) -> Iterator[doc.Label]:
    """In the order of the page. Only a source counts where it is referred to."""
    for block in blocks:
        if isinstance(block, doc.Equations | doc.Theorem) and block.label:
            yield block.label
        if isinstance(block, doc.Paragraph | doc.Bullets):
            parts = doc.inlines(block.text if isinstance(block, doc.Paragraph) else block.items)
            yield from (part for part in parts if isinstance(part, doc.Label) and part.source)
        elif isinstance(block, doc.Section | doc.Verdict | doc.Theorem):
            yield from _labels(block.blocks)


def _opened(blocks: Iterable[doc.Block]) -> Iterator[doc.Block]:
    for block in blocks:
        if isinstance(block, doc.Section):
            yield doc.Section(block.title, [*_opened(block.blocks)])
        elif isinstance(block, doc.Theorem):
            label, inner = block.label, list(block.blocks)
            name = f"{label.kind.title()} {label.text}" + f" ({block.title})" * bool(block.title)
            if label.kind == "proof":
                name = f"Proof of Lemma {block.of.text}" if block.of else "Proof"
                last = inner.pop() if isinstance(inner[-1], doc.Paragraph) else None
                inner.append(
                    doc.Paragraph(
                        [[last.text, " "] if isinstance(last, doc.Paragraph) else "", math(r"\square")]
                    )
                )
            first = inner.pop(0) if isinstance(inner[0], doc.Paragraph) else None
            yield doc.Paragraph(
                [doc.Strong(f"{name}."), " ", first.text if isinstance(first, doc.Paragraph) else ""]
            )
            yield from inner
        else:
            yield block
