"""An audit: each statement's verdict, with any repair beside it."""

from collections import Counter
from collections.abc import Iterator

from fracverify.lemmas.result import LemmaResult
from fracverify.reports import lemmas
from fracverify.reports.document import (
    Badge,
    Block,
    Details,
    Document,
    Paragraph,
    Section,
    Tabular,
    Text,
    Verdict,
    joined,
)
from fracverify.reports.notation import prose
from fracverify.reports.results import sentence
from fracverify.reports.subjects import document_of
from fracverify.studies.audits import Audit, AuditedStatement


def document(audit: Audit) -> Document:
    """A terminal ends with the summary. A report begins with it, and ends with the evidence."""
    findings = [block for one in audit.statements if not one.repairs for block in _with_repairs(audit, one)]
    summary = _summary(audit)
    body = Details(
        lambda: [*summary, _overview(audit), Section("Findings", findings), *_evidence(audit)],
        brief=[*findings, *summary],
    )
    return Document(audit.title, [body], audit.source)


def _with_repairs(audit: Audit, statement: AuditedStatement) -> Iterator[Block]:
    yield Verdict(statement.verdict, statement.label, list(_finding(statement)))
    for repair in audit.statements:
        if repair.repairs == statement.label:
            yield from _with_repairs(audit, repair)


def _finding(statement: AuditedStatement) -> Iterator[Block]:
    opening = f"In place of {statement.repairs}: " if statement.repairs else "Statement: "
    if statement.says or statement.repairs:
        yield Paragraph([opening, prose(statement.says)])
    decision = statement.decision
    label = "Evidence from floats only: " if decision.from_floats else "Found: "
    if isinstance(decision.subject, LemmaResult) and decision.subject.counterexample:
        yield from lemmas.findings(decision.subject)
    else:
        yield Paragraph([label, prose(sentence(decision.found))])
    if statement.note:
        yield Paragraph(["Note: ", prose(statement.note)])
    if not statement.as_expected:
        yield Paragraph(["The audit file expects ", Badge(statement.expected), "."])


def _summary(audit: Audit) -> list[Block]:
    counts = Counter(statement.verdict for statement in audit.statements)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in sorted(counts))
    surprises: Text = ["Not as expected: ", joined((one.label for one in audit.surprises), "; "), "."]
    return [
        Paragraph(
            [
                f"Statements: {tally}. ",
                "Each verdict is the expected one." if audit.as_expected else surprises,
            ]
        )
    ]


def _overview(audit: Audit) -> Tabular:
    rows: list[list[Text]] = [
        [one.label, Badge(one.verdict), one.check.replace("_", " ")] for one in audit.statements
    ]
    return Tabular(["Statement", "Verdict", "Decided by"], rows)


def _evidence(audit: Audit) -> Iterator[Block]:
    for statement in audit.statements:
        if statement.decision.subject is not None:
            yield Section(["Evidence for ", statement.label], document_of(statement.decision.subject).blocks)
