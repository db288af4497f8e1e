"""A right side that jumps, as a continuous one with a further variable in [-1, 1] for each sign."""

import dataclasses
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from fracverify.checker.rule import demand
from fracverify.exact.intervals import Interval
from fracverify.expressions.functions import expand
from fracverify.expressions.tree import Call, Expr, Name, calls, rewrite
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.recognition import recognise
from fracverify.models.terms import Combination

EITHER_SIDE = Interval(Fraction(-1), Fraction(1))
_MOST_STATES = 100


class NamedSigns:
    """`rows` is the right side, in which each name of `surfaces` stands for the sign of that formula."""

    def __init__(self, model: Model[Dynamics]) -> None:
        demand(has_signs(model.form), "the right side has no sign, step or switch")
        demand(model.form.size <= _MOST_STATES, f"switches are covered for at most {_MOST_STATES} states")
        self._model, self.form = model, model.form.written_out
        moving = {*self.form.states, *(past.name for past in self.form.delayed)}
        self.surfaces: dict[str, Expr] = {}
        names: dict[Expr, str] = {}

        def name_sign(node: Call) -> Expr:
            if node.function not in ("sign", "step"):
                return node
            demand(node.names.isdisjoint(self.surfaces), "one switch depends on another")
            if node.names.isdisjoint(moving):
                return node
            surface = node.args[0]
            name = names.setdefault(surface, f"switch {len(self.surfaces) + 1}")
            self.surfaces[name] = surface
            # step(0) is 1, which is among the values of this.
            return Name(name) if node.function == "sign" else (Name(name) + 1) / 2

        self.rows = []
        for row in self.form.remainder:
            self.rows.append(rewrite(row, name_sign))
            # On their threshold, switching weights take their values independently.
            if any(term.switching for term in model.form.terms):
                names.clear()
        self.sides = dict.fromkeys(self.surfaces, EITHER_SIDE)
        self.free = self.model_with(self.rows, self.sides)
        """With each sign as a range."""

    def model_with(self, rows: Sequence[Expr], ranges: Mapping[str, Interval]) -> Model[Dynamics]:
        """The model with another right side, which uses these further ranges."""
        whole: dict[str, Any] = {
            field.name: getattr(self.form, field.name) for field in dataclasses.fields(Dynamics)
        }
        whole["typed"] = Combination(Matrix.identity(len(rows)), tuple(rows))
        form = recognise(Dynamics(**whole), {**self._model.ranges, **ranges})
        return self._model.with_form(form, ranges)


def switches_of(model: Model[Dynamics]) -> NamedSigns:
    return model.derived(NamedSigns, lambda: NamedSigns(model))


def has_signs(form: Dynamics) -> bool:
    formulas = {*form.remainder, *form.behaviour, *(each for term in form.terms for each in term.activation)}
    return any(term.switching for term in form.terms) or any(
        node.function == "sign" for formula in formulas for node in calls(expand(formula))
    )
