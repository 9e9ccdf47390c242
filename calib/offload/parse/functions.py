"""A file's functions: what each is made of, what it calls, and which variables it reads and writes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pycparser import c_ast

from calib.offload.findings import Unhandled
from calib.offload.parse.c_types import Signature, Type, members_of, signature_of, type_of
from calib.offload.parse.unit import Node, Unit, walk
from calib.offload.parse.values import constant_value

LOOPS = (c_ast.For, c_ast.While, c_ast.DoWhile, c_ast.Goto)
STEPS = ("++", "--", "p++", "p--")
Scope = dict[str, Node]  # the local names, each with its declaration if it is static


class Function:
    """It is parsed when first asked about, so its properties raise Unhandled if it cannot be read."""

    def __init__(self, name: str, unit: Unit, others: Mapping[str, "Function"]) -> None:
        self.name, self.unit, self.others = name, unit, others
        self.declaration = unit.definitions[name]
        self.is_own = self.declaration.tokens[self.declaration.body].is_own  # as against a header's
        self.line = self.declaration.tokens[0].line

    @property
    def node(self) -> Node:
        return self.unit.function(self.name)

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.node, self.unit)

    @cached_property
    def body(self) -> "Body":
        return Body(self)

    @property
    def is_static(self) -> bool:
        first = self.unit.mentions(self.name)[0].texts
        return "static" in first[: first.index(self.name)]

    @property
    def callees(self) -> list["Function"]:
        return [self.others[each] for each in self.body.calls if each in self.others]

    @cached_property
    def reached(self) -> list["Function"]:
        return reached_from([self])

    @property
    def traits(self) -> set[str]:
        """Its own and its helpers'. Recursion counts as a loop."""
        found = {trait for each in self.reached for trait in each.body.traits}
        return found | {"loop"} if any(self in each.callees for each in self.reached) else found

    @property
    def constants(self) -> list[int]:
        """Its own and its helpers'."""
        return list({value: None for each in self.reached for value in each.body.constants})

    def naming(self, name: str) -> list["Function"]:
        """The functions of its file that hold that word."""
        return [self.others[each.name] for each in self.unit.mentions(name) if each.body]


@dataclass(frozen=True)
class Variable:
    """One that outlives a call. A function's own static variable is named `NAME in FUNCTION`."""

    name: str
    node: Node = field(compare=False)
    seen_in: Function = field(compare=False)

    @cached_property
    def type(self) -> Type:
        return type_of(self.node.type, self.seen_in.unit)

    @property
    def is_elsewhere(self) -> bool:
        return "extern" in self.node.storage and not self.node.init

    @property
    def users(self) -> list[Function]:
        return [each for each in self.seen_in.naming(self.node.name) if self.name in each.body.variables]

    @property
    def writers(self) -> list[Function]:
        return [] if self.type.is_const else [each for each in self.users if self in each.body.writes]


def functions_in(unit: Unit) -> dict[str, Function]:
    found: dict[str, Function] = {}
    found |= {name: Function(name, unit, found) for name in unit.definitions}
    return found


def reached_from(functions: Iterable[Function]) -> list[Function]:
    """Those functions, and then all in their file that they may call."""
    found = list(functions)
    for function in found:
        found += [each for each in function.callees if each not in found]
    return found


def variables_of(functions: Iterable[Function]) -> list[Variable]:
    return list({name: each for one in functions for name, each in one.body.variables.items()}.values())


