"""The hypotheses of the rules that place characteristic roots, and the transforms of kernels."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.integrate import quad

import fracverify as fv
from fracverify.checker.equilibria.steady import steady_field
from fracverify.checker.spectra.axis import Budget
from fracverify.checker.spectra.characteristic import Characteristic, Delay
from fracverify.checker.spectra.counting import change_of_phase
from fracverify.checker.spectra.float_balls import FloatBalls
from fracverify.checker.spectra.invertible import frobenius_norms
from fracverify.checker.spectra.kernels import kernel_transform
from fracverify.checker.spectra.masses import masses
from fracverify.checker.spectra.period_map import spectral_radius
from fracverify.checker.spectra.roots import place_roots
from fracverify.checker.spectra.transforms import delayed, moment
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, rationals
from fracverify.expressions.parser import parse
from fracverify.expressions.ranges import Undefined
from fracverify.expressions.tree import Name, number
from tests.edges.twins import assert_told_apart, found, system, twins

RESTARTS = {"every": 1, "gain": 10, "memory": "restart"}
restarted = twins("spectrum", "stable", impulses=RESTARTS)
unstable = twins("spectrum", "stable", "refuted")
two = twins("two-rest-points", "stable", "refuted")
apart = twins("two-rest-points", "synchronizes", "refuted")
ORIGIN = {"point": ["0"], "within": "0"}
local = twins("linearisation", "locally-stable")

ROWS = [
    # Every step is an impulse, which multiplies x by 10.
    restarted(
        "impulses in discrete time",
        "D(x) = -5*x",
        then={"time": "discrete", "impulses": {"every": 1, "gain": 10}},
    ),
    # The delayed term alone outweighs the decay.
    restarted("impulses with a delay", "D(x) = -5*x + {0|6*x(t - 1)}"),
    # E_0.3(-5) is 0.137.
    restarted("impulses with two orders", "D(x) = -5*x; D(y) = -5*y", order=[1, "{1|0.3}"]),
    # Gaps of 0.1 are allowed.
    restarted(
        "impulses with no period",
        "D(x) = -5*x",
        then={"impulses": {"min_gap": 0.1, "gain": 10, "memory": "restart"}},
    ),
    restarted("a gain that depends on k", "D(x) = -5*x", impulses=RESTARTS | {"gain": "{10|10 + 1/k}"}),
    unstable("restarts of a chain", "D(x) = -x/100 - {0|D(x, 0.5)/100}", impulses=RESTARTS),
    # At x = 5 the amplification is near 3, and the Jacobian's trace is 1.
    local(
        "an amplification away from 0",
        "D(x) = {1|(2 + tanh(x - 2))}*(x - 5 - 3*y); D(y) = 3*x - 15 - 2*y",
        equilibrium=[5, 0],
    ),
    # With y at 1, x does not rest at 0.
    apart(
        "a response that acts on the drive",
        "D(x) = -x + {0|2*(y - x)}; D(y) = -x + (y - x)*(1 - (y - x)^2)",
        error="y - x",
        forged={"x": ORIGIN, "y": {"point": ["1"], "within": "0"}},
    ),
    # There is one equilibrium, at 0.
    *(
        two(
            f"a box that Krawczyk's operator leaves {side}",
            "D(x) = -x + {2*tanh(x)|0}",
            forged={"points": [ORIGIN, {"point": [centre], "within": "1/2", "radii": ["1/2"]}]},
        )
        for side, centre in {"downwards": "1", "upwards": "-1"}.items()
    ),
    # The zero near 2 moves with t.
    two(
        "a box around a moving zero",
        "D(x) = -x + {2|(2 + sin(t)/100)}*tanh(x)",
        forged={"points": [ORIGIN, {"point": ["1.915"], "within": "1/10", "radii": ["1/10"]}]},
    ),
    twins("global-stability", "locally-stable")(
        "convergence with no envelope", "D(x) = -{(2 + sin(t))*x|x^3}"
    ),
    # A gain of size 3 is above e.
    *(
        restarted(f"the gains {gains}", "D(x) = -x", impulses=RESTARTS | {"gain": gains})
        for gains in ("2 .. {2.5|3}", "-{2.5|3} .. 1")
    ),
    # The delayed term outweighs the decay.
    *(
        twins("spectrum", "stable")(
            f"an unstable block of {own}", f"D(x) = -x + {first}*x(t - 1); D(y) = -y + {second}*y(t - 1)"
        )
        for own, first, second in [("x", "{0.5|2}", 0.5), ("y", 0.5, "{0.5|2}")]
    ),
    # At a = 1 the equilibrium is 1.
    local(
        "a box that holds the equilibrium at one end of a range",
        "D(x) = a - x",
        parameters={"a": "0 .. {0.1|1}"},
        forged={"point": [0], "within": "1/2"},
    ),
    local(
        "a box that holds the equilibrium at the other end",
        "D(x) = -a - x",
        parameters={"a": "0 .. {0.1|1}"},
        forged={"point": [0], "within": "1/2"},
    ),
]


@pytest.mark.parametrize("row", ROWS)
def test_the_rule_tells_the_twins_apart(row):
    assert_told_apart(row)


def test_a_chain_has_no_critical_order():
    """Its matrix changes with the order."""
    plain, chain = (
        found("spectrum", system(f"D(x) = -x{lower}"), "stable") for lower in ("", " - D(x, 0.5)")
    )
    assert plain.verdict == chain.verdict == "proved"
    assert ("critical_order" in plain.figures, "critical_order" in chain.figures) == (True, False)


def exact(rows):
    entries = np.array([rationals(map(Fraction, row)) for row in rows])
    return Bounds(entries, entries)


def equation(time, present, past=None, lag=None):
    delays = (Delay(exact(past), lag or Interval.point(1)),) if past else ()
    return Characteristic(time, (Interval.point(1),) * len(present), exact(present), delays)


@pytest.mark.parametrize(
    ("present", "past", "is_chain"),
    [
        ([[0, 1], [1, 1]], None, True),
        ([[0, 1], [1, 1]], [[1, 0], [0, 0]], False),
        ([[0, 1, 1], [0, 0, 1], [1, 1, 1]], None, False),
        ([[0, -1], [1, 1]], None, False),
        ([[1, 1], [0, 1]], None, False),
    ],
)
def test_a_link_is_the_whole_right_side_of_an_earlier_state(present, past, is_chain):
    assert equation("continuous", present, past).ends_in_links(len(present) - 1) == is_chain


@pytest.mark.parametrize("ends", [(0, 3), (-3, 0)])
def test_a_block_keeps_a_delay_whose_weight_may_be_0(ends):
    weights = Bounds(*(exact([[0, end, 0], [end, 0, 0], [0, 0, 0]]).lo for end in ends))
    whole = equation("continuous", -np.eye(3))
    whole = replace(whole, delays=(Delay(weights, Interval.point(2)),))
    assert sorted((sorted(rows), len(whole.block(rows).delays)) for rows in whole.blocks()) == [
        ([0, 1], 1),
        ([2], 0),
    ]


def test_at_rest_a_kernel_counts_by_its_mass():
    kernel = kernel_transform(number(1), number(0), number(3), {})
    whole = replace(equation("continuous", [[-1]]), delays=(Delay(exact([[2]]), kernel),))
    assert whole.at_rest.lo[0, 0] <= 5 <= whole.at_rest.hi[0, 0] < 6


@pytest.mark.parametrize(("size", "steps", "turn"), [(3, 4, 2.5), (40, 45, 0.02)])
def test_the_phase_of_a_determinant_is_followed_over_long_steps_and_long_paths(size, steps, turn):
    path = FloatBalls.exact(np.exp(1j * turn * np.arange(steps + 1))[:, None, None] * np.eye(size))
    with np.errstate(all="ignore"):
        change = change_of_phase(path, Budget(9999))
    assert abs(change.middle - size * steps * turn) <= change.radius < 1


def test_no_diagonal_similarity_lowers_the_frobenius_norm_of_a_symmetric_matrix():
    matrix = np.array([[[3.0, 2], [2, 5]]])
    assert frobenius_norms(matrix) == pytest.approx(np.linalg.norm(matrix))


@pytest.mark.parametrize(("shortest", "side"), [(1, "inside"), (0, "ill-posed")])
def test_a_lag_that_may_be_0_may_leave_a_step_unsolvable(shortest, side):
    """With no lag, the second state's step is y - y = y(0)."""
    lags = Interval(Fraction(shortest), Fraction(2))
    both = equation("discrete", [["1/2", 0], [0, 0]], [[0, 0], [0, 1]], lags)
    assert place_roots(lambda _: both, {}, shared=True).side == side


