"""What the rules for memristive networks share. docs/rules/memristive.md has the proofs."""

from fracverify.checker import features
from fracverify.checker.rule import Basis

COVERS = (
    (features.CLOCK - {"time=discrete"})
    | features.AFFINE
    | features.NONLINEAR
    | {"error", "terms.read=held", "terms.switching"}
    | {f"terms.switching.{name}" for name in ("outer", "threshold", "by_target")}
)
"""`network_of` tests the rest: order 1, a saturation, and switches at thresholds."""


def basis(name: str, section: str) -> Basis:
    return Basis(f"memristive-{name}", 1, f"docs/rules/memristive.md#{section}")
