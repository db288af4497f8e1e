"""Finds the equal nodes of D x_i = f(x_i) - sum_j G_ij Gamma x_j, where each row of G sums to 0."""

import dataclasses
from dataclasses import dataclass

from fracverify.checker.rule import Rejected, demand
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Number
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix


@dataclass(frozen=True)
class Nodes:
    node: Dynamics
    """f."""
    graph: Matrix
    """G."""
    inner: Matrix
    """Gamma, with 1 as its first entry that is not 0."""

    @property
    def count(self) -> int:
        return self.graph.shape[0]


def nodes_of(form: Dynamics, size: int) -> Nodes:
    """Each node is `size` successive states."""
    count, own = form.size // size, range(size)
    demand(count > 1 and count * size == form.size, "the states do not fall into several nodes")
    for column in (form.orders, form.input, *(term.activation for term in form.terms)):
        demand(column == column[:size] * count, "the nodes differ")
    one = Matrix.identity(count)
    terms = tuple(
        dataclasses.replace(term, weights=term.weights.take(own, own), activation=term.activation[:size])
        for term in form.terms
    )
    pairs = zip(form.terms, terms, strict=True)
    demand(all(whole.weights == one.kron(part.weights) for whole, part in pairs), "the nodes' weights differ")
    graph, inner = _coupling(form.linear, size)
    linear = form.linear.take(own, own) + inner * graph[0, 0]
    demand(
        form.linear == one.kron(linear) - graph.kron(inner), "the coupling is not one graph times one matrix"
    )
    first = {part: getattr(form, part)[:size] for part in ("orders", "states", "initial", "input")}
    return Nodes(
        Dynamics(time=form.time, linear=linear, terms=terms, classes=form.classes, **first), graph, inner
    )


def _coupling(linear: Matrix, size: int) -> tuple[Matrix, Matrix]:
    """A guess from the first block off the diagonal, which the caller confirms."""
    between = (at for at, _ in linear.entries() if at[0] // size != at[1] // size)
    row, column = next(between, (None, None))
    if row is None or column is None or not isinstance(pivot := linear[row, column], Number):
        raise Rejected("no coupling between nodes is a number")
    top, left = row - row % size, column - column % size
    inner = linear.take(range(top, top + size), range(left, left + size)) * (ONE / pivot)
    links = linear.take(range(row % size, linear.shape[0], size), range(column % size, linear.shape[0], size))
    links -= Matrix.from_diagonal(links.diagonal())
    demand(not (inner.formulas or links.formulas), "the coupling must be given in numbers")
    return Matrix.from_diagonal(links.row_sums(range(links.shape[0]))) - links, inner
