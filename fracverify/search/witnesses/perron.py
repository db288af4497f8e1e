"""Proposes the weights p of the sum and max norms, which are Perron vectors of a comparison matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fracverify import limits
from fracverify.checker.network.field import Field
from fracverify.exact.deferred import Deferred
from fracverify.exact.matrices import Bounds, Floats
from fracverify.exact.scaled import Grid, diagonal_like, greatest
from fracverify.exact.shared import distinct
from fracverify.search.usefulness import WORTH_A_SLOWER_RATE, Curve, ranked

_EXACT_SUMS_UP_TO = 100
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
    low, high = map(_majorant, field.jacobians)
    least, most = (end[:, None] for end in field.amplification.floats)
    by_rows = greatest(low, high)
    delayed = [_majorant(term.product, signed=False) for term in field.delayed]
    matrices = {"max": sum(delayed, by_rows) * least}
    if field.timing.keeps:
        own = diagonal_like(by_rows, by_rows.diagonal())
        matrices["keep"] = own * least + sum(delayed, by_rows - own) * (2 * most)
    if not field.form.amplification and field.size > 1:
        is_low = low.sum(axis=0) > high.sum(axis=0)
        matrices["sum"] = sum(delayed, low * is_low + high * ~is_low).T
    del low, high, by_rows, delayed
    if field.timing.keeps_for_ever:
        matrices = {"keep": matrices["keep"]}
    varies = any("x" in entry.names for entry in distinct(field.form.amplification))
    is_large = field.size > _EXACT_SUMS_UP_TO
    for norm, matrix in matrices.items():
        drive = None
        if for_radius and norm != "sum":
            drive = least[:, 0] * _size((field.rounded_offset if is_large else field.offset).floats)
        # The Perron root is at least the least row sum, and only jumps can make up for growth.
        is_lost = is_large and field.timing.schedule is None and matrix.sum(axis=1).min() > 0
        for p in [np.ones(field.size)] if is_lost else _weights(matrix, drive):
            curve, evidence = (
                _curve(matrix, p),
                {"norm": norm, "p": p.tolist(), **({"rounded": True} if is_large else {})},
            )
            for more in [{}, {"wide": True}] if varies and norm == "max" and not for_radius else [{}]:
                yield Proposal(evidence | more, float(curve.rate), float(curve.gain))


def _curve(matrix: Grid, p: Floats) -> Curve:
    return Curve(float(np.linalg.norm(p) / p.min()), float(-(matrix @ p / p).max()))


def _size(ends: tuple[Floats, Floats]) -> Floats:
    return np.maximum(-ends[0], ends[1])


def _majorant(bounds: Bounds, *, signed: bool = True) -> Grid:
    """Absolute values, but if `signed`, upper bounds on the diagonal."""
    if isinstance(bounds, Deferred):
        ends, sizes = bounds.diagonal().floats, bounds.off_diagonal_sizes
        return sizes + diagonal_like(sizes, ends[1] if signed else _size(ends))
    sizes = _size(bounds.floats)
    if signed:
        np.fill_diagonal(sizes, bounds.floats[1].diagonal())
    return sizes


def _weights(matrix: Grid, drive: Floats | None) -> Iterator[Floats]:
    """Level weights have the least gain, and weights near the Perron vector the best rate."""
    matrix, ones = matrix if isinstance(matrix, np.ndarray) else matrix.tocsr(), np.ones(matrix.shape[0])
    yield ones
    if matrix.shape[0] == 1:
        return
    root = _perron_root(matrix)
    is_level = (matrix @ ones).max() <= root + abs(root) / 100
    # (shift - matrix) p = v > 0 makes p positive with rate -shift, also where the matrix is reducible.
    attempts = [(root + max(abs(root) / 50, 1e-13 * abs(matrix).max()), ones)] * (not is_level)
    if drive is not None and root < 0 < drive.max() and not (is_level and len(ones) > _EXACT_SUMS_UP_TO):
        attempts.append((0.0, drive + drive.max() / 20))
    found = [p for shift, source in attempts if (p := _solution(matrix, shift, source)) is not None]
    is_steep = not found or _curve(matrix, found[0]).gain > WORTH_A_SLOWER_RATE * np.sqrt(len(ones))
    if is_steep and not is_level:
        found += _balanced(matrix, root)
    digits = int(np.clip(4 + np.log10(abs(matrix).max() / max(abs(root), 1e-300)), 4, 16))
    for p in found:
        yield rounded(p / p.max(), digits)


def rounded(values: Floats, digits: int) -> Floats:
    """Doubles that print with so many digits."""
    if values.size > _EXACT_SUMS_UP_TO and digits < 16 and np.abs(values).min() > 10.0 ** (digits - 22):
        # These powers of ten are exact, so each quotient is the double nearest to its decimal.
        scales = 10.0 ** np.maximum(digits - 1 - np.floor(np.log10(np.abs(values))), 0)
        return np.asarray(np.rint(values * scales) / scales)
    return np.reshape(
        [float(f"{value:.{digits}g}") if value else 0.0 for value in values.ravel().tolist()], values.shape
    )


def _solution(matrix: Grid, shift: float, source: Floats) -> Floats | None:
    """A positive p with (shift - matrix) p = source, if one is found."""
    system = diagonal_like(matrix, np.full(len(source), shift)) - matrix
    try:
        p = (
            np.linalg.solve(system, source)
            if isinstance(system, np.ndarray)
            else _sparse_solution(system, source)
        )
    except (np.linalg.LinAlgError, RuntimeError):
        return None
    return p if np.isfinite(p).all() and p.min() > 0 else None


def _sparse_solution(system: Grid, source: Floats) -> Floats:
    """Rings and chains have thin factors. Elsewhere the factors fill up, but iteration is quick."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import bicgstab, splu

    system = system.tocsr()
    places, entries = reverse_cuthill_mckee(system).argsort(), system.tocoo()
    if len(source) * float(np.abs(places[entries.row] - places[entries.col]).max(initial=0)) ** 2 < 1e9:
        return np.asarray(splu(system.tocsc()).solve(source))
    scales = system.diagonal()
    return np.asarray(bicgstab(system * (1 / scales[:, None]), source / scales, rtol=1e-7, maxiter=300)[0])


