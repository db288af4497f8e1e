import json
import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from matplotlib.figure import Figure

import fracverify as fv
from fracverify.reports import comparison, digits
from fracverify.reports.inputs import certificate_in
from fracverify.reports.notes import with_notes
from fracverify.reports.plots import VERDICT_COLOURS, save_plot, thinned
from fracverify.reports.writers.text import plain

LEMMA = 'title = "A false square"\nreals = ["a"]\nclaim = "a^2 >= a"\n'
AUDIT = """
title = "A short paper"
source = "Nobody, 2020"

[[statement]]
label = "Lemma 1"
says = "A square is at least its root."
expect = "refuted"
lemma = { reals = ["a"], claim = "a^2 >= a" }
"""
SCALAR = {"decay": 2, "weights": [[1]], "activation": "tanh"}


def test_a_report_leads_with_the_verdicts_and_ends_with_its_command(cli, network_file, tmp_path):
    out = tmp_path / "net.md"
    ran = cli("report", network_file, "--out", out, "--set", "g=0.25", "--json")
    assert ran.status == 0
    assert ran.json == {"files": [str(out), str(tmp_path / "net-figure-1.png")]}
    text = out.read_text(encoding="utf-8")
    assert re.findall("^#+ (.*)", text, re.MULTILINE) == [
        "Two neurons",
        "bounded: proved",
        "Equation",
        "Preliminaries",
        "Proof of `bounded`",
        "The bound for `bounded`",
        "What the verdicts trust",
        "Appendix",
        "Proofs of the lemmas",
        "Values of the bound for `bounded`",
        "References",
        "To reproduce",
    ]
    assert "0.25 & 0.6" in text
    assert "fracverify report net.toml --set g=0.25 --out net.md" in text
    assert str(network_file.parent) not in text


def test_the_html_carries_a_certificate_that_checks(cli, result, tmp_path):
    result.save(tmp_path / "cert.json")
    assert cli("report", tmp_path / "cert.json", "--out", tmp_path / "a.html").status == 0
    assert fv.check(certificate_in(tmp_path / "a.html"), result.model).verdict == "proved"


def test_a_forged_certificate_gets_no_report(cli, result, write, tmp_path):
    forged = result.certificate()
    forged["claims"]["bounded"]["envelope"]["radius"] = "0"
    ran = cli("report", write(json.dumps(forged), "cert.json"), "--out", tmp_path / "a.html")
    assert ran.status == 2
    assert not (tmp_path / "a.html").exists()


def test_the_notes_leave_a_valid_certificate(result):
    noted = json.loads(json.dumps(with_notes(result)))
    assert fv.check(noted).verdict == "proved"
    assert noted["notes"]["cross_check"]["bounded"]["trajectories"] > 0


def test_a_lemma_and_a_folder_of_audits(cli, write, tmp_path):
    for name in ("one", "two"):
        (tmp_path / "papers" / name).mkdir(parents=True)
        write(AUDIT, f"papers/{name}/audit.toml")
    ran = cli(
        "report",
        write(LEMMA, "square.toml"),
        tmp_path / "papers",
        "--out",
        tmp_path / "out",
        "--format",
        "md",
    )
    assert ran.status == 0
    texts = {file.name: file.read_text(encoding="utf-8") for file in (tmp_path / "out").glob("*.md")}
    assert sorted(texts) == ["one.md", "square.md", "two.md"]
    assert all("refuted" in text for text in texts.values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model.toml --out a.docx", "End it in .html"),
        ("missing.toml --out a.html", "cannot be read"),
        ("model.toml --out missing/a.html", "cannot be written"),
        ("model.toml lemma.toml --out a.html", "Name a folder"),
        ("model.toml model.toml --out many", "share this report"),
        ("model.toml --out many --format htm", "Did you mean `html`"),
        ("model.toml --out a.html --format pdf", "differs from"),
        ("lemma.toml --out a.html --set a=1", "model file only"),
        ("page.html --out page.html", "is also the input"),
        ("page.html --out a.html", "carries no certificate"),
    ],
)
def test_bad_input_writes_nothing(arguments, message, cli, write, network_file, tmp_path, monkeypatch):
    given = {write(network_file.read_text()), write(LEMMA, "lemma.toml"), write("<p>", "page.html")}
    monkeypatch.chdir(tmp_path)
    ran = cli("report", *arguments.split())
    assert (ran.status, message in ran.err) == (2, True)
    assert set(tmp_path.iterdir()) == given


@pytest.mark.parametrize(
    ("time", "decays"),
    [
        (
            "continuous",
            lambda: [mpmath.exp(mpmath.mpf(t) / 4) * mpmath.erfc(mpmath.sqrt(t) / 2) for t in (0, 1, 2)],
        ),
        ("discrete", lambda: [mpmath.mpf(1), mpmath.mpf(2) / 3, mpmath.mpf(5) / 9]),
    ],
)
def test_the_table_of_the_bound_agrees_with_closed_forms(time, decays):
    envelope = fv.Envelope(gain=Fraction(3), rate=Fraction(1, 2), power=Fraction(2), radius=Fraction(1, 7))
    _, table = digits.table(fv.Hopfield(time=time, order=0.5, **SCALAR), envelope)
    with mpmath.workdps(50):
        for row, decay in zip(table.rows, decays(), strict=False):
            assert 0 <= mpmath.mpf(plain(row[2])) - (3 * decay**2 + mpmath.mpf(1) / 7) < 1e-24


@pytest.mark.parametrize("claim", ["bounded", "contracting"])
def test_the_drawn_bound_lies_over_every_drawn_trajectory(claim, result):
    figure, _ = comparison.picture(result.model, fv.certify(result.model, claim, cross_check=False)[claim])
    figure.draw(canvas := Figure())
    limit, *runs, marks = canvas.axes[0].lines
    assert len(runs) > 1
    for run in runs:
        assert not np.any(run.get_ydata() > np.interp(run.get_xdata(), *limit.get_data()) * (1 + 1e-9))
    assert list(marks.get_xdata()[:3]) == [5, 10, 15]


def test_a_notebook_shows_mathematics(result):
    run = fv.simulate(result.model, until=20)
    model, verdicts, course = (subject._repr_html_() for subject in (result.model, result, run))
    assert "<mtable>" in model
    assert ">proved<" in verdicts
    assert "<img" in course


def test_plots_are_saved_by_their_ending(result, tmp_path):
    run = fv.simulate(result.model, until=20)
    for name, start in (("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")):
        save_plot(run, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(fv.InputError, match=r"\.png"):
        save_plot(run, tmp_path / "a.txt")


def test_a_thinned_curve_keeps_its_peaks_and_ends():
    time, values = np.arange(1_000_003.0), np.zeros(1_000_003)
    values[[123_457, 123_459]] = 5, -7
    kept_time, kept = thinned(time, values)
    assert len(kept) < 4000
    assert (kept.max(), kept.min(), kept_time[0], kept_time[-1]) == (5, -7, 0, time[-1])


def test_verdict_colours_differ_in_grey():
    channels = (np.array(list(bytes.fromhex(colour[1:]))) / 255 for colour in VERDICT_COLOURS.values())
    assert min(np.diff(sorted(rgb @ [0.299, 0.587, 0.114] for rgb in channels))) > 0.25


def test_a_lemma_of_the_catalogue_by_its_name(cli, tmp_path):
    assert cli("report", "square", "--out", tmp_path / "a.md").status == 0
    assert ": proved" in (tmp_path / "a.md").read_text(encoding="utf-8")
