import io
import math

import numpy as np
import pytest

import fracverify as fv
from fracverify import progress
from fracverify.expressions.functions import ARITY
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Name, call
from fracverify.simulation.assembler import assemble
from fracverify.simulation.bytecode import Evaluator
from fracverify.simulation.trajectory import write_csv

DECAY = 'kind = "linear"\ntime = "continuous"\norder = 1\nmatrix = [["-g"]]\n[parameters]\ng = "2 +- 1"\n'


def test_json_csv_and_plot(cli, write, tmp_path):
    table, picture = tmp_path / "run.csv", tmp_path / "run.png"
    options = ("--times", "0:1:3", "--times", "1/4", "--out", table, "--plot", picture, "--json")
    data = cli("simulate", write(DECAY), "--until", "2", *options).json
    assert data["time"] == [0, 0.25, 0.5, 1, 2]
    assert np.ravel(data["state"]) == pytest.approx(np.exp(-2 * np.array(data["time"])), abs=1e-8)
    assert table.read_text().startswith("t,x1\n")
    assert np.array_equal(np.loadtxt(table, delimiter=",", skiprows=1), np.c_[data["time"], data["state"]])
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_terminal_shows_the_last_state(cli, write):
    ran = cli("simulate", write(DECAY), "--until", "1", "--set", "g=1")
    assert ran.status == 0
    assert "0.3678" in ran.out


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--until", "0"), "until"),
        (("--until", "nan"), "until"),
        (("--until", "1e300"), "until"),
        (("--until", "1", "--tol", "1e-20"), "tol"),
        (("--until", "1", "--times", "2"), "from 0 to 1"),
        (("--until", "1", "--times", "0:1"), "FIRST:LAST:COUNT"),
        (("--until", "1", "--plot", "run.doc"), "run.doc"),
    ],
)
def test_bad_options(cli, write, options, complaint):
    ran = cli("simulate", write(DECAY), *options)
    assert ran.status == 2
    assert complaint in ran.err


@pytest.mark.parametrize(
    ("until", "complaint"), [("2.5", "whole number"), ("1e9", "limit"), ("1e30", "limit")]
)
def test_bad_numbers_of_steps(cli, write, until, complaint):
    ran = cli("simulate", write(DECAY.replace("continuous", "discrete")), "--until", until)
    assert ran.status == 2
    assert complaint in ran.err


def test_a_failed_run_writes_nothing(cli, write, tmp_path):
    model = write('kind = "system"\ntime = "continuous"\norder = 1\nstates = ["x"]\nfield = ["x^2"]')
    ran = cli("simulate", model, "--until", "2", "--out", tmp_path / "run.csv", "--json")
    assert (ran.status, ran.json["time"]) == (2, pytest.approx(1))
    assert not (tmp_path / "run.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        ((lambda t, x: [1, 2], 0.5, 1, 1), "field"),
        ((lambda t, x: 1j * x, 0.5, 1, 1), "field"),
        ((lambda t, x: -x, 2.5, 1, 1), "order"),
        ((lambda t, x: -x, 0.5, math.nan, 1), "initial"),
        (("-x", 0.5, 1, 1), "field"),
    ],
)
def test_bad_arguments_of_solve(arguments, key):
    with pytest.raises(fv.InputError) as caught:
        fv.solve(*arguments)
    assert caught.value.key.startswith(key)


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "run.csv", ["t", "=1+1", "a,b"], np.arange(1), np.array([[0.1, -2e-30]]))
    assert (tmp_path / "run.csv").read_text() == 't,\'=1+1,"a,b"\n0,0.1,-2e-30\n'


def test_bytecode_agrees_with_numpy_on_every_function():
    x, y = Name("x"), Name("y")
    formulas = [call(name, *(x, y)[:count]) for name, count in ARITY.items() if name != "ML"]
    formulas += [x / y, x**y, -x - y, call("ML", 1, 2, x), call("ML", 1, 1, y) + call("ML", 2, 1, x * x)]
    points = np.random.default_rng(0).normal(size=(40, 2)) * np.geomspace(1e-3, 30, 40)[:, None]
    expected = [np.broadcast_to(evaluate(f, {"x": points[:, 0], "y": points[:, 1]}), 40) for f in formulas]
    np.testing.assert_allclose(
        Evaluator(assemble(formulas, "xy"))(points).T, expected, rtol=1e-12, atol=1e-15
    )


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_SHOWING", -1)
    fv.solve(lambda t, x: -x, 0.5, 1, 1000)
    assert ("simulating" in stream.getvalue()) == is_terminal


PAIR = """
kind = "system"
time = "continuous"
order = 1
states = { x = 2, y = 2 }
equations = ["D(x) = [0, 1; -1, 0]*x", "D(y) = [0, 1; -1, 0]*x - (y - x)"]
error = "y - x"
initial = { x = [1, 0], y = [2, -2] }
"""


def test_each_view_draws_its_own_curves(write):
    from matplotlib.figure import Figure

    run = fv.simulate(fv.load(write(PAIR)), 3)
    states, errors, phase = (run.plot(Figure().subplots(), show) for show in ("states", "errors", "phase"))
    assert [line.get_label() for line in states.lines] == ["x1", "x2", "y1", "y2"]
    assert errors.lines[1].get_ydata() == pytest.approx(-2 * np.exp(-run.time), abs=1e-7)
    assert np.hypot(*phase.lines[0].get_data()) == pytest.approx(1)


def test_a_view_is_a_column_wide_and_a_missing_one_is_refused(cli, write, tmp_path):
    picture = tmp_path / "run.svg"
    alone = write(PAIR.replace('error = "y - x"', ""))
    assert cli("simulate", alone, "--until", "1", "--plot", picture, "--show", "errors").status == 2
    assert not picture.exists()
    assert cli("simulate", write(PAIR), "--until", "1", "--plot", picture, "--show", "phase").status == 0
    assert 'width="252pt"' in picture.read_text()
