"""Evaluates the matrix language on the states, their past, their derivatives and the definitions."""

import math
from collections.abc import Collection

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.functions import ARITY, known_function
from fracverify.expressions.matrix_parser import ROWS
from fracverify.expressions.parser import OWN, used
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Expr, Name, call, calls, substitute
from fracverify.models.dynamics import Time
from fracverify.models.equations.arrays import Array, common_shape, misfit
from fracverify.models.equations.definitions import entry_of, read_bodies, read_heads
from fracverify.models.equations.evaluator import ArrayEvaluator, Frame
from fracverify.models.equations.integrals import Limit, integral
from fracverify.models.equations.matrix_functions import MATRIX_FUNCTIONS
from fracverify.models.equations.outline import OPERATORS, WORD
from fracverify.models.equations.reads import DUMMY, Reads, T
from fracverify.models.equations.reals import SCALAR, entries_of, whole_entries
from fracverify.models.equations.states import read_states
from fracverify.models.equations.switches import switched, truth
from fracverify.models.table import Table

_INFINITE = {Name("inf"): math.inf, Name("Inf"): math.inf, -Name("inf"): -math.inf, -Name("Inf"): -math.inf}


class DynamicEvaluator(ArrayEvaluator):
    def __init__(self, table: Table, time: Time) -> None:
        super().__init__(table)
        self.heads = read_heads(table)
        self.states = read_states(table, self.dimension, self.heads)
        self.scope.states = self.states.scalars
        self.reads = Reads(table, time, self.states.scalars, self.moving)
        self.orders: list[Expr] = []
        """The order of a bare D, for each scalar state."""
        self._values = self.states.vectors()
        self._columns = {*self._values, *(name for name, head in self.heads.items() if not head.arguments)}
        self.units = {
            name: unit for name, unit in self.units.items() if name not in (*self._values, *self.heads)
        }
        self.prime_may_be_a_rate = True
        self._entrywise: dict[str, bool] = {}
        self._present: dict[str, str | None] = {}
        self._work = 0
        for name in (*self._values, *self.heads):
            if name in [*"ijk"][: self.dimension - 1]:
                table.fail("numbers", f"`{name}` is a unit, and also a name of the model", "Rename it.")
            if name == "D" or (name in self._values and name in self.heads):
                raise InputError(f"the name `{name}` has two meanings", remedy="Rename one.")
        self.bodies: dict[str, tuple[Expr, ...]] = {}

    def read_definitions(self) -> None:
        self.bodies = read_bodies(
            self.table, self.heads, self._parsed_body, {*self.states.sizes, *self.states.scalars}
        )

    def check_definitions(self) -> None:
        """An abbreviation that nothing uses must make sense too."""
        for name in self.heads:
            if name in self._columns:
                self.evaluated(Name(name))

    def vocabulary(self, text: str) -> tuple[set[str], dict[str, Collection[int]]]:
        names, functions = super().vocabulary(text)
        words = set(WORD.findall(text))
        names |= {*self._columns, *self.states.scalars} & words
        names |= {word for word in words - names - self.heads.keys() if self._names_an_entry(word)}
        if "integral" in words:
            names |= {word for word in words if f",{word}," in text.replace(" ", "")} - self.heads.keys()
            names |= {"inf", "Inf"}
        functions |= {name: counts for name, counts in OPERATORS.items() if name == "D" or name not in names}
        functions |= dict.fromkeys(names - {*self.units, "t", "alpha", "D"}, (1,))
        functions |= {name: (len(head.arguments) or 1,) for name, head in self.heads.items() if name in words}
        return names, functions

    def evaluated(self, tree: Expr, frame: Frame | None = None) -> Array:
        """Of a whole formula, within the limit on work."""
        self._work = 0
        return self.value(tree, frame)

    def named(self, name: str, frame: Frame) -> Array:
        if name in self._columns:
            if name not in self._values:
                self._values[name] = self._body(name, self.bodies[name][0], Frame())
            return self._values[name]
        entry = None if name in self.scope else entry_of(name, frame.bound)
        if not entry and name in self.reads.readings:
            return Array.of(Name(name))
        if entry := entry or (None if name in self.scope else entry_of(name, self._columns)):
            column = self.value(Name(entry[0]), frame)
            if column.shape[1] != 1 or entry[1] >= column.shape[0]:
                raise InputError(f"`{entry[0]}` has no entry `{name}`", remedy="Entries count from 1.")
            return self.arrays.rows(column, [entry[1]])
        if name not in (*self.scope, *self.units, "t", "alpha"):
            raise InputError(f"unknown name `{name}`", remedy="Define it, or keep it inside its integral.")
        return super().named(name, frame)

    def called(self, name: str, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        if name.startswith(OWN):
            return self._member(name, self.value(arguments[0], frame))
        if name in frame.bound:
            return self._at_a_time(name, arguments[0], frame)
        if name in self.heads and self.heads[name].arguments:
            return self._function(name, [self.value(each, frame) for each in arguments])
        if name != "D" and (name in self._columns or name in self.scope):
            return self._at_a_time(name, arguments[0], frame)
        if name in OPERATORS:
            method = {"D": self._derivative, "integral": self._integral, "switch": self._switch}
            return method.get(name, self._split)(arguments, frame)
        if name in MATRIX_FUNCTIONS:
            return super().called(name, arguments, frame)
        return self._at_a_time(name, arguments[0], frame)

    def _operation(self, tree: Call, frame: Frame) -> Array:
        value = super()._operation(tree, frame)
        is_a_number = tree.function == "'" and value.shape == SCALAR and value.is_real
        if is_a_number and self.prime_may_be_a_rate and self._varies(value):
            raise InputError(
                f"`{to_text(tree)[:40]}` is ambiguous: it may be a derivative, or a number's transpose",
                remedy="Write D(x, 1) for the derivative, or leave the `'` out.",
            )
        return value

    def _varies(self, value: Array) -> bool:
        return T.name in value.names or not value.names.isdisjoint(self.moving)

    def _names_an_entry(self, word: str) -> bool:
        entry = entry_of(word, self._columns)
        if entry is None or entry[0] not in self.states.sizes:
            return entry is not None
        return entry[1] < self.states.sizes[entry[0]] > 1

    def _parsed_body(self, text: object, arguments: tuple[str, ...]) -> Expr:
        own = {*arguments} - {"t"}
        entries = {word for word in WORD.findall(str(text)) if word not in self.scope and entry_of(word, own)}
        if both := entries & self._columns - own:
            raise InputError(
                f"`{min(both)}` is ambiguous: it is also an entry of the argument",
                remedy="Rename the argument.",
            )
        own |= entries
        tree = self.parsed(text, own, dict.fromkeys(own, (1,)))
        self.refuse_product_with_d(tree)
        return tree

    def refuse_product_with_d(self, tree: Expr) -> None:
        if "D" in self.scope and any(n.function == OWN + "D" and len(n.args) == 1 for n in calls(tree)):
            raise InputError(
                "beside the parameter `D`, a D(...) that is not on the left side is ambiguous",
                remedy="Write D*(...) for a product, or D(..., q) for a derivative.",
            )

    def _body(self, name: str, tree: Expr, frame: Frame) -> Array:
        self._work += getattr(tree, "size", 1)
        if self._work > limits.FORMULA_SIZE:
            problem = (
                f"with its definitions, the formula is past the limit of {limits.FORMULA_SIZE} operations"
            )
            raise InputError(problem, remedy="Simplify it.")
        try:
            return self.value(tree, frame)
        except InputError as error:
            key = self.heads[name].key
            raise error.at(key=f"define.{key}", value=self.table.raw("define")[key]) from None

    def _function(self, name: str, values: list[Array]) -> Array:
        head, bodies = self.heads[name], self.bodies[name]
        bound = dict(zip(head.arguments, values, strict=True))
        if bound.get("t", Array.of(T)) != Array.of(T) and (word := self._reads_the_present(name)):
            raise InputError(f"`{name}` reads `{word}`, so its time must be t", remedy=f"Pass `{word}` in.")
        if not isinstance(self.table.raw("define")[head.key], list):
            value = self._body(name, bodies[0], Frame(bound, entrywise := self._acts_on_entries(name)))
            return value.each(whole_entries) if entrywise else value
        if common_shape(f"`{name}`", *values) != (len(bodies), 1):
            raise misfit(f"the {len(bodies)} functions of `{name}`", *values)
        rows = []
        for row, tree in enumerate(bodies):
            own = {
                key: each if each.shape == SCALAR else self.arrays.rows(each, [row])
                for key, each in bound.items()
            }
            rows.append([self._body(name, tree, Frame(own))])
        return self.arrays.blocks(rows)

    def _reads_the_present(self, name: str) -> str | None:
        """A word of the function that has its value at t, whatever time the function is given."""
        if name not in self._present:
            words = set[str]().union(*map(used, self.bodies[name])) - set(self.heads[name].arguments)
            self._present[name] = min(filter(self._is_of_the_present, words), default=None)
        return self._present[name]

    def _is_of_the_present(self, word: str) -> bool:
        if word in self.heads and self.heads[word].arguments:
            return self._reads_the_present(word) is not None
        if word in self.scope or word in self._columns:
            return self._varies(self.named(word, Frame()))
        return word == T.name or word in self.moving or self._names_an_entry(word)

    def _acts_on_entries(self, name: str) -> bool:
        """Whether the function is one of numbers: it uses no matrix, and no operation on a whole column."""
        if name not in self._entrywise:
            trees, arguments = self.bodies[name], self.heads[name].arguments
            whole = any(node.function in ("'", ".'", ROWS) for tree in trees for node in calls(tree))
            words = set[str]().union(*map(used, trees)) - set(arguments)
            self._entrywise[name] = not whole and all(self._is_of_numbers(word, arguments) for word in words)
        return self._entrywise[name]

    def _is_of_numbers(self, word: str, arguments: tuple[str, ...]) -> bool:
        if word in self.heads and self.heads[word].arguments:
            return self._acts_on_entries(word) and len(self.bodies[word]) == 1
        if word in self._columns or word in self.scope:
            return self.named(word, Frame()).shape == SCALAR
        return MATRIX_FUNCTIONS[word].entrywise if word in MATRIX_FUNCTIONS else not entry_of(word, arguments)

    def _member(self, name: str, value: Array) -> Array:
        if not all(self.arrays.reals.moves(entry) for entry in entries_of(value.real(f"`{name[1:]}`"))):
            raise InputError(
                f"the class `{name[1:]}` applies only to values that depend on the state",
                remedy="Give the constant a name and a range under [parameters].",
            )
        return self.arrays.applied(name, value)

    def _at_a_time(self, name: str, argument: Expr, frame: Frame) -> Array:
        """A column of times gives each entry its own."""
        value, moments = self.value(Name(name), frame), self.value(argument, frame)
        is_declared = name not in frame.bound and name in self.heads and "(" in self.heads[name].key
        if is_declared and value.names.isdisjoint(self.moving):
            return self._function_of_time(name, value, moments)
        fits = moments.shape == SCALAR or (moments.shape == value.shape and moments.shape[1] == 1)
        is_time = fits and moments.is_real and moments.names.isdisjoint(self.moving)
        if not is_time or not self._varies(value):
            remedy = f"Write {name}*(...) for a product, or {name}(t - lag) for a delay."
            remedy += f' For a function, define "{name}(s)".' * (name in self.heads and not is_declared)
            raise InputError(f"a form like {name}(...) is ambiguous", remedy=remedy)

        def at(moment: Expr, rows: Array) -> Array:
            self.reads.check_moment(name, moment)
            return rows.each(lambda part: self.reads.shifted(part, moment))

        times = entries_of(moments.parts[0])
        if len(set(times)) == 1:
            return at(times[0], value)
        return self.arrays.blocks(
            [[at(time, self.arrays.rows(value, [row]))] for row, time in enumerate(times)]
        )

    def _function_of_time(self, name: str, value: Array, moments: Array) -> Array:
        """A definition g(t) with no state in it is a function like any other."""
        common_shape(f"`{name}`", value, moments)
        times = moments.real(f"`{name}`")
        return value.each(
            lambda part: self.arrays.reals.mapped(
                lambda entry, time: substitute(entry, {T.name: time}), part, times
            )
        )

    def _derivative(self, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        value, *given = (self.value(each, frame) for each in arguments)
        if value.shape[1] != 1 or (given and given[0].shape not in (SCALAR, value.shape)):
            raise misfit("D", value, *given, remedy="D takes a column, and one order or a column of them.")
        orders = entries_of(given[0].real("an order"), value.shape) if given else None
        return value.each(lambda part: self.reads.derivative(self.arrays.reals, part, orders, self.orders))

    def _integral(self, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        integrand, variable, *ends = arguments
        known = (*self.scope, *self.units, *self._columns, *frame.bound, "t", "alpha")
        if not isinstance(variable, Name) or variable.name in known:
            raise InputError(
                "the variable of an integral needs a name of its own",
                remedy="Write integral(exp(-s)*f(x(t - s)), s, 0, 2), where nothing else is named s.",
            )
        if any(DUMMY.name in value.names for value in frame.bound.values()):
            raise InputError("an integral cannot hold another", remedy="Write one kernel.")
        value = self.value(integrand, Frame({**frame.bound, variable.name: Array.of(DUMMY)}, frame.entrywise))
        low, high = (self._limit(end, frame) for end in ends)
        whole = self.arrays.interleaved(value, len(value.parts)) if value.shape[1] == 1 else value.parts[0]
        column = integral(self.reads, self.arrays.reals, whole, low, high)
        count, size = len(value.parts), value.shape[0]
        return Array.of(
            *(self.arrays.reals.rows(column, range(unit, size * count, count)) for unit in range(count))
        )

    def _limit(self, tree: Expr, frame: Frame) -> Limit:
        is_infinite = tree in _INFINITE and not tree.names & {*self.scope, *self._columns}
        return _INFINITE[tree] if is_infinite else self.value(tree, frame).scalar("a limit of an integral")

    def _switch(self, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        sliding = frozenset(self.states.scalars if self.reads.time == "continuous" else ())
        signs = truth(self.arrays, arguments[0], lambda tree: self.value(tree, frame), sliding=sliding)
        return switched(self.arrays, signs, *(self.value(each, frame) for each in arguments[1:]))

    def _split(self, arguments: tuple[Expr, ...], frame: Frame) -> Array:
        name, value = to_text(arguments[0])[:40], self.value(arguments[1], frame)
        built_in = known_function(name) if name not in (*self.scope, *self._columns) else None
        if name in self.heads and len(self.heads[name].arguments) == 1:
            tree: Expr = Call(OWN + name, (DUMMY,))
        elif name not in self.heads and built_in and ARITY[built_in] == 1:
            tree = call(built_in, DUMMY)
        else:
            raise InputError(f"`{name}` is not a function of one number", remedy="Write split(tanh, z).")
        frames = (Frame({DUMMY.name: Array.of(value.part(unit))}) for unit in range(self.dimension))
        return Array.of(*(self.value(tree, each).real("`split`") for each in frames))
