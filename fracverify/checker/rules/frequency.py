"""Global claims from the size of each order and delay: the circle criterion with diagonal multipliers.

With its slopes centred, the error obeys D (e - neutral) = K * e + B * v, where links of bounded gain make v
from y = C e. Let M be the characteristic matrix of the linear part. If det M has no zero with Re s >= 0, and

    |Q C M(i w)^-1 B(i w) P| <= gamma < 1      for all real w,

then any two solutions converge to each other. The diagonal Q and P come from one positive scaling for each
link. Source: the small gain theorem of Zames and Sandberg. The proof is in docs/rules/frequency.md.
"""

import dataclasses
from fractions import Fraction

import numpy as np

from fracverify.checker import features
from fracverify.checker.evidence import Evidence
from fracverify.checker.loop.claims import concluded, loop_for
from fracverify.checker.loop.gain import ScaledGain, Transfer
from fracverify.checker.loop.links import Loop
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.spectra.characteristic import Characteristic, Delay
from fracverify.checker.spectra.roots import place_roots
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_SEVERAL = " Where an implicit step has several solutions, this holds for each."


def require_stable_centre(model: Model[Dynamics], loop: Loop) -> None:
    """At one value of the ranges. The bound on the gain keeps the roots off the axis at all the others."""

    def side() -> str:
        return place_roots(lambda _: _pinned(loop.linear), {}, shared=loop.parts.form.order is not None).side

    demand(
        model.derived((place_roots, loop), side) == "outside",
        "with each slope at the middle of its range, the linear system is not proved stable",
    )


def _pinned(linear: Characteristic) -> Characteristic:
    def pinned(delay: Delay) -> Delay:
        read, weights = delay.read, Bounds(delay.weights.middle, delay.weights.middle)
        return Delay(
            weights, Interval.point(member(read)) if isinstance(read, Interval) else read, delay.neutral
        )

    def member(lag: Interval) -> Fraction:
        return lag.middle if linear.time == "continuous" else Fraction(lag.upper // 1)

    orders = tuple(Interval.point(order.middle) for order in linear.orders)
    return dataclasses.replace(linear, orders=orders, delays=tuple(map(pinned, linear.delays)))


def scaled_gain(model: Model[Dynamics], loop: Loop, evidence: Evidence) -> ScaledGain:
    """Several claims often share one, so it is kept."""
    scalings = evidence.positive("scalings", len(loop.links))
    return model.derived((ScaledGain, loop, *scalings), lambda: ScaledGain(Transfer(loop), scalings))


@np.errstate(all="ignore")
def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    loop = loop_for(model, claim, saturated=evidence.flag("saturated"))
    try:
        require_stable_centre(model, loop)
        gain = scaled_gain(model, loop, evidence)
        ledger.constants["gamma"] = gamma = gain.bound
    except OverflowError:
        raise Rejected("the numbers are too large for the frequency rule") from None
    ledger.require("the loop's gain is below 1 at every frequency", "gamma < 1", gamma, "<", 1)
    finding = concluded(model, claim, loop, evidence, ledger, gain.distance)
    several = loop.parts.saturated and loop.linear.time == "discrete"
    return dataclasses.replace(finding, statement=finding.statement + _SEVERAL * several)


RULE = Rule(
    Basis("frequency", 1, "a written proof in docs/rules/frequency.md"),
    Dynamics,
    frozenset({"bounded", "stable", "contracting", "synchronizes"}),
    features.CLOCK
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | features.KERNELS
    | features.NEUTRAL
    | features.CLASSES
    | {"error", "auxiliary", "region"},
    apply,
)
