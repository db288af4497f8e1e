"""Equal nodes on a graph. A linear node with the rate a synchronizes exactly if c lambda > a."""

import math

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.control import reference
from tests.control.test_synchronization import outcome


def ring(count):
    return 2 * np.eye(count, dtype=int) - sum(np.roll(np.eye(count, dtype=int), step, 1) for step in (1, -1))


def coupled(graph, c, *, weights=((2,),), inner=None, error=None, extra=""):
    count, size = len(graph), len(weights)
    return fv.System(
        time="continuous",
        order=0.8,
        states={"x": count * size},
        equations=[f"D(x) = -x + kron(eye(N), W)*tanh(x) - {c}*kron(L, G)*x{extra}"],
        error=error or f"kron([-ones(N - 1, 1), eye(N - 1)], eye({size}))*x",
        parameters={
            "N": count,
            "L": graph,
            "W": weights,
            "G": np.eye(size, dtype=int) if inner is None else inner,
        },
    )


@pytest.mark.parametrize(("share", "is_proved"), [(1.01, True), (0.99, False)])
def test_a_ring_needs_its_second_eigenvalue(share, is_proved):
    c = round(share / (2 - 2 * math.cos(2 * math.pi / 30)), 4)
    assert (outcome(coupled(ring(30), c)).verdict == "proved") == is_proved


@pytest.mark.parametrize(("share", "is_proved"), [(1.01, True), (0.99, False)])
def test_a_pinned_path_needs_its_least_eigenvalue(share, is_proved):
    """The path of n nodes that is held at one end has 2 - 2 cos(pi/(2 n + 1))."""
    graph = ring(13)
    graph[0], graph[-1, 0], graph[-1, -1] = 0, 0, 1
    c = round(share / (2 - 2 * math.cos(math.pi / 25)), 4)
    assert (outcome(coupled(graph, c)).verdict == "proved") == is_proved


def test_the_envelope_holds_along_a_run():
    weights, start = np.array([[2, -0.1], [-1, 1.5]]), np.random.default_rng(0).normal(size=10)
    found = outcome(coupled(ring(5), 2, weights=weights))
    assert found.evidence["rule"] == "equal-nodes"

    def field(t, now, past):
        return -now + np.kron(np.eye(5), weights) @ np.tanh(now) - 2 * np.kron(ring(5), np.eye(2)) @ now

    times, states = reference.run(field, 0.8, start, 5)
    sizes = np.linalg.norm(states[:, 2:] - np.tile(states[:, :2], 4), axis=1)
    assert (sizes <= found.envelope(times, start=sizes[0])).all()


DIRECTED = np.array([[1, -1, 0, 0], [-3, 4, -1, 0], [0, -3, 4, -1], [0, 0, -3, 3]])
APART = np.kron(np.eye(2, dtype=int), [[1, -1], [-1, 1]])


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"graph": APART}, "eigenvalues are at least"),
        ({"graph": DIRECTED}, "column"),
        ({"extra": " + [0; 0; 0; 1]"}, "nodes differ"),
        ({"extra": " + diag([0; 0; 0; 1])*x"}, "one graph"),
        ({"extra": " + diag([0; 0; 0; 1])*tanh(x)"}, "weights differ"),
        ({"error": "[1, 1, 0, 0]*x"}, "where the nodes agree"),
    ],
)
def test_each_hypothesis_is_tested(changed, reason):
    evidence = outcome(coupled(ring(4), 3)).evidence
    assert (
        reason in judge(coupled(**{"graph": ring(4), "c": 3} | changed), "synchronizes", evidence).statement
    )


def test_an_inner_coupling_that_repels_is_refused():
    """The second neuron bears the feedback -lambda of the least eigenvalue, and not that of the largest."""
    weights = np.zeros((2, 2), dtype=int)
    assert (
        outcome(coupled(ring(8), 0.5, weights=weights + np.eye(2) / 10, inner=np.diag([1, -1]))).verdict
        != "proved"
    )
