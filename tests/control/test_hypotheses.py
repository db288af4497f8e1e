"""Models on which one hypothesis of a rule fails, and the conclusion with it."""

import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.control.test_graphs import coupled, ring
from tests.control.test_synchronization import outcome


def system(states, field, **keys):
    return fv.System(**{"time": "continuous", "order": 0.5} | keys, states=list(states), field=field)


@pytest.mark.parametrize(
    ("claim", "control", "gains"),
    [("settles", "sign(y - x)", []), ("synchronizes-on-average", "d*(y - x)", ["(y - x)^2"])],
)
def test_a_drive_that_escapes_in_a_finite_time_is_not_followed(claim, control, gains):
    lasting, escaping = (
        system("xyd"[: 2 + len(gains)], [drive, f"{drive} - {control}", *gains], error="y - x", initial=1)
        for drive in ("1 - x", "1 + x^2")
    )
    evidence = outcome(lasting, claim).evidence
    assert [judge(model, claim, evidence).verdict for model in (lasting, escaping)] == ["proved", "unknown"]


def test_evidence_for_a_small_disturbance_does_not_serve_for_one_above_the_relay():
    small, large = (system("xy", ["-x", f"-y + {push} - sign(y - x)"], error="y - x") for push in (0.5, 2))
    evidence = outcome(small).evidence
    verdicts = [judge(model, "synchronizes", evidence).verdict for model in (small, large)]
    assert verdicts == ["proved", "unknown"]


def test_an_exponential_rate_needs_a_proof_of_stability():
    evidence = {"rule": "exponential", "stable": {"rule": "spectrum"}}
    assert judge(system("x", ["x^3"], order=1), "exponentially-stable", evidence).verdict == "unknown"


def test_a_long_memory_does_not_keep_a_state_of_order_one_from_settling():
    """x rests at 0, and y = (1 - t/2)^2 reaches 0 at t = 2."""
    field = ["-x", "-sign(y)*abs(y)^0.5"]
    slow, mixed = (system("xy", field, order=order, initial=[0, 1]) for order in (0.5, [0.5, 1]))
    evidence = outcome(slow, "settles").evidence
    assert [judge(model, "settles", evidence).verdict for model in (slow, mixed)] == ["refuted", "unknown"]


def test_a_coupling_that_repels_is_not_judged_at_the_least_eigenvalue():
    """The ring's eigenvalues are 1.38 and 3.62, so the second neuron has the rates -0.17 and 1.17."""
    model = coupled(ring(5), 2, weights=[[2, 0], [0, 0]], inner=[[1, 0], [0, -0.3]])
    assert outcome(model).verdict != "proved"
