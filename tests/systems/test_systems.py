import numpy as np
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

import fracverify as fv
from fracverify.errors import InputError
from fracverify.expressions.numeric import evaluate
from fracverify.models.kinds.system import System
from fracverify.search.lyapunov import constants
from fracverify.search.lyapunov.strategy import explanation, prove

LORENZ = ("10*(y - x)", "r*x - y - x*z", "x*y - 8/3*z")


def system(*field, **keys):
    return System(
        **{
            "time": "continuous",
            "order": 0.8,
            "states": list("xyz")[: len(field)],
            "field": list(field),
            **keys,
        }
    )


def decide(model, claim="stable"):
    return fv.certify(model, claim, cross_check=False)[claim]


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (system("-x + 10*y", "-y"), "stable"),
        (system(*LORENZ, parameters={"r": 0.9}), "stable"),
        (system(*LORENZ, parameters={"r": 28}), "bounded"),
        (system("-x + 2*y - x^3", "-2*x - y + tanh(y)/2", time="discrete"), "contracting"),
        (system("-x - x^3 + y", "-y - y^3 - x + z/2", "-z - z^5"), "contracting"),
        (system("-x + 5*y*sin(z)", "-y - 5*x*sin(z)", "-z"), "stable"),
        (system("-x + 9*sin(t)*y", "-9*sin(t)*x - (2 + cos(t))*y"), "stable"),
        (system("1 - x - x^3 + tanh(y)/2", "-y + 0.3*sin(x)"), "stable"),
        (system("a - x", parameters={"a": "1 .. 2"}), "stable"),
        (system("-2*x + tanh(y(t - 1))", "x(t - 1)/2 - 2*y - y^3"), "stable"),
        (system("0.2*x - x^3", impulses={"every": 0.5, "gain": 0.3, "memory": "restart"}), "stable"),
        (system("x - x^3 - y + sin(t)", "0.1*(x - y)"), "bounded"),
        (system("-2*x + y", "x - 2*y", lyapunov="abs(x) + abs(y)"), "stable"),
        (system("-x + y", "-x - y", "-z", lyapunov="sqrt(x^2 + x*y/2 + y^2 + z^2)"), "stable"),
        (system("1 - x", "2 - y", lyapunov="(x - 1)^2 + (y - 2)^2"), "stable"),
        (system("-x", lyapunov="1 + x^2"), "stable"),
    ],
)
def test_proved_for_every_start_with_a_norm_envelope(model, claim):
    envelope = decide(model, claim).envelope
    assert envelope.power == 1 and envelope.starts_within is None


def test_the_rate_of_a_scalar_equation_is_exact():
    assert float(decide(system("-2*x + tanh(x)/2 - x^3")).envelope.rate) == 1.5


def test_a_function_with_unequal_powers_bounds_only_itself():
    outcome = decide(system("-x + y", "-x^3 - y", lyapunov="x^4 + 2*y^2"))
    assert (outcome.verdict, outcome.envelope) == ("proved", None)
    assert "V(t) <= V(0) E(t), at the rate 2" in outcome.statement


def test_a_failed_candidate_comes_back_with_its_point():
    outcome = decide(system("-x + 10*y", "-y", lyapunov="x^2 + y^2"))
    x, y = outcome.figures["fails_at"].values()
    assert outcome.verdict == "unknown" and -x * x + 10 * x * y - y * y >= 0 and (x, y) != (0, 0)


def test_a_ring_of_many_states():
    field = [f"-x{i} - x{i}^3 + x{(i + 1) % 14}/2" for i in range(14)]
    assert 0.49 < decide(system(*field, states=[f"x{i}" for i in range(14)])).envelope.rate <= 0.5


def test_an_affine_field_with_no_lyapunov_function():
    assert decide(system("x/10 + y", "y/10 - x")).verdict == "proved"
    assert decide(system("x/10 + y", "y/10 - x", order=0.95)).verdict == "refuted"


def test_a_local_result_is_another_claim():
    model = system("-x + x^3")
    assert "try the claim `locally-stable`" in prove_and_explain(model).statement
    assert prove(model, "locally-stable", thorough=True).envelope.starts_within > 0


def prove_and_explain(model):
    assert prove(model, "stable", thorough=True).verdict == "unknown"
    return explanation(model, "stable")


