"""Whether a function does nothing but compute, so that it is safe to call, and to pass over."""

import re
from collections.abc import Iterable
from itertools import pairwise

from pycparser import c_ast

from calib.offload.arithmetic import constant_value
from calib.offload.c_types import signature_of, type_of
from calib.offload.shape import Shapes
from calib.offload.unit import Node, Unhandled, walk
from calib.toolchain.plain_c import HAS_ASSEMBLY

HARMLESS = re.compile(
    r"(__builtin_)?(mem(cpy|move|set|cmp)|strlen|l*abs|[mc]alloc|free|abort|alloca|ntoh[ls]|hton[ls])"
    r"|__assert_fail|pthread_once|__builtin___mem\w+_chk"
    r"|__builtin_(expect|bswap|popcount|clz|ctz|ffs|parity|rotate|prefetch|unreachable|constant_p|assume"
    r"|trap|(dynamic_)?object_size|choose_expr|[su]?(add|sub|mul)l*_overflow)\w*"
)


def set_up_for(function: str, shapes: Shapes) -> list[str]:
    """The functions that must first fill its tables. Raises Unhandled if a swap could change more."""
    set_up: list[str] = []
    while True:
        reached = shapes.reached_from([function, *set_up])
        for each in reached:
            _check_body(each, function, shapes)
        variables = {name: node for each in reached for name, node in shapes.of(each).variables.items()}
        fillers = [_check_variable(name, node, reached, shapes) for name, node in variables.items()]
        if not (filler := next(filter(None, fillers), "")):
            return set_up[::-1]
        set_up.append(filler)


def constants_elsewhere(functions: Iterable[str], shapes: Shapes) -> set[str]:
    """The tables that they take from other files."""
    used = (pair for each in shapes.reached_from(functions) for pair in shapes.of(each).variables.items())
    return {name for name, node in used if _is_elsewhere(node)}


def _is_elsewhere(variable: Node) -> bool:
    return "extern" in variable.storage and not variable.init


def _check_body(name: str, function: str, shapes: Shapes) -> None:
    who, words = "it" if name == function else f"its helper {name}", shapes.unit.functions[name].texts
    if HAS_ASSEMBLY in words:
        raise Unhandled(f"{who} holds assembly")
    # A typedef or a variable may bring the qualifier too.
    named = (each for word in {*words} if word.isidentifier() for each in shapes.unit.mentions(word)[:1])
    qualified = (each for each in named if not each.body and {"volatile", "_Atomic"} & {*each.texts[:3]})
    if {"volatile", "_Atomic"} & {*words} or any(each.texts[-2] in words for each in qualified):
        raise Unhandled(f"{who} uses volatile or atomic memory, where every access counts")
    for called in shapes.of(name).calls:
        if called not in shapes.unit.functions and not HARMLESS.fullmatch(called):
            raise Unhandled(f"{who} calls {called}, whose effects cannot be seen from this file")


def _check_variable(name: str, node: Node, reached: list[str], shapes: Shapes) -> str:
    """Names a function that sets it, if that is not yet among those reached."""
    unit = shapes.unit
    held = type_of(node.type, unit)
    if held.is_const or getattr(node.type.type, "names", None) == ["pthread_once_t"]:
        return ""
    if _is_elsewhere(node):
        raise Unhandled(f"it uses the variable {name}, which belongs to another file")
    is_table, is_public = held.kind in ("array", "structure"), "static" not in node.storage
    if is_table and any(_points_at(name, each.texts) for each in unit.mentions(name) if not each.body):
        raise Unhandled(f"it uses {name}, which can be changed through another variable")
    users = [e.name for e in unit.mentions(node.name) if e.body and name in shapes.of(e.name).variables]
    writers = [each for each in users if name in shapes.of(each).writes]
    outside = [each for each in writers if each not in reached]
    if outside and (outside[1:] or not _is_filler(outside[0], shapes)):
        raise Unhandled(f"what it computes depends on {name}, which {' and '.join(outside[:3])} can change")
    if not is_table and not all(_only_sets(name, each, shapes) for each in writers):
        raise Unhandled(f"it keeps state in {name}, from one call to the next")
    if is_public and not is_table and not (writers and all(_is_filler(each, shapes) for each in writers)):
        raise Unhandled(f"it uses the variable {name}, which other files can read and change")
    if outside:
        return outside[0]
    # What it writes as it goes, another reader would miss, unless that fills the same table for itself.
    lazy = [each for each in writers if each in shapes.reached_from(reached[:1])]
    is_scratch = is_table and not all(_takes_nothing(each, shapes) for each in lazy)
    if is_scratch and is_public:
        raise Unhandled(f"it writes {name}, which other files can read")
    for reader in users if lazy else ():
        if reader not in reached and (is_scratch or not {*lazy} & {*shapes.reached_from([reader])}):
            raise Unhandled(f"it writes {name}, which {reader} reads")
    return ""


def _points_at(name: str, words: list[str]) -> bool:
    """Another variable's first value names it."""
    return any(word == name and before in ("=", "&", "{", ")") for before, word in pairwise(words))


def _is_filler(function: str, shapes: Shapes) -> bool:
    shape = shapes.of(function)
    kinds = {type_of(shape.variables[each].type, shapes.unit).kind for each in shape.writes}
    return (
        function != "main"
        and _takes_nothing(function, shapes)
        and bool(kinds & {"array", "structure", "pointer"})
    )


def _takes_nothing(function: str, shapes: Shapes) -> bool:
    return not signature_of(shapes.unit.function(function), shapes.unit).names


def _only_sets(name: str, writer: str, shapes: Shapes) -> bool:
    """As a flag is set, or a table's address, and unlike a counter."""
    for write in shapes.of(writer).writes[name]:
        if getattr(write, "op", "") != "=":
            return False
        if constant_value(write.rvalue, shapes.unit) is None and not _takes_nothing(writer, shapes):
            return False
        if any(isinstance(each, c_ast.ID) and each.name == name.split()[0] for each in walk(write.rvalue)):
            return False
    return True