NAMES = {name: Name(name) for name in "sa"}
KERNELS = [
    ("(1 + s)^(-2)", 0, 2),
    ("1/cos(s)", 0, 1),
    ("s^(-1.5)", 1, 2),
    ("s^a", 0, 2),
    ("(s - 1)^3", 0, 2),
    ("(1 - s)^3*s^0.5", 0, 2),
    ("s*exp(-2*s)*cos(3*s)", 0, None),
    ("exp(-s)*s^(-0.5)", 0, None),
    ("s^1.5*sinh(1 - s)", 1, 3),
    ("1/(1 + s^3)", 1, None),
    ("sqrt(4*s*exp(-s))", 0, 3),
    ("sin(2*s + 1) - cosh(s)", 1, 2),
]


@pytest.mark.parametrize(("density", "start", "end"), KERNELS)
def test_a_transform_and_a_mass_hold_what_quadrature_gives(density, start, end):
    formula, box = parse(density, NAMES), {"a": Interval(Fraction(1), Fraction(2))}
    code = compile(density.replace("^", "**"), "kernel", "eval")

    def integral(weigh):
        values = lambda s: weigh(eval(code, vars(np) | {"a": 2, "s": s}), s)  # noqa: E731
        return quad(values, start, end or 200, points=[start + 1, start + 0.5], limit=400, complex_func=True)[
            0
        ]

    transform = kernel_transform(formula, number(start), end and number(end), box)
    for w in (0, 0.5j, 1 + 2j):
        with np.errstate(all="ignore"):
            ball = transform.at(FloatBalls.exact([w]))
        truth = integral(lambda value, s, w=w: value * np.exp(-w * s))
        assert abs(ball.middle[0] - truth) <= ball.radius[0] + 2e-5 < 9
    signed, size = masses(formula, Fraction(start), end and Fraction(end), box)
    assert signed.lo - 2e-5 <= integral(lambda value, s: value).real <= signed.hi + 2e-5
    assert integral(lambda value, s: abs(value)).real <= size + 2e-5


