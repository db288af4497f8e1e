"""Two equilibria never converge to each other.

Each is a zero of the field, exact or one that Krawczyk's test (1969) encloses, and every impulse fixes it.
For a stated error, the drive rests at one and the response at another, where the error is not 0.
"""

from typing import Any

from fracverify.checker.equilibria.linearisation import linearisation
from fracverify.checker.equilibria.points import (
    EQUILIBRIUM_FEATURES,
    PROOF,
    Point,
    drive_equilibrium,
    equilibrium,
    response_equilibrium,
    synchronized,
    trapped,
)
from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.spectra.criterion import Spectrum
from fracverify.checker.spectra.wording import critical_text, figures_of
from fracverify.exact.intervals import Unbounded
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

MOST_POINTS = 9
LARGEST_DESCRIBED = 12
_LOCALLY = {"outside": "stable linearisation", "inside": "unstable", "edge": "marginal linearisation"}


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    if claim == "synchronizes":
        drive = drive_equilibrium(model, evidence.part("x"), ledger)
        response = response_equilibrium(model, drive, evidence.part("y"), ledger)
        agreeing = synchronized(model, drive)
        gaps = (
            span - agreeing[j] for j, span in zip(error_system(model).responses, response.box, strict=True)
        )
        demand(any(0 not in gap for gap in gaps), "the error may be 0 at these equilibria")
        return Finding("refuted", f"The drive can rest at {drive} while the response rests at {response}.")
    parts = evidence.parts("points")
    demand(2 <= len(parts) <= MOST_POINTS, f"the rule takes 2 to {MOST_POINTS} equilibria")
    points = [
        trapped(model, part) if part.flag("trapped") else equilibrium(model, part, ledger) for part in parts
    ]
    apart = all(point.is_apart_from(other) for index, point in enumerate(points) for other in points[:index])
    demand(apart, "two of the equilibria may be the same")
    with_spectra = evidence.flag("spectra") and len(points[0].centre) <= LARGEST_DESCRIBED
    spectra = [_spectrum(model, claim, point) if with_spectra else Spectrum("undecided") for point in points]
    texts, figures = zip(*map(_described, points, spectra), strict=True)
    statement = (
        f"There are at least {len(points)} equilibria, and a solution that starts at one stays there: "
    )
    return Finding("refuted", statement + "; ".join(texts) + ".", figures={"rest_points": list(figures)})


def _spectrum(model: Model[Any], claim: str, point: Point) -> Spectrum:
    """For the reader only. The refutation does not rest on it."""
    try:
        return linearisation(model, claim, point).spectrum
    except (Rejected, Unbounded):
        return Spectrum("undecided")


def _described(point: Point, spectrum: Spectrum) -> tuple[str, dict[str, Any]]:
    figures = {"point": list(point.centre), "within": point.radius, **figures_of(spectrum)}
    where = f"{point.vicinity}{point}"
    if spectrum.side not in _LOCALLY:
        return where, figures
    return f"{where} ({_LOCALLY[spectrum.side]}{critical_text(spectrum, ', ')})", figures


RULE = Rule(
    Basis("two rest points", 1, PROOF),
    Dynamics,
    frozenset(("stable", "contracting", "synchronizes", "almost-periodic")),
    EQUILIBRIUM_FEATURES,
    apply,
    refutes_throughout=True,
)
