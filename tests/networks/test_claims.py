"""What each claim asks of a network, how its envelope is put together, and what the kernel lets through."""

import dataclasses
import json
from fractions import Fraction as F

import pytest

import fracverify as fv
from fracverify.checker.envelope import Envelope, weakest
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge, unknown
from fracverify.checker.rule import Ledger, Rejected
from fracverify.checker.rules import spectrum

RESTARTS = {"every": 2, "gain": 0.5, "memory": "restart"}
SURFACES = {"surface": "norm(x) + k", "gain": 0.5, "memory": "restart"}
FORCED = {"input": ["3*saturation(2*sin(t))", 0]}
DELAYED = {"delays": [{"weights": [[0.5, 0], [0, 0]], "lag": 1}]}


def network(**keys):
    plain = {
        "time": "continuous",
        "order": 0.5,
        "decay": 7,
        "weights": [[0, 0], [0, 0]],
        "activation": "relu",
    }
    return fv.Hopfield(**plain | keys)


def evidence(norm="max", rule="comparison", rate="1/10", **more):
    witness = {"norm": norm, "p": [3, 4]}
    return {"rule": "network", "witness": witness, "decay": {"rule": rule, "rate": rate} | more}


def proves(model, claim, **keys):
    return judge(model, claim, evidence(**keys)).verdict == "proved"


def just_above(value, exact):
    return exact <= value <= exact * F("1.0001")


def test_the_envelope_is_rounded_outwards():
    """In the max norm, least = 1/5 and most = 1/3; in the sum norm, 3 and 5."""
    model = network(
        decay="7.0000001", input=[3, 0], impulses={"times": [1], "gain": "1.0000001", "memory": "restart"}
    )
    for norm, radius in (("max", 5), ("sum", 3)):
        envelope = judge(model, "bounded", evidence(norm, "finitely-many")).envelope
        assert just_above(envelope.gain, F(5, 3) * F("1.0000001"))
        assert just_above(envelope.radius, radius * F("1.0000001") / F("7.0000001"))
    boxed = judge(network(input=[3, 0]), "bounded", evidence()).envelope
    assert boxed == Envelope(gain=F(5, 3), rate=F(1, 10), radius=F(5, 7))


def test_one_start_must_lie_in_the_box_under_an_amplification_that_varies():
    keys = {"order": 0.5, "weights": [[0, 0], [0, 0]], "activation": "relu", "amplification": "9 + sin(x)"}
    model = fv.CohenGrossberg(behaviour="7.0000001*x", **keys, **FORCED)
    assert just_above(3 / F("7.0000001"), judge(model, "contracting", evidence()).envelope.one_start_within)
    assert judge(model, "almost-periodic", evidence()).envelope.one_start_within is None


def test_that_box_must_also_hold_what_the_jumps_add():
    def pair(**jump):
        keys = {"order": 1, "weights": [[0, 0], [0, 0]], "activation": "relu", "behaviour": "x"}
        impulses = {"every": 0.005, "memory": "restart"} | jump
        model = fv.CohenGrossberg(amplification="2 + sin(x)", impulses=impulses, **keys)
        return judge(model, "contracting", evidence())

    # Each stable root of (2 + sin x) x = 200 carries a periodic solution of its own.
    assert pair(gain=1, add=1).verdict == "unknown"
    # The box is R = (h/3)/(1 - 1/2), which leaves the second neuron the rate 1 - 4 R.
    assert just_above(pair(gain=0.5, add=[0.3375, 0]).envelope.one_start_within, F("0.675"))
    assert pair(gain=0.5, add=[0.3376, 0]).verdict == "unknown"