def test_a_kernel_must_be_real_up_to_its_end():
    with pytest.raises(Undefined):
        kernel_transform(parse("tanh(sqrt(1 - s))", NAMES), number(0), number(2), {})


def test_a_kernel_with_an_uncertain_end_has_the_mass_of_each():
    ends = {"a": Interval(Fraction(1), Fraction(2))}
    mass = kernel_transform(parse("abs(s)", NAMES), number(0), Name("a"), ends).integral
    assert mass.lo <= 0.5 and 2 <= mass.hi < 5


@pytest.mark.parametrize("centre", [0.4j, 0.3 + 2j, -2 + 1j, 3])
@pytest.mark.parametrize("radius", [0.01, 0.3])
def test_a_transform_holds_its_values_around_the_rim_of_a_ball(centre, radius):
    ball, rim = FloatBalls.exact([centre]).widened(radius), centre + radius * np.exp(1j * np.arange(12) / 2)
    with np.errstate(all="ignore"):
        moved, lagged = moment(1, ball), delayed(ball, FloatBalls.exact([1.5]))
    assert (abs((1 - (1 + rim) * np.exp(-rim)) / rim**2 - moved.middle) <= moved.radius).all()
    assert (abs(np.exp(-1.5 * rim[rim.real >= 0]) - lagged.middle) <= lagged.radius).all()


@pytest.mark.parametrize("rows", [[[3]], [[2, 5], [0, 2]], [[1, 9], [1, 1]]])
def test_the_radius_of_a_period_map_is_enclosed_at_both_ends_of_its_matrix(rows):
    low, high = np.array(rows), np.array(rows) + 1 / 64
    one, gain = Interval.point(1), exact(np.eye(len(rows)))
    radius = spectral_radius(Bounds(exact(rows).lo, exact(high).lo), one, one, gain)
    assert all(radius.lo <= np.exp(np.linalg.eigvals(each).real.max()) <= radius.hi for each in (low, high))


def test_a_large_field_is_enclosed_over_the_whole_of_a_box():
    net = fv.Hopfield(time="continuous", order=1, decay=0, weights=np.eye(33), activation="x^3")
    values = steady_field(net).values([Interval(Fraction(1), Fraction(2))] * 33)
    assert (values.lo <= 1).all() and (values.hi >= 8).all()
