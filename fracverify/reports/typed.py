"""Equations in matrices, stated as they were typed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fracverify.errors import InputError
from fracverify.exact.numbers import exact, exact_text
from fracverify.exact.storage import ExactMatrix
from fracverify.expressions.parser import OWN, parse
from fracverify.expressions.tree import Call, Expr, Name, rewrite
from fracverify.models.conditions.statement import Line
from fracverify.models.dynamics import Dynamics
from fracverify.models.equations.dynamic import DynamicEvaluator
from fracverify.models.equations.lowering import typed_equations
from fracverify.models.equations.outline import WORD
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.reports.document import Block, Details, Equations, Paragraph, Text, joined
from fracverify.reports.dynamics import classes, definition, grouped, impulse_times
from fracverify.reports.mathtree import Math, Typed
from fracverify.reports.notation import math, words
from fracverify.reports.systems import MOST_EQUATIONS, given_for_proofs, written_table
from fracverify.reports.values import shown, symbol, typeset
from fracverify.reports.writers.text import line

_SPREAD = re.compile(r"\s*(-?[\d.]+)\s*(?:\+/?-|±)\s*([\d.]+)\s*")
_DELTA = "A step is explicit: `D` is the difference ahead, so the right side is read at the previous step."


def equation(model: Model[Dynamics]) -> list[Block]:
    table, form = written_table(model), model.form
    evaluator = DynamicEvaluator(table, form.time)
    evaluator.read_definitions()
    texts = list(typed_equations(table, evaluator).values())
    blocks: list[Block] = [
        Equations([_with_orders(evaluator, evaluator.parsed(text))]) for text in texts[:MOST_EQUATIONS]
    ]
    if len(texts) > MOST_EQUATIONS:
        blocks.append(Paragraph(f"The other {len(texts) - MOST_EQUATIONS} equations are left out."))
    blocks += grouped([*_definitions(evaluator)][:MOST_EQUATIONS])
    blocks += grouped([*_values(model)][: 2 * MOST_EQUATIONS])
    states, bare = (
        _states(evaluator),
        words(r" A bare `D` has the order $\alpha$.") if "order" in table else "",
    )
    blocks += [Details(lambda: [Paragraph(states)], [Paragraph([states, bare])]), *classes(form)]
    if table.raw("time") == "delta":
        blocks.append(Paragraph(words(_DELTA)))
    if "error" in table:
        errors = joined([typeset(evaluator.parsed(text)) for text in _listed(table.raw("error"))])
        blocks.append(
            Paragraph(["The error is ", errors, ", with its derivatives." if form.auxiliary else "."])
        )
    if form.impulses is not None:
        blocks += [impulse_times(form.impulses, form.time, "x", form.states), *_jumps(evaluator, form)]
    return blocks + given_for_proofs(form)


def characteristic(model: Model[Dynamics]) -> list[Block]:
    function = _loosely(model.written["characteristic"].partition("=")[0])
    meaning = r"It stands for the equation with $D^q x(t - \tau)$ in the place of each $s^q \exp(-\tau s)$."
    return [Equations([math("# = 0", function)]), *grouped(_values(model)), Paragraph(words(meaning))]


def parameters(model: Model[Any], lines: Iterable[Line]) -> list[Block]:
    """Those that the lines of a condition name, other than ranges."""
    used = {word for each in lines for word in WORD.findall(each.text)} - set(model.ranges)
    given = model.written.get("parameters", {})
    return grouped([each for name in given if name in used for each in _defined(name, given[name])])


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _sides(tree: Expr, template: str = "# = #") -> Math:
    return math(template, *tree.args) if isinstance(tree, Call) else typeset(tree)


def _with_orders(evaluator: DynamicEvaluator, tree: Expr) -> Math:
    """A page puts the order on each D. A terminal shows the equation as it was typed."""

    def ordered(node: Call) -> Expr:
        is_bare = node.function.removeprefix(OWN) == "D" and len(node.args) == 1
        return Call(node.function, (*node.args, Name("alpha"))) if is_bare else node

    typed = _sides(tree)
    return Typed(_sides(rewrite(tree, ordered)), line(typed)) if "order" in evaluator.table else typed


def _definitions(evaluator: DynamicEvaluator) -> Iterator[list[Math]]:
    for name, head in evaluator.heads.items():
        written, bodies = evaluator.table.raw("define")[head.key], evaluator.bodies[name]
        left = Call(f"@{name}", tuple(map(Name, head.arguments))) if head.arguments else Name(name)
        if not isinstance(written, dict):
            yield [math("# = #", left, bodies if head.arguments and isinstance(written, list) else bodies[0])]


def _values(model: Model[Any]) -> Iterator[list[Math]]:
    """The order and the parameters. A range with a name is stated among those that the claims cover."""
    written = model.written
    if "order" in written:
        yield from _defined("alpha", written["order"])
    for name, value in written.get("parameters", {}).items():
        if not (model.range_name(name) and ".." in value):
            yield from _defined(name, value)
    for name, value in written.get("narrowed", {}).items():
        yield from _defined(name, value) if name not in model.ranges else ()


def _defined(name: str, written: Any) -> Iterator[list[Math]]:
    if isinstance(written, ExactMatrix):
        yield definition(name, Matrix(written, {}))
    elif isinstance(written, Mapping):
        for state, value in written.items():
            yield from _defined(f"{name}_{state}", value)
    elif not isinstance(written, list):
        yield definition(name, _loosely(written))
    elif not isinstance(written[0], list):
        yield definition(name, [*map(_loosely, written)])
    else:
        shape = len(written), max(map(len, written))
        rows, columns = ([k for k in shown(count) if k is not None] for count in shape)
        corners = {(i, j): _loosely(written[i][j]) for i in rows for j in columns if j < len(written[i])}
        yield definition(name, Matrix.from_entries(shape, corners))


def _loosely(text: str) -> Expr:
    """A scalar formula as a tree, and any other text as it stands."""
    try:
        if found := _SPREAD.fullmatch(text):
            middle, radius = map(exact, found.groups())
            return Name(f"[{exact_text(middle - radius)}, {exact_text(middle + radius)}]")
        return parse(text, {word: Name(word) for word in WORD.findall(text) if f"{word}(" not in text})
    except InputError:
        return Name(text[:200])


def _states(evaluator: DynamicEvaluator) -> Text:
    kind = {1: "", 2: "complex ", 4: "quaternion "}[evaluator.dimension]
    sizes = list(evaluator.states.sizes.items())
    each = [
        words("$#$" + f" ({size} entries)" * (size > 1), symbol(name))
        for name, size in sizes[:MOST_EQUATIONS]
    ]
    each += [f"{len(sizes) - MOST_EQUATIONS} more"] * (len(sizes) > MOST_EQUATIONS)
    return [f"The {kind}state{'s are' if len(sizes) > 1 else ' is'} ", joined(each), "."]


def _jumps(evaluator: DynamicEvaluator, form: Dynamics) -> list[Block]:
    written = evaluator.table.raw("impulses")
    kept = " The rate keeps its value unless it is named." * bool(form.auxiliary)
    if "jump" in written:
        jumps = [_sides(evaluator.parsed(text, ("k",)), r"# \to #") for text in _listed(written["jump"])]
        return [
            Equations(jumps[:MOST_EQUATIONS]),
            Paragraph(f"Each reads the state before the impulse.{kept}"),
        ]
    rule = math(r"\text{state} \to G \, \text{state}" + " + h" * ("add" in written))
    values = [
        *_defined("G", written.get("gain", "1")),
        *(_defined("h", written["add"]) if "add" in written else ()),
    ]
    return [*grouped([[rule], *values]), *([Paragraph(kept.strip())] if kept else [])]
