"""The flow of x' = -d x + A(x) f(x) + forcing.

It is linear until a neuron meets a corner or a threshold, so each step sums a Taylor series and ends
at the first such event. A neuron that both sides push onto its threshold slides along it (Filippov).
Each neuron has two guards, series in time that stay positive for as long as its regime lasts.
"""

from typing import Any, NamedTuple

import numpy as np

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats

INNER, OUTER, SLIDING = 0, 1, 2
RUNNING, CHATTERING, UNDETERMINED, OVERFLOWED = 0, 1, 2, 3
_TERMS = 40


class Neurons(NamedTuple):
    decay: Floats
    slope: Floats
    corner: Floats
    threshold: Floats
    """Infinite for a neuron that switches nothing."""
    inner: Floats
    """Transposed, as is `jump`: row j holds the weights on f(x_j)."""
    jump: Floats
    by_target: bool
    longest_step: float
    precision: float
    unit: float
    """Errors are relative to the state, or to this where the state is smaller."""


@kernel()
def advance(
    net: Neurons,
    forcing: Floats,
    x: Floats,
    start: float,
    end: float,
    times: Floats,
    rows: Floats,
    steps: int,
) -> tuple[float, int]:
    """Moves `x` on, and fills the rows of the times passed. Gives the time reached, and a status."""
    size = len(x)
    side, flat, crossings = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    for i in range(size):
        side[i], flat[i] = abs(x[i]) > net.threshold[i], abs(x[i]) > net.corner[i]
    series, guards = np.zeros((_TERMS + 1, size)), np.zeros((2, _TERMS, size))
    bounds, held, sums, work = (
        np.zeros((2, size)),
        np.zeros((2, size)),
        np.zeros((2, size)),
        np.zeros((5, size)),
    )
    time, length, filled = start, net.longest_step, 0
    for _ in range(steps):
        length = min(length, end - time)
        _regime_bounds(net, x, side, flat, bounds)
        degree = _expand(net, forcing, x, side, flat, length, bounds, held, sums, work, series, guards)
        if degree < 0:
            return time, UNDETERMINED
        share, neuron, guard = _first_event(guards, degree, net.precision)
        if share < 0:
            return time, OVERFLOWED
        reached = end if share == 1 and length == end - time else time + share * length
        while filled < len(times) and times[filled] <= reached:
            _evaluate(series, degree, (times[filled] - time) / length, rows[filled])
            filled += 1
        _evaluate(series, degree, share, x)
        time = reached
        if neuron >= 0:
            _cross(net, x, side, flat, neuron, guard, bounds[guard, neuron], sums[1, neuron])
            crossings[neuron] += 1
            if crossings[neuron] > 1000 * (1 + (time - start) / net.longest_step):
                return time, CHATTERING
        if time >= end:
            break
        length = min(net.longest_step, max(4 * share * length, length / 2, net.longest_step / 4096))
    return time, RUNNING


@kernel()
def _regime_bounds(net: Neurons, x: Floats, side: Any, flat: Any, bounds: Floats) -> None:
    for i in range(len(x)):
        near = max(net.corner[i] if flat[i] else -np.inf, net.threshold[i] if side[i] else -np.inf)
        far = min(np.inf if flat[i] else net.corner[i], np.inf if side[i] else net.threshold[i])
        near = max(near, -far)
        bounds[0, i], bounds[1, i] = (near, far) if x[i] >= 0 else (-far, -near)


@kernel()
def _expand(
    net: Neurons,
    forcing: Floats,
    x: Floats,
    side: Any,
    flat: Any,
    length: float,
    bounds: Floats,
    held: Floats,
    sums: Floats,
    work: Floats,
    series: Floats,
    guards: Floats,
) -> int:
    """The series of the state and of the guards, in the share of the step. Gives their degree.

    `sums` is the two matrices times the outputs in `held`, so only outputs that changed cost anything.
    """
    size, sliding = len(x), 0
    plain, jumped, velocity, outputs, shares = work[0], work[1], work[2], work[3], work[4]
    for i in range(size):
        series[0, i], sliding = x[i], sliding + (side[i] == SLIDING)
        outputs[i] = net.slope[i] * (np.sign(x[i]) * net.corner[i] if flat[i] else x[i])
        switched = outputs[i] if net.by_target or side[i] == OUTER else 0.0
        _add(sums[0], outputs[i] - held[0, i], net.inner[i])
        _add(sums[1], switched - held[1, i], net.jump[i])
        held[0, i], held[1, i] = outputs[i], switched
    negligible = False
    for k in range(_TERMS):
        for i in range(size):
            plain[i], jumped[i] = (0.0, 0.0) if k else (sums[0, i] + forcing[i], sums[1, i])
        for j in range(size if k and not negligible else 0):
            if not flat[j]:
                _add(plain, net.slope[j] * series[k, j], net.inner[j])
                _add(jumped, net.slope[j] * series[k, j] * (net.by_target or side[j] == OUTER), net.jump[j])
        for i in range(size):
            counted = side[i] == OUTER or not net.by_target
            velocity[i] = plain[i] + counted * jumped[i] - net.decay[i] * series[k, i]
        if sliding and not net.by_target and not _balance(net, side, sliding, outputs, velocity, shares):
            return -1
        guard, term = _record(net, x, side, k, length, bounds, work, series, guards)
        if k and guard < net.precision:
            return k
        negligible = term < net.precision and not sliding
    return _TERMS - 1


