"""What each claim asks of a model's structure, besides the decay of its error."""

from fracverify.checker.network.field import Field
from fracverify.checker.rule import demand
from fracverify.expressions.structure import is_almost_periodic
from fracverify.expressions.tree import Expr, is_zero
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.matrix import Matrix


def require_structure(field: Field, claim: str) -> None:
    impulses, error = field.form.impulses, CLAIMS[claim].error
    if error is Error.PAIR and impulses is not None:
        demand(not impulses.depend_on_state, "two solutions meet the impulse surfaces at different times")
    if claim == "almost-periodic":
        demand(not adds(field), "the rule does not cover jumps that add to the state")
        _require_almost_periodic_data(field)


def adds(field: Field) -> bool:
    return field.form.impulses is not None and not all(map(is_zero, field.form.impulses.add))


def rests_at_zero(field: Field) -> bool:
    return not adds(field) and field.form.rests_at_zero(field.box, field.whole)


def require_constant_data(field: Field) -> None:
    """Then a contraction has an equilibrium."""
    form, impulses = field.form, field.form.impulses
    demand(form.is_steady, "the field depends on t and 0 is not an equilibrium; try the claim `contracting`")
    demand(
        impulses is None or (impulses.gain == Matrix.identity(field.size) and not adds(field)),
        "no equilibrium was found that the impulses fix; try the claims `bounded` and `contracting`",
    )


def _require_almost_periodic_data(field: Field) -> None:
    form, impulses = field.form, field.form.impulses
    demand(not any("t" in lag.names for lag in form.lags), "the rule needs constant lags")
    matrices = [
        form.linear,
        *(matrix for term in form.terms for matrix in (term.weights, term.argument) if matrix),
    ]
    entries: list[Expr] = [*form.input, *form.behaviour]
    entries += [entry for matrix in matrices for entry in matrix.formulas.values()]
    demand(
        all(is_almost_periodic(entry, "t", field.box, field.whole) for entry in entries)
        and all(is_almost_periodic(entry, "t", field.everywhere, field.counts) for entry in form.remainder),
        "the data could not be recognised as almost periodic in t",
    )
    if impulses is None:
        return
    restarts = form.time == "continuous" and not field.timing.keeps and not form.has_delays
    demand(restarts, 'with impulses the rule needs continuous time, memory = "restart" and no delays')
    demand(
        impulses.every is not None
        and impulses.first is not None
        and (impulses.first == impulses.every or field.values(impulses.every - impulses.first).lo >= 0),
        "the rule needs periodic impulses that start within the first period",
    )
    demand(
        all(
            is_almost_periodic(entry, "k", field.box, field.whole)
            for entry in impulses.gain.formulas.values()
        ),
        "the gains could not be recognised as almost periodic in k",
    )
