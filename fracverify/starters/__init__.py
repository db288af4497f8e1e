"""What `fracverify new` prints: a kind's own `STARTER`, or one of the further examples in this folder."""

from pathlib import Path

from fracverify import plugins

_FILES = {file.stem: file for file in Path(__file__).parent.glob("*.toml")}
NAMES = tuple(sorted({*_FILES, *plugins.names("models.kinds")}))


def starter(name: str) -> str:
    if name in _FILES:
        return _FILES[name].read_text(encoding="utf-8")
    return str(plugins.load("models.kinds", name).STARTER)
