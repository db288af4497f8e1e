"""Theorems 1 and 2 of the discrete impulsive paper, with its hypotheses H1 and H2."""

import functools
from collections.abc import Iterator, Mapping

from fracverify.checker.entries import enclose_matrix
from fracverify.exact.balls import to_fraction
from fracverify.exact.deferred import scaled
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, Rationals, rationals
from fracverify.exact.scaled import Scaled, fractions, greatest
from fracverify.expressions.conditions import conjunction, negation, truth
from fracverify.expressions.parser import parse_condition
from fracverify.expressions.tree import Expr, Name, is_zero, number, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import DECLINED
from fracverify.studies.papers.criterion import Check, Criterion, Hypothesis, hypothesis, stated_in
from fracverify.studies.papers.formulas import value_of
from fracverify.studies.papers.probe import Probe, distinct, least_sizes, shape_checks

PAPER = "Impulsive Control Discrete Fractional Neural Networks in Product Form Design"
_FIGURES = ("L1", "L2", "L", "L_hat")
_CONDITIONS = {"(9)": "L1 > L2 > 0", "(10)": "0 < L < 1", "(18)": "0 < L_hat < 1"}
_FORMULAS = "[2*min(a); max(R + F.*C); min(a - F.*C)]"
"""L1, L2 and L_hat, with the decays a and the Lipschitz constants F. L is L1 - L2.

R is abs(weights) F, and C holds the column sums of abs(weights).
"""
_EXACT_UP_TO = 200


def criteria(model: Model[Dynamics]) -> tuple[Criterion, ...]:
    network, probe = model.form, Probe(model)
    shared, figures = _shared(network, probe), _figures(network, probe)
    unbiased = all(map(is_zero, network.input))
    first = (
        _condition("(9)", figures),
        _condition("(10)", figures),
        Hypothesis("(11)", True, "there is no bias")
        if unbiased
        else Hypothesis("(11)", None, "it assumes a bound on the unknown trajectory, so it is not counted"),
    )
    second = (
        _condition("(18)", figures),
        Hypothesis("(19)", True, "every constant bias has a bound"),
    )
    rate = {"L_hat": figures.pop("L_hat")} if figures else {}
    return (
        Criterion(PAPER, "Theorem 1", shared + first, figures, frozenset({"(11)"})),
        Criterion(PAPER, "Theorem 2", shared + second, rate),
    )


def is_met(model: Model[Dynamics]) -> bool | None:
    figures = _figures(model.form, probe := Probe(model))
    ninth, tenth, last = (truth(_parsed(each), figures) if figures else None for each in _CONDITIONS.values())
    either = negation(conjunction(negation(conjunction(ninth, tenth)), negation(last)))
    return either is not False and conjunction(either, *(each.holds for each in _shared(model.form, probe)))


def _shared(network: Dynamics, probe: Probe) -> tuple[Hypothesis, ...]:
    return (
        hypothesis("Model (5)", "the model has the paper's form", lambda: _form(network, probe)),
        hypothesis("H1", "each f_j is Lipschitz, with f_j(0) = 0", lambda: _activations(network, probe)),
        hypothesis("H2", "each gain 1 - rho is in [-1, 1)", lambda: _gains(network, probe)),
    )


def _form(network: Dynamics, probe: Probe) -> Iterator[Check]:
    yield from shape_checks(network, probe)
    entries = (network.linear, network.terms[0].weights, *network.input)
    yield (
        not any("t" in entry.names for entry in entries),
        "the paper's decays, weights and biases are constant",
    )


def _activations(network: Dynamics, probe: Probe) -> Iterator[Check]:
    for name, function in distinct("f", network.terms[0].activation):
        yield probe.vanishes(f"{name}(0)", substitute(function, {"x": number(0)}))
        yield probe.slopes(function).is_finite or None, f"{name} is not proved Lipschitz"


def _gains(network: Dynamics, probe: Probe) -> Iterator[Check]:
    for name, gain in distinct("gain", network.impulses.gain.diagonal() if network.impulses else ()):
        yield probe.above(name, gain, -1, strictly=False)
        yield probe.below(name, gain, 1)


def _figures(network: Dynamics, probe: Probe) -> dict[str, Interval]:
    """A large network's sums are enclosed in doubles, unless that leaves a condition open."""
    term = network.terms[0]
    try:
        lipschitz = rationals(probe.slopes(function).magnitude for function in term.activation)
        decay = Bounds.of(-probe.values(entry) for entry in network.linear.diagonal())
        weights = enclose_matrix(term.weights, probe.box, probe.whole)
        if network.size > _EXACT_UP_TO and not term.weights.formulas:
            figures = _between(decay, lipschitz, *_rounded_sums(weights, lipschitz))
            if None not in (truth(_parsed(each), figures) for each in _CONDITIONS.values()):
                return figures
        ends = [weights.magnitude, *([] if weights.is_exact else [least_sizes(weights)])]
        return _between(decay, lipschitz, *[(sizes @ lipschitz, sizes.sum(axis=0)) for sizes in ends])
    except DECLINED:
        return {}


def _rounded_sums(weights: Bounds, lipschitz: Rationals) -> list[tuple[Rationals, Rationals]]:
    """R and C from above, and from below."""
    ends = scaled(weights)
    sizes = Scaled(greatest(ends.lo, -ends.hi), ends.magnitude)
    rows, columns = (sizes * Scaled.around(lipschitz, lipschitz)).row_sums(), sizes.T.row_sums()
    return [(fractions(rows.hi), fractions(columns.hi)), (fractions(rows.lo), fractions(columns.lo))]


def _between(decay: Bounds, lipschitz: Rationals, *sums: tuple[Rationals, Rationals]) -> dict[str, Interval]:
    """Each figure is monotone in the decays and in R and C, whose greatest values come first."""

    def at(decays: Rationals, rows: Rationals, columns: Rationals) -> list[Interval]:
        first, second, rate = value_of(_FORMULAS, a=decays, R=rows, C=columns, F=lipschitz).flat
        return [Interval.point(to_fraction(value)) for value in (first, second, first - second, rate)]

    figures = at(decay.lo, *sums[0])
    if len(sums) > 1 or not decay.is_exact:
        figures = list(map(Interval.hull, figures, at(decay.hi, *sums[-1])))
    return dict(zip(_FIGURES, figures, strict=True))


def _condition(label: str, figures: Mapping[str, Interval]) -> Hypothesis:
    if not figures:
        return Hypothesis(label, None, "the figures have no finite bound that could be proved")
    condition = _parsed(formula := _CONDITIONS[label])
    values = stated_in(condition, figures)
    return Hypothesis(label, truth(condition, figures), f"it needs {formula}, and {values}", formula)


@functools.cache
def _parsed(formula: str) -> Expr:
    return parse_condition(formula, {name: Name(name) for name in _FIGURES})
