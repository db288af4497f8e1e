"""`fracverify margin`."""

from typing import Annotated

import typer

from fracverify.cli.options import (
    EXIT_STATUS,
    AsJson,
    CertificateOut,
    Claims,
    ModelFile,
    Settings,
    load_model,
    present,
)
from fracverify.files import check_writable


def command(
    model: ModelFile,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A parameter, or a key such as order, lag or every.")
    ],
    claims: Claims = None,
    out: CertificateOut = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Find the widest proved interval of one parameter."""
    from fracverify.studies.margins import margin

    check_writable(out)
    found = margin(load_model(model, settings), name, claims)
    if out is not None:
        found.result.save(out)
    present(found, found.to_json, as_json)
    return EXIT_STATUS[found.result.verdict]
