"""The names in a model: its parameters, its ranges, and how one entry becomes a formula."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import Any

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.intervals import End, Interval
from fracverify.exact.numbers import exact
from fracverify.exact.storage import ExactMatrix
from fracverify.expressions.parser import CONNECTIVES, OWN, Arities, parse
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tokens import plain, tokenize
from fracverify.expressions.tree import Expr, Name, Number, calls
from fracverify.models.datafiles.literal import check_formula
from fracverify.models.form import Form
from fracverify.models.terms import FunctionClass

RESERVED = ("t", "pi", "alpha", *CONNECTIVES)
_BOUND_SOMEWHERE = re.compile(r"k|norm|x_?[0-9]*")
_RANGE_SIGN = re.compile(r"(\+-|(?<!\.)\.\.(?!\.))")
_PRINTED_BY_A_PROGRAM = re.compile(r"-?[0-9.]+(E\+[0-9]+|[eE][-+]([5-9]|[0-9]{2,}))")
"""The text of a float or a decimal, which is a number even beside a name `e`."""
_BRACKETS = re.compile(r"\([^()]*\)")


def read_name(text: object) -> str:
    """A name that the user gives to a parameter or a state."""
    name = plain(text) if isinstance(text, str) else ""
    if name == "alpha":
        raise InputError(
            "cannot be used as a name, as it is the order",
            value=text,
            remedy="In a model, give it as `order`, at the top of the file.",
        )
    if not name.isidentifier() or name in RESERVED:
        raise InputError(
            "cannot be used as a name",
            value=text,
            remedy=f"Use letters, digits and underscores, and none of {', '.join(RESERVED)}.",
        )
    return name


class Scope(Mapping[str, Expr]):
    """Maps each parameter to its formula, and collects the ranges that entries bring in."""

    def __init__(self, parameters: dict[str, object], *, is_typed: bool = False) -> None:
        """`is_typed` unless it is from a certificate, in which 2*[a -b] stays a difference."""
        if len(parameters) > limits.PARAMETERS:
            raise InputError(f"is past the limit of {limits.PARAMETERS} parameters", key="parameters")
        self.ranges: dict[str, Interval] = {}
        self.whole: set[str] = set()
        self.range_names: dict[str, str] = {}
        """The name in `ranges` for each entry that is a range, by the entry's label."""
        self.order: Expr | None = None
        """What `alpha` stands for."""
        self.states: tuple[str, ...] = ()
        self.arrays: dict[str, Any] = {}
        """The parameters as the matrix language has evaluated them."""
        self.classes: dict[str, FunctionClass] = {}
        self.written, self._is_typed = parameters, is_typed
        self._formulas: dict[str, Expr] = {}
        self._unfinished: list[str] = []

    def __iter__(self) -> Iterator[str]:
        return iter(self.written)

    def __contains__(self, name: object) -> bool:
        return name in self.written

    def __len__(self) -> int:
        return len(self.written)

    def __getitem__(self, name: str) -> Expr:
        if name not in self._formulas:
            written = self.written[name]
            if name in self._unfinished or len(self._unfinished) > 10:
                raise InputError(
                    "is defined in terms of itself, or through more than 10 other parameters",
                    key=f"parameters.{name}",
                    remedy="Give it a number.",
                )
            if isinstance(written, list | ExactMatrix):
                remedy = "A list or a matrix serves only in a system's `equations`, and in [conditions]."
                raise InputError("must be a single value here", key=f"parameters.{name}", remedy=remedy)
            if self._is_typed and isinstance(written, str):
                try:
                    check_formula(written)
                except InputError as error:
                    raise error.at(key=f"parameters.{name}", value=written) from None
            self._unfinished.append(name)
            self._formulas[name] = self.entry(written, f"parameters.{name}")
            self._unfinished.pop()
        return self._formulas[name]

    @functools.cached_property
    def shadows_exponents(self) -> bool:
        """Whether a name such as `e2` makes some numbers, such as 3e2, ambiguous."""
        return any(re.fullmatch("[eE][0-9]*", name) for name in self.written)

    def unused(self) -> list[str]:
        return [name for name in self.written if name not in self._formulas and name not in self.arrays]

    def settle(self, name: str, formula: Expr) -> None:
        """Records a parameter that the matrix language has found to be one real constant."""
        self._formulas[name] = formula

    def is_settled(self, name: str) -> bool:
        return name in self._formulas

    def classes_in(self, form: Form) -> tuple[FunctionClass, ...]:
        """The classes of functions that the form applies."""
        applied: set[str] = set()

        def note(formula: Expr) -> Expr:
            applied.update(node.function for node in calls(formula))
            return formula

        if self.classes:
            form.mapped(note)
        return tuple(each for name, each in self.classes.items() if OWN + name in applied)

    def entry(
        self, value: object, label: str, variables: Collection[str] = (), functions: Arities | None = None
    ) -> Expr:
        """A number, a range or a formula in the parameters and `variables`."""
        try:
            if isinstance(value, list | dict):
                raise InputError("must be a single value", remedy="Give one number, range or formula.")
            formula = self._text(value, label, variables, functions) if isinstance(value, str) else None
            formula = formula or Number(exact(value))
            if not formula.names:
                check_constant(formula)
            return formula
        except InputError as error:
            raise error.at(key=label, value=value) from None

    def names_in(self, text: str, variables: Collection[str]) -> dict[str, Expr]:
        """What the names of a formula mean. Only the parameters that it uses are evaluated."""
        used = dict.fromkeys(token.text for token in tokenize(text) if token.kind == "name")
        names: dict[str, Expr] = {name: Name(name) for name in (*self.written, *variables)}
        for name in used:
            if name in self.written and name in variables:
                raise InputError(f"`{name}` is a parameter and also a variable here", remedy="Rename one.")
            if name in self.written:
                names[name] = self[name]
        if "alpha" in used:
            if self.order is None:
                raise InputError("`alpha` needs the model to have one order", remedy="Use a parameter.")
            names["alpha"] = self.order
        return names

    def _text(self, text: str, label: str, variables: Collection[str], functions: Arities | None) -> Expr:
        if _PRINTED_BY_A_PROGRAM.fullmatch(text) and not ("E+" in text and "E" in variables):
            return Number(exact(text))
        first, *rest = _RANGE_SIGN.split(plain(text))
        if len(rest) > 2 or (rest and first.count("(") != first.count(")")):
            raise InputError("a range must be a whole entry", remedy="Name it under [parameters].")
        if not rest:
            return parse(text, self.names_in(text, variables), functions)
        formula = parse(first, self.names_in(first, variables), functions)
        sign, second = rest
        other = parse(second, self.names_in(second, variables), functions)
        if sign == "..":
            return self._between(formula, other, label)
        if not isinstance(other, Number) or other.value < 0 or _is_sum(second):
            raise InputError("what follows +- must be one number, not below 0", remedy='Write "0.5 +- 0.1".')
        if isinstance(formula, Number):
            return self._between(formula - other, formula + other, label)
        return formula + self._between(-other, other, label)

    def _between(self, low: Expr, high: Expr, label: str) -> Expr:
        if not (isinstance(low, Number) and isinstance(high, Number)):
            return low + (high - low) * self._between(Number(Fraction(0)), Number(Fraction(1)), label)
        if low.value > high.value:
            raise InputError("the range is empty", remedy="Put the lower end first.")
        if low == high:
            return low
        check_magnitude(max(-low.value, high.value))
        name = label.removeprefix("parameters.")
        if (
            _BOUND_SOMEWHERE.fullmatch(name)
            or name in self.states
            or (name == label and name in self.written)
        ):
            name += "'"
        self.ranges[name], self.range_names[label] = Interval(low.value, high.value), name
        return Name(name)


def check_constant(formula: Expr) -> None:
    try:
        span = value_range(formula, {})
    except Undefined:
        raise InputError(
            "is not a real number", remedy="Check its roots, logarithms and divisions."
        ) from None
    if 0 not in span:
        check_magnitude(span.lo if span.lo > 0 else span.hi)


def check_magnitude(value: End) -> None:
    if not -limits.ENTRY_MAGNITUDE <= value <= limits.ENTRY_MAGNITUDE:
        raise InputError(f"is past the limit of {limits.ENTRY_MAGNITUDE:.0e}", remedy="Rescale the model.")


def _is_sum(text: str) -> bool:
    while _BRACKETS.search(text):
        text = _BRACKETS.sub("1", text)
    return re.search(r"[^eE^*\s]\s*[-+]", text) is not None
