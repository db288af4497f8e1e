"""Proposes Lur'e-Postnikov functions: by an LMI solver, or for large networks by diagonal stability."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.loop.claims import loop_for
from fracverify.checker.loop.gain import Transfer
from fracverify.checker.loop.links import Loop
from fracverify.checker.rules.postnikov import corner_loops, matrices_of
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import decimal_below
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import FAILED_ATTEMPT
from fracverify.search.frequency import whereabouts
from fracverify.search.lmi import maximised
from fracverify.search.neighbours import hints
from fracverify.search.scalings import Response
from fracverify.search.usefulness import Curve, ranked
from fracverify.search.witnesses.perron import rounded

_MOST_ROWS, _TUNED_UP_TO = 40, 20
"""Of the matrix inequality, for the solver."""
_ALL_VERTICES_UP_TO, _SAMPLED_VERTICES = 5, 24
_SHARES_OF_THE_RATE = (0.8, 0.5, 0.25, 0.1)
_DIGITS, _KEPT_BY_ROUNDING = (2, 3, 4, 5, 6, 8, 11, 14), 0.98


@dataclass(frozen=True, eq=False)
class _Function:
    """P, L and T, each with any leading axes."""

    p: Floats
    integrals: Floats
    sizes: Floats
    """At least |L|."""
    multipliers: Floats


@dataclass(frozen=True, eq=False)
class _Candidate:
    function: _Function
    rate: float
    least: float
    most: float
    at_corners: tuple[Floats, ...] = ()
    """T for each corner of the ranges, if the function is tested there."""

    @property
    def gain(self) -> float:
        return self.most / self.least

    @property
    def evidence(self) -> dict[str, Any]:
        p = self.function.p
        least = decimal_below(Fraction(0.9995 * self.least), 3)
        gain = -decimal_below(Fraction(-1.0005 * self.most) / least, 3)
        is_diagonal = np.count_nonzero(p) == len(p)
        tests = [{"T": each.tolist()} for each in self.at_corners or [self.function.multipliers]]
        return {
            "rule": "postnikov",
            **({"P_diagonal": p.diagonal().tolist()} if is_diagonal else {"P": ((p + p.T) / 2).tolist()}),
            "L": self.function.integrals.tolist(),
            **({"corners": tests} if self.at_corners else tests[0]),
            "c": decimal_below(Fraction(0.995 * self.rate), 3),
            "norm_between": [least, least * gain],
        }


class _Inequality:
    def __init__(self, loop: Loop) -> None:
        self.field, self.sources = (each.floats[0] for each in matrices_of(loop))
        self.size, self.rows = self.field.shape
        self.static = np.array([link.is_static for link in loop.links])

    def fastest(self) -> float:
        """No V decays faster than the square of a solution with constant slopes."""
        count = len(self.sources)
        if count <= _ALL_VERTICES_UP_TO:
            signs = np.array(list(itertools.product((-1, 1), repeat=count)))
        else:
            signs = np.random.default_rng(0).choice(
                (-1, 1), (2 + _SAMPLED_VERTICES * (self.rows <= _MOST_ROWS), count)
            )
            signs[0], signs[1] = 1, -1
        jacobians = self.field[:, : self.size] + (self.field[:, self.size :] * signs[:, None]) @ self.sources
        return float(-2 * np.linalg.eigvals(jacobians).real.max())

    def forms(self, function: _Function, rate: float) -> tuple[Floats, Floats, Floats]:
        """The forms below and above V, and the matrix that must be positive."""
        size, sources = self.size, self.sources
        bend = sources.T @ (function.sizes[..., None] * sources)
        flow = np.concatenate([function.p, function.integrals[..., None] * sources], axis=-2) @ self.field
        slack = -flow - flow.swapaxes(-1, -2)
        slack[..., :size, :size] -= rate * (function.p + bend)
        slack[..., :size, :size] -= sources.T @ (function.multipliers[..., None] * sources)
        slack[..., size:, size:] += function.multipliers[..., None] * np.eye(len(sources))
        return function.p - bend, function.p + bend, slack

    def rated(self, function: _Function) -> _Candidate | None:
        lower, upper, slack = self.forms(function, 0)
        least, most = np.linalg.eigvalsh(lower)[0], np.linalg.eigvalsh(upper)[-1]
        try:
            root = np.linalg.inv(np.linalg.cholesky(slack))[:, : self.size]
        except np.linalg.LinAlgError:
            return None
        rate = 1 / np.linalg.eigvalsh(root @ upper @ root.T)[-1]
        is_usable = least > 1e-10 * most and rate > 1e-10 * abs(self.field).max()
        return _Candidate(function, rate, least**0.5, most**0.5) if is_usable else None


def _solved(corners: list[_Inequality], rate: float) -> _Candidate | None:
    """The function with this rate whose two forms are nearest. At the rate 0, the one with most room."""
    first = corners[0]
    size, count, unit = first.size, len(first.sources), max(abs(each.field).max() for each in corners)
    i, j = np.triu_indices(size)
    ends = np.cumsum([len(i), first.static.sum(), first.static.sum(), *[count] * len(corners)])
    variables = np.eye(ends[-1] + 1)

    def functions_of(values: Floats) -> list[_Function]:
        entries, ups, downs, *multipliers, _ = np.split(values, ends, axis=-1)
        p, spread = np.zeros((*values.shape[:-1], size, size)), np.eye(count)[first.static]
        p[..., i, j] = p[..., j, i] = entries
        return [_Function(p, (ups - downs) @ spread, (ups + downs) @ spread, unit * t) for t in multipliers]

    slacks = []
    for corner, function in zip(corners, functions_of(variables), strict=True):
        lower, upper, slack = corner.forms(function, rate)
        lower[-1], slack[-1] = -np.eye(size), -np.eye(first.rows) * unit * (1e-4 if rate else 1)
        slacks.append((0 * slack[0], slack / unit))
    inequalities = [(0 * lower[0], lower), (np.eye(size), -upper), *slacks]
    found = maximised(variables[-1], inequalities, variables[ends[0] : -1])
    if not (np.isfinite(found).all() and found[-1] > 0):
        return None
    functions = functions_of(found)
    best = _rated(
        corners, functions[0].p, functions[0].integrals, tuple(abs(f.multipliers) for f in functions)
    )
    return best and _shortened(best, corners)


@np.errstate(all="ignore")
def prove(model: Model[Dynamics], claim: str, *, thorough: bool = True) -> Outcome:
    subject, outcome = model.about(claim), unknown(claim, "no Lur'e-Postnikov function was found")
    if subject.form.order is None:
        return outcome
    try:
        candidates = list(_candidates(_loops(subject, claim), thorough))
        where = whereabouts(subject, claim, loop_for(subject, claim), thorough) if candidates else {}
    except FAILED_ATTEMPT:
        return outcome
    for candidate in ranked(candidates, lambda each: Curve(each.gain, each.rate, exponent=0.5)):
        if (outcome := judge(model, claim, candidate.evidence | where)).verdict == "proved":
            break
    return outcome


def _loops(model: Model[Dynamics], claim: str) -> list[Loop]:
    """One for each corner of the ranges if that may be, as each then has multipliers of its own."""
    with contextlib.suppress(*FAILED_ATTEMPT):
        if model.ranges:
            return corner_loops(model, claim)
    return [loop_for(model, claim)]


def _candidates(loops: list[Loop], thorough: bool) -> Iterator[_Candidate]:
    corners = list(map(_Inequality, loops))
    rows, key = corners[0].rows, (_candidates, *corners[0].field.shape)
    if not corners[0].static.any() or not (fastest := min(rates := [each.fastest() for each in corners])) > 0:
        return
    first = None
    if not thorough and (last := hints().get(key)):
        first = _rated(
            corners, last.p, last.integrals * corners[0].static, (last.multipliers,) * len(corners)
        )
    if first is None and rows > _TUNED_UP_TO:
        # The function of the weakest corner is the likeliest to serve them all.
        found = (_by_diagonal_stability(loops[index], corners, index) for index in np.argsort(rates))
        first = next(filter(None, found), None)
    if first is None and rows <= (_MOST_ROWS if thorough else _TUNED_UP_TO):
        first = _solved(corners, 0)
    if first is None:
        return
    hints()[key] = first.function
    yield first
    if thorough and rows <= _TUNED_UP_TO:
        faster = (
            _solved(corners, share * fastest) for share in _SHARES_OF_THE_RATE if share * fastest > first.rate
        )
        yield from itertools.islice(filter(None, faster), 2)


def _shortened(found: _Candidate, corners: list[_Inequality]) -> _Candidate:
    """With the fewest digits that cost little of the rate and the gain, so that a page can hold it."""
    function = found.function
    unit, own = function.p.diagonal().max(), np.sqrt(function.p.diagonal())
    p, integrals = function.p / unit, function.integrals / unit
    sizes = np.outer(own, own) / unit
    link_sizes = 1 / (corners[0].sources ** 2 @ (unit / own**2))
    multipliers = [each / unit for each in found.at_corners or [function.multipliers]]
    for digits in _DIGITS[2 * (corners[0].rows > _MOST_ROWS) :]:
        short = _rated(
            corners,
            rounded(p * (abs(p) > sizes / 10**digits), digits),
            rounded(integrals * (abs(integrals) > link_sizes / 10**digits), digits),
            tuple(rounded(each, digits) for each in multipliers),
        )
        if short and min(short.rate / found.rate, found.gain / short.gain) >= _KEPT_BY_ROUNDING:
            return short
    return found


def _rated(
    corners: list[_Inequality], p: Floats, integrals: Floats, multipliers: tuple[Floats, ...]
) -> _Candidate | None:
    """At the corner where it decays most slowly."""
    functions = (_Function(p, integrals, abs(integrals), each) for each in multipliers)
    found = list(itertools.takewhile(bool, map(_Inequality.rated, corners, functions)))
    if len(found) < len(corners):
        return None
    slowest = min(filter(None, found), key=lambda each: each.rate)
    return dataclasses.replace(slowest, at_corners=multipliers if len(corners) > 1 else ())


def _by_diagonal_stability(loop: Loop, corners: list[_Inequality], lead: int) -> _Candidate | None:
    """The integrals, weighted as for the frequency rule at rest, plus a small multiple of |e|^2."""
    size, sources = corners[lead].size, corners[lead].sources
    if not corners[lead].static.all():
        return None
    response = Response(Transfer(loop))
    response.add(np.array([-np.inf]))
    if response.floor().gain >= 1 or response.lower().gain > 1.01:
        return None
    shares = sources**2 / (sources**2).sum(axis=1, keepdims=True)
    decays = [
        -shares @ (each.field[:, :size] - each.field[:, size:] @ sources).diagonal() for each in corners
    ]
    integrals = np.exp(2 * (response.logs - response.logs.max())) / decays[lead]
    multipliers = tuple(integrals * decay for decay in decays)
    bend = sources.T @ (integrals[:, None] * sources)
    own = np.diag(np.where(bend.diagonal() > 0, bend.diagonal(), integrals.min()))
    # The rate has one peak.
    found = (_rated(corners, bend + 4.0**-k * own, integrals, multipliers) for k in range(-1, 12))
    best = None
    for candidate in filter(None, found):
        if best and candidate.rate < best.rate:
            break
        best = candidate
    return best and _shortened(best, corners)
