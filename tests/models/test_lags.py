import re

import pytest

import fracverify as fv


def system(moment):
    return fv.System(time="continuous", order=0.9, states=["x"], field=[f"x - x({moment})"])


@pytest.mark.parametrize(
    "moment", ["3 + sin(t)", "cos(t) - 2", "-t", "2*t", "t - sin(t)", "t + 1/(1 + t)", "2"]
)
def test_a_product_is_not_read_as_a_delay(moment):
    with pytest.raises(fv.InputError, match=re.escape(f"x*({moment}) for a product, or x(t - lag)")):
        system(moment)


@pytest.mark.parametrize(
    "moment", ["t/2", "t - 1 - sin(t)", "floor(t)", "0.2*floor(t/0.2)", "t - log(1 + t)"]
)
def test_a_lag_that_is_never_negative_is_a_delay(moment):
    assert [one.name for one in system(moment).form.delayed] == [f"x({moment})"]


@pytest.mark.parametrize("lag", ["sin(t)", "1 - t/1000", "t - ceil(t)", "a + sin(t)", "sqrt(1 - t)"])
def test_a_network_cannot_look_ahead(lag):
    with pytest.raises(fv.InputError, match="not proved to be at least 0"):
        fv.Linear(
            time="continuous",
            order=0.9,
            matrix=[["-a"]],
            parameters={"a": "0.9 .. 2"},
            delays=[{"weights": [[1]], "lag": lag}],
        )
