"""As much of C's types as a signature needs, on Linux with 64-bit pointers."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Literal

from pycparser import c_ast
from pycparser.c_generator import CGenerator

from calib.offload.parse.unit import Node, Unit, walk

BITS = {"char": 8, "short": 16, "long": 64, "int": 32, "signed": 32, "unsigned": 32}


@dataclass(frozen=True)
class Type:
    """A pointer or an array has an `inner` type. `words` are an integer's keywords, past any typedef."""

    kind: Literal["void", "integer", "pointer", "array", "structure", "other"]
    bits: int = 0
    is_signed: bool = False
    is_const: bool = False
    inner: "Type | None" = None
    node: Node = None
    words: tuple[str, ...] = ()

    @property
    def element(self) -> "Type":
        """What it holds or points at, through every dimension."""
        found = self.inner or self
        return found.element if found.kind == "array" else found


@dataclass(frozen=True)
class Signature:
    """`declared` is the list of parameters as C, and `returned` the type of the result."""

    names: tuple[str, ...]
    types: tuple[Type, ...]
    result: Type
    declared: str
    returned: str


def type_of(node: Node, unit: Unit, is_const: bool = False) -> Type:
    is_const = is_const or "const" in (getattr(node, "quals", None) or ())
    if isinstance(node, c_ast.TypeDecl):
        return type_of(node.type, unit, is_const)
    if isinstance(node, c_ast.PtrDecl):
        return Type("pointer", 64, is_const=is_const, inner=type_of(node.type, unit))
    if isinstance(node, c_ast.ArrayDecl):
        inner = type_of(node.type, unit, is_const)
        return Type("array", is_const=inner.is_const, inner=inner)
    if isinstance(node, c_ast.Struct):
        return Type("structure", is_const=is_const, node=node)
    if isinstance(node, c_ast.Union):
        return Type("other", is_const=is_const, node=node)
    if isinstance(node, c_ast.Enum):
        return Type("integer", 32, True, is_const, words=("enum", node.name or str(id(node))))
    words = node.names if isinstance(node, c_ast.IdentifierType) else []
    if words == ["void"]:
        return Type("void", 8, is_const=is_const)
    if words and BITS.keys() >= {*words}:
        bits = next(BITS[each] for each in BITS if each in words)
        return Type("integer", bits, "unsigned" not in words, is_const, words=tuple(sorted(words)))
    if len(words) == 1 and isinstance(named := unit.declared(words[0]), c_ast.Typedef):
        return type_of(named.type, unit, is_const)
    return Type("other", is_const=is_const)


def members_of(structure: Type, unit: Unit) -> dict[str, Type]:
    node = structure.node if structure.node.decls else unit.structure(structure.node.name)
    plain = [each for each in (node.decls if node else ()) if getattr(each, "name", "") and not each.bitsize]
    return {each.name: type_of(each.type, unit, structure.is_const) for each in plain}


def holds_pointer(node: Node, unit: Unit) -> bool:
    return any(isinstance(each, c_ast.PtrDecl) for each in _parts_of(node, unit))


def is_volatile(node: Node, unit: Unit) -> bool:
    """Whether any part of the type is volatile or atomic."""
    return any({"volatile", "_Atomic"} & {*getattr(each, "quals", ())} for each in _parts_of(node, unit))


def _parts_of(node: Node, unit: Unit) -> Iterator[Node]:
    """A type's nodes, through its typedefs and tags."""
    found = [node]
    for part in (part for each in found for part in walk(each)):
        yield part
        named = None
        if isinstance(part, c_ast.IdentifierType) and not BITS.keys() & {*part.names}:
            named = unit.declared(part.names[0])
        elif isinstance(part, c_ast.Struct | c_ast.Union) and not part.decls:
            named = unit.structure(part.name)
        if named and named not in found:
            found.append(named)


def signature_of(function: Node, unit: Unit) -> Signature:
    """The dots of a variadic function count as a last parameter of no known type."""
    declarator, write = function.decl.type, CGenerator().visit
    old_style = {each.name: each for each in function.param_decls or ()}
    listed = [old_style.get(getattr(each, "name", ""), each) for each in declarator.args or ()]
    listed = [each for each in listed if not isinstance(each, c_ast.Typename)]
    types = [type_of(each.type, unit) if isinstance(each, c_ast.Decl) else Type("other") for each in listed]
    result = c_ast.Typename(None, [], None, deepcopy(declarator.type))
    next(walk(result, c_ast.TypeDecl)).declname = None
    return Signature(
        tuple(getattr(each, "name", "") for each in listed),
        tuple(replace(each, kind="pointer", bits=64) if each.kind == "array" else each for each in types),
        type_of(declarator.type, unit),
        ", ".join(map(write, listed)),
        write(result),
    )
