"""The parts that are recognised in a right side add up to it, and are what the rules take them for."""

from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.enclosures import Enclosures
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Name, Number, number
from fracverify.models.matrix import Matrix
from fracverify.models.terms import MEMBERS, Kernel, Lag, Switching
from tests.control import reference
from tests.edges.twins import found, system
from tests.equations.test_lowering import right_side, x

RANGES = {"a": "1 .. 2", "b": "2 .. 4"}
VALUES = {"a": number(Fraction(5, 4)), "b": number(3)}
POINTS = np.linspace(-9, 9, 181)


def assert_parts_add_up(form):
    typed, parts = (SimpleNamespace(form=each.written_out) for each in (form, replace(form, typed=None)))
    assert right_side(parts) == pytest.approx(right_side(typed))


def with_ranges(equations, **keys):
    used = {name: span for name, span in RANGES.items() if f"{name}*" in equations}
    return system(equations, parameters=used, **keys)


@pytest.mark.parametrize(
    "text",
    [
        "-x + 2*x(t - 1) - y(t - 2)",
        "tanh(2*x) + tanh(x - 3*y)/2 + sin(a*x + 1)",
        "tanh(a*x + y)*sin(b*x + y)",
        "tanh(x + y)*sin(2*x + 2*y + 1) + tanh(x + y)*sin(x - y)",
        "tanh(x + y(t - 1)) + sin(x(t - 1) - y(t - 1)) + tanh(x(t - 1) + x(t - 2))",
        "tanh(x + y + t) + sin(x + t) + t*tanh(y)",
        "tanh(x)*sin(y) + tanh(x + 0*y) + x*y",
        "(abs(x + 1) - abs(x - 1))/2 + 3*tanh(x) - sin(x)",
        "-2*x^3 + x(t - 1)^3 - (x + y)^3 + y^3",
        "(1 + 2*sign(y))*(3 - tanh(x)) + (x + 1)*(x - 1)",
        "-(2 + sin(x))*(x - tanh(y))",
        "-sin(x)*(x - y)",
        "-(1 + x^2)*(x - y)",
        "(2 + sin(x))*(3 + cos(x))",
        "(2 + sin(y))*(x - y)",
        "integral(exp(-s)*(1 + tanh(x(t - s))), s, 0, 2) + integral(x(t - s) - 2*sin(y(t - s)), s, 1, 3)",
        "integral(x(t - s)*y(t - s), s, 0, 1) + tanh(integral(x(t - s), s, 0, 2))",
        "sin(t)*integral(a*tanh(x(t - s) + y(t - s)), s, 0, a*2)",
    ],
)
def test_the_parts_add_up_to_the_typed_right_side(text):
    form = with_ranges(f"D(x) = {text}; D(y) = x - y + 2*tanh(x) + 1").form.substituted(VALUES)
    assert_parts_add_up(form)
    for function in (
        *form.amplification,
        *form.behaviour,
        *(f for term in form.terms for f in term.activation),
    ):
        assert function.names <= {"x"}
    for function in form.amplification:
        values = evaluate(function, {"x": POINTS})
        assert np.min(values) > 0.9 and np.max(values) < 13


def test_functions_are_not_merged_into_one_that_another_row_has():
    parts = "1 + tanh(x(t - s))", "sin(x(t - s))"
    first, second, both = (f"integral(exp(-s)*({each}), s, 0, 1)" for each in (*parts, " + ".join(parts)))
    assert_parts_add_up(system(f"D(x) = {first} + {second}; D(y) = 2*{both}").form)


@pytest.mark.parametrize(
    ("text", "has_delays"),
    [
        ("D(x) = -x*sin(x)", False),
        ("D(x) = -x(t - 1)", True),
        ("D(x) = -x*x(t - 1)", True),
        ("D(x) = -x*integral(x(t - s), s, 0, 1)", True),
        ("D(x - x(t - 1)/2) = -x", True),
    ],
)
def test_each_way_to_read_the_past_is_a_delay(text, has_delays):
    assert system(text).form.has_delays == has_delays


def test_a_term_with_a_lag_is_a_delay():
    assert fv.Linear(
        time="continuous", order=1, matrix=[[-1]], delays=[{"weights": [[1]], "lag": 1}]
    ).form.has_delays


@pytest.mark.parametrize(
    ("text", "rests"),
    [
        ("-x + integral(sin(x(t - s)), s, 0, 2)", True),
        # Its value at 0 is 2 - 1.
        ("-1 + integral(cos(x(t - s)), s, 0, 2)", False),
        ("2*cos(x) - 2", True),
        ("2*cos(x) - 1", False),
        ("-x; D(y) = 1", False),
        ("-x + f(x)", True),
        ("-x + f(x + 1)", False),
        ("-x + tanh(f(x) + 1)", False),
        ("-x + tanh(integral(cos(x(t - s)), s, 0, 2))", False),
    ],
)
def test_the_origin_rests_only_where_the_right_side_vanishes(text, rests):
    define = {"f": {"slopes": [0, 1], "at_zero": 0}}
    assert system(f"D(x) = {text}", define=define).form.rests_at_zero({}) == rests


