"""A count of characteristic roots that shares no code with fracverify: the phase on a fine grid."""

import numpy as np


def determinant(time, orders, present, delays, w):
    """`delays` holds (weights, lag or transform, neutral)."""
    s = w if time == "continuous" else 1 - np.exp(-w)
    powers = s[:, None, None] ** np.asarray(orders, float)[None, :, None]
    matrix = powers * np.eye(len(orders)) - np.asarray(present, float)
    for weights, read, neutral in delays:
        factor = read(w) if callable(read) else np.exp(-w * read)
        matrix = matrix - factor[:, None, None] * np.asarray(weights, float) * (powers if neutral else 1)
    return np.linalg.det(matrix / (1 + abs(powers)))


def root_count(time, orders, present, delays, most=400_000):
    """None if the grid would be too long."""
    if time == "discrete":
        top = np.pi
    else:
        rows = abs(np.asarray(present, float)).sum(1) + sum(
            abs(np.asarray(w, float)).sum(1) for w, *_ in delays
        )
        top = _quiet_from(orders, present, delays, ((4 * rows + 4) ** (1 / np.asarray(orders, float))).max())
    longest = max([1.0, *(read for _, read, _ in delays if not callable(read))])
    if top * longest * 8 > most:
        return None
    grid = np.union1d(np.geomspace(1e-200, top, 800), np.arange(0, top, 0.25 / longest))
    for _ in range(40):
        values = determinant(time, orders, present, delays, 1j * grid)
        steps = np.angle(values[1:] / values[:-1])
        if (abs(steps) < 0.4).all():
            break
        grid = np.union1d(grid, (grid[1:] + grid[:-1])[abs(steps) >= 0.4] / 2)
    if time == "discrete":
        return round(-steps.sum() / np.pi)
    # Past the top the delays are too weak to matter: fade them out, and go on without them.
    faded = [
        determinant(
            time, orders, present, [(share * np.asarray(w), *rest) for w, *rest in delays], 1j * grid[-1:]
        )
        for share in np.linspace(1, 0, 100)
    ]
    onwards = determinant(time, orders, present, [], 1j * np.geomspace(top, 1e250, 6000))
    rest = np.unwrap(np.angle(np.concatenate([*faded, onwards])))
    return round((sum(orders) * np.pi / 2 - steps.sum() - rest[-1] + rest[0]) / np.pi)


def _quiet_from(orders, present, delays, highest):
    """A frequency past which the delayed terms are a contraction against the rest."""
    grid = np.geomspace(1, highest, 600)
    powers = (1j * grid)[:, None, None] ** np.asarray(orders, float)[None, :, None]
    inverse = np.linalg.inv(powers * np.eye(len(orders)) - np.asarray(present, float))
    gain = sum(abs(inverse @ (np.asarray(w, float) * (powers if neutral else 1))) for w, _, neutral in delays)
    loud = np.flatnonzero(abs(np.linalg.eigvals(gain + 0 * abs(inverse))).max(1) > 0.95)
    return 1.5 * grid[loud[-1]] if len(loud) else 1.0


def random_system(rng, lowest_order=0.3):
    size, time = rng.integers(1, 11), "discrete" if rng.random() < 0.2 else "continuous"
    scale = rng.choice([0.3, 1, 2])

    def matrix():
        return scale * rng.normal(size=(size, size)) / size**0.5

    lags = rng.integers(1, 7, 3) if time == "discrete" else rng.uniform(0.05, 4, 3).round(2)
    return (
        time,
        rng.uniform(lowest_order, 1, size).round(2).tolist(),
        (matrix() - scale * rng.uniform(0, 3) * np.eye(size)).round(2).tolist(),
        [(matrix().round(2).tolist(), lag, False) for lag in lags[: rng.integers(1, 4)].tolist()],
    )