def _balanced(matrix: Grid, root: float) -> list[Floats]:
    """Gives up rate for as long as that tightens the bound. A fixed share, if V does not decay."""
    if root >= 0:
        return [_flattest(matrix, root + ((matrix.sum(axis=1)).max() - root) / 3)]
    first, *shares = _SHARES_OF_THE_RATE if matrix.shape[0] <= limits.NEURONS else (0.5,)
    best = _flattest(matrix, root * first)
    for share in shares:
        p = _flattest(matrix, root * share)
        if _curve(matrix, p).looseness > _curve(matrix, best).looseness:
            break
        best = p
    return [best]


def _flattest(matrix: Grid, shift: float) -> Floats:
    """The least p >= 1 with matrix p <= shift p: each row that is too high is made an equation."""
    p, raised = np.ones(matrix.shape[0]), np.zeros(matrix.shape[0], dtype=bool)
    for _ in range(_MOST_SOLVES):
        high = (matrix @ p > shift * p) & ~raised
        if not high.any():
            break
        raised |= high
        excess = (matrix.sum(axis=1) - shift)[raised]
        rise = _solution(matrix[raised][:, raised], shift, excess)
        if rise is None:
            break
        p[raised] = 1 + rise
    return p


def _perron_root(matrix: Grid) -> float:
    if matrix.shape[0] <= _EXACT_EIGENVALUES_UP_TO:
        return float(np.linalg.eigvals(matrix).real.max())
    shift, vector = 1.01 * np.abs(matrix.diagonal()).max() + 1e-300, np.ones(matrix.shape[0])
    for _ in range(100):
        ratios = (image := matrix @ vector) / vector
        if np.ptp(ratios) < abs(ratios.max()) / 500:
            break
        vector = image + shift * vector
        vector = np.maximum(vector / vector.max(), 1e-30)
    return float(ratios.max())