@pytest.mark.parametrize(
    ("argument", "slopes"),
    [
        ("x", (1, 2)),
        ("3*x + 1", (3, 6)),
        ("-x", (-2, -1)),
        ("a*x", None),
        ("x^2", None),
        ("x + log(a*1 - 1.5)", None),
    ],
)
def test_a_class_keeps_its_slopes_only_under_a_real_affine_argument(argument, slopes):
    model = with_ranges(f"D(x) = f({argument})", define={"f": {"slopes": [1, 2]}})
    (function,) = model.form.terms[0].activation
    if slopes:
        span = Enclosures(model, model.form).slopes(function)
        assert (span.lo, span.hi) == slopes
    else:
        with pytest.raises(fv.InputError, match="only as an activation"):
            Enclosures(model, model.form).slopes(function)


@pytest.mark.parametrize("choice", MEMBERS)
@pytest.mark.parametrize(
    "given",
    [
        {"slopes": [1, 3], "at_zero": -2},
        {"slopes": [-3, -1]},
        {"slopes": [-2, 0], "bound": 1, "at_zero": 0.5},
        {"slopes": [-0.5, 4], "bound": 2},
    ],
)
def test_each_member_is_in_its_class(given, choice):
    (members,) = system("D(x) = f(x)", define={"f": given}).form.classes
    values = evaluate(members.member(choice), {"x": POINTS}) + 0 * POINTS
    quotients, (low, high) = np.diff(values) / np.diff(POINTS), given["slopes"]
    assert low - 1e-9 <= quotients.min() <= quotients.max() <= high + 1e-9
    assert abs(values).max() <= given.get("bound", np.inf)
    assert values[90] == pytest.approx(given.get("at_zero", values[90]))


def test_the_member_that_a_refutation_prints_keeps_two_simulations_apart():
    random, refuted = np.random.default_rng(0), 0
    for _ in range(8):
        own, delayed, factor, shift = np.round(random.uniform(-3, 3, 4), 1)
        model = system(
            f"D(x) = -x + ({own})*f(({factor})*x + ({shift})) + ({delayed})*f(x(t - 1))",
            order=0.9,
            define={"f": {"slopes": [-0.5, 1], "bound": 2, "at_zero": 0.25}},
        )
        outcome = found("member", model, "stable")
        if outcome.verdict == "refuted":
            printed = outcome.statement.partition("For f(x) = ")[2].partition(": ")[0]
            f = eval(f"lambda x: {printed}", {"max": np.maximum, "min": np.minimum})

            def field(t, now, past, f=f, weights=(own, delayed), factor=factor, shift=shift):
                return -now + weights[0] * f(factor * now + shift) + weights[1] * f(past)

            ends = [
                reference.run(field, 0.9, [start], 40, lag=1, steps=800)[1][600:] for start in (-9, 0.1, 9)
            ]
            assert np.ptp(ends) > 0.2
            refuted += 1
    assert refuted >= 4


def test_a_value_at_zero_is_not_rounded():
    form = system("D(x) = cos(x + 1)").form
    assert not isinstance(form.at_zero(form.terms[0].activation[0]), Number)


@pytest.mark.parametrize(
    "change",
    [
        {"read": Kernel(number(1), number(0), number(1))},
        {"read": Lag(number(1)), "switching": Switching(Matrix.identity(1), (number(1),), by_target=False)},
    ],
)
def test_a_term_that_is_no_plain_lag_is_not_taken_for_one(change):
    (term,) = system("D(x) = tanh(x)").form.terms
    with pytest.raises(fv.InputError, match="covered here"):
        _ = replace(term, **change).with_signs([Name("x")]).lag


@pytest.mark.parametrize("by_target", [False, True])
def test_a_weight_switches_with_the_size_of_its_own_state(by_target):
    form = system("D(x) = tanh(x) + 2*tanh(y); D(y) = 3*tanh(x) + 4*tanh(y)").form
    (term,) = form.terms
    switching = Switching(term.weights * -3, (number(1),) * 2, by_target=by_target)
    form = replace(form, terms=(replace(term, switching=switching),), typed=None)
    factors = np.where(abs(x) > 1, -3, 1)
    weights = np.array([[1, 2], [3, 4]]) * (factors[:, None] if by_target else factors)
    assert right_side(SimpleNamespace(form=form)) == pytest.approx(weights @ np.tanh(x))


def test_each_entry_of_a_list_keeps_its_own_class():
    define = {"f": [{"slopes": [0, 5]}, {"slopes": [0, 1]}]}
    model = fv.System(time="continuous", order=1, states={"x": 2}, equations="D(x) = f(x)", define=define)
    assert [Enclosures(model, model.form).slopes(f).hi for f in model.form.terms[0].activation] == [5, 1]
