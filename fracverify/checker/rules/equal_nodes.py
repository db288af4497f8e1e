"""Equal nodes on a graph synchronize if one node does under the feedback that the graph's spectrum gives.

For D x_i = f(x_i) - sum_j G_ij Gamma x_j, let lambda bound from below the eigenvalues of G's symmetric part:
without the leader if one node hears no other, and otherwise across the nodes' differences. If P Gamma is
positive semidefinite, and sqrt(e' P e) decays for one node under the feedback -lambda Gamma e, then so does
the sum over all nodes. This is the test of Wu and Chua (1995); the proof is in docs/rules/control.md.
"""

import dataclasses
from fractions import Fraction

import numpy as np

from fracverify.checker import features
from fracverify.checker.control.nodes import Nodes, nodes_of
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.entries import enclose_matrix
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.arithmetic import holds
from fracverify.checker.network.field import Field
from fracverify.checker.network.quadratic import read_p
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules.controlled import PROOF
from fracverify.checker.rules.network import witness_of
from fracverify.checker.sentences import lower_bound_text, proved_text
from fracverify.exact.matrices import rationals
from fracverify.exact.numbers import round_up, sqrt_up
from fracverify.expressions.tree import is_zero
from fracverify.models.claims import Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    nodes = nodes_in(model, evidence.whole("node", 1, model.form.size))
    least, part = evidence.number("lambda"), evidence.part("witness")
    part.text("norm", ("quadratic",))
    field = node_field(model, nodes, least)
    witness = witness_of(field, Error.PAIR, part, ledger)
    rate, decay = decay_of(witness.inequality, witness.timing, evidence.part("decay"), ledger, slow=True)
    pull = read_p(part, field.size).lo @ nodes.inner.numbers
    ledger.require_semidefinite(
        "the coupling draws nodes together", "0 <= P*Gamma + Gamma_T*P", lambda: pull + pull.T
    )
    demand(
        np.array_equal(pull, pull.T) or _is_symmetric(felt_graph(nodes)),
        "a directed graph needs P Gamma symmetric",
    )
    _require_spectrum(nodes, least, ledger)
    spread = _spread(model.form, nodes)
    gain = round_up(decay.gain * witness.most / witness.least * sqrt_up(Fraction(spread or 1)))
    text = (
        f" Each of the {nodes.count} nodes gets from the graph at least {lower_bound_text(least)}"
        " times the inner coupling as feedback."
    )
    return Finding(
        "proved", proved_text(model.form, claim) + text, decay.envelope(rate, gain=gain) if spread else None
    )


def nodes_in(model: Model[Dynamics], size: int) -> Nodes:
    return model.derived((nodes_of, size), lambda: nodes_of(model.form, size))


def node_field(model: Model[Dynamics], nodes: Nodes, least: Fraction) -> Field:
    return Field(model, dataclasses.replace(nodes.node, linear=nodes.node.linear - nodes.inner * least))


def leader_of(nodes: Nodes) -> int | None:
    """A node that hears no other."""
    return min(set(range(nodes.count)).difference(nodes.graph.nonzero_rows()), default=None)


def felt_graph(nodes: Nodes) -> Matrix:
    others = (
        [i for i in range(nodes.count) if i != leader] if (leader := leader_of(nodes)) is not None else None
    )
    return nodes.graph.take(others, others)


def _is_symmetric(matrix: Matrix) -> bool:
    return matrix == matrix.transposed


def _require_spectrum(nodes: Nodes, least: Fraction, ledger: Ledger) -> None:
    graph = felt_graph(nodes)
    count, symmetric = graph.shape[0], (graph + graph.transposed) * Fraction(1, 2)
    ledger.constants["lambda"] = least
    if leader_of(nodes) is None:
        sums = graph.transposed.row_sums(range(count))
        demand(
            all(is_zero(entry) for entry in sums), "with no leader, each column of the graph must sum to 0"
        )
        # Agreement is an eigenvector, and this lifts its eigenvalue out of the way.
        ones = Matrix.of(rationals([1]).repeat(count)[:, None], {})
        symmetric += ones @ ones.transposed * round_up(2 * abs(least) / count)
    shift = rationals([least]).repeat(count)
    ledger.require_matrix(
        "the graph's eigenvalues are at least lambda",
        "lambda*I <= (G + G_T)/2",
        lambda: holds(enclose_matrix(symmetric, {}), lambda on, matrix: on.plus_diagonal(matrix, -shift)),
    )


def _spread(form: Dynamics, nodes: Nodes) -> int | None:
    """The ratio of the largest to the least of V^2/|e|^2, if the error is each node less one and the same."""
    size, error = nodes.node.size, form.error
    if error is None or error.formulas:
        raise Rejected("the error must be given in numbers")
    agreement = Matrix.of(rationals([1]).repeat(nodes.count)[:, None], {}).kron(Matrix.identity(size))
    demand((error @ agreement).is_zero, "the error is not 0 where the nodes agree")
    leader = leader_of(nodes)
    for hub in dict.fromkeys([0, nodes.count - 1] if leader is None else [leader]):
        one = Matrix.identity(nodes.count)
        star = (one - one.take(rows=[hub] * nodes.count)).take(
            rows=[i for i in range(nodes.count) if i != hub]
        )
        if error in (star.kron(Matrix.identity(size)), -star.kron(Matrix.identity(size))):
            return nodes.count if leader is None else 1
    return None


RULE = Rule(
    Basis("equal nodes", 1, PROOF),
    Dynamics,
    frozenset({"synchronizes"}),
    features.CLOCK - {"time=discrete"}
    | features.AFFINE
    | features.DELAYS
    | features.CLASSES
    | {"terms", "terms.weights", "terms.activation", "error"},
    apply,
)
