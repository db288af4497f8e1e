"""A quick sign that no quadratic norm has a positive rate, which spares a scan the search for one."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.search.witnesses.objective import NormProblem

_LARGEST = 8
_TURNS = np.exp(1j * np.pi * np.linspace(0, 1, 7))


def is_hopeless(problem: NormProblem) -> bool:
    """The matrix test cannot tell real slopes from complex ones in the same disc, so all must be stable."""
    size = len(problem.bends)
    if size > _LARGEST:
        return False
    for slopes in _trial_slopes(size):
        jacobians = np.array([corner.flow + corner.swing * slopes[:, None, :] for corner in problem.corners])
        if np.linalg.eigvals(jacobians).real.max() > 1e-9 * np.abs(jacobians).max():
            return True
    return False


@functools.cache
def _trial_slopes(size: int) -> list[NDArray[Any]]:
    """All neurons alike; then with one neuron at an end of its interval."""
    alike = _TURNS[:, None] * np.ones(size)
    return [alike, np.concatenate([np.where(one, end, alike) for one in np.eye(size) for end in (-1, 1)])]
