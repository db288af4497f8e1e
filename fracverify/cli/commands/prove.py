"""`fracverify prove`."""

from typing import Annotated

import typer

from fracverify.cli.options import EXIT_STATUS, AsJson, present
from fracverify.errors import InputError


def command(
    lemma: Annotated[
        str | None, typer.Argument(metavar="LEMMA", help="A lemma file (TOML), or a name in the catalogue.")
    ] = None,
    listing: Annotated[
        bool, typer.Option("--list", help="Decide each lemma of the catalogue, and list them.")
    ] = False,
    as_json: AsJson = False,
) -> int:
    """Prove a lemma for every time and order, or refute it."""
    if listing == (lemma is not None):
        raise InputError(
            "give either a lemma or --list", remedy="`fracverify new lemma` prints a starter file."
        )
    from fracverify.lemmas.prover import prove, prove_catalogue

    if lemma is None:
        catalogue = prove_catalogue()
        present(catalogue, catalogue.to_json, as_json)
        return 0
    result = prove(lemma)
    present(result, result.to_json, as_json)
    return EXIT_STATUS[result.verdict]
