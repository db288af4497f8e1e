"""A reader who has only the page recomputes each inequality."""

import copy
import itertools
import pickle
import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from matplotlib.figure import Figure

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.reports import comparison

EXAMPLES = Path(fv.__file__).parent / "examples"
NUMBER = r"-?\d[\d.]*(?:/\d+)?(?: \\times 10\^\{-?\d+\})?"
VALUE = rf"\\begin\{{bmatrix\}}.*?\\end\{{bmatrix\}}|(?:\\operatorname\{{diag\}})?\([-\d\[].*?\)|{NUMBER}"
TWO = {"order": 0.8, "decay": [4, 5], "weights": [[1, -0.5], ["0.8 +- 0.1", -1]], "activation": "tanh"}
DELAYED = {**TWO, "input": [1, -2], "delays": [{"weights": [[0.5, -0.3], [0.2, 0.6]], "lag": 1}]}
# IEEEtran asks for Times and Courier, which a basic installation lacks.
FONTS = "".join(
    rf"\DeclareFontFamily{{{encoding}}}{{{family}}}{{}}"
    + "".join(
        rf"\DeclareFontShape{{{encoding}}}{{{family}}}{{{series}}}{{{shape}}}{{<->cmr10}}{{}}"
        for series, shape in itertools.product(("m", "b", "bx"), ("n", "it", "sc"))
    )
    for encoding, family in itertools.product(("OT1", "TS1"), ("ptm", "pcr"))
)


def number(text):
    mantissa, _, exponent = text.strip().partition(r" \times 10^{")
    return float(Fraction(mantissa) * Fraction(10) ** int(exponent[:-1] or 0))


def ends(text):
    """The lower and the upper ends of a printed number, list or matrix."""
    entries = re.findall(rf"\[({NUMBER}),({NUMBER})\]|({NUMBER})", text)
    both = np.array([[number(low or one), number(high or one)] for low, high, one in entries]).T
    if "bmatrix" in text:
        return both.reshape(2, text.count(r"\cr") + 1, -1)
    return np.array([*map(np.diag, both)]) if "diag" in text else both.squeeze()


class Page:
    def __init__(self, result, folder):
        self.text = fv.report(result, folder / "page.md")[0].read_text(encoding="utf-8")
        self.theorem, self.proof = self.text.split("**Theorem 1.**")[1].split("\n## ")[0].split("**Proof.**")
        self.order = number(re.search(rf"(?:(?:D|\\nabla ?)\^\{{|\\alpha = )({NUMBER})", self.text)[1])
        self.ends = {}
        for display in re.findall(r"\$\$\n(.*)\n", self.proof):
            for part in re.sub(r" \\tag.*", "", display).split(r" \qquad "):
                if found := re.fullmatch(rf"(\S+) (?:= .* )?(?:=|\\approx) ({VALUE})", part):
                    self.ends.setdefault(re.sub(r"[\\{}_]", "", found[1]), ends(found[2]))

    def __getitem__(self, name):
        return self.ends[name].mean(axis=0) if name in self.ends else 0.0

    def radius(self, name):
        return np.ptp(self.ends[name], axis=0) / 2

    def size(self, name):
        return np.abs(self.ends[name]).max(axis=0)

    def decay(self, rate, time):
        with mpmath.workdps(40):
            x, order = mpmath.mpf(-rate * time**self.order), mpmath.mpf(self.order)
            return float(mpmath.fsum(x**k / mpmath.gamma(order * k + 1) for k in range(200)))

    def has_condition(self, left, right):
        sides = re.findall(rf"that is \$({NUMBER}) (?:<|\\le) ({NUMBER})\$", self.proof)
        printed = [[*map(number, pair)] for pair in sides]
        return left <= right and any(np.allclose(pair, [left, right], rtol=1e-6) for pair in printed)


def top(matrix):
    return np.linalg.eigvalsh(matrix)[-1]


def check_quadratic_norm(page):
    p, weights, theta = page["P"], page["W"], page["Theta"]
    middle = page["J0"] + weights @ page["S"]
    outer, inner = weights @ page.radius("S") ** 2 @ theta @ weights.T, np.linalg.inv(theta)
    if "u" in page.ends:
        spread, uv = page.radius("J0") + page.radius("W") @ page.size("S"), np.outer(page["u"], page["v"])
        outer, inner = outer + np.diag((spread * uv).sum(1)), inner + np.diag((spread / uv).sum(0))
    matrix = 2 * page["c"] * p + p @ middle + middle.T @ p + p @ outer @ p + inner
    assert top(matrix) <= 0
    assert matrix == pytest.approx(page["M"], rel=1e-5, abs=1e-9)
    assert page["k1"] ** 2 <= -top(-p) <= top(p) <= page["k2"] ** 2
    if page["b"]:
        assert top(page["U1"].T @ p @ page["U1"] - page["Q1"]) <= 0
        assert top(page.size("S1") @ page["Q1"] @ page.size("S1") - page["b"] ** 2 * p) <= 0


