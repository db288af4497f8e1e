"""The loop rules through certificates, reports, margins and designs."""

import json

import numpy as np
import pytest

import fracverify as fv
from tests.loops.test_frequency import circle_limit


def neuron(weight, lag, **keys):
    keys = {"decay": 1, "weights": [[0]], "activation": "tanh", **keys}
    return fv.Hopfield(time="continuous", order=0.8, delays=[{"weights": [[weight]], "lag": lag}], **keys)


def test_a_norms_envelope_is_kept():
    outcome = fv.certify(neuron(-0.5, 0.3), "stable", cross_check=False)["stable"]
    assert outcome.evidence["rule"] == "network"
    assert outcome.envelope is not None


@pytest.mark.parametrize(
    ("rule", "model", "words"),
    [
        ("frequency", neuron(-2, 0.3, input=1), "(Small gain)"),
        (
            "postnikov",
            fv.Hopfield(time="discrete", order=0.8, decay=1, weights=[[0, 3], [-3, 0]], activation="tanh"),
            "is convex",
        ),
    ],
)
def test_a_proof_is_saved_checked_and_reported(rule, model, words, tmp_path):
    result = fv.certify(model, "stable", cross_check=False)
    assert result["stable"].evidence["rule"] == rule
    checked = fv.check(json.loads(json.dumps(result.certificate())))
    assert checked["stable"].figures["equilibrium"] == result["stable"].figures["equilibrium"]
    fv.report(result, tmp_path / "proof.md")
    assert words in (tmp_path / "proof.md").read_text()


def test_a_margin_reaches_the_circle_criterion():
    limit = circle_limit(lambda w: np.exp(-0.3j * w) / ((1j * w) ** 0.8 + 1))
    found = fv.margin(neuron("-k", 0.3, parameters={"k": 2}), "k", "stable")
    assert 0.99 * limit < found.high < limit


def test_a_shorter_lag_needs_less_feedback():
    for lag in (0.3, 1):
        gain = float(fv.design_feedback(neuron(-9, lag)).value)
        limit = circle_limit(
            lambda w, lag=lag, gain=gain: np.exp(-1j * w * lag) / ((1j * w) ** 0.8 + 1 + gain)
        )
        assert 9 < limit < 9.1
