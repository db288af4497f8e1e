"""A verdict on a paper's own condition."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.conditions.eigenvectors import restricted
from fracverify.checker.conditions.truth import Setting
from fracverify.checker.entries import enclose_matrix
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, Floats
from fracverify.expressions.ranges import Box
from fracverify.models.conditions.statement import Relation, Statement
from fracverify.models.model import Model
from fracverify.reports.document import Text, joined
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.values import LARGEST_SHOWN, symbol

_MOST_RELATIONS, _MOST_RANGES = 12, 3
_LEAST = {"definite": r"\lambda_{\min}(F_#)", "entrywise": r"\min F_#", "m_matrix": r"\min \Re \lambda(F_#)"}
_FORM = "Move the terms of each relation to its larger side, and call the result $F_k$."


def statement(model: Model[Any], outcome: Outcome) -> Text:
    subject = model.about(outcome.claim)
    unknowns = joined(symbol(each.name) for each in subject.form.unknowns)
    throughout = " at every value of the ranges" * bool(subject.ranges)
    if outcome.verdict == "proved":
        holds = ["There is one choice of ", unknowns, " that meets it"] if unknowns else "The condition holds"
        return [holds, throughout, "."]
    return [
        ["No ", unknowns, " can meet it" + throughout.replace("every", "any")]
        if unknowns
        else "The condition fails" + throughout,
        ".",
    ]


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    subject, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    statement: Statement = subject.form
    middle = {name: Interval.point(span.middle) for name, span in subject.ranges.items()}
    setting = Setting(statement, middle)
    proof.printed.update(outcome.conditions)
    if model.written.get("numbers", "real") != "real":
        proof.say("A complex matrix counts as the real one of twice its size.")
    if "dual" in evidence:
        _dual(proof, statement, setting, evidence)
    elif "lyapunov" in evidence:
        part = evidence.part("lyapunov")
        size = len(part.data["matrix"])
        matrix = part.matrix("matrix", size, size)
        inequality = r"A^\top P A \le P" if part.flag("in_steps") else r"A^\top P + P A \le 0"
        proof.say(
            f"Two of the relations, or their leading blocks, give $P > 0$ and ${inequality}$ for one "
            f"matrix $P$, where"
        )
        proof.show(enclosed("A =", Bounds(matrix, matrix)))
        proof.say(
            "This matrix has an unstable eigenvalue, so Lemma @@lyapunov-inequality excludes every $P$."
        )
    elif evidence.flag("unsatisfiable"):
        proof.say(
            "A symmetric matrix is definite just if its leading minors are positive, and semidefinite "
            "just if no principal "
            "minor is negative. The solver z3 decides that these polynomial inequalities have no common "
            "solution."
        )
    else:
        if unknowns := outcome.figures.get("unknowns"):
            setting.assign(evidence.numbers("variables"))
            _unknowns(proof, unknowns)
        proof.say(
            _FORM
            + " In the order of the text"
            + ", and at the middle of the ranges" * bool(subject.ranges)
            + ":"
        )
        for k, relation in enumerate(setting.relations[:_MOST_RELATIONS], 1):
            if relation.slopes is None:
                _relation(proof, setting, relation, k)
        if 0 < len(subject.ranges) <= _MOST_RANGES:
            _corners(proof, statement, subject.ranges, evidence.numbers("variables") if unknowns else [])
        proof.say(
            "The checker decides the sign of every $F_k$ in exact or ball arithmetic"
            + ", over the whole of the ranges" * bool(subject.ranges)
            + ", and these signs give the statement."
        )


def _unknowns(proof: Proof, unknowns: dict[str, Any]) -> None:
    parts_shown = []
    for name, value in unknowns.items():
        parts = list(value.values()) if isinstance(value, dict) else [value]
        proof.lacks_data |= len(parts[0]) > LARGEST_SHOWN
        shown = [rows[0][0] if len(rows) == len(rows[0]) == 1 else rows for rows in parts]
        parts_shown.append(math("# = #" + r" + \mathrm{i} #" * len(shown[1:]), symbol(name), *shown))
    proof.say("Take")
    proof.show(*parts_shown)


def _relation(proof: Proof, setting: Setting, relation: Relation, k: int) -> None:
    values = _middle(relation, setting.box)
    matrix = [math(r"F_# \approx #", k, values)] * (1 < max(values.shape) <= LARGEST_SHOWN)
    proof.show(*matrix, _least(relation, k, _slack(relation, values)))


def _corners(proof: Proof, statement: Statement, ranges: Box, variables: list[Fraction]) -> None:
    """Each relation that the ranges move, at the corners of their box."""
    found: dict[int, list[float]] = {}
    for ends in itertools.product(*((span.lower, span.upper) for span in ranges.values())):
        setting = Setting(statement, dict(zip(ranges, map(Interval.point, ends), strict=True)))
        if variables:
            setting.assign(variables)
        for k, relation in enumerate(setting.relations[:_MOST_RELATIONS], 1):
            if relation.slopes is None:
                found.setdefault(k, []).append(_slack(relation, _middle(relation, setting.box)))
    if moved := {k: slacks for k, slacks in found.items() if len(set(slacks)) > 1}:
        proof.say(
            "The corners of the ranges are the worst values wherever a relation is concave in them. They give"
        )
        proof.show(*(_least(statement.relations[k - 1], k, slacks) for k, slacks in moved.items()))


def _slack(relation: Relation, values: Floats) -> float:
    is_entrywise = relation.kind == "entrywise"
    return float(f"{(values if is_entrywise else np.linalg.eigvals(values).real).min():.5g}")


def _least(relation: Relation, k: int, slack: float | list[float]) -> Math:
    name = "F_#" if relation.matrix.shape == (1, 1) else _LEAST[relation.kind]
    return math(rf"{name} \approx #", k, slack)


def _dual(proof: Proof, statement: Statement, setting: Setting, evidence: Evidence) -> None:
    relations, box = [each for each in setting.relations if each.slopes is not None], setting.box
    proof.say(_FORM + " Take those that hold unknowns, in the order of the text.")
    if "eigenvector" in evidence:
        relations, box = restricted(statement, evidence.part("eigenvector"), dict(box))
        proof.lacks_data = True
        proof.say(
            "By Lemma @@along-an-eigenvector, for the matrix in the certificate's numbers, a solution "
            "would give "
            "one of smaller inequalities in a few real numbers $y$. Let the $F_k$ now be those."
        )
    parts = zip(evidence.parts("dual"), relations, strict=True)
    duals = [Bounds(z, z) for z in (part.matrix("weights", *each.matrix.shape) for part, each in parts)]
    proof.lacks_data |= len(duals) > _MOST_RELATIONS or any(max(z.shape) > LARGEST_SHOWN for z in duals)
    proof.say("Apply Lemma @@infeasible-inequalities with")
    proof.show(*(enclosed(f"Z_{{{k}}} =", z) for k, z in enumerate(duals[:_MOST_RELATIONS], 1)))
    total = sum((z.floats[0] * _middle(each, box)).sum() for z, each in zip(duals, relations, strict=True))
    proof.say(
        "The unknowns cancel, after a small correction of these entries for any rounding, which the checker "
        r"encloses. What is left is $c \approx #$"
        + ", and a strict relation has a weight other than 0" * bool(total > -1e-12)
        + ". So there is no solution.",
        float(total),
    )


def _middle(relation: Relation, box: Box) -> Floats:
    return np.asarray(np.mean(enclose_matrix(relation.matrix, box).floats, axis=0))
