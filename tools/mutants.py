"""The small changes that `tools.mutate` makes to the bodies of functions."""

import ast
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType

_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult,),
    ast.Pow: (ast.Mult,),
}
_PAIRS = [
    ("min", "max"),
    ("minimum", "maximum"),
    ("lo", "hi"),
    ("lower", "upper"),
    ("least", "most"),
    ("round_up", "round_down"),
    ("floor", "ceil"),
    ("all", "any"),
]
_SWAPS = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_ATTRIBUTES = _SWAPS | {"magnitude": "hi", "radius": "middle"}
_RELATIONS = {"<": "<=", ">": ">=", "==": "<="}
_CHECKS = ("demand", "require", "refuse", "check")
Node = ast.expr | ast.stmt
Event = tuple[Node, str]
"""A node, and that it "ran", "raised", or was "true" or "false"."""


@dataclass(frozen=True)
class Mutant:
    path: Path
    function: ast.FunctionDef
    node: Node
    replacement: ast.AST
    needs: Event
    """Only a test in which this happens can tell the mutant from the source."""

    @property
    def removes_a_check(self) -> bool:
        return self.needs[1] != "ran"

    @property
    def change(self) -> str:
        """Names the mutant in a way that outlasts edits elsewhere in its file."""
        before, after, part = (
            " ".join(ast.unparse(node).split())[:90] for node in (self.node, self.replacement, self.needs[0])
        )
        how = f"->  {after}" if self.needs[0] is self.node else f"without  {part}"
        return f"{self.function.name}: {before}  {how}"

    def __str__(self) -> str:
        return f"{self.path}:{self.node.lineno}:{self.node.col_offset}: {self.change}"


def compiled(tree: ast.Module, filename: str, change: Callable[[ast.AST], ast.AST]) -> CodeType:
    """The module with `change` applied to each node, from the leaves up. This spoils `tree`."""

    class Change(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return ast.copy_location(change(self.generic_visit(node)), node)

    Change().visit(tree)
    return compile(ast.fix_missing_locations(tree), filename, "exec")


def mutants(path: Path, tree: ast.Module) -> Iterator[Mutant]:
    scopes: list[ast.Module | ast.ClassDef] = [
        tree,
        *(node for node in tree.body if isinstance(node, ast.ClassDef)),
    ]
    for function in (node for scope in scopes for node in scope.body if isinstance(node, ast.FunctionDef)):
        for node in (node for statement in function.body for node in _nodes(statement)):
            for replacement, needs in _without_a_check(node):
                yield Mutant(path, function, node, replacement, needs)
            for replacement in (*_of_branch(node), *_of_operator(node), *_of_atom(node)):
                yield Mutant(path, function, node, replacement, (node, "ran"))


def _nodes(node: ast.AST) -> Iterator[Node]:
    """The node and all below it, but for annotations, messages and patterns."""
    if isinstance(node, Node):
        yield node
    if not isinstance(node, ast.JoinedStr | ast.Raise | ast.arguments | ast.pattern):
        annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
        for child in ast.iter_child_nodes(node):
            if child not in annotations:
                yield from _nodes(child)


def _without_a_check(node: Node) -> Iterator[tuple[ast.AST, Event]]:
    match node:
        case ast.Expr(ast.Call(function)) if any(word in ast.unparse(function) for word in _CHECKS):
            yield ast.Pass(), (node, "raised")
        case ast.Raise():
            yield ast.Pass(), (node, "raised")
        case ast.If(test, [ast.Return() | ast.Continue()], []):
            yield _changed(node, test=ast.Constant(False)), (test, "true")
        case ast.BoolOp(sign, values):
            for value in values:
                rest = [other for other in values if other is not value]
                decides = "false" if isinstance(sign, ast.And) else "true"
                yield _changed(node, values=rest) if len(rest) > 1 else rest[0], (value, decides)
        case ast.Compare(left, [first, second], [middle, right]):
            yield ast.Compare(left, [first], [middle]), (node, "false")
            yield ast.Compare(middle, [second], [right]), (node, "false")


def _of_branch(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.AugAssign():
            yield ast.Pass()
        case ast.IfExp(_, body, other):
            yield from (body, other)


def _of_operator(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(_, signs, _):
            for index, sign in enumerate(signs):
                for other in _OPERATORS[type(sign)]:
                    yield _changed(node, ops=[*signs[:index], other(), *signs[index + 1 :]])
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            yield from (_changed(node, op=other()) for other in _OPERATORS[type(sign)])
            yield from (left, right)
        case ast.UnaryOp(_, operand):
            yield operand


def _of_atom(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(str(value)) if value in _RELATIONS:
            yield ast.Constant(_RELATIONS[value])
        case ast.Name(word, ast.Load()) if word in _SWAPS:
            yield _changed(node, id=_SWAPS[word])
        case ast.Attribute(matrix, "T"):
            yield matrix
        case ast.Attribute(_, word, ast.Load()) if word in _ATTRIBUTES:
            yield _changed(node, attr=_ATTRIBUTES[word])
        case ast.Call(function, [argument]) if ast.unparse(function) in ("abs", "np.abs"):
            yield argument


def _changed(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
