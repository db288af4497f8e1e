"""The loop, control and finite-time proofs: each inequality is recomputed from the printed page alone."""

import re

import mpmath
import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import brentq

import fracverify as fv
from fracverify.reports import comparison
from tests.reports.test_theorems import (
    NUMBER,
    Page,
    certified,
    check_envelope,
    check_quadratic_norm,
    ends,
    number,
    top,
)

PAIR = {"states": ["x", "y"], "error": ["y - x"], "initial": [0.2, 1]}
GRID = np.linspace(-30, 30, 6001)


@pytest.fixture
def page_of(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "picture", lambda *_: [])

    def page(rule, result):
        assert [outcome.evidence["rule"] for outcome in result.values()] == [rule]
        return Page(result, tmp_path)

    return page


def decided(claim, *equations, **keys):
    keys = {"time": "continuous", "order": 0.8, "states": ["x"], **keys}
    return fv.certify(fv.System(equations=list(equations), **keys), claim, cross_check=False)


def limits(start, bound, until):
    return {"finite_time": {"start": start, "bound": bound, "until": until}}


def column(page, place):
    """Of the proof's table, with the two ends of each entry."""
    rows = [line.split(" | ") for line in page.proof.splitlines() if line.startswith("| ")][1:]
    return np.array([ends(row[place]) for row in rows]).T


def after(opening, text):
    return number(re.search(rf"{opening}\$?({NUMBER})", text)[1])


def response(page, growth, time):
    """Solves D h = growth h + 1 from 0."""
    order = mpmath.mpf(page.order)
    terms = (growth**k * time ** (order * (k + 1)) * mpmath.rgamma(order * (k + 1) + 1) for k in range(120))
    return float(mpmath.fsum(terms))


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_the_gain_of_a_loop(time, page_of):
    if time == "continuous":
        page = page_of("frequency", certified("delayed-inhibition"))
        edge = 1j * np.append(0, np.geomspace(1e-3, 1e2, 300))
    else:
        page = page_of("frequency", decided("contracting", "D(x) = -x - 1.5*tanh(x(t - 1))", time=time))
        edge = 1 - np.exp(-1j * np.linspace(0, np.pi, 300))
    slopes, (gains, starts, stops, theta) = column(page, 2), (column(page, k)[0] for k in range(3, 7))
    assert gains == pytest.approx((slopes[1] - slopes[0]) / 2)
    q = np.sqrt(np.bincount(starts.astype(int) - 1, theta**2))
    p = np.sqrt(np.bincount(stops.astype(int) - 1, (gains / theta) ** 2))
    present, delayed, sources, now, later = (
        np.atleast_2d(page[name]) for name in ("J", "U1", "C", "B0", "B1")
    )

    def read(s):
        return np.exp(-s * page["tau1"]) if time == "continuous" else (1 - s) ** page["tau1"]

    def matrix_at(s):
        return s**page.order * np.eye(len(present)) - present - delayed * read(s)

    def gain(s):
        return np.linalg.norm(
            q[:, None] * sources @ np.linalg.solve(matrix_at(s), now + later * read(s)) * p, 2
        )

    peak = max(map(gain, edge))
    assert peak <= after(r"\\gamma = ", page.proof) < 1
    assert peak == pytest.approx(after("peaks at about ", page.proof), abs=2e-3)
    divisors = (edge**page.order + 1) ** len(present) if time == "continuous" else 1
    values = np.array([np.linalg.det(matrix_at(s)) for s in edge]) / divisors
    assert abs(values).min() == pytest.approx(after("least, at about ", page.proof), rel=0.02)
    assert abs(np.unwrap(np.angle(values))[-1]) < 1
    if time == "continuous":
        beyond = 1j * after("end at about ", page.proof) * np.geomspace(1, 100, 30)
        assert max(map(gain, beyond)) <= after("give the bound ", page.proof)


