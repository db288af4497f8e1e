"""The numbers that a proof hands to a lemma meet that lemma, as a reader of the page would compute them."""

import re
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy.optimize import fsolve

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.reports import comparison
from tests.reports.test_theorems import NUMBER, Page, certified, number

ROOT = Path(fv.__file__).parents[1]
ONE = {"order": 0.5, "weights": [[0.25]], "activation": "tanh", "input": [1]}
LAGGED = {"delays": [{"weights": [[0.125]], "lag": 2}]}


@pytest.fixture
def page_of(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "picture", lambda *_: [])
    return lambda result: Page(result, tmp_path)


def bounded(envelope, norm="sum", **keys):
    model, evidence = fv.Hopfield(**ONE | keys), {"witness": {"norm": norm, "p": [1]}, "decay": envelope}
    outcome = judge(model, "bounded", {"rule": "network", **evidence})
    assert outcome.verdict == "proved", outcome.statement
    return fv.Result(model, {"bounded": outcome})


def weights(order, count):
    """The g_j and w_j of the operator's definition."""
    tails = np.cumprod([1, *(1 - order / np.arange(1, count))])
    return tails, np.array([0, *-np.diff(tails)])


def step_cost(page):
    tails, w = weights(page.order, 4)
    first = 1 / (1 + page["lambda"])
    return page["lambda"] + page["b"] * (1 + page["lambda"]) / (w[1] * first + tails[1])


def test_runs_of_impulses(page_of):
    impulses = {"every": 3, "gain": 1.5}
    page = page_of(
        bounded({"rule": "runs", "rate": "0.1"}, time="discrete", decay=4, impulses=impulses, **LAGGED)
    )
    gain, plain = (page["mu"] * (1 + page["lambda"])) ** page["m"], page["mu"] ** page["m"]
    assert "(Runs of impulses)" in page.text
    assert page.has_condition(gain * (1 + step_cost(page)), 1 + page["c"])
    assert page["C"] == pytest.approx(gain)
    assert page["rho"] == pytest.approx(plain * page["sigma"] / (1 + page["c"] - plain * (1 + page["b"])))


@pytest.mark.parametrize("rule", ["phases", "ages"])
def test_a_profile(rule, page_of):
    decay, impulses = {"rule": rule, "rate": "0.1", "profile": [2, "1.25", 1]}, {"every": 3, "gain": 1.5}
    page = page_of(bounded(decay, time="discrete", decay=4, impulses=impulses, **LAGGED))
    u, (tails, w) = page["u"], weights(page.order, 300_000)

    def mixed(r):
        if rule == "ages":
            return w[1 : r + 1] @ u[:r][::-1] + tails[r] * page["U"]
        return w @ u[(r - np.arange(len(w))) % 3] + tails[-1] * u.mean()

    sides = [(mixed(r) + step_cost(page) * page["U"], (1 + page["c"]) * u[r]) for r in (1, 2)]
    assert page.has_condition(*max(sides, key=lambda pair: pair[0] - pair[1]))
    assert page.has_condition(page["mu"] * (1 + page["lambda"]) * u[-1], u[0])
    assert (page["C"], page["rho"]) == pytest.approx((page["U"], page["sigma"] / page["lambda"]))


def half_order_decay(rate, time):
    return float(mpmath.exp(rate**2 * time) * mpmath.erfc(rate * mpmath.sqrt(time)))


def test_long_gaps(page_of):
    impulses = {"min_gap": 1, "gain": 1.5, "memory": "restart"}
    page = page_of(
        bounded({"rule": "long-gaps", "rate": "0.5"}, time="continuous", decay=4, impulses=impulses)
    )
    mu, c, rate, turn = page["mu"], page["c"], page["lambda"], page["T"]
    assert page["q"] == pytest.approx(mu * half_order_decay(c, page["theta1"]))
    assert turn**0.5 * (c / float(mpmath.gamma(1.5)) - mu * rate * np.pi**0.5) >= mu - 1
    assert (page["C"], page["rho"]) == pytest.approx((mu, mu * page["sigma"] / (c * (1 - page["q"]))))