@pytest.mark.parametrize(
    ("claim", "keys", "proved"),
    [
        ("synchronizes", {}, False),
        ("synchronizes", {"decay": -1, "controller": {"feedback": 2}}, True),
        ("contracting", {"decay": -1, "controller": {"feedback": 2}}, False),
        ("bounded", {"impulses": SURFACES}, True),
        ("contracting", {"impulses": SURFACES}, False),
        ("synchronizes", {"impulses": SURFACES, "controller": {"impulses": False}}, False),
        ("synchronizes", {"impulses": SURFACES, "controller": {"impulses": True}}, True),
        ("stable", FORCED, False),
        ("contracting", FORCED, True),
        ("stable", {"decay": "7 + sin(t)"}, True),
        ("stable", {"input": 1}, True),
        ("stable", {"input": 1, "impulses": RESTARTS}, False),
        ("stable", {"input": 1, "impulses": RESTARTS | {"gain": 1}}, True),
        ("contracting", {"input": "sqrt(5 - t)"}, False),
        ("stable", {"order": [0.5, 0.6]}, False),
        ("almost-periodic", FORCED | DELAYED, True),
        ("almost-periodic", {"input": "exp(-t)"}, False),
        ("almost-periodic", {"decay": "7 + exp(-t)"}, False),
        ("almost-periodic", {"weights": [[0, "exp(-t)"], [0, 0]]}, False),
        ("almost-periodic", {"delays": [{"weights": [[1, 0], [0, 0]], "lag": "1 + sin(t)"}]}, False),
        ("almost-periodic", {"impulses": RESTARTS | {"first": 1.5}}, True),
        ("almost-periodic", {"impulses": RESTARTS | {"first": "1 .. 2.5"}}, False),
        ("almost-periodic", {"impulses": RESTARTS | {"gain": ["sin(k)", "1/k"]}}, False),
        ("almost-periodic", {"impulses": RESTARTS} | DELAYED, False),
        ("almost-periodic", {"impulses": {"min_gap": 2, "gain": 0.5, "memory": "restart"}}, False),
        ("almost-periodic", {"time": "discrete", "impulses": {"every": 2, "gain": 0.5}}, False),
    ],
)
def test_what_a_claim_asks_of_the_structure(claim, keys, proved):
    assert proves(network(**keys), claim) == proved


def test_an_almost_periodic_solution_needs_restarts_that_do_not_expand():
    for keys, impulses in (({"norm": "keep"}, {"memory": "keep"}), ({"rule": "bounded-gaps"}, {"gain": 2})):
        model = network(impulses=RESTARTS | impulses)
        assert proves(model, "contracting", **keys)
        assert not proves(model, "almost-periodic", **keys)


@pytest.mark.parametrize(
    ("keys", "norm", "offset"),
    [
        (FORCED, "max", 2 * F(1, 7) * 3),
        (FORCED | DELAYED, "sum", 2 * 9 / F("6.5") / 5),
        (FORCED | {"decay": "7.0000001"}, "max", 6 / F("7.0000001")),
        (FORCED | {"order": "0.5 .. 1"}, "max", F(6, 7)),
        (FORCED | {"order": 1}, "max", 0),
        (FORCED | {"impulses": RESTARTS}, "max", 0),
        ({"input": [3, 0], "impulses": RESTARTS | {"first": 1}}, "max", F(6, 7)),
        ({"input": [3, 0]}, "max", 0),
    ],
)
def test_the_past_of_an_almost_periodic_solution_is_twice_the_radius(keys, norm, offset):
    assert just_above(judge(network(**keys), "almost-periodic", evidence(norm)).envelope.offset, offset)


@pytest.mark.parametrize(
    ("relation", "holds"),
    [("<", [1]), ("<=", [1, 2]), ("==", [2]), (">=", [2, 3]), (">", [3])],
)
def test_the_ledger_tests_each_relation_and_only_on_exact_numbers(relation, holds):
    ledger = Ledger()
    for left in (1, 2, 3):
        if left in holds:
            ledger.require("", "", left, relation, 2)
        else:
            with pytest.raises(Rejected):
                ledger.require("", "", left, relation, 2)
    assert [condition.left for condition in ledger.conditions] == holds
    for left, right in ((1.0, 2), (1, 2.0)):
        with pytest.raises(TypeError):
            ledger.require("", "", left, relation, right)


@pytest.mark.parametrize(
    ("value", "read"),
    [
        ([1, 0], lambda given: given.positive("key")),
        ([], lambda given: given.positive("key")),
        ([1], lambda given: given.numbers("key", 2)),
        ("12", lambda given: given.numbers("key", 2)),
        (["nan"], lambda given: given.numbers("key")),
        ([], lambda given: given.part("key")),
        ("c", lambda given: given.text("key", ("a", "b"))),
        (1, lambda given: given.text("key")),
        (1, lambda given: given.number("other")),
        *((value, lambda given: given.whole("key", 2, 4)) for value in (1, "5/2", 5)),
    ],
)
def test_malformed_evidence_is_rejected(value, read):
    with pytest.raises(Rejected):
        read(Evidence({"key": value}))


