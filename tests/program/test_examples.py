"""Each example gets the verdict that it states."""

import re

import pytest

import fracverify as fv
from fracverify.starters import EXAMPLES


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gets_its_verdict(name):
    expected = re.search(r"^# Expected: (\w+)$", EXAMPLES[name].read_text(), re.MULTILINE)[1]
    result = fv.certify(fv.load(EXAMPLES[name]))
    assert result.verdict == fv.check(result.certificate()).verdict == expected


def test_the_examples_are_copied_out_but_over_no_other_text(cli, tmp_path):
    folder = tmp_path / "new" / "examples"
    assert cli("examples", "--out", folder).status == 0
    assert len(list(folder.glob("*.toml"))) == len(cli("examples", "--json").json["examples"]) >= 25
    assert cli("new", "pinning").out == (folder / "pinning.toml").read_text()
    (folder / "pinning.toml").write_text("mine")
    assert cli("examples", "--out", folder).status == 2 and (folder / "pinning.toml").read_text() == "mine"
