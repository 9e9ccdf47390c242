"""Whether a function does nothing but compute, so that it is safe to call it, and to skip it.

Throughout, `reached` is the function, followed by its set-up functions and the helpers of all of them.
"""

import re
from collections.abc import Sequence

from pycparser import c_ast

from calib.offload.findings import Unhandled
from calib.offload.parse.c_types import holds_pointer, is_volatile, type_of
from calib.offload.parse.functions import STEPS, Function, Variable, reached_from, variables_of
from calib.offload.parse.unit import Node, Unit, walk
from calib.offload.parse.values import constant_value
from calib.toolchain.plain_c import BRACKETED, CLOSING, HAS_ASSEMBLY, OPENING

HARMLESS = re.compile(
    r"(__builtin_)?(mem(cpy|move|set|cmp)|strlen|l*abs|[mc]alloc|free|abort|alloca|ntoh[ls]|hton[ls])"
    r"|__assert_fail|pthread_once|__builtin___mem\w+_chk"
    r"|__builtin_(expect|bswap|popcount|clz|ctz|ffs|parity|rotate|prefetch|unreachable|constant_p|assume"
    r"|trap|(dynamic_)?object_size|choose_expr|[su]?(add|sub|mul)l*_overflow)\w*"
)


def set_up_for(function: Function) -> list[Function]:
    """The functions that must first fill its tables. Raises Unhandled if skipping it could change more."""
    set_up: list[Function] = []
    while True:
        reached = reached_from([function, *set_up])
        for each in reached:
            _check_body(each, "it" if each is function else f"its helper {each.name}")
        fillers = [_check_variable(each, reached) for each in variables_of(reached)]
        if not (filler := next(filter(None, fillers), None)):
            return set_up[::-1]
        set_up.append(filler)


def others_can_change(variable: Variable, reached: Sequence[Function]) -> bool:
    """Whether code outside `reached` can choose what the variable holds."""
    unit, node = reached[0].unit, variable.node
    is_public = variable.name == node.name and ("static" not in node.storage or unit.is_included)
    if is_public or node.name in unit.unseen:
        return True
    if not (writers := variable.writers):
        return False
    # What a function with parameters writes is up to its callers.
    for each in writers:
        if each is not reached[0] and each.signature.names:
            if _has_other_callers(each, reached):
                return True
            writers += [other for other in reached if each in other.callees and other not in writers]
    returning = (each for each in reached[1:] if holds_pointer(each.node.decl.type.type, unit))
    return any(_has_other_callers(each, reached) for each in returning)


def variables_and_setters(reached: Sequence[Function]) -> list[str]:
    """The names through which code that this build leaves out could change what the function reads."""
    found: set[str] = set()
    for variable in (each for each in variables_of(reached) if not each.type.is_const):
        writers = {*variable.writers}
        setters = (each for each in reached[1:] if writers & {*each.reached} and each.signature.names)
        found |= {variable.node.name, *(each.name for each in setters)}
    return sorted(found)


def changeable_target(variable: Node, unit: Unit) -> str:
    """A changeable object whose address is in the variable's initialiser, or in that of a constant there."""
    found = [variable]
    for each in found:
        literals = walk(each.init, c_ast.CompoundLiteral)
        if holds_pointer(each.type, unit) and not all(type_of(e.type.type, unit).is_const for e in literals):
            return "a compound literal"
        for named in (unit.declared(part.name) for part in walk(each.init, c_ast.ID)):
            if isinstance(named, c_ast.Decl) and not isinstance(named.type, c_ast.FuncDecl):
                is_fixed = type_of(named.type, unit).is_const and not is_volatile(named.type, unit)
                if not is_fixed or named.name in unit.weak:
                    return str(named.name)
                found += [named] * (named not in found)
    return ""


def _has_other_callers(function: Function, reached: Sequence[Function]) -> bool:
    unit, name = function.unit, function.name
    if not function.is_static or unit.is_included or name in unit.unseen or _is_in_initialiser(name, unit):
        return True
    return any(each not in reached for each in function.naming(name))


def _check_body(function: Function, who: str) -> None:
    unit, words = function.unit, {*function.declaration.texts}
    if HAS_ASSEMBLY in words:
        raise Unhandled(f"{who} holds assembly")
    if BRACKETED["_Generic"] in words:
        raise Unhandled(f"{who} uses _Generic, va_arg or offsetof, whose operands cannot be seen")
    if weak := unit.weak & {*function.body.calls, *function.body.variables}:
        raise Unhandled(f"{who} uses {min(weak)}, which is weak, so that another file may replace it")
    # A typedef or a variable may bring the qualifier too.
    named = (each for word in words if word.isidentifier() for each in unit.mentions(word)[:1])
    qualified = (each for each in named if not each.body and {"volatile", "_Atomic"} & {*each.texts[:3]})
    if {"volatile", "_Atomic"} & words or any(each.texts[-2] in words for each in qualified):
        raise Unhandled(f"{who} uses volatile or atomic memory, where every access counts")
    for called in function.body.calls:
        if called not in unit.definitions and not HARMLESS.fullmatch(called):
            raise Unhandled(f"{who} calls {called}, whose effects cannot be seen from this file")