def check_weighted_norm(page):
    p, by_columns = page["p"], r"V = \sum" in page.proof
    ratios = np.outer(p, 1 / p) if by_columns else np.outer(1 / p, p)
    corners = [page.ends["J0"][i] + page.ends["W"][j] @ page.ends["S"][k] for i, j, k in np.ndindex(2, 2, 2)]
    worst = np.where(np.eye(len(p)), np.max(corners, axis=0), np.abs(corners).max(axis=0))
    present, delayed = (
        (each * ratios).sum(axis=1 - by_columns) for each in (worst, page.size("U1") @ page.size("S1"))
    )
    assert page["b"] == pytest.approx(delayed.max())
    assert page["c"] == pytest.approx(-present.max() if by_columns else page["b"] - (present + delayed).max())
    if "R" in page.ends:
        assert page["R"] == pytest.approx((page.size("r") / p / -(present + delayed)).max())
    if "sigma" in page.ends:
        assert page["sigma"] == pytest.approx(p @ page.size("r"))


def check_envelope(page):
    rate, c, b, mu = page["lambda"], page["c"], page["b"], page["mu"]
    past = b / page.decay(rate, page["tau"])
    if "theta2" in page.ends:
        grown, kept = page.decay(c, page["theta2"]), page.decay(rate, page["theta2"])
        echo = (1 - grown) / c * past
        assert page["C"] == pytest.approx(grown / (kept - echo))
        assert page.has_condition(mu * grown + mu * page["C"] * echo, kept)
    else:
        assert page.has_condition(rate + past, c)
        assert page["rho"] == pytest.approx(page["sigma"] / (c - b))
    gain, stated, radius = re.search(
        rf"\\le ({NUMBER}).*\(-({NUMBER}) t.*?\)(?: \+ ({NUMBER}))?", page.theorem
    ).groups()
    assert number(stated) == rate
    assert 1 - 1e-8 <= number(gain) / (page["C"] * page["k2"] / page["k1"]) < 1.001
    assert number(radius or "0") * page["k1"] == pytest.approx(page["R"] + page["rho"], rel=1e-3)


def certified(name):
    return fv.certify(fv.load(EXAMPLES / f"{name}.toml"), cross_check=False)


@pytest.fixture
def page_of(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "picture", lambda *_: [])
    return lambda result: Page(result, tmp_path)


@pytest.mark.parametrize("name", ["delayed-network", "impulsive-control", "switching-weights", "mismatch"])
def test_the_printed_numbers_give_each_inequality(name, page_of):
    page = page_of(certified(name))
    (check_quadratic_norm if "P" in page.ends else check_weighted_norm)(page)
    check_envelope(page)
    assert not re.search(r"docs/|witness\.|outline", page.text)


@pytest.mark.parametrize("norm", ["sum", "max"])
@pytest.mark.parametrize("claim", ["bounded", "contracting"])
def test_the_weighted_norms_on_the_page(norm, claim, page_of):
    model = fv.Hopfield(time="continuous", **DELAYED)
    evidence = {"witness": {"norm": norm, "p": [1, "0.7"]}, "decay": {"rule": "comparison", "rate": "0.3"}}
    page = page_of(fv.Result(model, {claim: judge(model, claim, {"rule": "network", **evidence})}))
    check_weighted_norm(page)
    check_envelope(page)


def test_the_settling_time_on_the_page(page_of):
    page = page_of(certified("sign-control"))
    check_weighted_norm(page)
    time, b = page["T"], page["b"]
    slope = time**-page.order / float(mpmath.gamma(2 - page.order))
    assert page["eta"] == pytest.approx((-page["s"] / page["p"]).min())
    assert page.has_condition(
        page["V0"] * (slope + b * min(page["tau"] / time, 1) + max(b - page["c"], 0)), page["eta"]
    )
    assert f"from t = {time} on" in page.theorem


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.toml")), ids=lambda file: file.stem)
def test_every_example_has_a_report(file, tmp_path):
    result = fv.certify(fv.load(file), cross_check=False)
    for name, fragment in (("a.html", False), ("b.tex", True)):
        text = fv.report(result, tmp_path / name, fragment=fragment)[0].read_text(encoding="utf-8")
        assert "Proof." in text


