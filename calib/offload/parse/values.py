"""The values of constant expressions in C."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress

from pycparser import c_ast

from calib.offload.parse.unit import Node, Unit

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda left, right: left << right % 64,
    ">>": lambda left, right: left >> right % 64,
}
DEEPEST = 30


def constant_value(node: Node, unit: Unit, depth: int = 0) -> int | None:
    """Casts are passed over: the values only guide the tests."""
    if depth > DEEPEST:
        return None
    if isinstance(node, c_ast.Constant):
        return _literal(node.value)
    inner = None
    if isinstance(node, c_ast.ID):
        named = unit.declared(node.name)
        inner = getattr(named, "value", None) or getattr(named, "init", None)
    elif isinstance(node, c_ast.Cast) or (isinstance(node, c_ast.UnaryOp) and node.op in "+-~"):
        inner = node.expr
    elif isinstance(node, c_ast.BinaryOp) and node.op in OPERATORS:
        right = constant_value(node.right, unit, depth + 1)
        if right is not None and (left := constant_value(node.left, unit, depth + 1)) is not None:
            with suppress(ZeroDivisionError):
                return OPERATORS[node.op](left, right)
    if inner is None or (value := constant_value(inner, unit, depth + 1)) is None:
        return None
    return {"-": -value, "~": ~value}.get(getattr(node, "op", ""), value)


def _literal(text: str) -> int | None:
    with suppress(ValueError, TypeError):
        if text.startswith("'"):
            return ord(text[1:-1].encode("latin-1").decode("unicode_escape"))
        digits = text.rstrip("uUlL")
        return int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
    return None
