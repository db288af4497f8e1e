"""Assertions whose failure shows the counterexample as a table."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.numbers import exact
from fracverify.files import PathLike
from fracverify.lemmas.evaluation import When
from fracverify.lemmas.language import ALPHA
from fracverify.lemmas.lemma import Lemma
from fracverify.lemmas.prover import prove
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.sequences import SequenceExample


def assert_holds(claim: str, /, *, alpha: object, **given: object) -> None:
    """Test a discrete claim at each step after 0. A list is a function, and a number is a real.

    Sides that ball arithmetic cannot tell apart count as equal. A claim that is not real fails.
    """
    __tracebackhide__ = True
    lists = {x: list(v) for x, v in given.items() if isinstance(v, Iterable) and not isinstance(v, str)}
    reals = {name: exact(value) for name, value in given.items() if name not in lists}
    lengths = set(map(len, lists.values()))
    if len(lengths) != 1:
        raise InputError("needs one or more sequences, all of one length", remedy="Pass each as a list.")
    wholes = [name for name in reals if isinstance(given[name], int)]
    names = {"functions": list(lists), "reals": [x for x in reals if x not in wholes], "integers": wholes}
    values = {f"{x}@{k}": exact(value) for x in lists for k, value in enumerate(lists[x])}
    values |= {**reals, ALPHA.name: exact(alpha)}
    if not 0 < values[ALPHA.name] <= 1:
        raise InputError("must lie in (0, 1]", key="alpha", value=alpha, remedy="Change it.")
    steps = SequenceExample(Lemma(time="discrete", claim=claim, **names).statement, values, max(lengths) - 1)
    for step in range(1, steps.last + 1):
        goal, when = steps.statement.claim, When(Fraction(step))
        if not steps.holds_or_ties(goal, when):
            truth = steps.truth([goal], when)
            outcome = "fails" if truth is False else "is not real, or is too close to call,"
            raise AssertionError(f"{claim} {outcome} at step {step}\n{_text(steps.shown(step))}")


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
