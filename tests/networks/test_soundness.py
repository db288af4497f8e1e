"""No proved envelope is crossed by an independent simulation. Scalar models make the bounds tight."""

import numpy as np
import pytest
from hypothesis import strategies as st

import fracverify as fv
from fracverify.search.norms import prove
from tests.networks import reference
from tests.shares import proving

ACTIVATIONS = {
    "tanh": np.tanh,
    "saturation": lambda x: np.clip(x, -1, 1),
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "relu": lambda x: np.maximum(x, 0),
    "sin(x)": np.sin,
}
STEPS = 60


def tenths(low, high):
    return st.integers(round(10 * low), round(10 * high)).map(lambda count: count / 10)


@st.composite
def schedules(draw, horizon, unit=1):
    """The keys of a schedule, and the steps of one schedule that they allow."""
    shortest, extra, first = draw(st.integers(1, 6)), draw(st.integers(0, 3)), draw(st.integers(1, 9))
    style = draw(st.sampled_from(["every", "first", "times", "min_gap", "max_gap"]))
    if style in ("every", "first"):
        first = shortest if style == "every" else first
        return {"every": shortest * unit, "first": first * unit}, range(first, horizon + 1, shortest)
    gaps = draw(st.lists(st.integers(shortest, shortest + extra), min_size=horizon, max_size=horizon))
    steps = np.cumsum([min(first, shortest + extra), *gaps]).tolist()
    if style == "times":
        return {"times": [step * unit for step in steps[:4]]}, steps[:4]
    longest = {"max_gap": (shortest + extra) * unit} if style == "max_gap" else {}
    return {"min_gap": shortest * unit, **longest}, steps


def bound(envelope, start, decay):
    return float(envelope.gain) * start * decay ** float(envelope.power) + float(envelope.radius)


@st.composite
def discrete_networks(draw):
    size = draw(st.integers(1, 3))
    square = st.lists(st.lists(tenths(-1, 1), min_size=size, max_size=size), min_size=size, max_size=size)
    vector = st.lists(tenths(-1.3, 1.3), min_size=size, max_size=size)
    keys = {
        "order": draw(tenths(0.2, 1)),
        "decay": draw(tenths(0.3, 3)),
        "weights": draw(square),
        "activation": draw(st.sampled_from(sorted(ACTIVATIONS))),
        "input": draw(vector),
    }
    steps = []
    if draw(st.booleans()):
        keys["delays"] = [{"weights": np.array(draw(square)) / 2, "lag": draw(st.integers(1, 4))}]
    if draw(st.integers(0, 3)):
        schedule, steps = draw(schedules(STEPS))
        keys["impulses"] = schedule | {"gain": draw(vector)}
    return keys, steps, np.array(draw(vector)) * 5, np.array(draw(vector)) / 3


def run(keys, steps, start, spread=0.0):
    activation, weights = ACTIVATIONS[keys["activation"]], np.array(keys["weights"]) + spread

    def field(k, x, past):
        delayed = sum(
            term["weights"] @ activation(past[max(k - term["lag"], 0)]) for term in keys.get("delays", [])
        )
        return -keys["decay"] * x + weights @ activation(x) + delayed + keys["input"]

    jumps = {step: np.diag(keys["impulses"]["gain"]) for step in steps}
    return reference.discrete_run(keys["order"], field, start, STEPS, jumps)


@proving(0.45, discrete_networks(), st.sampled_from([0, 0.1, -0.1]), examples=60)
def test_discrete_networks_stay_under_their_envelopes(network, spread):
    keys, steps, one, other = network
    ranged = [[f"{entry} +- {abs(spread)}" for entry in row] for row in keys["weights"]]
    model = fv.Hopfield(time="discrete", **keys | {"weights": ranged})
    contracting = prove(model, "contracting")
    if contracting.envelope is None:
        return False
    first, second = run(keys, steps, one, spread), run(keys, steps, other, spread)
    for outcome, error in ((contracting, first - second), (prove(model, "bounded"), first)):
        sizes = np.linalg.norm(error, axis=1)
        decay = reference.discrete_decay(keys["order"], float(outcome.envelope.rate), STEPS)
        assert (sizes <= bound(outcome.envelope, sizes[0], decay) + 1e-7).all()
    return True


