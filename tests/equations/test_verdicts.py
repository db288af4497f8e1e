"""Typed equations from the file to the verdict and the report."""

import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.checker.rules import member
from fracverify.reports import models
from fracverify.reports.writers.latex import latex
from fracverify.starters import starter

STARTERS = ("bam", "complex", "quaternion", "inertial", "fractional-memristive", "coupled", "drive-response")


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_is_proved_and_echoed_as_typed(name, cli, tmp_path):
    path, certificate = tmp_path / "model.toml", tmp_path / "certificate.json"
    path.write_text(starter(name), encoding="utf-8")
    ran = cli("certify", path, "--no-cross-check", "--out", certificate)
    assert ran.status == 0
    assert all(text in ran.out for text in fv.load(path).equations)
    assert cli("check", certificate, "--model", path).status == 0


def scalar(equation, **keys):
    return fv.System(**{"time": "continuous", "order": 0.8, "states": ["x"], "equations": equation, **keys})


def verdict(model):
    return fv.certify(model, "stable", cross_check=False).verdict


@pytest.mark.parametrize(("gain", "expected"), [(1.9, "proved"), (2.1, "refuted")])
def test_an_explicit_step_of_order_one_is_stable_below_a_gain_of_two(gain, expected):
    assert verdict(scalar(f"D(x) = -{gain}*x", time="delta", order=1)) == expected


@pytest.mark.parametrize(("rate", "expected"), [("1 + 3.1i", "proved"), ("1 + 3i", "refuted")])
def test_a_complex_rate_is_stable_outside_matignons_sector(rate, expected):
    """tan(0.4 pi) is 3.078."""
    assert verdict(scalar(f"D(x) = ({rate})*x", numbers="complex")) == expected


@pytest.mark.parametrize(("slope", "is_proved"), [(0.99, True), (1.01, False)])
def test_a_class_is_proved_only_if_its_steepest_member_is_stable(slope, is_proved):
    members = {"lipschitz": slope, "at_zero": 0}
    network = fv.Hopfield(time="continuous", order=0.8, decay=1, weights=1, activation=members)
    for model in (scalar("D(x) = -x + f(x)", define={"f": members}), network):
        assert (verdict(model) == "proved") == is_proved


def test_a_network_of_any_lipschitz_activations_is_proved_by_default():
    network = fv.Hopfield(time="continuous", order=0.8, decay=1, weights=0.5, activation={"lipschitz": 1})
    assert fv.certify(network, cross_check=False).verdict == "proved"


def test_a_report_sets_the_matrix_language_as_mathematics():
    model = fv.System(
        time="continuous",
        states={"x": 2},
        equations="D(x, 0.5) = -[3; 4].*x + kron(1, A')*integral(exp(-s)*f(x(t - s)), s, 0, inf)",
        parameters={"A": [[0, 1], [1, 0]]},
        define={"f": {"slopes": [0, 1]}},
        impulses={"every": 1, "jump": "x = x/2", "memory": "restart"},
    )
    text = latex(models.document(model), None)
    assert all(
        part in text for part in (r"D^{0.5}", r"\odot", r"\otimes", r"\int", r"\infty", "any function")
    )


@pytest.mark.parametrize(
    ("right", "members", "expected"),
    [
        ("-x + 1.01*f(x)", {"slopes": [0, 1]}, "refuted"),
        ("-x + 1.01*f(-x)", {"slopes": [-1, 0], "bound": 1}, "refuted"),
        ("-x - 1.01*f(x)", {"lipschitz": 1}, "refuted"),
        ("-x + 0.49*f(2*x + 1)", {"slopes": [0, 1]}, "proved"),
        ("-x + 0.51*f(2*x + 1)", {"slopes": [0, 1]}, "refuted"),
        ("-x + 5*f(1 - x)", {"slopes": [0, 1]}, "proved"),
        ("-x + 0.5*sin(t)*f(x + 1)", {"slopes": [0, 1], "at_zero": 0}, "unknown"),
    ],
)
def test_a_class_is_proved_for_all_members_and_refuted_by_one(right, members, expected):
    result = fv.certify(scalar(f"D(x) = {right}", define={"f": members}), "stable", cross_check=False)
    assert result.verdict == fv.check(result.certificate()).verdict == expected
    assert result["stable"].statement.startswith("For f(x) = ") == (expected == "refuted")


def test_one_member_proves_nothing():
    model = scalar("D(x) = -x + 2*f(x)", define={"f": {"slopes": [0, 1]}})
    stable = fv.certify(member.with_members(model, "lowest"), "stable", cross_check=False)["stable"]
    evidence = {"rule": "member", "member": "lowest", "evidence": stable.given}
    assert (stable.verdict, judge(model, "stable", evidence).verdict) == ("proved", "unknown")
