"""Each piece of evidence is at the edge of what its rule accepts, by hand; one step further is refused."""

import copy
import dataclasses
from fractions import Fraction

import numpy as np
import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import fracverify as fv
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.definite import is_semidefinite
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.network.encoding import witness_obligations
from fracverify.checker.network.field import field_of
from fracverify.exact.matrices import rationals
from fracverify.models.dynamics import Dynamics

TINY = Fraction(1, 10**25)
ONES = {"norm": "max", "p": [1, 1]}
EUCLID = {
    "norm": "quadratic",
    "P": [[1, 0], [0, 1]],
    "norm_between": [1, 1],
    "c": 1,
    "multipliers": [2, 2],
    "delays": [],
}


def network(**keys):
    plain = {"time": "discrete", "order": 0.5, "decay": 2, "weights": [[0, 1], [-1, 0]], "activation": "tanh"}
    return fv.Hopfield(**plain | keys)


def verdict(model, witness, rate, claim="stable", **decay):
    return judge(
        model,
        claim,
        {"rule": "network", "witness": witness, "decay": {"rule": "comparison", "rate": rate} | decay},
    )


@pytest.mark.parametrize(
    ("keys", "witness", "rate"),
    [
        ({}, ONES, 1),
        ({}, {"norm": "max", "p": [1, 1.5]}, "1/2"),
        ({}, {"norm": "sum", "p": [1, 1.5]}, "1/2"),
        ({"weights": [[-1, 0], [1.5, -1]]}, {"norm": "sum", "p": [1, 1]}, "3/2"),
        ({"weights": [[-1, 0], [1.5, -1]]}, ONES, "1/2"),
        ({"weights": [[-1, 0], [0, 0]], "activation": "sin(x)"}, ONES, 1),
        ({"weights": [["0 +- 0.5", 1], ["-1 +- 0.25", 0]]}, ONES, "1/2"),
        ({"decay": "2 + sin(t)/2"}, ONES, "1/2"),
        ({"impulses": {"every": 2, "gain": [-0.8, 0.1]}}, ONES, "1/4"),
        ({"impulses": {"every": 2, "gain": [-0.8, 0.1]}}, EUCLID, "1/4"),
        ({"impulses": {"every": 2, "gain": [[0.3, -0.5], [0, 0]]}}, ONES, "1/4"),
        ({"impulses": {"every": 2, "gain": [[0.3, 0], [-0.5, 0]]}}, {"norm": "sum", "p": [1, 1]}, "1/4"),
        (
            {"time": "continuous", "decay": 3, "impulses": {"every": 2, "gain": 0.5, "memory": "keep"}},
            {"norm": "keep", "p": [1, 1]},
            1,
        ),
        ({}, EUCLID, 1),
    ],
)
def test_the_rate_cannot_be_raised(keys, witness, rate):
    model = network(**keys)
    assert verdict(model, witness, Fraction(rate)).verdict == "proved"
    assert verdict(model, witness, Fraction(rate) + TINY).verdict == "unknown"


@pytest.mark.parametrize(
    "change",
    [
        {"c": Fraction(3, 2) + TINY},
        {"P": [[1, 0], [0, 1 - TINY]]},
        {"P": [[1 + TINY, 0], [0, 1]]},
        {"P": [[-1, 0], [0, -1]]},
        {"P": [[1, "1/100"], ["-1/100", 1]], "norm_between": ["1/2", 2]},
        {"norm_between": [-1, 1]},
        {"multipliers": [-2, -2], "c": 2},
        {"multipliers": [2]},
    ],
)
def test_a_false_quadratic_witness_is_refused(change):
    """With P = I the test is 2 (c - 2) + m/4 + 1/m <= 0, so the best c is 3/2, at m = 2."""
    best = EUCLID | {"c": "3/2"}
    assert verdict(network(), best, 1).verdict == "proved"
    assert verdict(network(), best | change, 1).verdict == "unknown"


