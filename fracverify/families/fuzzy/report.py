"""Fuzzy networks."""

from typing import TYPE_CHECKING

import numpy as np

from fracverify.checker.certificate import Result
from fracverify.exact.matrices import Floats
from fracverify.families.fuzzy.trusted.model import Corners, FuzzyNetwork
from fracverify.models.model import Model
from fracverify.reports.dispatch import Wording
from fracverify.reports.document import Block, Details, Equations, Figure, Paragraph, Tabular, Text
from fracverify.reports.dynamics import definition, functions
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math, words
from fracverify.reports.values import down, listed, shown, symbol, typeset, up

if TYPE_CHECKING:
    import matplotlib.figure

MOST_PANELS = 6
_MOST_BANDS, _MOST_POINTS = 11, 1000


def equation(model: Model[FuzzyNetwork]) -> list[Block]:
    form = model.form
    return [
        Equations([math(r"\nabla^{\alpha_i} x_i(t) = q_i(\sum_j W_{ij} \, x_j(t - 1) + p_i)")]),
        Paragraph(
            "The difference is Riemann-Liouville's, summed from t = 0. Three numbers in brackets are a "
            "triangular fuzzy number, and four a trapezoidal one."
        ),
        Equations(
            [
                *definition("alpha", form.orders),
                *definition("W", form.weights),
                *functions("q", form.activation),
            ]
        ),
        Equations([*_numbers("p_{#}", form.input), *_numbers("x_{#}(0)", form.initial)]),
    ]


def explain(result: Result, claim: str) -> list[Block]:
    if result[claim].verdict != "proved":
        return []
    figures = result[claim].figures
    lower, upper = figures["lower"], figures["upper"]

    def cell(cut: int, i: int) -> Math:
        return listed((down(lower[cut][-1][i], 6), up(upper[cut][-1][i], 6)), "[", "]")

    def draw(canvas: "matplotlib.figure.Figure") -> None:
        arrays = (np.array(figures[key], dtype=np.float64) for key in ("cuts", "lower", "upper"))
        draw_fan(canvas, np.arange(figures["horizon"] + 1.0), *arrays)

    header: list[Text] = [words("At $t = #$", figures["horizon"]), "Cut 0 (support)", "Cut 1 (core)"]
    neurons = (i for i in shown(len(lower[0][0])) if i is not None)
    table = Tabular(header, [[symbol(f"x{i + 1}"), cell(0, i), cell(-1, i)] for i in neurons])
    return [table, Details(lambda: [Figure("The proved bounds. Darker bands are higher cuts.", draw)])]


def draw_fan(
    canvas: "matplotlib.figure.Figure", time: Floats, cuts: Floats, lower: Floats, upper: Floats
) -> None:
    """A panel for each of the first neurons, with a band for each cut."""
    import matplotlib.cm
    import matplotlib.colors

    from fracverify.reports.plots import BLUE

    count = min(lower.shape[2], MOST_PANELS)
    canvas.set_size_inches(6.4, max(3.6, 1.2 * count))
    panels = canvas.subplots(count, sharex=True, squeeze=False)[:, 0]
    shades = matplotlib.colors.LinearSegmentedColormap.from_list("cuts", ["#d9eaf4", BLUE, "#003654"])
    # A long run is drawn in bins, each as wide as its widest step.
    bins = np.arange(0, len(time), -(-len(time) // _MOST_POINTS))
    for i, axes in enumerate(panels):
        for k in np.unique(np.linspace(0, len(cuts) - 1, _MOST_BANDS).round().astype(int)):
            ends = np.minimum.reduceat(lower[k, :, i], bins), np.maximum.reduceat(upper[k, :, i], bins)
            axes.fill_between(time[bins], *ends, color=shades(cuts[k]), linewidth=1.2 if cuts[k] == 1 else 0)
        axes.set_ylabel(f"x{i + 1}")
        axes.margins(x=0)
    panels[-1].set_xlabel("t")
    canvas.colorbar(matplotlib.cm.ScalarMappable(cmap=shades), ax=list(panels), label="cut", aspect=30)


def _numbers(template: str, numbers: tuple[Corners, ...]) -> list[Math]:
    if len(set(numbers)) == 1:
        return [math(template + " = #", math("i"), _number(numbers[0]))]
    return [
        math(r"\ldots") if i is None else math(template + " = #", i + 1, _number(numbers[i]))
        for i in shown(len(numbers))
    ]


def _number(corners: Corners) -> Math:
    low, rise, fall, high = corners
    if len(set(corners)) == 1:
        return typeset(low)
    return listed((low, rise, high) if rise == fall else corners, "[", "]")


REPORT = Wording(equation, explain)
