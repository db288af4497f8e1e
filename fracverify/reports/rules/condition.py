"""A verdict on a paper's own condition."""

from typing import Any

import numpy as np

from fracverify.checker.conditions.eigenvectors import restricted
from fracverify.checker.conditions.truth import Setting
from fracverify.checker.entries import enclose_matrix
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.exact.matrices import Bounds, Floats
from fracverify.expressions.ranges import Box
from fracverify.models.conditions.statement import Relation, Statement
from fracverify.models.model import Model
from fracverify.reports.document import Text, joined
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.values import LARGEST_SHOWN, symbol

_MOST_RELATIONS = 12
_FORM = "Move the terms of each relation to its larger side, and call the result $F_k$."


def statement(model: Model[Any], outcome: Outcome) -> Text:
    unknowns = joined(symbol(each.name) for each in model.about(outcome.claim).form.unknowns)
    if outcome.verdict == "proved":
        return ["Some ", unknowns, " meet it."] if unknowns else "The condition holds."
    return ["No ", unknowns, " can meet it."] if unknowns else "The condition fails."


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    subject, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    statement: Statement = subject.form
    setting = Setting(statement, subject.ranges)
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
    if values.shape == (1, 1):
        proof.show(math(r"F_# \approx #", k, values[0, 0]))
        return
    least = {
        "definite": lambda: math(
            r"\lambda_{\min}(F_#) \approx #", k, float(f"{np.linalg.eigvalsh(values)[0]:.3g}")
        ),
        "entrywise": lambda: math(r"\min F_# \approx #", k, values.min()),
        "m_matrix": lambda: math(
            r"\min \Re \lambda(F_#) \approx #", k, float(f"{np.linalg.eigvals(values).real.min():.3g}")
        ),
    }
    proof.show(
        *[math(r"F_# \approx #", k, values)] * (max(values.shape) <= LARGEST_SHOWN), least[relation.kind]()
    )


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
