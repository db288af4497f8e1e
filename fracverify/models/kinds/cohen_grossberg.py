"""Cohen-Grossberg networks, in continuous time."""

import dataclasses
from typing import Literal

from fracverify.models.dynamics import Dynamics
from fracverify.models.function_classes import read_activation
from fracverify.models.keys import Array, Vector, key
from fracverify.models.matrix import Matrix
from fracverify.models.network import NetworkModel, read_network, read_square
from fracverify.models.table import Table
from fracverify.models.terms import Term


class CohenGrossberg(NetworkModel):
    """D x_i = -amplification_i(x_i) [behaviour_i(t, x_i) - sum_j weights[i][j] f_j(x_j) - input_i]."""

    kind = "cohen-grossberg"
    NAME = "Cohen-Grossberg network"

    amplification: Vector = key("Positive, bounded formulas in x.")
    behaviour: Vector = key("Formulas in t and x.")
    weights: Array = key("A square matrix, whose entries may be formulas in t.")
    activation: Vector = key('The f_j: a name such as "tanh", or a formula in x.')
    time: Literal["continuous"] = key("Always continuous.", default="continuous")

    @classmethod
    def read(cls, table: Table) -> Dynamics:
        table.choice("time", ("continuous",), "continuous")
        weights, orders = read_square(table, "weights")
        size = len(orders)
        present = Term(weights, read_activation(table, size, "f"))
        return dataclasses.replace(
            read_network(table, "continuous", orders, Matrix.zeros(size), present),
            amplification=table.functions("amplification", size),
            behaviour=table.functions("behaviour", size, ("t", "x")),
        )


MODEL = CohenGrossberg

STARTER = """\
# A Cohen-Grossberg network in continuous (Caputo) time:
#   D x_i = -amplification_i(x_i) [behaviour_i(t, x_i) - sum_j weights[i][j] f_j(x_j) - input_i]
# Next: fracverify certify net.toml

kind = "cohen-grossberg"
time = "continuous"
order = 0.8
amplification = ["1 - 0.3*sin(x)", "1 + 0.2*cos(x)"]   # formulas in x
behaviour = "(5 + sin(t))*x"                           # formulas in t and x
weights = [["-0.7 + 0.1*sin(t)", 0.4], ["0.5 +- 0.05", -0.2]]
activation = "saturation"
input = ["sin(t)", "cos(sqrt(2)*t)"]
initial = [1, -1]          # for simulation only
claims = ["bounded", "contracting"]   # and "almost-periodic", without the delay

[[delays]]                 # a further sum, of f_j(x_j(t - lag))
weights = [[0.1, 0], [0, -0.1]]
lag = 1

[impulses]
every = 1                  # or surface = "norm(x) + k", for state-dependent times
gain = [0.5, 0.25]
memory = "restart"         # the lower limit moves to each impulse; or "keep"
"""
