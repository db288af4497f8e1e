"""The document tree. A `str` is always literal text, whoever wrote it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fracverify.reports.mathtree import Math

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Badge:
    """A verdict within a line or a table: proved, refuted, unknown, or another word in a neutral colour."""

    verdict: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(eq=False)
class Label:
    """Names an equation, a theorem or a source, and within a line refers to it. `numbering` fills it in."""

    kind: str = "equation"
    source: str = ""
    """The key of a source."""
    text: str = ""
    anchor: str = ""
    """If present, LaTeX does the numbering, under this name."""


Inline = str | Math | Code | Badge | Strong | Label
Text = Inline | Sequence["Text"]


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Equations:
    """Displayed mathematics: side by side where there is room, otherwise one below the other."""

    parts: Sequence[Math]
    label: Label | None = None


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Listing:
    """Lines of a file or of a shell session."""

    code: str


@dataclass(frozen=True)
class Tabular:
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]


@dataclass(frozen=True)
class Figure:
    """`draw` fills an empty figure. It is not called for a terminal."""

    caption: Text
    draw: Callable[["matplotlib.figure.Figure"], None]


@dataclass(frozen=True)
class Verdict:
    verdict: str
    label: Text
    blocks: Sequence["Block"] = ()


@dataclass(frozen=True)
class Theorem:
    """Also a lemma, a definition or a proof, by the kind of its label. Its blocks begin with a paragraph."""

    label: Label
    blocks: Sequence["Block"]
    of: Label | None = None
    """For a proof that stands apart from its lemma."""
    title: str = ""


@dataclass(frozen=True)
class Section:
    title: Text
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Details:
    """What only a full report shows. A terminal or a notebook shows `brief` and never calls `make`."""

    make: Callable[[], Iterable["Block"]]
    brief: Sequence["Block"] = ()


Block = Paragraph | Equations | Bullets | Listing | Tabular | Figure | Verdict | Theorem | Section | Details


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]
    subtitle: Text = ""
    certificate: Callable[[], Mapping[str, Any]] | None = None
    """Makes the JSON object that an HTML report carries."""
    fragment: Callable[[], Sequence[Block]] | None = None
    """Makes what goes into a paper, if that is not all of `blocks`."""


def inlines(text: Text) -> Iterator[Inline]:
    if isinstance(text, Inline):
        yield text
    else:
        for part in text:
            yield from inlines(part)


def joined(texts: Iterable[Text], separator: str = ", ") -> Text:
    return [piece for text in texts for piece in (separator, text)][1:]


def resolved(blocks: Iterable[Block], *, full: bool) -> list[Block]:
    """The blocks with each `Details` opened or left out, and without the sections that are then empty."""
    shown: list[Block] = []
    for block in blocks:
        if isinstance(block, Details):
            shown += resolved(block.make() if full else block.brief, full=full)
        elif isinstance(block, Verdict):
            shown.append(Verdict(block.verdict, block.label, resolved(block.blocks, full=full)))
        elif not isinstance(block, Section):
            shown.append(block)
        elif inner := resolved(block.blocks, full=full):
            shown.append(Section(block.title, inner))
    return shown


def figures(blocks: Iterable[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, Section | Verdict):
            yield from figures(block.blocks)


def printable(text: str) -> str:
    """Without control characters, which could move a terminal's cursor or turn the direction of a line."""
    return text if text.isprintable() else "".join(sign if sign.isprintable() else " " for sign in text)


def tone(verdict: str) -> str:
    """The verdict whose colour a word takes."""
    return verdict if verdict in ("proved", "refuted") else "unknown"
