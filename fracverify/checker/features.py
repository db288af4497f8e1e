"""Sets of features that rules cover, and the words for one that a rule does not."""

from fracverify.checker.rule import Rejected


def _within(part: str, *names: str) -> frozenset[str]:
    return frozenset({part, *(f"{part}.{name}" for name in names)})


CLOCK = frozenset(
    {"time=continuous", "time=discrete", "orders", "states", "initial", "equilibrium", "finite_time"}
)
JUMPS = _within(
    "impulses",
    *("gain", "memory=keep", "memory=restart", "every", "first", "times", "min_gap", "max_gap", "surface"),
)
AFFINE = frozenset({"linear", "input"})
NONLINEAR = _within("terms", "weights", "activation", "argument") | {
    "behaviour",
    "remainder",
    "amplification",
}
DELAYS = _within("delayed", "name", "state", "lag") | {"terms.read=lag"}
KERNELS = _within("distributed", "name", "integrand", "kernel=kernel") | {"terms.read=kernel"}
NEUTRAL = _within("neutral", "weights", "lag")
SWITCHING = _within("terms.switching", "outer", "threshold", "by_target")
CLASSES = _within("classes", "name", "low", "high", "bound", "at_zero")
STATED_ERROR = frozenset({"error", "impulses.carried"})

_WORDS = {
    "amplification": "an amplification",
    "auxiliary": "an order above 1, or several in one equation",
    "classes": "a class of functions",
    "controller": "a [controller]",
    "delayed": "delays",
    "distributed": "a distributed delay",
    "impulses": "impulses",
    "impulses.add": "jumps that add to the state",
    "impulses.formulas": "jumps that are not affine",
    "impulses.own_clocks": "surfaces that two solutions meet at different times",
    "impulses.when": "impulses with a trigger",
    "time=discrete": "discrete time",
    "lyapunov": "a given Lyapunov function",
    "neutral": "a neutral term",
    "region": "a region",
    "terms.read=held": "a piecewise constant argument",
    "terms.read=kernel": "a distributed delay",
    "terms.read=lag": "delays",
    "terms.switching": "weights that switch",
    "terms.switching.by_target": "weights that switch with their target",
}


def require_features(present: frozenset[str], covered: frozenset[str], subject: str) -> None:
    """The gate that all that yields a verdict must pass."""
    if unheard := present - covered:
        raise Rejected(f"the {subject} does not cover {in_words(unheard)}")


def in_words(features: frozenset[str]) -> str:
    outermost = sorted(name for name in features if name.rpartition(".")[0] not in features)
    return " or ".join(dict.fromkeys(_WORDS.get(name, name) for name in outermost))
