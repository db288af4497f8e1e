"""`fracverify derive`."""

from typing import Annotated

import typer

from fracverify.cli.options import EXIT_STATUS, AsJson, ModelFile, Settings, load_model, present


def command(
    model: ModelFile,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Parameters, or keys such as decay.")],
    claim: Annotated[str | None, typer.Option(metavar="C", help="The claim, such as stable.")] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Give a sufficient condition on some parameters, as formulas."""
    from fracverify.studies.derivation import derive

    found = derive(load_model(model, settings), names, claim)
    present(found, found.to_json, as_json)
    return EXIT_STATUS[found.verdict]
