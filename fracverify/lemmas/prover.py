"""`prove`: the tactics and the searches for a counterexample, the cheap ones first."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fracverify.checker.rule import Basis
from fracverify.errors import InputError
from fracverify.expressions.functions import PRIMITIVE
from fracverify.expressions.solver import algebraic_exponent
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr
from fracverify.files import PathLike
from fracverify.lemmas import catalogue, invariants, refutation
from fracverify.lemmas.language import LIMSUP, ML, E, F, LemmaStatement, all_of, any_of, occurrences, uses
from fracverify.lemmas.lemma import Lemma
from fracverify.lemmas.limits import limit_tactic
from fracverify.lemmas.logic import opposite
from fracverify.lemmas.lyapunov import decay_bounds
from fracverify.lemmas.power_means import power_means
from fracverify.lemmas.premises import added_premises
from fracverify.lemmas.reasoner import OutOfTime, Reasoner, Work
from fracverify.lemmas.result import Catalogue, Counterexample, LemmaResult
from fracverify.lemmas.subdivision import Subdivision
from fracverify.lemmas.tactics import at_each_instant, cases, has_real_operands, over_time
from fracverify.lemmas.vacuity import contradiction, has_constant_example, never_met
from fracverify.lemmas.wording import as_typed

PATIENCE = 5
"""The factor on the effort of the last attempt."""

_WRITTEN = "the written proofs in docs/rules/tactics.md"
_Z3 = Basis("z3", 1, "the solver's decisions in real arithmetic")
_BALLS = Basis("exact and ball arithmetic", 1, "the Arb library")
_FACTS = Basis("facts about special functions", 1, _WRITTEN)
_TACTICS = {
    "two-point": "reduction to two points",
    "induction": "induction over the memory",
    "comparison": "comparison at the first crossing",
    "lyapunov": "Lyapunov's method",
    "limits": "passing to the limit",
    "power means": "the power-mean inequality",
    "pointwise": "real arithmetic",
    "subdivision": "interval subdivision",
}
_ALGEBRAIC = ("abs", "sign", "min", "max", "sqrt")


def prove(lemma: Lemma | PathLike) -> LemmaResult:
    """Prove or refute a lemma, given as such, as a file, or by its name in the catalogue."""
    if not isinstance(lemma, Lemma | str | os.PathLike):
        raise InputError("is not a lemma", value=lemma, remedy="Give a Lemma, a path or a catalogue name.")
    lemma = lemma if isinstance(lemma, Lemma) else catalogue.find(lemma)
    results = []
    for statement in lemma.readings:
        results.append(_result(lemma, statement))
        if all(result.verdict == "refuted" for result in results) and statement.memory != "keep":
            break
    return _combined(lemma, results)


def prove_catalogue() -> Catalogue:
    return Catalogue({name: prove(catalogue.entry(name)) for name in catalogue.names()})


def _result(lemma: Lemma, statement: LemmaStatement) -> LemmaResult:
    work = Work(share=1 / len(lemma.readings))
    try:
        result = _decided(lemma, statement, work)
    except OutOfTime:
        result = LemmaResult(lemma, "unknown", f"The time limit was reached. {_tried(statement, work)}")
    except InputError as error:
        result = LemmaResult(lemma, "unknown", f"While the lemma was worked out, {error.problem}.")
    return replace(result, horizon=work.horizon, cases=work.cases)


def _combined(lemma: Lemma, results: list[LemmaResult]) -> LemmaResult:
    """One verdict from those on the readings. A proof's sentence is built here, from their premises."""
    effort = max(result.horizon for result in results), sum(result.cases for result in results)
    covered = lemma.readings
    at_one = results.pop() if len(results) > 1 and covered[len(results) - 1].order == ONE else None
    result = results[0] if len(results) == 1 else _of_both(*results)
    if at_one and at_one.vacuous and result.verdict == "proved":
        covered = covered[:-1]
        result = replace(result, statement=f"{result.statement} At order 1: {at_one.statement}")
    elif at_one and not at_one.vacuous:
        covered = covered[-1:] if result.vacuous else covered
        result = _with_order_one(result, at_one)
    if result.verdict == "proved" or result.vacuous:
        premises = added_premises(covered, Work())
        given = f", read with: {'; '.join(premises)}" if premises else ""
        opening = "The lemma is vacuous" if result.vacuous else "The claim follows from the assumptions"
        result = replace(
            result, statement=f"{opening}{given}. {result.statement.strip()}".strip(), premises=premises
        )
    return replace(result, horizon=effort[0], cases=effort[1])