def test_the_postnikov_inequalities_hold_with_numbers_of_few_digits(page_of):
    weights = [[0.1, 2.3, -1.1], [-2.4, -0.2, 1.7], [1.2, -1.6, 0]]
    model = fv.Hopfield(time="continuous", order=0.8, decay=1, weights=weights, activation="tanh")
    page = page_of("postnikov", fv.certify(model, "stable", cross_check=False))
    p, sources, (integrals, t) = page["P"], page["C"], (np.diag(column(page, k)[0]) for k in (4, 5))
    assert page["K"] == pytest.approx(np.array(weights) / 2 - np.eye(3))
    bend = sources.T @ abs(integrals) @ sources
    flow = np.vstack([p, integrals @ sources]) @ np.hstack([page["K"], page["B"]])
    largest = top(flow + flow.T + block_diag(page["c"] * (p + bend) + sources.T @ t @ sources, -t))
    assert largest == pytest.approx(after(r"\\Psi\) \\approx ", page.proof), rel=1e-3)
    assert largest < 0
    assert page["k1"] ** 2 <= -top(bend - p) <= top(p + bend) <= page["k2"] ** 2
    assert after(r"\\le ", page.theorem) == pytest.approx(page["k2"] / page["k1"])
    assert all(float(f"{each:.4g}") == each for each in (*p.flat, *integrals.flat, *t.flat, page["c"]))


def test_the_constants_that_adaptive_gains_outweigh(page_of):
    page, random = page_of("adaptive", certified("adaptive-control")), np.random.default_rng(0)
    for slopes in (np.diag(each) for each in random.integers(0, 2, (12, 2))):
        present = page["J0"] + page["W"] @ slopes
        assert top(present + present.T) / 2 <= after(r"/2\) \\le ", page.proof)
        assert np.linalg.norm(page["U1"] @ slopes, 2) <= page["b1"]
    assert column(page, 3)[0] == pytest.approx([3, 3])
    assert "Barbalat" not in page.theorem


def test_a_push_over_the_box_of_the_drive(page_of):
    drive, response = "D(x) = -x + tanh(x) + 0.5", "D(y) = -1.2*y + tanh(y) + 0.5 - 2*(y - x) - sign(y - x)"
    page = page_of("controlled", decided("synchronizes", drive, response, **PAIR))
    box = after(r"the box \$V \\le ", page.proof)
    assert box > page["R"] >= max(GRID[-GRID + np.tanh(GRID) + 0.5 >= 0])
    assert page["s"] == pytest.approx(0.2 * box - 1)
    assert after("drive starts within ", page.theorem) <= box


def test_a_settling_time_with_no_lags(page_of):
    page = page_of("settling", decided("settles", "D(x) = -x + 0.5*sin(t) - sign(x)", initial=[2]))
    assert (page["s"], page["c"], page["eta"] / page["p"], page["V0"] / page["p"]) == (-0.5, 1, 0.5, 2)
    fallen = (page["c"] * page["V0"] + page["eta"]) * response(page, -page["c"], page["T"])
    assert page["V0"] <= fallen < 1.001 * page["V0"]
    level = page["eta"] / page["c"]
    assert page.has_condition((page["V0"] + level) * page.decay(page["c"], page["T"]), level)


def test_the_graph_and_one_node(page_of):
    page = page_of("equal-nodes", certified("pinning"))
    assert page["xi"] <= -top(-page["H"]) == pytest.approx(after("holds is about ", page.proof), rel=1e-5)
    assert page["J0"] == pytest.approx(-np.eye(2) - page["xi"] * page["Gamma"])
    check_quadratic_norm(page)
    check_envelope(page)


def test_the_slopes_that_a_switch_adds(page_of):
    page = page_of("switching", decided("stable", "D(x) = -x + 1 + 0.3*step(x - 3/2)"))
    (jump, gap), gains = (column(page, k)[0, 0] for k in (2, 3)), column(page, 4)[:, 0]
    assert gains == pytest.approx([0, 2 * jump / gap])
    away = GRID[abs(GRID - 1) > 1e-6]
    quotients = (-away + 1 + 0.3 * (away >= 1.5 - 1e-9)) / (away - 1)
    assert ends(page.proof.split("J_{0} = ")[1].split(r"\qquad")[0]) == pytest.approx(
        [quotients.min(), quotients.max()]
    )
    assert page["c"] == pytest.approx(-quotients.max())


def test_a_kernel_with_no_end_and_its_power_law(page_of):
    page = page_of("distributed", certified("distributed-delay"))
    check_quadratic_norm(page)
    low, high = column(page, 3)[:, 0]
    assert low <= mpmath.quad(lambda s: mpmath.exp(-s), [0, mpmath.inf]) <= high
    scale, beta, kappa = page["T"], page["beta"], ((1 + page["tau"] / page["T"]) / page["q"]) ** page["beta"]
    assert page["c"] - 0.01 < page["lambda"] + page["b"] * kappa <= page["c"]

    def check_at(t):
        def law(time):
            return (1 + time / scale) ** -beta

        # In u = (t - s)^(1 - order), Caputo's integral has no singularity.
        power = 1 / (1 - page.order)
        fall = mpmath.quad(lambda u: beta * law(t - u**power) / (scale + t - u**power), [0, t ** (1 / power)])
        assert fall / mpmath.gamma(2 - page.order) <= page["lambda"] * law(t)
        assert mpmath.quad(lambda s: mpmath.exp(-s) * law(t - s), [0, t]) + np.exp(-t) <= kappa * law(t)

    for time in (0.5, 5, 50):
        check_at(time)


