"""The Cohen-Grossberg paper's eigenvalue criterion, and its assumptions A1 to A11.

A1 to A6 speak of the nominal network, with each range at its middle. A7 to A11 speak of all its values.
"""

import contextlib
import functools
import itertools
from collections.abc import Iterator

import numpy as np

from fracverify.errors import InputError
from fracverify.expressions.calculus import derivative
from fracverify.expressions.conditions import Truth, conjunction, negation
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Expr, Name, call, number, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import FAILED_ATTEMPT
from fracverify.studies.papers.criterion import Check, Criterion, Hypothesis, hypothesis, stated
from fracverify.studies.papers.probe import Probe, distinct, shape_checks
from fracverify.studies.papers.top_eigenvalue import TopEigenvalue

PAPER = "Impulsive Fractional Cohen-Grossberg Neural Networks: Almost Periodicity Analysis"
_X = Name("x")


def criteria(model: Model[Dynamics]) -> tuple[Criterion, ...]:
    nominal = every = _Assumptions(model)
    # An entry may have no value at the middle. Then all values stand in for the nominal ones.
    with contextlib.suppress(InputError):
        nominal = _Assumptions(model.at())
    table = (
        ("A1", "each a_i is almost periodic, bounded and above 1", nominal.amplifications),
        ("A2", "each a_i is constant, and b_i is affine in x with a positive slope", nominal.behaviours),
        ("A3", "each f_i is bounded and Lipschitz, with f_i(0) = 0", nominal.activations),
        ("A4", "the weights and inputs are almost periodic", nominal.data),
        ("A5", "any gains are almost periodic and in (-1, 1)", nominal.gains),
        ("A6", "any impulse times are periodic", nominal.times),
        ("(ii)", "any gains are below the ratio of the bounds of a_i", nominal.small_gains),
        ("A7", "every uncertain a_i is bounded and above 1", every.amplification_bounds),
        ("A8", "A2 holds for every value of the ranges", every.behaviours),
        ("A9", "A4 holds for every value of the ranges", every.data),
        ("A10", "the uncertain part of each f_i meets A3", lambda: every.activations(nominal.network)),
        ("A11", "(ii) holds for every value of the ranges", every.small_gains),
    )
    assumptions = Criterion(PAPER, "assumptions", tuple(hypothesis(*row) for row in table))
    return _eigenvalue_criterion(model, finely=True), assumptions


def is_met(model: Model[Dynamics]) -> Truth:
    holds = _eigenvalue_criterion(model, finely=False).holds
    return _eigenvalue_criterion(model, finely=True).holds if holds is None else holds


def _eigenvalue_criterion(model: Model[Dynamics], *, finely: bool) -> Criterion:
    probe, figures = Probe(model), {}
    form = hypothesis("Model (2)", "the model has the paper's form", lambda: shape_checks(model.form, probe))
    try:
        with np.errstate(all="ignore"):
            figures["mu"] = top = TopEigenvalue(model.form, probe).enclosure(finely=finely)
        holds = True if top.hi < 0 else False if top.lo >= 0 else None
        negative = Hypothesis("(i)", holds, f"it needs mu < 0, and {stated('mu', top)}", "mu < 0")
    except FAILED_ATTEMPT as problem:
        checks = [
            (None, f"the matrix has no finite bound that could be proved ({problem})".removesuffix(" ()"))
        ]
        signs = (probe.above(name, entry, 0) for name, entry in distinct("a", model.form.amplification))
        negative = hypothesis("(i)", "", lambda: itertools.chain(checks, signs))
    return Criterion(PAPER, "eigenvalue criterion", (form, negative), figures)


