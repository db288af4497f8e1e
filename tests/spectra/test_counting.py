"""The balls in double precision, the transforms and the count of roots, below the level of models."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import acb, acb_mat, arb

from fracverify.checker.rule import Rejected
from fracverify.checker.spectra.axis import Budget, Cells, Uncovered, cover
from fracverify.checker.spectra.characteristic import Characteristic, Delay
from fracverify.checker.spectra.counting import change_of_phase, counted, roots_around
from fracverify.checker.spectra.float_balls import FloatBalls
from fracverify.checker.spectra.invertible import MatrixSets, phases
from fracverify.checker.spectra.kernels import kernel_transform
from fracverify.checker.spectra.roots import place_roots
from fracverify.exact.balls import precision
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, rationals
from fracverify.expressions.parser import parse
from fracverify.expressions.tree import Name, number
from tests.spectra.independent import random_system, root_count


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"), precision(200):
        yield


def point(value):
    return Interval.point(Fraction(str(value)))


def bounds(rows):
    entries = rationals(Fraction(str(entry)) for entry in np.ravel(rows)).reshape(np.shape(rows))
    return Bounds(entries, entries)


def characteristic(time, orders, present, delays):
    terms = tuple(Delay(bounds(weights), point(lag), neutral) for weights, lag, neutral in delays)
    return Characteristic(time, tuple(map(point, orders)), bounds(present), terms)


def holds(balls, values):
    pairs = zip(balls.middle.ravel(), balls.radius.ravel(), values, strict=True)
    return all(abs(value - acb(complex(middle))) < arb(float(radius)) for middle, radius, value in pairs)


def random_balls(rng, shape, width):
    """The balls, and a member of each on its rim."""
    middle = (rng.normal(size=shape) + 1j * rng.normal(size=shape)) * 10.0 ** rng.uniform(-3, 1.5, shape)
    radius = width * abs(middle)
    turns = [acb(0, turn).exp() for turn in rng.uniform(0, 7, middle.size)]
    members = [
        acb(complex(m)) + turn * float(r) for m, r, turn in zip(middle.flat, radius.flat, turns, strict=True)
    ]
    return FloatBalls(middle, radius), members


@pytest.mark.parametrize("width", [0, 1e-9, 0.3])
def test_each_operation_holds_what_arb_computes(width):
    rng = np.random.default_rng(1)
    (x, xs), (y, ys) = random_balls(rng, (12, 12), width), random_balls(rng, (12, 12), width)
    assert holds(x + y, [a + b for a, b in zip(xs, ys, strict=True)])
    assert holds(x * y, [a * b for a, b in zip(xs, ys, strict=True)])
    assert holds(x @ y, (acb_mat(12, 12, xs) * acb_mat(12, 12, ys)).entries())
    assert holds(x.sum(1), [sum(xs[12 * row : 12 * row + 12]) for row in range(12)])
    assert holds(x.reciprocal(), [1 / a for a in xs])
    assert holds(x.exp(), [a.exp() for a in xs])
    assert holds(x.log(), [a.log() for a in xs])
    assert np.isfinite(x.log().radius).mean() > 0.8
    assert width or (x.exp().radius < 1e-11 * abs(x.exp().middle)).all()


def test_what_doubles_cannot_hold_passes_no_test():
    assert not (FloatBalls.exact([1e3, 1e15j]).exp().radius < np.inf).any()
    assert holds(FloatBalls.exact([-2000.0, 1e9j]).exp(), [acb(-2000).exp(), acb(0, 10**9).exp()])
    assert FloatBalls.exact([-1 + 1e-20j]).log().radius == np.inf
    assert FloatBalls.exact([1.0]).widened(1).reciprocal().radius == np.inf


def test_a_set_with_a_singular_member_fails():
    def spread(direction, radius):
        centre, moves = FloatBalls.exact([np.eye(2)]), FloatBalls.exact([direction])
        return MatrixSets(centre, [moves], np.array([[radius]])).spreads()[0]

    assert spread([[0.5, 0.5], [0.5, 0.5]], 0.999) < 1 <= spread([[0.5, 0.5], [0.5, 0.5]], 1.0)
    # The spectral radius is 0.99, and that of the moduli 1.4.
    assert spread([[0.7, 0.7], [-0.7, 0.7]], 1.0) < 1 <= spread([[0.71, 0.71], [-0.71, 0.71]], 1.0)


def test_phases_follow_a_determinant_through_whole_turns():
    rng = np.random.default_rng(2)
    matrices = rng.normal(size=(20, 7, 7)) + 1j * rng.normal(size=(20, 7, 7))
    found = phases(FloatBalls.exact(matrices))
    assert np.allclose(np.exp(1j * found), np.linalg.slogdet(matrices)[0])
    assert np.isnan(phases(FloatBalls.exact([np.ones((2, 2))]))).all()
    path = FloatBalls.exact([np.eye(9), np.exp(3j) * np.eye(9)])
    assert change_of_phase(path, Budget(1000)).middle.real == pytest.approx(27)
    with pytest.raises(Uncovered):
        change_of_phase(FloatBalls.exact([np.eye(2), np.diag([1, -2])]), Budget(1000))


def test_cut_cells_leave_no_gap():
    cells = Cells.up_to(0.3)
    parts = cells.cut(np.linspace(0, 20, len(cells)))
    assert (parts.low[0], parts.high[-1]) == (-np.inf, 0.3)
    assert (parts.low[1:] == parts.high[:-1]).all() and (parts.low < parts.high).all()


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_a_cell_holds_the_powers_and_lags_of_its_points(time):
    data = characteristic(time, [0.05, 0.7, 1], np.eye(3), [(np.eye(3), 3, False)])
    low, high = np.array([-np.inf, -30, -2, -0.1]), np.array([-30, -2, -1.9, 0])
    samples = data.on_axis(low, high)
    for u in (np.maximum(low, -900), high, np.maximum(low, -900) / 2 + high / 2):
        ws = [acb(0, arb(float(x)).exp() * (arb.pi() if time == "discrete" else 1)) for x in u]
        ss = ws if time == "continuous" else [-(-w).expm1() for w in ws]
        assert holds(samples.powers, [s ** arb(order) for s in ss for order in ("0.05", "0.7", "1")])
        assert holds(samples.reads, [(-3 * w).exp() for w in ws])


KERNELS = [
    ("1", lambda s: 1, 0.5, 2, 1e-10),
    ("s^2*exp(-2*s)/3", lambda s: s**2 * mpmath.exp(-2 * s) / 3, 0, None, 1e-10),
    ("exp(-s)", lambda s: mpmath.exp(-s), 1, None, 1e-10),
    ("exp(-s)/sqrt(s)", lambda s: mpmath.exp(-s) / mpmath.sqrt(s), 0, None, 1e-10),
    (
        "(1 - s)^2*sin(3*s + 1)*exp(s)",
        lambda s: (1 - s) ** 2 * mpmath.sin(3 * s + 1) * mpmath.exp(s),
        0,
        1,
        1e-9,
    ),
    ("s^(-0.3)*exp(s)", lambda s: s**-0.3 * mpmath.exp(s), 0, 2, 1e-10),
    ("exp(-s^2)", lambda s: mpmath.exp(-(s**2)), 0, None, 1e-4),
    ("abs(s - 0.3)/(1 + s)", lambda s: abs(s - 0.3) / (1 + s), 0, 2, 1e-4),
]


def transform_of(text, start, end, ranges=()):
    density = parse(text, {name: Name(name) for name in ("s", "t", *ranges)})
    return kernel_transform(density, number(Fraction(start)), end and number(Fraction(end)), dict(ranges))


@pytest.mark.parametrize(("text", "kernel", "start", "end", "accuracy"), KERNELS, ids=[k[0] for k in KERNELS])
def test_transforms_hold_what_quadrature_gives(text, kernel, start, end, accuracy):
    transform, ws = transform_of(text, start, end), np.array([0, 0.01j, 0.3 + 2j, 9j])
    grid = [start, *(x for x in (0.3, 1, 2, 3, 4, 6, 9, 14, 22) if start < x < (end or 40)), end or 40]
    true = np.array([complex(mpmath.quad(lambda s: kernel(s) * mpmath.exp(-w * s), grid)) for w in ws])  # noqa: B023
    found = transform.at(FloatBalls.exact(ws))
    assert (abs(found.middle - true) <= found.radius + 1e-8).all() and (found.radius < accuracy).all()
    wide = transform.at(FloatBalls.exact(ws + 0.2j).widened(0.2))
    assert (abs(wide.middle - true) <= wide.radius + 1e-8).all()
    assert transform.mass >= abs(true).max() - 1e-8


@pytest.mark.parametrize("text", ["1", "1/(1 + s)", "exp(s/100)", "sin(s)", "exp(-s)*cos(t)"])
def test_a_kernel_must_be_integrable_and_constant(text):
    with pytest.raises(Rejected, match=r"integrable|varies in time"):
        transform_of(text, 0, None)


@pytest.mark.parametrize("order", [0.2, 0.9, 1])
def test_each_pair_of_roots_enters_where_the_closed_form_has_it(order):
    for pairs in range(3):
        lag = math.pi * (1 - order / 2) + 2 * math.pi * pairs
        counts = [
            counted(characteristic("continuous", [order], [[0]], [([[-1]], round(lag + shift, 9), False)]))
            for shift in (-1e-7, 1e-7)
        ]
        assert counts == [2 * pairs, 2 * pairs + 2]


def test_a_square_counts_only_roots_to_the_right_of_the_axis():
    data = characteristic("continuous", [1], [[1]], [([[1]], 1, False)])
    root = math.log(1 + mpmath.lambertw(math.exp(-1)).real)
    assert [roots_around(data, root + shift, 0.01, Budget(1000)) for shift in (0.009, 0.011)] == [1, 0]
    with pytest.raises(Uncovered):
        roots_around(data, 1.5j, 0.071, Budget(1000))


def test_random_systems_have_the_roots_that_a_grid_counts():
    rng, agreed = np.random.default_rng(3), []
    for _ in range(25):
        system = random_system(rng)
        if (expected := root_count(*system, most=20_000)) is not None:
            assert counted(characteristic(*system)) == expected
            agreed.append(expected)
    assert len(agreed) >= 22 and 6 <= agreed.count(0) <= len(agreed) - 6


def test_a_small_order_with_millions_of_roots_is_refuted_by_one():
    data = characteristic("continuous", [0.1], [[-1]], [([[-8]], 1, False)])
    assert place_roots(lambda _: data, {}, shared=True).side == "inside"


def test_a_range_is_not_proved_by_its_ends_and_middle():
    """x'' + 0.1 x' + x = -0.2 x(t - lag) is stable at the lags 0, 4.5 and 5, and not at 2."""

    def family(ranges):
        delay = Delay(bounds([[0, 0], [-0.2, 0]]), ranges["lag"])
        return Characteristic("continuous", (point(1),) * 2, bounds([[0, 1], [-1, -0.1]]), (delay,))

    def side(low, high):
        return place_roots(family, {"lag": point(low).hull(point(high))}, shared=True).side

    assert [side(lag, lag) for lag in (0, 2, 3.5, 4.5, 5)] == ["outside", "inside", *["outside"] * 3]
    assert (side(3.5, 5), side(1.5, 2.5), side(0.1, 5), side(0, 9)) == (
        "outside",
        "inside",
        *["undecided"] * 2,
    )


def test_a_cover_gives_up_where_single_points_fail():
    budget = Budget(60_000)
    with pytest.raises(Uncovered):
        cover(lambda cells: np.where(cells.high > -3, 2.0, 0.5), Cells.up_to(0), 1, budget)
    assert budget.left > 59_000
