"""Linear matrix inequalities, solved in floats by Clarabel. An answer is only a hint."""

from collections.abc import Sequence

import numpy as np

from fracverify.exact.matrices import Floats


def maximised(objective: Floats, inequalities: Sequence[tuple[Floats, Floats]], positive: Floats) -> Floats:
    """The x with the largest objective . x for which each constant + sum x_k slopes[k] is semidefinite.

    Also positive @ x >= 0. If there is no such x, the answer is of no use.
    """
    import clarabel
    from scipy.sparse import csc_matrix

    rows, ends = [-positive], list[Floats]([np.zeros(len(positive))])
    cones = [clarabel.NonnegativeConeT(len(positive))]
    for constant, slopes in inequalities:
        i, j = np.tril_indices(len(constant))
        factors = np.where(i == j, 1, np.sqrt(2))
        rows.append(-(slopes[:, i, j] * factors).T)
        ends.append(constant[i, j] * factors)
        cones.append(clarabel.PSDTriangleConeT(len(constant)))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 50
    nothing, matrix = csc_matrix((len(objective), len(objective))), csc_matrix(np.vstack(rows))
    solver = clarabel.DefaultSolver(nothing, -objective, matrix, np.concatenate(ends), cones, settings)
    return np.array(solver.solve().x)
