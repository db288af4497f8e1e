"""`fracverify falsify`."""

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
    condition: Annotated[str, typer.Argument(metavar="CONDITION", help="An entry of [conditions].")],
    claims: Claims = None,
    trials: Annotated[int, typer.Option(metavar="N", help="How many values to draw.")] = 150,
    out: CertificateOut = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Seek values at which a condition holds and the claim fails."""
    from fracverify.studies.falsification import falsify

    check_writable(out)
    found = falsify(load_model(model, settings), condition, claims, trials=trials)
    if out is not None and found.result is not None:
        found.result.save(out)
    present(found, found.to_json, as_json)
    return EXIT_STATUS[found.verdict]
