import json
import subprocess
import sys

import pytest

import fracverify as fv
from fracverify import certification
from fracverify.files import replacing
from fracverify.models.loading import kinds

SCALAR = """kind = "hopfield"
time = "continuous"
order = 0.5
decay = 1
weights = [["g"]]
activation = "tanh"
[parameters]
g = 0.5
"""


@pytest.mark.parametrize("kind", kinds())
def test_every_starter_certifies_checks_and_simulates(cli, write, tmp_path, kind):
    path, certificate = write(cli("new", kind).out), tmp_path / "out.json"
    assert cli("certify", path, "--out", certificate).status == 0
    assert cli("check", certificate, "--model", path).status == 0
    assert cli("simulate", path, "--until", 3, "--json").json["time"][-1] == 3


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 0),
        (["--set", "g=2"], 1),
        (["--set", "g=1", "--set", "order=1", "--claim", "exponentially-stable"], 3),
        (["--set", "g=0 .. 2"], 1),
    ],
)
def test_the_exit_status_follows_the_verdict(cli, write, tmp_path, options, status):
    ran = cli("certify", write(SCALAR), *options, "--json", "--out", tmp_path / "out.json")
    assert ran.status == status
    assert ran.json["claims"] == json.loads((tmp_path / "out.json").read_text())["claims"]
    assert cli("check", write(ran.out, "piped.json")).status == status


def test_a_certificate_for_another_model_is_refused(cli, write, tmp_path):
    path = write(SCALAR)
    cli("certify", path, "--out", tmp_path / "out.json")
    ran = cli("check", tmp_path / "out.json", "--model", path, "--set", "g=0.4")
    assert ran.status == 2
    assert "another model" in ran.err


@pytest.mark.parametrize("text", ["", "[]", "{", '{"format": 1, "format": 1}', "[" * 100_000, b"\xff\xfe"])
def test_a_file_that_is_no_certificate_is_bad_input(cli, write, text):
    assert cli("check", write(text, "bad.json")).status == 2


def test_an_error_is_json_too(cli, write):
    ran = cli("certify", write(SCALAR.replace("0.5\ndecay", "1.5\ndecay")), "--json")
    assert ran.status == 2
    assert (ran.json["key"], ran.json["value"]) == ("order", '"1.5"')
    assert ran.json["file"].endswith("model.toml")
    assert ran.json["remedy"]


@pytest.mark.parametrize(
    "arguments", [["certify"], ["frobnicate"], ["certify", "absent.toml"], ["new", "hopfeld"], ["design"]]
)
def test_bad_usage_exits_2(cli, arguments):
    assert cli(*arguments).status == 2


@pytest.mark.parametrize(("fault", "status"), [(ZeroDivisionError, 4), (KeyboardInterrupt, 130)])
def test_a_fault_never_reads_as_refuted(cli, write, monkeypatch, fault, status):
    def fail(model, claim):
        raise fault

    monkeypatch.setattr(certification, "decide", fail)
    ran = cli("certify", write(SCALAR))
    assert ran.status == status
    assert "Traceback" not in ran.err


def test_an_interrupted_write_leaves_the_old_file(write, tmp_path):
    path = write("old", "out.txt")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_help_loads_no_numerical_library():
    code = "from fracverify.cli.main import run, sys; run(['--help'])\n"
    code += "print(sorted({'numpy', 'flint', 'z3'} & set(sys.modules)))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "certify" in printed
    assert printed.endswith("[]\n")


def test_every_public_name_loads():
    assert all(callable(getattr(fv, name)) for name in fv.__all__)