def peaks(page):
    return [
        [*map(number, each)] for each in re.findall(rf"\{{V\}}\(({NUMBER})\) \\le ({NUMBER})", page.proof)
    ]


def test_the_growth_up_to_a_horizon(page_of):
    page = page_of("finite-time", certified("finite-horizon"))
    p = page["P"]
    assert top(p) <= page["K0"] ** 2
    assert 1 / page["K"] ** 2 <= -top(-p)
    assert page["g"] == pytest.approx(page["b"] - page["c"])
    assert len(peaks(page)) == 2
    for time, peak in peaks(page):
        assert page["K"] * page["V0"] * (1 + page["g"] * response(page, page["g"], time)) == pytest.approx(
            peak
        )
    assert peak <= 1


def test_the_growth_through_restarts(page_of):
    jumps = {"every": 1, "gain": 1.1, "memory": "restart"}
    result = decided(
        "finite-time-stable", "D(x) = 0.2*tanh(x) + 0.1*x(t - 1)", impulses=jumps, **limits(0.1, 1, 3.5)
    )
    page = page_of("finite-time", result)
    assert len(peaks(page)) == 2
    for time, peak in peaks(page):
        whole, rest = (1 + page["g"] * response(page, page["g"], each) for each in (1, time % 1))
        assert page["K"] * page["V0"] * (page["mu"] * whole) ** (time // 1) * rest == pytest.approx(peak)


def test_a_solution_that_leaves_in_continuous_time(page_of):
    page = page_of(
        "finite-time-escape", decided("finite-time-stable", "D(x) = 0.5*x + 0.1", **limits(0.1, 0.5, 3))
    )
    start, time = after(r"start \$x = \(", page.proof), after("So at \\$t = ", page.proof)
    state = start + (page["c"] * start + page["d"]) * response(page, page["c"], time)
    assert abs(state) == pytest.approx(after("norm is at least ", page.proof))
    assert (abs(start) <= 0.1, time <= 3, abs(state) > 0.5) == (True, True, True)


def test_a_solution_that_leaves_in_steps(page_of):
    result = decided(
        "finite-time-stable", "D(x) = 0.3*x + 0.2*tanh(x(t - 1))", time="discrete", **limits(0.1, 0.5, 8)
    )
    printed = column(page_of("finite-time-escape", result), 1)[0]
    states, weights = [printed[0]], np.cumprod([1, *(1 - 0.8 / np.arange(1, len(printed)))])

    def residual(x):
        return weights[: len(states)] @ np.diff([*states, x])[::-1] - 0.3 * x - 0.2 * np.tanh(states[-1])

    for _ in printed[1:]:
        states.append(brentq(residual, -9, 9))
    assert printed == pytest.approx(states, rel=1e-5)
    assert abs(printed[-1]) > 0.5


def test_the_start_that_a_long_memory_returns_to(page_of):
    page = page_of("long-memory", decided("settles", "D(x) = -x - sign(x)*abs(x)^0.5", initial=[2]))
    low, high = ends(page.proof.split("lies in")[1].split("$")[1])
    assert "(x) = (2)" in page.theorem
    assert low <= -2 - 2**0.5 <= high < 0


def test_the_box_of_a_polynomial_drive(page_of):
    page = page_of("bounded-drive", certified("lorenz-pair"))
    drive, error = page.proof.split("Step 2.")
    centre, radius = ends(drive.split("about the centre")[1].split("$")[1])[0], after("is at most ", error)
    assert np.sqrt(page["sigma"] / page["c"]) + np.linalg.norm(centre) <= radius < after("within ", error)
    weight, rate = after("V = ", error), after(r"\\qquad c = ", error)
    p = np.diag([weight, 1, 1])
    for z in after("within ", error) * (2 * np.array([*np.ndindex(2, 2, 2)]) - 1):
        # The quadratic terms of the error's equation cancel from the derivative of V.
        jacobian = np.array([[-160, 10, 0], [28 - z[2], -151, -z[0]], [z[1], z[0], -458 / 3]])
        assert top(p @ jacobian + jacobian.T @ p + rate * p) <= 0
