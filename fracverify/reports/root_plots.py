"""Floating-point evidence by which a reader can follow the checker's count of characteristic roots."""

import contextlib
import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from fracverify.checker.spectra.axis import Budget, Cells, Uncovered, cover, invertibility, top_of_axis
from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.checker.spectra.float_balls import Complexes
from fracverify.checker.spectra.guesses import unstable_guesses
from fracverify.exact.matrices import Bounds, Floats, zeros
from fracverify.reports.document import Figure
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math, words
from fracverify.reports.proofs import Proof
from fracverify.reports.values import LARGEST_SHOWN, typeset

if TYPE_CHECKING:
    import matplotlib.figure

_POINTS, _MOST_POINTS, _MOST_HALVINGS = 600, 20_000, 30
_LOWEST, _HIGHEST = -40.0, 40.0
"""Logarithms of frequencies."""
_LONGEST_CHORD = 0.03
"""As a share of the curve's distance from 0."""


@np.errstate(all="ignore")
def explain(proof: Proof, equation: Characteristic, *, is_stable: bool, has_ranges: bool) -> None:
    is_small = equation.size <= LARGEST_SHOWN
    opening = "At the middle of the intervals," if has_ranges else "In floating point,"
    if any(delay.neutral for delay in equation.delays) and is_stable:
        proof.say("The neutral term is stable, by the test in that definition.")
    if not is_stable and is_small and (guesses := unstable_guesses(equation)):
        w = max((np.exp(logarithm) for logarithm, _ in guesses), key=lambda each: each.real)
        root = complex(w if equation.time == "continuous" else 1 - np.exp(-w))
        proof.say(
            rf"{opening} $\det M$ vanishes at $s \approx #$, inside $\Omega$.",
            conjugates(root),
        )
        return
    proof.say(
        r"No root lies on the edge of $\Omega$, and Lemma @@argument-principle counts none inside it."
        if is_stable
        else r"A root lies inside $\Omega$, by the argument principle on its edge or on a small square."
    )
    if is_small and is_stable and not has_ranges:
        _cover(proof, equation)
    if is_small and (curve := _curve(equation)) is not None:
        turns = abs(round(float(np.angle(curve[1:] / curve[:-1]).sum()) / np.pi))
        proof.say(
            f"{opening} the curve of that lemma's $f$ comes no nearer to 0 than "
            "about $#$, "
            "and makes $#$ turns around it.",
            float(f"{np.abs(curve).min():.3g}"),
            turns,
        )
        caption = words(r"The curve $f(s)$ as $s$ runs round the edge of $\Omega$, in floating point.")
        proof.blocks.append(Figure(caption, lambda canvas: _draw(canvas, curve)))


def _cover(proof: Proof, equation: Characteristic) -> None:
    """How the edge is cut for the count."""
    with contextlib.suppress(Uncovered, OverflowError):
        top = top_of_axis(equation)
        cells = cover(
            invertibility(equation), Cells.up_to(top), equation.size, Budget.for_size(equation.size)
        )
        if equation.time == "continuous":
            proof.say(
                r"Where $|s|$ is above about $#$ in $\Omega$, the terms of $M$ with no power of $s$ are "
                r"too small to "
                r"make it singular, or to turn $f$ around 0. Below that, ball arithmetic shows $M$ to be "
                r"invertible on "
                r"each of $#$ intervals that cover $s = \mathrm{i} \omega$, and adds up the changes of "
                r"the argument.",
                float(f"{np.exp(top):.3g}"),
                len(cells.low),
            )
        else:
            proof.say(
                "Ball arithmetic shows $M$ to be invertible on each of $#$ arcs that cover the upper half "
                "of the edge, "
                "and adds up the changes of the argument.",
                len(cells.low),
            )


def conjugates(z: complex) -> Math:
    real, imaginary = float(z.real), abs(float(z.imag))
    return math(r"# \pm # \mathrm{i}", real, imaginary) if imaginary > 1e-12 * abs(z) else typeset(real)


def _curve(equation: Characteristic) -> Complexes | None:
    """On the upper half of the edge, from s = 0. None if it has too many turns to follow."""
    heights = np.linspace(_LOWEST, _HIGHEST if equation.time == "continuous" else 0, _POINTS)
    for _ in range(_MOST_HALVINGS):
        values = _values(equation, heights)
        if len(heights) > _MOST_POINTS or not (np.isfinite(values).all() and values.all()):
            return None
        is_long = np.abs(np.diff(values)) > _LONGEST_CHORD * np.abs(values[1:])
        if not is_long.any():
            return values
        heights = np.union1d(heights, (heights[1:] + heights[:-1])[is_long] / 2)
    return None


def _values(equation: Characteristic, heights: Floats) -> Complexes:
    def determinants(part: Characteristic) -> Complexes:
        return np.asarray(np.linalg.det(part.matrices(part.on_axis(heights, heights)).centres.middle))

    if equation.time == "discrete":
        return determinants(equation)
    neutral = tuple(delay for delay in equation.delays if delay.neutral)
    nothing = zeros(equation.size, equation.size)
    leading = dataclasses.replace(equation, present=Bounds(nothing, nothing), delays=neutral)
    powers = equation.on_axis(heights, heights).powers.middle
    return np.asarray(determinants(equation) / determinants(leading) * (powers / (1 + powers)).prod(axis=1))


def _draw(canvas: "matplotlib.figure.Figure", curve: Complexes) -> None:
    from fracverify.reports.plots import BLUE, GREY, VERMILION

    axes = canvas.subplots()
    axes.plot(curve.real, curve.imag, color=BLUE, linestyle="-", label="Im s ≥ 0")
    axes.plot(curve.real, -curve.imag, color=GREY, linestyle="--", linewidth=0.8, label="Im s ≤ 0")
    axes.plot(0, 0, "+", color=VERMILION, markersize=9, label="0")
    axes.set(xlabel="Re f", ylabel="Im f")
    canvas.legend(loc="outside upper center", ncols=3)
