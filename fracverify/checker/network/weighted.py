"""The weighted sum norm, V = sum p_i |e_i|, and the weighted max norm, V = max |e_i|/p_i.

The constants are exact, unless the evidence says `rounded`: then sums off the diagonal of a large matrix are
rounded up, which is far quicker. The evidence chooses because a certificate depends on the constants' values.
"""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from weakref import WeakKeyDictionary

import numpy as np

from fracverify import limits
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.claims import adds
from fracverify.checker.network.field import Field
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Ledger, demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.deferred import Deferred
from fracverify.exact.matrices import Bounds, Floats, Rationals, dot, rationals, zeros
from fracverify.exact.numbers import sqrt_up
from fracverify.exact.scaled import Scaled, fractions, greatest, upper_product
from fracverify.exact.shared import distinct, map_shared
from fracverify.models.claims import Error

Norm = Callable[[Field, Error, Evidence, Ledger], Witness]


def _once_if_rounded(norm: Norm) -> Norm:
    """A search has one witness tested several times over, and each time is a pass over all neurons."""
    known: WeakKeyDictionary[Field, dict[object, tuple[Witness, Ledger]]] = WeakKeyDictionary()

    @functools.wraps(norm)
    def tested(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
        p = evidence.data.get("p")
        if not (evidence.flag("rounded") and isinstance(p, list) and set(map(type, p)) in ({float}, {str})):
            return norm(field, error, evidence, ledger)
        key, results = (error, evidence.flag("wide"), tuple(p)), known.setdefault(field, {})
        if key not in results:
            results[key] = norm(field, error, evidence, own := Ledger()), own
        witness, own = results[key]
        ledger.conditions += own.conditions
        ledger.constants |= own.constants
        return witness

    return tested


@_once_if_rounded
def sum_norm(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    demand(not field.form.amplification, "only the max norm covers an amplification that varies")
    p = evidence.positive("p", field.size)
    sums = _Sums(p, evidence.flag("rounded"), by_columns=True)
    inequality = Inequality(
        c=-max(_largest(sums.signed(jacobian)) for jacobian in field.jacobians),
        b=sum((_largest(sums.absolute(coupling.product)) for coupling in field.delayed), Fraction(0)),
        sigma=dot(p, _offset(field, sums)) if error is Error.STATE else Fraction(0),
        mu=sums.jump_gain(field.jump) if field.timing.schedule else Fraction(0),
    )
    return Witness(inequality, field.timing, least=_least(p), most=_length(p))


@_once_if_rounded
def max_norm(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    p = evidence.positive("p", field.size)
    sums = _Sums(p, evidence.flag("rounded"))
    rows, amplification = _rows(field, sums), field.amplification
    margins = rows.own - rows.others - rows.delayed if field.delayed else rows.own - rows.others
    rates = (amplification * Bounds(margins, margins)).lo if field.form.amplification else margins
    b = _largest(amplification.hi * rows.delayed) if field.delayed else Fraction(0)
    mu = sums.jump_gain(field.jump) if field.timing.schedule else Fraction(0)
    # The box V <= R is invariant if it is for each neuron, and if no jump leaves it.
    has_box = min(margins) > 0 and mu <= 1 and not field.timing.keeps
    sigma, floor, reach = Fraction(0), Fraction(0), None
    if error is Error.STATE and has_box:
        ledger.constants["R"] = floor = _largest(_drive(field, sums) / margins)
    elif error is Error.STATE:
        sigma = _largest(amplification.hi * _drive(field, sums))
    elif error is Error.PAIR and _amplification_varies(field):
        demand(
            has_box, "an amplification that varies with the state needs an invariant box, and none was found"
        )
        reach = max(_largest(_drive(field, sums) / margins), _box_of_the_jumps(field, p, mu, ledger))
        if evidence.flag("wide"):
            # Every larger box is invariant too. This one costs half of the rate that the least would leave.
            loss = _amplification_loss(field, sums, rows, reach)
            slopes = _amplification_loss(field, sums, rows, reach + 1) - loss
            room = [left / slope for left, slope in zip(rates - loss, slopes, strict=True) if slope]
            reach += max(to_fraction(min(room)) / 2, Fraction(0)) if room else 1
        ledger.constants["R"] = reach
        rates = rates - _amplification_loss(field, sums, rows, reach)
    inequality = Inequality(b + _least(rates), b, sigma, mu)
    return Witness(inequality, field.timing, 1 / _length(p), 1 / _least(p), floor, reach)


@_once_if_rounded
def keep_norm(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    """The max norm under `keep`, for gains in [0, 1]: such jumps at most double each neuron's response."""
    p, gain, amplification = evidence.positive("p", field.size), field.gain, field.amplification
    demand(field.timing.keeps, 'the rule is for memory = "keep"')
    sums, own = _Sums(p, evidence.flag("rounded")), gain.diagonal()
    within = not sums.off_diagonal(gain).any() and min(own.lo) >= 0 and max(own.hi) <= 1
    demand(within, 'with memory = "keep" and no last impulse, a rule is known only for gains from 0 to 1')
    demand(
        error is not Error.PAIR or not _amplification_varies(field),
        'with memory = "keep", no rule compares two solutions under an amplification that varies',
    )
    rows = _rows(field, sums)
    margins = amplification.lo * rows.own - 2 * amplification.hi * (rows.others + rows.delayed)
    least_margin = _least(margins)
    meaning = (
        "each neuron's decay exceeds twice what it receives, as jumps that keep the memory may double that"
    )
    ledger.require(meaning, "n_min > 0", least_margin, ">", 0)
    b = _largest(2 * amplification.hi * rows.delayed)
    floor = (
        _largest(2 * amplification.hi * _drive(field, sums) / margins)
        if error is Error.STATE
        else Fraction(0)
    )
    without_jumps = dataclasses.replace(field.timing, schedule=None, keeps=False)
    return Witness(Inequality(least_margin + b, b), without_jumps, 1 / _length(p), 1 / _least(p), floor)


@dataclass(frozen=True)
class _Rows:
    """For each neuron, per unit of V: its own decay, and the most that others and delays add."""

    own: Rationals
    others: Rationals
    delayed: Rationals


@dataclass(frozen=True)
class _Sums:
    """Bounds on the sum of |M_ij| p_j/p_i along each row i, with the worst given M for each entry."""

    p: Rationals
    rounded: bool
    by_columns: bool = False

    def off_diagonal(self, *matrices: Bounds) -> Rationals:
        large = [matrix for matrix in matrices if self.rounded and isinstance(matrix, Deferred)]
        if len(large) == len(matrices):
            sizes = functools.reduce(greatest, (matrix.off_diagonal_sizes for matrix in large))
            sums = upper_product(sizes.T if self.by_columns else sizes, self._rounded_p)
            return np.asarray(fractions(sums) / self.p)
        sizes = functools.reduce(np.maximum, (matrix.magnitude for matrix in matrices)).copy()
        np.fill_diagonal(sizes, 0)
        return np.asarray((sizes.T if self.by_columns else sizes) @ self.p / self.p)

    def absolute(self, *matrices: Bounds) -> Rationals:
        own = functools.reduce(np.maximum, (matrix.diagonal().magnitude for matrix in matrices))
        return np.asarray(own + self.off_diagonal(*matrices))

    def signed(self, matrix: Bounds) -> Rationals:
        """With the entry on the diagonal itself in place of its absolute value."""
        return np.asarray(matrix.diagonal().hi + self.off_diagonal(matrix))

    def jump_gain(self, jump: Bounds) -> Fraction:
        """Jumps that permute or average the neurons have the gain 1, which rounding must not spoil."""
        gain = _largest(self.absolute(jump))
        if self.rounded and 0 < gain - 1 < Fraction(1, 10**7) and len(self.p) <= limits.NEURONS:
            return dataclasses.replace(self, rounded=False).jump_gain(jump)
        return gain

    @functools.cached_property
    def _rounded_p(self) -> Floats:
        return np.asarray(Scaled.around(self.p, self.p).hi)


def rows_of(field: Field, p: Rationals) -> _Rows:
    return _rows(field, _Sums(p, rounded=False))


def _rows(field: Field, sums: _Sums) -> _Rows:
    own = -np.maximum(*(jacobian.diagonal().hi for jacobian in field.jacobians))
    delayed = sum((sums.absolute(coupling.product) for coupling in field.delayed), zeros(field.size))
    return _Rows(own, sums.off_diagonal(*field.jacobians), delayed)


def _offset(field: Field, sums: _Sums) -> Rationals:
    return (field.rounded_offset if sums.rounded else field.offset).magnitude


def _drive(field: Field, sums: _Sums) -> Rationals:
    return np.asarray(_offset(field, sums) / sums.p)


def _amplification_varies(field: Field) -> bool:
    return any("x" in entry.names for entry in distinct(field.form.amplification))


def _box_of_the_jumps(field: Field, p: Rationals, mu: Fraction, ledger: Ledger) -> Fraction:
    """The least R for which a jump that adds stays in the box V <= R."""
    if field.form.impulses is None or not adds(field):
        return Fraction(0)
    ledger.require("jumps that add keep a box invariant", "mu < 1", mu, "<", 1)
    return _largest(Bounds.of(map(field.values, field.form.impulses.add)).magnitude / p) / (1 - mu)


def _amplification_loss(field: Field, sums: _Sums, rows: _Rows, radius: Fraction) -> Rationals:
    """The Lipschitz constant of each amplification, times the largest bracket inside the box."""
    demand(not field.is_steep, "a neuron's own decay has no upper bound")
    steepest = sums.absolute(*field.jacobians) + rows.delayed
    brackets = _offset(field, sums) + steepest * sums.p * rationals([radius])
    return np.asarray(Bounds.of(map_shared(field.slopes, field.form.amplification)).magnitude * brackets)


def _largest(values: Rationals) -> Fraction:
    return to_fraction(max(values))


def _least(values: Rationals) -> Fraction:
    return to_fraction(min(distinct(values.tolist())))


def _length(p: Rationals) -> Fraction:
    return sqrt_up(dot(p, p))
