"""What the rules for memristive networks share. docs/rules/memristive.md has the proofs."""

from fracverify.checker.rule import Basis

COVERS = frozenset(
    {
        *("decay", "threshold", "by_target", "slope", "corner", "intervals", "advances"),
        *("present", "present.inner", "present.outer", "deviating", "deviating.inner", "deviating.outer"),
        *("gain", "transform", "input", "initial"),
        *("memory", "memory.patterns", "memory.probes", "memory.noise"),
    }
)


def basis(name: str, section: str) -> Basis:
    return Basis(f"memristive-{name}", 1, f"docs/rules/memristive.md#{section}")