@pytest.mark.parametrize("region", ["abs(x) <= 0.5", "-0.5 .. 0.5", [-0.5, 0.5], [[-0.5, 3]], ["0 +- 1/2"]])
def test_the_largest_sublevel_set_in_the_region(region):
    assert 0.499 < decide(system("-x + x^3", region=region), "locally-stable").envelope.starts_within <= 0.5


@pytest.mark.parametrize("keys", [{}, {"lyapunov": "x^2"}])
def test_a_region_that_is_too_large(keys):
    model = system("-x + x^3", region=[-2, 2], **keys)
    assert 0.9 < decide(model, "locally-stable").envelope.starts_within < 1
    assert decide(model).verdict != "proved"


def test_a_local_equilibrium_away_from_the_origin():
    outcome = decide(
        system("x*(3 - 2*x - y)", "y*(3 - x - 2*y)", region=["0.5 .. 1.5"] * 2), "locally-stable"
    )
    assert outcome.figures["rest_point"] == [1, 1] and outcome.envelope.starts_within > 0.49


def test_a_range_is_not_proved_where_one_of_its_values_is_refuted():
    model = system("a + x - x^3", parameters={"a": "-0.01 .. 0.01"}, region=[-2, 2])
    assert decide(model).verdict == decide(model.at()).verdict == "refuted"


def test_a_lag_that_keeps_reading_the_start_is_not_blamed_on_the_candidate():
    assert prove_and_explain(system("-2*x + x(t - t*abs(sin(t)))")).statement.startswith("the lag")


def test_an_equilibrium_on_the_edge_of_the_region():
    model = system("1 - x*y/5 - x/2", "x*y/5 - 0.7*y", region="x >= 0 and y >= 0")
    assert prove(model, "locally-stable", thorough=True).verdict == "unknown"
    assert "widen the `region`" in explanation(model, "locally-stable").statement


def test_states_keep_apart_from_the_names_of_impulses():
    restart = {"gain": 0.5, "memory": "restart"}
    assert decide(system("-k", states=["k"], impulses={**restart, "every": 1})).verdict == "proved"
    with pytest.raises(InputError, match="number of the impulse"):
        system("-k", states=["k"], impulses={**restart, "every": 1, "gain": "1/k"})
    model = system("-u", "-norm", states=["u", "norm"], impulses={**restart, "surface": "k + norm(x)"})
    assert model.form.impulses.state_names == ["norm"]


def test_a_discrete_step_with_a_far_solution_is_not_proved():
    outcome = decide(system("-x + x^2", region=[-0.1, 0.1], time="discrete"))
    assert outcome.verdict == "unknown" and "implicit step" in outcome.statement


def test_a_narrow_steep_spot_far_away_is_seen():
    assert decide(system("-x + 0.1*tanh(1000*(x - 1e6))"), "contracting").verdict == "unknown"


def test_the_solver_limit_gives_unknown(monkeypatch):
    monkeypatch.setattr(constants, "_EFFORT", 1)
    outcome = decide(system("-x + x^2 - x^3", lyapunov="x^2"), "contracting")
    assert outcome.verdict == "unknown" and "limit" in outcome.statement


@pytest.mark.parametrize(
    "region", [["-1 .. 1"], [[1, -1], [0, 1]], [[0, 1, 2], [0, 1]], ["0 .. 1", "y < 1"], "x"]
)
def test_a_bad_region_is_refused(region):
    with pytest.raises(InputError, match="region"):
        system("-x", "-y", region=region)


def test_the_starter_certifies_and_checks(cli, write, tmp_path):
    path = write(cli("new", "system").out)
    assert cli("certify", path, "--no-cross-check", "--out", tmp_path / "c.json").status == 0
    assert cli("check", tmp_path / "c.json").status == 0


def trajectory(field, start, order, steps):
    """The implicit Caputo nabla recurrence, with a lag of 2, by damped iteration."""
    tails = np.cumprod([1, *((k - order) / k for k in range(1, steps + 1))])
    states = [np.array(start, dtype=float)]
    for k in range(1, steps + 1):
        memory = tails[k - 1] * states[0] + sum(
            (tails[j - 1] - tails[j]) * states[k - j] for j in range(1, k)
        )
        state = memory
        for _ in range(400):
            residual = memory + field(k, state, states[max(k - 2, 0)]) - state
            if abs(residual).max() < 1e-9:
                break
            state = state + 0.15 * residual
        assume(abs(residual).max() < 1e-8)
        states.append(state)
    return np.array(states)


