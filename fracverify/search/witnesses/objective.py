"""The quadratic witness as a smooth function of its free numbers, with the gradient.

With P = R' R and Q the inverse of R, each of c, b and mu is an extreme eigenvalue or singular value
in the coordinates R e. Softening the extreme makes it smooth, and one evaluation costs O(n^3), where
a step of a general semidefinite solver costs O(n^6).
"""

from dataclasses import dataclass

import numpy as np

from fracverify.exact.matrices import Floats

_GAIN_SHARPNESS = 12


@dataclass(frozen=True)
class Corner:
    flow: Floats
    """The linear part plus the weights times the middle slopes."""
    swing: Floats
    """The weights times the radii of the slopes."""
    spread: Floats | None
    """Entrywise bounds on what is still uncertain."""


@dataclass(frozen=True)
class NormProblem:
    corners: list[Corner]
    bends: Floats
    """1 for each neuron whose slope varies, else 0."""
    delays: list[tuple[Floats, bool]]
    """Each delayed term's weights times its largest slopes, and whether the slopes vary."""
    jump: Floats | None
    jump_target: float
    price_of_gain: float = 0.0
    """The rate that is given up to divide the gain by e."""


@dataclass
class Iterate:
    """R, and the logarithms of the multipliers. A gradient has the same shape."""

    root: Floats
    logs: Floats
    """One row each for the slopes, the uncertain rows, the uncertain columns, and every delay."""


@dataclass(frozen=True)
class Value:
    smooth: float
    c: float
    b: float
    gradient: Iterate


def evaluate(problem: NormProblem, point: Iterate, softness: float, scale: float) -> Value:
    """-c + b, with penalties for a large gain and for a jump past its target."""
    root, inverse = point.root, np.linalg.inv(point.root)
    gradient, by_inverse = Iterate(np.zeros_like(root), np.zeros_like(point.logs)), np.zeros_like(root)
    smooth, c = _add_rate(problem, point, inverse, softness, gradient, by_inverse)
    sharpness, b = min(max(scale / softness, 20), 1e4), 0.0
    for row, (weights, bends) in enumerate(problem.delays, start=3):
        halves = np.exp(point.logs[row] / 2)
        inner, outer = (np.diag(1 / halves), halves[:, None] * inverse) if bends else (inverse, None)
        first, hard, by_first = _soft_norm(root @ weights @ inner, sharpness)
        second, hard_second, by_second = (
            _soft_norm(outer, sharpness) if outer is not None else (1.0, 1.0, 0 * root)
        )
        smooth, b = smooth + first * second, b + hard * hard_second
        gradient.root += second * by_first @ (weights @ inner).T
        by_inner = second * (root @ weights).T @ by_first
        by_inverse += first * halves[:, None] * by_second if bends else by_inner
        if outer is not None:
            gradient.logs[row] = (first * (by_second * outer).sum(axis=1) - by_inner.diagonal() / halves) / 2
    if problem.jump is not None:
        mu, _, by_jump = _soft_norm(root @ problem.jump @ inverse, 10 * sharpness)
        excess, stiffness = max(mu - problem.jump_target, 0.0), scale**2 / softness
        smooth += stiffness * excess**2
        gradient.root += 2 * stiffness * excess * by_jump @ (problem.jump @ inverse).T
        by_inverse += 2 * stiffness * excess * (root @ problem.jump).T @ by_jump
    for matrix, its_gradient in ((root, gradient.root), (inverse, by_inverse)):
        square = np.vdot(matrix, matrix)
        smooth += softness * np.log(square)
        its_gradient += 2 * softness / square * matrix
        if problem.price_of_gain:
            norm, _, by_matrix = _soft_norm(matrix, _GAIN_SHARPNESS)
            smooth += problem.price_of_gain * np.log(norm)
            its_gradient += problem.price_of_gain / norm * by_matrix
    gradient.root -= inverse.T @ by_inverse @ inverse.T
    return Value(smooth, c, b, gradient)


def _add_rate(
    problem: NormProblem,
    point: Iterate,
    inverse: Floats,
    softness: float,
    gradient: Iterate,
    by_inverse: Floats,
) -> tuple[float, float]:
    """The softened -c and the true c. Adds the gradient of the first."""
    root = point.root
    slope_terms, by_row, by_column = np.exp(point.logs[:3])
    parts = []
    for corner in problem.corners:
        swing, flow, inner = root @ corner.swing, root @ corner.flow, problem.bends / slope_terms
        form = flow @ inverse
        form = form + form.T + (swing * slope_terms) @ swing.T
        shares = None if corner.spread is None else np.outer(by_row, by_column)
        if shares is not None:
            form += (root * (corner.spread * shares).sum(axis=1)) @ root.T
            inner = inner + (corner.spread / shares).sum(axis=0)
        values, vectors = np.linalg.eigh(form + (inverse.T * inner) @ inverse)
        parts.append((corner, swing, flow, inner, shares, values / 2, vectors))
    top = max(values[-1] for *_, values, _ in parts)
    mass = sum(np.exp((values - top) / softness).sum() for *_, values, _ in parts)
    for corner, swing, flow, inner, shares, values, vectors in parts:
        active = (vectors * (np.exp((values - top) / softness) / mass)) @ vectors.T
        active_swing, active_inverse = active @ swing, inverse @ active
        inward = (active_inverse * inverse).sum(axis=1)
        gradient.root += (corner.flow @ active_inverse).T + (active_swing * slope_terms) @ corner.swing.T
        by_inverse += flow.T @ active + inner[:, None] * active_inverse
        outward = (swing * active_swing).sum(axis=0)
        gradient.logs[0] += (outward * slope_terms - inward * problem.bends / slope_terms) / 2
        if shares is not None:
            active_root, rising = active @ root, corner.spread * shares
            gradient.root += active_root * rising.sum(axis=1)
            change = (
                (root * active_root).sum(axis=0)[:, None] * rising - corner.spread / shares * inward
            ) / 2
            gradient.logs[1:3] += change.sum(axis=1), change.sum(axis=0)
    return top + softness * np.log(mass), -top


def _soft_norm(matrix: Floats, sharpness: float) -> tuple[float, float, Floats]:
    """A Schatten norm, the largest singular value, and the gradient of the first."""
    left, values, right = np.linalg.svd(matrix)
    if values[0] == 0:
        return 0.0, 0.0, 0 * matrix
    norm = values[0] * ((values / values[0]) ** sharpness).sum() ** (1 / sharpness)
    return norm, values[0], (left * (values / norm) ** (sharpness - 1)) @ right
