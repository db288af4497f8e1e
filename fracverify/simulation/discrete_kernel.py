"""The compiled loop of discrete time: x(k) = mem x(k) + F(k, x(k)), or a jump from x(k - 1)."""

from typing import NamedTuple

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers, Program, execute
from fracverify.simulation.nabla_memory import NablaModes, remember
from fracverify.simulation.newton import Workspace, newton

ACCURACY = 1e-12
FLOOR_SHARE = 1e-3
"""A state is solved for relative to its own size plus this share of its scale, or of the largest state."""
LEAST_FLOOR = 1e-290
_CREEP = 1e-5


class Memory(NamedTuple):
    orders: Floats
    modes: NablaModes
    sums: Floats
    start: Floats
    start_weights: Floats
    """The weight g_{k-1} of x(0), for each state."""


class Stretch(NamedTuple):
    """Consecutive steps, one to a row."""

    first: int
    impulses: Integers
    """The number of the impulse at each step, or 0."""
    sources: Integers
    """The step that each delayed input reads. Values from before step 0 are already in `inputs`."""
    inputs: Floats
    known: Floats


class Impulse(NamedTuple):
    program: Program
    registers: Floats
    carried: int
    """How many of the first states take their ordinary step."""
    first_level: int
    couplings: Floats
    """The coupling of an ordinary step, then that of an impulse."""


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _recall(memory: Memory, last: Floats, older: Floats, k: int, known: Floats) -> None:
    for a in range(len(known)):
        total = memory.start_weights[a] * memory.start[a]
        memory.start_weights[a] *= (k - memory.orders[a]) / k
        if k > 1:
            total += memory.orders[a] * last[a]
        if k > 2:
            total += remember(memory.modes, a, memory.sums[a], older[a])
        known[a] = total


@kernel(_nrt=False)
def jump(impulse: Impulse, number: int, before: Floats, now: Floats, known: Floats) -> None:
    """Sets the states that jump, in `now` and `known`. The others in `now` have taken their step, or will."""
    program, registers = impulse.program, impulse.registers
    registers[0] = number
    for a in range(len(before)):
        registers[1 + a] = before[a]
    for a in range(impulse.carried):
        registers[1 + len(before) + a] = now[a] - before[a]
    execute(program, registers, range(len(program.code)))
    for a in range(impulse.carried, impulse.first_level):
        now[a] = known[a] = registers[program.outputs[a]]


@kernel(_nrt=False, forceinline=True)
def set_floors(known: Floats, scales: Floats, floors: Floats) -> None:
    largest = 0.0
    for a in range(len(known)):
        largest = max(largest, abs(known[a]))
    for a in range(len(known)):
        floors[a] = FLOOR_SHARE * min(largest, max(abs(known[a]), scales[a])) + LEAST_FLOOR


@kernel(_nrt=False)
def march(
    state: Floats,
    mask: int,
    memory: Memory,
    stretch: Stretch,
    impulse: Impulse,
    state_of: Integers,
    program: Program,
    space: Workspace,
    floors: Floats,
    scales: Floats,
    start: int,
) -> int:
    """Take the stretch's steps from row `start` on, and give the first row that is not taken.

    Step k is row k & mask of `state`, which can thus be a ring that holds only the recent past.
    The returned row's `inputs` and `known` are ready, for the caller to solve it. An empty
    workspace leaves every implicit step to the caller.
    """
    size = state.shape[1]
    solves_at_jumps = impulse.carried > 0 or impulse.first_level < size
    for row in range(start, len(stretch.impulses)):
        k, jumps = stretch.first + row, stretch.impulses[row] > 0
        last, x = state[(k - 1) & mask], state[k & mask : (k & mask) + 1]
        older = state[max(k - 2, 0) & mask]
        _recall(memory, last, older, k, stretch.known[row])
        for a in range(size):
            # A state that creeps is carried on, which often spares Newton's second evaluation.
            change = last[a] - older[a]
            x[0, a] = last[a] + change if abs(change) < _CREEP * abs(last[a]) else last[a]
        if jumps:
            jump(impulse, stretch.impulses[row], last, x[0], stretch.known[row])
            if not solves_at_jumps:
                continue
        reads_itself = False
        for d in range(len(state_of)):
            source = stretch.sources[row, d]
            reads_itself |= source == k
            if 0 <= source < k:
                stretch.inputs[row, 1 + size + d] = state[source & mask, state_of[d]]
        if reads_itself or len(space.pivots) == 0:
            return row
        if solves_at_jumps and (jumps or stretch.impulses[row - 1] or row == 0):
            space.pivots[0] = -1
        inputs, known = stretch.inputs[row : row + 1], stretch.known[row : row + 1]
        set_floors(known[0], scales, floors)
        if not newton(
            program, space, inputs, known, impulse.couplings[int(jumps)], x, ACCURACY, floors, scales
        ):
            return row
        if jumps:
            jump(impulse, stretch.impulses[row], last, x[0], known[0])
    return len(stretch.impulses)
