from pathlib import Path

import pytest

from fracverify import Lemma


def read_line(line):
    """One line of variants.txt, without its verdict."""
    time, functions, constants, *conditions, claim = (part.strip() for part in line.split("|"))
    reals, _, integers = constants.partition(":")
    assume, between, at = ([text for text in part.split(";") if text] for part in conditions)
    return Lemma(
        time={"d": "discrete", "": None}.get(time, "continuous"),
        memory=time if len(time) > 1 else None,
        functions=functions.split(),
        reals=reals.split(),
        integers=integers.split(),
        assume=assume,
        between_impulses=between,
        at_impulses=at,
        claim=claim,
    )


@pytest.fixture
def lemma_of():
    return read_line


def case(expected, line):
    """An open lemma runs every search to its end, and a late counterexample takes hundreds of exact steps."""
    long = expected == "open" or line.endswith(("499.5", "500", "1200", "0.02522", "144"))
    return pytest.param(expected, line, marks=[pytest.mark.slow] * long)


def pytest_generate_tests(metafunc):
    for fixture, file in (("variant", "variants.txt"), ("cited", "cited.txt")):
        if fixture in metafunc.fixturenames:
            lines = Path(__file__).with_name(file).read_text().splitlines()
            rows = [line.split("|", 1) for line in lines if line and not line.startswith("#")]
            cases = [case(one.strip(), rest.strip()) for one, rest in rows]
            metafunc.parametrize(("expected", fixture), cases)
