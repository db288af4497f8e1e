"""Damaged models and certificates give an answer or an InputError, never another exception."""

import copy
import datetime
import functools
import json
import random
import tomllib
from decimal import Decimal

import pytest

import fracverify as fv
from fracverify.errors import InputError
from fracverify.models.loading import from_keys, kinds
from fracverify.starters import starter

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, 10**30, 1e308, float("nan"), float("inf")),
    *(Decimal("nan"), Decimal("-inf"), Decimal("1e999999"), Decimal("0.5"), datetime.date(2000, 1, 1)),
    *("", "0", "-1", "1/0", "1/3", "1e400", "-1e400", "1e-400", "nan", "0 .. 1", "2 .. 1", "\0", "\ud800"),
    *("x", "t", "k", "1/x", "1/t", "log(0)", "sqrt(-1)", "exp(1000)", "x < 1", "tanh", "cases", "instance"),
    *([], [[]], [0], [[0]], [None], [[1, 2], [3]], [[[1]]], ["x", "x"], {}, {"": 1}, [{}], {"file": "none"}),
]


@functools.cache
def certified(kind):
    model = from_keys(tomllib.loads(starter(kind)), None)
    result = fv.certify(model.updated({"horizon": 3}) if kind == "fuzzy" else model, cross_check=False)
    return result, json.loads(json.dumps(result.certificate()))


def places(data):
    """Each table or list with each of its keys. A long list counts for no more than a short one."""
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(min(len(data), 2)):
            yield data, key
            yield from places(data[key])


def damaged(original, rng):
    data = copy.deepcopy(original)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        found = list(places(data)) or [([0], 0)]
        (holder, key), (other, other_key) = rng.choice(found), rng.choice(found)
        value = holder[key]
        match rng.randrange(8):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(other[other_key])
            case 2:
                holder[key] = rng.choice([[value], {"value": value}, f"-{value}", f"{value}e300"])
            case 3 if isinstance(holder, list):
                holder.append(copy.deepcopy(value))
            case 3 if isinstance(other, dict):
                other[key] = copy.deepcopy(value)
            case _:
                holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return data


def answers(read, original, count):
    """What `read` makes of damaged copies: its value, or None for a refusal."""
    rng = random.Random(0)
    for _ in range(count):
        try:
            yield read(damaged(original, rng))
        except InputError:
            yield None


@pytest.mark.parametrize("kind", kinds())
def test_a_damaged_model_is_refused_or_can_be_written_back(kind):
    keys = from_keys(tomllib.loads(starter(kind)), None).to_dict()
    models = list(answers(lambda data: from_keys(data, None), keys, 150))
    assert any(model is None for model in models)
    for model in (model for model in models if model is not None):
        assert from_keys(json.loads(json.dumps(model.to_dict())), None) == model


@pytest.mark.parametrize("kind", kinds())
def test_a_damaged_claim_is_refused_or_keeps_its_verdict(kind):
    result, certificate = certified(kind)
    checks = list(answers(lambda data: fv.check(certificate | {"claims": data}), certificate["claims"], 60))
    assert any(checked is None for checked in checks)
    for checked in filter(None, checks):
        assert all(checked[claim].verdict == result[claim].verdict for claim in checked if claim in result)


@pytest.mark.parametrize("kind", kinds())
def test_a_damaged_certificate_is_refused_or_checks_again(kind):
    checks = list(answers(fv.check, certified(kind)[1], 60))
    assert any(checked is None for checked in checks)
    for checked in filter(None, checks):
        assert fv.check(checked.certificate()).verdict == checked.verdict


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "system", "states": ["x"], "field": "t"},
        {"kind": "system", "states": ["x"], "field": "t - x"},
        {"kind": "hopfield", "decay": "g", "weights": [["g - 1e300"]], "activation": "tanh"}
        | {"parameters": {"g": "2 .. 1000"}},
    ],
)
def test_a_search_that_meets_an_infinity_still_answers(keys):
    model = from_keys({"time": "continuous", "order": "0.9", **keys}, None)
    result = fv.certify(model, "stable")
    assert fv.check(result.certificate()).verdict == result.verdict


@pytest.mark.parametrize("tiny", ["1e-300", "1e-320", "1e-400"])
def test_numbers_too_small_for_floats_do_not_upset_the_cross_check(tiny):
    impulses = {"every": tiny, "memory": "restart", "gain": "0.3"}
    for keys in (
        {"kind": "linear", "time": "continuous", "order": "0.9", "matrix": [[-1]], "impulses": impulses},
        {"kind": "linear", "time": "discrete", "order": tiny, "matrix": [[-1]]},
        {
            "kind": "memristive",
            "decay": 1,
            "weights": 0.1,
            "outer_weights": 0.5,
            "threshold": tiny,
            "input": 3,
        },
    ):
        model = from_keys(keys, None)
        assert fv.certify(model).verdict == fv.certify(model, cross_check=False).verdict
