"""Each feature of typed equations, against the same right side computed by NumPy or written out by hand."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fracverify as fv
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import number

A = np.array([[2, -0.1], [-5, 3]])
B = np.array([[-1.5, -0.1], [-0.2, -2.5]])
J = np.array([0.25, -1])
PARAMETERS = {"A": A, "B": B, "J": J, "tau": 0.5}
T = 2.25
SURFACE = {"surface": "k + abs(x2)", "gain": 0.5, "memory": "keep"}


def system(equations, states=None, **keys):
    keys = {"time": "continuous", "order": 0.9, "parameters": PARAMETERS, **keys}
    return fv.System(states=states or {"x": 2}, equations=equations, **keys)


def history(t, size=2):
    """Any path will do: a right side is an identity in the path."""
    return 1.35 * np.sin(np.multiply.outer(t, np.arange(1, size + 1)) + np.arange(size))


def right_side(model, t=T):
    """On the path `history`, with integrals by Gauss's rule."""
    form = model.form

    def states_at(time):
        return dict(zip(form.states, history(time, form.size).T, strict=True))

    values = {"t": t, **states_at(t)}
    for past in form.reads:
        values[past.name] = history(t - evaluate(past.lag, {"t": t}), form.size)[past.state]
    for past in form.distributed:
        start, end = (
            evaluate(limit or number(40), {"t": t}) for limit in (past.kernel.start, past.kernel.end)
        )
        values[past.name] = quadrature(
            lambda s, past=past: (
                evaluate(past.kernel.density, {"s": s}) * evaluate(past.integrand, states_at(t - s))
            ),
            start,
            end,
        )
    return np.array([evaluate(row, values) for row in form.field], float)


NODES, WEIGHTS = np.polynomial.legendre.leggauss(400)


def quadrature(function, start, end):
    return (end - start) / 2 * (WEIGHTS @ function(start + (end - start) * (NODES + 1) / 2))


x, past = history(T), history(T - 0.5)


