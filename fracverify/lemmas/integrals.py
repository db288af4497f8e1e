"""An integral is read as a continuous function with J(0) = 0 and D J = f. Here is when that is right."""

from dataclasses import replace

from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, call
from fracverify.lemmas.enclosures import is_total
from fracverify.lemmas.language import INITIAL, D, LemmaStatement, all_of, is_real, uses
from fracverify.lemmas.reasoner import Reasoner
from fracverify.lemmas.slope_terms import slope_terms


def claimed_integrands(statement: LemmaStatement) -> tuple[LemmaStatement, list[Expr]]:
    """The lemma without the equations of the integrals that only its claim has, and their integrands.

    Such an equation would assume that its integrand is real. One that is plainly real keeps its equation.
    """
    equations = {
        name: (call("==", call(INITIAL, Name(name)), 0), call("==", call(D, Name(name), order), integrand))
        for name, (integrand, order) in statement.integrands.items()
    }
    typed = (item for item in statement.formulas[:-1] if not any(item in own for own in equations.values()))
    assumed, found = set(all_of(typed).names), {}
    # An inner integral comes before the one that holds it.
    for name, (integrand, _) in reversed(statement.integrands.items()):
        if name in assumed:
            assumed |= integrand.names
        elif not is_total(integrand):
            found[name] = integrand
    kept = (item for item in statement.assume if not any(item == equations[name][1] for name in found))
    return replace(statement, assume=tuple(kept)), list(found.values())


def integrals_leave_0_continuously(reasoner: Reasoner) -> bool:
    """Below order 1 a singular integrand can make a jump: frac_integral(t^(-1/2), 1/2) is constant."""
    statement = reasoner.statement
    for integrand, order in statement.integrands.values() if statement.continuous else ():
        if order == ONE:
            continue
        split = slope_terms(integrand, statement)
        if split is None or any(statement.varies(term.factor) for term in split[0]):
            return False
        needs = [call("<=", term.order, order) for term in split[0] if term.order != order]
        needs += [is_real(part) for part in (split[1], integrand) if not (uses(part, D) or is_total(part))]
        if needs and not reasoner.at_start(all_of(needs)):
            return False
    return True
