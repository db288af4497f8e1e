import pytest

import fracverify as fv
from fracverify.lemmas import catalogue

IMPULSIVE = {"time": "continuous", "functions": ["V"], "at_impulses": ["V <= prev(V)"], "claim": "V <= 1"}
DISCRETE = {"time": "discrete", "functions": ["V"], "reals": ["L"]}


def test_the_starter_is_proved_and_its_suggested_change_is_refuted(cli, write):
    starter = cli("new", "lemma").out
    proved = cli("prove", write(starter), "--json")
    assert (proved.status, proved.json["verdict"]) == (0, "proved")
    assert {"z3", "induction"} <= {basis["name"] for basis in proved.json["trusts"]}
    refuted = cli("prove", write(starter.replace("prev(V)/(1 + L)", "prev(V)")))
    assert refuted.status == 1
    assert "refuted" in refuted.out
    assert "1 (impulse)" in refuted.out


def test_contradictory_assumptions_do_not_exit_0(cli, write):
    ran = cli("prove", write('reals = ["x"]\nassume = ["x < x"]\nclaim = "x == 1"'))
    assert ran.status == 3
    assert "vacuous" in ran.out


@pytest.mark.parametrize("keys", ["", 'time = "continuous"\nat_impulses = ["x > 0"]'])
def test_json_says_vacuous_in_words(keys, cli, write):
    found = cli("prove", write(f'{keys}\nreals = ["x"]\nassume = ["x < x"]\nclaim = "x == 1"'), "--json").json
    assert found["vacuous"] is True
    assert "vacuous" in found["statement"]


def test_the_list_shows_each_statement_with_a_computed_status(cli, monkeypatch):
    assert len(catalogue.names()) >= 25
    entries = {"square": {"reals": ["x"], "claim": "x^2 > 0"}, "other": {"reals": ["x"], "claim": "x^2 >= 0"}}
    monkeypatch.setattr(catalogue, "_entries", lambda: entries)
    listed = cli("prove", "--list", "--json").json["lemmas"]
    assert [(item["name"], item["verdict"]) for item in listed] == [
        ("square", "refuted"),
        ("other", "proved"),
    ]
    assert "x^2 > 0" in cli("prove", "--list").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["sqare"], "Did you mean `square`"), (["no/file.toml"], "cannot be read"), ([], "either a lemma")],
)
def test_bad_arguments(cli, arguments, message):
    ran = cli("prove", *arguments)
    assert ran.status == 2
    assert message in ran.err


@pytest.mark.parametrize(
    ("keys", "key", "message"),
    [
        ({**IMPULSIVE, "memory": "keep", "claim": "V <= prev(V)"}, "claim", "before an impulse"),
        ({**IMPULSIVE, "memory": "keep", "at_impulses": "D(V) < 0"}, "at_impulses", "does not exist"),
        ({**IMPULSIVE, "memory": "keep", "claim": "D(sign(V)) == 0"}, "claim", "may jump"),
        ({**DISCRETE, "claim": "D(D(V)) <= 0"}, "claim", "cannot stand inside"),
        ({**IMPULSIVE, "claim": "frac_integral(V) > 0"}, "claim", "no integrals"),
        ({**IMPULSIVE, "claim": "D(V, 1/2) > 0"}, "claim", "no order but"),
        ({**IMPULSIVE, "at_impulses": [], "claim": "integral(sign(V)) > 0"}, "claim", "may jump"),
        ({**DISCRETE, "claim": "delayed(integral(V), 1) > 0"}, "claim", "no history"),
        ({**DISCRETE, "claim": "D(V, t) > 0"}, "claim", "must not vary"),
        ({**DISCRETE, "claim": "2*limit(V) == 0"}, "claim", "stand alone"),
        ({**DISCRETE, "claim": "limit(V) == V"}, "claim", "stand alone"),
        ({**DISCRETE, "claim": "limit(V) == limit(-V)"}, "claim", "stand alone"),
        ({**DISCRETE, "claim": "limit(D(V)) == 0"}, "claim", "cannot stand inside"),
        ({**DISCRETE, "assume": "t < 0 implies V > 0", "claim": "delayed(V, 1) > 0"}, "assume", "history"),
        ({**DISCRETE, "claim": "E(V) > 0"}, "claim", "must not vary"),
        ({**DISCRETE, "claim": "delayed(V, L) > 0"}, "claim", "whole number"),
        ({**DISCRETE, "claim": "W > 0"}, "claim", "unknown name"),
        ({**DISCRETE, "claim": "V + 1"}, "claim", "relation is needed"),
        ({**DISCRETE, "claim": []}, "claim", "is empty"),
        ({**DISCRETE, "claim": True}, "claim", "in quotes"),
        ({**DISCRETE, "claim": ["V > 0"] * 61}, "claim", "limit"),
        ({**DISCRETE, "claim": ["V+V+V+V+V+V+V+V+V+V > V+V+V+V+V+V+V+V+V+V"] * 60}, "claim", "limit"),
        ({**DISCRETE, "claim": "V > 0", "asume": []}, "asume", "`assume`"),
        ({**DISCRETE, "claim": "V > 0", "memory": "restart"}, "memory", "keeps"),
        (DISCRETE, "claim", "missing"),
        ({"functions": ["V"], "claim": "V > 0"}, "functions", "needs a time"),
        ({"reals": ["x"], "claim": "E(x) > 0"}, "claim", "needs a time"),
        ({"reals": ["x", "x"], "claim": "x > 0"}, "reals", "twice"),
        ({"integers": ["alpha"], "claim": "alpha > 0"}, "integers", "cannot be used"),
        ({**DISCRETE, "functions": ["t"], "claim": "t > 0"}, "functions", "cannot be used"),
        ({"reals": [f"x{i}" for i in range(41)], "claim": "x1 > 0"}, "reals", "limit"),
    ],
)
def test_bad_lemmas(keys, key, message):
    with pytest.raises(fv.InputError, match=message) as caught:
        fv.Lemma(**keys)
    assert caught.value.key == key


def test_a_result_displays_with_its_title_as_text():
    page = fv.prove(fv.Lemma(title="<script>", reals=["x"], claim="x^2 > 0"))._repr_html_()
    assert "refuted" in page
    assert "<script>" not in page
