"""Zeroing networks."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from fracverify.checker.certificate import Result
from fracverify.errors import SimulationError
from fracverify.families.zeroing.trusted.model import ACTIVATIONS, Sylvester
from fracverify.models.model import Model
from fracverify.reports.dispatch import Wording
from fracverify.reports.document import Block, Details, Equations, Figure, Paragraph
from fracverify.reports.dynamics import definition
from fracverify.reports.notation import math, words

if TYPE_CHECKING:
    import matplotlib.axes

COMPARISON = (
    "The largest entry of the residual under each activation, from the same start and with the same gain."
)

_ADAPTIVE = r"\sign(e) \max(|e|^r, |e|^{1/r})"
_PHI = {
    "linear": "e",
    "sign-bi-power": r"\sign(e) (|e|^r + |e|^{1/r})/2",
    "static": _ADAPTIVE,
    "power": r"(1 + |e|^{1 - r})^p \," + _ADAPTIVE,
    "exponential": r"\exp(p |e|^{1 - r}) \," + _ADAPTIVE,
}
_FLOOR = 1e-8


def equation(model: Model[Sylvester]) -> list[Block]:
    form = model.form
    constants = definition("gamma", form.gain)
    constants += definition("r", form.power) if form.activation != "linear" else []
    constants += definition("p", form.exponent) if form.activation in ("power", "exponential") else []
    data = (("A", form.a), ("B", form.b), ("C", form.c), ("X_0", form.initial))
    return [
        Equations(
            [math("E = A(t) X - X B(t) + C(t)"), math(r"\dot{E} = -\gamma \, \varphi(E)"), math("X(0) = X_0")]
        ),
        Paragraph(words("with the # activation, applied to each entry:", form.activation)),
        Equations([math(r"\varphi(e) = " + _PHI[form.activation]), *constants]),
        Equations([part for name, matrix in data for part in definition(name, matrix)]),
    ]


def explain(result: Result, claim: str) -> list[Block]:
    if claim != "settles" or result[claim].verdict != "proved":
        return []
    return [Details(lambda: _comparison(result.model.at().form))]


def _comparison(form: Sylvester) -> list[Block]:
    from fracverify.families.zeroing.residuals import ResidualLaw

    try:
        ResidualLaw.of(form)
    except SimulationError:
        return []
    return [Figure(COMPARISON, lambda canvas: compare(canvas.subplots(), form))]


def compare(axes: "matplotlib.axes.Axes", form: Sylvester) -> None:
    """The five activations on one logarithmic plot. The model's own is drawn heavier."""
    from fracverify.families.zeroing.residuals import ResidualLaw
    from fracverify.families.zeroing.simulation import initial_residual

    error = np.abs(initial_residual(form)).max() or 1.0
    laws = [dataclasses.replace(ResidualLaw.of(form), activation=name) for name in ACTIVATIONS]
    ends = [law.settling_time(error) for law in laws]
    until = 1.5 * max(filter(np.isfinite, ends))
    floor = _FLOOR * min(error, 1)
    for law, end in zip(laws, ends, strict=True):
        time = np.linspace(0, min(end, until), 600)
        label = f"{law.activation}: " + (f"0 at t = {end:.4g}" if np.isfinite(end) else "never 0")
        sizes = np.maximum(law.flow(np.array([error]), time)[:, 0], floor / 10)
        axes.semilogy(time, sizes, label=label, linewidth=2.2 if law.activation == form.activation else 1.1)
    axes.set(xlabel="t", ylabel="largest entry of |E|", xlim=(0, until), ylim=(floor, 3 * error))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


REPORT = Wording(equation, explain, {"converges": math("A X - X B + C")})