class _Assumptions:
    def __init__(self, model: Model[Dynamics]) -> None:
        self.network, self.probe = model.form, Probe(model)

    def amplification_bounds(self) -> Iterator[Check]:
        for name, function in distinct("a", self.network.amplification):
            yield self.probe.above(name, function, 1)
            yield self.probe.bounded(name, function)

    def amplifications(self) -> Iterator[Check]:
        yield from self.amplification_bounds()
        for name, function in distinct("a", self.network.amplification):
            yield self.probe.almost_periodic(name, function, "x")

    def behaviours(self) -> Iterator[Check]:
        for index, function in self._with_amplification(self.network.behaviour):
            name, varies = f"b_{index + 1}", self._varies(index)
            problem = f"a_{index + 1} is not constant, and then no {name} satisfies the inequality"
            yield negation(varies), problem if varies else f"a_{index + 1} is not proved constant"
            if varies is False:
                yield from self._affine(name, function)

    def activations(self, nominal: Dynamics | None = None) -> Iterator[Check]:
        """Of the activations, or of their differences from the nominal ones."""
        for index, function in self._with_amplification(self.network.terms[0].activation):
            name, part = f"f_{index + 1}", function
            if nominal is not None:
                if function.names <= {"x"}:
                    continue
                name, part = f"the uncertain part of {name}", function - nominal.terms[0].activation[index]
            if (varies := self._varies(index)) is not False:
                clash = conjunction(varies, negation(self.probe.vanishes(name, part)[0]))
                problem = f"a_{index + 1} is not constant, and then the inequality forces {name} to be 0"
                yield negation(clash), problem if clash else f"a_{index + 1} is not proved constant"
            yield self.probe.vanishes(f"{name} at 0", substitute(part, {"x": number(0)}))
            holds, problem = self.probe.bounded(f"f_{index + 1}", function)
            yield holds if nominal is None else holds or None, problem
            yield self.probe.slopes(function).is_finite or None, f"f_{index + 1} is not proved Lipschitz"

    def data(self) -> Iterator[Check]:
        weights = self.network.terms[0].weights.formulas
        named = {entry: f"c_{i + 1},{j + 1}" for (i, j), entry in reversed(list(weights.items()))}
        for name, entry in (
            *((name, entry) for entry, name in named.items()),
            *distinct("I", self.network.input),
        ):
            yield self.probe.almost_periodic(name, entry, "t")

    def gains(self) -> Iterator[Check]:
        for name, gain in distinct("gain", self._gains):
            yield self.probe.above(name, gain, -1)
            yield self.probe.below(name, gain, 1)
            yield self.probe.almost_periodic(name, gain, "k")

    def small_gains(self) -> Iterator[Check]:
        for index, gain in self._with_amplification(self._gains):
            function = self.network.amplification[index]
            positive = self.probe.above(f"a_{index + 1}", function, 0)
            yield positive
            if positive[0]:
                span = self.probe.values(function)
                yield self.probe.below(f"abs(gain_{index + 1})", call("abs", gain), span.lower / span.upper)

    def times(self) -> Iterator[Check]:
        impulses = self.network.impulses
        if impulses is not None and impulses.times:
            yield False, "a finite list of impulse times is not almost periodic"
        elif impulses is not None and impulses.every is None:
            yield None, "the model does not fix the impulse times as a periodic sequence"

    @functools.cached_property
    def _gains(self) -> tuple[Expr, ...]:
        return self.network.impulses.gain.diagonal() if self.network.impulses else ()

    def _with_amplification(self, formulas: tuple[Expr, ...]) -> list[tuple[int, Expr]]:
        """Each formula with the first neuron that has both it and the same amplification."""
        first: dict[tuple[Expr, Expr], int] = {}
        for index, pair in enumerate(zip(formulas, self.network.amplification, strict=False)):
            first.setdefault(pair, index)
        return [(index, formula) for (formula, _), index in first.items()]

    def _varies(self, index: int) -> Truth:
        """Whether the bounds of a_i must differ."""
        function = self.network.amplification[index]
        answers = [self.probe.varies(function, name) for name in sorted(function.names)]
        return negation(conjunction(*map(negation, answers)))

    def _affine(self, name: str, function: Expr) -> Iterator[Check]:
        slope = derivative(function, "x")
        if "x" in slope.names or not is_continuous(function, "x"):
            shifted = [substitute(function, {"x": _X + step}) for step in (-1, 1)]
            straight = self.probe.vanishes(name, shifted[0] + shifted[1] - function * 2)[0]
            if straight is False:
                yield False, f"{name} is not affine in x, as the inequality forces"
            else:
                yield None, f"{name} is not proved affine in x"
            return
        yield self.probe.above(f"the slope of {name}", slope, 0)
        yield self.probe.almost_periodic(name, function, "t")
