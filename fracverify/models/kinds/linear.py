"""Linear systems, in discrete or continuous time."""

from fracverify.models.dynamics import Dynamics
from fracverify.models.dynamics_keys import read_time
from fracverify.models.keys import Array, key
from fracverify.models.network import NetworkModel, read_network, read_square
from fracverify.models.table import Table


class Linear(NetworkModel):
    """D x = matrix x, with any delayed terms and input."""

    kind = "linear"
    NAME = "Linear system"

    matrix: Array = key("A square matrix, whose entries may be formulas in t.")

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

STARTER = """\
# A linear system, D x = matrix x, decided by its eigenvalues.
# Next: fracverify certify linear.toml

kind = "linear"
time = "continuous"        # Caputo; or "discrete", Caputo nabla
order = 0.8                # or a list, with an order per state
matrix = [[0.1, 1], [-1, 0.1]]
initial = [1, 0]           # for simulation only
"""
