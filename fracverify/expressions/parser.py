"""Reads a formula into a tree by recursive descent. No text is ever executed."""

import functools
from collections.abc import Callable, Collection, Mapping

from fracverify import limits
from fracverify.errors import InputError, suggestion
from fracverify.exact.numbers import exact
from fracverify.expressions.bars import CLOSE, OPEN, paired
from fracverify.expressions.functions import ARITY, known_function
from fracverify.expressions.tokens import END, EULER, Token, check_exponent, tokenize
from fracverify.expressions.tree import Expr, Name, Number, call, calls

RELATIONS = ("<", "<=", "==", "!=", ">=", ">")
ENTRYWISE_RELATIONS = (".<", ".<=", ".>=", ".>")
CONNECTIVES = ("implies", "or", "and", "not")
OWN = "@"
"""Starts the name of a caller's own function in the tree, so it is never taken for a built-in one."""
M_MATRIX = OWN + "m_matrix"
"""The one function that is a condition by itself."""
Arities = Mapping[str, Collection[int]]


def parse(text: str, names: Mapping[str, Expr], functions: Arities | None = None) -> Expr:
    """A real-valued formula.

    `names` gives the meaning of each name that it may use, and `functions` the numbers of arguments
    of any functions beyond the built-in ones.
    """
    parser = Parser(tokenize(text), names, functions or {})
    return _real(parser.finish(parser.sum()))


def parse_condition(text: str, names: Mapping[str, Expr], functions: Arities | None = None) -> Expr:
    """Relations between formulas, joined by `and`, `or`, `not` and `implies`."""
    parser = Parser(tokenize(text), names, functions or {})
    return _truth(parser.finish(parser.condition()))


def is_condition(expr: Expr) -> bool:
    return getattr(expr, "function", None) in (*RELATIONS, *ENTRYWISE_RELATIONS, *CONNECTIVES, M_MATRIX)


def used(tree: Expr) -> set[str]:
    """The names and the functions, other than the built-in ones."""
    return {*tree.names, *(node.function[1:] for node in calls(tree) if node.function.startswith(OWN))}


def _real(expr: Expr) -> Expr:
    if is_condition(expr):
        raise InputError("a relation stands where a number is needed", remedy="Use step(...) for a switch.")
    return expr


def _truth(expr: Expr) -> Expr:
    if not is_condition(expr):
        raise InputError("a relation is needed", remedy="Compare two formulas, as in V <= 1.")
    return expr


def applied(function: str, *args: Expr) -> Expr:
    return call(function, *map(_truth if function in CONNECTIVES else _real, args))


def ambiguous(example: str, readings: str) -> InputError:
    return InputError(f"a form like {example} is ambiguous", remedy=f"Write {readings}.")