@kernel()
def _record(
    net: Neurons,
    x: Floats,
    side: Any,
    k: int,
    length: float,
    bounds: Floats,
    work: Floats,
    series: Floats,
    guards: Floats,
) -> tuple[float, float]:
    """Term k of the guards and term k + 1 of the state. Gives the largest of each."""
    jumped, velocity, shares, largest, term = work[1], work[2], work[4], 0.0, 0.0
    for i in range(len(x)):
        scale = 1 / max(abs(x[i]), net.unit)
        series[k + 1, i] = 0.0 if side[i] == SLIDING else velocity[i] * (length / (k + 1))
        term = max(term, abs(series[k + 1, i]) * scale)
        if side[i] != SLIDING:
            low = (series[k, i] - (0.0 if k else bounds[0, i])) * scale
            high = ((0.0 if k else bounds[1, i]) - series[k, i]) * scale
        elif net.by_target:
            outwards = np.sign(x[i]) * scale * net.longest_step
            low, high = outwards * velocity[i], -outwards * (velocity[i] + jumped[i])
        else:
            low, high = shares[i], (k == 0) - shares[i]
        guards[0, k, i], guards[1, k, i], largest = low, high, max(largest, abs(low), abs(high))
    return largest, term


@kernel()
def _add(total: Floats, factor: float, column: Floats) -> None:
    if factor != 0:
        for i in range(len(total)):
            total[i] += factor * column[i]


@kernel()
def _balance(net: Neurons, side: Any, count: int, outputs: Floats, velocity: Floats, shares: Floats) -> bool:
    """The shares of their jumps that hold the sliding neurons still. False if there are none."""
    members, system, filled = np.zeros(count, np.int64), np.zeros((count, count + 1)), 0
    for i in range(len(side)):
        if side[i] == SLIDING:
            members[filled], filled = i, filled + 1
    for a in range(count):
        for b in range(count):
            system[a, b] = net.jump[members[b], members[a]] * outputs[members[b]]
        system[a, count] = -velocity[members[a]]
    for a in range(count):
        own = abs(net.jump[members[a], members[a]] * outputs[members[a]])
        if abs(system[a, a]) < 1e-10 * own:
            # A row that says nothing new leaves its share free, and any choice gives a solution.
            for b in range(count + 1):
                if abs(system[a, b]) > 1e-10 * own:
                    return False
                system[a, b] = own * (a == b)
        for b in range(count):
            _add(system[b], 0.0 if a == b else -system[b, a] / system[a, a], system[a])
    for a in range(count):
        j = members[a]
        shares[j] = system[a, count] / system[a, a]
        _add(velocity, shares[j] * outputs[j], net.jump[j])
    return True


@kernel()
def _first_event(guards: Floats, degree: int, precision: float) -> tuple[float, int, int]:
    """The share of the step at which a guard first falls below zero, with its neuron and its number."""
    first, neuron, which, size = 1.0, -1, 0, guards.shape[2]
    for guard in range(2):
        for i in range(size):
            change = curvature = 0.0
            for k in range(1, degree + 1):
                change += abs(guards[guard, k, i])
                curvature += k * (k - 1) * abs(guards[guard, k, i])
            if guards[guard, 0, i] < change:
                share = _first_zero(guards[guard, :, i], degree, curvature, precision, first)
                if share < first:
                    first, neuron, which = share, i, guard
    return first, neuron, which


@kernel()
def _first_zero(guard: Floats, degree: int, curvature: float, precision: float, limit: float) -> float:
    """Steps that cannot pass a zero: the guard lies above a parabola. Negative if floats cannot follow."""
    share = 0.0
    for _ in range(1000):
        value, rate = 0.0, 0.0
        for k in range(degree, -1, -1):
            value, rate = value * share + guard[k], rate * share + value
        room = value + precision
        if value < -precision / 2 or (rate < 0 and room < -rate * share * 1e-15):
            return share
        root = np.sqrt(rate * rate + 2 * curvature * room)
        share += 2 * room / (root - rate) if rate < 0 else (root + rate) / curvature if curvature else limit
        if share >= limit:
            return limit
    return -1.0


@kernel()
def _evaluate(series: Floats, degree: int, share: float, state: Floats) -> None:
    for i in range(len(state)):
        state[i] = 0.0
    for k in range(degree + 1, -1, -1):
        for i in range(len(state)):
            state[i] = state[i] * share + series[k, i]


@kernel()
def _cross(
    net: Neurons, x: Floats, side: Any, flat: Any, i: int, guard: int, bound: float, push: float
) -> None:
    """The regime of neuron i after its guard has run out. `push` is what all jumps add to its velocity."""
    if side[i] == SLIDING:
        outwards = guard == 1
        side[i] = OUTER if outwards else INNER
    else:
        x[i], outwards = bound, (guard == 1) == (bound > 0)
        if abs(bound) == net.threshold[i]:
            opposed = (push * bound if net.by_target else net.jump[i, i]) < 0
            side[i] = SLIDING if opposed else OUTER if outwards else INNER
    flat[i] = abs(x[i]) > net.corner[i] or (abs(x[i]) == net.corner[i] and outwards)
