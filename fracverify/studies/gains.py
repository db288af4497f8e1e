"""The least values of named gains under which claims are proved, and any aims are met."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, SupportsFloat

from fracverify.certification import certify, prove_quickly, prove_thoroughly
from fracverify.checker.envelope import Envelope
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError
from fracverify.exact.numbers import exact, exact_text
from fracverify.models.model import Model, require_model
from fracverify.studies.bisection import edge
from fracverify.studies.controllers import Design

_TRIALS = [Fraction(4**power) for power in range(16)]
_AIMED_AT = {"radius": ("bounded", "quasi-synchronizes"), "time": ("settles",)}


def design_gains(
    model: Model[Any],
    names: Iterable[str] | str,
    *,
    claims: Iterable[str] | str | None = None,
    rate: SupportsFloat | str | None = None,
    radius: SupportsFloat | str | None = None,
    time: SupportsFloat | str | None = None,
) -> Design:
    """The least values from 0 up of these parameters under which the claims are proved, and meet the aims.

    All rise together until that is so, and then each is lowered in turn. An array is scaled as a whole.
    """
    require_model(model)
    gains = list(dict.fromkeys([names] if isinstance(names, str) else names))
    if not gains:
        raise InputError("names no gain", key="names", remedy="Name a parameter.")
    aims = {
        key: _positive(key, aim)
        for key, aim in (("rate", rate), ("radius", radius), ("time", time))
        if aim is not None
    }
    implied = (
        ["settles"]
        if "time" in aims
        else ["quasi-synchronizes"]
        if "radius" in aims and "synchronizes" in model.claims()
        else None
    )
    goal = _Goal(model, model.claims(claims or implied), aims)
    for key in aims.keys() & _AIMED_AT.keys():
        if not set(goal.claims).intersection(_AIMED_AT[key]):
            raise InputError(
                "is no figure of these claims", key=key, remedy=f"Ask for {' or '.join(_AIMED_AT[key])}."
            )
    top = next((value for value in [Fraction(0), *_TRIALS] if goal.is_met(dict.fromkeys(gains, value))), None)
    if top is None:
        strongest = dict.fromkeys(gains, _TRIALS[-1])
        return goal.design(strongest, f"No design is proved, even with {_listed(strongest)}.", is_met=False)
    values = dict.fromkeys(gains, top)
    if top:
        common = edge(
            lambda value: goal.is_met(dict.fromkeys(gains, value)), top, top / 4 if top > 1 else Fraction(0)
        )
        values = dict.fromkeys(gains, common)
    for name in gains if top and len(gains) > 1 else ():
        holds = functools.partial(goal.is_met_with, values, name)
        values[name] = Fraction(0) if holds(Fraction(0)) else edge(holds, values[name], Fraction(0))
    return goal.design(values, f"The least gains that are proved are {_listed(values)}.", is_met=True)


@dataclass(frozen=True)
class _Goal:
    model: Model[Any]
    claims: tuple[str, ...]
    aims: Mapping[str, Fraction]

    def is_met(self, values: Mapping[str, Fraction]) -> bool:
        model, attempt = self._with(values), prove_thoroughly if self.aims else prove_quickly
        return all(self._meets(attempt(model, claim)) for claim in self.claims)

    def is_met_with(self, values: Mapping[str, Fraction], name: str, value: Fraction) -> bool:
        return self.is_met({**values, name: value})

    def design(self, values: Mapping[str, Fraction], summary: str, *, is_met: bool) -> Design:
        model = self._with(values)
        named = model.from_keys(model.to_dict() | {"claims": list(self.claims)}, None)
        arrays = [name for name in values if isinstance(self._given(name), list)]
        summary += f" For {' and '.join(arrays)} that is a multiple of the given array." * bool(arrays)
        found = dict(values) if is_met else {}
        return Design(
            next(iter(values)),
            next(iter(found.values()), None),
            summary,
            certify(named, cross_check=False),
            found,
            is_met,
        )

    def _meets(self, outcome: Outcome) -> bool:
        bound, aims = outcome.envelope, self.aims
        if outcome.verdict != "proved":
            return False
        if outcome.claim == "settles":
            return "time" not in aims or outcome.figures["time"] <= aims["time"]
        is_fast = "rate" not in aims or (isinstance(bound, Envelope) and bound.rate >= aims["rate"])
        return is_fast and ("radius" not in aims or (bound is not None and bound.radius <= aims["radius"]))

    def _with(self, values: Mapping[str, Fraction]) -> Model[Any]:
        return self.model.updated({name: _scaled(self._given(name), value) for name, value in values.items()})

    def _given(self, name: str) -> object:
        return self._parameters.get(name)

    @functools.cached_property
    def _parameters(self) -> dict[str, object]:
        return dict(self.model.to_dict().get("parameters", {}))


def _scaled(given: object, value: Fraction) -> object:
    if not isinstance(given, list):
        return exact_text(value)
    return [
        _scaled(entry, value) if isinstance(entry, list) else f"({exact_text(value)})*({entry})"
        for entry in given
    ]


def _positive(key: str, aim: object) -> Fraction:
    try:
        value = exact(aim)
    except InputError as error:
        raise error.at(key=key) from None
    if value <= 0:
        raise InputError("is not positive", key=key, value=aim, remedy="Give a value above 0.")
    return value


def _listed(values: Mapping[str, Fraction]) -> str:
    return ", ".join(f"{name} = {exact_text(value)}" for name, value in values.items())
