import csv
import os
import signal
import threading
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.studies import sweeps

MODEL = fv.Hopfield(
    time="continuous", order=0.5, decay="d", weights=[["g"]], activation="tanh", parameters={"g": 0, "d": 1}
)
VARY = {"g": "0:3:13", "d": (0.5, 2.5, 9)}


def expected(result):
    """D x = -d x + g tanh(x) has three rest points when g > d, and a slope of 0 at its one when g = d."""
    g, d = np.meshgrid(*result.grid.values, indexing="ij")
    return np.where(g < d, "proved", np.where(g > d, "refuted", "unknown"))


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_verdicts_follow_the_closed_form(jobs):
    result = fv.sweep(MODEL, VARY, jobs=jobs)
    assert (result.verdicts["stable"] == expected(result)).all()
    assert (result.verdicts["bounded"] == "proved").all()


def test_the_table_and_the_map(cli, write, tmp_path):
    options = [
        "--vary",
        "g=0:2:4",
        "order=0.5:1:2",
        "--out",
        tmp_path / "out.csv",
        "--plot",
        tmp_path / "out.png",
    ]
    assert cli("sweep", write(MODEL.to_toml()), *options).status == 0
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[:4] == ["g", "order", "bounded", "stable"]
    assert {"bounded.radius", "stable.rate"} <= set(header)
    assert [row[3] for row in rows] == ["proved" if Fraction(row[0]) < 1 else "refuted" for row in rows]
    assert len(rows) == 8
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.toml", "out.csv", "out.png"]


def test_an_interrupted_sweep_resumes_without_repeating_a_tile(tmp_path, monkeypatch):
    decide_tile, done = sweeps.decide_tile, []

    def interrupted_once(*arguments):
        done.append(arguments[-1] if len(done) != 5 else None)
        if done[-1] is None:
            raise KeyboardInterrupt
        return decide_tile(*arguments)

    monkeypatch.setattr(sweeps, "decide_tile", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        fv.sweep(MODEL, VARY, "stable", out=tmp_path / "out.csv", jobs=1)
    assert not (tmp_path / "out.csv").exists()
    with (tmp_path / "out.csv.partial").open("a") as journal:
        journal.write('[7, {"stable": ["pp')
    result = fv.sweep(MODEL, VARY, "stable", out=tmp_path / "out.csv", jobs=1)
    assert len(done) == len(set(done))
    assert (result.verdicts["stable"] == expected(result)).all()


def test_the_journal_of_another_model_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(sweeps.Journal, "discard", lambda journal: None)
    fv.sweep(MODEL, {"g": "0:0.5:3"}, "stable", out=tmp_path / "out.csv")
    result = fv.sweep(MODEL.updated({"d": 0.1}), {"g": "0:0.5:3"}, "stable", out=tmp_path / "out.csv")
    assert result.verdicts["stable"].tolist() == ["proved", "refuted", "refuted"]


def test_a_cluster_finishes_although_a_worker_is_killed_midway(monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(
        **options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}
    ) as cluster:
        victim, record, killed = cluster.workers[0].pid, sweeps.Journal.record, threading.Event()

        def record_and_kill(journal, index, letters):
            record(journal, index, letters)
            if not killed.is_set():
                killed.set()
                os.kill(victim, signal.SIGKILL)

        monkeypatch.setattr(sweeps.Journal, "record", record_and_kill)
        result = fv.sweep(MODEL, VARY, "stable", scheduler=cluster.scheduler_address)
    assert killed.is_set()
    assert (result.verdicts["stable"] == expected(result)).all()


@pytest.mark.parametrize(
    "vary",
    [
        ["g=0:1"],
        ["g=0:1:0"],
        ["g=0:1:1e9"],
        ["order=0:1:3"],
        ["h=0:1:3"],
        ["g"],
        ["g=0:1:9999", "d=1:2:9999"],
    ],
)
def test_a_bad_grid_is_refused(cli, write, vary):
    assert cli("sweep", write(MODEL.to_toml()), "--vary", *vary).status == 2


@pytest.mark.parametrize("listed", [[0.1, 2, 3], np.array([0.1, 2, 3]), "0.1, 2,3"])
def test_a_list_is_the_values(listed):
    result = fv.sweep(MODEL, {"g": listed}, "stable")
    assert result.grid.values == ((Fraction(1, 10), 2, 3),)
    assert result.verdicts["stable"].tolist() == ["proved", "refuted", "refuted"]


def test_a_block_of_unsorted_values_covers_those_between_its_ends():
    values = [3 + k if k % 7 == 3 else k / 200 for k in range(160)]
    verdicts = fv.sweep(MODEL, {"g": values}, "stable").verdicts["stable"]
    assert verdicts.tolist() == ["proved" if g < 1 else "refuted" for g in values]


def test_the_figures_are_the_certified_ones_rounded_safely():
    """The slowest decay of D x = -x + g tanh(x) is at the rate 1 - g."""
    gains = [Fraction(1, 3), Fraction(2), Fraction(1, 7)]
    result = fv.sweep(MODEL, {"g": gains}, "stable")
    rates = result.figures["stable"]["rate"]
    assert np.isnan(rates[1]) and result.to_json()["figures"]["stable"]["rate"][1] is None
    for g, rate in zip(gains[::2], rates[::2], strict=True):
        assert (
            0.99 * (1 - g)
            < rate
            <= fv.certify(MODEL.updated({"g": g}), "stable")["stable"].envelope.rate
            <= 1 - g
        )
    assert fv.sweep(MODEL, {"g": gains}, "stable", figures=False).figures == {}


def test_the_ending_chooses_the_table(cli, write, tmp_path):
    def table(name):
        ran = cli(
            "sweep",
            write(MODEL.to_toml()),
            "--vary",
            "g=-1e-9,2",
            "--claim",
            "stable",
            "--out",
            tmp_path / name,
        )
        return (tmp_path / name).read_text().splitlines() if ran.status == 0 else ran.err

    assert table("t.md")[3].startswith("| 2 | refuted |  |")
    lines = table("t.TEX")
    assert lines[0].startswith(r"\begin{tabular}") and lines[4].startswith(
        r"$-1 \times 10^{-9}$ & proved & $"
    )
    assert ".csv, .tex or .md" in table("t.xlsx")
    assert not list(tmp_path.glob("t.xlsx*"))


@pytest.mark.parametrize("count", [3, 32])
def test_a_map_paints_nothing_outside_the_values(count):
    from matplotlib.figure import Figure

    result = fv.sweep(MODEL, {"g": (0.5, 0, count), "d": (2, 3, count)}, "stable", jobs=1, figures=False)
    axes = result.plot(Figure().subplots())
    drawn = axes.collections[0]
    points = (drawn.get_offsets() if count == 3 else drawn.get_coordinates()).reshape(-1, 2)
    assert (points.min(axis=0).tolist(), points.max(axis=0).tolist()) == ([0, 2], [0.5, 3])
    assert not {"refuted", "unknown"} & {text.get_text() for text in axes.get_legend().get_texts()}
