"""Hopfield networks, in discrete or continuous time."""

from fracverify.models.dynamics import Dynamics
from fracverify.models.dynamics_keys import read_time
from fracverify.models.function_classes import read_activation
from fracverify.models.keys import Array, Vector, key
from fracverify.models.matrix import Matrix
from fracverify.models.network import NetworkModel, read_network, read_square
from fracverify.models.table import Table
from fracverify.models.terms import Term


class Hopfield(NetworkModel):
    """D x_i = -decay_i x_i + sum_j weights[i][j] f_j(x_j) + the delayed terms + input_i."""

    kind = "hopfield"
    NAME = "Hopfield network"

    decay: Vector = key("The rate at which each neuron decays; it may be a formula in t.")
    weights: Array = key("A square matrix, whose entries may be formulas in t.")
    activation: Vector = key('The f_j: a name such as "tanh", or a formula in x.')

    @classmethod
    def read(cls, table: Table) -> Dynamics:
        time = read_time(table)
        weights, orders = read_square(table, "weights")
        linear = -Matrix.from_diagonal(table.vector("decay", len(orders), ("t",)))
        present = Term(weights, read_activation(table, len(orders), "f"))
        return read_network(table, time, orders, linear, present)


MODEL = Hopfield

STARTER = """\
# A Hopfield network:
#   D x_i = -decay_i x_i + sum_j weights[i][j] f_j(x_j) + (delayed terms) + input_i
# Next: fracverify certify net.toml, or fracverify simulate net.toml --until 50 --plot net.png

kind = "hopfield"
time = "discrete"          # Caputo nabla; or "continuous", Caputo
order = 0.9                # 0 < order <= 1
decay = 2                  # one value for every neuron, or a list
weights = [[1.2, -1.4], ["g", "3/5"]]   # or "W.csv", "data.mat:W", "[1.2 -1.4; 0.8 0.6]"
activation = "tanh"        # saturation, sigmoid, relu, ...; a formula in x; or a list
input = [0.2, "sin(t)"]    # default 0
initial = [1, -2]          # for simulation only
# claims = ["bounded", "contracting"]   # default: from the model's structure

[parameters]
g = "0.5 +- 0.1"           # a number, or a range that the claims must cover

# [[delays]]
# weights = [[0.1, 0], [0, 0.1]]
# lag = 2                  # or a formula in t

[impulses]
every = 5                  # or times = [3, 7]; or min_gap = 3, for every such schedule
gain = ["4/5", 0.9]        # the state is multiplied by it
# memory = "restart"       # or "keep"; required in continuous time

# [controller]             # a copy y of the network follows x
# feedback = 4             # adds -feedback (y - x) to y's equation
# impulses = true          # the impulses multiply y - x, and leave x alone
"""