def test_the_weakest_envelope():
    one, other = Envelope(2, 5, 1, 7, 1, 3, 8), Envelope(3, 4, 2, 6, 2, 4, 7)
    assert weakest([one, other]) == Envelope(3, 4, 1, 7, 2, 3, 7)
    assert weakest([one, Envelope(1, 9)]) == one
    assert Envelope(1, 1).implies(Envelope(2, F(1, 2), F(1, 2), starts_within=1))
    for stronger in (Envelope(1, 0), Envelope(1, 1, 0), Envelope(1, 2)):
        assert not Envelope(1, 1).implies(stronger)
    assert not Envelope(1, 1, one_start_within=5).implies(Envelope(1, 1))
    assert {name: one.to_json()[name] for name in ("offset", "starts_within")} == {
        "offset": "1",
        "starts_within": "3",
    }


def cases(name, cut, below, above):
    return {"rule": "cases", "range": name, "at": cut, "below": below, "above": above}


def test_cases_leave_no_value_out():
    real = network(decay="g", parameters={"g": "1 .. 9"})
    assert judge(real, "stable", cases("g", 3, evidence(rate=1), evidence(rate=3))).envelope.rate == 1
    assert judge(real, "stable", cases("g", 3, evidence(rate=1), evidence(rate=3.5))).verdict == "unknown"
    steps = {"weights": [[0, 0], [0, 0]], "lag": "g"}
    whole = network(time="discrete", decay="g", delays=[steps], parameters={"g": "1 .. 9"})
    for cut, rate, verdict in ((3, 4, "proved"), (3, 4.5, "unknown"), (3.5, 4, "unknown")):
        assert judge(whole, "stable", cases("g", cut, evidence(), evidence(rate=rate))).verdict == verdict


def test_cases_cannot_be_nested_without_end():
    nested = evidence()
    for cut in range(70, 1, -1):
        nested = cases("g", cut, evidence(), nested)
    assert "too deeply" in judge(network(decay="g", parameters={"g": "1 .. 99"}), "stable", nested).statement


def test_a_refutation_of_one_case_is_no_proof_of_it():
    model = fv.Linear(time="continuous", order=0.5, matrix=[["g", 0], [0, -1]], parameters={"g": "-2 .. 2"})
    refutation = {"rule": "instance", "values": {"g": 1}, "evidence": {"rule": "spectrum"}}
    assert judge(model, "stable", refutation).verdict == "refuted"
    assert judge(model, "stable", cases("g", -1, evidence(), refutation)).verdict == "unknown"


def test_a_rule_decides_only_its_own_claims_about_its_own_kind():
    model = fv.Linear(time="continuous", order=0.5, matrix=[[-1]])
    assert judge(model, "stable", {"rule": "spectrum"}).verdict == "proved"
    assert "does not decide" in judge(model, "recalls", evidence()).statement
    assert "is not for" in judge(model, "stable", {"rule": "sylvester"}).statement


def test_the_verdict_on_several_claims():
    model = fv.Hopfield(time="continuous", order=0.5, decay=1, weights=[[2]], activation="tanh")
    (proved, refuted), open_ = fv.certify(model, cross_check=False).values(), unknown("contracting", "")
    for outcomes, verdict in (
        ([proved], "proved"),
        ([proved, open_], "unknown"),
        ([proved, open_, refuted], "refuted"),
        ([], "unknown"),
    ):
        assert fv.Result(model, {outcome.claim: outcome for outcome in outcomes}).verdict == verdict


def test_a_result_takes_no_outcome_of_another_model_or_claim():
    stable, unstable = (fv.Linear(time="continuous", order=0.5, matrix=[[entry]]) for entry in (-1, 1))
    outcomes = fv.certify(stable, cross_check=False).outcomes
    assert fv.Result(stable, outcomes).verdict == "proved"
    for model, given in ((unstable, outcomes), (stable, {"bounded": outcomes["stable"]})):
        with pytest.raises(fv.InputError, match="another model or claim"):
            fv.Result(model, given)


def certificate():
    return fv.Result(network(), {"stable": judge(network(), "stable", evidence())}).certificate()


