"""Solutions that exist for all time, without which "every solution converges" says nothing.

A bound on the state, or on the difference of any two solutions, excludes a blow-up. A bound on a stated
error leaves the drive to be examined. The proofs are in docs/rules/form.md.
"""

import dataclasses
import itertools
from collections.abc import Collection

import numpy as np

from fracverify.checker.enclosures import Coupling, Enclosures, may_jump
from fracverify.checker.equilibria.steady import steady_field, vanishes
from fracverify.checker.equilibria.zeros import preconditioned
from fracverify.checker.error_system import error_system, moving_names, name_at
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.balls import precision
from fracverify.exact.deferred import Deferred
from fracverify.exact.intervals import INFINITY, ZERO, Interval
from fracverify.exact.matrices import Bounds, minus_identity, to_flint
from fracverify.exact.scaled import fractions, upper_product
from fracverify.expressions.normal import normal
from fracverify.expressions.polynomials import is_square, polynomial
from fracverify.expressions.ranges import require_real, slope_range, value_range
from fracverify.expressions.summands import factors, summands
from fracverify.expressions.tree import Expr, Name, is_zero, number, total
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.recognition import recognise
from fracverify.models.terms import Combination, DelayedState

_VERTICES_UP_TO = 8
_WRITTEN_OUT_UP_TO = 100
_MAY_BLOW_UP = "the drive grows faster than linearly, and is not proved to exist for all time"
_NEAR_THE_ORIGIN = (
    "The synchronization error tends to 0 along every solution that exists for all time. A drive that starts "
    "near 0 has such a solution, but from other starts its implicit step may have none."
)


def require_continuous_steps(model: Model[Dynamics]) -> None:
    """An implicit step that is continuous, and along which a Lyapunov function falls, has a solution."""
    if model.form.time == "discrete":
        jumps = may_jump(model.form, _reads_of_a_step(Enclosures(model, model.form)))
        demand(not jumps, "the right side may jump, so an implicit step may have no solution")


def require_lasting_drive(model: Model[Dynamics], *, error_steps_contract: bool) -> str:
    """Returns the words for the starts, if only some are proved to have a solution.

    `error_steps_contract` says that the error's implicit step has one solution for every slope.
    """
    system, whole = error_system(model), Enclosures(model, model.form)
    require_real_parts(whole)
    if not system.drives:
        return ""
    demand(all(whole.values(each.lag).lo > 0 for each in model.form.neutral), "a neutral lag may be 0")
    drive, impulses = system.drive_increments, model.form.impulses
    if impulses and impulses.depend_on_state:
        moved = (impulses.gain - Matrix.identity(model.form.size)).take(rows=system.drives)
        spared = moved.is_zero and not any(
            not is_zero(impulses.add[j]) for j in system.drives if impulses.add
        )
        demand(spared, "impulses that move the drive, at times that depend on it, may pile up")
    if model.form.time == "continuous":
        _require_linear_growth(model, drive)
        return ""
    require_continuous_steps(model)
    error, closed = system.increments, system.drive_is_closed and error_steps_contract
    is_a_copy = (drive.linear, drive.terms, drive.behaviour) == (error.linear, error.terms, error.behaviour)
    parts = (Enclosures(model, drive if closed else system.form, saturated=each) for each in (True, False))
    if (closed and is_a_copy and not drive.remainder) or any(map(_step_is_onto, parts)):
        return ""
    demand(
        closed and _origin_attracts(model, system.drives), "the drive's implicit step may have no solution"
    )
    return _NEAR_THE_ORIGIN


def require_own_steps(model: Model[Dynamics], *, apart_from: Collection[str]) -> None:
    """That the drives, other than those named, read only one another, and that their step has a solution."""
    system = error_system(model)
    require_real_parts(Enclosures(model, model.form))
    require_continuous_steps(model)
    own = {
        name: j for j, name in zip(system.drives, system.drive_names, strict=True) if name not in apart_from
    }
    if not own:
        return
    delayed = tuple(
        DelayedState(name_at(z, lag), i, lag) for lag in model.form.lags for i, z in enumerate(own)
    )
    rows = tuple(normal(system.right_sides[j], moving_names(system.right_sides[j])) for j in own.values())
    is_closed = moving_names(*rows) <= {"t", *own, *(past.name for past in delayed)}
    demand(is_closed, "the drive has no equation of its own")
    form = Dynamics.as_typed(
        typed=Combination(Matrix.identity(len(rows)), rows),
        time="discrete",
        orders=tuple(model.form.orders[j] for j in own.values()),
        states=tuple(own),
        initial=(number(0),) * len(rows),
        delayed=delayed,
    )
    parts = (Enclosures(model, recognise(form, model.ranges), saturated=each) for each in (True, False))
    demand(any(map(_step_is_onto, parts)), "the drive's implicit step may have no solution")


def _origin_attracts(model: Model[Dynamics], drives: list[int]) -> bool:
    """Whether 0 is an equilibrium of the drive with a stable linearisation."""
    from fracverify.checker.spectra.criterion import examine

    form, origin = model.form, [ZERO] * model.form.size
    if form.impulses or form.has_delays or form.classes or not form.is_autonomous:
        return False
    field = steady_field(model)
    if not (vanishes(field.values(origin)) and field.is_smooth(origin)):
        return False
    whole = field.jacobians(origin)[None]
    jacobian = Bounds(whole.lo[drives][:, drives], whole.hi[drives][:, drives])
    orders = [value_range(form.orders[j], model.ranges) for j in drives]
    return examine(jacobian, orders, form.time, shared=form.order is not None).side == "outside"


