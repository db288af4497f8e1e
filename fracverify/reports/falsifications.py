"""A counterexample to a theorem, or how far the search for one went."""

from fracverify.exact.numbers import exact_text
from fracverify.reports import models, results
from fracverify.reports.document import Block, Code, Details, Document, Listing, Paragraph, Verdict, joined
from fracverify.studies.falsification import Falsification


def document(found: Falsification) -> Document:
    condition, result = Code(found.condition), found.result
    if result is None or found.at is None:
        claims, text = (
            found.claims,
            f"No counterexample at the {found.tried} values tested. That is no proof.",
        )
        blocks: list[Block] = [Paragraph(text if found.tried else "No values were found that meet it.")]
    else:
        claims, lines = (
            tuple(result)[1:],
            (f"{name} = {exact_text(value)}" for name, value in found.at.items()),
        )
        blocks = [Paragraph("The condition holds and the conclusion fails" + (", at:" if found.at else "."))]
        blocks += [Listing("\n".join(lines))] if found.at else []
    blocks = [Verdict(found.verdict, [condition, " implies ", joined(map(Code, claims), " and ")], blocks)]
    if result is not None:
        blocks += [*results.verdicts(result), Details(lambda: results.evidence(result))]
    return Document(
        f"Test of {found.condition}",
        blocks,
        models.title(found.model),
        result.certificate if result else None,
    )
