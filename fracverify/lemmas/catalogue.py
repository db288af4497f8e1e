"""The lemmas that come with fracverify. They are statements only, decided afresh each time."""

import functools
import os
import tomllib
from importlib import resources
from typing import Any

from fracverify.errors import InputError, suggestion
from fracverify.files import PathLike
from fracverify.lemmas.lemma import Lemma


@functools.cache
def _entries() -> dict[str, Any]:
    return tomllib.loads((resources.files(__package__) / "catalogue.toml").read_text(encoding="utf-8"))


def names() -> tuple[str, ...]:
    return tuple(_entries())


def entry(name: str) -> Lemma:
    return Lemma(**_entries()[name])


def find(name: PathLike) -> Lemma:
    """The lemma in a file, or else the one of that name in the catalogue."""
    if isinstance(name, str) and not os.path.isfile(name):  # noqa: PTH113
        if name.lower() in _entries():
            return entry(name.lower())
        if name.replace("-", "_").isidentifier():
            remedy = f"{suggestion(name, names())} `fracverify prove --list` shows the catalogue."
            raise InputError("is neither a file nor in the catalogue", value=name, remedy=remedy)
    return Lemma.load(name)
