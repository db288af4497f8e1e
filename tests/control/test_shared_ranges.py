"""Summands of a mismatch that are multiples of one function share its enclosure."""

import pytest

import fracverify as fv


@pytest.mark.parametrize(("gain", "is_proved"), [("1.899999", False), ("1.900001", True)])
@pytest.mark.parametrize("side", [1, -1])
def test_a_relay_must_outweigh_multiples_of_both_signs(side, gain, is_proved):
    # f(2x) - 2 f(x) takes all values in (-2, 0), as the drive has no bound. Row 1 reaches 2 (0.5 + 0.45).
    model = fv.System(
        time="continuous",
        order=0.9,
        states={"x": 3, "y": 3},
        equations=["D(x) = A*f(x)", f"D(y) = A*f(y) - 5*e - {gain}*sign(e)"],
        error="e",
        define={"e": "y - 2*x", "f(s)": "2*sigmoid(2*s)"},
        parameters={"A": [[0.5 * side, -0.7 * side, 0.45 * side], [0.1, 0.2, 0], [0, 0.1, 0.1]]},
    )
    assert (fv.certify(model, "synchronizes", cross_check=False).verdict == "proved") == is_proved
