"""`fracverify new`."""

from pathlib import Path
from typing import Annotated

import typer

from fracverify.cli.options import AsJson, print_json
from fracverify.errors import InputError, suggestion
from fracverify.starters import EXAMPLES, NAMES, starter, write_new


def command(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of: {', '.join(NAMES)}; or an example.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Write it to a new file.")] = None,
    as_json: AsJson = False,
) -> int:
    """Print or write a commented starter file."""
    if kind.lower() not in (*NAMES, *EXAMPLES):
        raise InputError(
            "has no starter file", key="KIND", value=kind, remedy=suggestion(kind, (*NAMES, *EXAMPLES))
        )
    text = starter(kind.lower())
    if out is not None:
        write_new({out: text})
    if as_json:
        print_json({"kind": kind.lower(), "text": text})
    else:
        print(text if out is None else f"Wrote {out}\n", end="")
    return 0
