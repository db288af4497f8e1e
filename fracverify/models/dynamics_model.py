"""What the kinds that are lowered to `Dynamics` share."""

import dataclasses
from collections.abc import Iterable
from typing import Self

from fracverify.models.claims import CLAIMS, Error
from fracverify.models.controller import drive_alone, drive_and_response
from fracverify.models.dynamics import Dynamics
from fracverify.models.finite_time import FINITE_TIME_KEYS, read_finite_time
from fracverify.models.form import Form
from fracverify.models.keys import Section, key
from fracverify.models.model import Model
from fracverify.models.table import Table


class DynamicsModel(Model[Dynamics]):
    CLAIMS = tuple(CLAIMS)

    finite_time: Section | None = key("What `finite-time-stable` is to show.", default=None)

    def __init_subclass__(cls) -> None:
        cls.TABLES = {**cls.TABLES, "finite_time": FINITE_TIME_KEYS}
        super().__init_subclass__()

    @classmethod
    def completed(cls, form: Form, table: Table) -> Form:
        limits = read_finite_time(table)
        return (
            dataclasses.replace(form, finite_time=limits) if limits and isinstance(form, Dynamics) else form
        )

    def claims(self, asked: Iterable[str] | str | None = None) -> tuple[str, ...]:
        is_implied = self.form.finite_time is not None and not self.states_claims
        return super().claims(asked or (("finite-time-stable", *self.statements) if is_implied else None))

    def about(self, claim: str) -> Self:
        """Under a controller: the drive and the response for a claim on their error, else the drive alone."""
        controller = self.form.controller
        if controller is None or claim in self.statements:
            return super().about(claim)
        if claim in CLAIMS and CLAIMS[claim].error is Error.STATED:
            return self.derived("pair", lambda: self.with_form(drive_and_response(self.form, controller)))
        return self.derived("drive", lambda: self.with_form(drive_alone(self.form)))

    def default_claims(self) -> tuple[str, ...]:
        form = self.form
        if form.controller or form.error:
            return ("synchronizes",)
        if any(each.at_zero is None and each.bound is None for each in form.classes):
            # The members may differ by any constant, so no one ball serves them all.
            return ("stable",) if form.is_autonomous and form.impulses is None else ("contracting",)
        if form.is_autonomous and (form.impulses is None or form.rests_at_zero(self.ranges)):
            return "bounded", "stable"
        if form.impulses is not None and form.impulses.depend_on_state:
            return ("bounded",)
        return "bounded", "contracting"