@proving(
    0.55,
    tenths(0.2, 1),
    tenths(-0.4, 2),
    tenths(0, 0.4),
    st.integers(1, 4),
    tenths(0, 1.6),
    schedules(STEPS),
    st.booleans(),
    examples=150,
)
def test_the_scalar_inequality_taken_as_an_equation_stays_under_each_discrete_rule(
    order, c, b, lag, mu, schedule, forced
):
    keys, steps = schedule
    delays = [{"weights": [[b]], "lag": lag}] if b else []
    model = fv.Linear(
        time="discrete",
        order=order,
        matrix=[[-c]],
        delays=delays,
        input=int(forced),
        impulses=keys | {"gain": mu},
    )
    envelope = prove(model, "bounded").envelope
    if envelope is None:
        return False
    values = [0.0 if forced else 1.0]
    for k in range(1, STEPS + 1):
        free = (reference.nabla_memory(order, values) + b * values[max(k - lag, 0)] + forced) / (1 + c)
        values.append(mu * values[-1] if k in steps else free)
    decay = reference.discrete_decay(order, float(envelope.rate), STEPS)
    assert (np.array(values) <= bound(envelope, values[0], decay) * (1 + 1e-9)).all()
    return True


@proving(
    0.75,
    tenths(0.4, 1),
    tenths(-0.6, 2),
    st.sampled_from([0, 0, 0.1, 0.3]),
    tenths(-1, 1.6),
    schedules(24, unit=0.25),
    st.booleans(),
    st.sampled_from(["restart", "restart", "keep"]),
    examples=80,
)
def test_the_scalar_inequality_taken_as_an_equation_stays_under_each_continuous_rule(
    order, c, b, mu, schedule, forced, memory
):
    keys, quarters = schedule
    delays = [{"weights": [[b]], "lag": 0.5}] if b else []
    impulses = keys | {"gain": mu, "memory": memory}
    model = fv.Linear(
        time="continuous", order=order, matrix=[[-c]], delays=delays, input=int(forced), impulses=impulses
    )
    envelope = prove(model, "bounded").envelope
    if envelope is None:
        return False
    start, jumps = float(not forced), {50 * quarter: mu for quarter in quarters}
    peaks = reference.scalar_caputo_run(
        order, c, b, 0.5, forced, start, 0.005, 1200, jumps, memory == "restart"
    )
    decay = fv.mittag_leffler(-float(envelope.rate) * (np.arange(25) / 4) ** order, order)
    # The reference is of first order in its step.
    assert (peaks[::50] <= bound(envelope, start, decay) * 1.01 + 2e-3).all()
    return True


@pytest.mark.parametrize("time", ["discrete", "continuous"])
def test_a_scalar_envelope_is_attained(time):
    model = fv.Linear(time=time, order=0.5, matrix=[["-3/4"]], input=3)
    assert prove(model, "bounded").envelope == fv.Envelope(gain=1, rate=0.75, radius=4)


@pytest.mark.parametrize(("excess", "is_proved"), [("1e-19", False), ("0", False), ("-1e-19", True)])
@pytest.mark.parametrize("size", [1, 2, 14])
def test_the_edge_of_stability_is_exact(size, excess, is_proved):
    weights = [[f"1 + ({excess})" if j == (i + 1) % size else 0 for j in range(size)] for i in range(size)]
    model = fv.Hopfield(time="discrete", order=0.5, decay=1, weights=weights, activation="tanh")
    assert (prove(model, "stable").verdict == "proved") == is_proved
