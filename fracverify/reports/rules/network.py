"""A proof by a witness norm and an envelope rule."""

from fracverify.checker.kernel import Outcome
from fracverify.reports.document import Block, Code, Equations, Paragraph
from fracverify.reports.notation import math, words

_OPENING = (
    "A norm $V$ reduces the network to one scalar inequality, "
    r"which the rule # turns into decay at the rate $\lambda$."
)
_NORMS = {
    "sum": r"\sum_i p_i |e_i|",
    "max": r"\max_i |e_i|/p_i",
    "keep": r"\max_i |e_i|/p_i",
    "quadratic": r"\sqrt{e^\top P e}",
}
_MEANINGS = {
    "b": r"$b$ is the gain of the delayed terms. The supremum is over the lags, which $\tau$ bounds. ",
    "sigma": r"$\sigma$ is the most that the input and the activations add. ",
    "mu": r"$\mu$ bounds what an impulse does to $V$. ",
    "R": r"No solution leaves the box $V \le R$. ",
}
_POWER_LAW = (
    r"The power law $(1 + t/T)^{-\beta}$ falls no faster than that rate at any of the orders, "
    r"and each lag reads a time from $q t - \tau$ on. "
)
_QUADRATIC = (
    "$A$ is the Jacobian at the middle of the slopes and ranges; $X$ and $T$ absorb the rest, "
    "through the multipliers. Matrices are compared in the semidefinite order."
)


def method(outcome: Outcome) -> list[Block]:
    norm, rule = outcome.evidence["witness"]["norm"], outcome.evidence["decay"]["rule"]
    present = [name for name in _MEANINGS if outcome.constants.get(name)]
    terms = {"b": r" + b \, \sup V", "sigma": r" + \sigma"}
    inequality = r"D V \le -c V" + "".join(terms.get(name, "") for name in present)
    meanings = "".join(_MEANINGS[name] for name in present) + _QUADRATIC * (norm == "quadratic")
    if outcome.claim == "bounded" and "R" in present:
        meanings += "The inequality is for the excess $V - R$. "
    if rule == "no-rate" or (outcome.constants.get("q", 1) < 1 and "beta" in outcome.constants):
        meanings = meanings.replace(r", which $\tau$ bounds", "")
    if "beta" in outcome.constants:
        meanings += _POWER_LAW
    if norm == "keep":
        meanings += "The jumps at most double each neuron's response, which $c$ and the radius allow for."
    return [
        Paragraph(words(_OPENING, Code(rule))),
        Equations([math(f"V = {_NORMS[norm]}"), math(inequality)]),
        *([Paragraph(words(meanings))] if meanings else []),
    ]
