"""What goes under the verdict on a condition: its lines, the unknowns, and the printed digits."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.exact.numbers import exact_text
from fracverify.models.conditions.statement import Statement
from fracverify.models.model import Model
from fracverify.reports.document import Block, Bullets, Code, Listing, Paragraph

_MOST_SHOWN = 900


def explanation(model: Model[Any], outcome: Outcome) -> Iterator[Block]:
    subject = model.about(outcome.claim)
    statement: Statement = subject.form
    if outcome.verdict != "refuted" or statement.variables:
        yield Bullets([Code(line.text) for line in statement.lines])
    if "unknowns" in outcome.figures and len(statement.variables) > _MOST_SHOWN:
        yield Paragraph("The certificate holds the unknowns.")
    elif "unknowns" in outcome.figures:
        throughout = ", at every value of the ranges" * bool(subject.ranges)
        yield Paragraph(f"These values pass exactly as they are printed{throughout}:")
        yield _listing(outcome)
    elif statement.variables and outcome.verdict == "proved":
        yield Paragraph("The unknowns differ from part to part of the ranges. The certificate holds them.")


def printed_digits(model: Model[Any], outcome: Outcome) -> Iterator[Block]:
    from fracverify.studies.rounding import within_printed_digits

    if found := within_printed_digits(model, outcome):
        yield Paragraph(found.sentence)
        if found.outcome.verdict == "proved":
            yield _listing(found.outcome, found.names)


def _listing(outcome: Outcome, names: tuple[str, ...] = ()) -> Listing:
    """As lines for [parameters]."""
    lines = []
    for name, value in outcome.figures["unknowns"].items():
        if isinstance(value, dict):
            lines.append(f'{name} = "{_literal(value["real"])} + i*{_literal(value["imaginary"])}"')
        elif name in names or not names:
            lines.append(f'{name} = "{_literal(value)}"')
    return Listing("\n".join(lines))


def _literal(rows: list[list[Fraction]]) -> str:
    text = "; ".join(", ".join(map(exact_text, row)) for row in rows)
    return text if len(rows) == len(rows[0]) == 1 and rows[0][0] >= 0 else f"[{text}]"