class Parser:
    """The grammar of scalar formulas, one method to a level of precedence."""

    def __init__(self, tokens: list[Token], names: Mapping[str, Expr], functions: Arities) -> None:
        self.pending = [END, *reversed(paired(tokens))]
        self.last = END
        self.names, self.functions = names, functions
        self.nesting = 0

    @property
    def next(self) -> Token:
        return self.pending[-1]

    def pop(self) -> Token:
        self.last = self.pending.pop()
        return self.last

    def take(self, *texts: str) -> str | None:
        return self.pop().text if self.next.text in texts else None

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise InputError(f"expected `{text}` before {self.next.text!r}", remedy="Match the brackets.")

    def finish(self, expr: Expr) -> Expr:
        if self.next is not END:
            remedy = "Write decimals with a point." if self.next.text == "," else "Check the operators."
            raise InputError(f"unexpected {self.next.text!r} in the formula", remedy=remedy)
        return expr

    def nested(self, rule: Callable[[], Expr]) -> Expr:
        self.nesting += 1
        if self.nesting > limits.FORMULA_NESTING:
            raise InputError(
                f"the formula is nested past the limit of {limits.FORMULA_NESTING}", remedy="Simplify it."
            )
        expr = rule()
        self.nesting -= 1
        return expr

    def enclosed(self, rule: Callable[[], Expr]) -> Expr:
        """What stands in brackets of any kind."""
        return self.nested(rule)

    def condition(self, level: int = 0) -> Expr:
        word = CONNECTIVES[level]
        if word == "not":
            return (
                applied(word, self.nested(lambda: self.condition(level))) if self.take(word) else self.chain()
            )
        left = self.condition(level + 1)
        if word == "implies" and self.take(word):
            return applied(word, left, self.nested(self.condition))
        while self.take(word):
            left = applied(word, left, self.condition(level + 1))
        return left

    def chain(self) -> Expr:
        left, links = self.sum(), []
        while sign := self.take(*RELATIONS, *ENTRYWISE_RELATIONS, "="):
            right = self.sum()
            links.append(applied("==" if sign == "=" else sign, left, right))
            left = right
        return functools.reduce(functools.partial(applied, "and"), links) if links else left

    def sum(self) -> Expr:
        total = self.product()
        while self.summand_follows():
            total = applied(self.pop().text, total, self.product())
        return total

    def summand_follows(self) -> bool:
        return self.next.text in ("+", "-")

    def product(self) -> Expr:
        total, sign = self.signed(), None
        while True:
            if self.factor_follows():
                if sign in ("/", "./", "%"):
                    raise ambiguous("1/2x", "1/(2*x) or (1/2)*x")
                sign = "*"
            elif not (sign := self.take("*", "/", "%", ".*", "./")):
                return total
            total = applied("mod" if sign == "%" else sign, total, self.signed())

    def factor_follows(self) -> bool:
        """Whether a product goes on with no sign, as in 2x or 0.5 sin(t)."""
        if self.next.kind == "name":
            return self.next.text not in CONNECTIVES
        return self.next.text in ("(", "[", "√", OPEN)

    def function_follows(self) -> bool:
        word = self.next.text
        return word not in self.names and known_function(word) not in (None, "pi")

    def signed(self) -> Expr:
        if sign := self.take("+", "-"):
            operand = self.nested(self.signed)
            return applied("neg", operand) if sign == "-" else operand
        return self.power()

    def power(self) -> Expr:
        base = self.atom()
        self.refuse_moment_after(base)
        if not self.take("^", "**"):
            return base
        exponent = self.exponent()
        self.refuse_moment_after(base)
        return self.raised("^", base, exponent)

    def moment_follows(self) -> bool:
        """Whether a bracket that starts with t follows with no sign."""
        return self.factor_follows() and [token.text for token in self.pending[:-3:-1]] == ["(", "t"]

    def has_times(self, value: Expr) -> bool:
        """Whether it holds a name that may take a time, as a state does."""
        return not used(value).isdisjoint(self.functions)

    def refuse_moment_after(self, value: Expr) -> None:
        """As no delay looks ahead, (1 - x)(t + 1) is a product."""
        if not (self.moment_follows() and self.has_times(value)):
            return
        if getattr(value, "function", "") not in ("+", "-") or self.pending[-3].text != "+":
            raise ambiguous(
                "x²(t - 1) or f(x)(t - 1)", "x(t - 1)^2 or f(x(t - 1)) for a delay, or * for a product"
            )

    def raised(self, sign: str, base: Expr, exponent: Expr) -> Expr:
        varies = "t" in exponent.names or not exponent.names.isdisjoint(self.functions)
        if base == Name("e") and sign == "^" and (varies or getattr(exponent, "function", "") == "neg"):
            raise ambiguous("e^(-t), beside a name `e`,", "exp(-t), or (1*e)^(-t) for a power of `e`")
        return applied(sign, base, exponent)

    def exponent(self) -> Expr:
        bracketed = self.next.text == "("
        exponent = self.nested(self.signed)
        if not bracketed and self.factor_follows() and not self.function_follows():
            raise ambiguous("a^2t", "a^(2*t) or a^2*t")
        return exponent

    def atom(self) -> Expr:
        if self.next is END:
            raise InputError("the formula ends too early", remedy="Complete it.")
        kind, text, *_ = self.pop()
        if kind == "number":
            ending = "" if self.next.spaced or self.next.kind != "name" else self.next.text
            check_exponent(text, self.names, ending)
            check_exponent(text, self.functions, ending)
            return Number(exact(text))
        if kind == "name":
            return self.named(text)
        if text == "(":
            inner = self.enclosed(self.condition)
            self.expect(")")
            return inner
        if text == OPEN:
            inner = self.enclosed(self.sum)
            self.expect(CLOSE)
            return applied("abs", inner)
        if text == "√":
            return applied("sqrt", self.bare_argument("√", "sqrt"))
        raise InputError(f"unexpected {text!r} in the formula", remedy="Check the operators.")

    def named(self, word: str) -> Expr:
        if self.next.text == "(" and word in self.functions:
            return self.own_call(word)
        if word in self.names:
            if self.next.text == "(":
                raise ambiguous(f"{word}(...)", f"{word}*(...) for a product: `{word}` is a number here")
            return self.names[word]
        if word == EULER or (word == "e" and self.next.text == "^" and self.pending[-2].braced):
            return applied("exp", self.exponent() if self.take("^", "**") else Number(exact(1)))
        function = known_function(word)
        if function is None:
            raise self.unknown(word)
        if function == "pi":
            return call("pi")
        if ARITY[function] == 1 and function != "gamma" and self.take("^"):
            power = self.function_power(word)
            return applied("^", self.built_in(word, function), power)
        return self.built_in(word, function)

    def own_call(self, word: str) -> Expr:
        return applied(OWN + word, *self.arguments(word, self.functions[word], self.sum))

    def function_power(self, word: str) -> Expr:
        """The 2 of sin^2 x."""
        power = None if self.next.text == "-" else self.nested(self.atom)
        if not isinstance(power, Number) or power.value.denominator != 1 or power.value < 1:
            raise ambiguous(f"{word}^(-1) x", f"the inverse function by its name, or {word}(x)^(-1)")
        return power

    def built_in(self, word: str, function: str) -> Expr:
        if ARITY[function] == 1 and (self.next.kind in ("name", "number") or self.next.text == OPEN):
            if function == "gamma":
                raise ambiguous(f"{word} x", f"gamma(x) for the function, or define the name `{word}`")
            return applied(function, self.bare_argument(f"{word} ", function))
        if function in ("min", "max"):
            arguments = self.arguments(word, range(2, 100), self.sum)
            return functools.reduce(functools.partial(applied, function), arguments)
        if function == "ML":
            *parameters, z = self.arguments(word, (2, 3), self.sum)
            return applied(function, *[*parameters, Number(exact(1))][:2], z)
        braced = self.next.braced and function != "sqrt"
        value = applied(function, *self.arguments(word, (ARITY[function],), self.sum))
        if braced and (self.next.text == "^" or (self.factor_follows() and not self.function_follows())):
            raise ambiguous(f"{word}{{x}}^2", f"{function}(x^2) or {function}(x)^2, with round brackets")
        return value

    def bare_argument(self, written: str, function: str) -> Expr:
        """The argument in `sin t` or `√2`, where nothing that follows could belong to it."""
        bracketed = self.next.text == "("
        argument = self.nested(self.atom)
        continuations = ("^", "**", ".^", "'") + ("*", "/", "%", ".*", "./") * (written != "√")
        goes_on = self.factor_follows() and (written == "√" or not self.function_follows())
        if not bracketed and (goes_on or self.next.text in continuations):
            raise ambiguous(f"{written}2t", f"{function}(2*t) or {function}(2)*t")
        return argument

    def arguments(self, word: str, counts: Collection[int], rule: Callable[[], Expr]) -> list[Expr]:
        if not self.take("("):
            raise InputError(f"`{word}` is a function", remedy=f"Write {word}(...), or define the name.")
        args, decimal, spaced = [self.enclosed(rule)], False, False
        while self.next.text == ",":
            after = self.pending[-2]
            decimal |= self.last.text.isdigit() and after.text.isdigit() and not after.spaced
            spaced |= after.spaced
            self.pop()
            args.append(self.enclosed(rule))
        self.expect(")")
        if len(args) not in counts:
            raise InputError(
                f"`{word}` cannot take {len(args)} argument(s)",
                remedy=f"Give it {min(counts)}, and write decimals with a point.",
            )
        if decimal and spaced and len(args) - 1 in counts:
            raise ambiguous(f"{word}(x, 0,5)", f"{word}(x, 0.5) or {word}(x, 0, 5)")
        return args

    def unknown(self, word: str) -> InputError:
        if self.next.text == "(":
            return InputError(
                f"unknown function `{word}`", remedy=suggestion(word, [*ARITY, *self.functions])
            )
        if word == "e":
            return InputError("unknown name `e`", remedy="Write exp(...) for the exponential function.")
        if word in ("i", "j"):
            remedy = 'Define it. A `system` with numbers = "complex" knows it as the imaginary unit.'
            return InputError(f"unknown name `{word}`", remedy=remedy)
        if word in ("t", "x", "k"):
            return InputError(f"this entry cannot depend on `{word}`", remedy="Leave it out.")
        return InputError(f"unknown name `{word}`", remedy=f"Define it. {suggestion(word, self.names)}")
