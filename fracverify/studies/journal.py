"""The finished tiles of a sweep, appended to a file as they come so that an interruption loses none."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from fracverify.files import write_text, writing_errors
from fracverify.studies.tiles import LETTERS, Verdicts


class Journal:
    """A file from another sweep, told by `identity`, or from other code is replaced.

    With no `path`, nothing is written.
    """

    def __init__(self, path: Path | None, identity: str, claims: Sequence[str], sizes: Sequence[int]) -> None:
        self.path, self.claims, self.sizes = path, claims, sizes
        self.finished: dict[int, Verdicts] = {}
        if path is None:
            return
        heading = f"{identity} {_code_version()}"
        with writing_errors(path):
            first, *lines = (path.read_text("utf-8", "replace") if path.is_file() else "").split("\n")
        kept = [line for line in lines if first == heading and self._restore(line)]
        write_text(path, "".join(f"{line}\n" for line in (heading, *kept)))
        say = logging.getLogger("fracverify").warning
        if kept:
            say(
                "fracverify: resuming from %s, with %d of %d tiles done.",
                path,
                len(self.finished),
                len(sizes),
            )
        elif first and first != heading:
            origin = "another version of fracverify" if first.startswith(identity) else "another sweep"
            say("fracverify: %s is from %s, so this sweep starts afresh.", path, origin)

    def record(self, index: int, verdicts: Verdicts) -> None:
        self.finished[index] = verdicts
        if self.path is not None:
            with writing_errors(self.path), self.path.open("a", encoding="utf-8") as stream:
                stream.write(json.dumps([index, verdicts]) + "\n")

    def discard(self) -> None:
        if self.path is not None:
            self.path.unlink(missing_ok=True)

    def _restore(self, line: str) -> bool:
        """The last line may have been cut off."""
        try:
            index, verdicts = json.loads(line)
            whole = all(
                len(letters) == self.sizes[index]
                and set(letters) <= set(LETTERS)
                and len(bounds) in (0, len(letters))
                for letters, bounds in (verdicts[claim] for claim in self.claims)
            )
        except (ValueError, TypeError, LookupError):
            return False
        if whole:
            self.finished[index] = verdicts
        return whole


def _code_version() -> str:
    """The journal's verdicts are not checked again, so a mended rule must not inherit them."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
