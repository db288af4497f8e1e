"""`fracverify new`."""

from typing import Annotated

import typer

from fracverify.cli.options import AsJson, print_json
from fracverify.errors import InputError, suggestion
from fracverify.starters import NAMES, starter


def command(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of: {', '.join(NAMES)}.")],
    as_json: AsJson = False,
) -> int:
    """Print a commented starter file."""
    if kind.lower() not in NAMES:
        raise InputError("has no starter file", key="KIND", value=kind, remedy=suggestion(kind, NAMES))
    text = starter(kind.lower())
    if as_json:
        print_json({"kind": kind.lower(), "text": text})
    else:
        print(text, end="")
    return 0
