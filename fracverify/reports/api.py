"""`report`: one subject, written as HTML, Markdown, LaTeX or PDF."""

import contextlib
import dataclasses
import os
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fracverify.checker.certificate import Result
from fracverify.errors import InputError, suggestion
from fracverify.files import PathLike, check_writable, protecting_inputs, replacing
from fracverify.models.model import Model
from fracverify.reports import numbering
from fracverify.reports.document import Document, Figure
from fracverify.reports.inputs import subject_at
from fracverify.reports.plots import rendered
from fracverify.reports.provenance import reproduction
from fracverify.reports.subjects import document_of
from fracverify.reports.writers import html, latex, markdown, pdf

FORMATS = ("html", "md", "tex", "pdf")


@protecting_inputs()
def report(
    subject: object,
    out: PathLike,
    values: Mapping[str, object] | None = None,
    *,
    fragment: bool = False,
    claims: Iterable[str] | str | None = None,
) -> list[Path]:
    """Write a full report in the format that `out` ends in, and give the files that were written.

    The subject is a model, a lemma, any result, or the path of a model, certificate, lemma or audit.
    `values` sets a model's parameters, as `--set` does. Markdown and LaTeX have their figures beside them.
    `claims` chooses what to decide of a model, or what to keep of a result or a certificate.
    A `fragment` is LaTeX with no preamble, for a paper to input. Its sources are in fracverify.bib.
    """
    out, values = Path(out), values or {}
    claims = [claims] if isinstance(claims, str) else list(claims or ())
    source = Path(subject) if isinstance(subject, str | os.PathLike) else None
    if out.suffix.lower().removeprefix(".") not in FORMATS:
        raise InputError(
            "is not a kind of report", file=str(out), remedy="End it in .html, .md, .tex or .pdf."
        )
    if fragment and out.suffix.lower() != ".tex":
        raise InputError("a fragment is LaTeX", file=str(out), remedy="End it in .tex.")
    check_writable(out)
    decided = _decided(subject, values, claims) if source is None else subject_at(source, values, claims)
    document = document_of(_only(decided, claims) if claims else decided)
    if fragment:
        blocks = numbering.anchored(
            document.fragment() if document.fragment else document.blocks, _plain_name(out.stem)
        )
    else:
        ending = reproduction(source, values, claims, out, certified=document.certificate is not None)
        blocks = [*numbering.numbered(document.blocks), ending]
    files = _files(dataclasses.replace(document, blocks=blocks), out, fragment)
    with contextlib.ExitStack() as all_or_none:
        for path, content in files.items():
            all_or_none.enter_context(replacing(path)).write_bytes(content)
    return list(files)


def _only(subject: object, claims: Sequence[str]) -> Result:
    if not isinstance(subject, Result):
        raise InputError("applies to a model or its certificate only", key="claim", remedy="Leave it out.")
    for claim in (names := subject.model.claims(claims)):
        if claim not in subject:
            remedy = suggestion(claim, list(subject))
            raise InputError("is not in this result", key="claim", value=claim, remedy=remedy)
    seen = {claim: each for claim, each in subject.observations.items() if claim in names}
    return Result(subject.model, {claim: subject[claim] for claim in names}, seen)


def _decided(subject: Any, values: Mapping[str, object], claims: Sequence[str]) -> object:
    import fracverify

    if isinstance(subject, Model):
        return fracverify.certify(subject.updated(values) if values else subject, claims or None)
    if values:
        raise InputError("applies to a model only", key="values", remedy="Leave it out.")
    return fracverify.prove(subject) if isinstance(subject, fracverify.Lemma) else subject


def _files(document: Document, out: Path, fragment: bool) -> dict[Path, bytes]:
    suffix, pictures = out.suffix.lower(), dict[Path, bytes]()

    def beside(figure: Figure) -> str:
        image_format = "pdf" if suffix == ".tex" else "png"
        name = f"{_plain_name(out.stem)}-figure-{len(pictures) + 1}.{image_format}"
        pictures[out.with_name(name)] = rendered(figure, image_format, column=fragment)
        return name

    if fragment:
        text = latex.fragment(document, beside)
        return {out: text.encode(), out.with_name("fracverify.bib"): numbering.bibtex().encode(), **pictures}
    if suffix == ".pdf":
        return {out: pdf.pdf(document)}
    if suffix == ".html":
        return {out: html.page(document).encode()}
    text = (latex.latex if suffix == ".tex" else markdown.markdown)(document, beside)
    return {out: text.encode(), **pictures}


def _plain_name(stem: str) -> str:
    """A name that means nothing to LaTeX or Markdown, and differs for different stems."""
    name = "-".join(re.findall("[A-Za-z0-9]+", stem))[:80]
    return name if name == stem else f"{name}-{zlib.crc32(os.fsencode(stem)):08x}".lstrip("-")
