"""Typed text that the lowering must refuse, since it would otherwise be read as another model."""

import numpy as np
import pytest

import fracverify as fv
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.printing import to_text
from tests.equations.test_lowering import A, B, J, T, history, past, quadrature, right_side, system, x

COMPLEX, QUATERNION, ONE = {"numbers": "complex"}, {"numbers": "quaternion"}, {"states": ["x"]}


def define(**bodies):
    """A name such as f_s stands for f(s)."""
    heads = (name.replace("_", "(", 1).replace("_", ", ") + ")" * ("_" in name) for name in bodies)
    return {"define": dict(zip(heads, bodies.values(), strict=True))}


def given(**parameters):
    return {"parameters": {"A": A, "J": J} | parameters}


def jumps(**keys):
    return {"impulses": {"memory": "restart"} | ({} if "surface" in keys else {"every": 1}) | keys}


REFUSED = [
    # Powers, blocks and functions of matrices.
    ("A^0.5*x", {}, "must be 1, 2"),
    ("A^1.5*x", {}, "must be 1, 2"),
    ("A^(-1)*x", {}, "must be 1, 2"),
    ("A^A*x", {}, "matrix power"),
    ("x.^2.5", COMPLEX, "must be 1, 2"),
    ("abs(x)^2", COMPLEX, "matrix power"),
    ("[A, 1; 1, 1]*[x; 1]", {}, "side by side"),
    ("[A, 1; J', 1]*[x; 1]", {}, "side by side"),
    ("[A, i; J', 1]*[x; 1]", COMPLEX, "side by side"),
    ("[A, 0]*[x; 1]", {}, "side by side"),
    ("[A; 0]'*[x; 1]", {}, "rows of blocks"),
    ("x/J", {}, "division"),
    ("eye(2.5)*x", {}, "whole number"),
    ("ones(2, 0)", {}, "whole number"),
    ("eye(2, t)*x", {}, "whole number"),
    ("diag(J, J)*[x; x]", {}, "`diag`"),
    ("norm(A)*x", {}, "takes a vector"),
    ("norm(x, 3)*x", {}, "takes a vector"),
    ("x + (x1 < 1)", {}, "relation|expected|unexpected"),
    ("exp(x)", COMPLEX, "needs a real value"),
    # Names with two meanings.
    ("x12", {"states": {"x": 12, "x1": 2}}, "ambiguous"),
    ("x3", {}, "unknown|no entry"),
    ("e3", define(e="x"), "no entry"),
    ("e1", define(e="A"), "no entry"),
    ("x", define(x="1"), "two meanings"),
    ("x", define(D="1"), "two meanings"),
    ("A*x", define(A="1"), "twice"),
    ("f(x)", {"define": {"f(s)": "s", "f(u)": "-u"}}, "twice"),
    ("f(x, J)", define(f_s_s="s"), "twice"),
    ("f(x)", define(f_v="v1 + v", v1="2"), "ambiguous"),
    ("f(x, x)", define(f_u_v={"slopes": [0, 1]}), "one argument"),
    ("i*x", COMPLEX | given(i=2), "imaginary unit"),
    ("u", given(D=2) | define(u="D(x)"), "ambiguous"),
    # Functions of a list, of a time and of a class.
    ("f(x1)", define(f_s=["s", "-s"]), "2 functions"),
    ("f(x)", define(f_v="J*v"), "a product"),
    ("f(x)", define(f_v="e*v", e="x"), "a product"),
    ("f(x)", define(f_v="(v')'*v"), "a product"),
    ("f(x)", define(f_v="g(v)*v", g_v="A*v"), "a product"),
    ("f(x)", define(f_v="g(v)*v", g_s=["s", "-s"]), "a product"),
    ("f(J)", define(f={"slopes": [0, 1]}), "depend on the state"),
    ("g(t - 1, J)", define(g_t_v="v + x"), "must be t"),
    ("g(t - 1, J)", define(g_t_v="v + x1"), "must be t"),
    ("g(t - 1, J)", define(g_t_v="v + e", e="x"), "must be t"),
    ("g(t - 1, J)", define(g_t_v="v + e1", e="x"), "must be t"),
    ("g(t - 1, J)", define(g_t_v="h(v)", h_s="s + t"), "must be t"),
    ("split(f, x)", COMPLEX | define(f_u_v="u"), "one number"),
    ("split(sin, x)", COMPLEX | define(sin="2"), "one number|built"),
    # Delays.
    ("J(t - 1)", {}, "ambiguous"),
    ("e(t - 1)", define(e="2"), "ambiguous"),
    ("x(t - [1; 2; 3])", {}, "ambiguous"),
    ("x(t - 1 + i)", COMPLEX, "ambiguous"),
    ("x(t - abs(x1))", {}, "ambiguous"),
    ("x(1 - exp(-t) - 2)", {}, "delayed value"),
    ("e(t - 1)", define(e="D(x, 0.5)"), "another time"),
    ("e(t - 1)", define(e="integral(x(t - s), s, 0, 1)"), "another time"),
    ("e(t - 1)", define(e="x(t - min(9*t, 1))"), "lag"),
    # Derivatives.
    ("D(x') + x", {}, "column"),
    ("D(x, [0.1; 0.2; 0.3])", {}, "column"),
    ("D(D(x, 0.2), 0.2)", {}, "constant factors"),
    ("D(integral(x(t - s), s, 0, 1), 0.2)", {}, "constant factors"),
    ("D(x, 0.5 + sin(t)/9)", {}, "constant"),
    ("D(x1 + x2)/9", {"order": [0.5, 0.9]}, "differ in order"),
    ("t*D(x(t - 1))", {}, "constant factor"),
    ("D(x(t - sin(t)^2))/2", {}, "above 0"),
    ("D(x(t - 2 - (-1)^t))/2", {"time": "delta"}, "ambiguous|not"),
    # Integrals.
    ("integral(x(t - s), s, 0, 1)", {"time": "discrete"}, "continuous time"),
    ("integral(x(t - tau), tau, 0, 1)", {}, "name of its own"),
    ("integral(x(t - s), t, 0, 1)", {}, "name of its own|unknown"),
    ("integral(integral(x(t - s - u), u, 0, 1), s, 0, 1)", {}, "another"),
    ("integral(x(t - s).*x(t - s - 1), s, 0, 1)", {}, "one time"),
    ("integral(D(x(t - s), 0.5), s, 1, 2)", {}, "one time"),
    ("integral(x(t - s)*J', s, 0, 1)*J", {}, "one time"),
    ("integral(x(t - 2*s), s, 0, 1)", {}, "t - s or at s"),
    ("integral(x(t - s - s^2), s, 0, 1)", {}, "t - s or at s"),
    ("integral(x(t - s), s, 0, abs(x1))", {}, "depend on the state"),
    ("integral(x(t - s), s, -inf, 1)", {}, "past alone"),
    ("integral(x(t - s), s, sin(t), 2)", {}, "past alone"),
    ("integral(x(t - s), s, 1, 1 + sin(t))", {}, "rise"),
    ("integral(x(t - s)/s, s, sin(t)^2, 2)", {}, "not proved integrable"),
    ("integral(x(t - s), s, 2, 1)", {}, "rise"),
    ("integral(x(t - s), s, 0, J)", {}, "one number"),
    ("integral(tanh(x(t - s) + x), s, 0, 1)", {}, "not a kernel"),
    ("integral(exp(-s*t)*x(t - s), s, 0, 1)", {}, "not a kernel"),
    ("integral(exp(-s*u)*x(t - u), u, 0, 1)", given(s="1 .. 2"), "named `s`"),
    ("integral(x(t - s)/(s - 0.5), s, 0, 1)", {}, "not proved integrable"),
    ("integral(x(t - s)/(s - 2), s, 0, 3)", {}, "not proved integrable"),
    # Switches.
    ("switch(x1 == 1, 1, 2)", {}, "inequality"),
    ("switch(x1, 1, 2)", {}, "inequality|relation"),
    # Jumps.
    ("x", jumps(gain="1/k") | given(k=2), "ambiguous"),
    ("x", jumps(jump="x = k*x") | QUATERNION, "ambiguous"),
    ("x", jumps(gain="1 + k*j") | QUATERNION, "ambiguous"),
    ("x", jumps(gain=[1, 2, 3]), "gain"),
    ("x", jumps(jump="2*x = 0"), "must be a state"),
    ("x", jumps(jump=["x = 0", "x1 = 1"]), "twice"),
    ("x", jumps(jump="x >= 0"), "not an assignment"),
    ("x", jumps(jump="x = [1; 2; 3]"), "two sides"),
    ("x", jumps(jump="x' = J'"), "two sides"),
    ("x", jumps(jump=[]), "leaves out"),
    ("x", jumps(jump="x = D(x)", memory="keep") | given(D=2), "ambiguous"),
    ("x", jumps(gain=0.5, surface="k + norm(x)") | {"order": 1.5}, "whole state"),
    ("x - D(x, 0.5)", {"time": "discrete", "impulses": {"every": 2, "gain": 0.5}}, "several orders"),
    # Other keys.
    ("x", {"initial": [1, 2, 3]}, "do not fit"),
    ("x", {"equilibrium": "J*t"}, "cannot depend"),
    ("h*x", {"equilibrium": "h"} | given(h="sin(t)"), "cannot depend"),
    ("x", {"error": "x.^2"}, "constant factors"),
    ("x", {"error": "x1 + D(x1, 1)", "order": 1.5}, "derivative"),
    ("alpha*x", {"order": [0.5, 0.9]}, "alpha"),
    ("x", {"order": "0 .. 1"}, "outside"),
    ("x", {"error": "0*x"}, "constant factors"),
    ("x", {"error": "x'"}, "column"),
    ("x", {"region": ["x > 0 or x < -1"]}, "ambiguous"),
    ("x", {"region": ["x1"]}, "relation|range"),
    ("x", {"states": {"x": 2.5}}, "whole number"),
    ("x", {"states": ["x", "x"]}, "once"),
    ("x", ONE | given(x=1), "not for a parameter"),
]


