"""Synchronization under a mismatch and a nonlinear control, against a simulator of its own."""

import numpy as np
import pytest
import sympy
from hypothesis import strategies as st

import fracverify as fv
from fracverify.checker.error_system import error_system
from fracverify.checker.kernel import judge
from fracverify.expressions.printing import to_text
from fracverify.reports.error_systems import error_equations
from fracverify.search import bounded_drive
from tests.control import reference
from tests.shares import proving

A = np.array([[2, -0.1], [-5, 3]])
B = np.array([[-1.5, -0.1], [-0.2, -2.5]])
GAP = np.array([[0.05, 0], [0, -0.05]])
START = {"x": [0.4, 0.6], "y": [-1, 2]}


def pair(control, *, error="y - x", gap=0 * GAP, decay=1, gains=None, **keys):
    """`gains` maps each further state to its size, its law and its start."""
    gains = gains or {}
    return fv.System(
        **{
            "time": "continuous",
            "order": 0.9,
            "states": {"x": 2, "y": 2} | {name: size for name, (size, _, _) in gains.items()},
            "equations": [
                "D(x) = -x + A*tanh(x) + B*tanh(x(t - 1))",
                f"D(y) = -{decay}*y + (A + G)*tanh(y) + B*tanh(y(t - 1)) + u",
                *(f"D({name}) = {law}" for name, (_, law, _) in gains.items()),
            ],
            "error": error,
            "initial": START | {name: start for name, (_, _, start) in gains.items()},
            "parameters": {"A": A, "B": B, "G": gap},
            "define": {"e": error, "u": control},
        }
        | keys
    )


def outcome(model, claim="synchronizes"):
    result = fv.certify(model, claim, cross_check=False)
    assert fv.check(result.certificate()).verdict == result.verdict
    return result[claim]


def errors(gain, gap, *, relay=0.0, decay=1, order=0.9, until=12):
    def field(t, now, past):
        x, y = now[:2], now[2:]
        drive = -x + A @ np.tanh(x) + B @ np.tanh(past[:2])
        return [*drive, *(-decay * y + (A + gap) @ np.tanh(y) + B @ np.tanh(past[2:]) - gain * (y - x))]

    start = np.array([*START["x"], *START["y"]])
    times, states = reference.run(field, order, start, until, relay=relay, drives=2, lag=1, steps=2400)
    return times, np.linalg.norm(states[:, 2:] - states[:, :2], axis=1)


@pytest.mark.parametrize(
    ("control", "error", "verdict"),
    [
        ("-9*e", "y - x", "proved"),
        ("-9*e", "x - y", "refuted"),
        ("-9*e", "y + x", "proved"),
        ("-9*e", "y - 2*x", "refuted"),
        ("-9*e + 2*A*tanh(x) - A*tanh(2*x) + 2*B*tanh(x(t - 1)) - B*tanh(2*x(t - 1))", "y - 2*x", "proved"),
        ("-9*e - 40*sign(e)", "y - 2*x", "proved"),
        ("-9*e - sign(e).*abs(e).^0.5", "y - x", "proved"),
        ("-9*e + sign(e).*abs(e).^0.5", "y - x", "unknown"),
        ("-9*e - sign(e).*abs(e(t - 1))", "y - x", "proved"),
        ("-9*e - sign(e(t - 1))", "y - x", "unknown"),
        ("-9*e - sign(e + 0.1)", "y - x", "unknown"),
        ("-9*e - cos(t)*sign(e)", "y - x", "unknown"),
        ("-9*e - [0, 1; 1, 0]*sign(e)", "y - x", "unknown"),
    ],
)
def test_errors_and_controls(control, error, verdict):
    found = outcome(pair(control, error=error)).verdict
    assert found == verdict or "proved" not in (found, verdict)


def test_an_activation_that_is_not_odd_spoils_anti_synchronization():
    equations = ["D(x) = -x + sigmoid(x)", "D(y) = -y + sigmoid(y) - 5*(y + x)"]
    model = fv.System(time="continuous", order=0.9, states=["x", "y"], equations=equations, error="y + x")
    assert outcome(model).verdict == "refuted"


