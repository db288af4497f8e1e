"""A result's algebraic obligations as SMT-LIB, for a second opinion from any solver."""

import re
from collections.abc import Iterator
from typing import Any

import z3

from fracverify import plugins
from fracverify.checker.certificate import Result
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge, parts
from fracverify.checker.rule import RELATIONS
from fracverify.errors import InputError
from fracverify.models.model import Model

_HEADER = """; The algebraic obligations of a fracverify certificate.
; The script asserts that at least one of them fails, so `unsat` confirms them all.
; Enclosures of transcendental quantities enter as the rational numbers that the checker proved.
"""


def to_smt(result: Result) -> str:
    """A script whose one `check-sat` answers `unsat` if every obligation holds. There must be one."""
    notes, failures = [], []
    for claim, outcome in result.items():
        found = list(_obligations(result.model, claim, Evidence(outcome.given))) if outcome.given else []
        notes.append(f"{claim} is {outcome.verdict}, with {len(found)} obligation(s) here")
        notes += dict.fromkeys(f"  {description}" for description, _ in found)
        failures += [failure for _, failure in found]
    if not failures:
        raise InputError("the result has no obligations that a solver could confirm")
    solver = z3.Solver()
    solver.add(
        z3.Or(
            [failure.translate(solver.ctx) if failure.ctx != solver.ctx else failure for failure in failures]
        )
    )
    comments = "".join(f"; {re.sub(r'[^ -~]', '?', note)}\n" for note in notes)
    return f"{_HEADER}{comments}{solver.sexpr()}(check-sat)\n"


def _obligations(model: Model[Any], claim: str, evidence: Evidence) -> Iterator[tuple[str, Any]]:
    """Each with a formula that is satisfiable exactly when it fails."""
    rule = evidence.text("rule")
    if rule in ("instance", "cases"):
        for part, its_evidence in parts(model, evidence):
            yield from _obligations(part, claim, its_evidence)
        return
    for condition in judge(model, claim, evidence.data).conditions:
        if condition.left is not None:
            holds = RELATIONS[condition.relation](
                z3.RealVal(str(condition.left)), z3.RealVal(str(condition.right))
            )
            yield f"{condition.meaning}: {condition.formula}", z3.Not(holds)
    encode = getattr(plugins.load("checker.rules", rule), "obligations", None)
    if encode is not None:
        yield from encode(model, claim, evidence)