COEFFICIENT = st.integers(-8, 8).map(lambda n: n / 10)
TERM = st.sampled_from(
    ["x", "y", "tanh(x)", "sin(y)", "x*cos(y)", "y*sin(t)", "x(t - 2)", "tanh(x - y)", "cos(t)"]
)
ROW = st.lists(st.tuples(COEFFICIENT, TERM), max_size=2).map(
    lambda row: "".join(f" + ({c})*{u}" for c, u in row)
)


@settings(max_examples=20)
@given(ROW, ROW, st.sampled_from([0.3, 0.9, 1]), st.sampled_from([(1, 0), (-2, 1), (0.01, 0.02)]))
def test_no_envelope_is_crossed(first, second, order, start):
    model = system("-x" + first, "-y" + second, time="discrete", order=order)
    envelope = prove(model, "bounded" if "cos(t)" in first + second else "stable", thorough=True).envelope
    assume(envelope)

    def field(k, now, past):
        values = {"t": k, "x": now[0], "y": now[1], "x(t - 2)": past[0]}
        return np.array([evaluate(entry, values) for entry in model.form.field])

    decay = trajectory(lambda _, now, past: -float(envelope.rate) * now, [1], order, 12)[:, 0]
    bound = float(envelope.gain) * np.hypot(*start) * abs(decay) ** float(envelope.power) + float(
        envelope.radius
    )
    assert (np.linalg.norm(trajectory(field, start, order, 12), axis=1) <= bound + 1e-7).all()


SCALAR = st.sampled_from(["x", "abs(x)", "tanh(x)", "x(t - 0.5)", "x*cos(t)", "x^3", "1", "sin(3*t)"])
JUMPS = st.none() | st.fixed_dictionaries(
    {
        "every": st.sampled_from([0.4, 1.5]),
        "gain": st.sampled_from([0.3, -1, 1.1]),
        "memory": st.just("restart"),
    }
)
FUNCTIONS = st.sampled_from([{}, {}, {"lyapunov": "abs(x)"}, {"lyapunov": "x^4"}, {"region": [-2, 2]}])


def share_of_the_envelope(field, claim, order, start, **keys):
    """The largest share of the proved bound that the solution reaches after the start."""
    envelope = prove(system(*field, order=order, **keys), claim, thorough=True).envelope
    if envelope is None:
        reject()
    start = np.array(start) * float(envelope.starts_within or 1)
    path = fv.simulate(system(*field, order=order, initial=list(start), **keys), 4, tol=1e-7)
    decay = fv.mittag_leffler(-float(envelope.rate) * path.time**order, order) ** float(envelope.power)
    bound = float(envelope.gain) * np.linalg.norm(start) * decay + float(envelope.radius)
    return (np.linalg.norm(path.state, axis=1) / bound)[path.time > 0.1].max()


@pytest.mark.parametrize("field", ["-2*x + abs(x)/2", "-x + x^3/1000"])
def test_a_scalar_envelope_is_reached_in_continuous_time(field):
    assert 0.99 < share_of_the_envelope([field], "stable", 0.6, [1], region=[-1, 1]) < 1 + 1e-5


@settings(max_examples=30)
@given(COEFFICIENT, SCALAR, JUMPS, FUNCTIONS, st.sampled_from([0.4, 0.9, 1]), st.sampled_from([1, -1, 0.01]))
def test_no_scalar_envelope_is_crossed_in_continuous_time(weight, term, jumps, keys, order, start):
    keys = keys | ({"impulses": jumps} if jumps else {})
    claim = "stable" if "x" in term else "bounded"
    assert share_of_the_envelope([f"-x + ({weight})*{term}"], claim, order, [start], **keys) < 1 + 1e-4


@settings(max_examples=10)
@given(ROW, ROW, st.sampled_from([0.3, 0.9]), st.sampled_from([(1, 0), (-2, 1), (0.01, 0.02)]))
def test_no_envelope_is_crossed_in_continuous_time(first, second, order, start):
    claim = "bounded" if "cos(t)" in first + second else "stable"
    assert share_of_the_envelope(["-x" + first, "-y" + second], claim, order, start) < 1 + 1e-4
