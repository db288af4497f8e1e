"""However a network is typed, it is lowered to the equation that was typed, and gets one verdict."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fracverify as fv
from fracverify.checker.error_system import error_system
from fracverify.expressions.numeric import evaluate
from tests.shares import proving

FUNCTIONS = {
    "tanh(#)": np.tanh,
    "(abs(# + 1) - abs(# - 1))/2": lambda x: np.clip(x, -1, 1),
    "sin(#)": np.sin,
    "max(#, 0)": lambda x: np.maximum(x, 0),
    "#": lambda x: x,
}


def tenths(low, high):
    return st.integers(10 * low, 10 * high).map(lambda count: count / 10)


@st.composite
def networks(draw):
    size = draw(st.integers(1, 3))
    row = st.lists(tenths(-1, 1), min_size=size, max_size=size)
    square = st.lists(row, min_size=size, max_size=size)
    return {
        "time": draw(st.sampled_from(["continuous", "discrete"])),
        "order": draw(st.sampled_from([0.5, 0.9, 1])),
        "decay": draw(tenths(1, 3)),
        "weights": draw(square),
        "delayed": draw(st.none() | square),
        "function": draw(st.sampled_from(sorted(FUNCTIONS))),
        "input": draw(st.just([0] * size) | row),
        "gain": draw(st.sampled_from([None, None, 0.5])),
        "memory": draw(st.sampled_from(["keep", "restart"])),
    }


def each_kind(net):
    size, function = len(net["input"]), net["function"]
    memory = net["memory"] if net["time"] == "continuous" else "keep"
    shared = {"time": net["time"], "order": net["order"]}
    shared |= {"impulses": {"every": 2, "gain": net["gain"], "memory": memory}} if net["gain"] else {}
    delays = [{"weights": net["delayed"], "lag": 1}] if net["delayed"] else []
    keys = shared | {"input": net["input"], "delays": delays}
    own = {"weights": net["weights"], "activation": function.replace("#", "x")}
    yield fv.Hopfield(**keys, **own, decay=net["decay"])
    if net["time"] == "continuous":
        yield fv.CohenGrossberg(**keys, **own, amplification=1, behaviour=f"{net['decay']}*x")
    if function == "#":
        matrix = np.round(np.array(net["weights"]) - net["decay"] * np.eye(size), 1)
        yield fv.Linear(**keys, matrix=matrix)
    reads = [(net["weights"], "u{}"), *([(net["delayed"], "u{}(t - 1)")] if delays else [])]
    field = [
        f"-{net['decay']}*u{i} + ({net['input'][i]}) + "
        + " + ".join(
            f"({weights[i][j]})*{function.replace('#', state.format(j))}"
            for weights, state in reads
            for j in range(size)
        )
        for i in range(size)
    ]
    yield fv.System(**shared, states=[f"u{i}" for i in range(size)], field=field)


def right_side(form, t, now, past):
    """From the recognised parts alone."""
    values = {"t": t, **dict(zip(form.states, now, strict=True))}
    values |= {each.name: past[each.state] for each in form.delayed}

    def applied(functions, arguments):
        return np.array([evaluate(f, {"t": t, "x": x}) for f, x in zip(functions, arguments, strict=True)])

    total = form.linear.evaluated({"t": t}) @ now + applied(form.input, now)
    for term in form.terms:
        read = now if term.lag is None else past
        read = read if term.argument is None else term.argument.evaluated({"t": t}) @ read
        total += term.weights.evaluated({"t": t}) @ applied(term.activation, read)
    total -= applied(form.behaviour, now) if form.behaviour else 0
    total += [evaluate(entry, values) for entry in form.remainder] or 0
    return total * (applied(form.amplification, now) if form.amplification else 1)


@settings(max_examples=40)
@given(networks())
def test_each_kind_is_lowered_to_the_equation_as_typed(net):
    now, past = np.random.default_rng(0).normal(size=(2, len(net["input"]))) * 2
    f = FUNCTIONS[net["function"]]
    expected = -net["decay"] * now + np.array(net["weights"]) @ f(now) + net["input"]
    expected += np.array(net["delayed"]) @ f(past) if net["delayed"] else 0
    for model in each_kind(net):
        assert right_side(model.form, 0.3, now, past) == pytest.approx(expected)


def same_verdicts(net):
    verdicts = [
        [outcome.verdict for outcome in fv.certify(model, ["bounded", "stable"], cross_check=False).values()]
        for model in each_kind(net)
    ]
    assert all(each == verdicts[0] for each in verdicts)
    return verdicts[0][1] == "proved"


test_each_kind_gets_the_same_verdict = proving(0.4, networks(), examples=12)(same_verdicts)
test_each_kind_gets_the_same_verdict_on_many = pytest.mark.slow(
    proving(0.4, networks(), examples=150)(same_verdicts)
)

LEAVES = st.sampled_from(["x", "y", "x(t - 1)", "y(t - 1)", "t", "2", "0.5", "(x - y)", "(2*y - 2*x + 1)"])
FORMULAS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("{}({})".format, st.sampled_from(["tanh", "abs", "sign", "-", "3*"]), inner)
        | st.builds("({}/(2 + sin({})))".format, inner, inner)
        | st.builds("((2 + cos(x))*{})".format, inner)
        | st.builds("({})^3".format, inner)
    ),
    max_leaves=7,
)


def by_python(formula, t, now, past):
    text = formula.replace("x(t - 1)", "p").replace("y(t - 1)", "q").replace("^", "**")
    names = dict(zip("xypq", [*now, *past], strict=True))
    return eval(
        text, {"t": t, **names, **{name: getattr(np, name) for name in ("tanh", "sign", "sin", "cos")}}
    )


@settings(max_examples=120)
@given(FORMULAS, FORMULAS)
def test_recognition_is_an_identity(first, second):
    form = fv.System(time="continuous", order=0.5, states=["x", "y"], field=[first, second]).form
    now, past = np.random.default_rng(1).normal(size=(2, 2))
    expected = [by_python(formula, 0.7, now, past) for formula in (first, second)]
    assert right_side(form, 0.7, now, past) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("amplification", [[2, 3], "2 + sin(x)"])
def test_a_controller_is_lowered_to_the_drive_and_the_response_as_printed(amplification):
    weights, feedback = np.array([[1, -2], [0.5, 3]]), np.array([[1, 2], [3, 4]])
    model = fv.CohenGrossberg(
        order=0.5,
        amplification=amplification,
        behaviour="x^3",
        weights=weights,
        activation="tanh",
        input=["t", 1],
        delays=[{"weights": weights.T, "lag": 1}],
        controller={"feedback": feedback},
    )
    (x, y), (x_past, y_past) = np.random.default_rng(2).normal(size=(2, 2, 2))

    def network(now, past):
        factor = amplification if isinstance(amplification, list) else 2 + np.sin(now)
        return factor * (weights @ np.tanh(now) + weights.T @ np.tanh(past) - now**3 + [0.3, 1])

    expected = [*network(x, x_past), *(network(y, y_past) - feedback @ (y - x))]
    found = right_side(model.about("synchronizes").form, 0.3, np.append(x, y), np.append(x_past, y_past))
    assert found == pytest.approx(expected)
    assert not error_system(model.about("synchronizes")).mismatch


def verdict(model, claim="stable"):
    return fv.certify(model, claim, cross_check=False)[claim]


def test_a_network_gets_the_lyapunov_rule():
    model = fv.Hopfield(time="continuous", order=0.8, decay=1, weights=[[-1]], activation="x^3")
    assert verdict(model).verdict == "proved"


def test_a_system_gets_the_rule_for_jumps_that_keep_the_memory():
    impulses = {"every": 1, "gain": 0.5, "memory": "keep"}
    field = ["-3*x + tanh(y)", "-3*y + tanh(x)"]
    model = fv.System(time="continuous", order=0.8, states=["x", "y"], field=field, impulses=impulses)
    assert verdict(model).verdict == "proved"


@pytest.mark.parametrize(("coupling", "is_proved"), [("0.99", True), ("1.01", False)])
def test_the_norms_bound_what_was_not_recognised(coupling, is_proved):
    """At 0 the Jacobian has the eigenvalue coupling - 1."""
    size = 32
    field = [f"-x{i} - x{i}^3 + {coupling}*sin(x{(i + 1) % size} + 0*t)" for i in range(size)]
    model = fv.System(time="continuous", order=0.9, states=[f"x{i}" for i in range(size)], field=field)
    assert model.form.remainder
    assert (verdict(model).verdict == "proved") == is_proved


@pytest.mark.parametrize("kind", ["hopfield", "system", "linear"])
def test_a_proved_stable_encloses_its_equilibrium(kind):
    keys = {"time": "continuous", "order": 0.7}
    model, expected = {
        # The root of 3 x = cos(x).
        "hopfield": (fv.Hopfield(**keys, decay=2, weights=[[1]], activation="(x + cos(x))/2"), None),
        "system": (fv.System(**keys, states=["x"], field=["6 - x - x^3/2"]), 2),
        "linear": (fv.Linear(**keys, matrix=[[-3]], input=1), 1 / 3),
    }[kind]
    figures = verdict(model).figures
    (point,), within = figures["equilibrium"], figures["equilibrium_within"]
    residual = float(point) - expected if expected else 3 * float(point) - np.cos(float(point))
    assert abs(residual) < 1e-9 and within < 1e-6


def test_an_equilibrium_that_moves_with_a_range_stays_in_its_enclosure():
    model = fv.Hopfield(time="discrete", order=0.5, decay=2, weights=[[1]], activation="x", input="1 .. 3")
    figures = verdict(model).figures
    assert (figures["equilibrium"], figures["equilibrium_within"]) == ([2], pytest.approx(1, abs=1e-6))
    assert figures["equilibrium_within"] >= 1
