"""What `certify --json` prints: the certificate, and what a reader is told beside it."""

import dataclasses
from typing import Any

from fracverify.checker.certificate import Result
from fracverify.checker.evidence import to_json
from fracverify.studies.criteria import paper_criteria


def with_notes(result: Result) -> dict[str, Any]:
    """`check` ignores the notes, so the whole object is still a certificate."""
    notes: dict[str, Any] = {
        "statements": {claim: outcome.statement for claim, outcome in result.items()},
        "cross_check": {claim: dataclasses.asdict(seen) for claim, seen in result.observations.items()},
        "paper_criteria": [criterion.to_json() for criterion in paper_criteria(result.model)],
    }
    for claim in result.model.statements.keys() & result.keys():
        from fracverify.studies.rounding import within_printed_digits

        if found := within_printed_digits(result.model, result[claim]):
            near = {
                "verdict": found.outcome.verdict,
                "varied": list(found.names),
                **to_json(found.outcome.figures),
            }
            notes.setdefault("within_printed_digits", {})[claim] = near
    return result.certificate() | {"notes": notes}
