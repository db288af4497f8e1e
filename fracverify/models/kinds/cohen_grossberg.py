"""Cohen-Grossberg networks, in continuous time."""

import dataclasses

from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.network import NETWORK_KEYS, NetworkModel, read_network, read_square
from fracverify.models.table import Table
from fracverify.models.terms import Term


class CohenGrossberg(NetworkModel):
    """D x_i = -amplification_i(x_i) [behaviour_i(t, x_i) - sum_j weights[i][j] f_j(x_j) - input_i]."""

    kind = "cohen-grossberg"
    NAME = "Cohen-Grossberg network"
    KEYS = (*NETWORK_KEYS, "amplification", "behaviour", "weights", "activation")

    @classmethod
    def read(cls, table: Table) -> Dynamics:
        table.choice("time", ("continuous",), "continuous")
        weights, orders = read_square(table, "weights")
        size = len(orders)
        present = Term(weights, table.functions("activation", size))
        return dataclasses.replace(
            read_network(table, "continuous", orders, Matrix.zeros(size), present),
            amplification=table.functions("amplification", size),
            behaviour=table.functions("behaviour", size, ("t", "x")),
        )


MODEL = CohenGrossberg
