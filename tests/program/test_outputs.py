"""No command loses a file or its own work, and a failing machine never reads as a verdict."""

import errno
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import fracverify as fv
from fracverify import certification, files, progress
from fracverify.studies import executors, journal, sweeps

MODEL = """kind = "hopfield"
time = "continuous"
order = 0.5
decay = "d"
weights = "W.csv"
activation = "tanh"
claims = ["stable"]
[parameters]
d = 1
"""
WRITERS = [
    "certify model.toml --out",
    "certify model.toml --smt",
    "margin model.toml d --out",
    "simulate model.toml --until 1 --out",
    "sweep model.toml --vary d=1,2 --out",
    "design feedback model.toml --out",
    "design impulses model.toml --gain 0.5 --out",
]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, devices and modes")


@pytest.fixture(autouse=True)
def folder(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(MODEL)
    write("0.5\n", "W.csv")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    ("target", "named"),
    [("W.csv", "also the input"), ("link.csv", "also the input"), ("absent/x.csv", "cannot be written")],
)
def test_a_bad_output_is_refused_before_the_work(cli, monkeypatch, command, target, named):
    os.link("model.toml", "link.csv")
    monkeypatch.setattr(certification, "decide", None)
    before, ran = contents(), cli(*command.split(), target)
    assert (ran.status, contents()) == (2, before)
    assert named in ran.err


def test_two_outputs_cannot_share_a_name(cli):
    assert "two outputs" in cli("certify", "model.toml", "--out", "x", "--smt", "./x").err


def test_a_report_from_python_spares_its_input(write):
    with pytest.raises(fv.InputError, match="also the input"):
        fv.report(write(MODEL, "model.md"), "model.md")


def test_new_writes_only_a_new_file(cli):
    assert cli("new", "hopfield", "--out", "net.toml").status == 0
    assert Path("net.toml").read_text("utf-8") == cli("new", "hopfield").out
    assert cli("new", "hopfield", "--out", "model.toml").status == 2
    assert Path("model.toml").read_text() == MODEL


def test_no_obligations_give_no_script(cli):
    ran = cli(
        "certify",
        "model.toml",
        "--set",
        "d=0.5",
        "--set",
        "order=1",
        "--claim",
        "exponentially-stable",
        "--smt",
        "out.smt2",
        "--no-cross-check",
    )
    assert ran.status == 3
    assert "no obligations" in ran.err
    assert not Path("out.smt2").exists()


@on_linux
def test_an_output_keeps_its_permissions(write):
    write("old", "out.json").chmod(0o640)
    files.write_text("out.json", "new")
    assert Path("out.json").stat().st_mode & 0o777 == 0o640


def test_a_full_disk_leaves_the_old_file(cli, write, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write("old", "out.json")
    monkeypatch.setattr(os, "fsync", full)
    before, ran = contents(), cli("certify", "model.toml", "--out", "out.json", "--no-cross-check")
    assert (ran.status, contents()) == (2, before)
    assert "No space" in ran.err


@on_linux
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", "--json >/dev/full", ""])
def test_a_lost_standard_output_exits_2(redirection):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'"$0" -m fracverify new hopfield {redirection}', sys.executable]
    environment = {**os.environ, "PYTHONPATH": str(Path(fv.__file__).parents[1])}
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, env=environment)
    os.close(writer)
    assert ran.returncode == 2
    assert ran.stderr.startswith("fracverify: ") and ran.stderr.count("\n") == 1


def die(*arguments):
    os.kill(os.getpid(), signal.SIGKILL)


@on_linux
def test_a_killed_worker_exits_2(cli, monkeypatch):
    monkeypatch.setattr(sweeps, "decide_tile", die)
    ran = cli("sweep", "model.toml", "--vary", "d=1,2", "--jobs", 2)
    assert ran.status == 2
    assert "killed" in ran.err


def test_a_journal_resumes_aloud_and_only_in_the_same_code(monkeypatch, caplog):
    def opened():
        return journal.Journal(Path("x.partial"), "sweep", ["stable"], [1, 1])

    opened().record(0, {"stable": ("p", [])})
    assert opened().finished
    assert "resuming from x.partial, with 1 of 2" in caplog.text
    monkeypatch.setattr(journal, "_code_version", lambda: "next")
    assert not opened().finished
    assert "another version" in caplog.text


def test_workers_follow_the_affinity_and_the_limit_of_windows(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(100), raising=False)
    monkeypatch.setattr(executors, "_processes", executors.contextlib.nullcontext)
    for platform, expected in (("linux", 100), ("win32", 61)):
        monkeypatch.setattr(sys, "platform", platform)
        with executors.executor_for(None, None, 1000) as workers:
            assert workers == expected


def test_long_work_gives_a_sign_of_life(monkeypatch):
    lines, written = [], threading.Event()
    monkeypatch.setattr(progress, "_FIRST_LINES", (0.05, 0.5, 5))
    monkeypatch.setattr(os, "write", lambda stream, line: (lines.append((stream, line)), written.set()))
    with progress.progress("sweep", 4) as report:
        report(1)
        with progress.heartbeat():
            assert written.wait(20)
    assert lines[0][0] == 2 and lines[0][1].endswith(b"s, sweep 25%\n")
