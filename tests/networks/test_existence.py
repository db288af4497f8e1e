"""No claim is proved of solutions that do not exist."""

import pytest

import fracverify as fv


def outcome(model):
    return next(iter(fv.certify(model, cross_check=False).values()))


def driven(**keys):
    return fv.Hopfield(**{"time": "discrete", "order": 0.5, "controller": {"feedback": 9}} | keys)


@pytest.mark.parametrize(
    ("entry", "verdict"), [(1, "unknown"), ("0.9 .. 1.1", "unknown"), (1.001, "proved"), (0.999, "proved")]
)
def test_the_step_of_a_linear_drive_must_be_regular(entry, verdict):
    model = fv.Linear(time="discrete", order=0.5, matrix=[[entry]], controller={"feedback": 2})
    assert outcome(model).verdict == verdict


@pytest.mark.parametrize(("weight", "verdict"), [(1.9, "proved"), (2, "unknown"), (3, "unknown")])
def test_an_unbounded_activation_must_not_fold_the_step(weight, verdict):
    """2 x - weight relu(x) takes no positive value from weight = 2 on."""
    assert outcome(driven(decay=1, weights=[[weight]], activation="relu")).verdict == verdict


def test_a_bounded_activation_of_any_size_leaves_the_step_a_solution():
    assert "from every start" in outcome(driven(decay=1, weights=[[5]], activation="tanh")).statement


def test_a_rotation_does_not_fold_the_step():
    model = driven(decay=0, weights=[[0, 4], [-4, 0]], activation="relu")
    assert "from every start" in outcome(model).statement


def test_a_drive_that_lasts_only_from_small_starts_is_said_to():
    """The step is -weight tanh(x) = memory. The linearisation 1 + weight is unstable up to sqrt(2)."""
    stable, unstable = (driven(decay=-1, weights=[[weight]], activation="tanh") for weight in (1, 0.3))
    assert "from other starts its implicit step may have none" in outcome(stable).statement
    assert outcome(unstable).verdict == "unknown"


@pytest.mark.parametrize(("field", "verdict"), [("-x - sign(x)", "unknown"), ("-x - sign(x)*x^2", "proved")])
def test_a_step_that_jumps_may_have_no_solution(field, verdict):
    """2 x + sign(x) never equals 1/2."""
    assert outcome(fv.System(time="discrete", order=0.5, states=["x"], field=[field])).verdict == verdict


def test_a_continuous_field_that_jumps_is_read_in_the_sense_of_filippov():
    model = fv.System(time="continuous", order=0.5, states=["x"], field=["-x - sign(x)"])
    assert "Filippov" in outcome(model).statement


def test_a_coefficient_that_cancels_from_the_error_must_still_be_real():
    keys = {"matrix": [[-1]], "input": "1/(1 - t)", "controller": {"feedback": 1}}
    assert outcome(fv.Linear(time="continuous", order=0.5, **keys)).verdict == "unknown"


def test_the_drive_restarts_with_the_response():
    """Stable at order 1/2 with its memory. Restarted often, it turns like x' = A x, and grows."""
    keys = {"time": "continuous", "order": 0.5, "matrix": [[0.5, 1], [-1, 0.5]], "claims": ["stable"]}
    impulses = {"every": 0.001, "gain": 0.5, "memory": "restart"}
    assert outcome(fv.Linear(**keys)).verdict == "proved"
    assert outcome(fv.Linear(**keys, impulses=impulses, controller={"impulses": True})).verdict != "proved"


def test_a_jump_that_cancels_from_the_error_must_still_be_real():
    impulses = {"every": 1, "gain": 1, "add": "1/(k - 2)", "memory": "restart"}
    keys = {"states": ["x", "y"], "field": ["-x", "-y"], "error": "y - x", "impulses": impulses}
    assert outcome(fv.System(time="continuous", order=0.5, **keys)).verdict == "unknown"


@pytest.mark.parametrize(
    ("order", "power", "verdict"),
    [(0.9, 3, "proved"), (0.5, 1, "proved"), (0.49, 1, "unknown"), (0.8, 3, "unknown")],
)
def test_a_drive_of_several_orders_that_turns_must_be_quadratic(order, power, verdict):
    field = [f"z^{power + 1}", f"x - y + z^{power + 1}", f"-x*z^{power}"]
    keys = {"states": ["x", "y", "z"], "order": [0.9, 0.9, order], "field": field, "error": "y - x"}
    assert outcome(fv.System(time="continuous", **keys)).verdict == verdict
