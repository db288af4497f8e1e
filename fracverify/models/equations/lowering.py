"""From typed equations to the one form."""

import dataclasses
import functools
from fractions import Fraction

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, is_zero, number
from fracverify.models.dynamics import Dynamics, Time
from fracverify.models.dynamics_keys import JUMP_KEYS, read_impulses
from fracverify.models.equations.arrays import Array, misfit
from fracverify.models.equations.chains import Chains
from fracverify.models.equations.dynamic import DynamicEvaluator
from fracverify.models.equations.jumps import read_jump, read_trigger
from fracverify.models.equations.per_state import as_affine, of_the_present, read_column, scalars_of
from fracverify.models.equations.reads import T
from fracverify.models.equations.reals import SCALAR, ZERO, entries_of, names_of, stacked
from fracverify.models.equations.solving import solve
from fracverify.models.matrix import Matrix
from fracverify.models.scope import check_magnitude
from fracverify.models.table import Table
from fracverify.models.terms import Combination, DelayedState


def typed_equations(table: Table, evaluator: DynamicEvaluator) -> dict[str, object]:
    """Each equation by its key. A `field` is the equations' right sides."""
    if ("field" in table) == ("equations" in table):
        table.fail("equations", "needs exactly one of `equations` and `field`", 'Write ["D(x) = -x"].')
    key = "field" if "field" in table else "equations"
    texts = written if isinstance(written := table.raw(key), list) else [written]
    if key == "field":
        if len(texts) != len(sizes := evaluator.states.sizes):
            table.fail(key, f"has {len(texts)} entries, not {len(sizes)}", "Give one per state.")
        texts = [f"D({state}) = {text}" for state, text in zip(sizes, texts, strict=True)]
    if not 0 < len(texts) <= limits.DENSE_NEURONS:
        table.fail(key, f"needs 1 to {limits.DENSE_NEURONS} equations", 'Write, say, ["D(x) = -x"].')
    return {f"{key}[{place}]": text for place, text in enumerate(texts, 1)}


def read_equations(table: Table) -> tuple[Dynamics, DynamicEvaluator]:
    """The form with nothing recognised yet, and the evaluator, for further formulas in its states."""
    stepping = table.choice("time", ("discrete", "continuous", "delta"))
    time: Time = "continuous" if stepping == "continuous" else "discrete"
    evaluator = DynamicEvaluator(table, time)
    if "order" in table:
        _read_orders(evaluator)
    evaluator.read_definitions()
    reads, states = evaluator.reads, evaluator.states.scalars
    residuals, owners = [], list[str]()
    for key, text in typed_equations(table, evaluator).items():
        try:
            residuals.append(_residual(evaluator, text))
        except InputError as error:
            raise error.at(key=key, value=text) from None
        owners += [key] * residuals[-1].weights.shape[0]
        if len(owners) > limits.DENSE_NEURONS:
            table.fail(
                "equations", f"is past the limit of {limits.DENSE_NEURONS} rows", "Give one for each state."
            )
    chains, highest, neutral = solve(reads, stacked(residuals), owners)
    if stepping == "delta":
        highest = _one_step_back(evaluator, chains, highest, [term.lag for term in neutral])
    typed = chains.right_side(highest)
    _check_magnitudes(typed.weights)
    evaluator.check_definitions()
    table.scope.states = chains.names
    used = names_of(typed)
    past = [name for name, reading in reads.readings.items() if name in used and not is_zero(reading.lag)]
    jump, trigger = (
        functools.partial(read_jump, evaluator, chains),
        functools.partial(read_trigger, evaluator),
    )
    form = Dynamics.as_typed(
        time=time,
        orders=chains.orders,
        states=chains.names,
        initial=_read_initial(evaluator, chains),
        typed=typed,
        delayed=tuple(
            DelayedState(name, reads.readings[name].state, reads.readings[name].lag) for name in past
        ),
        distributed=tuple(each for name, each in reads.integrals.items() if name in used),
        neutral=neutral,
        impulses=read_impulses(table, time, states, JUMP_KEYS, jump, trigger),
        equilibrium=_read_equilibrium(evaluator),
        auxiliary=len(chains.links),
        error=_read_error(evaluator, chains) if "error" in table else None,
    )
    return dataclasses.replace(form, classes=table.scope.classes_in(form)), evaluator


