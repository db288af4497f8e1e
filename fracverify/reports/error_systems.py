"""The equation of a stated error, as the checker derived it."""

import contextlib

from fracverify.checker.error_system import ErrorSystem, error_system, moving_names, name_at
from fracverify.checker.rule import Rejected
from fracverify.errors import InputError
from fracverify.expressions.normal import normal_parts
from fracverify.expressions.summands import signed_sum
from fracverify.expressions.tree import Call, Expr, Name, substitute
from fracverify.models.dynamics import Dynamics, numbered
from fracverify.models.model import Model
from fracverify.models.terms import products
from fracverify.reports.document import Block, Equations, Section
from fracverify.reports.dynamics import derivative
from fracverify.reports.notation import math

_MOST_STATES = 12


def sections(model: Model[Dynamics]) -> list[Section]:
    """For a small model. A large one is too long to read entry by entry."""
    model = model.about("synchronizes")
    form = model.form
    is_plain = not (form.auxiliary or form.neutral or form.distributed)
    if form.error is not None and form.size <= _MOST_STATES and is_plain:
        with contextlib.suppress(Rejected, InputError):
            return [Section("Error system", _equations(error_system(model)))]
    return []


def error_equations(system: ErrorSystem) -> dict[str, Expr]:
    """The right side of each entry of the error, in the error and the states that it does not replace."""
    form = system.form
    errors = numbered("e", len(system.responses), {*form.states, *form.names()})
    plain = zip(
        (*system.error_names, *system.drive_names),
        (*errors, *(form.states[j] for j in system.drives)),
        strict=True,
    )
    names = {name_at(old, lag): Name(name_at(new, lag)) for old, new in plain for lag in (None, *form.lags)}
    rows = [_readable(row) for row in products(system.error, system.right_sides)]
    return {name: substitute(row, names) for name, row in zip(errors, rows, strict=True)}


def _readable(row: Expr) -> Expr:
    """The linear part first, then each function of the response beside the same of the drive."""

    def place(part: Expr) -> tuple[bool, list[str]]:
        drives = sorted(name for name in part.names if not name.startswith("#"))
        return isinstance(part, Call), sorted(drives, key=len)

    parts = normal_parts(row, moving_names(row))
    return signed_sum({part: parts[part] for part in sorted(parts, key=place)})


def _equations(system: ErrorSystem) -> list[Block]:
    form, rows = system.form, error_equations(system)
    meanings = [
        signed_sum(dict(reversed(normal_parts(entry, form.states).items())))
        for entry in products(system.error, [*map(Name, form.states)])
    ]
    blocks: list[Block] = [
        Equations([math("# = #", Name(name), entry) for name, entry in zip(rows, meanings, strict=True)])
    ]
    for (name, row), j in zip(rows.items(), system.responses, strict=True):
        operator = derivative(form.time, form.order or math(r"\alpha_#", j + 1))
        blocks.append(Equations([math("# # = #", operator, Name(name), row)]))
    return blocks
