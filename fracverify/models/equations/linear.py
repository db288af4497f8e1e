"""Linear models that need a chain: a `characteristic` function, and orders above 1."""

import dataclasses
import functools
from collections import defaultdict

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.printing import to_text
from fracverify.expressions.summands import ONE, affine_parts, scaled
from fracverify.expressions.tree import Call, Expr, Name, Number, call, is_zero, number, total
from fracverify.models.dynamics import Dynamics
from fracverify.models.dynamics_keys import check_lag, enclosure, read_equilibrium, read_initial
from fracverify.models.equations.chains import Chains, breaks, chains_of
from fracverify.models.equations.reads import collected
from fracverify.models.equations.reals import ZERO
from fracverify.models.matrix import Matrix, Position
from fracverify.models.table import Table
from fracverify.models.terms import Lag, Neutral, Term

_S = Name("s")
_HIGHEST_POWER = 30
QuasiPolynomial = dict[tuple[Expr, Expr], Expr]
"""The factor of each s^order exp(-lag s), by (order, lag)."""


def with_orders_up_to_one(table: Table, form: Dynamics) -> Dynamics:
    """A state of order q above 1 gets its rate as a link: x' = v, and D^(q - 1) v is its right side."""
    try:
        chains = chains_of(table, form.states, [{order} for order in form.orders])
    except InputError as error:
        raise error.at(key="order", value=table.raw("order")) from None
    rates = table.vector("initial_rate", form.size, default=0)
    chains.check_rates(table, rates)
    if not chains.links:
        return form
    if form.controller or (form.impulses and "norm" in form.impulses.state_names):
        problem = "above 1 cannot stand beside a [controller], or a surface in norm(x)"
        table.fail("order", problem, "Type the model as the `equations` of a `system`.")
    size, links = form.size, len(chains.links)
    padding = (ZERO,) * links

    def placed(matrix: Matrix, own: Matrix) -> Matrix:
        return Matrix.block([[matrix, Matrix.zeros(size, links)], [Matrix.zeros(links, size), own]])

    def moved(matrix: Matrix, own: Matrix | None = None) -> Matrix:
        return placed(matrix, own or Matrix.zeros(links)).take(chains.sources)

    impulses = form.impulses and dataclasses.replace(
        form.impulses,
        gain=placed(form.impulses.gain, Matrix.identity(links)),
        add=form.impulses.add and form.impulses.add + padding,
    )
    return dataclasses.replace(
        form,
        orders=chains.orders,
        states=chains.names,
        initial=chains.initial(form.initial, rates),
        linear=moved(form.linear, Matrix.identity(links)),
        terms=tuple(
            dataclasses.replace(
                term, weights=moved(term.weights), activation=term.activation + term.activation[:1] * links
            )
            for term in form.terms
        ),
        input=tuple((*form.input, *padding)[source] for source in chains.sources),
        impulses=impulses,
        auxiliary=links,
    )


def read_characteristic(table: Table) -> Dynamics:
    """The sum of c s^q exp(-lag s) stands for the equation in which the c D^q x(t - lag) add up to 0."""
    for key in ("order", "matrix", "input", "delays", "impulses", "controller"):
        if key in table:
            table.fail(key, "cannot stand beside `characteristic`", "Remove one of them.")
    table.choice("time", ("continuous",), "continuous")
    written = table.raw("characteristic")
    try:
        function = table.scope.entry(table.text("characteristic").partition("=")[0], "characteristic", ("s",))
        if "=" in written and written.partition("=")[2].strip() != "0":
            raise InputError("must have 0 as its right side", remedy="Move every term to the left.")
        return _realised(table, {key: c for key, c in _expanded(function).items() if not is_zero(c)})
    except InputError as error:
        raise error.at(key="characteristic", value=written) from None


