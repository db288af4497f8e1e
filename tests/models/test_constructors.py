"""Constructors, reading values back, and models that were narrowed."""

import inspect
import tomllib
import typing
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.models.loading import from_keys, kinds
from fracverify.starters import starter

NETWORK = {"time": "continuous", "order": 0.8, "decay": 2, "activation": "tanh"}


def test_values_read_back_as_they_were_given():
    weights = [[0.1, Fraction(1, 3)], ["g", "1 .. 2"]]
    model = fv.Memristive(decay=np.array([2, 3]), weights=weights, parameters={"g": "0.12345678901234567890"})
    assert (model.weights, model.decay, model.slope, model.outer_weights) == (weights, [2, 3], 1, None)
    assert model.parameters == {"g": Fraction("0.12345678901234567890")}
    model.weights[0][0] = 7
    assert model == fv.Memristive(decay=model.decay, weights=model.weights, parameters=model.parameters)


@pytest.mark.parametrize(
    "kind", [fv.Hopfield, fv.Linear, fv.System, fv.CohenGrossberg, fv.Fuzzy, fv.Zeroing, fv.Memristive]
)
def test_every_key_is_a_typed_and_documented_argument(kind):
    arguments = inspect.signature(kind).parameters
    assert set(arguments) == {
        *kind.KEYS,
        *kind.TABLES,
        "title",
        "claims",
        "parameters",
        "conditions",
        "unknowns",
    }
    for name, argument in arguments.items():
        assert argument.annotation not in (typing.Any, argument.empty)
        assert f"\n    {name}: " in kind.__doc__


@pytest.mark.parametrize("kind", kinds())
def test_a_model_is_rebuilt_from_its_attributes_and_their_defaults(kind):
    model = from_keys(tomllib.loads(starter(kind)), None)
    names = inspect.signature(type(model)).parameters.keys() - {"claims"}
    assert type(model)(**{name: getattr(model, name) for name in names}) == model


def test_a_wrong_argument_gets_the_message_of_a_wrong_key():
    with pytest.raises(fv.InputError, match="weights"):
        fv.Memristive(decay=1, wieghts=0.1)


def test_no_public_function_returns_any():
    functions = [each for each in map(fv.__getattr__, fv.__all__) if inspect.isfunction(each)]
    assert len(functions) > 10
    assert [each for each in functions if inspect.signature(each).return_annotation is typing.Any] == []


@pytest.mark.parametrize(
    "keys",
    [
        {"weights": [["g", 0], [0, "0 .. 9"]], "parameters": {"g": "0 .. 8"}},
        {"weights": "0 .. 8", "input": [["1 +- 1"]], "order": "0.5 .. 0.9"},
        {"weights": "sin(t) +- 8"},
        {"weights": "a .. b", "parameters": {"a": "0 .. 0.5", "b": "1 .. 8"}},
        {"weights": 0.1, "time": "discrete", "delays": [{"weights": "0 .. 8", "lag": "0 .. 8"}]},
    ],
)
def test_a_narrowed_model_exports_itself(keys, write):
    wide = fv.Hopfield(**NETWORK | keys)
    parts = {name: fv.Interval(span.lo, span.lo + span.radius / 4) for name, span in wide.ranges.items()}
    lows = {name: span.lower for name, span in wide.ranges.items()}
    for model in (wide.narrowed(parts), wide.at(), wide.narrowed(parts).at(lows)):
        assert fv.Hopfield(**model.to_dict()) == model == fv.load(write(model.to_toml())) != wide
        assert model.updated({"decay": 2}) == model


def test_the_certificate_of_a_narrowed_model_is_about_it():
    wide = fv.Hopfield(**NETWORK, weights="g", parameters={"g": "0 .. 8"})
    model = wide.at({"g": Fraction(1, 2)})
    certificate = fv.certify(model, "stable", cross_check=False).certificate()
    assert certificate["model"]["parameters"] == {"g": "0.5"}
    assert model.value_of("g") == fv.Interval.point(Fraction(1, 2))
    assert fv.check(certificate).model == model
    with pytest.raises(fv.InputError, match="another model"):
        fv.check(certificate, wide)


@pytest.mark.parametrize("narrowed", [{"g": "0 .. 9"}, {"h": 1}, {"g": "2 .. 1"}, {"g": "a"}, {"g": [1]}, 3])
def test_a_file_cannot_narrow_to_what_is_outside(narrowed):
    with pytest.raises(fv.InputError):
        fv.Hopfield(**NETWORK, weights="g", parameters={"g": "0 .. 8"}, narrowed=narrowed)