@pytest.mark.parametrize(
    ("b", "s", "accepted"),
    [("1/4", "1/16", True), ("0.2499", "1/16", False), ("1/4", "0.0624", False), ("-1/4", "1/16", False)],
)
def test_the_gain_of_a_delayed_term(b, s, accepted):
    model = network(delays=[{"weights": [[0.25, 0], [0, 0]], "lag": 1}])
    witness = EUCLID | {"delays": [{"b": [b], "S": [s, s]}]}
    assert (verdict(model, witness, "1/2").verdict == "proved") == accepted
    assert verdict(model, EUCLID, "1/2").verdict == "unknown"


@pytest.mark.parametrize(("rate", "accepted"), [("0.5999", True), ("0.6001", False)])
def test_a_lag_costs_b_over_the_decay(rate, accepted):
    """At lag 1, 1/E = 1 + lam, so lam + (1 + lam)/4 <= 1."""
    model = network(delays=[{"weights": [[0.25, 0], [0, 0.25]], "lag": 1}])
    assert (verdict(model, ONES, rate).verdict == "proved") == accepted


def test_a_rate_must_be_positive_and_a_witness_too():
    unstable = network(decay=1)
    assert verdict(unstable, ONES, 0).verdict == "unknown"
    assert verdict(unstable, {"norm": "max", "p": [1, -1]}, 1).verdict == "unknown"


@pytest.mark.parametrize(
    ("p", "accepted"),
    [
        ([Fraction(3**1000)] * 2, True),
        ([Fraction(3**1300)] * 2, False),
        ([1 + Fraction(1, 3**700)] * 2, True),
        ([1 + Fraction(1, 3**700), 1 + Fraction(1, 5**500)], False),
    ],
)
def test_evidence_with_a_long_numerator_or_common_denominator_is_refused(p, accepted):
    """Every one of these is a true witness. The limit is 2,000 bits."""
    assert (verdict(network(), {"norm": "max", "p": p}, "1/2").verdict == "proved") == accepted


def test_bounds_on_the_activation_do_not_prove_contraction():
    model = network(weights=[[9, 0], [0, 9]])
    evidence = {
        "rule": "network",
        "saturated": True,
        "witness": ONES,
        "decay": {"rule": "comparison", "rate": 2},
    }
    assert judge(model, "bounded", evidence).envelope.radius == pytest.approx(4.5 * 2**0.5, rel=1e-4)
    assert judge(model, "contracting", evidence).verdict == "unknown"


@pytest.mark.parametrize("gain", [-0.1, 1.1, [[0.5, 0.1], [0, 0.5]], "0.5 +- 0.6"])
def test_keep_needs_diagonal_gains_from_zero_to_one(gain):
    model = network(time="continuous", decay=30, impulses={"every": 2, "gain": gain, "memory": "keep"})
    for norm in ("keep", "max", "sum"):
        for rule in ("comparison", "finitely-many", "runs", "bounded-gaps", "long-gaps"):
            assert verdict(model, {"norm": norm, "p": [1, 1]}, "1/100", rule=rule).verdict == "unknown"


def test_a_field_that_the_rule_has_not_heard_of_gives_unknown():
    @dataclasses.dataclass(frozen=True)
    class Noisy(Dynamics):
        noise: int = 1

    model = network()
    model.__dict__["form"] = Noisy(
        **{field.name: getattr(model.form, field.name) for field in dataclasses.fields(Dynamics)}
    )
    assert "noise" in verdict(model, ONES, 1).statement


def test_only_the_kernel_says_proved():
    with pytest.raises(fv.InternalError):
        fv.Outcome("stable", "proved", "")
    with pytest.raises(fv.InternalError):
        dataclasses.replace(verdict(network(), ONES, 1), verdict="refuted")


