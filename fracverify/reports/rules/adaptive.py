"""A proof of synchronization in the mean under adaptive gains."""

from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.control.forcing import ForcedField
from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.adaptive import Control, controls_of, norm_power, turning_states, uncontrolled
from fracverify.checker.sentences import scope_text
from fracverify.exact.balls import to_fraction
from fracverify.expressions.tree import Name, call
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports.document import Tabular, Text
from fracverify.reports.notation import math, words
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.controlled import plain, split_error
from fracverify.reports.rules.network import lasts
from fracverify.reports.values import LARGEST_SHOWN, own, up

_STATEMENT = (
    r"From every start, the error $e$ and the gains stay bounded, and the mean of $\|e\|^2$ over $[0, t]$ is "
    r"$O(t^{-\alpha})$."
)
_BESIDE = {1: r"\sup |J_{ji}|", 2: r"(\sup |J_{ij}| + \sup |J_{ji}|)/2"}


def statement(model: Model[Any], outcome: Outcome) -> Text:
    return [words(_STATEMENT), scope_text(model.about(outcome.claim).form)]


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model = model.about(outcome.claim)
    field, controls = uncontrolled(model), controls_of(model)
    proof.say(
        "We apply Lemma @@adaptive-gains. Its $u$ holds all terms of the error's equation in which a gain "
        "occurs. Each is matched by a term of that gain's law, with one ratio for each gain"
        + (":" if field.size <= LARGEST_SHOWN else ". They are too many to print.")
    )
    if field.size <= LARGEST_SHOWN:
        proof.blocks.append(
            Tabular(
                ["Gain", "Term of the control", "Term of the law", math(r"\kappa")], [*map(_row, controls)]
            )
        )
    proof.say("What is left is $F$. To bound it, leave $u$ out for now.")
    if turning := [plain(Name(name)) for name in turning_states(model)]:
        proof.say(
            r"The states $#$ are constant, and the terms that hold them add 0 to $e^\top F$. So leave those "
            "out too.",
            turning,
        )
    split_error(proof, field, Error.STATED.value)
    proof.say(
        "So @@adaptive-gains:a holds, with $p = #$, "
        + (r"with $\max(s_i, 0)$ for $s_i$, and" if any(field.outward) else "$s = 0$ and"),
        norm_power(controls),
    )
    present, *delayed = (own(each, up) for each in _sizes(field, norm_power(controls)))
    proof.show(
        math(
            r"\ell = \max_i (\sup J_{ii} + \sum_{j \ne i} " + _BESIDE[norm_power(controls)] + r") \le #",
            present,
        ),
        *(math("b_# = #", k, each) for k, each in enumerate(delayed, 1)),
    )
    proof.say(
        r"where $b_k$ bounds the row and column sums of $|U_k S_k|$, and so its norm. " * bool(delayed)
        + "Each entry with $s_i > 0$ has a gain on its sign. " * (max(field.outward) > 0)
        + "The lemma gives the statement."
    )
    if any("t" in lag.names for lag in model.form.lags):
        proof.say("Each lag has bounded slopes below 1, as the lemma asks.")
    if model.form.time == "continuous":
        lasts(proof, model)
    else:
        proof.say("The drive's steps have solutions by Lemma @@lasting-drive, and then so have the others.")


def _row(control: Control) -> list[Text]:
    gain, entry = Name(control.gain), Name(control.entry)
    acts = entry if control.kind == "linear" else call("sign", entry)
    feeds = entry**2 if control.power == 2 else call("abs", entry)
    terms = (gain, -control.factor * gain * acts, control.rate * feeds)
    return [*(math("#", plain(each)) for each in terms), math("#", control.rate / control.factor)]


def _sizes(field: ForcedField, power: int) -> list[Fraction]:
    moduli = np.maximum(*(each.magnitude for each in field.jacobians))
    own_rates = np.maximum(*(each.diagonal().hi for each in field.jacobians))
    beside = (moduli.sum(axis=0) + moduli.sum(axis=1)) / 2 if power == 2 else moduli.sum(axis=0)
    present = own_rates + beside - moduli.diagonal()
    delayed = (term.product.magnitude for term in field.delayed)
    sums = (max(*each.sum(axis=0), *each.sum(axis=1)) for each in delayed)
    return [*map(to_fraction, (max(present), *sums))]
