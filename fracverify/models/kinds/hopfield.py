"""Hopfield networks, in discrete or continuous time."""

from fracverify.models.dynamics import Dynamics
from fracverify.models.dynamics_keys import read_time
from fracverify.models.matrix import Matrix
from fracverify.models.network import NETWORK_KEYS, NetworkModel, read_network, read_square
from fracverify.models.table import Table
from fracverify.models.terms import Term


class Hopfield(NetworkModel):
    """D x_i = -decay_i x_i + sum_j weights[i][j] f_j(x_j) + the delayed terms + input_i."""

    kind = "hopfield"
    NAME = "Hopfield network"
    KEYS = (*NETWORK_KEYS, "decay", "weights", "activation")

    @classmethod
    def read(cls, table: Table) -> Dynamics:
        time = read_time(table)
        weights, orders = read_square(table, "weights")
        linear = Matrix.from_diagonal([-decay for decay in table.vector("decay", len(orders), ("t",))])
        present = Term(weights, table.functions("activation", len(orders)))
        return read_network(table, time, orders, linear, present)


MODEL = Hopfield
