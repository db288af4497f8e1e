"""The equation of a stated error, and drives whose solutions may end."""

import numpy as np
import pytest

from fracverify.checker.control.subject import drive_field
from fracverify.checker.error_system import error_system
from fracverify.expressions.numeric import evaluate
from tests.edges.twins import assert_told_apart, system, twins

by_norms = twins("network", "synchronizes", error="y - x")
by_roots = twins("spectrum", "synchronizes", error="y - x")
# The error y obeys D y = -y, so only the existence of the drive is in doubt.
flow = twins("spectrum", "synchronizes", error="y")
jumping = twins("network", "synchronizes", error="y")
steps = twins("network", "synchronizes", error="y", time="discrete")
PILING = {"surface": "k + 1/(2 + x^2)", "memory": "restart"}

ROWS = [
    # x is a multiple of sqrt(t), and y - x tends to 1.
    by_norms("states of two orders", "D(x) = 1; D(y) = 1 - (y - x)", order=[0.5, "{0.5|0.9}"]),
    # x = 2 t, and y - x tends to -1.
    by_roots(
        "a neutral term in the drive alone", "D(x - 0.5*x(t - 1)) = 1; D(y - {0.5|0}*y(t - 1)) = 1 - (y - x)"
    ),
    # x = t, whose integral drives the error.
    by_roots(
        "a distributed mismatch",
        "D(x) = 1; D(y) = 1 - (y - x) + 0.1*integral({y(t - s) - |}x(t - s), s, 0, 1)",
    ),
    by_roots(
        "an integral inside a function",
        "D(x) = 1; D(y) = 1 - (y - x) + {0|tanh(integral(x(t - s), s, 0, 1))}",
    ),
    # Where y = x, the two have different rates.
    by_norms(
        "an amplification",
        "D(x) = {1|(2 + sin(x))}*(1 + tanh(x)/9); D(y) = {1|(3 + sin(y))}*(1 + tanh(y)/9 - (y - x))",
    ),
    # x + y and x - y have the rates -1 and 1.
    by_roots(
        "entries that share their states",
        "D(x) = {-x|-y}; D(y) = {-y|-x}; D(z) = 1",
        error=["x + y", "x - y"],
    ),
    by_roots(
        "an entry that holds no state alone",
        "D(x) = {-x|x}; D(y) = -y; D(z) = {-z|-z - 2*x}; D(w) = 1",
        error=["y", "x + z", "x - z"],
    ),
    by_roots(
        "a factor that is a range",
        "D(x) = -x; D(y) = {-y|y}",
        error="a*y - x",
        parameters={"a": "{1|1 .. 2}"},
    ),
    # The drives below blow up from some start.
    flow("a steep growth of the state itself", "D(x) = {-x^3|x^3}; D(y) = -y"),
    flow("products that are no squares", "D(x) = {z*z|-x*z}; D(z) = -x*z; D(y) = -y"),
    flow("a steep decay in another state", "D(x) = -{x|z}^3; D(z) = -{z|x}^3; D(y) = -y"),
    flow("a steep integrand", "D(x) = integral({tanh(x(t - s))|x(t - s)^3}, s, 0, 1); D(y) = -y"),
    flow("a turning field with a neutral term", "D(x - {0|0.5}*x(t - 1)) = z*z; D(z) = -x*z; D(y) = -y"),
    flow(
        "a turning field of two orders that is no polynomial",
        "D(x) = z*{z|exp(z)}; D(z) = -x*{z|exp(z)}; D(y) = -y",
        order=[0.8, 0.9, 1],
    ),
    jumping(
        "a turning field of two orders with a varying lag",
        "D(x) = z*z + x(t - {1|1 - sin(t)^2}); D(z) = -x*z; D(y) = -y",
        order=[0.8, 0.9, 1],
    ),
    jumping(
        "surfaces that scale the drive", "D(x) = -x; D(y) = -y", impulses=PILING | {"gain": ["{1|2}", 1]}
    ),
    jumping(
        "surfaces that shift the drive",
        "D(x) = -x; D(y) = -y",
        impulses=PILING | {"gain": 1, "add": ["{0|2}", 0]},
    ),
    # From some start, the step x - F(x) = x(0) of each drive below has no solution.
    steps("a square", "D(x) = 1 + {tanh(x)|x^2}; D(y) = -y"),
    steps("a remainder in a copy of the error", "D(x) = 1 - x + {0|exp(x + sin(t))}; D(y) = -y"),
    steps("a steep decay after a slope of 2", "D(x) = 2*x - {0|exp(x + sin(t))}; D(y) = -y"),
    steps("a relay", "D(x) = 1 - {tanh|sign}(x); D(y) = -y"),
    steps(
        "a slope that may be 1",
        "D(x) = a*x + 0.1*tanh(x) + 1; D(y) = -y",
        parameters={"a": "0.5 .. {0.6|1.5}"},
    ),
    steps(
        "a weight that may be 1", "D(x) = a*max(x, 0) + 1; D(y) = -y", parameters={"a": "0.5 .. {0.6|1.5}"}
    ),
    # The first twins last from starts near 0. The second leave that neighbourhood, and then end.
    steps("an input", "D(x) = -x + x^2 + {0|2}; D(y) = -y"),
    steps("a response that pushes the drive", "D(x) = -x + x^2 + {0|y}; D(y) = -y"),
    steps("a response that pushes the drive in a product", "D(x) = -x + x^2 + {0|y^2*x^2}; D(y) = -y"),
    steps("a delay", "D(x) = -x + x^2 + {0|3*x(t - 1)}; D(y) = -y"),
    steps("a factor that grows with t", "D(x) = -x + {1|exp(t)}*x^2; D(y) = -y"),
    steps("a kink", "D(x) = -x + x^2 + {0|abs(x)/2}; D(y) = -y"),
    steps("impulses", "D(x) = -x + x^2; D(y) = -y", then={"impulses": {"every": 2, "gain": [9, 0.5]}}),
    twins("controlled", "quasi-synchronizes", error="y", time="discrete")(
        "a drive that lasts only near 0", "D(x) = -x + {0|x^2}; D(y) = -y"
    ),
    # No solution exists whose error could fail to vanish.
    twins("spectrum", "synchronizes", "refuted", error="y", time="discrete")(
        "a refutation with no drive", "D(x) = 1 + {tanh(x)/2|x^2}; D(y) = y/2"
    ),
    # The behaviours do not cancel from y - 2 x, which tends to -1.
    twins("network", "synchronizes")(
        "a steep decay in a scaled error",
        "D(x) = 1 - x^3; D(y) = 1 - y^3 - (y - {1|2}*x)",
        error="y - {1|2}*x",
    ),
    # Here x' = -x^3 and (x + y)' = -x^3 + y^3 - (x + y).
    twins("network", "synchronizes")(
        "a steep growth in an error of two entries",
        "D(x) = -x - x^3; D(y) = -y {-|+} y^3; D(z) = -z",
        error=["x", "{y|x + y}"],
    ),
    flow("a growth that is steep in one state of two", "D(x) = max({x|x^2}, z); D(z) = -z; D(y) = -y"),
    # At one of the two lags, the step has no solution.
    *(
        steps(
            f"{field} at a lag that may be 0",
            f"D(x) = 1 + {field}*x(t - h); D(y) = -y",
            parameters={"h": "0 .. 1"},
        )
        for field in ("{0.5|1}", "{0.1|1}*x + 0.5")
    ),
    # A member need be 0 only at 0.
    by_norms(
        "a class in the drive alone",
        "D(x) = 1 - x + f(x)/2; D(y) = 1 - y + {0.5|0}*f(y)",
        define={"f": {"slopes": [0, 1], "at_zero": 0}},
    ),
]


