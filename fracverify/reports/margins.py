"""A margin: the proved interval, the nearest refuted values, and the result behind it."""

from collections.abc import Iterator

from fracverify.reports import models, results
from fracverify.reports.document import Block, Code, Details, Document, Paragraph, Verdict, joined
from fracverify.reports.notation import words
from fracverify.studies.margins import Margin


def document(margin: Margin) -> Document:
    result = margin.result
    summary = Verdict(result.verdict, joined(result), list(_summary(margin)))
    behind = Details(
        lambda: [
            *results.verdicts(result, full=True),
            *results.evidence(result),
        ],
        brief=results.verdicts(result) if margin.low is None else (),
    )
    return Document(
        f"Margin of {margin.name}", [summary, behind], models.title(result.model), result.certificate
    )


def _summary(margin: Margin) -> Iterator[Block]:
    name = Code(margin.name)
    if margin.low is None:
        yield Paragraph(words("No value of # was proved. At its present value:", name))
        return
    yield Paragraph(words("For every value of # from $#$ to $#$.", name, margin.low, margin.high))
    for end in margin.cut_short:
        yield Paragraph(f"The search stopped at the {end} end, although the proofs went on.")
    for side, value, frequency in (
        ("below", margin.refuted_below, margin.frequency_below),
        ("above", margin.refuted_above, margin.frequency_above),
    ):
        if value is not None:
            yield Paragraph(words("The nearest refuted value that was found # it is $#$.", side, value))
        if frequency is not None:
            yield Paragraph(f"Characteristic roots cross the axis there, at the frequency {frequency:.7g}.")
