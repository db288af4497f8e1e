"""Lines that a paper and an entrywise reading would decide differently."""

import pytest

import fracverify as fv


def verdict(line):
    model = fv.Hopfield(
        time="continuous",
        order=0.9,
        decay=1,
        weights=[[0, 1], [1, 0]],
        activation="tanh",
        impulses={"every": 1, "gain": [0.8, 0.8], "memory": "restart"},
        parameters={"C": [[4, 0], [0, 9]], "Z": [[0, 0], [0, 0]]},
        unknowns={"P": "symmetric 2"},
        conditions={"c": line},
    )
    return fv.certify(model, "c")["c"].verdict


@pytest.mark.parametrize(
    "line", ["norm(exp(-C)) < 1", "norm(ML(alpha, -C)) < 1", "sqrt(ones(2)) == ones(2)", "norm(gain) < 1"]
)
def test_a_line_with_two_readings_is_refused(line):
    with pytest.raises(fv.InputError, match="ambiguous"):
        verdict(line)


@pytest.mark.parametrize(
    "line", ["norm(diag(exp(-diag(C)))) < 1", "sqrt(C) == diag(2, 3)", "abs(-C) == C", "norm(diag(gain)) < 1"]
)
def test_a_line_with_one_reading_is_decided(line):
    assert verdict(line) == "proved"


def test_unknowns_that_cancel_leave_a_plain_inequality():
    assert verdict("Z*P*Z <= 0") == "proved"
    assert verdict("Z*P*Z < 0") == "refuted"
