"""What an impulse does to typed equations: `gain` and `add`, or `jump` formulas; and the trigger `when`."""

import re

from fracverify.errors import InputError
from fracverify.expressions.tree import Call, Expr, Name, is_zero
from fracverify.models.dynamics_keys import Jump
from fracverify.models.equations.arrays import Array, misfit
from fracverify.models.equations.chains import Chains
from fracverify.models.equations.dynamic import DynamicEvaluator
from fracverify.models.equations.outline import WORD
from fracverify.models.equations.per_state import as_affine, conditions_of, of_the_present, read_column
from fracverify.models.equations.reals import SCALAR, column_of, entries_of, stacked
from fracverify.models.matrix import Matrix
from fracverify.models.table import Table
from fracverify.models.terms import Combination

_BY_PLACE = re.compile(r"x_?[0-9]+")


def read_jump(evaluator: DynamicEvaluator, chains: Chains, table: Table, restart: bool) -> Jump:
    """The state just after an impulse, from the state just before it. What is not named keeps its value."""
    _refuse_two_readings(evaluator, chains, table)
    names, size = chains.names, len(chains.states)
    links = Combination(Matrix.from_diagonal(chains.kept_links(restart=restart)), (*map(Name, names[size:]),))
    if "jump" in table:
        after = _assigned(evaluator, table, stacked([column_of([*map(Name, names[:size])]), links]), names)
    else:
        after = stacked(
            [evaluator.arrays.interleaved(_multiplied(evaluator, table), evaluator.dimension), links]
        )
    if (affine := as_affine(after, names)) is None:
        return Jump(Matrix.zeros(len(names)), formulas=tuple(entries_of(after)))
    return Jump(affine[0], () if all(map(is_zero, affine[1])) else affine[1])


def read_trigger(evaluator: DynamicEvaluator, text: object) -> Expr:
    trigger, *others = conditions_of(evaluator, evaluator.parsed(text), ("t",))
    if others:
        raise InputError(
            "a condition on a column is ambiguous: any entry may trigger the jump, or each its own",
            remedy='Name the entries, as in "x_1 >= 1 or x_2 >= 1".',
        )
    return trigger


def _refuse_two_readings(evaluator: DynamicEvaluator, chains: Chains, table: Table) -> None:
    texts = " ".join(str(table.raw(key, "")) for key in ("gain", "add", "jump", "surface"))
    declared = (*evaluator.states.sizes, *evaluator.heads, *evaluator.scope)
    is_unit = "k" in evaluator.units and "jump" in table
    if "k" in WORD.findall(texts) and ("k" in declared or is_unit):
        raise InputError(
            "`k` is ambiguous: here it is also the number of the impulse",
            key="impulses",
            remedy="Give the value another name.",
        )
    if "jump" in table and (key := next((key for key in ("gain", "add") if key in table), None)):
        table.fail(key, "cannot stand beside `jump`", "Put it into the formulas of `jump`.")
    is_part = bool(chains.links) or ("x" in evaluator.states.sizes and len(evaluator.states.sizes) > 1)
    if is_part and "norm" in WORD.findall(str(table.raw("surface", ""))):
        table.fail("surface", "`norm(x)` may be of x or of the whole state", "Write sqrt(x1^2 + x2^2).")
    states = evaluator.states
    if states.dimension > 1 or ("x" in states.sizes and len(states.sizes) > 1):
        words = set(WORD.findall(str(table.raw("surface", "")))) - {*states.scalars, *evaluator.scope}
        if word := min(filter(_BY_PLACE.fullmatch, words), default=None):
            remedy = f"Use the names of the real states: {', '.join(states.scalars[:6])}."
            table.fail("surface", f"`{word}` may be an entry of x or of the whole state", remedy)
    if chains.links and evaluator.reads.time == "discrete":
        raise InputError(
            "in discrete time an impulse replaces a step, which is ambiguous for several orders",
            key="impulses",
            remedy="Give each difference a state of its own.",
        )


def _multiplied(evaluator: DynamicEvaluator, table: Table) -> Array:
    arrays = evaluator.arrays
    state = arrays.blocks([[vector] for vector in evaluator.states.vectors().values()])
    default = 1 if "add" in table else None
    if isinstance(table.raw("gain", default), dict):
        gain = read_column(evaluator, table, "gain", ("k",), None)
    else:
        gain = evaluator.read(table, "gain", ("k",), default)
    gain = arrays.transposed(gain) if gain.shape[0] == 1 else gain
    if gain.shape not in (SCALAR, state.shape, state.shape[:1] * 2):
        raise misfit("the gain and the state", gain, state).at(key="impulses.gain")
    moved = arrays.entrywise(gain, state) if gain.shape[1] == 1 else arrays.product(gain, state)
    return arrays.sum(moved, read_column(evaluator, table, "add", ("k",), 0)) if "add" in table else moved


def _assigned(
    evaluator: DynamicEvaluator, table: Table, kept: Combination, names: tuple[str, ...]
) -> Combination:
    written, places = table.raw("jump"), {Name(name): place for place, name in enumerate(names)}
    pieces, rows, height = [kept], list(range(len(names))), len(names)
    for index, text in enumerate(written if isinstance(written, list) else [written]):
        try:
            targets, values = _assignment(evaluator, text)
            for target in targets:
                if not isinstance(target, Name) or target not in places:
                    raise InputError("the left side must be a state", remedy='Write, say, "y = 0.5*y".')
                if rows[places[target]] >= len(names):
                    raise InputError(f"`{target.name}` is given a value twice", remedy="Keep one.")
                rows[places[target]], height = height, height + 1
        except InputError as error:
            raise error.at(key=f"impulses.jump[{index + 1}]", value=text) from None
        pieces.append(values)
    left_out = [name for name, row in zip(names, rows, strict=True) if row < len(names)]
    if len(pieces) == 1 or (left_out and evaluator.reads.time == "discrete"):
        table.fail(
            "jump",
            f"leaves out `{left_out[0]}`, which may then keep its value or take its ordinary step",
            "Give a formula for each state.",
        )
    whole = stacked(pieces)
    return Combination(whole.weights.take(rows), whole.atoms)


def _assignment(evaluator: DynamicEvaluator, text: object) -> tuple[list[Expr], Combination]:
    variables = ("k",) if "k" in WORD.findall(str(text)) else ()
    tree = evaluator.parsed(text, variables)
    if not (isinstance(tree, Call) and tree.function == "=="):
        raise InputError("is not an assignment", remedy='Write, say, "y = x + 0.3*(y - x)".')
    evaluator.refuse_product_with_d(tree.args[1])
    target, value = (of_the_present(evaluator, side, variables) for side in tree.args)
    if target.shape[1] != 1 or value.shape not in (SCALAR, target.shape):
        raise misfit("the two sides", target, value)
    arrays = evaluator.arrays
    left, right = (
        arrays.interleaved(arrays.filled(v, target.shape), evaluator.dimension) for v in (target, value)
    )
    return entries_of(left), right