@pytest.mark.parametrize("row", ROWS)
def test_the_rule_tells_the_twins_apart(row):
    assert_told_apart(row)


@pytest.mark.parametrize("error", [["y - x"], ["2*y - x"], ["x", "x + y"], ["x + y", "x - y"], ["y", "x"]])
def test_the_errors_equation_is_the_error_of_the_right_sides(error):
    def right_sides(x, y):
        return np.array([1 - x**3 + np.tanh(y), x - 2 * y**5 + np.sin(x * y)])

    def value(formulas, names, values):
        known = dict.fromkeys(derived.drive_names, 0) | dict(zip(names, values, strict=False))
        return np.array([evaluate(formula, known) for formula in formulas])

    derived = error_system(system("D(x) = 1 - x^3 + tanh(y); D(y) = x - 2*y^5 + sin(x*y)", error=error))
    stated, e, z = (
        derived.error.floats,
        np.array([0.7, -0.4])[: len(error)],
        np.array([0.9])[: 2 - len(error)],
    )
    moved, rest = (value(derived.increments.field, derived.error_names, each) for each in (e, 0 * e))
    assert moved - rest == pytest.approx(stated @ (right_sides(*derived.along_error.floats @ e) - [1, 0]))
    mismatch = value(derived.mismatch, derived.drive_names, z)
    assert mismatch == pytest.approx(stated @ right_sides(*derived.along_drives.floats @ z))


@pytest.mark.parametrize("part", ["9*x", "9*tanh(x)", "x^3"])
def test_a_drive_keeps_what_stands_beside_an_amplified_product(part):
    model = system(f"D(x) = {part} + exp(sin(x))*max(-x, sin(t) - 2*x); D(y) = -y", error="y")
    form = drive_field(model, saturated=False).form
    assert evaluate(form.field[0], {form.states[0]: 2, "t": 1}) == pytest.approx(
        evaluate(model.form.field[0], {"x": 2, "t": 1})
    )
