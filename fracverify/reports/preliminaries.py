"""The results of the manual that a report's proofs use, with all that those depend on."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fracverify.models.dynamics import Time
from fracverify.reports import manual
from fracverify.reports.document import Block, Bullets, Equations, Label, Paragraph, Text, Theorem
from fracverify.reports.notation import math, words

_TAG = re.compile(r"\\tag\{(\w+)\}")
_MARK = re.compile(
    rf"(\(\[[^\]\[$]+\]\({manual.SOURCES_PAGE}\.md#[\w-]+\)\)|\$\(\w+\)\$|\[[^\]\[$]+\]\([^)$]+\))"
)


@dataclass
class Preliminaries:
    time: Time | None = None
    """Leaves out what a result says of the other kind of time."""
    used: dict[str, Label] = field(default_factory=dict)
    _tags: dict[tuple[str, str], Label] = field(default_factory=dict)

    def label(self, name: str) -> Label:
        return self.used.setdefault(name, Label(manual.entries()[name].kind))

    def equation(self, name: str, tag: str) -> Label:
        """A display in the statement of a result."""
        self.label(name)
        return self._tags.setdefault((name, tag), Label())

    def blocks(self, first: Iterable[str] = ()) -> tuple[list[Block], list[Block]]:
        """The statements that the theorems need, and an appendix with their proofs and further lemmas."""
        stated = self._closure([*first, *self.used], with_proofs=False)
        appendix: list[Block] = []
        for name in self._closure(stated, with_proofs=True):
            appendix += [] if name in stated else [self._statement(name)]
            if proof := [*self._read(name, manual.entries()[name].proof)]:
                appendix.append(Theorem(Label("proof"), proof, self.label(name) if name in stated else None))
        return [*map(self._statement, stated)], appendix

    def _closure(self, names: Iterable[str], *, with_proofs: bool) -> list[str]:
        """Each result follows those that it cites."""
        ordered: dict[str, None] = {}

        def visit(name: str) -> None:
            if name not in ordered:
                entry = manual.entries()[name]
                text = " ".join(manual.in_time(entry.statement + entry.proof * with_proofs, self.time))
                for _, page, cited in manual.LINK.findall(text):
                    if page != manual.SOURCES_PAGE:
                        visit(cited)
                ordered[name] = None

        for name in names:
            visit(name)
        return list(ordered)

    def _statement(self, name: str) -> Theorem:
        entry = manual.entries()[name]
        return Theorem(self.label(name), [*self._read(name, entry.statement)], title=entry.title)

    def _read(self, name: str, pieces: tuple[str, ...]) -> Iterator[Block]:
        for piece in manual.in_time(pieces, self.time):
            if display := re.fullmatch(r"(?:\$\$|```math)(.*)(?:\$\$|```)", piece, re.DOTALL):
                tag = _TAG.search(display[1])
                parts = [math(part) for part in _TAG.sub("", display[1]).split(r"\qquad")]
                yield Equations(parts, self.equation(name, tag[1]) if tag else None)
            elif piece.startswith("- "):
                yield Bullets([self._text(name, item) for item in re.split(r"(?m)^- ", piece)[1:]])
            else:
                yield Paragraph(self._text(name, piece))

    def _text(self, name: str, markdown: str) -> Text:
        line = " ".join(markdown.split()).replace("$`", "$").replace("`$", "$")
        line = re.sub(r"(\$[^$]*\$|`[^`]*`)|\*", lambda found: found[1] or "", line)
        parts: list[Text] = []
        for place, piece in enumerate(_MARK.split(line)):
            if place % 2 == 0:
                parts.append(words(piece))
            elif (link := manual.LINK.search(piece)) is None:
                tag = piece[2:-2]
                entry = manual.entries()[name]
                is_tag = tag in _TAG.findall(" ".join(entry.statement + entry.proof))
                parts.append(self.equation(name, tag) if is_tag else words(piece))
            elif link[2] == manual.SOURCES_PAGE:
                parts.append(Label("source", link[3]))
            else:
                label = self.label(link[3])
                named = f"{label.kind.title()} "
                if link[1].startswith(("a ", "an ", "the ")):
                    parts += [f"{link[1]} ({named}", label, ")"]
                else:
                    parts += [named, label]
        return parts
