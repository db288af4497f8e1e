"""The corners of a set of matrices that holds every value of a network's uncertain entries.

Each entry is split into an affine function of atoms: its ranges, and whatever else it holds.
Entries that share an atom move together.
"""

import itertools
from fractions import Fraction

from fracverify.checker.network.field import Field
from fracverify.exact.matrices import Bounds
from fracverify.expressions.tree import Call, Expr, Name, Number, number, total

MOST_ATOMS = 6
_UNIT = number(1)
Affine = dict[Expr, Fraction]


def vertices(field: Field) -> list[tuple[Bounds, Bounds]] | None:
    """The linear part and the main weights at each corner; None if there are too many corners."""
    matrices = field.form.linear, field.main_term.weights
    forms = [
        {position: _grouped(entry) for position, entry in matrix.formulas.items()} for matrix in matrices
    ]
    atoms = list(
        dict.fromkeys(atom for form in forms for entry in form.values() for atom in entry if atom != _UNIT)
    )
    spans = [field.values(atom) for atom in atoms[: MOST_ATOMS + 1]]
    if len(atoms) > MOST_ATOMS or not all(span.is_finite for span in spans):
        return None
    corners = []
    for ends in itertools.product(*((span.lower, span.upper) for span in spans)):
        values = {_UNIT: Fraction(1), **dict(zip(atoms, ends, strict=True))}
        linear, weights = (
            matrix.with_entries({position: _value(entry, values) for position, entry in form.items()})
            for matrix, form in zip(matrices, forms, strict=True)
        )
        corners.append((field.base_with(linear), field.enclose(weights)))
    return corners


def _value(form: Affine, values: dict[Expr, Fraction]) -> Number:
    return number(sum(factor * values[atom] for atom, factor in form.items()))


def _grouped(entry: Expr) -> Affine:
    """Several nonlinear atoms in one entry become one, as their sum has a tighter range than they do."""
    form = _affine(entry)
    nonlinear = [atom for atom in form if isinstance(atom, Call) or atom == Name("t")]
    if len(nonlinear) > 1:
        form[total([atom * form.pop(atom) for atom in nonlinear])] = Fraction(1)
    return form


def _affine(entry: Expr) -> Affine:
    match entry:
        case Number(value):
            return {_UNIT: value}
        case Call("neg", (inner,)):
            return _scaled(inner, Fraction(-1))
        case Call("*", (Number(factor), inner)) | Call("*", (inner, Number(factor))):
            return _scaled(inner, factor)
        case Call("/", (inner, Number(divisor))) if divisor:
            return _scaled(inner, 1 / divisor)
        case Call("+" | "-" as sign, (left, right)):
            form = _affine(left)
            for atom, factor in _scaled(right, Fraction(1 if sign == "+" else -1)).items():
                form[atom] = form.get(atom, Fraction(0)) + factor
            return form
    return {entry: Fraction(1)}


def _scaled(entry: Expr, factor: Fraction) -> Affine:
    return {atom: factor * own for atom, own in _affine(entry).items()}