@pytest.mark.parametrize(("text", "keys", "cause"), REFUSED)
def test_a_right_side_with_no_one_meaning_is_refused(text, keys, cause):
    with pytest.raises(fv.InputError, match=cause):
        system(f"D(x) = {text}", **keys)


@pytest.mark.parametrize(
    ("equations", "keys", "cause"),
    [
        (
            ["D(x) = -x", "D(y) = -y"],
            {"states": ["x", "y"]} | jumps(gain=0.5, surface="k + x2^2"),
            "whole state",
        ),
        ("D(x) <= x", {}, "not one equation"),
        ("D(x)*J' = A", {}, "columns"),
        ("[1, a; 0, 1]*D(x) = x", given(a="1 .. 2"), "numbers as their factors"),
        (
            ["D(x) = -x", "D(y) = -y"],
            {"states": {"x": 2, "y": 1}} | jumps(gain=0.5, surface="k + norm(x)"),
            "whole state",
        ),
    ],
)
def test_equations_with_no_one_meaning_are_refused(equations, keys, cause):
    with pytest.raises(fv.InputError, match=cause):
        system(equations, **keys)


LINEAR = {"time": "continuous", "matrix": [[-1]]}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"characteristic": "s + 1 = 2"}, "right side"),
        ({"characteristic": "s + s^(-1)"}, "powers of s"),
        ({"characteristic": "s^s + 1"}, "not a sum"),
        ({"characteristic": "s + sin(s)"}, "not a sum"),
        ({"characteristic": "s + exp(s)"}, "positive length"),
        ({"characteristic": "a*s + 1", "parameters": {"a": "-1 .. 1"}}, "never 0"),
        ({"characteristic": "s + 1", "initial_rate": 1}, "no rate"),
        (LINEAR | {"order": 0.5, "initial_rate": 1}, "no rate"),
        (LINEAR | {"order": 1.5, "controller": {"feedback": 1}}, "cannot stand beside"),
        (LINEAR | {"order": 1.5} | jumps(gain=0.5, surface="k + norm(x)"), "cannot stand beside"),
    ],
)
def test_a_linear_model_with_no_one_meaning_is_refused(keys, cause):
    with pytest.raises(fv.InputError, match=cause):
        fv.Linear(**keys)


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        ("norm(x, 1)*J", {}, abs(x).sum() * J),
        ("J./x + x./x2", {}, J / x + x / x[1]),
        ("f(x)", define(f_v="v*(v'*J)"), x * (x @ J)),
        ("f(x)", define(f_v="g(v)*v", g_v="diag(v) + A"), (np.diag(x) + A) @ x),
        ("f(x)", define(f_v="M*v", M="A*B"), A @ B @ x),
        ("f(x)", define(f_v="v*J'*v"), x * (J @ x)),
        ("f(x)", define(f_v="g(v)*v", g_v="v^2"), x**3),
        ("f(x)", define(f_v="v(t - tau)"), past),
        ("e + u", define(e="sin", sin="x", u="cos") | given(cos=2), x + 2),
        ("f(x)", define(f_sin="sin"), x),
        ("e(t - tau)", define(e="x.*J*t"), past * J * (T - 0.5)),
        ("h*x(t - 1)", given(h="sin(t)") | define(e="h(t - 1)"), np.sin(T) * history(T - 1)),
        ("M*x", given(M="[1, 2]'*J'"), np.outer([1, 2], J) @ x),
        ("[x1, 2; J']*x", {}, np.array([[x[0], 2], J]) @ x),
        ("[x, J]*x + [x'; J']*x", {}, (np.array([x, J]).T + np.array([x, J])) @ x),
        (
            "integral(exp(-s)*(s*x(t - s) + sin(x(t - s))).*x(t - s), s, 0, 2)",
            {},
            quadrature(
                lambda s: (
                    np.exp(-s)[:, None]
                    * (s[:, None] * history(T - s) + np.sin(history(T - s)))
                    * history(T - s)
                ),
                0,
                2,
            ),
        ),
        (
            "[integral(s*x1(t - s)/(1 + s), s, 0, 2); 0]",
            {},
            [quadrature(lambda s: s * history(T - s)[:, 0] / (1 + s), 0, 2), 0],
        ),
        ("switch(A > 0, A, B)*x", {}, np.where(A > 0, A, B) @ x),
        ("integral(x(t - s), s, 0, inf)", given(inf=2), quadrature(lambda s: history(T - s), 0, 2)),
        (
            "integral(x(t - s)/(1 + s)/2, s, 0, 2)",
            {},
            quadrature(lambda s: history(T - s) / (2 + 2 * s[:, None]), 0, 2),
        ),
    ],
)
def test_a_right_side_has_the_value_that_numpy_gives(text, keys, expected):
    assert right_side(system(f"D(x) = {text}", **keys)) == pytest.approx(expected)


