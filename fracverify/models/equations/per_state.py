"""Keys with a value for each state, and formulas that may read the present state alone."""

from collections.abc import Collection

from fracverify.errors import InputError, suggestion
from fracverify.expressions.parser import CONNECTIVES, is_condition
from fracverify.expressions.summands import ONE, affine_parts
from fracverify.expressions.tree import Call, Expr, Name, call
from fracverify.models.equations.arrays import Array, common_shape
from fracverify.models.equations.dynamic import DynamicEvaluator
from fracverify.models.equations.evaluator import Frame
from fracverify.models.equations.reals import SCALAR, ZERO, entries_of, respread, sized
from fracverify.models.matrix import Matrix
from fracverify.models.table import Table
from fracverify.models.terms import Combination


def read_column(
    evaluator: DynamicEvaluator,
    table: Table,
    key: str,
    variables: Collection[str],
    default: int | None = None,
) -> Array:
    """One value for all entries, a list of them, or a table by state, in which `default` fills any gap."""
    sizes, label = evaluator.states.sizes, table.prefix + key
    written = table.raw(key, default)
    if not isinstance(written, dict):
        return _fitted(evaluator, evaluator.read(table, key, variables, default), sum(sizes.values()), label)
    if stranger := next((name for name in written if name not in sizes), None):
        raise InputError("is not a state", key=f"{label}.{stranger}", remedy=suggestion(stranger, sizes))
    rows = []
    for name, size in sizes.items():
        if name in written:
            value = evaluator.inner(written, name, f"{label}.", variables)
        elif default is None:
            table.fail(key, f"has no value for `{name}`", "Give one for each state.")
        else:
            value = Array.of(ONE * default)
        rows.append([_fitted(evaluator, value, size, f"{label}.{name}")])
    return evaluator.arrays.blocks(rows)


def scalars_of(evaluator: DynamicEvaluator, column: Array) -> tuple[Expr, ...]:
    """With the parts of each entry side by side."""
    parts = [entries_of(column.part(unit)) for unit in range(evaluator.dimension)]
    return tuple(part for entry in zip(*parts, strict=True) for part in entry)


def _fitted(evaluator: DynamicEvaluator, value: Array, size: int, label: str) -> Array:
    value = evaluator.arrays.transposed(value) if value.shape[0] == 1 else value
    if value.shape not in (SCALAR, (size, 1)):
        raise InputError(
            f"the shapes do not fit: it is {sized(value.shape)}, and the state is {sized((size, 1))}",
            key=label,
            remedy="Give one value, one for each entry, or a table such as { x = [1, 2], y = 0 }.",
        )
    return evaluator.arrays.filled(value, (size, 1))


def of_the_present(evaluator: DynamicEvaluator, tree: Expr, variables: Collection[str] = ()) -> Array:
    """A formula in the present state and these variables. D(x, q) may name a link of a chain."""
    value = evaluator.evaluated(tree, Frame({name: Array.of(Name(name)) for name in variables}))
    allowed = {*evaluator.scope.states, *evaluator.scope.ranges, *variables}
    if others := value.names - allowed:
        raise InputError(f"this entry cannot depend on `{min(others)}`", remedy="Leave it out.")
    return value


def conditions_of(evaluator: DynamicEvaluator, tree: Expr, variables: Collection[str] = ()) -> list[Expr]:
    """A condition on the present state: one for each entry of what it compares."""
    if not (isinstance(tree, Call) and is_condition(tree)):
        raise InputError("a relation is needed", remedy="Compare two formulas, as in x >= 1.")
    if tree.function in CONNECTIVES:
        parts = [conditions_of(evaluator, each, variables) for each in tree.args]
        if all(len(part) == 1 for part in parts):
            return [call(tree.function, *(part[0] for part in parts))]
        if tree.function == "and":
            return [each for part in parts for each in part]
        raise InputError(f"`{tree.function}` of whole columns is ambiguous", remedy="Name the entries: x_1.")
    sides = [of_the_present(evaluator, each, variables) for each in tree.args]
    shape = common_shape("a relation", *sides)
    left, right = (entries_of(side.real("a relation"), shape) for side in sides)
    return [call(tree.function.lstrip("."), *pair) for pair in zip(left, right, strict=True)]


def region_of(evaluator: DynamicEvaluator, text: str) -> list[Expr]:
    return conditions_of(evaluator, evaluator.parsed(text))


def lyapunov_of(evaluator: DynamicEvaluator) -> Expr:
    text = evaluator.table.raw("lyapunov")
    # x'*P*x serves for one state too, and a proof holds however its function was meant.
    evaluator.prime_may_be_a_rate = False
    try:
        return of_the_present(evaluator, evaluator.parsed(text)).scalar("a Lyapunov function")
    except InputError as error:
        raise error.at(key="lyapunov", value=text) from None
    finally:
        evaluator.prime_may_be_a_rate = True


def as_affine(column: Combination, names: tuple[str, ...]) -> tuple[Matrix, tuple[Expr, ...]] | None:
    """M and b, if the column is M names + b."""
    known = set(names)
    if any(affine_parts(atom, known) is None for atom in column.atoms):
        return None
    column = respread(column, lambda atom: affine_parts(atom, known) or {ONE: ZERO})
    places = {atom: j for j, atom in enumerate(column.atoms)}
    padded = Matrix.block([[column.weights, Matrix.zeros(column.weights.shape[0], 1)]])
    matrix = padded.take(columns=[places.get(Name(name), len(places)) for name in names])
    return matrix, tuple(entries_of(padded.take(columns=[places.get(ONE, len(places))])))
