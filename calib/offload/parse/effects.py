"""Whether a function does nothing but compute, so that it is safe to call, and to pass over."""

import re
from collections.abc import Iterable, Sequence

from pycparser import c_ast

from calib.offload.arithmetic import constant_value
from calib.offload.parse.c_types import holds_pointer, is_volatile, signature_of, type_of
from calib.offload.parse.functions import STEPS, Shapes
from calib.offload.parse.unit import Node, Unhandled, Unit, walk
from calib.toolchain.plain_c import BRACKETED, HAS_ASSEMBLY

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
        variables = shapes.variables(reached)
        fillers = [_check_variable(name, node, reached, shapes) for name, node in variables.items()]
        if not (filler := next(filter(None, fillers), "")):
            return set_up[::-1]
        set_up.append(filler)


def constants_elsewhere(functions: Iterable[str], shapes: Shapes) -> set[str]:
    """The tables that they take from other files."""
    used = shapes.variables(shapes.reached_from(functions))
    return {name for name, node in used.items() if is_elsewhere(node)}


def is_elsewhere(variable: Node) -> bool:
    return "extern" in variable.storage and not variable.init


def writers_of(name: str, variable: Node, shapes: Shapes) -> list[str]:
    return [each for each in _users(name, variable, shapes) if name in shapes.of(each).writes]


def is_within_reach(name: str, variable: Node, reached: Sequence[str], shapes: Shapes) -> bool:
    """Whether code outside `reached`, which starts with the function, can choose what the variable holds."""
    unit = shapes.unit
    if variable.name in unit.unseen or (name == variable.name and not _is_private(variable, unit)):
        return True
    if not (writers := writers_of(name, variable, shapes)):
        return False
    # What a function with parameters writes is up to its callers.
    for each in writers:
        if each != reached[0] and not _takes_nothing(each, shapes):
            if _has_other_callers(each, reached, shapes):
                return True
            writers += [other for other in reached if each in shapes.of(other).calls and other not in writers]
    returning = (each for each in reached[1:] if holds_pointer(unit.function(each).decl.type.type, unit))
    return any(_has_other_callers(each, reached, shapes) for each in returning)


def setters_and_statics(reached: Sequence[str], shapes: Shapes) -> set[str]:
    """The names through which code that this build leaves out could change what the function reads."""
    found: set[str] = set()
    for name, node in shapes.variables(reached).items():
        if not type_of(node.type, shapes.unit).is_const:
            writers = {*writers_of(name, node, shapes)}
            setters = (each for each in reached[1:] if writers & {*shapes.reached_from([each])})
            found |= {node.name, *(each for each in setters if not _takes_nothing(each, shapes))}
    return found


def _has_other_callers(function: str, reached: Sequence[str], shapes: Shapes) -> bool:
    unit = shapes.unit
    first = unit.mentions(function)[0].texts
    if "static" not in first[: first.index(function)] or unit.is_included or function in unit.unseen:
        return True
    return any(
        each.name not in reached if each.body else _points_at(function, each.texts)
        for each in unit.mentions(function)
    )


def _is_private(variable: Node, unit: Unit) -> bool:
    return "static" in variable.storage and not unit.is_included


def _users(name: str, variable: Node, shapes: Shapes) -> list[str]:
    naming = (each.name for each in shapes.unit.mentions(variable.name) if each.body)
    return [each for each in naming if name in shapes.of(each).variables]


def _check_body(name: str, function: str, shapes: Shapes) -> None:
    who, words = "it" if name == function else f"its helper {name}", shapes.unit.functions[name].texts
    if HAS_ASSEMBLY in words:
        raise Unhandled(f"{who} holds assembly")
    if BRACKETED["_Generic"] in words:
        raise Unhandled(f"{who} uses _Generic, va_arg or offsetof, whose operands cannot be seen")
    for each in sorted(shapes.unit.weak & {*shapes.of(name).calls, *shapes.of(name).variables}):
        raise Unhandled(f"{who} uses {each}, which is weak, so that another file may replace it")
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
    if is_volatile(node.type, unit):
        raise Unhandled(f"it uses {name}, which is volatile or atomic, so that anything may change it")
    if target := changeable_target(node, unit):
        raise Unhandled(f"it uses {name}, which points at {target}, and that can be changed")
    if held.is_const or getattr(node.type.type, "names", None) == ["pthread_once_t"]:
        return ""
    if is_elsewhere(node):
        raise Unhandled(f"it uses the variable {name}, which belongs to another file")
    is_table, is_public = held.kind in ("array", "structure"), "static" not in node.storage
    if any(_points_at(name, each.texts) for each in unit.mentions(name) if not each.body):
        raise Unhandled(f"it uses {name}, which can be changed through another variable")
    users, writers = _users(name, node, shapes), writers_of(name, node, shapes)
    outside = [each for each in writers if each not in reached]
    if outside and (writers[1:] or _has_value(node, unit) or not _is_filler(outside[0], reached, shapes)):
        raise Unhandled(f"what it computes depends on {name}, which {' and '.join(outside[:3])} can change")
    if not is_table and not all(_only_sets(name, each, shapes) for each in writers):
        raise Unhandled(f"it keeps state in {name}, from one call to the next")
    is_flag = bool(writers) and all(_is_filler(each, reached, shapes) for each in writers)
    if is_public and not is_table and not is_flag:
        raise Unhandled(f"it uses the variable {name}, which other files can read and change")
    if outside:
        return outside[0]
    # What it writes as it goes, another reader would miss, unless that fills the same table for itself.
    lazy = [each for each in writers if each in shapes.reached_from(reached[:1])]
    is_scratch = is_table and not all(_takes_nothing(each, shapes) for each in lazy)
    if is_scratch and is_public:
        raise Unhandled(f"it writes {name}, which other files can read")
    steps = (getattr(write, "op", "") for each in lazy for write in shapes.of(each).writes[name])
    if not is_scratch and {*steps} & {*STEPS, "+=", "-="}:
        raise Unhandled(f"it keeps state in {name}, from one call to the next")
    if lazy and (reader := _relying(users, lazy, is_scratch, reached, shapes)):
        raise Unhandled(f"it writes {name}, which {reader} reads")
    return ""


