"""The compiled parts of a continuous step. On a small model, NumPy's calls cost more than their work."""

import math

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats

_LARGE_EXPONENT = 40.0
_INTERPOLATION_SHARE = 0.05


@kernel(_nrt=False)
def barycentric(points: Floats, weights: Floats, where: Floats, out: Floats) -> None:
    for row in range(len(where)):
        total = 0.0
        for j in range(len(points)):
            gap = where[row] - points[j]
            out[row, j] = weights[j] / (gap if gap else 1e-200)
            total += out[row, j]
        for j in range(len(points)):
            out[row, j] /= total


@kernel(_nrt=False, fastmath={"contract"})
def fade(
    rates: Floats, length: float, nodes: Floats, ages: Floats, rules: Floats, fading: Floats, intake: Floats
) -> None:
    """Fills in a `StepTable`'s first two parts, which start as zeros.

    With z = rate length, the intake is a sum over the rows of one of three `rules`: by powers of -z for
    small z, by exp(-z age) for moderate z, and by powers of 1/z for large z.
    """
    count = len(nodes)
    for m in range(len(rates)):
        z = length * rates[m]
        for i in range(count if nodes[0] * z < 100 else 0):
            fading[i, m] = math.exp(max(-nodes[i] * z, -100.0))
        if z < 1:
            rule, terms, factor, ratio = 0, len(ages), length, -z
        elif z < _LARGE_EXPONENT:
            rule, terms, factor, ratio = 1, len(ages), length, 1.0
        else:
            rule, terms, factor, ratio = 2, count, 1 / rates[m], 1 / z
        # A rule's last column holds the size of each row, relative to the first.
        least = 1e-17 * factor
        for k in range(terms):
            if abs(factor) * rules[rule, k, count] < least:
                break
            share = factor * math.exp(-z * ages[k]) if rule == 1 else factor
            for i in range(count):
                intake[m, i] += share * rules[rule, k, i]
            factor *= ratio


@kernel(_nrt=False, fastmath={"contract"})
def remember_step(sums: Floats, fading: Floats, weights: Floats, gained: Floats) -> None:
    for m in range(len(sums)):
        for a in range(sums.shape[1]):
            sums[m, a] = fading[m] * sums[m, a] + weights[m, a] * gained[m, a]


@kernel(_nrt=False, fastmath={"contract"})
def mix_nodes(matrices: Floats, values: Floats, out: Floats) -> None:
    """Adds the sum over j of matrices[i, j] values[j] to out[i], state by state."""
    for i in range(len(out)):
        for j in range(len(values)):
            for a in range(out.shape[1]):
                out[i, a] += matrices[i, j, a] * values[j, a]


@kernel(_nrt=False)
def weigh_step(
    values: Floats,
    at_start: Floats,
    floors: Floats,
    tol: float,
    defects: Floats,
    spread: Floats,
    out: Floats,
    push: Floats,
) -> None:
    """The rows of `out` become each state's size, its allowed error, and its error between the nodes.

    The allowed error is added to what is there, and is the unit of the other. Each row of `push` becomes the
    worst row of `defects` times `spread`, as far as that reaches.
    """
    for a in range(values.shape[1]):
        size, miss = abs(values[0, a]), -values[0, a]
        for i in range(len(at_start)):
            size = _greater(size, abs(values[i + 1, a]))
            miss += at_start[i] * values[i + 1, a]
        out[0, a] = size
        out[1, a] += tol * (floors[a] + size)
        out[2, a] = _INTERPOLATION_SHARE * abs(miss) / out[1, a]
    worst, greatest = 0, 0.0
    for row in range(len(defects)):
        for a in range(len(spread)):
            share = abs(defects[row, a]) / out[1, a]
            if share > greatest or share != share:
                worst, greatest = row, share
    for i in range(len(push)):
        for a in range(len(spread)):
            push[i, a] = defects[worst, a] * spread[a]


@kernel(_nrt=False)
def judge_step(effects: Floats, out: Floats) -> tuple[float, float]:
    """Puts the greatest effect in place of each allowed error, in its units. Gives the top size and error."""
    size = error = 0.0
    for a in range(out.shape[1]):
        effect = 0.0
        for i in range(len(effects)):
            effect = _greater(effect, abs(effects[i, a]))
        out[1, a] = effect / out[1, a]
        size, error = _greater(size, out[0, a]), _greater(error, _greater(out[1, a], out[2, a]))
    return size, error


@kernel(_nrt=False, no_cpython_wrapper=True)
def _greater(first: float, second: float) -> float:
    """NaN if either is."""
    return second if second > first or second != second else first
