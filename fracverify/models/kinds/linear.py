"""Linear systems, in discrete or continuous time."""

from fracverify.models.dynamics import Dynamics
from fracverify.models.dynamics_keys import read_time
from fracverify.models.network import NETWORK_KEYS, NetworkModel, read_network, read_square
from fracverify.models.table import Table


class Linear(NetworkModel):
    """D x = matrix x, with any delayed terms and input."""

    kind = "linear"
    NAME = "Linear system"
    KEYS = (*NETWORK_KEYS, "matrix")

    @classmethod
    def read(cls, table: Table) -> Dynamics:
        time = read_time(table)
        matrix, orders = read_square(table, "matrix")
        return read_network(table, time, orders, matrix, None)

    def default_claims(self) -> tuple[str, ...]:
        claims = super().default_claims()
        return ("stable",) if "stable" in claims else claims

    def preferred_rule(self, claim: str) -> str | None:
        return "spectrum" if claim == "stable" and not self.ranges else None


MODEL = Linear