def _residual(evaluator: DynamicEvaluator, text: object) -> Combination:
    tree = evaluator.parsed(text)
    if not (isinstance(tree, Call) and tree.function == "=="):
        raise InputError("is not one equation", remedy='Write, say, "D(x) = -A*x".')
    evaluator.refuse_product_with_d(tree.args[1])
    if getattr(tree.args[0], "function", "") == "'":
        raise InputError(
            "`'` is the transpose, so the equation has no highest derivative", remedy="Write D(x, 1)."
        )
    left, right = map(evaluator.evaluated, tree.args)
    if max(left.shape[1], right.shape[1]) > 1 or (
        right.shape != left.shape and not _broadcasts(evaluator, left, right)
    ):
        raise misfit("the two sides", left, right, remedy="Both must be columns of one size.")
    return evaluator.arrays.interleaved(evaluator.arrays.sum(right, left, subtract=True), evaluator.dimension)


def _broadcasts(evaluator: DynamicEvaluator, *sides: Array) -> bool:
    """A scalar side fills a column, unless it holds a derivative, which would then have several equations."""
    readings = evaluator.reads.readings
    scalar = next((side for side in sides if side.shape == SCALAR), None)
    return scalar is not None and all(readings[name].order is None for name in scalar.names & readings.keys())


def _one_step_back(
    evaluator: DynamicEvaluator, chains: Chains, right: Combination, lags: list[Expr]
) -> Combination:
    """A delta step is a nabla step whose right side is read at t - 1."""
    if chains.links or any(T.name in lag.names for lag in lags):
        evaluator.table.fail(
            "time",
            "with several orders of a state or a varying neutral lag, what is read a step back is ambiguous",
            'Write time = "discrete", and each such value as x(t - 1).',
        )
    return evaluator.arrays.reals.combination(evaluator.reads.shifted(right, T - 1, checked=False))


def _check_magnitudes(weights: Matrix) -> None:
    try:
        largest = float(abs(weights.floats).max(initial=0))
    except OverflowError:
        largest = float("inf")
    try:
        check_magnitude(largest * (1 - 1e-9))
    except InputError as error:
        raise InputError(f"a weight {error.problem}", key="equations", remedy=error.remedy) from None


def _read_error(evaluator: DynamicEvaluator, chains: Chains) -> Matrix:
    table, columns = evaluator.table, []
    written = table.raw("error")
    try:
        for text in written if isinstance(written, list) and written else [written]:
            value = of_the_present(evaluator, evaluator.parsed(text))
            if value.shape[1] != 1:
                raise misfit("an error", value, remedy="It must be a column.")
            columns.append(evaluator.arrays.interleaved(value, evaluator.dimension))
    except InputError as error:
        raise error.at(key="error", value=written) from None
    affine = as_affine(stacked(columns), chains.names)
    if affine is None or not all(map(is_zero, affine[1])) or affine[0].is_zero:
        table.fail("error", "must be a sum of states with constant factors", 'Write, say, "y - 2*x".')
    size = len(chains.states)
    if max(affine[0].nonzero_columns()) >= size:
        table.fail("error", "cannot hold a derivative", "Leave it out: the error's derivatives are included.")
    return chains.error(affine[0].take(affine[0].nonzero_rows(), range(size)))


def _read_initial(evaluator: DynamicEvaluator, chains: Chains) -> tuple[Expr, ...]:
    table, size = evaluator.table, len(chains.states)
    if "initial" in table:
        starts = scalars_of(evaluator, read_column(evaluator, table, "initial", ("t",)))
    else:
        # Equal starts would hide any synchronization error.
        starts = tuple(number(Fraction(1, place + 1)) if "error" in table else ONE for place in range(size))
    rates: tuple[Expr, ...] = (ZERO,) * size
    if "initial_rate" in table:
        rates = scalars_of(evaluator, read_column(evaluator, table, "initial_rate", (), 0))
        chains.check_rates(table, rates)
    return chains.initial(starts, rates)


def _read_equilibrium(evaluator: DynamicEvaluator) -> tuple[Expr, ...]:
    table = evaluator.table
    return (
        scalars_of(evaluator, read_column(evaluator, table, "equilibrium", ()))
        if "equilibrium" in table
        else ()
    )


def _read_orders(evaluator: DynamicEvaluator) -> None:
    """Gives a bare D, and `alpha`, their meaning."""
    table = evaluator.table
    try:
        orders = entries_of(read_column(evaluator, table, "order", ()).real("an order"))
        for order in set(orders):
            evaluator.reads.check_order(order)
    except InputError as error:
        raise error.at(key="order", value=table.raw("order")) from None
    evaluator.orders = [order for order in orders for _ in range(evaluator.dimension)]
    table.scope.order = orders[0] if len(set(orders)) == 1 else None
