"""Linear systems, in discrete or continuous time."""

from fracverify.models.dynamics import Dynamics
from fracverify.models.dynamics_keys import enclosure, read_time
from fracverify.models.keys import Array, Vector, key
from fracverify.models.network import NetworkModel, read_network, read_square
from fracverify.models.table import Table


class Linear(NetworkModel):
    """D x = matrix x, with any delayed terms and input."""

    kind = "linear"
    NAME = "Linear system"

    matrix: Array | None = key("A square matrix, whose entries may be formulas in t.", default=None)
    order: Vector | None = key(
        "One for all states, or one for each. Up to 2 in continuous time.", default=None
    )  # type: ignore[assignment]
    characteristic: str | None = key('In place of both: as in "s^1.5 + 2*s^0.5*exp(-s) + 1".', default=None)
    initial_rate: Vector = key("x'(0), above order 1.", default=0)

    @classmethod
    def read(cls, table: Table) -> Dynamics:
        if "characteristic" in table:
            from fracverify.models.equations.linear import read_characteristic

            return read_characteristic(table)
        time = read_time(table)
        matrix, orders = read_square(table, "matrix", 2 if time == "continuous" else 1)
        form = read_network(table, time, orders, matrix, None)
        if "initial_rate" in table or any(enclosure(table, order).hi > 1 for order in set(orders)):
            from fracverify.models.equations.linear import with_orders_up_to_one

            return with_orders_up_to_one(table, form)
        return form

    def default_claims(self) -> tuple[str, ...]:
        claims = super().default_claims()
        return ("stable",) if "stable" in claims else claims

    def preferred_rule(self, claim: str) -> str | None:
        is_plain = not (self.ranges or self.form.has_delays or self.form.impulses)
        return "spectrum" if claim == "stable" and is_plain else None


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
