"""`fracverify design impulses`."""

from typing import Annotated

import typer

from fracverify.cli.options import AsJson, Claims, ModelFile, ModelOut, Settings, conclude_design, load_model
from fracverify.files import check_writable


def command(
    model: ModelFile,
    gain: Annotated[
        str | None, typer.Option(metavar="G", help="Find the longest period for this gain.")
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="P", help="Find the gentlest gain for this period.")
    ] = None,
    memory: Annotated[
        str | None, typer.Option(metavar="M", help="restart or keep, in continuous time.")
    ] = None,
    claims: Claims = None,
    out: ModelOut = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Find the sparsest period, or the gentlest gain, that is proved."""
    from fracverify.studies.controllers import design_impulses

    check_writable(out)
    design = design_impulses(
        load_model(model, settings), gain=gain, every=every, memory=memory, claims=claims
    )
    return conclude_design(design, out, as_json)
