"""`prove`, on the catalogue and on lemmas that are in no catalogue.

Each catalogue lemma is timed once as a whole process, and the slowest is reported. The Python rows time one
call on a lemma with fresh numbers, so that no cache helps. The peer is z3 given the square inequality written
out for 6 steps at the order 1/2, which proves it for those steps and that order only.
"""

import itertools
import statistics
from collections.abc import Iterator
from fractions import Fraction

import z3

import fracverify as fv
from benchmarks.harness import Row, run_command, timed, timed_command
from fracverify.lemmas import catalogue
from fracverify.special.weights import mem

TARGET = 2.0
_PEER_STEPS = 6
_IMPULSIVE = {
    "time": "discrete",
    "functions": ["V"],
    "reals": ["L"],
    "assume": ["L > 0", "V >= 0"],
    "between_impulses": ["D(V) <= -L*V"],
    "claim": "V <= initial(V)*E(-L)",
}


def _unrolled_square() -> None:
    x = z3.RealVector("x", _PEER_STEPS + 1)
    units = [[int(j == k) for j in range(_PEER_STEPS)] for k in range(_PEER_STEPS)]
    weights = [z3.RealVal(mem(Fraction(1, 2), unit)) for unit in units]

    def slope(values: list[z3.ArithRef]) -> z3.ArithRef:
        return values[-1] - sum(weight * value for weight, value in zip(weights, values, strict=False))

    solver = z3.Solver()
    solver.set(timeout=10_000)
    solver.add(slope([value * value for value in x]) > 2 * x[-1] * slope(x))
    solver.check()


def _fresh(verdict: str, **keys: object) -> float:
    """`N` in a formula is a new number for each call."""
    numbers = itertools.count(101)

    def work() -> None:
        number = str(next(numbers))
        filled = {
            key: value.replace("N", number) if isinstance(value, str) else value
            for key, value in keys.items()
        }
        if (found := fv.prove(fv.Lemma(**filled)).verdict) != verdict:
            raise RuntimeError(f"{filled} is {found}")

    return timed(work, 3)


def measure() -> Iterator[Row]:
    times = {
        name: timed(lambda name=name: run_command("prove", name), 1, warm_up=False)
        for name in catalogue.names()
    }
    slowest = max(times, key=times.__getitem__)
    note = f"{slowest}; the median of all {len(times)} is {statistics.median(times.values()):.2f} s"
    yield Row(
        "prove, the slowest catalogue lemma (process)",
        times[slowest],
        target=f"under {TARGET:g} s",
        met=times[slowest] < TARGET,
        note=note,
    )
    yield Row("prove --list (process)", timed_command("prove", "--list", repeats=1))
    one = {"time": "discrete", "functions": ["x"]}
    yield Row(
        "prove the square inequality, every step and order",
        _fresh("proved", **one, claim="D(N*x^2) <= 2*N*x*D(x)"),
        f"z3, {_PEER_STEPS} steps at one order",
        timed(_unrolled_square, 3),
    )
    yield Row(
        "prove an impulsive lemma", _fresh("proved", **_IMPULSIVE, at_impulses="V <= prev(V)/(1 + N*L)")
    )
    yield Row("refute an impulsive lemma", _fresh("refuted", **_IMPULSIVE, at_impulses="V <= prev(V)/N"))
    late = {"assume": ["initial(x) == 0", "x == prev(x) + 1"], "claim": "x < 400 + N"}
    yield Row("refute a lemma that first fails after step 500", _fresh("refuted", **one, **late))
    delayed = {"time": "continuous", "functions": ["V"], "assume": "V >= 0 and D(V) <= -N/50*V + sup(V, 1)"}
    yield Row("prove a limit under a delay", _fresh("proved", **delayed, claim="limit(V) == 0"))
    rate = "V <= initial(sup(V, 1))*E(1 - N/50)"
    yield Row("refute a rate by an enclosed solution", _fresh("refuted", **delayed, claim=rate))
    integral = {"time": "continuous", "functions": ["u"], "assume": "0 <= u and u + frac_integral(u) <= N"}
    yield Row("refute a limit by pulses", _fresh("refuted", **integral, claim="limit(u) == 0"))
    gronwall = {**integral, "assume": "u <= 1 + N*frac_integral(u)", "claim": "u <= E(N)"}
    yield Row("prove a Gronwall inequality", _fresh("proved", **gronwall))
    powers = {"reals": ["a", "b", "p"], "assume": "a >= 0 and b >= 0 and 1 <= p <= N"}
    yield Row(
        "prove a power-mean inequality",
        _fresh("proved", **powers, claim="(a + b)^p <= 2^(p - 1)*(a^p + b^p)"),
    )
    plain = {"reals": ["x"], "assume": "0 <= x <= N/10", "claim": "ML(0.8, 0.8, -x) <= 0.86/(1 + x)"}
    yield Row("prove a Mittag-Leffler inequality by subdivision", _fresh("proved", **plain))
