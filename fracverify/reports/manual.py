"""The lemmas, definitions and sources of docs/rules/, which are written there once for all reports.

docs/contributing.md gives the form of a page.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fracverify.models.dynamics import Time

LINK = re.compile(r"\[([^\]\[$]+)\]\(([\w-]*)(?:\.md)?#([\w-]+)\)")
SOURCES_PAGE = "sources"
_OPENING = re.compile(r"\*\*(Lemma|Definition)\.\*\*\s*")
_ONE_TIME = re.compile(r"\*In (continuous|discrete) time\b")
_SOURCE = re.compile(
    r"(?P<author>.+?), \*(?P<title>.+)\*, (?:(?P<journal>.+) (?P<volume>\d+)|(?P<publisher>.+)) "
    r"\((?P<year>\d{4})\)(?:, (?P<pages>[\d–]+))?\."
)


@dataclass(frozen=True)
class Passage:
    """A lemma or a definition. Each piece is a paragraph, a display or a list, in Markdown."""

    title: str
    page: str
    kind: str
    statement: tuple[str, ...]
    proof: tuple[str, ...]


def folder() -> Path:
    """A wheel holds the pages inside the package."""
    packed = Path(__file__).with_name("pages")
    return packed if packed.is_dir() else Path(__file__).parents[2] / "docs" / "rules"


@functools.cache
def entries() -> dict[str, Passage]:
    """By the anchor of the heading."""
    found: dict[str, Passage] = {}
    for page in sorted(folder().glob("*.md")):
        for title, body in _sections(page):
            if opening := _OPENING.match(body):
                if (name := anchor(title)) in found:
                    raise ValueError(f"two results of the manual are called {name}")
                statement, _, proof = (
                    body[opening.end() :].partition("**Remark.**")[0].partition("**Proof.**")
                )
                found[name] = Passage(
                    title, page.stem, opening[1].lower(), _pieces(statement), _pieces(proof)
                )
    return found


@functools.cache
def sources() -> dict[str, dict[str, str]]:
    """The fields of each, under BibTeX's names."""
    found = {}
    for title, body in _sections(folder() / f"{SOURCES_PAGE}.md"):
        if not (fields := _SOURCE.fullmatch(" ".join(body.split()))):
            raise ValueError(f"the source {title} is not in the form of the others")
        found[anchor(title)] = {name: value for name, value in fields.groupdict().items() if value}
    return found


def anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def in_time(pieces: tuple[str, ...], time: Time | None) -> Iterator[str]:
    """Without the paragraphs for the other kind of time, and the displays and clauses that continue them."""
    is_wanted = True
    for piece in pieces:
        if not (piece[0].islower() or piece.startswith(("$$", "```", "- "))):
            only = _ONE_TIME.match(piece)
            is_wanted = not only or time in (None, only[1])
        if is_wanted:
            rest = piece.removeprefix(f"*In {time} time,* ")
            yield piece if rest == piece else rest[0].upper() + rest[1:]


def _sections(page: Path) -> Iterator[tuple[str, str]]:
    _, *parts = re.split(r"^#+ (.*)$", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return ((title, body.strip()) for title, body in zip(parts[2::2], parts[3::2], strict=True))


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(piece.strip() for piece in re.split(r"\n\s*\n", text) if piece.strip())
