"""`fracverify design gains`."""

from typing import Annotated

import typer

from fracverify.cli.options import AsJson, Claims, ModelFile, ModelOut, Settings, conclude_design, load_model
from fracverify.files import check_writable


def _aim(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="NUMBER", help=meaning)
    return option


def command(
    model: ModelFile,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="The parameters that are gains.")],
    claims: Claims = None,
    rate: Annotated[str | None, _aim("The envelope's rate must be at least this.")] = None,
    radius: Annotated[str | None, _aim("The envelope's radius must be at most this.")] = None,
    time: Annotated[str | None, _aim("The settling time must be at most this.")] = None,
    out: ModelOut = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Find the least values of some gains under which the claims are proved."""
    from fracverify.studies.gains import design_gains

    check_writable(out)
    design = design_gains(
        load_model(model, settings), names, claims=claims, rate=rate, radius=radius, time=time
    )
    return conclude_design(design, out, as_json)
