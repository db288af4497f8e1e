"""The integral of a piecewise polynomial kernel against a piecewise polynomial past.

The past's pieces are the leaves of a binary tree. Each block of the tree keeps weights that integrate any
polynomial against it, so a panel of the kernel takes a logarithmic number of blocks.
Block i of level l is row (2 i + 1) 2^l - 1 of `weights`.
"""

from typing import NamedTuple

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats


class Tree(NamedTuple):
    edges: Floats
    """The times at which the pieces start, and the end of the last."""
    series: Floats
    """Chebyshev coefficients, by piece, degree and component."""
    weights: Floats
    """By block, Gauss point and component: a polynomial's values there, times these, sum to its integral
    against the past."""


class Density(NamedTuple):
    edges: Floats
    series: Floats
    points: Floats
    """Of Gauss's rule on [0, 1]."""
    shares: Floats
    lagrange: Floats
    """Chebyshev coefficients of the polynomial that is 1 at each point and 0 at the others."""


@kernel(_nrt=False, no_cpython_wrapper=True, fastmath={"contract"})
def _value(series: Floats, share: float) -> float:
    x, last, before = 2 * min(max(share, 0.0), 1.0) - 1, 0.0, 0.0
    for k in range(len(series) - 1, 0, -1):
        last, before = series[k] + 2 * x * last - before, last
    return float(series[0] + x * last - before)


@kernel(_nrt=False, no_cpython_wrapper=True)
def _add_part(
    density: Density,
    panel: int,
    near: float,
    far: float,
    lag: float,
    width: float,
    series: Floats,
    out: Floats,
) -> None:
    """Over the lags from `near` to `far`, for a piece that starts at `lag` and has this width."""
    if not far > near or not width > 0:
        return
    low, span = density.edges[panel], density.edges[panel + 1] - density.edges[panel]
    for q in range(len(density.points)):
        s = near + (far - near) * density.points[q]
        weight = (far - near) * density.shares[q] * _value(density.series[panel], (s - low) / span)
        x = 2 * min(max((lag - s) / width, 0.0), 1.0) - 1
        term, previous = 1.0, x
        for k in range(len(series)):
            for c in range(len(out)):
                out[c] += weight * term * series[k, c]
            term, previous = 2 * x * term - previous, term


@kernel(_nrt=False, no_cpython_wrapper=True)
def _add_blocks(
    density: Density, panel: int, tree: Tree, first: int, last: int, now: float, ahead: float, out: Floats
) -> None:
    """Over the whole pieces from `first` to `last` - 1."""
    low, span = density.edges[panel], density.edges[panel + 1] - density.edges[panel]
    while first < last:
        count = 1
        while first % (2 * count) == 0 and first + 2 * count <= last:
            count *= 2
        lag, width = now - tree.edges[first] + ahead, tree.edges[first + count] - tree.edges[first]
        for q in range(len(density.points)):
            weight = _value(density.series[panel], (lag - width * density.points[q] - low) / span)
            for c in range(len(out)):
                out[c] += weight * tree.weights[2 * first + count - 1, q, c]
        first += count


@kernel(_nrt=False, no_cpython_wrapper=True)
def _piece_at(edges: Floats, count: int, time: float) -> int:
    low, high = 0, count
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if edges[middle] <= time else (low, middle)
    return low


@kernel(_nrt=False)
def integrate(
    density: Density,
    tree: Tree,
    count: int,
    windows: Floats,
    length: float,
    basis: Floats,
    past: Floats,
    own: Floats,
) -> None:
    """Each row of `windows` has a time's distance past the last piece, and the least and greatest lag there.

    Adds the integral over the `count` pieces to `past`, and that of `basis` on a new step to `own`.
    """
    now = tree.edges[count]
    for i in range(len(windows)):
        ahead = windows[i, 0]
        for panel in range(len(density.series)):
            near, far = max(density.edges[panel], windows[i, 1]), min(density.edges[panel + 1], windows[i, 2])
            _add_part(density, panel, near, min(far, ahead), ahead, length, basis, own[i])
            near = max(near, ahead)
            if not far > near or count == 0:
                continue
            first = _piece_at(tree.edges, count, now - (far - ahead))
            last = _piece_at(tree.edges, count, now - (near - ahead))
            for piece in range(first, last + 1, max(last - first, 1)):
                lag, width = now - tree.edges[piece] + ahead, tree.edges[piece + 1] - tree.edges[piece]
                ends = (
                    near if piece == last else now - tree.edges[piece + 1] + ahead,
                    far if piece == first else lag,
                )
                _add_part(density, panel, ends[0], ends[1], lag, width, tree.series[piece], past[i])
            _add_blocks(density, panel, tree, first + 1, last, now, ahead, past[i])


@kernel(_nrt=False)
def plant(density: Density, tree: Tree, first: int, last: int) -> None:
    """Make the blocks that end with the pieces from `first` to `last` - 1, whose rows are still 0."""
    points, edges, weights = density.points, tree.edges, tree.weights
    for piece in range(first, last):
        for q in range(len(points)):
            for c in range(weights.shape[2]):
                value = _value(tree.series[piece, :, c], points[q])
                weights[2 * piece, q, c] = (edges[piece + 1] - edges[piece]) * density.shares[q] * value
        half = 1
        while (piece + 1) % (2 * half) == 0:
            start = piece + 1 - 2 * half
            width = max(edges[piece + 1] - edges[start], 1e-300)
            for child in range(start, piece + 1, half):
                for q in range(len(points)):
                    offset = edges[child] - edges[start] + (edges[child + half] - edges[child]) * points[q]
                    for r in range(len(points)):
                        factor = _value(density.lagrange[r], offset / width)
                        for c in range(weights.shape[2]):
                            weights[2 * (start + half) - 1, r, c] += (
                                factor * weights[2 * child + half - 1, q, c]
                            )
            half *= 2
