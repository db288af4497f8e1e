"""Reads a class of functions, such as { slopes = [0, 1] } or { lipschitz = 2, bound = 1 }."""

from fracverify.expressions.parser import OWN
from fracverify.expressions.tree import Call, Expr, Name, call
from fracverify.models.dynamics_keys import enclosure
from fracverify.models.table import Table
from fracverify.models.terms import FunctionClass

_KEYS = ("slopes", "lipschitz", "bound", "at_zero")


def read_class(outer: Table, key: str, name: str) -> Expr:
    """Adds the class to the scope under this name, and gives any member of it as a formula in x."""
    table = outer.table(key, _KEYS)
    if table is None or ("slopes" in table) == ("lipschitz" in table):
        outer.fail(key, "needs one of `slopes` and `lipschitz`", "Write, say, { slopes = [0, 1] }.")
    if "lipschitz" in table:
        given, high = "lipschitz", table.scalar("lipschitz")
        low = -high
    elif isinstance(table.raw("slopes"), list):
        given, (low, high) = "slopes", table.vector("slopes", 2)
    else:
        table.fail("slopes", "needs the least and the greatest slope", "Write, say, [0, 1].")
    if enclosure(table, high - low).lo < 0:
        table.fail(given, "admits no function", "Put the lower slope first, or give a constant of 0 or more.")
    bound, at_zero = (table.scalar(each) if each in table else None for each in ("bound", "at_zero"))
    if bound is not None:
        if enclosure(table, bound - call("abs", at_zero or 0)).lo < 0:
            table.fail("bound", "admits no function", "It must be at least 0, and at least abs(at_zero).")
        if enclosure(table, low).hi > 0 or enclosure(table, high).lo < 0:
            table.fail("bound", "admits no function", "The slopes of a bounded function must reach 0.")
    outer.scope.classes[name] = FunctionClass(name, low, high, bound, at_zero)
    return Call(OWN + name, (Name("x"),))


def read_activation(table: Table, size: int, name: str) -> tuple[Expr, ...]:
    """A network's `activation`: a function or a class, for all neurons or for each."""
    written = table.raw("activation")
    if isinstance(written, dict):
        return (read_class(table, "activation", name.rstrip("_")),) * size
    if not (isinstance(written, list) and any(isinstance(item, dict) for item in written)):
        return table.functions("activation", size)
    if len(written) != size:
        table.fail(
            "activation", f"has {len(written)} entries, not {size}", f"Give {size}, or one with no list."
        )
    found = []
    for place, item in enumerate(written, 1):
        own = table.holding(key := f"activation[{place}]", item, table.prefix)
        is_class = isinstance(item, dict)
        found.append(read_class(own, key, f"{name}{place}") if is_class else own.functions(key, 1)[0])
    return tuple(found)
