"""Encloses mu, the supremum over t of the top eigenvalue of the Cohen-Grossberg paper's matrix.

The matrix is the symmetric part of |c_ij| L_j ah_j - diag(B_i al_i), where B_i(t) is the least slope of
b_i. Its top eigenvalue rises with each entry and is convex. So where the entries are affine in the sine
and cosine of one argument, it is greatest at a corner of a polygon around the unit circle.
"""

import itertools
import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from fracverify.checker.entries import enclose_matrix
from fracverify.checker.rule import demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats, Rationals, rationals, to_floats
from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.calculus import derivative
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.ranges import value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Call, Expr, Name, rewrite
from fracverify.models.dynamics import Dynamics
from fracverify.studies.papers.probe import Probe, least_sizes

_Corners = list[dict[str, Interval]]
_MOST_SIDES = 96
_CORNER_WORK = 4000
_SAMPLE_WORK = 200_000


class TopEigenvalue:
    def __init__(self, network: Dynamics, probe: Probe) -> None:
        self.probe, self.size, self.weights = probe, network.size, network.terms[0].weights
        demand(all(is_continuous(entry, "x") for entry in set(network.behaviour)), "a behaviour may jump")
        bounds = [probe.values(entry) for entry in network.amplification]
        demand(all(span.lo > 0 for span in bounds), "the matrix needs a positive lower bound on each a_i")
        self.behaviour, self.least = network.behaviour, rationals(span.lower for span in bounds)
        slopes = {entry: derivative(entry, "x") for entry in set(network.behaviour)}
        self.slopes = [slopes[entry] for entry in network.behaviour]
        pairs = zip(network.terms[0].activation, bounds, strict=True)
        self.scales = rationals(probe.slopes(function).magnitude * span.upper for function, span in pairs)
        self.names = self.weights.names.union(*(slope.names for slope in slopes.values()))

    def enclosure(self, *, finely: bool) -> Interval:
        samples = max(1, (_SAMPLE_WORK if finely else 256) // self.size**3) if self.names else 1
        return Interval(round_down(self._reached(samples)), round_up(self._bound(finely)))

    def _reached(self, count: int) -> Fraction:
        """A Rayleigh quotient, at the worst of some sampled times."""
        samples = self.probe.samples(self.names, count, reach=count)
        sizes = abs(self.weights.evaluated(samples, count))
        slopes = np.stack([np.broadcast_to(evaluate(slope, samples), count) for slope in self.slopes], axis=1)
        floats = _doubled(sizes * to_floats(self.scales), slopes * to_floats(self.least))
        worst = int(np.linalg.eigvalsh(floats)[:, -1].argmax()) if count > 1 else 0
        point, vector = self.probe.point(samples, worst), _short(abs(np.linalg.eigh(floats[worst])[1][:, -1]))
        steepest = rationals(value_range(slope, point).upper for slope in self.slopes)
        pulled = (
            least_sizes(enclose_matrix(self.weights, point)) @ (self.scales * vector)
            - steepest * self.least * vector
        )
        return to_fraction(vector @ pulled / (vector @ vector))

    def _bound(self, finely: bool) -> Fraction:
        """The largest (M v)_i / v_i, for a positive v at each corner (Collatz and Wielandt)."""
        entries = {*self.weights.formulas.values(), *self.slopes}
        lifted = {entry: _lifted(entry) for entry in entries} if finely else {}
        circles = _polygons([formula for formula in lifted.values() if formula], _CORNER_WORK // self.size**2)
        shape = tuple(map(len, circles))
        sizes = np.broadcast_to(abs(self.weights.numbers), (*shape, self.size, self.size)).copy()
        slopes = np.empty((*shape, self.size), dtype=object)
        for (i, j), entry in self.weights.formulas.items():
            spans = self._at_corners(lifted.get(entry), circles) or [self.probe.values(entry)]
            sizes[..., i, j] = _spread([span.magnitude for span in spans], lifted.get(entry), circles)
        for i, entry in enumerate(self.slopes):
            spans = self._at_corners(lifted.get(entry), circles) or [self.probe.slopes(self.behaviour[i])]
            slopes[..., i] = _spread([span.lower for span in spans], lifted.get(entry), circles)
        doubled = _doubled(sizes * self.scales, slopes * self.least)
        floats = to_floats(doubled)
        shift = np.linalg.eigvalsh(floats)[..., -1:, None] + 1e-9 * (abs(floats).max() + 1e-100)
        vectors = _short(abs(np.linalg.solve(shift * np.eye(self.size) - floats, np.ones(self.size))))
        return to_fraction(((doubled @ vectors[..., None])[..., 0] / vectors).max() / 2)

    def _at_corners(self, formula: Expr | None, circles: list[_Corners]) -> list[Interval]:
        used = [corners for corners in circles if _uses(formula, corners)]
        if formula is None or not used:
            return []
        boxes = (
            {**self.probe.box, **{k: v for corner in choice for k, v in corner.items()}}
            for choice in itertools.product(*used)
        )
        return [value_range(formula, box) for box in boxes]


def _doubled(couplings: Any, decays: Any) -> Any:
    """Twice the matrix, for a stack of them."""
    doubled, diagonal = couplings + np.swapaxes(couplings, -1, -2), np.arange(couplings.shape[-1])
    doubled[..., diagonal, diagonal] -= 2 * decays
    return doubled


def _short(vectors: Floats) -> Rationals:
    """Positive whole numbers in nearly the same proportions."""
    whole = np.fmax(np.rint(vectors / vectors.max(axis=-1, keepdims=True) * 2.0**44), 1).astype(np.int64)
    return np.asarray(whole.astype(object) * fmpq(1))


def _lifted(entry: Expr) -> Expr | None:
    """With a name for each sine and cosine of t, if the entry is then affine in each pair of them."""

    def name(node: Call) -> Expr:
        waves = node.function in ("sin", "cos") and node.names == {"t"}
        return Name(f"{node.function} {node.args[0]}") if waves else node

    formula = rewrite(entry, name)
    if not formula.names.isdisjoint(("t", "x")) or not all(
        is_continuous(formula, name) for name in formula.names
    ):
        return None
    waves = [name for name in formula.names if name[:4] in ("sin ", "cos ")]
    affine = all(
        derivative(formula, wave).names.isdisjoint((f"sin{wave[3:]}", f"cos{wave[3:]}")) for wave in waves
    )
    return formula if affine else None


def _polygons(formulas: list[Expr], most: int) -> list[_Corners]:
    """For each argument, points whose hull holds every value of its sine and cosine."""
    groups: dict[str, list[str]] = {}
    for name in sorted(
        {name for formula in formulas for name in formula.names if name[:4] in ("sin ", "cos ")}
    ):
        groups.setdefault(name[4:], []).append(name)
    pairs = sum(len(names) == 2 for names in groups.values())
    sides = min(_MOST_SIDES, int((most / 2 ** (len(groups) - pairs)) ** (1 / max(pairs, 1))))
    if sides < (8 if pairs else 1):
        return []
    radius = 1 / math.cos(math.pi / max(sides, 8)) + 1e-6
    angles = [2 * math.pi * index / sides for index in range(sides)]
    polygon = [[Fraction(f"{radius * wave(angle):.7f}") for wave in (math.cos, math.sin)] for angle in angles]
    ends = [[Fraction(-1)], [Fraction(1)]]
    return [
        [
            dict(zip(names, map(Interval.point, corner), strict=True))
            for corner in (polygon if len(names) == 2 else ends)
        ]
        for names in groups.values()
    ]


def _uses(formula: Expr | None, corners: _Corners) -> bool:
    return formula is not None and not formula.names.isdisjoint(corners[0])


def _spread(values: list[Fraction], formula: Expr | None, circles: list[_Corners]) -> Rationals:
    """Shaped to broadcast over the circles that the formula does not use."""
    shape = [len(corners) if _uses(formula, corners) else 1 for corners in circles]
    return rationals(values).reshape(shape)
