"""`fracverify report`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from fracverify.cli.options import AsJson, Claims, Settings, pairs, present
from fracverify.errors import InputError, suggestion
from fracverify.files import check_writable, make_folder

_INPUT = "A model, certificate or lemma file, an audit folder, or a folder of audit folders."
_OUT = "The report: X.html, X.md, X.tex or X.pdf. For several inputs, a folder."


def command(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help=_INPUT)],
    out: Annotated[Path, typer.Option(metavar="X.html", help=_OUT)],
    extension: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="F", help="For a folder of reports: html (the default), md, tex or pdf."
        ),
    ] = None,
    fragment: Annotated[
        bool, typer.Option("--fragment", help="LaTeX for a paper to input: no preamble, and a .bib file.")
    ] = False,
    claims: Claims = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Write a report for a paper or a review. It exits 0 once that is written, whatever the verdicts."""
    from fracverify.reports.api import report
    from fracverify.reports.document import Bullets, Document
    from fracverify.reports.inputs import expanded

    values = pairs("--set", settings)
    if fragment and extension not in (None, "tex"):
        raise InputError("a fragment is LaTeX", key="--format", value=extension, remedy="Leave it out.")
    if fragment and (out.is_dir() or not out.suffix):
        extension = "tex"
    targets = _targets([source for given in inputs for source in expanded(given)], out, extension)
    check_writable(*(target for _, target in targets))
    written = (
        file
        for source, target in targets
        for file in report(source, target, values, fragment=fragment, claims=claims)
    )
    files = list(dict.fromkeys(map(str, written)))
    present(Document("Written", [Bullets(files)]), lambda: {"files": files}, as_json)
    return 0


def _targets(sources: list[Path], out: Path, extension: str | None) -> list[tuple[Path, Path]]:
    from fracverify.reports.api import FORMATS

    if extension not in (None, *FORMATS):
        raise InputError(
            "is not a format", key="--format", value=extension, remedy=suggestion(str(extension), FORMATS)
        )
    if out.suffix and not out.is_dir():
        if len(sources) > 1:
            raise InputError(
                "is one file, for several inputs", key="--out", value=out, remedy="Name a folder."
            )
        if extension not in (None, out.suffix.lower()[1:]):
            raise InputError(
                "differs from the ending of --out", key="--format", value=extension, remedy="Leave it out."
            )
        return [(sources[0], out)]
    names = [
        f"{path.resolve().name if path.is_dir() else path.stem}.{extension or 'html'}" for path in sources
    ]
    name, count = Counter(map(str.casefold, names)).most_common(1)[0]
    if count > 1:
        raise InputError("two inputs would share this report", file=name, remedy="Report them one at a time.")
    make_folder(out)
    return [(source, out / name) for source, name in zip(sources, names, strict=True)]
