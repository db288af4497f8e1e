"""What a rule is: hypotheses that are tested exactly, and the finding that they establish."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from fracverify.checker.definite import is_semidefinite
from fracverify.checker.envelope import AnyEnvelope
from fracverify.exact.matrices import Rationals
from fracverify.exact.numbers import decimal_text
from fracverify.models.form import Form
from fracverify.models.model import Model

if TYPE_CHECKING:
    from fracverify.checker.evidence import Evidence
    from fracverify.checker.kernel import Outcome

RELATIONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, ">=": operator.ge, ">": operator.gt}


class Rejected(Exception):
    """A hypothesis of a rule does not hold. This says nothing about the claim."""

    def __init__(self, reason: str, miss: Fraction | None = None) -> None:
        super().__init__(reason)
        self.reason, self.miss = reason, miss


@dataclass(frozen=True)
class Basis:
    """One thing that a verdict trusts."""

    name: str
    version: int
    rests_on: str
    """A written proof in the docs, a machine proof in proofs/, or a solver."""


@dataclass(frozen=True)
class Condition:
    """An inequality that was tested, in symbols and in numbers."""

    meaning: str
    formula: str
    """In the syntax of a model file, such as "lam + b/E(tau) <= c"."""
    left: Fraction | None
    """None, like `right`, for an inequality between matrices. There X_T is the transpose of X."""
    relation: str
    right: Fraction | None


@dataclass
class Ledger:
    """A rule tests its numerical hypotheses through this, which keeps them for the report."""

    conditions: list[Condition] = field(default_factory=list)
    trusts: list[Basis] = field(default_factory=list)
    constants: dict[str, Fraction] = field(default_factory=dict)
    """The values of the symbols in the conditions."""

    def require(
        self, meaning: str, formula: str, left: Fraction | int, relation: str, right: Fraction | int
    ) -> None:
        if not (isinstance(left, Fraction | int) and isinstance(right, Fraction | int)):
            raise TypeError(f"only exact numbers may decide {formula}")
        left, right = Fraction(left), Fraction(right)
        if not RELATIONS[relation](left, right):
            miss = abs(left - right)
            numbers = f"{decimal_text(left)} {relation} {decimal_text(right)}"
            raise Rejected(
                f"{meaning}: {formula} would need {numbers}, a miss of {decimal_text(miss, 3)}", miss
            )
        self.conditions.append(Condition(meaning, formula, left, relation, right))

    def require_semidefinite(self, meaning: str, formula: str, slack: Callable[[], Rationals]) -> None:
        """A matrix inequality; `slack` builds its larger side minus its smaller side."""
        self.require_matrix(meaning, formula, lambda: is_semidefinite(slack()))

    def require_matrix(self, meaning: str, formula: str, holds: Callable[[], bool]) -> None:
        demand(holds(), f"{meaning}: the matrix inequality {formula} does not hold")
        self.conditions.append(Condition(meaning, formula, None, "<=", None))

    def adopt(self, inner: "Outcome") -> None:
        """Takes over what stands behind a verdict that this one rests on."""
        self.trust(*inner.trusts)
        self.conditions += inner.conditions
        self.constants |= inner.constants

    def trust(self, *bases: Basis) -> None:
        self.trusts += [basis for basis in bases if basis not in self.trusts]


def demand(holds: bool, reason: str) -> None:
    """A hypothesis with no numbers to it. `reason` says what is wrong when it fails."""
    if not holds:
        raise Rejected(reason)


@dataclass(frozen=True)
class Finding:
    verdict: Literal["proved", "refuted"]
    statement: str
    """What was established, in words."""
    envelope: AnyEnvelope | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    """Further exact results, which go into the certificate beside the verdict."""


@dataclass(frozen=True)
class Rule:
    basis: Basis
    form: type[Form]
    claims: frozenset[str]
    covers: frozenset[str]
    """The features of the form that the rule accounts for. A model with any other is not its business."""
    apply: Callable[[Model[Any], str, "Evidence", Ledger], Finding]
    refutes_throughout: bool = False
    """Whether it may refute a model with ranges, as it then refutes every value of them."""
