"""`fracverify certify`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from fracverify.errors import InputError
from fracverify.files import check_writable, write_text

if TYPE_CHECKING:
    from fracverify.checker.certificate import Result


def command(
    model: ModelFile,
    claims: Claims = None,
    out: CertificateOut = None,
    smt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the algebraic obligations as SMT-LIB.")
    ] = None,
    cross_check: Annotated[bool, typer.Option(help="Hold trajectories against each proved bound.")] = True,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Prove or refute the claims about a model."""
    from fracverify.certification import certify
    from fracverify.reports.notes import with_notes

    check_writable(out, smt)
    result = certify(load_model(model, settings), claims, cross_check=cross_check)
    if smt is not None:
        _write_smt(result, smt)
    if out is not None:
        result.save(out)
    present(result, lambda: with_notes(result), as_json)
    return EXIT_STATUS[result.verdict]


def _write_smt(result: "Result", path: Path) -> None:
    from fracverify.checker.smt import to_smt

    try:
        script = to_smt(result)
    except InputError as error:
        print(f"fracverify: {error.problem}, so {path} was not written.", file=sys.stderr)
    else:
        write_text(path, script)
