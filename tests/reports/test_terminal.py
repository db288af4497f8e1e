import io
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.reports.document import Document
from fracverify.reports.envelopes import bound
from fracverify.reports.terminal import show

NET = {"time": "continuous", "order": 0.8, "decay": 2, "weights": [[1, 0], [0.5, 1]], "activation": "tanh"}


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")

    def call(subject):
        show(subject)
        return " ".join(capsys.readouterr().out.split())

    return call


def test_a_result_shows_the_equation_the_verdict_and_the_bound(result, shown):
    text = shown(result)
    for part in (
        "∇^0.9 x_i(t) = -d_i x_i(t) + Σ_j W_ij f_j(x_j(t)) + I_i(t)",
        "[-1.41, -1.39]",
        "every g ∈ [0.4, 0.6]",
        "t_k = 5*k",
        "G = diag(0.8, 0.9)",
        "bounded: proved",
        "|e(t)| ≤",
    ):
        assert part in text


def test_the_printed_bound_is_weaker_than_the_proved_one(shown):
    third, two_thirds = Fraction(1, 3), Fraction(2, 3)
    envelope = fv.Envelope(1 + third, two_thirds, two_thirds, third, third, two_thirds, 1 + two_thirds)
    text = shown(Document("", bound(fv.Hopfield(**NET), "bounded", envelope)))
    assert "|e(t)| ≤ 1.334 (|e(0)| + 0.3334) E_0.8(-0.6666 t^0.8)^0.6666 + 0.3334" in text
    assert "only for starts with |e(0)| ≤ 0.6666" in text
    assert "starts within 1.666 of 0" in text


@pytest.mark.parametrize(
    ("keys", "parts"),
    [
        (
            {"order": [0.5, 0.7], "decay": [1, "2 + sin(t)"]},
            ["D^(α_i)", "α = (0.5, 0.7)", "d = (1, 2 + sin(t))"],
        ),
        ({"delays": [{"weights": np.eye(2), "lag": 2}]}, ["+ Σ_j U_ij f_j(x_j(t - 2))"]),
        (
            {"delays": [{"weights": np.eye(2), "lag": 1, "activation": "sin"}]},
            ["h_j(x_j(t - 1))", "h_i(x) = sin(x)"],
        ),
        (
            {"impulses": {"every": 2, "first": 1, "gain": 3, "memory": "keep"}},
            ["1 + 2*(k - 1)", "stays at 0", "G = 3"],
        ),
        (
            {"impulses": {"min_gap": 1, "max_gap": 2, "gain": 0, "memory": "restart"}},
            ["from 1 to 2", "restarts"],
        ),
        ({"impulses": {"times": [1, 2.5], "gain": "1/k", "memory": "keep"}}, ["{1, 2.5}", "G = 1/k"]),
        ({"impulses": {"surface": "norm(x) + k", "gain": 0, "memory": "keep"}}, ["t_k = norm(x) + k"]),
        (
            {
                "controller": {"feedback": 4, "impulses": True},
                "impulses": {"every": 1, "gain": 0, "memory": "keep"},
            },
            ["-K e(t)", "K = 4", "e(t_k^+) = G e(t_k)", "does not jump"],
        ),
    ],
)
def test_each_feature_of_a_network_is_stated(keys, parts, shown):
    text = shown(fv.Hopfield(**NET | keys))
    assert [part for part in parts if part not in text] == []


def test_a_system_is_stated_in_its_own_names(shown):
    model = fv.System(
        time="continuous", order=0.5, states=["u", "v"], field=["-u + v(t - 2)", "-v^3"], region="u^2 <= 4"
    )
    assert "D^0.5 u = -u + v(t - 2) D^0.5 v = -v^3 The given region is u^2 <= 4." in shown(model)


def test_a_large_network_is_summarised(shown):
    weights = np.arange(2500).reshape(50, 50)
    text = shown(fv.Hopfield(**NET | {"weights": weights, "input": list(range(50))}))
    assert "2499" in text
    assert "50 states" in text
    assert len(text) < 500


def test_text_cannot_steer_the_terminal(everywhere, shown):
    text = shown(everywhere)
    assert "\x1b" not in text
    assert "[31m" in text


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_console_without_unicode(encoding, result, everywhere, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), encoding))
    show(result)
    show(everywhere)
    console.flush()
    text = console.buffer.getvalue().decode(encoding)
    assert "nabla^0.9 x_i(t) = -d_i x_i(t) + sum_j W_ij" in text
    assert "|e(t)| <= " in text
    assert "\\u4e2d" in text


def test_printing_a_result_loads_no_heavy_library(network_file):
    script = (
        "import sys; from fracverify.cli.main import run; run(['certify', sys.argv[1], '--no-cross-check']); "
        "print([*{'matplotlib', 'typst', 'fracverify.reports.comparison'} & {*sys.modules}])"
    )
    done = subprocess.run([sys.executable, "-c", script, network_file], capture_output=True, check=True)
    assert b"proved" in done.stdout
    assert done.stdout.strip().endswith(b"[]")


def test_floats_too_wide_for_a_matrix_are_rounded_and_marked(shown):
    assert "W ≈ [0.3333 0.3333" in shown(fv.Hopfield(**NET | {"weights": np.ones((6, 6)) / 3}))
    assert "W = [0.3333333333333333 0.3333333333333333]" in shown(
        fv.Hopfield(**NET | {"weights": np.ones((2, 2)) / 3})
    )