def test_the_squared_modulus_is_that_of_each_entry():
    z = history(T, 4).view(complex)
    found = right_side(
        system("D(x) = abs(x).^2 + abs(x1)^2 + f(x)/(1 + i)", **COMPLEX, **define(f_s="abs(s)^2"))
    )
    assert found.view(complex) == pytest.approx(abs(z) ** 2 * (1.5 - 0.5j) + abs(z[0]) ** 2)


@pytest.mark.parametrize("level", ["max(x, 0)", "abs(x - 1) + abs(x + 1) - 2"])
def test_a_switch_on_a_level_stretch_takes_the_side_that_it_names(level):
    (row,) = system(f"D(x) = switch({level} <= 0, 3, 5)", **ONE).form.field
    assert evaluate(row, {"x": -0.5}) == 3


def test_each_part_of_a_joined_region_counts():
    regions = (
        system("D(x) = x", region=[text]).form.region for text in ("x > 0 and x1 < 2", "x1 > 0 or x2 > 1")
    )
    assert [[*map(to_text, each)] for each in regions] == [
        ["x1 > 0", "x2 > 0", "x1 < 2"],
        ["x1 > 0 or x2 > 1"],
    ]


def test_a_kept_memory_keeps_the_fractional_links():
    form = system("D(x, 1.5) + D(x, 0.5) = -x", **ONE, **jumps(gain=0.5, memory="keep")).form
    assert form.impulses.gain.floats.diagonal().tolist() == [0.5, 1, 1]