@pytest.mark.parametrize(("relay", "is_proved"), [(0.049999, False), (0.05, True)])
def test_a_relay_must_reach_the_mismatch(relay, is_proved):
    assert (outcome(pair(f"-12*e - {relay}*sign(e)", gap=GAP)).verdict == "proved") == is_proved


def test_the_radius_of_a_slight_mismatch_is_near_the_simulated_error():
    radius = float(outcome(pair("-12*e", gap=GAP), "quasi-synchronizes").envelope.radius)
    times, sizes = errors(12, GAP, order=0.9, until=30)
    assert radius / 5 < sizes[times > 20].max() < radius + 0.01


@proving(
    0.7,
    st.integers(8, 16),
    st.lists(st.integers(-3, 3), min_size=4, max_size=4),
    st.sampled_from([0, 0.1, 0.7]),
    st.sampled_from([1, 1, 1.1]),
    st.sampled_from([0.7, 0.9, 1]),
    examples=12,
)
def test_no_error_leaves_its_envelope(gain, tenths, relay, decay, order):
    gap = np.reshape(tenths, (2, 2)) / 10
    model = pair(f"-{gain}*e - {relay}*sign(e)", gap=gap, decay=decay, order=order)
    envelope = outcome(model, "quasi-synchronizes").envelope
    if envelope is None:
        return False
    times, sizes = errors(gain, gap, relay=relay, decay=decay, order=order, until=6)
    assert (sizes <= envelope(times, start=sizes[0]) * 1.02 + 2e-3).all()
    return True


def test_a_mismatch_in_the_decay_uses_the_box_of_the_drive():
    """|x_2| stays below 5 + 3 + 0.2 + 2.5, so the mismatch is at most 0.02 times 10.7."""
    assert outcome(pair("-12*e - 0.22*sign(e)", decay=1.02)).envelope.one_start_within is not None
    assert outcome(pair("-12*e - 0.21*sign(e)", decay=1.02)).verdict != "proved"


def test_a_box_that_the_drive_leaves_is_refused():
    model = pair("-12*e - 0.22*sign(e)", decay=1.02)
    evidence = outcome(model).evidence
    evidence["drive"]["level"] = "1/1000"
    assert "the box holds the least one" in judge(model, "synchronizes", evidence).statement


def scalar_pair(drive, response, **keys):
    equations = [f"D(x) = {drive}", f"D(y) = {response}", *keys.pop("further", [])]
    given = {"time": "continuous", "order": 0.9, "states": ["x", "y"], "error": "y - x"} | keys
    return fv.System(equations=equations, **given)


@pytest.mark.parametrize(
    ("time", "term", "is_proved"),
    [
        ("continuous", "x*(y - x)", True),
        ("continuous", "x*(y - x) - x^2*(y - x)^3", True),
        ("continuous", "-cos(x)*(y - x)^3", False),  # From x = pi a large error blows up.
        ("discrete", "x*(y - x)", False),  # The step is (2 - x) e = memory.
        ("discrete", "x(t - 1)*(y(t - 1) - x(t - 1))", True),
        ("discrete", "x*tanh(y - x)", True),
    ],
)
def test_the_error_must_last_until_the_drive_enters_its_box(time, term, is_proved):
    model = scalar_pair("-x + 0.5*tanh(x)", f"-y + 0.5*tanh(x) + {term}", time=time)
    assert (outcome(model).verdict == "proved") == is_proved


def test_cases_keep_the_start_of_a_gain():
    model = scalar_pair(
        "-x + a*tanh(x)",
        "-y + a*tanh(y) - d*(y - x)",
        further=["D(d) = (y - x)^2"],
        states=["x", "y", "d"],
        parameters={"a": "2 .. 5"},
        initial={"x": 1, "y": 2, "d": "a"},
    )
    found = outcome(model)
    assert found.evidence["rule"] == "cases" and "no lower than given" in found.statement
    assert found.figures["gains_from"]["d"] >= 4  # Below a - 1 the error grows at first.


def test_cases_keep_the_latest_settling_time():
    def model(a):
        return scalar_pair("0", "a - (a + 0.2)*sign(y - x)", parameters={"a": a}, initial={"x": 0, "y": -1})

    witness = {"rule": "settling", "witness": {"norm": "sum", "p": [1]}}
    halves = {"below": witness | {"time": 30}, "above": witness | {"time": 20}}
    found = judge(model("1 .. 1.2"), "settles", {"rule": "cases", "range": "a", "at": "11/10", **halves})
    assert found.figures["time"] == 30 and "exactly 0 from t = 30 on" in found.statement


