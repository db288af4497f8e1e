"""What the code assumes of the libraries under it, and what it leaves alone in them."""

import decimal
import json
import logging
import math
import runpy
import threading
import tomllib
from fractions import Fraction
from pathlib import Path

import mpmath
import numba
import pytest
from flint import acb, arb, ctx

import fracverify as fv
from fracverify import compiled
from fracverify.checker.spectra.unstable_set import side
from fracverify.exact.balls import precision, to_interval
from fracverify.exact.intervals import REAL_LINE
from fracverify.exact.numbers import decimal_text, exact_text
from fracverify.expressions.solver import follows, solve
from fracverify.expressions.tree import Name, call
from fracverify.models.loading import from_keys, kinds
from fracverify.starters import starter

PACKAGE = Path(fv.__file__).parent
KERNELS = """
from pathlib import Path
from fracverify.compiled import kernel

STEP = int(Path(__file__).with_name("step.py").read_text())

@kernel()
def stepped(x):
    return x + STEP

@kernel()
def rounded(x, big):
    return (x + big) - big

@kernel(fastmath=True)
def careless(x, big):
    return rounded(x, big)
"""


@pytest.mark.parametrize("kind", kinds())
def test_the_callers_precisions_neither_matter_nor_change(kind):
    model = from_keys(tomllib.loads(starter(kind)), None)
    with ctx.workprec(7), mpmath.workprec(7), decimal.localcontext(prec=2, traps=[decimal.Inexact]):
        certificate = fv.certify(model, cross_check=False).certificate()
        assert (ctx.prec, mpmath.mp.prec) == (7, 7)
    assert fv.check(json.loads(json.dumps(certificate))).verdict == "proved"


def test_numbers_print_the_same_in_any_decimal_context():
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact]):
        assert exact_text(Fraction(1, 8)) == "0.125"
        assert exact_text(Fraction(1, 3)) == "1/3"
        assert decimal_text(Fraction(10**400, 3)) == "3.33333e+399"


def test_another_thread_cannot_change_the_precision_of_a_block():
    before, entered, leave = ctx.prec, threading.Event(), threading.Event()

    def other():
        with precision(20):
            entered.set()
            leave.wait()

    thread = threading.Thread(target=other)
    with precision(200):
        thread.start()
        entered.wait(0.1)
        inside = ctx.prec
    leave.set()
    thread.join()
    assert (inside, ctx.prec) == (200, before)


@pytest.mark.parametrize("ball", [arb("nan"), arb(0, math.inf), arb(math.inf), arb(-1).log(), 1 / arb(0, 1)])
def test_a_ball_that_is_not_finite_decides_nothing(ball):
    assert to_interval(ball) == REAL_LINE
    assert not arb(0, ball.upper()).is_finite()
    for time in ("continuous", "discrete"):
        assert side(acb(ball, ball), Fraction(1, 2), time) == "undecided"


def test_z3_gives_no_value_to_a_quotient_by_zero():
    x = Name("x")
    for quotient in (call("/", 1, x), call("/", x, x)):
        assert not follows(call("==", call("*", x, quotient), call("*", quotient, x)))
        assert follows(call("==", call("*", x, quotient), call("*", quotient, x)), [call("!=", x, 0)])


def test_z3_out_of_effort_is_unknown():
    x, y = Name("x"), Name("y")
    claim = call(">=", x * x + y * y, x * y * 2)
    assert solve([], unless=claim).status == "unsat"
    assert solve([], unless=claim, effort=1).status == "unknown"


def test_z3_models_may_be_irrational_or_very_long():
    x, y = Name("x"), Name("y")
    assert float(solve([call("==", x * x, 2), call("<", x, 0)]).values["x"]) == pytest.approx(-math.sqrt(2))
    answer = solve([call("==", x, 10**100), call("==", y, call("^", x, 50))], effort=10**8)
    assert answer.values["y"] == 10**5000


@pytest.fixture
def load_kernels(write, tmp_path):
    """Runs a module of kernels afresh, as a new process would."""

    def load(step=1):
        write(str(step), "step.py")
        return runpy.run_path(str(tmp_path / "kernels.py"), run_name="fracverify")

    write(KERNELS, "kernels.py")
    return load


def test_a_cached_kernel_is_reused_until_a_file_beside_it_changes(load_kernels):
    assert load_kernels(step=1)["stepped"](0) == 1
    again = load_kernels(step=1)["stepped"]
    assert again(0) == 1
    assert again.stats.cache_hits
    compiled._sources_in.cache_clear()
    assert load_kernels(step=2)["stepped"](0) == 2


def test_kernels_work_with_nowhere_to_cache_them(load_kernels, write, monkeypatch, caplog):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    blocked = write("", "__pycache__")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(blocked))
    monkeypatch.setattr(compiled._NOTICE, "given", False)
    with caplog.at_level(logging.WARNING, "fracverify"):
        assert load_kernels()["stepped"](0) == 1
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_kernels_work_if_their_cache_fails_later(load_kernels, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    stepped = load_kernels()["stepped"]
    (tmp_path / "__pycache__").rmdir()
    (tmp_path / "__pycache__").touch()
    assert stepped(0) == 1


def test_a_kernel_does_not_inherit_fast_math(load_kernels):
    kernels = load_kernels()
    kernels["careless"](1.0, 1e30)
    assert kernels["rounded"](1.0, 1e30) == 0


def test_no_kernel_may_assume_that_numbers_are_finite():
    assert not [path.name for path in PACKAGE.rglob("*.py") if "fastmath=True" in path.read_text("utf-8")]


def test_a_damaged_kernel_file_is_compiled_again(load_kernels, tmp_path):
    load_kernels(step=1)["stepped"](0)
    saved = list(tmp_path.rglob("*.kernel"))
    for path in saved:
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes(data)
    again = load_kernels(step=1)["stepped"]
    assert saved and again(0) == 1
    assert not again.stats.cache_hits


def test_a_kernel_from_an_edit_in_mid_run_is_not_kept(load_kernels):
    assert load_kernels(step=1)["stepped"](0) == 1
    assert load_kernels(step=2)["stepped"](0) == 2
    compiled._sources_in.cache_clear()
    assert load_kernels(step=1)["stepped"](0) == 1