def test_the_impulses_of_a_linear_model_above_order_one_are_those_of_its_typed_twin():
    keys = {"order": 1.5} | jumps(gain=0.5, add=2)
    assert fv.Linear(**LINEAR, **keys).form.impulses == system("D(x) = -x", **ONE, **keys).form.impulses


def test_entries_get_names_that_nothing_else_has():
    model = system(["D(x) = -x", "D(x1) = x_2"], {"x": 2, "x1": 1})
    assert right_side(model) == pytest.approx([*-history(T), history(T)[1]])
    assert len(set(model.form.states)) == 3


def test_a_field_in_delta_steps_is_read_a_step_back():
    model = fv.System(time="delta", order=0.5, states=["x"], field=["-2*x"])
    assert right_side(model, 5) == pytest.approx(-2 * history(4, 1))


def test_each_part_of_a_complex_state_is_integrated_and_split():
    model = system("D(x) = integral(i*x(t - s), s, 0, 1) + split(f, x)", **COMPLEX, **define(f_s="s^3"))
    expected = 1j * quadrature(lambda s: history(T - s, 4), 0, 1).view(complex) + (history(T, 4) ** 3).view(
        complex
    )
    assert right_side(model).view(complex) == pytest.approx(expected)


def test_ranges_that_are_written_apart_are_independent():
    row = ["1 .. 2", "1 .. 2"]
    keys = given(A=[row, ["sin(t)", "1 .. 2"]], J=["sin(t) +- 1", "1 .. 2"]) | {
        "initial": {"x": "1 .. 2"},
        "equilibrium": {"x": "1 .. 2"},
    }
    assert len(system("D(x) = A*x + J", **keys).ranges) == 7


