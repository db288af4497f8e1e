"""What `fracverify new` prints: a kind's own `STARTER`, a further starter in this folder, or an example."""

from collections.abc import Mapping
from pathlib import Path

from fracverify import plugins
from fracverify.errors import InputError
from fracverify.files import make_folder, write_text

_FILES = {file.stem: file for file in Path(__file__).parent.glob("*.toml")}
EXAMPLES = {file.stem: file for file in sorted((Path(__file__).parents[1] / "examples").glob("*.toml"))}
NAMES = tuple(sorted({*_FILES, *plugins.names("models.kinds")}))


def starter(name: str) -> str:
    if file := _FILES.get(name) or EXAMPLES.get(name):
        return file.read_text(encoding="utf-8")
    return str(plugins.load("models.kinds", name).STARTER)


def write_new(texts: Mapping[Path, str], folder: Path | None = None) -> None:
    """Writes none of the files if one would replace other text."""
    for path, text in texts.items():
        if path.is_file() and path.stat().st_size and path.read_bytes() != text.encode():
            raise InputError("exists already", file=str(path), remedy="Name a new file, or delete this one.")
    if folder is not None:
        make_folder(folder)
    for path, text in texts.items():
        write_text(path, text)
