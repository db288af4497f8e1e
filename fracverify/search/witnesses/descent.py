"""Minimises the smooth objective, sharpening it until the margin is settled."""

from dataclasses import dataclass, replace

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.search.lbfgs import minimise
from fracverify.search.usefulness import Curve
from fracverify.search.witnesses.objective import Iterate, NormProblem, Value, evaluate

_STAGES = 12
_PRICES, _LARGE = 5, 50
_WORK = 3e9
"""Evaluations times n^3, at most. Work is counted, not timed, so that certificates are reproducible."""


@dataclass(frozen=True)
class Found:
    point: Iterate
    c: float
    b: float
    scale: float

    @property
    def margin(self) -> float:
        return self.c - self.b

    @property
    def curve(self) -> Curve:
        return Curve(float(np.linalg.cond(self.point.root)), self.margin)


class _Coordinates:
    """R = (I + K) exp(rho), and multipliers that follow rho, so that badly scaled neurons cost nothing."""

    def __init__(self, problem: NormProblem, full: bool) -> None:
        self.size = size = len(problem.bends)
        self.upper = np.triu_indices(size, 1 if full else size)
        self.follows = np.array([-2.0, -1, -1, *[2] * len(problem.delays)])[:, None]
        self.split = size * (1 + len(self.follows))

    def point(self, vector: Floats) -> Iterate:
        rho, logs = vector[: self.size], vector[self.size : self.split].reshape(-1, self.size)
        unit = np.eye(self.size)
        unit[self.upper] = vector[self.split :]
        return Iterate(unit * np.exp(rho), logs + self.follows * rho)

    def vector(self, point: Iterate) -> Floats:
        rho = np.log(point.root.diagonal())
        return np.concatenate(
            [rho, (point.logs - self.follows * rho).ravel(), (point.root / np.exp(rho))[self.upper]]
        )

    def gradient(self, point: Iterate, gradient: Iterate) -> Floats:
        by_rho = (gradient.root * point.root).sum(axis=0) + (self.follows * gradient.logs).sum(axis=0)
        return np.concatenate(
            [by_rho, gradient.logs.ravel(), (gradient.root * point.root.diagonal())[self.upper]]
        )


def descend(
    problem: NormProblem, *, full: bool, start: Iterate | None = None, enough: float = np.inf
) -> Found:
    """Search over full or diagonal P. It stops early once the margin c - b passes `enough`."""
    size, point = len(problem.bends), start or _level_point(problem)
    descent = _Descent(problem, _Coordinates(problem, full), _scale(problem), enough)
    softness, blur = descent.scale / 100, np.log(size * len(problem.corners)) + 1
    evaluations = _evaluations(problem)
    best = found = descent.at(point, softness)[0]
    for _ in range(_STAGES):
        if best.margin > enough or evaluations < 4:
            break
        before = found.margin
        found, used = descent.stage(found.point, softness, min(evaluations, _per_stage(size)))
        evaluations -= used
        best = found if found.margin > best.margin or problem.jump is not None else best
        settled = softness * blur < found.margin / 12
        hopeless = softness * (3 * blur + size) < -found.margin
        stalled = size > _LARGE and abs(found.margin - before) < abs(found.margin) / 10
        if settled or hopeless or (stalled and softness < descent.scale / 100):
            break
        softness = max(softness / 8, found.margin / (16 * blur))
    return best


def balance(problem: NormProblem, fastest: Found, *, full: bool) -> Found:
    """Trades margin for gain. gain/margin is least where the price of the gain equals the margin."""
    size, scale, point = len(problem.bends), fastest.scale, _level_point(problem)
    coordinates, evaluations = _Coordinates(problem, full), max(_evaluations(problem) // _PRICES, 12)
    price, met = abs(fastest.margin) / 3 + (scale / 100 if fastest.margin <= 0 else 0), []
    for _ in range(_PRICES):
        descent = _Descent(replace(problem, price_of_gain=price), coordinates, scale, np.inf)
        found = descent.stage(point, price / 20, min(evaluations, _per_stage(size)))[0]
        met.append(found)
        if fastest.margin <= 0 or price / 1.5 < found.margin < price * 1.5:
            break
        point, price = found.point, float(np.sqrt(price * max(found.margin, price / 25)))
    return min(met, key=lambda found: found.curve.looseness)


def level(problem: NormProblem) -> Found:
    """P = I, with the best multipliers."""
    start, scale = _level_point(problem), _scale(problem)

    def value_at(logs: Floats) -> Value:
        point = Iterate(start.root, np.clip(logs, -60, 60).reshape(start.logs.shape))
        return evaluate(problem, point, scale / 1000, scale)

    def objective(logs: Floats) -> tuple[float, Floats]:
        value = value_at(logs)
        return value.smooth / scale, value.gradient.logs.ravel() / scale

    logs = np.clip(
        minimise(objective, start.logs.ravel(), max(min(_evaluations(problem), 200), 2))[0], -60, 60
    )
    value = value_at(logs)
    return Found(Iterate(start.root, logs.reshape(start.logs.shape)), value.c, value.b, scale)


def _per_stage(size: int) -> int:
    """A large network gains little after the first steps, and each of them is costly."""
    return 40 + 25 * size if size <= _LARGE else 60


def _evaluations(problem: NormProblem) -> int:
    return int(min(_WORK / len(problem.bends) ** 3 / (len(problem.corners) + len(problem.delays)), 4000))


@dataclass(frozen=True)
class _Descent:
    problem: NormProblem
    coordinates: _Coordinates
    scale: float
    enough: float

    def at(self, point: Iterate, softness: float) -> tuple[Found, Value]:
        value = evaluate(self.problem, point, softness, self.scale)
        return Found(point, value.c, value.b, self.scale), value

    def stage(self, start: Iterate, softness: float, most: int) -> tuple[Found, int]:
        """The lowest point that L-BFGS meets at one softness, and the number of evaluations."""
        met: list[tuple[float, Found]] = []

        def objective(vector: Floats) -> tuple[float, Floats]:
            # A wild trial step would overflow the exponentials. The start's value turns it back.
            found, value = self.at(
                self.coordinates.point(vector) if abs(vector).max() < 150 else start, softness
            )
            if not met or value.smooth < met[-1][0]:
                met[:] = [(value.smooth, found)]
            return value.smooth / softness, self.coordinates.gradient(found.point, value.gradient) / softness

        used = minimise(
            objective,
            self.coordinates.vector(start),
            most,
            least_fall=2e-3 * softness / self.scale,
            least_slope=0.03,
            is_enough=lambda _: met[-1][1].margin > self.enough + softness / 10,
        )[1]
        return met[-1][1], used


def _level_point(problem: NormProblem) -> Iterate:
    """P = I, with a multiplier that is sure of a rate where the weights' 2-norm is below the decay."""
    size = len(problem.bends)
    logs = np.zeros((3 + len(problem.delays), size))
    logs[0] = -np.log(np.linalg.norm(problem.corners[0].swing, 2) + 1e-9 * _scale(problem))
    return Iterate(np.eye(size), logs)


def _scale(problem: NormProblem) -> float:
    corner = problem.corners[0]
    parts = [corner.flow, corner.swing, *([] if corner.spread is None else [corner.spread])]
    return float(max(np.linalg.norm(part) for part in parts) / np.sqrt(len(problem.bends))) or 1.0