def test_a_first_gap_unlike_the_others(page_of):
    impulses = {"every": 1, "first": 2, "gain": 1.25, "memory": "restart"}
    decay = {"rule": "bounded-gaps", "rate": "0.1"}
    page = page_of(bounded(decay, time="continuous", decay=4, impulses=impulses, **LAGGED))
    mu, b, c, sigma, f = (page[name] for name in ("mu", "b", "c", "sigma", "f"))
    assert page["h0"] == pytest.approx((1 - half_order_decay(c, f)) / c)
    gamma, factor = page["h"] * (1 + page["A"] * mu / (1 - page["q"])), page["K"] * mu / (1 - page["h0"] * b)
    assert page["C"] == pytest.approx(factor * page["A0"] / half_order_decay(page["lambda"], f))
    assert page["rho"] == pytest.approx(gamma * sigma / (1 - gamma * b) + factor * page["h0"] * sigma)


def test_jumps_that_keep_the_memory(page_of):
    impulses = {"every": 1, "gain": 0.5, "memory": "keep"}
    decay = {"rule": "comparison", "rate": "0.1"}
    page = page_of(bounded(decay, "keep", time="continuous", decay=4, impulses=impulses, **LAGGED))
    received = 2 * page.size("U1") * page.size("S1").max()
    margin = -page["J0"] - page["W"] * page.size("S").max() - received
    assert (page["b"], page["c"], page["R"]) == pytest.approx(
        (received, margin + received, 2 * page["r"] / margin)
    )


def test_the_unstable_root_and_the_curve(page_of):
    def det(page, s):
        return s**page.order - page["J"] - page["U1"] * np.exp(-s * page["tau1"])

    page = page_of(certified("large-delay"))
    root = complex(*map(number, re.search(rf"s \\approx ({NUMBER}) \\pm ({NUMBER})", page.proof).groups()))
    assert root.real > 0
    assert abs(det(page, root)) < 1e-5
    page, s = page_of(certified("small-delay")), 1j * np.linspace(0, 30, 30_000)
    nearest, turns = map(number, re.search(r"than about \$(.*?)\$, and makes \$(.*?)\$", page.proof).groups())
    curve = det(page, s) / (1 + s**page.order)
    assert (nearest, turns) == (pytest.approx(abs(curve).min(), rel=0.02), 0)
    assert abs(np.unwrap(np.angle(curve))[-1]) < 1


def test_an_enclosed_equilibrium(page_of):
    page = page_of(certified("two-equilibria"))
    zero = fsolve(lambda x: np.array([[2, 0.1], [0.1, 2]]) @ np.tanh(x) - x, page["c"], xtol=1e-13)
    assert 0 < abs(zero - page["c"]).max() <= page["ri"] < 1e-6


def test_the_matrices_of_a_condition(page_of):
    page = page_of(certified("matrix-inequality"))
    p, q, a, c = page["P"], page["Q"], np.array([[0.5, -1], [0.8, -0.4]]), np.diag([2, 3])
    assert page["F3"] == pytest.approx(-np.block([[-p @ c - c @ p + q, p @ a], [a.T @ p, -q]]))
    slacks = [2 - np.linalg.norm([[0.5, entry], [0.8, -0.4]], 2) for entry in (-1, -1.2, -0.8)]
    assert f"F_{{1}} \\approx {slacks[0]:.5g}\n" in page.text
    assert "F_{{1}} \\approx ({:.5g},{:.5g})".format(*slacks[1:]) in page.text


def test_a_theorem_has_no_remarks_of_the_program(page_of):
    for name in ("hopf-delay", "competition"):
        assert not re.search("envelope|unstable set|Lyapunov function is", page_of(certified(name)).theorem)


@pytest.mark.slow
@pytest.mark.parametrize(
    "file",
    [
        each
        for kind in ("fuzzy", "memristive", "zeroing")
        for each in sorted(ROOT.glob(f"proofs/{kind}/*.toml"))
        if "kind =" in each.read_text(encoding="utf-8")
    ],
    ids=lambda file: file.stem,
)
def test_each_verdict_of_a_family_has_a_proof_from_a_lemma(file, tmp_path):
    result = fv.certify(fv.load(file), cross_check=False)
    text = fv.report(result, tmp_path / "a.md")[0].read_text(encoding="utf-8")
    proofs = re.findall(r"\*\*Theorem \d+\.\*\*.*?\\square", text, re.DOTALL)
    assert len(proofs) == len(result)
    assert all(re.search(r"Lemma \d", each) for each in proofs)