def test_a_certificate_is_for_one_model():
    assert fv.check(certificate(), network(claims=["stable"])).verdict == "proved"
    with pytest.raises(fv.InputError, match="another model"):
        fv.check(certificate(), network(decay=8))


@pytest.mark.parametrize(
    "edit",
    [
        lambda whole: whole.update(format=True),
        lambda whole: whole.pop("model"),
        lambda whole: whole["claims"]["stable"]["evidence"].update(more=json.loads("[" * 200 + "]" * 200)),
        lambda whole: whole.update(claims=["stable"]),
        lambda whole: whole["claims"].update(recalls={"verdict": "unknown"}),
        lambda whole: whole["claims"]["stable"]["envelope"].pop("radius"),
        lambda whole: whole["claims"]["stable"]["envelope"].update(floor="1"),
    ],
)
def test_a_certificate_of_the_wrong_shape_is_refused(edit):
    edited = certificate()
    edit(edited)
    with pytest.raises(fv.InputError):
        fv.check(edited)


def test_a_certificate_cannot_give_a_key_twice(write):
    with pytest.raises(fv.InputError, match="twice"):
        fv.check(write('{"format": 1, "format": 1}', "proof.json"))


def test_a_case_with_no_envelope_leaves_the_whole_with_none():
    model = fv.Linear(time="continuous", order=0.5, matrix=[["g", 0], [0, -1]], parameters={"g": "-2 .. -1"})
    outcome = judge(model, "stable", cases("g", -1, evidence(), {"rule": "spectrum"}))
    assert (outcome.verdict, outcome.envelope) == ("proved", None)
    assert "no envelope" in outcome.statement
    forged = fv.Result(model, {"stable": outcome}).certificate()
    assert fv.check(forged).verdict == "proved"
    forged["claims"]["stable"]["envelope"] = Envelope(1, 99).to_json()
    with pytest.raises(fv.InputError, match="envelope"):
        fv.check(forged)


def test_only_a_rule_that_says_so_refutes_a_whole_range(monkeypatch):
    model = fv.Linear(time="continuous", order=0.5, matrix=[["1 .. 1.01"]])
    assert judge(model, "stable", {"rule": "spectrum"}).verdict == "refuted"
    monkeypatch.setattr(spectrum, "RULE", dataclasses.replace(spectrum.RULE, refutes_throughout=False))
    assert judge(model, "stable", {"rule": "spectrum"}).verdict == "unknown"
    assert judge(model.at(), "stable", {"rule": "spectrum"}).verdict == "refuted"


def test_no_bound_is_proved_that_a_certificate_could_not_hold():
    model = network(impulses={"times": list(range(1, 7)), "gain": "1e100", "memory": "restart"})
    assert "too large" in judge(model, "stable", evidence(rule="finitely-many")).statement


@pytest.mark.parametrize("time", ["discrete", "continuous"])
@pytest.mark.parametrize("saturated", [False, True])
def test_the_statement_says_when_an_implicit_step_may_have_several_solutions(time, saturated):
    statement = judge(network(time=time), "bounded", evidence() | {"saturated": saturated}).statement
    assert statement.startswith("Every solution approaches")
    assert ("several solutions" in statement) == (saturated and time == "discrete")


def test_a_certificate_must_hold_each_claim_of_the_model(cli, write, tmp_path):
    model = fv.Hopfield(time="continuous", order=0.5, decay=1, weights=[[2]], activation="tanh")
    partial, path = tmp_path / "partial.json", write(model.to_toml())
    fv.certify(model, "bounded", cross_check=False).save(partial)
    ran = cli("check", partial, "--model", path)
    assert ran.status == 2 and "leaves out the model's claim `stable`" in " ".join(ran.err.split())
    assert cli("check", partial, "--model", path, "--claim", "bounded").status == 0
    with pytest.raises(fv.InputError, match="leaves out the model's claim `stable`"):
        fv.check(partial, fv.Hopfield(**model.to_dict(), claims=["stable"]))


def test_a_title_cannot_pass_for_a_verdict(cli, tmp_path):
    model = fv.Linear(time="continuous", order=0.5, matrix=[[1]], title="x\nstable: proved")
    result = fv.certify(model, cross_check=False)
    result.save(tmp_path / "result.json")
    assert "proved" not in cli("check", tmp_path / "result.json").out
    assert str(result).startswith('A model titled "x stable: proved"')
