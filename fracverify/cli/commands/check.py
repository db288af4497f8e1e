"""`fracverify check`."""

from pathlib import Path
from typing import Annotated

import typer

from fracverify.cli.options import EXIT_STATUS, AsJson, Settings, load_model, present
from fracverify.errors import InputError


def command(
    certificate: Annotated[
        Path, typer.Argument(metavar="CERT.json", help="A file from certify --out, or an HTML report.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also confirm that it is for this model and its claims."),
    ] = None,
    claims: Annotated[
        list[str] | None,
        typer.Option("--claim", metavar="NAME", help="A claim that it must hold, in place of the model's."),
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Verify a certificate again, with no search."""
    from fracverify.checker.certificate import check
    from fracverify.reports.results import checked

    if settings and model is None:
        raise InputError("applies to the model of --model", key="--set", remedy="Add --model FILE.")
    is_report = certificate.suffix.lower() == ".html"
    if is_report:
        from fracverify.reports.inputs import certificate_in
    loaded = None if model is None else load_model(model, settings)
    wanted = loaded.claims(claims) if loaded else claims or ()
    result = check(certificate_in(certificate) if is_report else certificate, loaded, wanted)
    present(checked(result), result.certificate, as_json)
    return EXIT_STATUS[result.verdict]
