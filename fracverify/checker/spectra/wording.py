"""A spectrum in words and figures."""

from typing import Any

from fracverify.checker.rule import demand
from fracverify.checker.sentences import lower_bound_text, upper_bound_text
from fracverify.checker.spectra.criterion import Spectrum
from fracverify.exact.numbers import exact_text

_PLACES = {"outside": "No {} lies in", "edge": "{} lies exactly on the edge of", "inside": "{} lies inside"}


def require_decided(spectrum: Spectrum) -> None:
    demand(
        spectrum.side != "ill-posed",
        "1 is, or may be, an eigenvalue of the undelayed part, so the implicit step has no unique solution",
    )
    demand(
        spectrum.side != "undecided",
        f"{_one(spectrum)} could not be placed: it is on or near the edge of the unstable set, "
        "or the ranges are too wide, or the matrix is too large",
    )


def described(spectrum: Spectrum) -> str:
    if (radius := spectrum.period_radius) is not None:
        side = (
            f"below 1 (at most {upper_bound_text(radius.upper)})"
            if spectrum.side == "outside"
            else (f"above 1 (at least {lower_bound_text(radius.lower)})")
        )
        return f"The linear map from one jump to the next has a spectral radius {side}."
    place = _PLACES[spectrum.side].format(
        spectrum.noun if spectrum.side == "outside" else _one(spectrum).capitalize()
    )
    return f"{place} the unstable set{critical_text(spectrum, '; ')}."


def critical_text(spectrum: Spectrum, opening: str) -> str:
    order = spectrum.critical_order
    if order is None:
        return ""
    if order.lower >= 1:
        return f"{opening}this matrix is stable at every order up to 1"
    if order.lower == 0:
        return f"{opening}no order from {exact_text(order.upper)} up makes this matrix stable"
    return f"{opening}the critical order is in [{exact_text(order.lower)}, {exact_text(order.upper)}]"


def figures_of(spectrum: Spectrum) -> dict[str, Any]:
    order = spectrum.critical_order
    return {"critical_order": [order.lower, order.upper]} if order else {}


def _one(spectrum: Spectrum) -> str:
    return f"{'an' if spectrum.noun == 'eigenvalue' else 'a'} {spectrum.noun}"
