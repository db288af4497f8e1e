"""The weighted sum norm, V = sum p_i |e_i|, and the weighted max norm, V = max |e_i|/p_i."""

import dataclasses
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.field import Coupling, Field
from fracverify.checker.network.witness import Error, Witness
from fracverify.checker.rule import Ledger, demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import Bounds, Rationals, dot, is_diagonal, rationals, zeros
from fracverify.exact.numbers import sqrt_up


def sum_norm(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    demand(not field.network.amplification, "only the max norm covers an amplification that varies")
    p = evidence.positive("p", field.size)

    def induced(matrix: Rationals) -> Fraction:
        return _largest(p @ matrix / p)

    inequality = Inequality(
        c=-max(induced(_majorant(jacobian)) for jacobian in _jacobians(field)),
        b=sum((induced(_gains(coupling)) for coupling in field.delayed), Fraction(0)),
        sigma=dot(p, field.offset.magnitude) if error is Error.STATE else Fraction(0),
        mu=induced(field.jump.magnitude) if field.timing.schedule else Fraction(0),
    )
    return Witness(inequality, field.timing, least=-_largest(-p), most=_length(p))


def max_norm(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    p = evidence.positive("p", field.size)
    rows, amplification = _rows(field, p), field.amplification
    margins = rows.own - rows.others - rows.delayed
    rates = (amplification * Bounds(margins, margins)).lo
    b = _largest(amplification.hi * rows.delayed)
    mu = _largest(field.jump.magnitude @ p / p) if field.timing.schedule else Fraction(0)
    # The box V <= R is invariant if it is for each neuron, and if no jump leaves it.
    has_box = min(margins) > 0 and mu <= 1 and not field.timing.keeps
    sigma, floor, reach = Fraction(0), Fraction(0), None
    if error is Error.STATE and has_box:
        ledger.constants["R"] = floor = _largest(_drive(field, p) / margins)
    elif error is Error.STATE:
        sigma = _largest(amplification.hi * _drive(field, p))
    elif error is Error.PAIR and _amplification_varies(field):
        demand(
            has_box, "an amplification that varies with the state needs an invariant box, and none was found"
        )
        reach = _largest(_drive(field, p) / margins)
        if evidence.flag("wide"):
            # Every larger box is invariant too. This one costs half of the rate that the least would leave.
            loss = _amplification_loss(field, p, rows, reach)
            slopes = _amplification_loss(field, p, rows, reach + 1) - loss
            room = [left / slope for left, slope in zip(rates - loss, slopes, strict=True) if slope]
            reach += max(to_fraction(min(room)) / 2, Fraction(0)) if room else 1
        ledger.constants["R"] = reach
        rates = rates - _amplification_loss(field, p, rows, reach)
    inequality = Inequality(b - _largest(-rates), b, sigma, mu)
    return Witness(inequality, field.timing, 1 / _length(p), _largest(1 / p), floor, reach)


def keep_norm(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    """The max norm under `keep`, for gains in [0, 1]: such jumps at most double each neuron's response."""
    p, gain, amplification = evidence.positive("p", field.size), field.gain, field.amplification
    demand(field.timing.keeps, 'the rule is for memory = "keep"')
    within = is_diagonal(gain.magnitude) and min(gain.lo.diagonal()) >= 0 and max(gain.hi.diagonal()) <= 1
    demand(within, 'with memory = "keep" and no last impulse, a rule is known only for gains from 0 to 1')
    demand(
        error is not Error.PAIR or not _amplification_varies(field),
        'with memory = "keep", no rule compares two solutions under an amplification that varies',
    )
    rows = _rows(field, p)
    margins = amplification.lo * rows.own - 2 * amplification.hi * (rows.others + rows.delayed)
    least_margin = -_largest(-margins)
    meaning = (
        "each neuron's decay exceeds twice what it receives, as jumps that keep the memory may double that"
    )
    ledger.require(meaning, "n_min > 0", least_margin, ">", 0)
    b = _largest(2 * amplification.hi * rows.delayed)
    floor = (
        _largest(2 * amplification.hi * _drive(field, p) / margins) if error is Error.STATE else Fraction(0)
    )
    without_jumps = dataclasses.replace(field.timing, schedule=None, keeps=False)
    return Witness(Inequality(least_margin + b, b), without_jumps, 1 / _length(p), _largest(1 / p), floor)


@dataclass(frozen=True)
class _Rows:
    """For each neuron, per unit of V: its own decay, and the most that others and delays add."""

    own: Rationals
    others: Rationals
    delayed: Rationals


def _rows(field: Field, p: Rationals) -> _Rows:
    worst = np.maximum(*map(_majorant, _jacobians(field)))
    delayed = sum((_gains(coupling) @ p for coupling in field.delayed), zeros(field.size))
    return _Rows(-worst.diagonal(), worst @ p / p - worst.diagonal(), delayed / p)


def _jacobians(field: Field) -> list[Bounds]:
    """J with all slopes at their lowest, and at their highest. Each column is convex in its own slope."""
    slopes = field.main.slopes
    return [field.base + field.main.weights * Bounds(end, end) for end in (slopes.lo, slopes.hi)]


def _majorant(jacobian: Bounds) -> Rationals:
    """Absolute values off the diagonal, and signed upper bounds on it."""
    majorant = jacobian.magnitude
    np.fill_diagonal(majorant, jacobian.hi.diagonal())
    return majorant


def _gains(coupling: Coupling) -> Rationals:
    return np.asarray(coupling.weights.magnitude * coupling.slopes.magnitude)


def _drive(field: Field, p: Rationals) -> Rationals:
    return np.asarray(field.offset.magnitude / p)


def _amplification_varies(field: Field) -> bool:
    return any("x" in entry.names for entry in field.network.amplification)


def _amplification_loss(field: Field, p: Rationals, rows: _Rows, radius: Fraction) -> Rationals:
    """The Lipschitz constant of each amplification, times the largest bracket inside the box."""
    demand(not field.is_steep, "a neuron's own decay has no upper bound")
    steepest = np.maximum(*(jacobian.magnitude for jacobian in _jacobians(field)))
    brackets = field.offset.magnitude + (steepest @ p + rows.delayed * p) * rationals([radius])
    return np.asarray(Bounds.of(map(field.slopes, field.network.amplification)).magnitude * brackets)


def _largest(values: Rationals) -> Fraction:
    return to_fraction(max(values))


def _length(p: Rationals) -> Fraction:
    return sqrt_up(dot(p, p))