def require_real_parts(parts: Enclosures) -> None:
    """Terms that cancel from the error must still mean something."""
    form = parts.form
    matrices = [form.linear, *(term.weights for term in form.terms)]
    formulas = {*form.input, *form.amplification, *form.behaviour}
    formulas.update(each for term in form.terms for each in term.activation)
    if form.impulses:
        matrices.append(form.impulses.gain)
        formulas.update(form.impulses.add)
    for formula in formulas.union(*(matrix.formulas.values() for matrix in matrices)):
        parts.values(formula)
    for entry in form.remainder:
        require_real(entry, parts.everywhere, parts.counts)


def _require_linear_growth(model: Model[Dynamics], form: Dynamics) -> None:
    """Each part is bounded or has finite slopes, except that a state's own decay may be steep."""
    parts = Enclosures(model, form)
    functions = {function for term in form.terms for function in term.activation}
    if not all(parts.values(each).is_finite or parts.slopes(each).is_finite for each in functions):
        demand(form.size <= _WRITTEN_OUT_UP_TO and not form.written_out.distributed, _MAY_BLOW_UP)
        form = form.written_out
        parts = Enclosures(model, form)
    tame = all(parts.slopes(own).lo > -INFINITY or parts.values(own).is_finite for own in form.behaviour)
    names, work = {*form.states, *(past.name for past in form.delayed)}, []
    for state, entry in zip(form.states, form.remainder, strict=False):
        for part, factor in summands(entry, names).items():
            if not _grows_linearly(parts, factor * part, names, state):
                work.append(Name(state) * factor * part)
    # What is left may turn the state, as in the fields of Lorenz and Chen, but must not lengthen it.
    demand(tame and _is_never_positive(total(work)) and not (work and form.neutral), _MAY_BLOW_UP)
    if form.order is None and (turning := [each for each in work if not _is_never_positive(each)]):
        # With several orders only an integral of |z|^2 is bounded, which can hold a quadratic field.
        is_quadratic = all(_has_degree_up_to(3, each, names) for each in turning)
        is_smoothing = all(2 * parts.values(order).lo >= 1 for order in set(form.orders))
        demand(is_quadratic and is_smoothing and not any("t" in lag.names for lag in form.lags), _MAY_BLOW_UP)


def _is_never_positive(formula: Expr) -> bool:
    return all(factor < 0 and is_square(monomial) for monomial, factor in polynomial(formula).terms.items())


def _has_degree_up_to(highest: int, formula: Expr, names: set[str]) -> bool:
    moving = (
        [(part, power) for part, power in monomial if not part.names.isdisjoint(names)]
        for monomial in polynomial(formula).terms
    )
    return all(
        all(isinstance(part, Name) for part, _ in each) and sum(power for _, power in each) <= highest
        for each in moving
    )


def _grows_linearly(parts: Enclosures, formula: Expr, names: set[str], own: str) -> bool:
    def slopes(part: Expr) -> dict[str, Interval]:
        return {name: slope_range(part, name, parts.everywhere, parts.counts) for name in part.names & names}

    if all(span.is_finite or (name == own and span.hi < INFINITY) for name, span in slopes(formula).items()):
        return True
    moving = (part for part in factors(formula) if not part.names.isdisjoint(names))
    unbounded = [part for part in moving if not value_range(part, parts.everywhere, parts.counts).is_finite]
    return len(unbounded) <= 1 and all(span.is_finite for part in unbounded for span in slopes(part).values())


def _reads_of_a_step(parts: Enclosures) -> list[Expr | None]:
    """The present, and each lag that may be 0."""
    return [None, *(lag for lag in parts.form.lags if parts.values(lag).lo < 1)]


def _step_is_onto(parts: Enclosures) -> bool:
    """Whether x - F(x) is (I - J) x plus a bounded part, for a J in a convex set of regular matrices."""
    form, reads = parts.form, _reads_of_a_step(parts)
    if form.behaviour or form.amplification:
        return False
    try:
        found = [(term.lag, parts.coupling(term)) for term in form.terms if term.lag in reads]
        rest = parts.remainder_slopes if form.remainder else {}
        if not all(span.is_finite for spans in rest.values() for span in spans.values()):
            return False
        found += [(lag, parts.remainder_coupling(lag)) for lag in rest if lag in reads]
        couplings = [each if lag is None else _maybe_absent(each) for lag, each in found]
        base = minus_identity(parts.enclose(form.linear))
    except Rejected:
        return False
    return _is_regular(sum((each.weights * each.slopes for each in couplings), base)) or (
        len(couplings) == 1 and _is_regular_at_vertices(base, couplings[0])
    )


def _maybe_absent(coupling: Coupling) -> Coupling:
    """A lag that is 0 at some steps only."""
    share = Bounds.of([Interval.point(0).hull(Interval.point(1))])
    return dataclasses.replace(coupling, slopes=coupling.slopes * share)


def _is_regular(matrix: Bounds) -> bool:
    own = np.maximum(matrix.diagonal().lo, -matrix.diagonal().hi)
    if isinstance(matrix, Deferred) and all(
        fractions(upper_product(matrix.off_diagonal_sizes, np.ones(len(own)))) < own
    ):
        return True
    sizes = matrix.magnitude
    if all(sizes.sum(axis=1) - sizes.diagonal() < own):
        return True
    try:
        with precision(64):
            return preconditioned(matrix)[1] < 1
    except Rejected:
        return False


def _is_regular_at_vertices(base: Bounds, coupling: Coupling) -> bool:
    """The determinant is affine in each slope."""
    slopes = coupling.slopes
    if len(slopes.lo) > _VERTICES_UP_TO or not (base.is_exact and coupling.weights.is_exact):
        return False
    corners = itertools.product(*zip(slopes.lo, slopes.hi, strict=True))
    found = [to_flint(base.lo + coupling.weights.lo * list(corner)).det() for corner in corners]
    return all(each * found[0] > 0 for each in found)