@pytest.mark.parametrize(
    ("text", "define", "expected"),
    [
        ("-x + A*tanh(x) + B*tanh(x(t - tau)) + J", {}, -x + A @ np.tanh(x) + B @ np.tanh(past) + J),
        ("-J.*x + A'*B*x.^3 - 2 + x./J", {}, -J * x + A.T @ B @ x**3 - 2 + x / J),
        ("tanh(A*x(t) + J)*sin(t)/2", {}, np.tanh(A @ x + J) * np.sin(T) / 2),
        ("(x'*A*x)*x + x*x'*J + A^2*x", {}, (x @ A @ x) * x + x * (x @ J) + A @ A @ x),
        ("[x2; -x_1*x2] + [A, J]*[x; 1]", {}, [x[1], -x[0] * x[1]] + A @ x + J),
        ("diag(J)*x + diag(A) + (eye(2) + ones(2))*x + sum(x)", {}, J * x + np.diag(A) + x + 2 * x.sum()),
        ("kron([1, 2], A)*[x; J]/(1 + norm(x))", {}, A @ (x + 2 * J) / (1 + np.hypot(*x))),
        ("[A, 0*B]*[A, 0; 0, B]*[x; x]", {}, A @ A @ x),
        ("-diag(2 + sin(x))*(x - A*f(x))", {"f": "tanh"}, -(2 + np.sin(x)) * (x - A @ np.tanh(x))),
        ("A*f(x)", {"f(s)": "s^2/(1 + abs(s))*s"}, A @ (x**3 / (1 + abs(x)))),
        ("f(x) + g(x, J)", {"f(v)": "A*v", "g(a, b)": "[a1*b2; a2]"}, A @ x + [x[0] * J[1], x[1]]),
        ("f(x)", {"f(s)": ["tanh", "s^2"]}, [np.tanh(x[0]), x[1] ** 2]),
        ("u(t - tau) + u", {"u(t)": "t*e", "e": "x - J"}, (T - 0.5) * (past - J) + T * (x - J)),
        ("x(t - h(t)) + x(t/2)", {"h(t)": "1 + sin(t)"}, history(T - 1 - np.sin(T)) + history(T / 2)),
        ("A*x(t - [0.5; 0])", {}, A @ [past[0], x[1]]),
        ("f(J) + g(A, x)", {"f(x)": "[x2; -x1]", "g(M, v)": "M*v"}, A @ x + [J[1], -J[0]]),
        ("g(x) + g(t + 1) + x(t - h(t))", {"g(t)": "sin(t)", "h(t)": 0.5}, np.sin(x) + np.sin(T + 1) + past),
        ("e(t - 1)", {"e": "x(t - tau)"}, history(T - 1.5)),
        ("switch(abs(x) <= 1, A, B)*tanh(x)", {}, np.where((abs(x) <= 1)[:, None], A, B) @ np.tanh(x)),
        ("switch(abs(x') <= 1, A, B)*tanh(x)", {}, np.where(abs(x) <= 1, A, B) @ np.tanh(x)),
        ("switch(x1 > 0 and not x2 > 0, A, B)*x", {}, (A if x[0] > 0 >= x[1] else B) @ x),
        ("switch(t >= 2.25, 1, 2) + switch(t > 2.25, 10, 20) + 0*x", {}, [21, 21]),
        (
            "B*integral(exp(-s)*tanh(x(t - s)), s, 0, 2)",
            {},
            B @ quadrature(lambda s: np.exp(-s)[:, None] * np.tanh(history(T - s)), 0, 2),
        ),
        (
            "integral(s*exp(-2*s)*A*x(t - s) + x.*x(t - s)*exp(-s), s, 0, inf)",
            {},
            quadrature(lambda s: (s * np.exp(-2 * s))[:, None] * history(T - s) @ A.T, 0, 40)
            + x * quadrature(lambda s: np.exp(-s)[:, None] * history(T - s), 0, 40),
        ),
        (
            "integral(K(t - u)*sin(x(u)), u, t - 2, t - tau)",
            {"K(s)": "1/(1 + s)"},
            quadrature(lambda u: np.sin(history(u)) / (1 + T - u)[:, None], T - 2, T - 0.5),
        ),
        ("integral(x(t + s)*s, s, -1, 0)", {}, quadrature(lambda s: s[:, None] * history(T + s), -1, 0)),
        (r"-x + \begin{pmatrix} 2 & -0.1 \\ -5 & 3 \end{pmatrix} \tanh(x)", {}, -x + A @ np.tanh(x)),
    ],
)
def test_a_right_side_has_the_value_that_numpy_gives(text, define, expected):
    assert 0 < (abs(x) <= 1).sum() < 2
    assert right_side(system(f"D(x) = {text}", define=define)) == pytest.approx(expected)


