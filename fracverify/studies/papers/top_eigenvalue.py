"""Encloses mu, the supremum over t and the ranges of the top eigenvalue of the paper's matrix.

That eigenvalue rises with each V and falls with each B. A condition cannot read t, so an argument
with a sine and a cosine becomes an angle with a range, which is halved where the eigenvalue may be largest.
"""

import heapq
import itertools
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.conditions.matrices import Family, is_positive, largest_eigenvalue
from fracverify.checker.entries import enclose_matrix
from fracverify.checker.rule import demand
from fracverify.exact.balls import to_fmpq
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Rationals, plus_diagonal, rationals, to_floats
from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.calculus import derivative
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.ranges import Box, enclose, value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Call, Expr, Name, call, calls, rewrite
from fracverify.models.dynamics import Dynamics
from fracverify.studies.papers.formulas import value_of
from fracverify.studies.papers.probe import Probe, least_sizes

MATRIX = "(V*diag(L.*ah) + diag(L.*ah)*V')/2 - diag(B.*al)"
"""With V = abs(weights), the Lipschitz constants L, the slopes B of b, and the bounds al and ah of a."""
_TURN = Interval(Fraction(0), Fraction(13, 2))
_SAMPLE_WORK, _CUT_WORK = 200_000, 600
_TOLERANCE = 0.0025


class TopEigenvalue:
    def __init__(self, network: Dynamics, probe: Probe) -> None:
        self.probe, self.behaviour, self.weights = probe, network.behaviour, network.terms[0].weights
        demand(all(is_continuous(entry, "x") for entry in set(network.behaviour)), "a behaviour may jump")
        bounds = [probe.values(entry) for entry in network.amplification]
        demand(all(span.lo > 0 for span in bounds), "the matrix needs a positive lower bound on each a_i")
        self.constants = {
            "L": rationals(probe.slopes(function).magnitude for function in network.terms[0].activation),
            "al": rationals(span.lower for span in bounds),
            "ah": rationals(span.upper for span in bounds),
        }
        self.slopes = [derivative(entry, "x") for entry in network.behaviour]

    def enclosure(self, *, finely: bool) -> Interval:
        sizes = enclose_matrix(self.weights, self.probe.box, self.probe.whole).magnitude
        least = rationals(self.probe.slopes(entry).lower for entry in self.behaviour)
        span, names = (
            _top(self._matrix(sizes, least)),
            self.weights.names.union(*(x.names for x in self.slopes)),
        )
        if names:
            low = self._reached(names, max(1, (_SAMPLE_WORK if finely else 256) // len(least) ** 3))
            span = Interval(low, self._bound(sizes, least, low) if finely else span.upper)
        return Interval(round_down(span.lower), round_up(span.upper))

    def _matrix(self, sizes: Rationals, slopes: Rationals) -> Rationals:
        return value_of(MATRIX, V=sizes, B=slopes, **self.constants)

    def _reached(self, names: frozenset[str], count: int) -> Fraction:
        """At the sampled time that floats find worst."""
        samples, (gain, low, high) = (
            self.probe.samples(names, count, count),
            map(to_floats, self.constants.values()),
        )
        slopes = np.stack([np.broadcast_to(evaluate(slope, samples), count) for slope in self.slopes], axis=1)
        halves = (
            abs(self.weights.evaluated(samples, count)) * gain * high
            - np.eye(len(low)) * (slopes * low)[:, None]
        )
        point = self.probe.point(samples, int(np.linalg.eigvalsh(halves + halves.mT)[:, -1].argmax()))
        steepest = rationals(value_range(slope, point).upper for slope in self.slopes)
        return _top(self._matrix(least_sizes(enclose_matrix(self.weights, point)), steepest)).lower

    def _bound(self, sizes: Rationals, least: Rationals, reached: Fraction) -> Fraction:
        entries = dict[Any, Expr]([*self.weights.formulas.items(), *enumerate(self.slopes)])
        nodes = {node for entry in entries.values() for node in calls(entry) if node.names == {"t"}}
        paired = {
            node.args[0] for node in nodes if node.function == "sin" and call("cos", *node.args) in nodes
        }

        def lift(node: Call) -> Expr:
            is_wave = node.function in ("sin", "cos") and node.args[0] in paired
            return call(node.function, Name(f"#{node.args[0]}")) if is_wave else node

        lifted = {at: new for at, entry in entries.items() if (new := rewrite(entry, lift)) != entry}
        order = itertools.count()

        def cell(angles: Box) -> tuple[float, int, Box, Rationals]:
            most, fewest = sizes.copy(), least.copy()
            for at, entry in lifted.items():
                span = enclose(entry, {**self.probe.box, **angles})
                if span.is_finite and isinstance(at, int):
                    fewest[at] = max(fewest[at], to_fmpq(span.lower))
                elif span.is_finite:
                    most[at] = min(most[at], to_fmpq(span.magnitude))
            matrix = self._matrix(most, fewest)
            return -np.linalg.eigvalsh(to_floats(matrix))[-1], next(order), angles, matrix

        cells = [cell(dict.fromkeys(sorted(f"#{each}" for each in paired), _TURN))]
        for _ in range(_CUT_WORK // sizes.size if paired else 0):
            if -cells[0][0] > reached + _TOLERANCE:
                angles = heapq.heappop(cells)[2]
                name, span = max(angles.items(), key=lambda item: item[1].radius)
                for half in (Interval(span.lo, span.middle), Interval(span.middle, span.hi)):
                    heapq.heappush(cells, cell({**angles, name: half}))
        bound = _top(cells[0][3]).upper
        above = (m for *_, m in cells if not is_positive(plus_diagonal(-m, to_fmpq(bound)), strict=False))
        return max([bound, *(_top(matrix).upper for matrix in above)])


def _top(matrix: Rationals) -> Interval:
    return largest_eigenvalue(Family(matrix, [], 0 * matrix))