def test_cases_must_cover_the_range_and_an_instance_proves_nothing():
    model = network(decay="g", parameters={"g": "1.5 .. 3"})

    def leaf(rate):
        return {"rule": "network", "witness": ONES, "decay": {"rule": "comparison", "rate": rate}}

    cases = {"rule": "cases", "range": "g", "at": 2, "below": leaf("1/2"), "above": leaf(1)}
    assert judge(model, "stable", cases).envelope.rate == Fraction(1, 2)
    for change in ({"below": leaf(1)}, {"at": 1}, {"at": 4}, {"range": "h"}):
        assert judge(model, "stable", cases | change).verdict == "unknown"
    assert (
        judge(model, "stable", {"rule": "instance", "values": {"g": 3}, "evidence": leaf(1)}).verdict
        == "unknown"
    )


@pytest.fixture(scope="module")
def certificate():
    return fv.certify(network(weights=[[1.5, 0], [0, 0]], input=1), cross_check=False).certificate()


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("claims", "stable", "envelope", "rate"), "0.51"),
        (("claims", "stable", "envelope", "gain"), "0.99"),
        (("claims", "stable", "envelope", "power"), "2"),
        (("claims", "stable", "envelope", "offset"), "-1"),
        (("claims", "bounded", "envelope", "radius"), "1/2"),
        (("claims", "stable", "verdict"), "refuted"),
        (("claims", "stable", "verdict"), "unknown"),
        (("claims", "stable", "time"), "1"),
        (("claims", "stable", "trusts"), []),
        (("claims", "stable", "evidence", "rule"), "../kernel"),
        (("model", "decay"), "1.4"),
        (("model", "input"), "sin(t)"),
        (("model", "weights"), "W.csv"),
        (("model", "impulses"), {"every": 1, "gain": 2}),
        (("format",), 2),
        (("claims",), {}),
    ],
)
def test_an_edited_certificate_is_refused(certificate, path, value):
    edited = copy.deepcopy(certificate)
    place = edited
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    assert fv.check(certificate).verdict == "proved"
    with pytest.raises(fv.InputError):
        fv.check(edited)


def places(data):
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(item, dict | list):
            yield from places(item)


@settings(max_examples=300)
@given(st.data())
def test_no_edit_of_the_evidence_proves_a_false_rate(certificate, data):
    """With no input the first neuron rests at its steepest point, where it decays at the rate 1/2."""
    forged = copy.deepcopy(certificate)
    forged["model"]["input"] = "0"
    record = forged["claims"] = {"stable": forged["claims"]["stable"]}
    record["stable"]["envelope"] |= {"rate": "0.6", "gain": "1"}
    record["stable"]["evidence"]["decay"]["rate"] = "0.6"
    values = st.one_of(
        st.fractions().map(str),
        st.none(),
        st.text(max_size=4),
        st.just([]),
        st.just({}),
        st.floats(),
        st.booleans(),
    )
    for _ in range(data.draw(st.integers(0, 3))):
        found = list(places(record["stable"]["evidence"]))
        holder, key = found[data.draw(st.integers(0, len(found) - 1))]
        holder[key] = data.draw(values)
    with pytest.raises(fv.InputError):
        fv.check(forged)


@pytest.mark.parametrize("size", [2, 12, 13, 40])
@pytest.mark.parametrize(
    ("shift", "expected"), [(Fraction(1, 1000), True), (-TINY, False), (Fraction(-1, 1000), False)]
)
def test_semidefiniteness_of_a_shifted_singular_matrix(size, shift, expected):
    factor = np.random.default_rng(size).integers(-9, 9, (size, size - 1))
    entries = (factor @ factor.T).astype(object) + shift * np.eye(size, dtype=int)
    assert is_semidefinite(rationals(entries.ravel()).reshape(size, size)) == expected


@pytest.mark.parametrize("witness", [ONES, {"norm": "sum", "p": [1, 1]}, EUCLID])
@pytest.mark.parametrize(("c", "answer"), [(1, z3.unsat), (Fraction(8, 5), z3.sat)])
def test_the_smt_encoding_can_fail(witness, c, answer):
    solver = z3.Solver()
    solver.add(
        z3.Or(
            [
                failure
                for _, failure in witness_obligations(
                    field_of(network()), Inequality(Fraction(c)), Evidence(witness)
                )
            ]
        )
    )
    assert solver.check() == answer