def test_what_a_table_leaves_out_has_its_default():
    keys = {"order": 1.5, "initial_rate": {"x": 2}, "equilibrium": [3, 4]} | jumps(add=5)
    form = system(["D(x) = -x", "D(y) = -y"], ["x", "y"], **keys).form
    assert [*map(to_text, (*form.initial, *form.equilibrium))] == ["1", "1", "2", "0", "3", "4"]
    assert form.impulses.gain.floats.diagonal().tolist() == [1] * 4


def test_a_neutral_term_has_the_order_of_the_present_state():
    form = system(["D(x - y(t - 1)/2) = -x", "D(y) = -y"], ["x", "y"], order=[0.5, 0.9]).form
    assert [*map(to_text, form.orders)] == ["0.5", "0.9"]


def test_a_characteristic_function_is_multiplied_out():
    form = fv.Linear(characteristic="-(1 - s^1.5)/2 - sqrt(s)*exp(1 - s)*exp(-2*s) + (s - 3)^2/4").form
    s = 0.7 + 1.3j
    expected = (s**1.5 - 1) / 2 - s**0.5 * np.exp(1 - 3 * s) + (s - 3) ** 2 / 4
    (term,) = form.terms
    weights = np.array([[evaluate(entry, {}) for entry in row] for row in term.weights.rows()])
    powers = np.diag([s ** float(order.value) for order in form.orders])
    matrix = powers - form.linear.floats - weights * np.exp(-s * float(term.lag.value))
    assert np.linalg.det(matrix) == pytest.approx(4 * expected)
