"""The eigenvalue criterion, against closed forms, NumPy's roots and plain recurrences."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.polynomial import Polynomial

import fracverify as fv
from fracverify.checker.kernel import judge

SPECTRUM = {"rule": "spectrum"}
CHEN = [[-35, 35, 0], [-28, 28, "-sqrt(63)"], ["sqrt(63)", "sqrt(63)", -3]]
LORENZ = [[-10, 10, 0], [1, -1, "-sqrt(72)"], ["sqrt(72)", "sqrt(72)", "-8/3"]]
SPIRAL = [[0.1, 1], [-1, 0.1]]
SPIRAL_ORDER = 2 * math.atan(10) / math.pi


def linear(matrix, order, time="continuous", **keys):
    return fv.Linear(time=time, order=order, matrix=matrix, **keys)


def decided(matrix, order, time="continuous", claim="stable", **keys):
    return fv.certify(linear(matrix, order, time, **keys), claim, cross_check=False)[claim]


def judged(matrix, order, time="continuous", claim="stable", **keys):
    return judge(linear(matrix, order, time, **keys), claim, SPECTRUM)


def encloses(outcome, value, width=3e-6):
    low, high = outcome.figures["critical_order"]
    return low <= value <= high and high - low <= width


@pytest.mark.parametrize(
    ("matrix", "published"),
    [(CHEN, 0.8244), (LORENZ, 0.9941)],
    ids=["Chen", "Lorenz"],
)
def test_published_critical_orders(matrix, published):
    below, above = decided(matrix, published - 0.001), decided(matrix, published + 0.001)
    assert (below.verdict, above.verdict) == ("proved", "refuted")
    for outcome in (below, above):
        assert [round(float(end), 4) for end in outcome.figures["critical_order"]] == [published] * 2


def test_critical_orders_match_closed_forms():
    assert encloses(decided(SPIRAL, 0.5), SPIRAL_ORDER)
    assert encloses(decided([[-1, 1], [-1, -1]], 1), 1.5)
    assert encloses(decided([[1.5]], 0.5, "discrete"), math.log2(1.5))
    assert encloses(decided([[2]], 0.5), 0)
    assert "critical_order" not in decided([[-1]], 0.5, "discrete").figures


@pytest.mark.parametrize(
    ("matrix", "order", "words"),
    [
        (
            [[-1]],
            0.5,
            "No eigenvalue lies in the unstable set; this matrix is stable at every order up to 1.",
        ),
        ([[1]], 0.5, "An eigenvalue lies inside the unstable set; no order from 0.000001 up makes"),
        ([[0, 1], [-1, 0]], 0.5, "the critical order is in [0.999999, 1.000001]."),
        ([[1, 0], [0, 1]], [0.5, 0.6], "A characteristic root lies inside the unstable set."),
        ([["-1 .. 1"]], 0.5, "could not be placed"),
    ],
)
def test_the_verdict_in_words(matrix, order, words):
    assert words in judged(matrix, order).statement


@pytest.mark.parametrize(
    ("matrix", "order", "time"),
    [
        ([[1, 1], [-1, 1]], "1/2", "continuous"),
        ([[0, 1], [-1, 0]], 1, "continuous"),
        ([[0, -1], [1, 1]], "2/3", "continuous"),
        ([[0, -3], [1, 3]], "1/3", "continuous"),
        ([[-1, 1], [1, -1]], 0.7, "continuous"),
        ([[-1, 1], [1, -1]], [0.7, 0.9], "continuous"),
        ([[0]], 0.7, "discrete"),
        ([[2]], 1, "discrete"),
        ([[1, 1], [-1, 1]], 1, "discrete"),
        ([[0, 2], [1, 0]], "1/2", "discrete"),
        # (s - 2) sqrt(s) + 4 vanishes at s = 2i.
        ([[2, -4], [1, 0]], [1, "1/2"], "continuous"),
    ],
)
def test_the_edge_is_refuted_exactly(matrix, order, time):
    outcome = decided(matrix, order, time)
    assert outcome.verdict == "refuted"
    assert "exactly on the edge" in outcome.statement
    assert decided(matrix, order, time, "bounded").verdict == "unknown"


@pytest.mark.parametrize("digits", [19, 80])
def test_a_hair_from_the_edge(digits):
    hair = Fraction(1, 10**digits)
    assert decided([[1, 1 + hair], [-1, 1]], "1/2").verdict == "proved"
    assert "inside" in decided([[1, 1 - hair], [-1, 1]], "1/2").statement
    assert decided([[2 + hair]], 1, "discrete").verdict == "proved"
    assert "inside" in decided([[2 - hair]], 1, "discrete").statement
    assert decided([[2, -4 - hair], [1, 0]], [1, "1/2"]).verdict == "proved"
    assert "inside" in decided([[2, -4 + hair], [1, 0]], [1, "1/2"]).statement


def test_an_irrational_edge_is_unknown():
    assert decided([[0, "sqrt(2)"], ["-sqrt(3)", 0]], 1).verdict == "unknown"


@pytest.mark.parametrize("order", [0.5, [0.5, 0.8]])
def test_the_discrete_eigenvalue_one_is_reported(order):
    outcome = decided([[2, 1], [-2, -1]], order, "discrete")
    assert outcome.verdict == "unknown"
    assert "no unique solution" in outcome.statement


@pytest.mark.parametrize("root", ["1", "sqrt(2)"])
def test_jordan_blocks(root):
    def cubed(r):
        return [[0, 1, 0], [0, 0, 1], [f"{r}^3", f"-3*{r}^2", f"3*{r}"]]

    assert decided(cubed(f"(-{root})"), 1).verdict == "proved"
    assert decided(cubed(root), 0.3).verdict == "refuted"
    chain = [[f"-{root}" if i == j else int(j == i + 1) for j in range(40)] for i in range(40)]
    assert decided(chain, 1).verdict == "proved"


def test_discrete_verdicts_match_the_recurrence():
    chance, seen = np.random.default_rng(1), set()
    for _ in range(30):
        matrix, orders = chance.normal(0.5, 1, (2, 2)).round(2), chance.choice([0.4, 0.7, 1], 2)
        tails = np.cumprod([np.ones(2), *((k - orders) / k for k in range(1, 301))], axis=0)
        states = [np.eye(2)]
        with np.errstate(all="ignore"):
            for k in range(1, 301):
                weights = np.vstack([tails[k - 1], (tails[:-1] - tails[1:])[: k - 1][::-1]])
                states.append(np.linalg.solve(np.eye(2) - matrix, np.einsum("ji,jil->il", weights, states)))
        decays = bool(abs(states[300]).max() < abs(np.array(states[100:150])).max())
        assert decided(matrix, list(orders), "discrete").verdict == ("proved" if decays else "refuted")
        seen.add(decays)
    assert seen == {True, False}


def test_orders_per_state_match_polynomial_roots():
    chance, seen = np.random.default_rng(2), set()
    for _ in range(60):
        (a, b), (c, d) = matrix = chance.normal(0, 2, (2, 2)).round(2)
        first, second = map(int, chance.choice(20, 2, replace=False) + 1)
        roots = ((Polynomial.basis(first) - a) * (Polynomial.basis(second) - d) - b * c).roots()
        stable = bool(abs(np.angle(roots)).min() > np.pi / 40)
        outcome = judged(matrix, [Fraction(first, 20), Fraction(second, 20)])
        assert outcome.verdict == ("proved" if stable else "refuted")
        seen.add(stable)
    assert seen == {True, False}


def test_chen_with_orders_per_state():
    assert decided(CHEN, [0.97, 0.98, 0.99]).verdict == "refuted"
    assert decided(CHEN, [0.8001, 0.8002, "1/sqrt(2)"]).verdict == "proved"


@pytest.mark.parametrize("shift", [-1.3, -0.5])
def test_a_large_matrix(shift):
    matrix = (np.random.default_rng(3).normal(size=(60, 60)) / 60**0.5 + shift * np.eye(60)).round(6)
    order = 2 * abs(np.angle(np.linalg.eigvals(matrix))).min() / np.pi
    outcome = decided(matrix, 0.9)
    assert outcome.verdict == ("proved" if order > 0.9 else "refuted")
    assert encloses(outcome, order)


def test_a_large_dissipative_matrix_is_stable_at_any_orders():
    half = np.random.default_rng(4).normal(size=(70, 70)).round(2)
    orders = np.linspace(0.3, 1, 70).round(3)
    assert judged(half - half.T - np.eye(70), orders).verdict == "proved"
    assert judged(half.round(1) - 0.1 * np.eye(70), orders).verdict == "refuted"


def test_an_order_that_is_a_range():
    assert decided(SPIRAL, "0.1 .. 0.936").verdict == "proved"
    outcome = decided(SPIRAL, "0.1 .. 0.937")
    assert outcome.verdict == "refuted"
    assert outcome.figures["at"]["order"] > SPIRAL_ORDER
    assert judged(SPIRAL, "0.1 .. 0.937").verdict == "unknown"
    assert judged([[1.5]], "0.5 .. 0.6", "discrete").verdict == "unknown"
    assert abs(fv.margin(linear(SPIRAL, 0.5), "order").high - SPIRAL_ORDER) < 1e-6


@pytest.mark.parametrize(("total", "reach"), [(3, 3), (2.0001, 3.3)])
def test_a_range_that_is_stable_only_at_its_ends(total, reach):
    outcome = decided([[-1, "g"], [f"{total} - g", -1]], 0.9, parameters={"g": f"0 .. {reach}"})
    value = outcome.figures["at"]["g"]
    assert outcome.verdict == "refuted"
    assert value * (total - value) >= 1


def test_ranges_with_eigenvalues_right_of_the_axis():
    assert decided([[0.1, "0.7 .. 5"], [-1, 0.1]], 0.9).verdict == "proved"
    assert decided([[0.1, "0.3 .. 5"], [-1, 0.1]], 0.9).verdict == "refuted"
    assert judged([[0.1, "0.3 .. 0.6"], [-1, 0.1]], 0.9).verdict == "unknown"
    assert judged([["-1 .. 0.01"]], 0.9).verdict == "unknown"
    assert judged([[0.1, "0.1 .. 1"], [-1, 0.1]], [0.89, 0.9]).verdict == "unknown"


@pytest.mark.parametrize(
    ("claim", "keys", "verdict"),
    [
        ("stable", {"input": 2}, "proved"),
        ("stable", {"input": "sin(t)"}, "unknown"),
        ("contracting", {"input": "sin(t)"}, "proved"),
        ("contracting", {"input": "1/(t - 1)"}, "unknown"),
        ("bounded", {"input": "t"}, "unknown"),
        ("almost-periodic", {"input": "t"}, "unknown"),
        ("synchronizes", {}, "unknown"),
        ("synchronizes", {"controller": {"feedback": -1}}, "refuted"),
        ("synchronizes", {"controller": {"feedback": "1 + sin(t)/10"}}, "unknown"),
        ("stable", {"controller": {"feedback": -1}}, "proved"),
        ("stable", {"delays": [{"weights": [[5, 0], [0, 5]], "lag": 1}]}, "refuted"),
        ("stable", {"delays": [{"weights": [[5, 0], [0, 5]], "lag": "2 + sin(t)"}]}, "unknown"),
        ("stable", {"impulses": {"every": 1, "gain": 9, "memory": "restart"}}, "refuted"),
        ("stable", {"impulses": {"every": 1, "gain": 9, "memory": "keep"}}, "unknown"),
    ],
)
def test_what_a_stable_spectrum_decides(claim, keys, verdict):
    assert judged(SPIRAL, 0.8, claim=claim, **keys).verdict == verdict


def test_a_matrix_that_depends_on_time_has_no_spectrum():
    assert judged([["-2 + sin(t)"]], 0.8).verdict == "unknown"


def test_growth_refutes_every_claim_and_feedback_cures_it():
    claims = ["stable", "contracting", "bounded", "almost-periodic", "synchronizes"]
    result = fv.certify(linear([[1]], 0.8, controller={"feedback": 2}), claims, cross_check=False)
    assert [outcome.verdict for outcome in result.values()] == ["refuted"] * 4 + ["proved"]
    assert result["synchronizes"].envelope.rate <= 1


def test_impulses_can_stabilise_an_unstable_matrix():
    impulses = {"every": 0.1, "gain": 0.1, "memory": "restart"}
    assert decided([[1]], 0.8, impulses=impulses).verdict == "proved"


def test_certificates_hold_their_critical_order(cli, write, tmp_path):
    model, path = write(linear(CHEN, 0.8).to_toml()), tmp_path / "cert.json"
    assert cli("certify", model, "--out", path, "--no-cross-check").status == 0
    assert cli("check", path, "--model", model).status == 0
    for old, new in (('"0.8"', '"0.83"'), ("824363/1000000", "9/10")):
        assert old in path.read_text()
        assert cli("check", write(path.read_text().replace(old, new), "forged.json")).status == 2


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_the_report_plots_the_spectrum(time):
    from matplotlib.figure import Figure

    from fracverify.reports.document import figures, resolved
    from fracverify.reports.subjects import document_of

    result = fv.certify(linear(SPIRAL, 0.8, time), cross_check=False)
    (plot,) = figures(resolved(document_of(result).blocks, full=True))
    plot.draw(figure := Figure())
    assert np.allclose(sorted(figure.axes[0].lines[-1].get_xydata().tolist()), [[0.1, -1], [0.1, 1]])
    edge = figure.axes[0].patches[0].get_xy()[2:-3] @ [1, 1j]
    assert abs(np.angle(edge)).max() == pytest.approx(0.4 * np.pi, abs=0.02)
