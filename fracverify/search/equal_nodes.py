"""Looks for equal nodes on a graph, and then tests one node and the graph's spectrum."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.control.nodes import Nodes
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.rule import Rejected
from fracverify.checker.rules.equal_nodes import felt_graph, leader_of, node_field, nodes_in
from fracverify.checker.rules.network import witness_of
from fracverify.exact.numbers import decimal_below, decimal_text
from fracverify.models.claims import Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.search.declines import DECLINED, FAILED_ATTEMPT, why_declined
from fracverify.search.rates import best_decay
from fracverify.search.trials import TrialLedger
from fracverify.search.usefulness import Curve, ranked

_LARGEST_NODE = 12
_FEWEST_NODES = 3
"""Two nodes are a drive and a response, which the norms take as they are."""


@np.errstate(all="ignore")
def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    outcome, subject = unknown(claim, ""), model.about(claim)
    nodes = None if model.form.controller else _smallest_nodes(subject)
    if nodes is None:
        return outcome
    least = _least_eigenvalue(nodes)
    try:
        for evidence in _candidates(subject, nodes, least, thorough):
            if (outcome := judge(model, claim, evidence)).verdict == "proved":
                break
    except FAILED_ATTEMPT as problem:
        given = f"the graph gives each node a feedback of {decimal_text(least, 4)}"
        return unknown(
            claim,
            f"{given}, and then {why_declined(problem)}",
            problem.miss if isinstance(problem, Rejected) else None,
        )
    return outcome


def _smallest_nodes(model: Model[Dynamics]) -> Nodes | None:
    for size in range(1, min(_LARGEST_NODE, model.form.size // _FEWEST_NODES) + 1):
        with contextlib.suppress(*DECLINED):
            return nodes_in(model, size)
    return None


def _least_eigenvalue(nodes: Nodes) -> Fraction:
    graph = felt_graph(nodes).floats
    values = np.linalg.eigvalsh((graph + graph.T) / 2)
    least = values[0] if leader_of(nodes) is not None else values[1]
    return decimal_below(Fraction(least - 1e-4 * abs(least) - 1e-8 * abs(values).max()), 5)


def _candidates(
    model: Model[Dynamics], nodes: Nodes, least: Fraction, thorough: bool
) -> Iterator[dict[str, Any]]:
    from fracverify.search.witnesses.quadratic import quadratic_norms

    field, found, failure = (
        node_field(model, nodes, least),
        [],
        Rejected("no quadratic norm of one node decays"),
    )
    field.needs_diagonal = nodes.inner != Matrix.identity(field.size)
    for proposal in quadratic_norms(field, thorough=thorough):
        try:
            witness = witness_of(field, Error.PAIR, Evidence(proposal.evidence), TrialLedger())
            choice = best_decay(witness.inequality, witness.timing, thorough=thorough)
        except Rejected as rejection:
            failure = Rejected(f"it is not shown that {rejection.reason}", rejection.miss)
            continue
        bound = choice.decay.envelope(choice.rate, gain=witness.most / witness.least)
        found.append(({"witness": proposal.evidence, "decay": choice.evidence}, bound))
    if not found:
        raise failure
    for evidence, _ in ranked(found, lambda each: Curve.of(each[1])):
        yield {"rule": "equal-nodes", "node": field.size, "lambda": least, **evidence}