def _of_both(keep: LemmaResult, restart: LemmaResult) -> LemmaResult:
    """Without `memory`, a verdict stands only if it is the same under both meanings of an impulse."""
    meanings = ('memory = "keep" (D reaches back to time 0)', 'memory = "restart" (to the last impulse)')
    one, other = ("vacuous" if result.vacuous else result.verdict for result in (keep, restart))
    if one != other:
        words = (
            f"The lemma is {one} with {meanings[0]}, and {other} with {meanings[1]}. Add the one you mean."
        )
        return LemmaResult(keep.lemma, "unknown", f"{words} {keep.cases + restart.cases} cases were tried.")
    words = keep.statement or restart.statement
    if one != "proved":
        words = f"With {meanings[0]}: {keep.statement} It is also {other} with {meanings[1]}."
    return replace(keep, statement=words, trusts=tuple(dict.fromkeys(keep.trusts + restart.trusts)))


def _with_order_one(below: LemmaResult, at_one: LemmaResult) -> LemmaResult:
    if below.verdict == at_one.verdict == "proved":
        words = f"{below.statement} At order 1: {at_one.statement}" if at_one.statement else below.statement
        steps = (*below.steps, *(f"At order 1: {step}" for step in at_one.steps))
        trusts = tuple(dict.fromkeys(below.trusts + at_one.trusts))
        return replace(below, statement=words, steps=steps, trusts=trusts)
    if at_one.verdict == "proved" and not below.vacuous:
        return replace(below, statement=f"Below order 1: {below.statement}")
    rest = "vacuous" if below.vacuous else below.verdict
    words = f"At order 1: {at_one.statement} " * bool(at_one.statement)
    return replace(at_one, statement=f"{words}Below order 1 the lemma is {rest}.")


class _Proof:
    """The proof of one part of the claim, as far as it has come."""

    def __init__(self, statement: LemmaStatement, work: Work, premise: Sequence[Expr]) -> None:
        self.statement, self.reasoner = statement, Reasoner(statement, work)
        self.opening = f"Where `{as_typed(all_of(premise), statement)}`: " if premise else ""
        self.steps: list[tuple[str, str]] = []
        """Each tactic, with what it showed in words."""
        self.is_real = has_real_operands(statement, work, statement.claim)
        self.is_done = False

    def attempt(self) -> None:
        if self.is_real and not self.is_done:
            self._finish(self._tactic(self.statement.claim))

    def _tactic(self, claim: Expr) -> str | None:
        if claim in self.reasoner.known:
            return "pointwise"
        if uses(claim, LIMSUP) and limit_tactic(self.reasoner, claim):
            return "limits"
        return "power means" if power_means(self.reasoner, claim) else over_time(self.reasoner, claim)

    def begin(self) -> None:
        """The attempts that come before any search."""
        self.attempt()
        self.measure()
        self.strengthen(invariants.solutions(self.statement))

    def freeze(self) -> None:
        if self.is_real and not self.is_done and (statement := invariants.frozen(self.reasoner)):
            proof = _Proof(statement, self.reasoner.work, ())
            proof.opening = f"{self.opening}Up to any time, with each `sup` taken at that time: "
            proof.begin()
            self.steps += proof.steps * proof.is_done
            self.is_done = proof.is_done

    def subdivide(self) -> None:
        if not self.is_done and Subdivision(self.statement, self.reasoner.work).proves():
            self._finish("subdivision")

    def strengthen(self, guesses: Iterable[Expr]) -> None:
        for guess in guesses if self.is_real else ():
            if not self.is_done and (tactic := invariants.invariant_tactic(self.reasoner, guess)):
                self._learn(tactic, guess)

    def measure(self) -> None:
        for bound in decay_bounds(self.reasoner) if self.is_real and not self.is_done else ():
            self._learn("lyapunov", bound)

    def _learn(self, tactic: str, bound: Expr) -> None:
        self.reasoner.learn(bound)
        self._record(tactic, bound)
        self.attempt()

    def _finish(self, tactic: str | None) -> None:
        if tactic and self.statement.claim not in self.reasoner.known[-1:] * len(self.steps):
            self._record(tactic, self.statement.claim)
        self.is_done = bool(tactic)

    def _record(self, tactic: str, shown: Expr) -> None:
        words = f"{self.opening}`{as_typed(shown, self.statement)}`, by {_TACTICS[tactic]}."
        self.steps.append((tactic, words))


