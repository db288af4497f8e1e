"""Least gains, against closed forms for D e = a e - k e - eta sign(e) + m."""

import math

import pytest

import fracverify as fv


def model(mismatch=0):
    return fv.System(
        time="continuous",
        order=0.5,
        states=["x", "y"],
        equations=["D(x) = 2*x", f"D(y) = 2*y + {mismatch}*sin(t) - k*(y - x) - eta*sign(y - x)"],
        error="y - x",
        initial=[0, 1],
        parameters={"k": 0, "eta": 0},
    )


def test_two_gains_are_each_as_low_as_they_can_be():
    design = fv.design_gains(model(0.5), ["k", "eta"])
    assert design.verdict == "proved"
    assert design.values == {"k": pytest.approx(2, rel=0.01), "eta": pytest.approx(0.5, rel=0.01)}


@pytest.mark.parametrize(("mismatch", "aim", "least"), [(0, {"rate": 3}, 5), (1, {"radius": 0.1}, 12)])
def test_an_aim_for_the_envelope(mismatch, aim, least):
    assert least <= fv.design_gains(model(mismatch), "k", **aim).value <= 1.01 * least


def test_an_aim_for_the_settling_time(cli, write, tmp_path):
    path, out = write(model().to_toml()), tmp_path / "designed.toml"
    ran = cli("design", "gains", path, "eta", "--set", "k=2", "--time", "4", "--out", out, "--json")
    assert float(fv.load(out).value_of("eta").lo) == pytest.approx(math.gamma(1.5) / 2, rel=0.01)
    assert ran.status == 0 == cli("certify", out, "--no-cross-check").status


def test_an_aim_that_is_missed_gives_no_design():
    assert fv.design_gains(model().updated({"k": 3}), "eta", rate=2).verdict == "unknown"


def test_a_matrix_is_scaled_as_a_whole():
    keys = {"states": {"x": 2}, "equations": ["D(x) = x - K*x"], "parameters": {"K": [[2, 0], [0, 4]]}}
    design = fv.design_gains(fv.System(time="continuous", order=0.5, **keys), "K")
    assert design.value == pytest.approx(0.5, rel=0.01) and "multiple" in design.summary


@pytest.mark.parametrize("aim", [{"rate": 0}, {"time": 1, "claims": "synchronizes"}, {"radius": "x"}])
def test_a_bad_aim_is_refused(aim):
    with pytest.raises(fv.InputError, match=next(iter(aim))):
        fv.design_gains(model(), "k", **aim)