def test_a_relay_needs_a_diagonal_matrix():
    smooth = outcome(pair("-9*e")).evidence
    assert "P" in smooth["witness"]
    found = judge(pair("-9*e - sign(e)"), "synchronizes", smooth | {"rule": "controlled"})
    assert "needs a diagonal P" in found.statement


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"time": "discrete"}, "unknown"),
        ({"impulses": {"every": 1, "jump": ["y = x + 0.5*(y - x)"], "memory": "keep"}}, "unknown"),
        ({"impulses": {"every": 1, "jump": ["y = x + 0.5*(y - x)"], "memory": "restart"}}, "proved"),
        ({"impulses": {"every": 1, "jump": ["y = 0.5*y"], "memory": "restart"}}, "unknown"),
    ],
)
def test_a_relay_with_steps_and_impulses(keys, verdict):
    assert outcome(pair("-40*e - sign(e)", **keys)).verdict == verdict


def switching(control):
    weights = "switch(abs({0}) <= 1, A, A + G)*tanh({0})"
    equations = [f"D(x) = -x + {weights.format('x')}", f"D(y) = -y + {weights.format('y')} + {control}"]
    keys = {"states": {"x": 2, "y": 2}, "error": "y - x", "parameters": {"A": A, "G": GAP}}
    return fv.System(time="continuous", order=0.9, equations=equations, **keys)


@pytest.mark.parametrize(("relay", "is_proved"), [(0.05, True), (0.049, False), (0, False)])
def test_switching_weights_are_a_mismatch(relay, is_proved):
    assert (outcome(switching(f"-9*(y - x) - {relay}*sign(y - x)")).verdict == "proved") == is_proved


@pytest.mark.parametrize(("drive", "verdict"), [("-x^3", "proved"), ("x^3", "unknown"), ("x^2", "unknown")])
def test_the_drive_must_exist_for_all_time(drive, verdict):
    equations = [f"D(x) = {drive}", f"D(y) = {drive} - (y - x)"]
    model = fv.System(time="continuous", order=1, states=["x", "y"], equations=equations, error="y - x")
    assert outcome(model).verdict == verdict


def test_active_control_of_a_field_that_only_turns_the_state():
    chen = ["35*(x2 - x1)", "-7*x1 + 28*x2 - x1*x3", "x1*x2 - 3*x3"]
    equations = [f"D(x{i}) = {entry}" for i, entry in enumerate(chen, 1)]
    equations += [f"D(y{i}) = {entry} - (y{i} - x{i})" for i, entry in enumerate(chen, 1)]
    states, error = [f"{letter}{i}" for letter in "xy" for i in "123"], [f"y{i} - x{i}" for i in "123"]
    model = fv.System(time="continuous", order=0.9, states=states, equations=equations, error=error)
    assert 0.99 < outcome(model).envelope.rate <= 1


def test_an_error_whose_entries_share_states():
    equations = ["D(a) = sin(a) + 2*(b - a)", "D(b) = sin(b) + 2*(a + c - 2*b)", "D(c) = sin(c) + 2*(b - c)"]
    keys = {"time": "continuous", "order": 0.9, "states": list("abc"), "equations": equations}
    assert outcome(fv.System(**keys, error=["a - b", "b - c"])).verdict == "proved"


@pytest.mark.parametrize(
    ("start", "law", "is_proved"), [(12, "e.^2", True), (1, "e.^2", False), (12, "e", False)]
)
def test_a_gain_that_starts_high_enough_and_never_falls(start, law, is_proved):
    found = outcome(pair("-d.*e", gains={"d": (2, law, start)}))
    assert (found.verdict == "proved") == is_proved == ("d1(0) >= 12" in found.statement)


