"""What the kinds that are lowered to `Dynamics` share."""

from typing import Self

from fracverify.models.claims import CLAIMS, Error
from fracverify.models.controller import drive_alone, drive_and_response
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


class DynamicsModel(Model[Dynamics]):
    CLAIMS = tuple(CLAIMS)

    def about(self, claim: str) -> Self:
        """Under a controller: the drive and the response for a claim on their error, else the drive alone."""
        controller = self.form.controller
        if controller is None:
            return self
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
