"""Proposes the quadratic norm: poses the problem in floats, and rounds what the descent finds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fracverify.checker.enclosures import Coupling
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.field import Field
from fracverify.checker.network.quadratic import corners, gram, has_plain_jump
from fracverify.checker.network.vertices import vertices
from fracverify.exact.matrices import Bounds, Floats, Rationals, rationals, to_floats
from fracverify.exact.numbers import exact
from fracverify.search.usefulness import WORTH_A_SLOWER_RATE
from fracverify.search.witnesses import descent
from fracverify.search.witnesses.descent import Found, balance, descend
from fracverify.search.witnesses.necessary import is_hopeless
from fracverify.search.witnesses.objective import Corner, Iterate, NormProblem, evaluate
from fracverify.search.witnesses.perron import Proposal, rounded

_ALWAYS_FULL_UP_TO = 16
_FULL_UP_TO = 300
_VERTEX_WORK = 2e6
_LEAST_SLOPE = 1e-6


def quadratic_norms(field: Field, *, thorough: bool) -> Iterator[Proposal]:
    """A diagonal P first, where it has an advantage: it is quicker at size, and it suits diagonal gains."""
    size, needs_decay = field.size, not thorough and field.timing.schedule is None
    # Where no jump expands, any positive margin gives a proof.
    gentle = not thorough and not field.timing.keeps and np.abs(_outermost(field.jump)).sum(axis=1).max() <= 1
    enough = 0.0 if gentle else np.inf
    found_vertices = None if field.base.is_exact and field.main.weights.is_exact else vertices(field)
    by_vertices = found_vertices is not None and len(found_vertices) * size**3 <= _VERTEX_WORK

    def proposals(problem: NormProblem, found: Found, *, full: bool) -> Iterator[Proposal]:
        may_serve = found.margin > 0 or field.timing.schedule is not None
        if thorough and may_serve and found.curve.gain > WORTH_A_SLOWER_RATE:
            yield _proposal(field, problem, balance(problem, found, full=full), by_vertices, full=full)
        yield _proposal(field, problem, found, by_vertices, full=full)

    level, only_diagonal = None, field.needs_diagonal or field.is_steep
    if size > _ALWAYS_FULL_UP_TO or only_diagonal or not has_plain_jump(field, p_is_diagonal=False):
        problem = _problem(field, by_vertices, full=False, stabilising=False)
        # With no decay of its own, as in a chain, a state needs a full P.
        lacks_decay = problem.corners[0].flow.diagonal().max() >= 0 and field.timing.schedule is None
        if only_diagonal or size > _FULL_UP_TO or not lacks_decay:
            level = descend(problem, full=False, enough=enough)
            yield from proposals(problem, level, full=False)
    if only_diagonal:
        return
    if (
        level is None
        or size <= _ALWAYS_FULL_UP_TO
        or (size <= _FULL_UP_TO and level.margin < level.scale / 100)
    ):
        stabilising = level is not None and level.margin < -level.scale / 4
        problem = _problem(field, by_vertices, full=True, stabilising=stabilising)
        if needs_decay and is_hopeless(problem):
            return
        found = descend(problem, full=True, start=level.point if level else None, enough=enough)
        if not needs_decay or found.margin > 0:
            yield from proposals(problem, found, full=True)


def euclidean_norm(field: Field) -> Proposal:
    problem = _problem(field, by_vertices=False, full=False, stabilising=False)
    return _proposal(field, problem, descent.level(problem), by_vertices=False, full=False)


def _problem(field: Field, by_vertices: bool, *, full: bool, stabilising: bool) -> NormProblem:
    middle, radius = _centred(field.main.slopes)
    posed = []
    for base, weights in corners(field, by_vertices):
        (flow, flow_radius), (weights_middle, weights_radius) = _centred(base), _centred(weights)
        spread = flow_radius + weights_radius * (np.abs(middle) + radius)
        exact_entries = base.is_exact and weights.is_exact
        posed.append(
            Corner(flow + weights_middle * middle, weights_middle * radius, None if exact_entries else spread)
        )
    delays: list[tuple[Floats, bool]] = [
        (
            _outermost(term.weights) * (_largest_slopes(term) if _bends(term) else term.slopes.floats[0]),
            _bends(term),
        )
        for term in field.delayed
    ]
    jump, target = None, 0.0
    if not has_plain_jump(field, p_is_diagonal=not full):
        jump = _outermost(field.jump)
        least = np.abs(np.linalg.eigvals(jump)).max()
        target = 1.02 * least if stabilising or least >= 1 else least + 0.7 * (1 - least)
    return NormProblem(posed, (radius > 0).astype(float), delays, jump, target)


def _proposal(field: Field, problem: NormProblem, found: Found, by_vertices: bool, *, full: bool) -> Proposal:
    """Round P as far as the margin allows, then read each constant off the rounded P."""
    if np.isnan(found.margin / found.scale):
        raise OverflowError
    p: Floats = found.point.root.T @ found.point.root
    extremes = np.linalg.eigvalsh(p)[[0, -1]] if full else np.sort(p.diagonal())[[0, -1]]
    shift = np.log(extremes[1])
    scaled = p / np.sqrt(np.outer(p.diagonal(), p.diagonal()))
    condition = 1 / max(np.linalg.eigvalsh(scaled)[0], 1e-16) if full else 1.0
    closeness = min(abs(found.margin) / found.scale, 1.0) + 1e-12
    digits = int(min(4.5 + np.log10(condition / closeness), 16))
    p = rounded((p + p.T) / 2 / extremes[1], digits)
    multipliers = rounded(
        np.exp(found.point.logs + np.array([1, 0.5, 0.5, *[-1] * len(problem.delays)])[:, None] * shift),
        digits,
    )
    root = np.linalg.cholesky(p).T if full else np.sqrt(p)
    value = evaluate(problem, Iterate(root, np.log(multipliers)), found.scale, found.scale)
    slack = 2e-5 * closeness + 1e-14 * condition * len(p) ** 1.5
    singular = np.linalg.svd(root, compute_uv=False) if full else root.diagonal()
    evidence: dict[str, Any] = {
        "norm": "quadratic",
        **({"P": p.tolist()} if full else {"P_diagonal": p.diagonal().tolist()}),
        "norm_between": [_padded(singular.min(), -1e-5), _padded(singular.max(), 1e-5)],
        "c": float(
            rounded(
                np.array(value.c - slack * found.scale - 1e-14 * abs(value.c)), 7 - int(np.log10(closeness))
            )
        ),
        "multipliers": multipliers[0].tolist(),
    }
    if by_vertices:
        evidence["vertices"] = True
    if any(corner.spread is not None for corner in problem.corners):
        evidence |= {
            "row_multipliers": multipliers[1].tolist(),
            "column_multipliers": multipliers[2].tolist(),
        }
    gains = _Gains(p, root, slack)
    evidence["delays"] = [
        gains.of_delay(term, row) for term, row in zip(field.delayed, multipliers[3:], strict=True)
    ]
    if problem.jump is not None:
        evidence["jump"] = gains.of_matrix(field.jump, "mu")
    margin = value.c - sum(part["b"][0] for part in evidence["delays"])
    return Proposal(evidence, margin, float(singular.max() / singular.min()))


class _Gains:
    """The induced norms b and mu of a rounded P, read from the checker's own bound on M' P M."""

    def __init__(self, p: Floats, root: Floats, slack: float) -> None:
        self.p, self.root, self.slack = p, root, slack

    def of_matrix(self, matrix: Bounds, key: str) -> dict[str, Any]:
        bound, evidence = self._gram(matrix)
        return evidence | {key: [self._relative(bound)]}

    def of_delay(self, term: Coupling, shape: Floats) -> dict[str, Any]:
        if not _bends(term):
            return self.of_matrix(term.weights * term.slopes, "b")
        bound, evidence = self._gram(term.weights)
        slopes = _largest_slopes(term)
        s = shape / slopes**2
        stretch = max(np.linalg.eigvalsh(bound / np.sqrt(np.outer(s, s)))[-1], 1e-30)
        s = np.array([_padded(entry, self.slack) for entry in s * stretch])
        return evidence | {"S": s.tolist(), "b": [self._relative(np.diag(s * slopes**2))]}

    def _gram(self, matrix: Bounds) -> tuple[Floats, dict[str, Any]]:
        evidence = {}
        if not matrix.is_exact:
            middle, radius = (
                np.linalg.norm(np.abs(self.root) @ np.abs(part), 2) for part in _centred(matrix)
            )
            evidence["share"] = [float(f"{np.clip(radius / (middle + 1e-300), 1e-9, 1e4):.3g}")]
        exact_p: Rationals = rationals(map(exact, self.p.ravel().tolist())).reshape(self.p.shape)
        return to_floats(gram(exact_p, matrix, Evidence(evidence))), evidence

    def _relative(self, bound: Floats) -> float:
        inverse = np.linalg.inv(self.root)
        return _padded(np.sqrt(max(np.linalg.eigvalsh(inverse.T @ bound @ inverse)[-1], 1e-30)), self.slack)


def _centred(bounds: Bounds) -> tuple[Floats, Floats]:
    lo, hi = bounds.floats
    return (lo + hi) / 2, (hi - lo) / 2


def _outermost(bounds: Bounds) -> Floats:
    """One matrix that stands for all within the bounds while the search runs."""
    lo, hi = bounds.floats
    return np.where(hi >= -lo, hi, lo)


def _bends(term: Coupling) -> bool:
    return not term.slopes.is_exact


def _largest_slopes(term: Coupling) -> Floats:
    return np.maximum(np.abs(_outermost(term.slopes)), _LEAST_SLOPE)


def _padded(value: float, share: float) -> float:
    """The value moved by a share of itself or more, and written with few digits."""
    return float(f"{value * (1 + 2 * share):.{min(17, 2 - int(np.floor(np.log10(abs(share)))))}g}")
