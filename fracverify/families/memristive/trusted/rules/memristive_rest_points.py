"""Equilibria that refute a claim: two of them, or one with the wrong output.

Each lies in a box that meets no threshold, and into which the field points (Poincaré-Miranda).
The proof is in docs/rules/memristive.md.
"""

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Finding, Ledger, Rule, demand
from fracverify.exact.matrices import Bounds, rationals
from fracverify.families.memristive.trusted import COVERS, basis
from fracverify.families.memristive.trusted.equilibria import (
    as_figure,
    equilibrium_box,
    in_words,
    two_equilibria,
)
from fracverify.families.memristive.trusted.field import EnclosedNetwork, enclosed, largest, take
from fracverify.families.memristive.trusted.memory import along, stored
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def _apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    network = enclosed(model)
    if claim == "recalls":
        return _wrong_output(network, evidence, ledger)
    first, second = two_equilibria(network.field, evidence, ledger)
    statement = f"There are two equilibria: {in_words(first)}, and {in_words(second)}."
    return Finding("refuted", statement, figures={"rests": [as_figure(first), as_figure(second)]})


def _wrong_output(network: EnclosedNetwork, evidence: Evidence, ledger: Ledger) -> Finding:
    memory, field = stored(network), network.field
    pair = evidence.whole("pair", 1, len(memory.patterns))
    noise = rationals(evidence.numbers("noise", memory.probes.lo.shape[1]))
    meaning = "The noise is within what the memory is to tolerate"
    ledger.require(meaning, "size <= noise", largest(abs(noise)), "<=", memory.noise.lower)
    probe = take(memory.probes, [pair - 1]) + Bounds(noise, noise)
    equilibrium = equilibrium_box(field.driven_by(network.drives(probe)[0]), evidence.part("rest"), ledger)
    wrong = -along(-memory.patterns[pair - 1], equilibrium) < field.corner.lo
    demand(bool(wrong.any()), "the equilibrium's output may be the pattern")
    statement = (
        f"With probe {pair}{' and noise' if noise.any() else ''} there is an equilibrium, "
        f"{in_words(equilibrium)}, whose output differs from the pattern at neuron {wrong.argmax() + 1}."
    )
    return Finding("refuted", statement, figures={"rests": [as_figure(equilibrium)]})


RULE = Rule(
    basis("rest-points", "inward-box"),
    Dynamics,
    frozenset({"stable", "rest-point", "recalls"}),
    COVERS,
    _apply,
)
