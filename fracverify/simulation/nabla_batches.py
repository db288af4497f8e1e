"""The memory of every end of every cut, in one compiled loop."""

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats
from fracverify.simulation.nabla_memory import NablaModes, remember


@kernel()
def add_memory(modes: NablaModes, sums: Floats, before_last: Floats, state: Floats) -> None:
    """Adds the sum of c_j x(t - j) over j >= 2 to `state`. The states are by [end][neuron]."""
    for neuron in range(state.shape[1]):
        for end in range(state.shape[0]):
            state[end, neuron] += remember(modes, neuron, sums[neuron, end], before_last[end, neuron])
