"""Proposes the weights p of the sum and max norms, which are Perron vectors of a comparison matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fracverify.checker.network.field import Field
from fracverify.exact.matrices import Floats
from fracverify.search.usefulness import WORTH_A_SLOWER_RATE, Curve, ranked

_EXACT_EIGENVALUES_UP_TO = 150
_SHARES_OF_THE_RATE = (0.8, 0.6, 0.45, 0.3, 0.2, 0.12, 0.07, 0.04, 0.02, 0.01)
_MOST_SOLVES = 8


@dataclass(frozen=True)
class Proposal:
    evidence: dict[str, Any]
    margin: float
    """Roughly the c - b that the checker will find."""
    gain: float

    @property
    def curve(self) -> Curve:
        return Curve(self.gain, self.margin)


def contenders(proposals: Sequence[Proposal], rivals: Sequence[Proposal], *, keeps: bool) -> list[Proposal]:
    """Those that floats do not show to have lost. Under `keep`, a rival may lack a rule."""
    fastest = max((rival.margin for rival in rivals), default=0.0)
    tightest = ranked(rivals, lambda rival: rival.curve)[:1]
    return [
        one
        for one in proposals
        if one.margin >= fastest - abs(fastest) / 10 or (one.margin > 0 and (keeps or one is tightest[0]))
    ]


def weighted_norms(field: Field, *, for_radius: bool) -> Iterator[Proposal]:
    by_rows, by_columns = _comparison_matrices(field)
    amplification = field.amplification.floats
    own = np.diag(by_rows.diagonal())
    delayed = sum((_size(term.weights.floats) * _size(term.slopes.floats) for term in field.delayed), 0 * own)
    matrices = {"max": amplification[0][:, None] * (by_rows + delayed)}
    if field.timing.keeps:
        matrices["keep"] = amplification[0] * own + 2 * amplification[1][:, None] * (by_rows - own + delayed)
    if not field.form.amplification and field.size > 1:
        matrices["sum"] = (by_columns + delayed).T
    if field.timing.keeps_for_ever:
        matrices = {"keep": matrices["keep"]}
    varies = any("x" in entry.names for entry in field.form.amplification)
    for norm, matrix in matrices.items():
        drive = amplification[0] * _size(field.offset.floats) if for_radius and norm != "sum" else None
        for p in _weights(matrix, drive):
            curve = _curve(matrix, p)
            for more in [{}, {"wide": True}] if varies and norm == "max" and not for_radius else [{}]:
                yield Proposal({"norm": norm, "p": p.tolist(), **more}, float(curve.rate), float(curve.gain))


def _curve(matrix: Floats, p: Floats) -> Curve:
    return Curve(float(np.linalg.norm(p) / p.min()), float(-(matrix @ p / p).max()))


def _size(ends: tuple[Floats, Floats]) -> Floats:
    return np.maximum(-ends[0], ends[1])


def _comparison_matrices(field: Field) -> tuple[Floats, Floats]:
    """The worst case entry by entry, and column by column."""
    (base_lo, base_hi), weights = field.base.floats, field.main.weights.floats
    majorants = []
    for slopes in field.main.slopes.floats:
        ends = [end * slopes for end in weights]
        lo, hi = base_lo + np.minimum(*ends), base_hi + np.maximum(*ends)
        majorants.append(_size((lo, hi)))
        np.fill_diagonal(majorants[-1], hi.diagonal())
    low, high = majorants
    return np.maximum(low, high), np.where(low.sum(axis=0) > high.sum(axis=0), low, high)


def _weights(matrix: Floats, drive: Floats | None) -> Iterator[Floats]:
    """Level weights have the least gain, and weights near the Perron vector the best rate."""
    ones = np.ones(len(matrix))
    yield ones
    if len(matrix) == 1:
        return
    root = _perron_root(matrix)
    if (matrix @ ones).max() <= root + abs(root) / 100:
        return
    # (shift - matrix) p = v > 0 makes p positive with rate -shift, also where the matrix is reducible.
    attempts = [(root + max(abs(root) / 50, 1e-13 * np.abs(matrix).max()), ones)]
    if drive is not None and root < 0 < drive.max():
        attempts.append((0.0, drive + drive.max() / 20))
    found = [p for shift, source in attempts if (p := _solution(matrix, shift, source)) is not None]
    if not found or _curve(matrix, found[0]).gain > WORTH_A_SLOWER_RATE * np.sqrt(len(matrix)):
        found += _balanced(matrix, root)
    digits = int(np.clip(4 + np.log10(np.abs(matrix).max() / max(abs(root), 1e-300)), 4, 16))
    for p in found:
        yield np.array([float(f"{value:.{digits}g}") for value in p / p.max()])


def _solution(matrix: Floats, shift: float, source: Floats) -> Floats | None:
    try:
        p = np.linalg.solve(shift * np.eye(len(matrix)) - matrix, source)
    except np.linalg.LinAlgError:
        return None
    return p if np.isfinite(p).all() and p.min() > 0 else None


def _balanced(matrix: Floats, root: float) -> list[Floats]:
    """Gives up rate for as long as that tightens the bound. A fixed share, if V does not decay."""
    if root >= 0:
        return [_flattest(matrix, root + ((matrix.sum(axis=1)).max() - root) / 3)]
    best = _flattest(matrix, root * _SHARES_OF_THE_RATE[0])
    for share in _SHARES_OF_THE_RATE[1:]:
        p = _flattest(matrix, root * share)
        if _curve(matrix, p).looseness > _curve(matrix, best).looseness:
            break
        best = p
    return [best]


def _flattest(matrix: Floats, shift: float) -> Floats:
    """The least p >= 1 with matrix p <= shift p: each row that is too high is made an equation."""
    p, raised = np.ones(len(matrix)), np.zeros(len(matrix), dtype=bool)
    for _ in range(_MOST_SOLVES):
        high = (matrix @ p > shift * p) & ~raised
        if not high.any():
            break
        raised |= high
        excess = (matrix.sum(axis=1) - shift)[raised]
        try:
            p[raised] = 1 + np.linalg.solve(shift * np.eye(raised.sum()) - matrix[raised][:, raised], excess)
        except np.linalg.LinAlgError:
            break
    return p if np.isfinite(p).all() and p.min() > 0 else np.ones(len(matrix))


def _perron_root(matrix: Floats) -> float:
    if len(matrix) <= _EXACT_EIGENVALUES_UP_TO:
        return float(np.linalg.eigvals(matrix).real.max())
    shift, vector = 1.01 * np.abs(matrix.diagonal()).max() + 1e-300, np.ones(len(matrix))
    for _ in range(100):
        vector = matrix @ vector + shift * vector
        vector = np.maximum(vector / vector.max(), 1e-30)
    return float((matrix @ vector / vector).max())
