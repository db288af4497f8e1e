"""Assertions whose failure shows the counterexample as a table."""

import copy
from collections.abc import Iterable, Sequence
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.numbers import exact
from fracverify.expressions.functions import expand
from fracverify.expressions.parser import parse
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Expr, Number, number
from fracverify.files import PathLike
from fracverify.lemmas.evaluation import Evaluation, When
from fracverify.lemmas.language import ALPHA, LIMSUP, T, uses
from fracverify.lemmas.lemma import Lemma, as_written
from fracverify.lemmas.prover import prove
from fracverify.lemmas.result import Counterexample
from fracverify.testing.operators import time_step
from fracverify.testing.samples import SampledCurves, SampledSequences

FORMULA_STEPS = 8
_FINER = 4
_ROWS = 9


def assert_holds(claim: str, /, *, alpha: object, **given: object) -> None:
    """Test a claim on given functions and numbers. A list is a function, and a number is a real.

    In discrete time, the default, it is tested at each step after 0. With time="continuous", a list holds
    the values at the times 0, step, 2*step, ..., joined by straight lines, and a function may also be a
    formula in t. The claim is then tested at those times and halfway between them.

    Sides that ball arithmetic cannot tell apart count as equal. A claim that is not real fails.
    """
    __tracebackhide__ = True
    time = given.pop("time") if str(given.get("time")).isalpha() and "time" in given else "discrete"
    step = time_step(given.pop("step", 1), str(time))
    functions = {
        x: found for x, value in given.items() if (found := _function(x, value, time, alpha)) is not None
    }
    reals = {name: exact(value) for name, value in given.items() if name not in functions}
    lengths = {len(values) for values in functions.values() if isinstance(values, list)}
    if not functions or len(lengths) > 1 or 0 in lengths:
        raise InputError("needs one or more sequences, all of one length", remedy="Pass each as a list.")
    wholes = [name for name in reals if isinstance(given[name], int)]
    names = {"functions": list(functions), "reals": [x for x in reals if x not in wholes], "integers": wholes}
    statement, values = as_written(time=time, claim=claim, **names), {**reals, ALPHA.name: exact(alpha)}
    for order in (number(values[ALPHA.name]), *statement.pinned(values).orders):
        if not (isinstance(order, Number) and 0 < order.value <= 1):
            raise InputError("must lie in (0, 1]", key="order", value=to_text(order), remedy="Change it.")
    if uses(statement.claim, LIMSUP):
        raise InputError("a limit cannot be tested at finite times", remedy="Use `assert_proved`.")
    last = max(lengths, default=FORMULA_STEPS + 1) - 1
    if statement.discrete:
        lists = {x: listed for x, listed in functions.items() if isinstance(listed, list)}
        values |= {f"{x}@{k}": value for x in lists for k, value in enumerate(lists[x])}
        sample: Evaluation = SampledSequences(statement, values, last)
        times = list(map(Fraction, range(last + 1)))
    else:
        sample = SampledCurves(statement, values, [step * k for k in range(last + 1)], functions)
        times = [step * k / 2 for k in range(2 * last + 1)]
    for count, when in enumerate(map(When, times[1:]), 2):
        if outcome := _failure(sample, when):
            table = sample.counterexample(list(map(When, times[:count][-_ROWS:])))
            moment = f"step {when.time}" if statement.discrete else f"t = {when.time}"
            raise AssertionError(f"{claim} {outcome} at {moment}\n{_text(table)}")


def _function(name: str, value: object, time: object, alpha: object) -> list[Fraction] | Expr | None:
    if not isinstance(value, str):
        return list(map(exact, value)) if isinstance(value, Iterable) else None
    try:
        names: dict[str, Expr] = {T.name: T, ALPHA.name: number(exact(alpha))}
        formula = expand(parse(value, names)) if time == "continuous" else None
    except InputError as error:
        raise error.at(key=name, value=value) from None
    return formula if formula and formula.names else None


def _failure(sample: Evaluation, when: When) -> str | None:
    claim = sample.statement.claim
    truth = sample.truth([claim], when)
    if truth is None and isinstance(sample, SampledCurves):
        sample = copy.copy(sample)
        sample.cells *= _FINER
        truth = sample.truth([claim], when)
    if truth or (truth is None and sample.holds_or_ties(claim, when)):
        return None
    return "fails" if truth is False else "is not real, or is too close to call,"


def assert_proved(lemma: Lemma | PathLike) -> None:
    """Fail unless `prove` proves the lemma."""
    __tracebackhide__ = True
    result = prove(lemma)
    if result.verdict != "proved":
        table = f"\n{_text(result.counterexample)}" if result.counterexample else ""
        raise AssertionError(f"{result.verdict}: {result.statement}{table}")


def _text(example: Counterexample) -> str:
    rows: list[Sequence[str]] = [example.columns, *example.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    values = ", ".join(f"{name} = {value}" for name, value in example.values.items())
    return "\n".join([values, *lines, *example.notes])