class Body:
    """What one walk of a function finds. `traits` are its operators, and loop, index, store and popcount.

    `writes` has, for each variable, the nodes that change it or hand out its address.
    """

    def __init__(self, function: Function) -> None:
        self._function, self._unit = function, function.unit
        self.traits: set[str] = set()
        self.constants: dict[int, None] = {}
        self.calls: dict[str, None] = {}
        self.variables: dict[str, Variable] = {}
        self.writes: dict[Variable, list[Node]] = {}
        parameters = {getattr(each, "name", ""): None for each in function.node.decl.type.args or ()}
        # A list in place of recursion, since an unrolled hash nests deeply.
        waiting: list[tuple[Node, Scope, tuple[Node, ...]]] = [(function.node.body, parameters, ())]
        while waiting:
            node, scope, above = waiting.pop()
            scope = dict(scope) if isinstance(node, c_ast.Compound | c_ast.For) else scope
            self._note(node, scope, above)
            waiting += [(child, scope, (node, *above[:7])) for child in reversed(list(_parts(node)))]

    def _note(self, node: Node, scope: Scope, above: tuple[Node, ...]) -> None:
        if isinstance(node, c_ast.Decl) and "extern" not in node.storage:
            if not isinstance(node.type, c_ast.FuncDecl):
                scope[node.name] = node if "static" in node.storage else None
        elif isinstance(node, c_ast.Enumerator):
            scope[node.name] = None
        elif isinstance(node, c_ast.BinaryOp | c_ast.Assignment):
            self.traits.add(node.op.rstrip("="))
            if isinstance(getattr(node, "lvalue", None), c_ast.ArrayRef | c_ast.UnaryOp):
                self.traits.add("store")
        elif isinstance(node, LOOPS):
            self.traits.add("loop")
        elif isinstance(node, c_ast.ArrayRef):
            self.traits.add("index")
        elif isinstance(node, c_ast.FuncCall):
            is_named = isinstance(node.name, c_ast.ID) and node.name.name not in scope
            self.calls[called := node.name.name if is_named else "a function through a pointer"] = None
            if "popcount" in called:
                self.traits.add("popcount")
        elif isinstance(node, c_ast.ID) and (variable := self._variable(node.name, scope)):
            self.variables[variable.name] = variable
            if write := _write_to(node, variable.type, above, self._unit):
                self.writes.setdefault(variable, []).append(write)
        is_local = isinstance(node, c_ast.ID) and node.name in scope
        if not is_local and (value := constant_value(node, self._unit)) is not None:
            self.constants[value] = None

    def _variable(self, name: str, scope: Scope) -> Variable | None:
        """The variable that a name stands for, if it outlives a call. A function's name counts as a call."""
        if name in scope:
            return scope[name] and Variable(f"{name} in {self._function.name}", scope[name], self._function)
        if name in self._unit.definitions:
            self.calls[name] = None
        elif self._unit.is_unreadable(name):
            raise Unhandled(f"it uses {name}, whose declaration does not parse")
        elif isinstance(node := self._unit.declared(name), c_ast.Decl):
            return None if isinstance(node.type, c_ast.FuncDecl) else Variable(name, node, self._function)
        return None


def _write_to(node: Node, held: Type, above: tuple[Node, ...], unit: Unit) -> Node:
    """The node around this use of a variable that may change it, or a part of it. None if it is only read."""
    for outer in above:
        if isinstance(outer, c_ast.StructRef) and outer.name is node:
            whole = held.inner or held
            held = (members_of(whole, unit) if whole.node else {}).get(outer.field.name) or Type("other")
        elif isinstance(outer, c_ast.ArrayRef) and outer.name is node:
            held = held.inner or Type("other")
        elif isinstance(outer, c_ast.UnaryOp):
            if outer.op != "*":
                return outer if outer.op in (*STEPS, "&") else None
            held = held.inner or held
        else:
            is_address = held.kind == "array" or (held.kind == "pointer" and not held.element.is_const)
            is_address |= held.kind == "other" and not held.node  # the type is unknown, and may be an array
            is_compared = getattr(outer, "op", "") in ("==", "!=", "&&", "||")
            is_handed_out = is_address and not is_compared and getattr(outer, "cond", None) is not node
            return outer if is_handed_out or getattr(outer, "lvalue", None) is node else None
        node = outer
    return None


def _parts(node: Node) -> Iterator[Node]:
    """A node's children, but for the names of members and the plain numbers of a long table."""
    if isinstance(node, c_ast.StructRef):
        yield node.name
    elif isinstance(node, c_ast.InitList) and len(node.exprs) > 8:
        yield from (each for each in node if any(walk(each, c_ast.ID)))
    elif not isinstance(node, c_ast.Struct | c_ast.Union):
        yield from node
