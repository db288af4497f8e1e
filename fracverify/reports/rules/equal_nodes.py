"""A proof for equal nodes on a graph, from one node under feedback."""

from typing import Any

import numpy as np

from fracverify.checker.entries import enclose_matrix
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.network.quadratic import read_p
from fracverify.checker.rules.equal_nodes import felt_graph, leader_of, node_field, nodes_in
from fracverify.checker.sentences import proved_text
from fracverify.exact.matrices import Bounds
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports import decays, norms
from fracverify.reports.document import Text
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed, equality
from fracverify.reports.rules.network import lasts
from fracverify.reports.values import LARGEST_SHOWN


def statement(model: Model[Any], outcome: Outcome) -> Text:
    return proved_text(model.about(outcome.claim).form, outcome.claim)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    nodes, least = nodes_in(model, evidence.whole("node", 1, model.form.size)), evidence.number("lambda")
    field, leader, graph = node_field(model, nodes, least), leader_of(nodes), felt_graph(nodes)
    proof.say(
        "Take the states in their order, $#$ at a time. That gives $N = #$ equal nodes, coupled as in Lemma "
        "@@equal-nodes. "
        + (
            "Each column of $G$ sums to 0, and"
            if leader is None
            else f"Node {leader + 1}, the leader, hears no other. Without its row and column, $G$ is"
        ),
        field.size,
        nodes.count,
    )
    name = "G" if leader is None else "H"
    proof.show(math(f"{name} = #", graph), math(r"\Gamma = #", nodes.inner), equality(math(r"\xi"), least))
    proof.say(
        r"In exact arithmetic, $H + H^\top \ge 2 \xi I$"
        + (
            ". The largest $\\xi$ for which that holds is about $#$."
            if nodes.count <= LARGEST_SHOWN + 1
            else "."
        )
        + r" Now take one node under the feedback $-\xi \Gamma$.",
        _least_eigenvalue(enclose_matrix(graph, {}), leader is None)
        if nodes.count <= LARGEST_SHOWN + 1
        else 0,
    )
    norms.error_system(proof, field, "the difference of two copies of it", forced=False)
    witness = norms.inequality(proof, field, Error.PAIR, evidence.part("witness"))
    pull = read_p(evidence.part("witness"), field.size).lo @ nodes.inner.numbers
    proof.say(
        r"That estimate is @@equal-nodes:b. Moreover $P \Gamma + \Gamma^\top P \ge 0$, and "
        + (r"$P \Gamma$" if np.array_equal(pull, pull.T) else "$H$")
        + " is symmetric"
        + (", where" if (is_other := nodes.inner != nodes.inner.identity(field.size)) else ".")
    )
    proof.show(*[enclosed(r"P \Gamma =", Bounds(pull, pull))] * is_other)
    proof.say(
        "From here on let $V$ be the root of the sum of the squares of this norm, over the differences "
        + ("of all pairs of nodes" if leader is None else "from the leader")
        + ". By Lemma @@equal-nodes, it obeys @scalar too."
    )
    decays.bound(proof, witness.inequality, witness.timing, evidence.part("decay"))
    if outcome.envelope is None:
        proof.say("The error is a linear function of those differences, so it tends to 0.")
    else:
        root = r"\sqrt{N} " * (leader is None)
        proof.say("The error $e$ of the statement lists each node's difference from one of them. So")
        ends = (equality(math(name), end) for name, end in (("k_1", witness.least), ("k_2", witness.most)))
        proof.show(rf"k_1 \|e\| \le V \le {root}k_2 \|e\|", *ends)
        proof.say(
            r"where $k_1^2 I \le P \le k_2^2 I$. This gives the bound in the statement, whose gain is "
            f"${root}k_2/k_1$, rounded up."
        )
    lasts(proof, model, stated=False)
    proof.printed.update([("lambda", least), *outcome.conditions])


def _least_eigenvalue(graph: Bounds, across: bool) -> float:
    """With `across`, on the vectors whose entries sum to 0."""
    matrix = graph.floats[0]
    basis = np.linalg.svd(np.ones((1, len(matrix))))[2][1:] if across else np.eye(len(matrix))
    return float(np.linalg.eigvalsh(basis @ (matrix + matrix.T) @ basis.T)[0] / 2)