def _decided(lemma: Lemma, statement: LemmaStatement, work: Work) -> LemmaResult:
    """For `proved` and for vacuity, the result's statement holds only the remarks."""
    is_consistent = has_constant_example(statement, work)
    if not is_consistent and (where := contradiction(statement, work)) is not None:
        return _vacuous(lemma, statement, _contradicted(statement, where))
    proofs, remarks, doubtful = [], [], []
    for part in cases(statement, work):
        premise = part.assume[len(statement.assume) :]
        if not (has_constant_example(part, work) if premise else is_consistent):
            if premise and (where := contradiction(part, work)) is not None:
                premises = f"The assumptions and the premise `{as_typed(all_of(premise), statement)}`"
                remarks.append(f"{premises} cannot all hold{where}.")
                continue
            doubtful.append(part)
        proofs.append(_Proof(part, work, premise))
    if found := _worked_out(statement, proofs, work):
        when = " as t tends to infinity" if found.time is None else f" at t = {found.time}"
        words = f"`{found.fails}` fails{when * bool(statement.time)}."
        trusts = (_BALLS, *_trusts(statement, ["continuation"])) if statement.functions else (_BALLS,)
        return LemmaResult(lemma, "refuted", words, trusts=trusts, counterexample=found)
    if not all(proof.is_done for proof in proofs):
        return LemmaResult(lemma, "unknown", _obstacle(proofs) + _tried(statement, work))
    work.patience = 1
    unmet = [item for proof in proofs for item in never_met(proof.reasoner)]
    for item in filter(None, dict.fromkeys(unmet)):
        remarks.append(f"Under the assumptions, the premise `{as_typed(item, statement)}` never holds.")
    if all(unmet):
        return _vacuous(lemma, statement, " ".join(remarks))
    remarks += ["So a part of the claim is vacuous."] * bool(remarks)
    if not all(refutation.has_example(part, work) for part in doubtful):
        remarks.append("No example that meets the assumptions was found, so the lemma may be vacuous.")
    steps = [step for proof in proofs for step in proof.steps]
    trusts = _trusts(statement, [tactic for tactic, _ in steps])
    return LemmaResult(lemma, "proved", " ".join(remarks), tuple(text for _, text in steps), trusts)


def _worked_out(statement: LemmaStatement, proofs: list[_Proof], work: Work) -> Counterexample | None:
    """Advances the proofs and the searches in turn, until all proofs are done or a search succeeds."""
    work.hints.clear()
    for proof in proofs:
        proof.begin()
        proof.freeze()
    for thorough in (False, True):
        if all(proof.is_done for proof in proofs):
            break
        if found := refutation.search(statement, work, thorough=thorough):
            return found
        work.patience = PATIENCE if thorough else 1
        for proof in proofs:
            proof.subdivide()
            if thorough:
                proof.attempt()
            else:
                proof.strengthen(invariants.guesses(proof.statement))
    return None


def _vacuous(lemma: Lemma, statement: LemmaStatement, reason: str) -> LemmaResult:
    return LemmaResult(lemma, "unknown", reason, trusts=_trusts(statement, []), vacuous=True)


def _contradicted(statement: LemmaStatement, where: str) -> str:
    about = " about such times" * ("impulse" in where)
    words = f"Its assumptions cannot all hold{where}, so it says nothing{about}."
    if any(map(statement.limits_time, statement.assume)):
        words += (
            " An assumption holds at every time: to restrict time, start the claim with `t <= 5 implies`."
        )
    return words


def _obstacle(proofs: list[_Proof]) -> str:
    for proof in proofs:
        claim = proof.statement.claim
        if not (
            proof.is_done
            or (proof.is_real and at_each_instant(proof.reasoner, any_of([claim, opposite(claim)])))
        ):
            return (
                "The claim was not shown to be real wherever the assumptions hold: look for a division by 0, "
                "a root or logarithm of a negative number, or the discrete E at its pole 1. "
            )
    return "No tactic proves the claim. "


def _tried(statement: LemmaStatement, work: Work) -> str:
    reach = f", up to step {work.horizon}" if statement.discrete else ""
    return f"No counterexample was confirmed in {work.cases} cases{reach}."


def _trusts(statement: LemmaStatement, tactics: list[str]) -> tuple[Basis, ...]:
    special = [ML, E, F, "^", *(name for name in PRIMITIVE if name not in _ALGEBRAIC)]
    unknown = [node for node in occurrences(statement.formulas, *special) if algebraic_exponent(node) is None]
    bases = [
        Basis(tactic, 1, _WRITTEN)
        for tactic in dict.fromkeys(tactics)
        if statement.time or tactic != "pointwise"
    ]
    bases += [_FACTS] * bool(unknown or len(tactics) > 1) + [_BALLS] * ("subdivision" in tactics)
    return (*bases, _Z3)
