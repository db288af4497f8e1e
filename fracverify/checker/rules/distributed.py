"""A distributed delay, read as a lag whose weight is the kernel's mass.

The integral of K(s) g(t - s) is the mass of K times a mean of values of g, or of -g where K is negative. A
norm is convex, so what it proves for every lag within the kernel's range holds for that mean. On an
infinite range the history must be bounded, and the envelope is a power law. The proof is in
docs/rules/power-laws.md.
"""

import dataclasses
from fractions import Fraction

from fracverify.checker import features
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules import network
from fracverify.checker.sentences import history_text
from fracverify.checker.spectra.masses import masses
from fracverify.exact.intervals import Interval, at_least
from fracverify.exact.numbers import round_up
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tree import Expr, Name, call
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.models.terms import Kernel, Lag

INNER_RULES = ("network", "controlled", "settling", "finite-time")
_S, _T = Name("s"), Name("t")
_Box = dict[str, Interval]


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    inner = evidence.part("lagged")
    inner.text("rule", INNER_RULES)
    outcome = judge(lagged(model), claim, inner.data)
    demand(outcome.verdict == "proved", outcome.statement)
    ledger.adopt(outcome)
    text = outcome.statement + history_text(model.form)
    return Finding("proved", text, outcome.envelope, outcome.figures)


def lagged(model: Model[Dynamics]) -> Model[Dynamics]:
    """With a range for each mass and each lag. The inner rules read a range afresh at each moment."""

    def built() -> Model[Dynamics]:
        form, ranges, reads = model.form, _Box(), dict[Kernel, tuple[Expr, Lag]]()
        named = {past.name for past in form.distributed}
        demand(
            all(named.isdisjoint(entry.names) for entry in form.remainder), "an integral enters nonlinearly"
        )
        for kernel, sizes in kernel_sizes(model).items():
            mass, lag = Name(f"mass {len(reads) + 1}"), Name(f"reach {len(reads) + 1}")
            ranges[mass.name], ranges[lag.name], growth = sizes
            # A mass that varies with t must be seen to, as it moves any equilibrium.
            reads[kernel] = (
                mass + _T * 0 if "t" in kernel.names() else mass,
                Lag(lag + growth if growth else lag),
            )
        demand(bool(reads), "the model has no distributed delay")
        terms = tuple(
            dataclasses.replace(term, weights=term.weights * reads[term.read][0], read=reads[term.read][1])
            if isinstance(term.read, Kernel)
            else term
            for term in form.terms
        )
        return model.with_form(dataclasses.replace(form, terms=terms, distributed=(), typed=None), ranges)

    return model.derived(lagged, built)


def kernel_sizes(model: Model[Dynamics]) -> dict[Kernel, tuple[Interval, Interval, Expr | None]]:
    kernels = dict.fromkeys(term.read for term in model.form.terms if isinstance(term.read, Kernel))
    return {kernel: _sizes(kernel, {**model.ranges, "t": at_least(0)}) for kernel in kernels}


def _sizes(kernel: Kernel, box: _Box) -> tuple[Interval, Interval, Expr | None]:
    """The range of the mass, and the lag as a range plus a part that grows."""
    demand("t" not in kernel.density.names, "the kernel itself varies in time")
    first = value_range(kernel.start, box)
    last = None if kernel.end is None else value_range(kernel.end, box)
    is_ordered = kernel.end is None or value_range(kernel.end - kernel.start, box).lo >= 0
    demand(
        first.lo >= 0 and is_ordered,
        "the limits of a distributed delay are not proved to rise from 0 or above",
    )
    start, end = first.lower, last.upper if last and last.is_finite else None
    signed, mass = masses(kernel.density, start, end, box)
    if not (first.is_point and (last is None or last.is_point)):
        signed = signed.hull(Interval.point(0))
    if end is not None:
        return signed, Interval(Fraction(0), end), None
    try:
        mean = round_up(masses(kernel.density * _S, start, None, box)[1] / mass) if mass else Fraction(0)
    except (Rejected, Undefined):
        return signed, Interval.point(0), _T - call("log", _T + 1)
    # Against a power law such a kernel costs no more than its mean lag does. The share of t forces one.
    return signed, Interval(Fraction(0), mean), _T / 16


RULE = Rule(
    Basis("distributed delay", 1, "a written proof in docs/rules/power-laws.md"),
    Dynamics,
    frozenset({"bounded", "stable", "contracting", "synchronizes", "quasi-synchronizes", "settles"})
    | {"finite-time-stable"},
    network.RULE.covers - {"time=discrete"} | features.KERNELS,
    apply,
)
