"""General systems."""

from fracverify.models.dynamics import Dynamics
from fracverify.models.equations.outline import needs_the_matrix_language
from fracverify.models.model import Model
from fracverify.models.scope import Scope
from fracverify.models.table import Table
from fracverify.reports.document import Block, Equations, Paragraph, joined
from fracverify.reports.dynamics import derivative, impulses, orders
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math, words
from fracverify.reports.values import symbol, typeset

MOST_EQUATIONS = 24


def written_table(model: Model[Dynamics]) -> Table:
    table = Table({}, (), scope=Scope(dict(model.written.get("parameters", {}))))
    table.written.update(model.written)
    return table


def equation(model: Model[Dynamics]) -> list[Block]:
    form = model.form
    if form.auxiliary or needs_the_matrix_language(written_table(model)):
        from fracverify.reports import typed

        return typed.equation(model)
    blocks: list[Block] = [
        Equations([math("# # = #", _operator(form, i), symbol(form.states[i]), form.field[i])])
        for i in range(min(form.size, MOST_EQUATIONS))
    ]
    if defined := orders(form):
        blocks.append(Equations(defined))
    if form.size > MOST_EQUATIONS:
        blocks.append(Paragraph(f"The other {form.size - MOST_EQUATIONS} equations are left out."))
    if form.impulses is not None:
        vector = next((name for name in ("z", "u", "X") if name not in form.states), "state")
        if form.size > 1:
            blocks.append(
                Paragraph(words("The state is $# = #$.", symbol(vector), tuple(map(symbol, form.states))))
            )
        blocks += impulses(form.impulses, form.time, vector if form.size > 1 else form.states[0], form.states)
    return blocks + given_for_proofs(form)


def given_for_proofs(form: Dynamics) -> list[Block]:
    blocks: list[Block] = []
    if form.lyapunov is not None:
        blocks.append(Paragraph(words("The given Lyapunov function is $V = #$.", form.lyapunov)))
    if form.region:
        blocks.append(Paragraph(["The given region is ", joined(map(typeset, form.region), " and "), "."]))
    return blocks


def _operator(form: Dynamics, i: int) -> Math:
    return derivative(form.time, form.order or math(r"\alpha_#", i + 1))