def _realised(table: Table, terms: QuasiPolynomial) -> Dynamics:
    orders = {order for order, _ in terms} - {ZERO}
    if not orders or not all(
        0 < enclosure(table, q).lo <= enclosure(table, q).hi <= _HIGHEST_POWER for q in orders
    ):
        raise InputError(
            f"needs powers of s above 0 and up to {_HIGHEST_POWER}",
            remedy='Write, say, "s^1.5 + 2*s^0.5 + 1".',
        )
    chains = Chains(("x",), (breaks(table, orders),))
    lower: list[Expr] = [ZERO, *chains.levels[0]]
    highest = lower.pop()
    leading = terms.pop((highest, ZERO), ZERO)
    if 0 in enclosure(table, leading):
        raise InputError(
            f"its highest power, s^{to_text(highest)}, needs an undelayed term whose factor is never 0",
            remedy="Check the leading term.",
        )
    size, last = len(lower), len(lower) - 1
    entries: dict[Expr, dict[Position, Expr]] = defaultdict(
        dict, {ZERO: {(k, k + 1): ONE for k in range(last)}}
    )
    neutral = []
    for (order, lag), factor in terms.items():
        check_lag(table, "characteristic", lag, "continuous", "Write a delay as exp(-lag*s).")
        if order == highest:
            neutral.append(Neutral(Matrix.from_entries((size, size), {(last, last): -factor / leading}), lag))
        else:
            entries[lag][last, lower.index(order)] = -factor / leading
    matrices = {lag: Matrix.from_entries((size, size), own) for lag, own in entries.items()}
    rates = table.vector("initial_rate", 1, default=0)
    chains.check_rates(table, rates)
    return Dynamics(
        time="continuous",
        orders=chains.orders,
        states=chains.names,
        initial=chains.initial(read_initial(table, 1), rates),
        linear=matrices.pop(ZERO),
        terms=tuple(Term(weights, (Name("x"),) * size, Lag(lag)) for lag, weights in matrices.items()),
        input=(ZERO,) * size,
        neutral=tuple(neutral),
        equilibrium=read_equilibrium(table, 1),
        auxiliary=last,
    )


def _expanded(formula: Expr) -> QuasiPolynomial:
    if _S.name not in formula.names:
        return {(ZERO, ZERO): formula}
    if formula == _S:
        return {(ONE, ZERO): ONE}
    match formula:
        case Call("+" | "-" as sign, (left, right)):
            return _gathered([*_expanded(left).items(), *_expanded(right if sign == "+" else -right).items()])
        case Call("neg", (inner,)):
            return {key: -factor for key, factor in _expanded(inner).items()}
        case Call("*", (left, right)):
            return _times(_expanded(left), _expanded(right))
        case Call("/", (left, right)) if _S.name not in right.names:
            return {key: factor / right for key, factor in _expanded(left).items()}
        case Call("sqrt", (base,)) if base == _S:
            return {(number(1) / 2, ZERO): ONE}
        case Call("^", (base, power)) if base == _S and _S.name not in power.names:
            return {(collected(power), ZERO): ONE}
        case Call("^", (base, Number(power))) if power in range(1, _HIGHEST_POWER + 1):
            return functools.reduce(_times, [_expanded(base)] * int(power))
        case Call("exp", (power,)) if parts := affine_parts(power, (_S.name,)):
            return {(ZERO, collected(-parts[_S])): call("exp", parts[ONE]) if ONE in parts else ONE}
    raise InputError(
        f"`{to_text(formula)[:60]}` is not a sum of terms c*s^q*exp(-lag*s)",
        remedy="Multiply out any denominator.",
    )


def _times(left: QuasiPolynomial, right: QuasiPolynomial) -> QuasiPolynomial:
    if len(left) * len(right) > 10 * limits.DELAYS:
        raise InputError(f"is past the limit of {10 * limits.DELAYS} terms", remedy="Simplify it.")
    return _gathered(
        [
            ((collected(p + q), collected(a + b)), scaled(c, d))
            for (p, a), c in left.items()
            for (q, b), d in right.items()
        ]
    )


def _gathered(terms: list[tuple[tuple[Expr, Expr], Expr]]) -> QuasiPolynomial:
    found: dict[tuple[Expr, Expr], list[Expr]] = defaultdict(list)
    for key, factor in terms:
        found[key].append(factor)
    return {key: total(factors) for key, factors in found.items()}
