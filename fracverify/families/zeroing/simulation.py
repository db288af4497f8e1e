"""Zeroing networks. The residual follows its own law, and X is recovered from it by a Sylvester solve."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracverify.checker.certificate import Observation
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, InternalError, SimulationError
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact
from fracverify.expressions.calculus import derivative
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined
from fracverify.expressions.structure import is_continuous
from fracverify.families.zeroing.gaps import gaps, suspects
from fracverify.families.zeroing.residuals import ResidualLaw
from fracverify.families.zeroing.trusted.blocks import pairs
from fracverify.families.zeroing.trusted.cover import is_apart_at_once, shares_an_eigenvalue
from fracverify.families.zeroing.trusted.model import Sylvester
from fracverify.families.zeroing.trusted.smoothness import span_of
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.progress import progress
from fracverify.simulation.bounds import Run, hold
from fracverify.simulation.dispatch import Simulator
from fracverify.simulation.request import check_output_size, read_request
from fracverify.simulation.trajectory import Trajectory

_STEPS, _EARLY_STEPS = 500, 100
_CHUNK_NUMBERS = 500_000
_QUICKLY_SCANNED = 8
_WATCHED = np.linspace(0, 50, 251)
_OTHER_ERRORS = (1e-3, 1.0, 1e3, 1e12)


@dataclass(frozen=True, eq=False, repr=False)
class ZeroingTrajectory(Trajectory):
    """`state` holds X row by row."""

    REPORT = "families.zeroing.simulation_report"

    residual: Floats = field(default_factory=lambda: np.empty(0))
    """The largest entry of |A X - X B + C| at each time, measured on `state`."""
    settles_at: float | None = None
    """When the residual reaches 0, which may be after the run; None if it never does."""

    @functools.cached_property
    def velocity(self) -> Floats:
        """X' at each time, from the network's own equation A X' - X' B = -A' X + X B' - C' - gain phi(E)."""
        if self.model is None:
            raise InputError("the velocity needs the model")
        form, law = self.model.form, ResidualLaw.of(self.model.form)
        x = self.state.reshape(-1, *form.c.shape)
        a, b, _ = _data(form, self.time)
        da, db, dc = (_values(_differentiated(data), self.time) for data in (form.a, form.b, form.c))
        pull = law.gain * law.phi(law.flow(initial_residual(form), self.time)).reshape(x.shape)
        return _solved(a, b, -da @ x + x @ db - dc - pull, self.time).reshape(self.state.shape)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"residual": self.residual.tolist(), "settles_at": self.settles_at}


def simulate(
    model: Model[Sylvester], until: float, *, tol: float = 1e-8, times: ArrayLike | None = None
) -> ZeroingTrajectory:
    form, request = model.form, read_request("continuous", until, tol, times)
    _demand_continuous(form, request.until)
    law, errors = ResidualLaw.of(form), initial_residual(form)
    settles_at = law.settling_time(np.abs(errors).max())
    evenly = np.linspace(0, request.until, _STEPS + 1)
    early = np.linspace(0, settles_at, _EARLY_STEPS + 1) if settles_at < request.until else evenly
    time = np.union1d(evenly, early) if request.times is None else request.times
    check_output_size(len(time), len(errors), request.until)
    if (singular := first_singular(form, evenly)) is not None:
        raise _singular(singular)
    state, residual = np.empty((len(time), len(errors))), np.empty(len(time))
    chunk = _CHUNK_NUMBERS // max(form.c.shape) ** 2
    with progress("Simulating", len(time)) as report:
        for first in range(0, len(time), chunk):
            rows = slice(first, first + chunk)
            a, b, c = _data(form, time[rows])
            x = _solved(a, b, law.flow(errors, time[rows]).reshape(c.shape) - c, time[rows])
            x[time[rows] == 0] = _values(form.initial, np.zeros(1))
            state[rows], residual[rows] = x.reshape(len(x), -1), np.abs(a @ x - x @ b + c).max(axis=(1, 2))
            report(first)
    gap = "_" if max(form.c.shape) > 9 else ""
    names = tuple(f"X{i + 1}{gap}{j + 1}" for i, j in np.ndindex(form.c.shape))
    settled = settles_at if np.isfinite(settles_at) else None
    return ZeroingTrajectory(time, state, names, model=model, residual=residual, settles_at=settled)


def initial_residual(form: Sylvester) -> Floats:
    """E(0), row by row."""
    a, b, c = _data(form, np.zeros(1))
    x = _values(form.initial, np.zeros(1))
    return np.asarray((a @ x - x @ b + c).ravel())


def first_singular(form: Sylvester, times: Floats) -> float | None:
    """The first time found at which the gap between the spectra is nothing beside its size nearby."""
    found, step = [], times[1] - times[0]
    box = {"t": Interval(exact(0), exact(times[-1]))}
    for pair in pairs(form):
        if len(pair.a) + len(pair.b) > _QUICKLY_SCANNED and is_apart_at_once(pair, box):
            continue
        if shares_an_eigenvalue(pair):
            return 0.0
        for time in suspects(pair, times) if pair.names else ():
            before, gap, after = gaps(pair, np.clip([time - step, time, time + step], times[0], times[-1]))[0]
            if gap <= 1e-7 * max(before, after):
                found.append(time)
    return min(found, default=None)