@pytest.mark.parametrize(
    ("control", "gains", "keys", "is_proved"),
    [
        ("-d.*e", {"d": (2, "3*e.^2", 0)}, {}, True),
        ("-d*e", {"d": (1, "e'*e", 0)}, {}, True),
        ("-d.*e - r.*sign(e)", {"d": (2, "e.^2", 0), "r": (2, "abs(e)", 0)}, {"gap": GAP}, True),
        ("-d.*e", {"d": (2, "e.^2", 0)}, {"gap": GAP}, False),
        ("d.*e", {"d": (2, "e.^2", 0)}, {}, False),
        ("-d.*e", {"d": (2, "e.^2 + 1", 0)}, {}, False),
        ("-d.*e", {"d": (2, "[0, 1; 1, 0]*e.^2", 0)}, {}, False),
        ("-d.*e", {"d": (2, "e.^2 - d", 0)}, {}, False),
        ("-d*[1, 0; 0, 0]*e", {"d": (1, "[1, 0]*e.^2", 0)}, {}, False),
        ("-d.*e(t - 1)", {"d": (2, "e.^2", 0)}, {}, False),
        ("-d(t - 1).*e", {"d": (2, "e.^2", 0)}, {}, False),
        ("-d.*e + d", {"d": (2, "e.^2", 0)}, {}, False),
        ("-d.*e + e.^3", {"d": (2, "e.^2", 0)}, {}, False),
        ("-d.*e + e(t - 1 - sin(t))", {"d": (2, "e.^2", 0)}, {}, False),
        ("-d.*e", {"d": (2, "e.^2", 0)}, {"order": [0.9] * 4 + [0.5] * 2}, False),
    ],
)
def test_adaptive_gains_synchronize_on_average(control, gains, keys, is_proved):
    found = outcome(pair(control, gains=gains, **keys), "synchronizes-on-average")
    assert (found.verdict == "proved") == is_proved == ("Barbalat" in found.statement)


def lorenz(gain, extra="0"):
    rows = ["10*({0}2 - {0}1)", "28*{0}1 - {0}2 - {0}1*{0}3", "{0}1*{0}2 - 8/3*{0}3"]
    equations = [f"D(x{i}) = {row.format('x')}" for i, row in enumerate(rows, 1)]
    equations += [
        f"D(y{i}) = {row.format('y')} - {gain}*(y{i} - x{i}) + {extra}" for i, row in enumerate(rows, 1)
    ]
    states, error = [f"{letter}{i}" for letter in "xy" for i in "123"], [f"y{i} - x{i}" for i in "123"]
    return fv.System(time="continuous", order=0.99, states=states, equations=equations, error=error)


def test_a_polynomial_drive_uses_its_own_bound():
    found = outcome(lorenz(150))
    assert found.verdict == "proved" and found.evidence["rule"] == "bounded-drive"
    # The equilibrium 0 of the drive has the eigenvalue 11.8.
    assert judge(lorenz(11), "synchronizes", found.evidence).verdict == "unknown"
    escaping = lorenz(150, "(x1^2 - 10^9)*(y1 - x1)^3")
    assert "first powers" in judge(escaping, "synchronizes", found.evidence).statement


def test_an_error_that_rests_near_0_does_not_vanish():
    drive = "-x + 0.1*x^2 - x^3"
    model = scalar_pair(drive, f"{drive} - (1 - 0.1*x)*(y - x)")
    evidence = bounded_drive.prove(model, "synchronizes", thorough=False).evidence
    evidence["error"]["within"] = "0.01"
    pushed = scalar_pair(drive, f"{drive} - (1 - 0.1*x)*(y - x) + 0.0001")
    assert "exactly 0" in judge(pushed, "synchronizes", evidence).statement


def test_the_error_system_is_the_one_that_sympy_derives():
    model = lorenz(5, "tanh(y2) - sign(y1 - x1)")
    x, e = sympy.symbols("x1:4"), sympy.symbols("e1:4")
    shifted = {sympy.Symbol(f"y{i + 1}"): x[i] + e[i] for i in range(3)}
    rows = [sympy.sympify(equation.partition("=")[2]).subs(shifted) for equation in model.equations]
    for i, row in enumerate(error_equations(error_system(model)).values()):
        assert sympy.expand(sympy.sympify(to_text(row)) - rows[3 + i] + rows[i]) == 0
    assert "Error system" in str(fv.certify(pair("-9*e"), cross_check=False))