def _check_variable(variable: Variable, reached: Sequence[Function]) -> Function | None:
    """Returns the set-up function that fills it, if that is not yet among those reached."""
    name, node, unit = variable.name, variable.node, reached[0].unit
    if is_volatile(node.type, unit):
        raise Unhandled(f"it uses {name}, which is volatile or atomic, so that anything may change it")
    if target := changeable_target(node, unit):
        raise Unhandled(f"it uses {name}, which points at {target}, and that can be changed")
    if variable.type.is_const or getattr(node.type.type, "names", None) == ["pthread_once_t"]:
        return None
    if variable.is_elsewhere:
        raise Unhandled(f"it uses the variable {name}, which belongs to another file")
    if _is_in_initialiser(name, unit):
        raise Unhandled(f"it uses {name}, which can be changed through another variable")
    is_table, is_public = variable.type.kind in ("array", "structure"), "static" not in node.storage
    writers = variable.writers
    outside = [each for each in writers if each not in reached]
    # A variable that does not start as zeros is usable as it is, so whatever sets it later makes a choice.
    has_value = any(constant_value(each, unit) != 0 for each in walk(node.init, c_ast.Constant | c_ast.ID))
    if outside and (writers[1:] or has_value or not _is_filler(outside[0], reached)):
        setters = " and ".join(each.name for each in outside[:3])
        raise Unhandled(f"what it computes depends on {name}, which {setters} can change")
    if not is_table and not all(_only_sets(variable, each) for each in writers):
        raise Unhandled(f"it keeps state in {name}, from one call to the next")
    is_flag = bool(writers) and all(_is_filler(each, reached) for each in writers)
    if is_public and not is_table and not is_flag:
        raise Unhandled(f"it uses the variable {name}, which other files can read and change")
    if outside:
        return outside[0]
    # The patch skips the writes that a call makes, and another reader may count on those.
    skipped = [each for each in writers if each in reached[0].reached]
    is_scratch = is_table and any(each.signature.names for each in skipped)
    if is_scratch and is_public:
        raise Unhandled(f"it writes {name}, which other files can read")
    operators = {getattr(write, "op", "") for each in skipped for write in each.body.writes[variable]}
    if not is_scratch and operators & {*STEPS, "+=", "-="}:
        raise Unhandled(f"it keeps state in {name}, from one call to the next")
    if skipped and (reader := _dependent_reader(variable.users, skipped, is_scratch, reached)):
        raise Unhandled(f"it writes {name}, which {reader.name} reads")
    return None


def _dependent_reader(
    users: Sequence[Function], skipped: Sequence[Function], is_scratch: bool, reached: Sequence[Function]
) -> Function | None:
    """One that reads what `skipped` write, and may count on an earlier call of the function for that."""
    readers = list(users)
    for reader in readers:
        if is_scratch and reader in users and reader not in reached:
            return reader
        # A function with parameters may be patched too, and would then fill nothing.
        called = [each for each in reader.callees if each is not reached[0]]
        filling = reached_from(each for each in called if not each.signature.names)
        if reader is reached[0] or {*skipped} & {reader, *called, *filling}:
            continue
        if reader not in reached or not reader.is_static:
            return reader
        readers += [e for e in reader.naming(reader.name) if reader in e.callees and e not in readers]
    return None


def _is_in_initialiser(name: str, unit: Unit) -> bool:
    """Whether the initialiser of a variable at the top level names it, and so may hold its address."""
    for words in (each.texts for each in unit.mentions_outside_functions(name)):
        depth, is_value = 0, False
        for at, word in enumerate(words):
            depth += (word in OPENING) - (word in CLOSING)
            if not depth and word in ("=", ","):
                is_value = word == "="
            if is_value and word == name and words[at - 1] != "." and "sizeof" not in words[at - 2 : at]:
                return True
    return False


def _is_filler(function: Function, reached: Sequence[Function]) -> bool:
    """Whether it loops, and writes a table that the others use. One that flips a setting does neither."""
    if function.name == "main" or function.signature.names or "loop" not in function.traits:
        return False
    theirs = variables_of(each for each in reached if each is not function)
    return any(e in function.body.writes and e.type.kind in ("array", "structure", "pointer") for e in theirs)


def _only_sets(variable: Variable, writer: Function) -> bool:
    """Whether it sets the variable as a flag or a table's address is set, and unlike a counter."""
    is_pointer, has_parameters = isinstance(variable.node.type, c_ast.PtrDecl), bool(writer.signature.names)
    for write in writer.body.writes[variable]:
        if is_pointer and not has_parameters and not isinstance(write, c_ast.Assignment | c_ast.UnaryOp):
            continue  # it hands the new table to a helper
        if getattr(write, "op", "") != "=":
            return False
        if has_parameters and constant_value(write.rvalue, writer.unit) is None:
            return False
        if any(each.name == variable.node.name for each in walk(write.rvalue, c_ast.ID)):
            return False
    return True
