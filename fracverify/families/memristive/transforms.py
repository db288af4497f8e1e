"""A matrix T that gives each T u the signs of its pattern, or exact evidence that there is none."""

from fractions import Fraction

import numpy as np
from flint import fmpz_mat

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import decimal_text, exact_text
from fracverify.families.memristive.patterns import Signs


def transform_for(probes: Signs, patterns: Signs, noise: Fraction) -> Floats:
    """Y pinv(U) in the rows where that will do, and elsewhere the row that tolerates the most noise."""
    transform = np.asarray(patterns.T @ np.linalg.pinv(probes.T.astype(np.float64), rcond=1e-10))
    fits = abs(transform @ probes.T - patterns.T).max(axis=1) < 1e-9
    solved: dict[bytes, Floats] = {}
    for neuron in np.flatnonzero(~fits | (float(noise) * abs(transform).sum(axis=1) > 0.9)):
        signs = patterns[:, neuron] * patterns[0, neuron]
        if signs.tobytes() not in solved:
            solved[signs.tobytes()] = _best_row(signs[:, None] * probes, noise, int(neuron))
        transform[neuron] = solved[signs.tobytes()] * patterns[0, neuron]
    # Rounding may cost a hundredth of the drive, and far less where the margin may be narrow.
    return transform.round(len(str(50 * probes.shape[1])) + 5 * bool(solved))


def _best_row(signed: Signs, noise: Fraction, neuron: int) -> Floats:
    """The t of least 1-norm with signed t >= 1."""
    from scipy.optimize import linprog

    count, width = signed.shape
    constraints = np.block(
        [[-signed, signed, np.ones((count, 1))], [np.ones((1, 2 * width)), np.zeros((1, 1))]]
    )
    cost, bound = -np.eye(1, 2 * width + 1, 2 * width)[0], np.eye(1, count + 1, count)[0]
    ranges = [(0.0, np.inf)] * (2 * width) + [(-np.inf, np.inf)]
    solution = linprog(cost, constraints, bound, bounds=ranges, method="highs-ds")
    if solution.success and solution.x is not None:
        margin = solution.x[-1]
        if margin > float(noise) + 1e-7:
            return np.asarray((solution.x[:width] - solution.x[width:-1]) / margin)
        shares = -solution["ineqlin"]["marginals"][:count]
        _refuse_if_dependent(signed, np.flatnonzero(shares > 1e-11), neuron)
        _refuse_if_too_noisy(signed, shares, noise, neuron)
    raise InputError(
        f"entry {neuron + 1} of the patterns is too near the edge of what can be recalled to be decided",
        remedy="Drop a pair, or ask for less noise.",
    )


def _refuse_if_dependent(signed: Signs, involved: Signs, neuron: int) -> None:
    """Gordan's alternative: if a positive sum of the signed probes is 0, no t makes them all positive."""
    kernel, dimension = fmpz_mat(signed[involved].T.tolist()).nullspace()
    shares = [int(kernel[row, 0]) for row in range(len(involved))] if dimension else [0]
    if any(shares) and (min(shares) >= 0 or max(shares) <= 0):
        pairs = ", ".join(str(pair + 1) for pair, share in zip(involved, shares, strict=True) if share)
        raise InputError(
            f"no linear transform recalls these pairs: probes {pairs} are linearly dependent, "
            f"and entry {neuron + 1} of their patterns contradicts that dependence",
            remedy="Drop one of those pairs, or add entries to the probes that tell them apart.",
        )


def _refuse_if_too_noisy(signed: Signs, shares: Floats, noise: Fraction, neuron: int) -> None:
    """If a mean of the signed probes lies within the noise of 0, that noise can cancel their drives."""
    weights = np.array([Fraction(max(share, 0)).limit_denominator(10**6) for share in shares])
    most = max(abs(weights @ signed.astype(object))) / weights.sum()
    if most <= noise:
        raise InputError(
            f"no linear transform recalls entry {neuron + 1} under noise of {exact_text(noise)}",
            key="noise",
            remedy=f"Ask for less than {decimal_text(most)}.",
        )
