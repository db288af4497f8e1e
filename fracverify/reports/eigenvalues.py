"""The spectrum of a linear system against the unstable set."""

from typing import TYPE_CHECKING

import numpy as np

from fracverify.checker.certificate import Result
from fracverify.expressions.numeric import float_of
from fracverify.models.dynamics import Dynamics
from fracverify.reports.document import Block, Details, Figure

if TYPE_CHECKING:
    import matplotlib.figure


def explain(result: Result, claim: str) -> list[Block]:
    """The plot goes under the first claim, and under `synchronizes`, whose matrix has the feedback in it."""
    form = result.model.about(claim).form
    if form.impulses or form.terms or form.amplification:
        return []
    if claim != "synchronizes" and claim != next(iter(result)):
        return []
    return [Details(lambda: _spectrum(result, claim))]


def _spectrum(result: Result, claim: str) -> list[Block]:
    values = result[claim].figures.get("at")
    form: Dynamics = result.model.at(values).form
    matrix = (
        form.linear - form.controller.feedback if claim == "synchronizes" and form.controller else form.linear
    )
    if form.order is None or matrix.names or not np.isfinite(floats := matrix.evaluated({})).all():
        return []
    order, eigenvalues = float_of(form.order), np.linalg.eigvals(floats).astype(complex)
    where = (
        ""
        if not result.model.ranges
        else ", at the refuting values"
        if values
        else ", with each range at its middle"
    )
    return [picture(eigenvalues.tolist(), order, form.time, where)]


def picture(eigenvalues: list[complex], order: float, time: str, where: str = "") -> Figure:
    caption = f"The eigenvalues, in floating point, against the unstable set of order {order:g}{where}."
    return Figure(caption, lambda figure: _draw(figure, eigenvalues, order, time))


def _draw(figure: "matplotlib.figure.Figure", eigenvalues: list[complex], order: float, time: str) -> None:
    from fracverify.reports.plots import BLUE, GREY, ORANGE

    axes, angles = figure.subplots(), np.linspace(-np.pi / 2, np.pi / 2, 401)
    reach = 1.2 * max(*map(abs, eigenvalues), 2.0**order if time == "discrete" else 0) or 1
    moduli = np.maximum(2 * np.cos(angles), 0) ** order if time == "discrete" else 4 * reach
    edge = np.concatenate([[0], moduli * np.exp(1j * order * angles), [0]])
    axes.fill(edge.real, edge.imag, color=ORANGE, alpha=0.35, label="unstable set")
    axes.axhline(0, color=GREY, linewidth=0.6, linestyle="-")
    axes.axvline(0, color=GREY, linewidth=0.6, linestyle="-")
    axes.plot(np.real(eigenvalues), np.imag(eigenvalues), "x", color=BLUE, label="eigenvalues")
    axes.set(xlim=(-1.6 * reach, 1.6 * reach), ylim=(-reach, reach), aspect="equal")
    axes.set(xlabel="real part", ylabel="imaginary part")
    axes.legend(loc="upper left")
