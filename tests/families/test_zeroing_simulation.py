from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy.integrate import solve_ivp

import fracverify as fv
from fracverify.families.zeroing.trusted.rules import sylvester

CLASSICAL = Path(__file__).parents[2] / "proofs" / "zeroing" / "classical.toml"


def test_the_classical_example_settles_on_the_known_solution_without_chattering(cli):
    run = cli("simulate", CLASSICAL, "--until", 10, "--json").json
    time, state = np.array(run["time"]), np.array(run["state"])
    solution = np.column_stack([np.sin(time), -np.cos(time), np.cos(time), np.sin(time)])
    assert (time[0], time[-1], state[0].tolist()) == (0, 10, [2, -1, 3, 0.5])
    assert np.abs(state - solution)[time > 3.9533].max() < 1e-13


@pytest.mark.parametrize(
    ("activation", "time"),
    [
        ("linear", 14.509),
        ("sign-bi-power", 3.950),
        ("static", 2.499),
        ("power", 1.616),
        ("exponential", 1.419),
    ],
)
def test_when_the_residual_passes_a_millionth(activation, time):
    run = fv.simulate(fv.load(CLASSICAL, {"activation": activation}), 20, times=[time - 0.002, time + 0.001])
    assert run.residual[0] > 1e-6 > run.residual[1]


def test_a_rectangular_run_solves_the_network_with_sympys_derivatives():
    data = {
        "A": [["3 + sin(t)", "cos(2*t)"], ["exp(-t)", "2"]],
        "B": [["0", "1", "0"], ["-1", "0", "t/(5 + t)"], ["0", "sin(t)", "-1"]],
        "C": [["t", "1", "cos(t)"], ["2", "sin(t)**2", "-3"]],
    }
    t = sympy.Symbol("t")
    matrices = [sympy.Matrix(data[key]) for key in "ABC"]
    values = sympy.lambdify(t, [*matrices, *(matrix.diff(t) for matrix in matrices)])

    def field(time, flat):
        a, b, c, da, db, dc = values(time)
        x = flat.reshape(2, 3)
        e = a @ x - x @ b + c
        right = -da @ x + x @ db - dc - 0.7 * np.sign(e) * (np.abs(e) ** 0.4 + np.abs(e) ** 2.5) / 2
        return np.linalg.solve(np.kron(a, np.eye(3)) - np.kron(np.eye(2), b.T), right.ravel())

    start, times = [2, 2, 9, -4, 8, -9], np.linspace(0, 1, 7)
    run = fv.simulate(fv.Zeroing(**data, initial=start, gain=0.7, power=0.4), 1, times=times)
    reference = solve_ivp(field, (0, 1), start, "DOP853", times, rtol=1e-11, atol=1e-12).y.T
    assert np.abs(run.state - reference).max() < 1e-8
    assert np.abs(run.velocity - [field(*row) for row in zip(times, run.state, strict=True)]).max() < 1e-8


@pytest.mark.parametrize(
    ("a", "time"), [("2.5037 - t", 2.5037), ("1 + sin(t)", 4.712389), ("0", 0), ("10 - t", 10)]
)
def test_a_singular_time_stops_the_run(a, time):
    with pytest.raises(fv.SimulationError) as raised:
        fv.simulate(fv.Zeroing(A=a, B=0, C=1), 10)
    assert raised.value.time == pytest.approx(time, abs=1e-5)


@pytest.mark.parametrize("a", ["10.01 - t", "1.0001 + sin(t)", "exp(-3*t)"])
def test_a_nearly_singular_equation_runs(a):
    assert fv.simulate(fv.Zeroing(A=a, B=0, C=1), 10).residual[-1] < 1e-12


@pytest.mark.parametrize("c", ["1/(t - 0.5037)", "sign(t - 0.5037)"])
def test_a_pole_or_a_jump_between_two_rows_stops_the_run(c):
    with pytest.raises(fv.SimulationError):
        fv.simulate(fv.Zeroing(A=1, B=0, C=c), 10)


def test_the_cross_check_catches_a_time_that_is_too_short(monkeypatch):
    honest = sylvester.settling_time
    monkeypatch.setattr(sylvester, "settling_time", lambda *arguments: honest(*arguments) * 999 / 1000)
    with pytest.raises(fv.InternalError, match="settles"):
        fv.certify(fv.load(CLASSICAL))


def test_the_cross_check_catches_a_missed_crossing(monkeypatch):
    monkeypatch.setattr(sylvester, "is_apart_at_once", lambda *arguments: True)
    with pytest.raises(fv.InternalError, match="cross"):
        fv.certify(fv.Zeroing(A="7.1 - t", B=0, C=1))


def test_one_plot_compares_the_five_activations(cli, write, tmp_path):
    model, plot = write(cli("new", "zeroing").out), tmp_path / "run.svg"
    assert cli("simulate", model, "--until", 5, "--plot", plot).status == 0
    picture = plot.read_text()
    for label in (
        "linear: never",
        "sign-bi-power: 0 at t = 3.953",
        "static",
        "power: 0 at t = 1.617",
        "exponential",
    ):
        assert label in picture
