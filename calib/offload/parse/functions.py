"""What a function and its helpers are made of, and what they touch outside themselves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pycparser import c_ast

from calib.offload.arithmetic import constant_value
from calib.offload.parse.c_types import members_of, type_of
from calib.offload.parse.unit import Node, Unhandled, Unit, walk

LOOPS = (c_ast.For, c_ast.While, c_ast.DoWhile, c_ast.Goto)
STEPS = ("++", "--", "p++", "p--")


@dataclass
class Shape:
    """One function's. `traits` are its operators, and loop, index, store and popcount.

    `variables` outlive a call. `writes` has, for each, the nodes that change it or hand out its address.
    """

    traits: set[str] = field(default_factory=set)
    constants: dict[int, None] = field(default_factory=dict)
    calls: dict[str, None] = field(default_factory=dict)
    variables: dict[str, Node] = field(default_factory=dict)
    writes: dict[str, list[Node]] = field(default_factory=dict)


class Shapes:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._known: dict[str, Shape] = {}

    def of(self, function: str) -> Shape:
        if function not in self._known:
            self._known[function] = _Reader(self.unit, function).shape
        return self._known[function]

    def reached_from(self, functions: Iterable[str]) -> list[str]:
        """Those, and all in this file that they may call."""
        found = list(functions)
        for function in found:
            found += [
                each for each in self.of(function).calls if each in self.unit.functions and each not in found
            ]
        return found

    def variables(self, functions: Iterable[str]) -> dict[str, Node]:
        return {name: node for each in functions for name, node in self.of(each).variables.items()}

    def traits(self, function: str) -> set[str]:
        reached = [self.of(each) for each in self.reached_from([function])]
        recurs = any(function in each.calls for each in reached)
        return {trait for each in reached for trait in each.traits} | ({"loop"} if recurs else set())

    def constants(self, function: str) -> list[int]:
        return list(
            {value: None for each in self.reached_from([function]) for value in self.of(each).constants}
        )


class _Reader:
    def __init__(self, unit: Unit, function: str) -> None:
        self._unit, self._function, self.shape = unit, function, Shape()
        node = unit.function(function)
        parameters = {getattr(each, "name", ""): None for each in node.decl.type.args or ()}
        # A list in place of recursion, since an unrolled hash nests deeply.
        waiting: list[tuple[Node, dict[str, Node], tuple[Node, ...]]] = [(node.body, parameters, ())]
        while waiting:
            node, scope, above = waiting.pop()
            scope = dict(scope) if isinstance(node, c_ast.Compound | c_ast.For) else scope
            self._note(node, scope, above)
            waiting += [(child, scope, (node, *above[:7])) for child in reversed(list(_parts(node)))]

    def _note(self, node: Node, scope: dict[str, Node], above: tuple[Node, ...]) -> None:
        shape = self.shape
        if isinstance(node, c_ast.Decl) and "extern" not in node.storage:
            if not isinstance(node.type, c_ast.FuncDecl):
                scope[node.name] = node if "static" in node.storage else None
        elif isinstance(node, c_ast.Enumerator):
            scope[node.name] = None
        elif isinstance(node, c_ast.BinaryOp | c_ast.Assignment):
            shape.traits.add(node.op.rstrip("="))
            if isinstance(getattr(node, "lvalue", None), c_ast.ArrayRef | c_ast.UnaryOp):
                shape.traits.add("store")
        elif isinstance(node, LOOPS):
            shape.traits.add("loop")
        elif isinstance(node, c_ast.ArrayRef):
            shape.traits.add("index")
        elif isinstance(node, c_ast.FuncCall):
            is_named = isinstance(node.name, c_ast.ID) and node.name.name not in scope
            shape.calls[called := node.name.name if is_named else "a function through a pointer"] = None
            if "popcount" in called:
                shape.traits.add("popcount")
        elif isinstance(node, c_ast.ID):
            self._note_name(node, scope, above)
        is_local = isinstance(node, c_ast.ID) and node.name in scope
        if not is_local and (value := constant_value(node, self._unit)) is not None:
            shape.constants[value] = None

    def _note_name(self, node: Node, scope: dict[str, Node], above: tuple[Node, ...]) -> None:
        name = node.name
        if name not in scope and name in self._unit.functions:
            self.shape.calls[name] = None
            return
        if name not in scope and self._unit.is_unreadable(name):
            raise Unhandled(f"it uses {name}, whose declaration does not parse")
        declared = scope[name] if name in scope else self._unit.declared(name)
        if not isinstance(declared, c_ast.Decl) or isinstance(declared.type, c_ast.FuncDecl):
            return
        name = f"{name} in {self._function}" if name in scope else name
        self.shape.variables[name] = declared
        held = type_of(declared.type, self._unit)
        for outer in above:
            if isinstance(outer, c_ast.StructRef) and outer.name is node:
                whole = held.inner or held
                members = members_of(whole, self._unit) if whole.node else {}
                node, held = outer, members.get(outer.field.name) or type_of(None, self._unit)
            elif isinstance(outer, c_ast.ArrayRef) and outer.name is node:
                node, held = outer, held.inner or type_of(None, self._unit)
            elif getattr(outer, "op", "") == "*" and getattr(outer, "expr", None) is node:
                node, held = outer, held.inner or held
            else:
                is_address = held.kind == "array" or (held.kind == "pointer" and not held.element.is_const)
                is_address |= held.kind == "other" and not held.node  # it is not known, and may be an array
                if _may_change(outer, node, is_address):
                    self.shape.writes.setdefault(name, []).append(outer)
                return


def _may_change(outer: Node, node: Node, is_address: bool) -> bool:
    if isinstance(outer, c_ast.UnaryOp):
        return outer.op in (*STEPS, "&")
    is_tested = getattr(outer, "op", "") in ("==", "!=", "&&", "||") or getattr(outer, "cond", None) is node
    return (is_address and not is_tested) or getattr(outer, "lvalue", None) is node


def _parts(node: Node) -> Iterator[Node]:
    """A member's name is no variable, and a table's entries are no thresholds."""
    if isinstance(node, c_ast.StructRef):
        yield node.name
    elif isinstance(node, c_ast.Struct | c_ast.Union):
        return
    elif isinstance(node, c_ast.InitList) and len(node.exprs) > 8:
        yield from (each for each in node if any(isinstance(part, c_ast.ID) for part in walk(each)))
    else:
        yield from node
