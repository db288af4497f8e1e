"""Guards of tails, of excited roots and of realness."""

import math

import pytest

from fracverify.checker.kernel import judge
from fracverify.checker.spectra.masses import masses
from fracverify.expressions.parser import parse
from fracverify.expressions.tree import Name
from tests.edges.twins import assert_told_apart, system, twins

PAIR = {"error": "y - x"}
JUMPS = {"every": 1, "memory": "restart"}
ROWS = [
    twins("nonlinear-jumps", "synchronizes", **PAIR)(
        "a jump that is not real cancels from the error",
        "D(x) = -x; D(y) = -y",
        impulses=JUMPS | {"jump": ["x = {sin|sqrt}(x)", "y = {sin|sqrt}(x) + tanh(y - x)/2"]},
    ),
    twins("adaptive", "synchronizes-on-average", time="discrete", **PAIR)(
        "an input that is not real cancels from the error",
        "D(x) = -x + {sin|log}(2 - t); D(y) = -y + {sin|log}(2 - t) - d*(y - x); D(d) = (y - x)^2",
    ),
    # While the drive is at 6, the error's step reads 0 = its memory.
    twins("controlled", "synchronizes", time="discrete", **PAIR)(
        "a step that a far drive makes unsolvable",
        "D(x) = -x; D(y) = -y - (y - x) + {tanh(x)|x}*(y - x)/2 - (y - x)^3*{1|0} + tanh(y)/10 - tanh(x)/10",
    ),
    # The loop's gain passes 1 only near the frequency 30.
    twins("frequency", "contracting")(
        "the mass of a kernel past the last cell",
        "D(x) = -x + {1|100}*integral(exp(-s)*cos(30*s)*sin(x(t - s)), s, 0, inf)",
    ),
]


@pytest.mark.parametrize("row", ROWS)
def test_the_rule_tells_the_twins_apart(row):
    assert_told_apart(row)


@pytest.mark.parametrize(("density", "mass"), [("(1 + s)^-1.5", 2), ("1/(1 + s^2)", math.pi / 2)])
def test_the_mass_of_a_kernel_holds_its_slow_tail(density, mass):
    signed, size = masses(parse(density, {"s": Name("s")}), 0, None, {})
    assert signed.lo <= mass <= signed.hi
    assert mass <= size < 1.1 * mass


def test_a_root_that_one_value_leaves_unexcited_refutes_no_range():
    """At a = 0 the link starts at 0 and stays there, so every solution is constant."""

    def verdict(span):
        model = system("D(x, 1) = D(x, 0.5) + a*x", parameters={"a": span})
        return judge(model, "bounded", {"rule": "spectrum"}).verdict

    assert (verdict("0.01 .. 0.02"), verdict("-0.01 .. 0.01")) == ("refuted", "unknown")


def test_a_nonlinear_refutation_needs_a_stable_neutral_part():
    def outcome(weight):
        model = system(f"D(x - {weight}*x(t - 1)) = tanh(x)")
        return judge(model, "stable", {"rule": "unstable-rest-point", "point": [0], "within": 0})

    assert outcome(0.5).verdict == "refuted"
    assert "spectral radius below 1" in outcome(2).statement
