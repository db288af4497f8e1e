"""A derived condition must not say more than its proof."""

import pytest

import fracverify as fv

CLOCK = {"time": "continuous", "order": 0.9}


@pytest.mark.parametrize("value", [[[1.5, 1.5], [1.5, 1.5]], "1.5*ones(2)", "1 + sin(t)", "1 + i"])
def test_a_name_must_be_one_real_number(value):
    """As a number, A would get the condition A < 2. Each entry of the matrix meets it, yet 0 is unstable."""
    keys = {"states": {"x": 2}, "equations": "D(x) = -2*x + A*x(t - 1)", "parameters": {"A": value}}
    model = fv.System(**CLOCK, **keys, numbers="complex" if value == "1 + i" else "real")
    with pytest.raises(fv.InputError, match="one constant real number"):
        fv.derive(model, "A")


def test_a_key_does_not_take_the_name_of_a_parameter():
    impulses = {"every": 1, "gain": 0.5, "memory": "restart"}
    keys = {"decay": "gain", "weights": [[0.1]], "activation": "tanh", "parameters": {"gain": 0.2}}
    model = fv.Hopfield(**CLOCK, **keys, impulses=impulses)
    with pytest.raises(fv.InputError, match=r"parameters\.gain"):
        fv.derive(model, "impulses.gain")
    assert fv.derive(model, "gain").condition == ("10*gain - 1 > 0",)


def test_a_drive_that_lasts_only_near_the_origin_gets_no_condition():
    """The step 2x - x^2 = h has no solution for h > 1."""
    equations = ["D(x) = -x + x^2", "D(y) = -y + x^2 - k*(y - x)"]
    keys = {"states": {"x": 1, "y": 1}, "equations": equations, "error": "y - x", "parameters": {"k": 1}}
    model = fv.System(time="discrete", order=0.9, **keys)
    assert "near 0" in fv.certify(model)["synchronizes"].statement
    assert "implicit step" in fv.derive(model, "k").reason