@pytest.fixture(scope="module")
def fragments(result, everywhere, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    fv.report(result, folder / "one.tex", fragment=True)
    fv.report(certified("hopf-delay"), folder / "two.tex", fragment=True)
    fv.report(everywhere, folder / "three.tex", fragment=True)
    return folder


@pytest.mark.parametrize(
    "kind",
    [
        "{article}",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("{IEEEtran}", "[5p]{elsarticle}")),
    ],
)
def test_fragments_compile_in_one_paper(kind, fragments, tmp_path):
    tools = [shutil.which(name) for name in ("kpsewhich", "pdflatex", "bibtex")]
    if not all(tools):
        pytest.skip("LaTeX is not installed")
    finder, latex, bibtex = tools
    if subprocess.run(
        [finder, kind.partition("{")[2][:-1] + ".cls"], capture_output=True, check=False
    ).returncode:
        pytest.skip("the class is not installed")
    shutil.copytree(fragments, tmp_path, dirs_exist_ok=True)
    body = r"\input{one}\input{two}\input{three}\bibliographystyle{plain}\bibliography{fracverify}"
    (tmp_path / "main.tex").write_text(
        rf"{FONTS}\documentclass{kind}\usepackage{{amsmath,amssymb,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    once = [latex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "main"]
    for command in (once, [bibtex, "main"], once, once):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    assert not re.search(rb"undefined (references|citations)|multiply.defined", done.stdout)


def test_a_fragment_states_its_simulations_and_has_no_badges_or_digits(fragments):
    text = (fragments / "one.tex").read_text(encoding="utf-8")
    assert "double precision" in text
    assert "Their starts are about" in text
    assert not re.search(r"documentclass|\\verdict|\d{20}", text)


def test_a_fragment_must_be_latex(cli, network_file, tmp_path):
    ran = cli("report", network_file, "--fragment", "--out", tmp_path / "a.pdf")
    assert (ran.status, "End it in .tex" in ran.err, list(tmp_path.iterdir())) == (2, True, [])


def test_a_result_plots_into_given_axes(result):
    axes = Figure().subplots()
    assert result.plot(axes) is axes
    assert axes.lines[0].get_label() == "proved bound"
    with pytest.raises(fv.InputError, match="bounded"):
        result.plot(axes, claim="bounde")


def test_figures_format_as_numbers_and_stay_exact():
    rate = fv.Envelope(gain=Fraction(10**400), rate=Fraction(2, 3)).rate
    assert (f"{rate:.3f}", f"{rate:.1e}", f"{rate:>5}", f"{rate:.0%}") == ("0.667", "6.7e-01", "  2/3", "67%")
    assert f"{rate:.20f}" == "0.66666666666666666667"
    assert 3 * pickle.loads(pickle.dumps(copy.deepcopy(rate))) == 2
    assert re.fullmatch(r"\d\.\d\d", f"{certified('sign-control')['settles'].figures['time']:.2f}")


def test_a_plot_shows_the_states_that_are_named():
    run = fv.simulate(fv.load(EXAMPLES / "linear-feedback.toml"), 0.5, tol=1e-3)
    lines = run.plot(Figure().subplots(), "y2, x1").lines
    assert [(each.get_label(), each.get_ydata()[0]) for each in lines] == [("y2", 2), ("x1", 0.4)]
    assert list(run.plot(Figure().subplots(), "phase:x1,y1").lines[0].get_xydata()[0]) == [0.4, -1]
    for wrong in ("x3", "phase:x1"):
        with pytest.raises(fv.InputError, match="show"):
            run.plot(Figure().subplots(), wrong)


def test_a_report_takes_the_claims_that_are_named(cli, tmp_path):
    model, out = EXAMPLES / "matrix-inequality.toml", tmp_path / "a.md"
    assert cli("report", model, "--claim", "theorem2", "--out", out).status == 0
    text = out.read_text(encoding="utf-8")
    assert re.findall("## Proof of `(.*)`", text) == ["theorem2"]
    assert "--claim theorem2 --out certificate.json" in text
    both = fv.certify(fv.load(model), ["theorem1", "theorem2"])
    fv.report(both, out, claims="theorem1")
    assert re.findall("## Proof of `(.*)`", out.read_text(encoding="utf-8")) == ["theorem1"]
    for subject in (both, "square"):
        with pytest.raises(fv.InputError, match="claim"):
            fv.report(subject, out, claims=["stable"])
