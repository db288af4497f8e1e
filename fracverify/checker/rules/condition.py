"""An entry of `[conditions]`, for every value in the ranges. The proof is in docs/rules/conditions.md.

It is proved when every line holds, with the evidence's values for any unknowns. It is refuted when a line
fails whatever the unknowns are, or when the evidence's dual combines the inequalities into a contradiction
(the theorem of alternatives; Boyd and Vandenberghe, Convex Optimization, section 5.9.4).
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from fracverify.checker.conditions.duality import require_infeasible
from fracverify.checker.conditions.truth import Setting
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Condition, Finding, Ledger, Rejected, Rule, demand
from fracverify.exact.numbers import decimal_text, exact
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Expr, Number, substitute
from fracverify.models.conditions.statement import Line, Statement
from fracverify.models.model import Model

_SOLVER = Basis("z3", 1, "the solver's answers on real arithmetic")


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    statement: Statement = model.form
    setting = Setting(statement, model.ranges, solver=evidence.flag("solver"))
    ledger.trust(*[_SOLVER] * setting.solver)
    if "dual" in evidence or "lyapunov" in evidence or evidence.flag("unsatisfiable"):
        names, reason = (
            ", ".join(each.name for each in statement.unknowns),
            _infeasible(statement, setting, evidence, ledger),
        )
        return Finding("refuted", f"The condition is infeasible: {reason} that no {names} can meet it.")
    # Values of the unknowns that fail refute nothing, so failure is looked for before they are put in.
    truths = [setting.truth(line.logic) for line in statement.lines]
    if False in truths:
        return _failure(
            setting, [line for line, holds in zip(statement.lines, truths, strict=True) if holds is False]
        )
    values = evidence.numbers("variables", len(statement.variables)) if statement.variables else []
    if values:
        setting.assign(values)
    for line, holds in zip(statement.lines, truths, strict=True):
        if not (holds or (values and setting.truth(line.logic))):
            raise Rejected(
                f"`{line.text}` is not decided{' on the whole of the ranges' * bool(model.ranges)}"
            )
        ledger.conditions.append(Condition("holds", line.text, None, "<=", None))
    if not values:
        return Finding("proved", "The condition holds.")
    return Finding("proved", "The condition is feasible.", figures={"unknowns": _matrices(statement, values)})


def _infeasible(statement: Statement, setting: Setting, evidence: Evidence, ledger: Ledger) -> str:
    relations = [each for each in statement.relations if each.slopes is not None]
    demand(bool(relations), "the condition has no unknowns")
    if "dual" in evidence:
        box, reason = dict(setting.box), "an exact dual shows"
        if "eigenvector" in evidence:
            from fracverify.checker.conditions.eigenvectors import restricted

            relations, box = restricted(statement, evidence.part("eigenvector"), box)
            reason = "along an eigenvector of a matrix in it, an exact dual shows"
        duals = zip(evidence.parts("dual", len(relations)), relations, strict=True)
        require_infeasible(
            relations, [part.matrix("weights", *each.matrix.shape) for part, each in duals], box
        )
        return reason
    from fracverify.checker.conditions import irrational

    if "lyapunov" in evidence:
        part = evidence.part("lyapunov")
        positive, decay = (relations[part.whole(key, 0, len(relations) - 1)] for key in ("positive", "decay"))
        size = positive.matrix.shape[0]
        irrational.require_unstable(
            positive, decay, part.matrix("matrix", size, size), in_steps=part.flag("in_steps")
        )
        return "it holds Lyapunov's inequality for an unstable matrix, which shows"
    ledger.trust(_SOLVER)
    for relation in relations:
        for matrix in filter(None, (relation.matrix, relation.slopes)):
            for entry in set(matrix.formulas.values()):
                value_range(entry, setting.box)
    irrational.require_unsatisfiable(relations, statement.variables, setting.box)
    return "z3 shows, from its minors,"


def _failure(setting: Setting, lines: list[Line]) -> Finding:
    sentences, misses = [], [max(-setting.slack(line.logic), Fraction(0)) for line in lines]
    for line, miss in zip(lines, misses, strict=True):
        sides = [decimal_text(value_range(side, setting.box).middle) for side in line.sides]
        how = f": its sides are {sides[0]} and {sides[1]}" if sides else ""
        if isinstance(line.logic, Number) and not sides:
            kind = setting.relations[int(line.logic.value)].kind
            how = {"definite": ", in its worst eigenvalue", "entrywise": ", in its worst entry"}.get(kind, "")
        by = f"by {decimal_text(miss, 4)}{how}" if miss else "at its very edge"
        sentences.append(f"`{line.text}` fails {by}.")
    return Finding("refuted", " ".join(sentences), figures={"miss": exact(decimal_text(max(misses), 4))})


def _matrices(statement: Statement, values: Sequence[Fraction]) -> dict[str, Any]:
    """The rows of each unknown. A complex one has them under `real` and `imaginary`."""
    numbers: dict[str, Expr] = dict(zip(statement.variables, map(Number, values), strict=True))
    found: dict[str, Any] = {}
    for unknown in statement.unknowns:
        parts = [
            [[value_range(substitute(entry, numbers), {}).lower for entry in row] for row in part.rows()]
            for part in unknown.parts
        ]
        found[unknown.name] = dict(zip(("real", "imaginary"), parts, strict=True)) if parts[1:] else parts[0]
    return found


RULE = Rule(
    Basis("condition", 1, "docs/rules/conditions.md"),
    Statement,
    frozenset(),
    frozenset(),
    apply,
    refutes_throughout=True,
)
