"""Twin models: a rule decides the first, and one of its hypotheses fails on the second.

In any text of a model, `{a|b}` stands for a in the first twin and for b in the second.
"""

import re

import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.search.dynamics import STRATEGIES, decide

_CHOICE = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


def system(equations, **keys):
    """Scalar equations with semicolons between them. A `D(` names each state."""
    lines = equations.split("; ")
    states = [re.search(r"D\((\w+)", line)[1] for line in lines]
    return fv.System(**{"time": "continuous", "order": 1, "states": states, "equations": lines} | keys)


def chosen(value, side):
    if isinstance(value, dict):
        return {key: chosen(item, side) for key, item in value.items()}
    if isinstance(value, list):
        return [chosen(item, side) for item in value]
    return _CHOICE.sub(rf"\{side}", value) if isinstance(value, str) else value


def twins(rule, claim, verdict="proved", **shared):
    """Makes rows for `assert_told_apart`. Only the second twin gets the keys `then`, or evidence `forged`."""

    def row(name, equations, *, then=None, forged=None, **keys):
        keys = shared | keys

        def built():
            first, second = chosen(keys, 1), chosen(keys, 2) | (then or {})
            return system(chosen(equations, 1), **first), system(chosen(equations, 2), **second)

        return pytest.param((rule, claim, verdict, built, forged or {}), id=f"{rule}: {name}")

    return row


def merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), item) for key, item in new.items()}


def found(rule, model, claim):
    strategy = next((each for each in STRATEGIES if each.rule == rule), None)
    return strategy.attempt(model, claim, thorough=False) if strategy else decide(model, claim)


def assert_told_apart(row):
    """The second twin gets the verdict neither from the first one's evidence nor from a search."""
    rule, claim, verdict, built, forged = row
    first, second = built()
    outcome = found(rule, first, claim)
    assert (outcome.verdict, outcome.evidence.get("rule")) == (verdict, rule), outcome.statement
    assert judge(second, claim, merged(outcome.evidence, forged)).verdict != verdict
    if not forged and any(each.rule == rule for each in STRATEGIES):
        assert found(rule, second, claim).verdict != verdict