def _relying(users: list[str], lazy: list[str], is_scratch: bool, reached: list[str], shapes: Shapes) -> str:
    """One that reads what `lazy` write, and may count on an earlier call of the function for that."""
    unit, readers = shapes.unit, list(users)
    for reader in readers:
        if is_scratch and reader in users and reader not in reached:
            return reader
        # A function with parameters may be patched too, and would then fill nothing.
        called = [each for each in shapes.of(reader).calls if each in unit.functions and each != reached[0]]
        filling = shapes.reached_from(each for each in called if _takes_nothing(each, shapes))
        if reader == reached[0] or {*lazy} & {reader, *called, *filling}:
            continue
        first = unit.mentions(reader)[0].texts
        if reader not in reached or "static" not in first[: first.index(reader)]:
            return reader
        callers = (e.name for e in unit.mentions(reader) if e.body and reader in shapes.of(e.name).calls)
        readers += [each for each in callers if each not in readers]
    return ""


def _points_at(name: str, words: list[str]) -> bool:
    """Another variable's first value names it."""
    depth, is_value = 0, False
    for at, word in enumerate(words):
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if not depth and word in ("=", ","):
            is_value = word == "="
        if is_value and word == name and words[at - 1] != "." and "sizeof" not in words[at - 2 : at]:
            return True
    return False


def changeable_target(variable: Node, unit: Unit) -> str:
    """A variable whose address is in its first value, or in that of a constant that it leads to."""
    found = [variable]
    for each in found:
        parts = list(walk(each.init)) if each.init else []
        literals = (part for part in parts if isinstance(part, c_ast.CompoundLiteral))
        if holds_pointer(each.type, unit) and not all(type_of(e.type.type, unit).is_const for e in literals):
            return "a compound literal"
        for named in (unit.declared(part.name) for part in parts if isinstance(part, c_ast.ID)):
            if isinstance(named, c_ast.Decl) and not isinstance(named.type, c_ast.FuncDecl):
                is_fixed = type_of(named.type, unit).is_const and not is_volatile(named.type, unit)
                if not is_fixed or named.name in unit.weak:
                    return str(named.name)
                found += [named] * (named not in found)
    return ""


def _has_value(variable: Node, unit: Unit) -> bool:
    """It is of use as it starts, so whatever sets it later is a choice."""
    parts = walk(variable.init) if variable.init else ()
    return any(
        constant_value(each, unit) != 0 for each in parts if isinstance(each, c_ast.Constant | c_ast.ID)
    )


def _is_filler(function: str, reached: list[str], shapes: Shapes) -> bool:
    """It loops, and writes a table of theirs. One that only flips a setting does neither."""
    shape = shapes.of(function)
    theirs = {name for each in reached if each != function for name in shapes.of(each).variables}
    kinds = {type_of(shape.variables[each].type, shapes.unit).kind for each in theirs & {*shape.writes}}
    return (
        function != "main"
        and _takes_nothing(function, shapes)
        and "loop" in shapes.traits(function)
        and bool(kinds & {"array", "structure", "pointer"})
    )


def _takes_nothing(function: str, shapes: Shapes) -> bool:
    return not signature_of(shapes.unit.function(function), shapes.unit).names


def _only_sets(name: str, writer: str, shapes: Shapes) -> bool:
    """As a flag is set, or a table's address, and unlike a counter."""
    for write in shapes.of(writer).writes[name]:
        is_pointer = isinstance(shapes.of(writer).variables[name].type, c_ast.PtrDecl)
        if (
            is_pointer
            and not isinstance(write, c_ast.Assignment | c_ast.UnaryOp)
            and _takes_nothing(writer, shapes)
        ):
            continue  # it hands the new table to a helper
        if getattr(write, "op", "") != "=":
            return False
        if constant_value(write.rvalue, shapes.unit) is None and not _takes_nothing(writer, shapes):
            return False
        if any(isinstance(each, c_ast.ID) and each.name == name.split()[0] for each in walk(write.rvalue)):
            return False
    return True
