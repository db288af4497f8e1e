"""Mathematics as it is laid out on a page. Every writer reads this one tree."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["variable", "number", "operator", "sign", "function", "text", "space"]
"""An operator stands between two things, with room on each side. A sign has no room."""


@dataclass(frozen=True)
class Atom:
    text: str
    role: Role


@dataclass(frozen=True)
class Row:
    items: tuple["Math", ...]


@dataclass(frozen=True)
class Script:
    base: "Math"
    below: "Math | None" = None
    above: "Math | None" = None


@dataclass(frozen=True)
class Ratio:
    top: "Math"
    bottom: "Math"


@dataclass(frozen=True)
class Marked:
    mark: str
    """One of MARKS."""
    body: "Math"


@dataclass(frozen=True)
class Fenced:
    left: str
    body: "Math"
    right: str


@dataclass(frozen=True)
class MathMatrix:
    """A matrix, in square brackets."""

    rows: tuple[tuple["Math", ...], ...]


@dataclass(frozen=True)
class Typed:
    """Mathematics that a terminal shows as one would type it in a model file."""

    body: "Math"
    text: str


Math = Atom | Row | Script | Ratio | Marked | Fenced | MathMatrix | Typed

MARKS = ("sqrt", "overline", "underline", "dot", "hat", "tilde")

GREEK = dict(
    zip(
        "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon varphi chi psi omega epsilon phi Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        "αβγδεζηθικλμνξπρστυφχψωϵϕΓΔΘΛΞΠΣΦΨΩ",
        strict=True,
    )
)

SYMBOLS: dict[str, tuple[Atom, str]] = {
    **{name: (Atom(letter, "variable"), name.removeprefix("var")) for name, letter in GREEK.items()},
    "le": (Atom("≤", "operator"), "<="),
    "ge": (Atom("≥", "operator"), ">="),
    "ne": (Atom("≠", "operator"), "!="),
    "approx": (Atom("≈", "operator"), "~"),
    "in": (Atom("∈", "operator"), "in"),
    "to": (Atom("→", "operator"), "->"),
    "Rightarrow": (Atom("⇒", "operator"), "=>"),
    "pm": (Atom("±", "operator"), "+-"),
    "cdot": (Atom("⋅", "operator"), "*"),
    "times": (Atom("×", "operator"), "x"),
    "circ": (Atom("∘", "operator"), "o"),
    "oplus": (Atom("⊕", "operator"), "(+)"),
    "odot": (Atom("⊙", "operator"), "(.)"),
    "otimes": (Atom("⊗", "operator"), "(x)"),
    "subset": (Atom("⊂", "operator"), "in"),
    "subseteq": (Atom("⊆", "operator"), "in"),
    "cup": (Atom("∪", "operator"), "U"),
    "cap": (Atom("∩", "operator"), "n"),
    "setminus": (Atom("∖", "operator"), "-"),
    "mapsto": (Atom("↦", "operator"), "->"),
    "equiv": (Atom("≡", "operator"), "=="),
    "sim": (Atom("∼", "operator"), "~"),
    "preceq": (Atom("⪯", "operator"), "<="),
    "succeq": (Atom("⪰", "operator"), ">="),
    "prec": (Atom("≺", "operator"), "<"),
    "succ": (Atom("≻", "operator"), ">"),
    "notin": (Atom("∉", "operator"), "not in"),
    "mid": (Atom("∣", "operator"), "|"),
    "downarrow": (Atom("↓", "operator"), "->"),
    "Leftrightarrow": (Atom("⇔", "operator"), "<=>"),
    "wedge": (Atom("∧", "operator"), "and"),
    "vee": (Atom("∨", "operator"), "or"),
    "ast": (Atom("∗", "operator"), "*"),
    "partial": (Atom("∂", "sign"), "d"),
    "square": (Atom("□", "sign"), "QED"),
    "langle": (Atom("⟨", "sign"), "<"),
    "rangle": (Atom("⟩", "sign"), ">"),
    "lfloor": (Atom("⌊", "sign"), "floor("),
    "rfloor": (Atom("⌋", "sign"), ")"),
    "lceil": (Atom("⌈", "sign"), "ceil("),
    "rceil": (Atom("⌉", "sign"), ")"),
    "ell": (Atom("ℓ", "variable"), "l"),
    "mathbb{R}": (Atom("ℝ", "variable"), "R"),
    "mathbb{C}": (Atom("ℂ", "variable"), "C"),
    "nabla": (Atom("∇", "sign"), "nabla"),
    "infty": (Atom("∞", "sign"), "inf"),
    "top": (Atom("⊤", "sign"), "T"),
    "prime": (Atom("′", "sign"), "'"),
    "ldots": (Atom("…", "sign"), "..."),
    "cdots": (Atom("⋯", "sign"), "..."),
    "vdots": (Atom("⋮", "sign"), ":"),
    "ddots": (Atom("⋱", "sign"), "..."),
    "sum": (Atom("∑", "function"), "sum"),
    "prod": (Atom("∏", "function"), "prod"),
    "int": (Atom("∫", "function"), "integral"),
    "|": (Atom("‖", "sign"), "|"),
    ",": (Atom("\u2009", "space"), " "),
    "quad": (Atom("\u2003", "space"), "  "),
}
"""By LaTeX command: the symbol, and its spelling in ASCII."""


def row(*items: Math) -> Math:
    return items[0] if len(items) == 1 else Row(items)


def is_tall(math: Math) -> bool:
    """Whether brackets around it have to grow."""
    if isinstance(math, Row):
        return any(map(is_tall, math.items))
    if isinstance(math, Script):
        return is_tall(math.base)
    if isinstance(math, Marked | Fenced | Typed):
        return is_tall(math.body)
    return isinstance(math, Ratio | MathMatrix)


def flat(math: Math, *, typed: bool = True) -> list[Math]:
    """The items that stand side by side, however they were grouped. `typed` also opens each `Typed`."""
    if isinstance(math, Row):
        return [part for item in math.items for part in flat(item, typed=typed)]
    return flat(math.body) if typed and isinstance(math, Typed) else [math]
