"""A proof for equal nodes on a graph, from one node under feedback."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.equal_nodes import felt_graph, leader_of, node_field, nodes_in
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports import decays, norms
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, equality


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    nodes, least = nodes_in(model, evidence.whole("node", 1, model.form.size)), evidence.number("lambda")
    field, has_leader = node_field(model, nodes, least), leader_of(nodes) is not None
    proof.say(
        r"The nodes are equal, and node $i$ receives $-\sum_j G_{ij} \Gamma x_j$, where each row of $G$ "
        "sums to 0. "
        + (
            "One node, the leader, hears no other. Without its row and column,"
            if has_leader
            else "So does each column, and"
        )
    )
    proof.show(
        math("G = #", felt_graph(nodes)), math(r"\Gamma = #", nodes.inner), equality(math(r"\nu"), least)
    )
    proof.say(r"First take one node under the feedback $-\nu \Gamma$.")
    norms.error_system(proof, field, "the difference of two copies of it", forced=False)
    witness = norms.inequality(proof, field, Error.PAIR, evidence.part("witness"))
    proof.say(
        f"Now let $V^2$ sum the squares of this norm over the differences "
        f"{'from the leader' if has_leader else 'of all pairs of nodes'}. "
        "The coupling adds to its derivative what the feedback would, less a positive multiple of the "
        r"form of $(G - \nu I) \otimes P \Gamma$. The checker decides that $G$ or $P \Gamma$ is "
        r"symmetric, and that the symmetric parts of $P \Gamma$ and $G - \nu I$ are semidefinite"
        + ", the second on vectors whose entries sum to 0" * (not has_leader)
        + ". So that form is not negative, and this $V$ obeys @scalar too."
    )
    decays.bound(proof, witness.inequality, witness.timing, evidence.part("decay"))
    norms.equivalence(proof, witness)
    proof.say(
        "This holds for each difference, and the error is 0 where the nodes agree, so it tends to 0."
        + f" The gain in the statement is $C "
        f"k_2/k_1${'' if has_leader else ' times the root of the number of nodes'}, rounded up."
        * (outcome.envelope is not None)
    )
    proof.printed.update([("lambda", least), *outcome.conditions])