def cross_check(model: Model[Sylvester], outcomes: Mapping[str, Outcome]) -> dict[str, Observation]:
    observations = {}
    for claim, outcome in outcomes.items():
        try:
            if outcome.verdict == "unknown" or (outcome.verdict, claim) == ("proved", "solvable"):
                observations[claim] = _watch_spectra(model, proved=outcome.verdict == "proved")
            elif outcome.verdict == "proved":
                observations[claim] = _hold_residuals(model, outcome)
        except (SimulationError, InputError) as problem:
            observations[claim] = Observation(f"No trajectory could be followed: {problem}")
    return observations


def runs(model: Model[Sylvester], outcome: Outcome) -> list[Run]:
    """The norm of the residual from the given start."""
    found = []
    for form in _instances(model):
        law, errors = ResidualLaw.of(form), initial_residual(form)
        time = np.linspace(0, 10 / law.gain, 201)
        size = np.hypot.reduce(np.abs(law.flow(errors, time)), axis=1)
        found.append(Run(time, size, size[0], "continuous", 1.0, 1e-12 * size[0]))
    return found


def _watch_spectra(model: Model[Sylvester], *, proved: bool) -> Observation:
    seen = [gaps(pair, _WATCHED) for pair in pairs(model.at().form)]
    least = min(gap.min() for gap, _ in seen)
    if proved and any(
        np.any((sign[:-1] * sign[1:] < 0) & (np.minimum(gap[:-1], gap[1:]) > 1e-6)) for gap, sign in seen
    ):
        raise InternalError(
            "the eigenvalues of A and B cross in a simulation, although `solvable` was proved"
        )
    return Observation(
        f"At {len(_WATCHED)} times up to {_WATCHED[-1]:g}, the spectra came no closer than {least:.3g}."
    )


def _hold_residuals(model: Model[Sylvester], outcome: Outcome) -> Observation:
    if outcome.envelope is not None:
        shares = [hold(outcome.claim, outcome.envelope, run) for run in runs(model, outcome)]
        return Observation("The residual stayed within the bound.", len(shares), max(shares))
    shares, own_times = [], []
    for form in _instances(model):
        law, errors = ResidualLaw.of(form), initial_residual(form)
        a, b, c, x = (np.abs(_values(data, np.zeros(1))) for data in (form.a, form.b, form.c, form.initial))
        # An entry such as cos(t + pi/2) is 0 at the start, but not in floating point.
        rounding = 1e-12 * ((a + 1) @ x + x @ (b + 1) + c + 1).max()
        error = max(0.0, np.abs(errors).max() - rounding)
        own_times.append(law.settling_time(error))
        for start, key in ((error, "time"), *((other, "time_any_start") for other in _OTHER_ERRORS)):
            seen, bound = law.settling_time(start), float(outcome.figures[key])
            if seen > bound * (1 + 1e-7):
                raise InternalError(
                    f"a simulated residual settles at {seen:.9g}, after the proved {bound:.9g}"
                )
            shares.append(min(1.0, seen / bound) if bound else 0.0)
    summary = f"From the given start the residual reached 0 at t = {max(own_times):.7g}."
    return Observation(summary, len(shares), max(shares))


def _instances(model: Model[Sylvester]) -> Iterator[Sylvester]:
    """At the middle of the ranges, and at their two ends."""
    yield model.at().form
    for end in ("lower", "upper") if model.ranges else ():
        yield model.at({name: getattr(span, end) for name, span in model.ranges.items()}).form


def _demand_continuous(form: Sylvester, until: float) -> None:
    """X would otherwise jump or pass a pole between two rows of the output."""
    box = {"t": Interval(exact(0), exact(until))}
    for formula in dict.fromkeys(form.formulas):
        try:
            span_of(formula, box)
        except Undefined as problem:
            raise SimulationError(str(problem)) from None
        if not is_continuous(formula, "t", box):
            raise SimulationError(f"{to_text(formula)} may jump, and the network needs its derivative")


def _data(form: Sylvester, times: Floats) -> tuple[Floats, Floats, Floats]:
    return _values(form.a, times), _values(form.b, times), _values(form.c, times)


def _values(matrix: Matrix, times: Floats) -> Floats:
    values = matrix.evaluated({"t": times}, len(times))
    broken = times[~np.isfinite(values).all(axis=(1, 2))]
    if len(broken):
        raise SimulationError(
            f"an entry of the model is not a finite number at t = {broken[0]:.6g}", broken[0]
        )
    return values


def _differentiated(matrix: Matrix) -> Matrix:
    return Matrix.of(
        0 * matrix.numbers, {at: derivative(entry, "t") for at, entry in matrix.formulas.items()}
    )


def _solved(a: Floats, b: Floats, right: Floats, times: Floats) -> Floats:
    """a X - X b = right at each time, by Bartels and Stewart's method: O(n^3), with no Kronecker matrix."""
    from scipy.linalg import lapack, schur

    solutions = np.empty_like(right)
    for k, time in enumerate(times):
        (upper_a, u), (upper_b, v) = schur(a[k], check_finite=False), schur(b[k], check_finite=False)
        y, scale, perturbed = lapack.dtrsyl(upper_a, upper_b, u.T @ right[k] @ v, isgn=-1)
        if perturbed or scale != 1 or not np.isfinite(y).all():
            raise _singular(time)
        solutions[k] = u @ y @ v.T
    return solutions


def _singular(time: float) -> SimulationError:
    return SimulationError(
        f"A and B share an eigenvalue, to working precision, at t = {time:.6g}", float(time)
    )


SIMULATION = Simulator(simulate, cross_check, runs)