def _columns():
    leaves = st.sampled_from([("x", x), ("J", J), ("x(t - tau)", past), ("(t*ones(2, 1))", T + 0 * J)])

    def grown(inner):
        def one(template, function):
            return inner.map(lambda a: (template.format(a[0]), function(a[1])))

        def two(template, function):
            return st.builds(lambda a, b: (template.format(a[0], b[0]), function(a[1], b[1])), inner, inner)

        return st.one_of(
            one("(A*{})", lambda a: A @ a),
            one("({}'*B)'", lambda a: a @ B),
            one("sin({})", np.sin),
            one("(1 - {}/2)", lambda a: 1 - a / 2),
            two("({} - {})", np.subtract),
            two("(-{}.*{})", lambda a, b: -a * b),
            two("(diag({})*{})", np.multiply),
            two("((A + {}*J')*{})", lambda a, b: (A + np.outer(a, J)) @ b),
            two("({}'*J*{})", lambda a, b: (a @ J) * b),
        )

    return st.recursive(leaves, grown, max_leaves=5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(_columns())
def test_random_formulas_have_the_value_that_numpy_gives(case):
    assert right_side(system(f"D(x) = {case[0]}")) == pytest.approx(case[1])


def test_a_typed_network_has_the_parts_of_its_hopfield_twin():
    typed = system("D(x) = -x + A*f(x) + B*f(x(t - tau)) + J", define={"f(s)": "tanh(s)"}).form
    keys = {"time": "continuous", "order": 0.9, "decay": 1, "activation": "tanh", "input": J}
    twin = fv.Hopfield(**keys, weights=A, delays=[{"weights": B, "lag": 0.5}]).form
    assert (typed.linear, typed.terms, typed.input) == (twin.linear, twin.terms, twin.input)
    assert not typed.remainder


def test_an_activation_with_a_constant_is_recognised_under_an_integral():
    form = system("D(x) = integral(A*f(x(t - s)), s, 0, 1)", define={"f(s)": "(1 + tanh(s))/2"}).form
    assert ([term.read.end for term in form.terms], form.remainder) == ([number(1)], ())


def test_an_amplification_is_recognised():
    form = system("D(x) = -a(x).*(2*x - A*tanh(x))", define={"a(s)": "2 + sin(s)"}).form
    assert [*map(to_text, form.amplification)] == ["2 + sin(x)"] * 2
    assert not form.remainder


def test_complex_states_are_their_parts_side_by_side():
    weights = np.array([[1 + 2j, -0.5j], [3, 0.25 - 1j]])
    model = system(
        "D(z) = -(1 + i)*z + W*split(tanh, z) + W'*conj(z) + re(z)./(2 - i) + z.^2.*abs(z) + exp(i*t)",
        {"z": 2},
        numbers="complex",
        parameters={"W": weights},
        initial={"z": ["1 + 2i", -1j]},
    )
    z = history(T, 4).view(complex)
    parts = np.tanh(z.real) + 1j * np.tanh(z.imag)
    expected = -(1 + 1j) * z + weights @ parts + weights.conj().T @ z.conj() + z.real / (2 - 1j)
    assert right_side(model).view(complex) == pytest.approx(expected + z**2 * abs(z) + np.exp(1j * T))
    assert model.form.states == ("z1_re", "z1_im", "z2_re", "z2_im")
    assert model.form.initial == tuple(map(number, (1, 2, 0, -1)))


def test_quaternions_multiply_as_their_complex_matrices_do():
    def matrix(a, b, c, d):
        return np.array([[a + b * 1j, c + d * 1j], [-c + d * 1j, a - b * 1j]])

    parameters = {"a": "1 + 2i - 3j + 0.5k"}
    model = system("D(q) = a*q*j - q*q'*k*q + q/a", ["q"], numbers="quaternion", parameters=parameters)
    q, a, j, k = matrix(*history(T, 4)), matrix(1, 2, -3, 0.5), matrix(0, 0, 1, 0), matrix(0, 0, 0, 1)
    assert matrix(*right_side(model)) == pytest.approx(
        a @ q @ j - q @ q.conj().T @ k @ q + q @ np.linalg.inv(a)
    )


def test_several_orders_become_a_chain_that_breaks_at_one():
    model = system("2*D(x, 1.8) + 3*D(x, 0.5)*(1 - x^2) = -x", ["x"], initial=4, initial_rate=5)
    form, (value, half, rate) = model.form, history(T, 3)
    assert form.orders == tuple(number(Fraction(q, 10)) for q in (5, 5, 8))
    assert (form.auxiliary, form.initial) == (2, tuple(map(number, (4, 0, 5))))
    assert right_side(model) == pytest.approx([half, rate, (-value - 3 * half * (1 - value**2)) / 2])


def test_each_entry_has_its_own_order_however_it_is_given():
    by_key = system(["D(x) = -x", "D(y) = x1"], {"x": 2, "y": 1}, order={"x": [0.5, 1.5], "y": 0.7})
    by_column = system(["D(y, 0.7) = x1", "D(x, [0.5; 1.5]) = -x"], {"x": 2, "y": 1})
    assert (
        by_key.form.orders == by_column.form.orders == tuple(number(Fraction(q, 10)) for q in (5, 10, 7, 5))
    )
    now = history(T, 4)
    assert right_side(by_key) == pytest.approx([-now[0], now[3], now[0], -now[1]])
    assert right_side(by_column) == pytest.approx(right_side(by_key))


def test_equations_are_solved_for_their_highest_derivatives():
    assert right_side(system("A*D(x) + x = J")) == pytest.approx(np.linalg.solve(A, J - x))
    model = system(["D(x) = -x", "D(e) = -2*e"], ["x", "y"], define={"e": "y - x"})
    assert right_side(model) == pytest.approx([-x[0], -x[0] - 2 * (x[1] - x[0])])


def test_a_neutral_term_is_the_same_on_either_side():
    inside, outside = system("D(x - B*x(t - tau)) = -x"), system("D(x) = -x + B*D(x(t - tau))")
    for form in (inside.form, outside.form):
        [term] = form.neutral
        assert (term.weights.floats.tolist(), term.lag) == (B.tolist(), number(Fraction(1, 2)))
        assert form.linear.floats.tolist() == [[-1, 0], [0, -1]]


def test_a_delta_step_reads_everything_a_step_back():
    model = system("D(x) = t*x + A*tanh(x(t - 2))", time="delta")
    assert model.form.time == "discrete"
    assert right_side(model, 5) == pytest.approx(4 * history(4) + A @ np.tanh(history(2)))


def test_in_discrete_time_a_switch_keeps_its_value_on_the_threshold():
    for relation, value in (("<=", 3), ("<", 5)):
        form = system(f"D(x) = switch(x {relation} 1, 3, 5)", ["x"], time="discrete").form
        assert evaluate(form.field[0], {"x": 1}) == value


def test_a_switch_on_the_past_keeps_its_value_on_the_threshold():
    model = system("D(x) = switch(abs(x(t - 1)) <= 1, 2, 0)", ["x"], order=1, initial=1)
    assert fv.simulate(model, 0.5).state[-1] == pytest.approx([2])


def test_a_transposed_literal_transposes_its_blocks_and_conjugates():
    blocks = system("D(x) = M*x", {"x": 4}, parameters={"A": A, "B": B, "M": "[A B; 0 A]'"})
    assert blocks.form.linear.floats.tolist() == np.block([[A, B], [0 * A, A]]).T.tolist()

    def times(matrix):
        return system("D(x) = M*x", numbers="complex", parameters={"M": matrix}).form.linear

    matrix = np.array([[1 + 2j, 3], [4j, 5]])
    assert times("[1+2i 3; 4i 5]'") == times(matrix.conj().T) != times("[1+2i 3; 4i 5].'") == times(matrix.T)


def test_a_python_complex_suits_either_name_of_the_unit():
    keys = {"numbers": "complex", "parameters": {"M": A + 1j * B, "c": 2j}}
    assert system("D(x) = M*x + c*x + j", **keys) == system("D(x) = M*x + 2*i*x + i", **keys)


def test_an_argument_may_stand_in_square_brackets():
    assert system("D[x(t) - B*x(t - 1)] = tanh[x(t)]") == system("D(x - B*x(t - 1)) = tanh(x)")


@pytest.mark.parametrize("power", ["x^{2}(t - 1)", "x²(t - 1)", "x^2(t - 1)"])
def test_the_time_after_a_power_is_no_factor(power):
    assert system(f"D(x) = {power}", ["x"]) == system("D(x) = x(t - 1)^2", ["x"])
    with pytest.raises(fv.InputError, match="ambiguous"):
        fv.System(time="continuous", order=0.9, states=["x"], field=[power])


def test_the_time_may_follow_a_transpose():
    expected = (history(T - 1) @ history(T)) * J
    assert right_side(system("D(x) = x^T(t - 1)*x(t)*J")) == pytest.approx(expected)


@pytest.mark.parametrize(
    "sign", [r"{}_0^C D_t^{\alpha}", r"^{C}D^\alpha_{t}", "D_t^{0.9}", r"D_{0,t}^\alpha"]
)
def test_a_derivative_may_bear_its_limits(sign):
    assert system(f"{sign} x(t) = A x(t)") == system("D(x) = A*x")


def test_the_error_stacks_and_takes_in_the_rates():
    states, equations = {"x": 1, "y": 1, "z": 1}, ["D(x, 1.5) = -x", "D(y, 1.5) = -y", "D(z) = -z"]
    error = system(equations, states, error=["y - 2*x", "z - x"]).form.error
    assert error.floats.tolist() == [[-2, 1, 0, 0, 0], [-1, 0, 1, 0, 0], [0, 0, 0, -2, 1]]


def test_jumps_read_the_state_before_the_impulse():
    def impulses(**keys):
        keys = {"memory": "restart", **keys} | ({} if "when" in keys else {"every": 1})
        return system(["D(x) = -x", "D(y) = -y"], ["x", "y"], impulses=keys).form.impulses

    swapped = impulses(jump=["x = y + k", "y = x + 0.25*(y - x)"])
    assert (swapped.gain.floats.tolist(), [*map(to_text, swapped.add)]) == (
        [[0, 1], [0.75, 0.25]],
        ["k", "0"],
    )
    assert impulses(jump="y = 0.5*y + 2") == impulses(gain=[1, 0.5], add={"y": 2})
    assert impulses(gain="A").gain.floats.tolist() == A.tolist()
    reset = impulses(when="x >= 1", jump="x = sin(y)")
    assert [*map(to_text, (reset.when, *reset.formulas))] == ["x >= 1", "sin(y)", "y"]


def test_a_restart_clears_the_fractional_links_and_keeps_the_rate():
    keys = {"every": 1, "gain": 0.5, "memory": "restart"}
    gain = system("D(x, 1.5) + D(x, 0.5) = -x", ["x"], impulses=keys).form.impulses.gain
    assert gain.floats.diagonal().tolist() == [0.5, 0, 1]


@pytest.mark.parametrize(
    ("text", "function"),
    [
        (
            "0.8*s^2.2 + 0.5*s^0.9*exp(-0.1*s) + 1",
            lambda s: s**2.2 + (0.5 * s**0.9 * np.exp(-0.1 * s) + 1) / 0.8,
        ),
        ("(s^0.5 + 1)^2*(2 + exp(-s)) = 0", lambda s: (s**0.5 + 1) ** 2 * (1 + np.exp(-s) / 2)),
    ],
)
def test_a_characteristic_function_is_the_determinant_of_its_chain(text, function):
    form, s = fv.Linear(characteristic=text).form, 0.7 + 1.3j

    def delayed(terms):
        return sum(term.weights.floats * np.exp(-s * float(term.lag.value)) for term in terms)

    powers = np.diag([s ** float(order.value) for order in form.orders])
    matrix = powers @ (np.eye(form.size) - delayed(form.neutral)) - form.linear.floats - delayed(form.terms)
    assert np.linalg.det(matrix) == pytest.approx(function(s))


def test_a_linear_model_above_order_one_is_its_typed_twin():
    keys = {"time": "continuous", "order": [1.5, 0.5], "initial_rate": [3, 0]}
    linear = fv.Linear(**keys, matrix=A, input=J, delays=[{"weights": B, "lag": 0.5}])
    typed = system("D(x) = A*x + B*x(t - tau) + J", **keys)
    assert right_side(linear) == pytest.approx(right_side(typed))
    assert (linear.form.orders, linear.form.initial) == (typed.form.orders, typed.form.initial)


def test_parameters_may_be_files_literals_formulas_and_ranges(tmp_path):
    (tmp_path / "g.csv").write_text("2,-0.1\n-5,3\n")
    (tmp_path / "m.toml").write_text(
        'kind = "system"\ntime = "continuous"\norder = 0.9\nstates = { x = "n" }\n'
        'equations = ["D(x) = G*x + M*x + c.*x"]\n'
        '[parameters]\nn = 2\nG = "g.csv"\nL = "[1 -2; 3 4]"\nM = "2*L\' - eye(n)"\nc = ["1 .. 3", 0]\n'
    )
    model = fv.load(tmp_path / "m.toml")
    assert [str(span) for span in model.ranges.values()] == ["1 .. 3"]
    assert right_side(model.at()) == pytest.approx(np.add(A, [[3, 6], [-4, 7]]) @ x)
    assert fv.System.from_keys(model.to_dict(), None) == model


@pytest.mark.parametrize(
    ("equations", "keys", "cause"),
    [
        ("D(x) = J*x", {}, "in `J\\*x`.*2 by 1 and 2 by 1"),
        ("D(x) = tanh(x)(t - 1)", {}, "ambiguous"),
        ("D(x) = (x - J)(t - tau)", {}, "ambiguous"),
        ("D(x, 2) = -x1' - x", {}, "may be a derivative"),
        ("D(x) = 0.5*x_1'(t - 1) - x", {}, "may be a derivative"),
        ("D(x) = A\\x", {}, "left division"),
        ("D(x) = g(t - 1, x)", {"define": {"g(t, v)": "h*v"}, "parameters": {"h": "sin(t)"}}, "must be t"),
        ("D(x) = x", {"numbers": "complex", "impulses": SURFACE}, "whole state"),
        ("D(x) = h'(t) - x", {"define": {"h(t)": "sin(t)"}}, "may be a derivative"),
        ("D(x) = x", {"define": {"u": [[]]}}, "empty"),
        ("D(x) = ones(400)^32*x", {}, "products"),
        ("D(x) = |x|^{2}(t - 1)", {}, "ambiguous"),
        ("D(x) = x_1^{(2)}", {}, "for a derivative"),
        ("D(x) = A + x", {}, "2 by 2 and 2 by 1"),
        ("D(x) = [x; 1]", {}, "2 by 1 and 3 by 1"),
        ("D(x) = x^2", {}, "\\.\\^"),
        ("D(x) = switch([x; x] > 0, A, B)*x", {}, "4 by 1 and 2 by 2"),
        (["D(x1) = x"], {}, "two sides"),
        (["D(x1) = -x1", "x2 = x1"], {}, r"equations\[2\].*no highest derivative"),
        ("D(x) - D(x) = x", {}, "no highest derivative"),
        ("D(x1) = -x1", {}, "highest derivative of `x2`"),
        (["D(x) = -x", "D(x1) = 0"], {}, "3 real equations"),
        ("ones(2)*D(x) = x", {}, "do not determine"),
        ("x.*D(x) = 1", {}, "cannot be solved"),
        ("sin(t)*D(x) = x", {}, "differ from 0"),
        ("D(tanh(x)) = x", {}, "constant factors"),
        ("D(t*x) = x", {}, "constant factors"),
        ("D(x, 2.5) = x", {}, r"outside \(0, 2\]"),
        ("D(x, 1.5) = x", {"time": "delta"}, r"outside \(0, 1\]"),
        ("D(x) = x", {"order": "0.5 .. 1.5"}, "stay apart"),
        ("D(x) = x", {"order": None}, "needs `order`"),
        ("D(x) + D(x, 0.5) = x", {"time": "delta"}, "ambiguous"),
        ("D(x - x(t - 1), 1.5) = x", {}, "neutral"),
        ("D(x) = x", {"initial_rate": 1}, "no rate"),
        ("D(x) = x", {"initial": {"y": 1}}, "not a state"),
        ("D(x) = u", {"define": {"u": "-e", "e": "x + u"}}, "circular: (u uses e uses u|e uses u uses e)"),
        ("D(x) = x", {"define": {"f(s)": "f(s)"}}, "circular"),
        ("D(x) = x", {"define": {"error": "x"}}, "misplaced"),
        ("D(x) = P*x", {"parameters": {"P": "Q'", "Q": "P'"}}, "circular"),
        ("D(x) = integral(x(t - s)/(1 + s), s, 0, inf)", {}, "not proved integrable"),
        ("D(x) = integral(x(t - s), s, 0, inf)", {}, "not proved integrable"),
        ("D(x) = integral(x(t - s)/s, s, 0, 1)", {}, "not proved integrable"),
        ("D(x) = integral(x(t - s), s, -1, 1)", {}, "past alone"),
        ("D(x) = integral(sin(s*x(t - s)), s, 0, 1)", {}, "not a kernel"),
        ("D(x) = kron(ones(1000), ones(1000))*x", {}, "size limit"),
        ("D(x) = kron(eye(1000), eye(1000))*x", {}, "size limit"),
        ("D(x) = x(t + 1)", {}, "product"),
        ("D(x) = x(t - J)", {}, "product"),
        ("D(x) = log(J)", {}, "not a real number"),
        ("x' = -x", {}, "no highest derivative"),
        ("D(x) = f(A)*x", {"define": {"f(s)": "s^2"}}, "ambiguous"),
        ("D(x) = e", {"define": {"e": "[x1; e1]"}}, "circular"),
        ("D(x) = f(x)", {"define": {"e": "x", "f(s)": "1/(1 + e^s)"}}, "exp"),
        ("D(x) = x(1)", {}, "x_1"),
        ("D(x) = x(1 - x1)", {}, "product"),
        ("D(x) = A(x)", {}, "product"),
        ("D(x) = 2e-1", {"define": {"e": "x"}}, "ambiguous"),
        ("D(x) = 3e2", {"define": {"e": "x"}}, "ambiguous"),
        ("D(x) = -D(x - J)", {"parameters": {"D": A, "J": J}}, "ambiguous"),
        ("D(x) = tanh(x)", {"numbers": "complex"}, "split"),
        ("D(x) = i*x + j*x", {"numbers": "complex"}, "quaternion"),
        ("D(x) = im(x)", {"numbers": "quaternion"}, "ambiguous"),
        ("D(x) = x", {"error": "x - 1"}, "constant factors"),
        ("D(x) = x", {"error": "x - x(t - 1)"}, "cannot depend"),
        ("D(x) = x", {"impulses": {"when": "x >= 1", "gain": 0, "memory": "keep"}}, "ambiguous"),
        ("D(x) = x", {"time": "discrete", "impulses": {"every": 2, "jump": "x1 = 0"}}, "leaves out `x2`"),
        ("D(x) = f(x)", {"define": {"f": {"slopes": [1, 2], "bound": 1}}}, "admits no function"),
        ("D(x) = x", {"tau": 1}, r"x\(t - tau\)"),
        ("D(x) = x", {"x0": 1}, "`initial`"),
    ],
)
def test_bad_equations_name_their_cause(equations, keys, cause):
    with pytest.raises(fv.InputError, match=cause):
        system(equations, **keys)


@pytest.mark.parametrize("kernel", ["exp(-s^2)", "1/(1 + s)^2", "exp(-a*s)*cos(s)", "s^(-0.5)*exp(-s)"])
def test_an_integrable_kernel_is_accepted(kernel):
    model = system(f"D(x) = integral({kernel}*x(t - s), s, 0, inf)", ["x"], parameters={"a": "1 .. 2"})
    assert [past.kernel.end for past in model.form.distributed] == [None]


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("alpha", "`order`"),
        ("x0", "`initial`"),
        ("bias", "`input`"),
        ("tau", "`lag`"),
        ("lipschitz", "`activation`"),
    ],
)
def test_a_key_that_people_try_gets_the_right_advice(key, advice):
    with pytest.raises(fv.InputError, match=advice):
        fv.Hopfield(time="continuous", order=0.5, decay=1, weights=A, activation="tanh", **{key: 1})
