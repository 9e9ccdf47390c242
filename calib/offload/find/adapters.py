"""Asks a model for an adapter, where a function fits no form. What it proposes is tested like any match."""

import re
from collections.abc import Callable, Collection
from typing import Any

import jsonschema
from pycparser import c_ast
from pycparser.c_generator import CGenerator
from pycparser.c_parser import CParser, ParseError

from calib.agent.answers import Refused, json_object_in
from calib.agent.c_rules import TYPEDEFS
from calib.agent.loop import ask_until_accepted
from calib.agent.model import Model, Reply
from calib.core.checked_spec import AgentSettings
from calib.core.templates import fill
from calib.offload.arithmetic import size_of
from calib.offload.catalogue.entries import TEMPLATES, Entry, Form, Operand, entries
from calib.offload.driver import Call
from calib.offload.find.binding import Binding, Slot
from calib.offload.find.matching import Discovery, Match
from calib.offload.parse.functions import Shapes
from calib.offload.parse.unit import Unhandled, walk


def _record(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}


TEXT = {"type": "string"}
KINDS = {"enum": ["read", "written", "length", "word"], **TEXT}
SCHEMA = _record(
    entry=TEXT,
    options={"type": "array", "items": _record(name=TEXT, value=TEXT)},
    operands={"type": "array", "items": _record(parameter=TEXT, bytes=TEXT, **{"is": KINDS})},
    adapter=TEXT,
)
LONGEST_CODE, LONGEST_ADAPTER, LARGEST_AT_ONE = 12_000, 1500, 1 << 16
AES_STEPS = ("encrypt", "decrypt", "decrypt_prepared", "round", "last_round")


def proposed(
    model: str, call: Call, shapes: Shapes, discovery: Discovery, check: Callable[[Match], str]
) -> tuple[Match | None, str]:
    """The match, or why there is none. `check` says what is wrong with one that passed a first look."""
    found: list[Match] = []
    faults = ["it gave no answer"]

    def judge(reply: Reply) -> str:
        try:
            if reply.problem:
                raise Refused(reply.problem)
            if not (binding := _binding(json_object_in(reply.text), call)):
                faults.append("")
                return ""
            matches = discovery.identified({call.function: [binding]}, {call.function: call})
            if not matches:
                raise Refused(
                    discovery.unhandled.pop(
                        call.function, "the adapter and the function differ on short inputs"
                    )
                )
            if fault := check(matches[0]):
                raise Refused(fault)
            found.extend(matches)
        except (Refused, Unhandled) as why:
            faults.append(str(why))
            return str(why)
        return ""

    brief = fill(TEMPLATES, "brief.md", code=_code(call, shapes), entries=entries().values())
    asked = ask_until_accepted(Model(model), SCHEMA, brief, judge, AgentSettings())
    if asked.stopped and not asked.spent.tokens:
        raise asked.stopped
    return (found[0], "") if found else (None, faults[-1])


def _code(call: Call, shapes: Shapes) -> str:
    """The function and its helpers, after the structures that it takes."""
    unit, write = shapes.unit, CGenerator().visit
    taken = [each.element.node for each in call.signature.types if each.element.kind == "structure"]
    structures = [write(each if each.decls else unit.structure(each.name) or each) + ";" for each in taken]
    return "\n".join([*structures, *(write(unit.function(e)) for e in shapes.reached_from([call.function]))])[
        :LONGEST_CODE
    ]


def _binding(answer: dict[str, Any], call: Call) -> Binding | None:
    try:
        jsonschema.validate(answer, SCHEMA)
    except jsonschema.ValidationError as error:
        raise Refused(f"the answer does not fit its schema: {error.message[:200]}") from error
    if answer["entry"] == "none":
        return None
    if not (entry := entries().get(answer["entry"])):
        raise Refused(f"`entry` must be none, or one of {', '.join(entries())}")
    signature, given = call.signature, {each["parameter"]: each for each in answer["operands"]}
    if given.keys() != {*signature.names}:
        raise Refused(f"`operands` must have one for each of {', '.join(signature.names)}")
    lengths = {name: 1 for name, each in given.items() if each["is"] == "length"}
    operands, slots = {}, {}
    for at, (name, held) in enumerate(zip(signature.names, signature.types, strict=True)):
        is_structure = held.element.kind == "structure"
        size = f"sizeof(*{name})" if is_structure else given[name]["bytes"]
        operands[name] = Operand(given[name]["is"], size=size)
        if operands[name].is_memory != (held.kind == "pointer"):
            raise Refused(f"{name} is {'a' if held.kind == 'pointer' else 'no'} pointer")
        try:
            if (
                operands[name].is_memory
                and not is_structure
                and not 0 < size_of(size, lengths) <= LARGEST_AT_ONE
            ):
                raise Refused(f"with every length at 1, {name} must have 1 to {LARGEST_AT_ONE} bytes")
        except ValueError as error:
            raise Refused(f"`bytes` of {name}: {error}") from error
        slots[name] = Slot(at, name, held.element.bits or 64, held.is_signed, is_member=is_structure)
    form = Form(operands, call=_checked(answer["adapter"], signature.names, call.returns))
    options = {**entry.options, **{each["name"]: _option(entry, **each) for each in answer["options"]}}
    return Binding(call.function, signature, entry, form, slots, options)


def _option(entry: Entry, name: str, value: str) -> int | str:
    usual = entry.options.get(name)
    if isinstance(usual, bool) and value in ("true", "false"):
        usual = value == "true"
    elif type(usual) is int and re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", value):
        usual = int(value, 16)
    elif isinstance(usual, str) and value in AES_STEPS:
        usual = value
    else:
        raise Refused(f"{entry.name} has no option {name[:40]!r} that can be {value[:40]!r}")
    return usual


def _checked(text: str, parameters: Collection[str], returns: bool) -> str:
    """The adapter as a form's call, written out afresh from its syntax tree."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", " ", text, flags=re.DOTALL)
    if len(text) > LONGEST_ADAPTER or re.search(
        r"""[#"'\\$@`]|[^\s!-~]|\?\?|<[%:]|%:|\b__|\b_[A-Z]|\basm\b""", text
    ):
        raise Refused(
            f"the adapter must be plain C of up to {LONGEST_ADAPTER} characters, with no string or directive"
        )
    types = [*TYPEDEFS, "size_t"]
    try:
        *rest, function = (
            CParser().parse("".join(f"typedef int {e};" for e in types) + f"void f(void) {{{text}}}").ext
        )
        nodes = list(walk(function.body))
    except (ParseError, AssertionError, RecursionError, AttributeError) as error:
        raise Refused(f"the adapter is not C: {error}") from error
    known = {*parameters, "fast", "memcpy", *(each.name for each in nodes if isinstance(each, c_ast.Decl))}
    members = [each.field for each in nodes if isinstance(each, c_ast.StructRef)]
    called = [getattr(each.name, "name", "") for each in nodes if isinstance(each, c_ast.FuncCall)]
    if (
        len(rest) != len(types)
        or "fast" not in called
        or not all(each in ("fast", "memcpy") for each in called)
    ):
        raise Refused("the adapter must call `fast`, and may call nothing else but `memcpy`")
    for node in nodes:
        if isinstance(node, c_ast.Goto | c_ast.FuncDecl) or getattr(node, "storage", None):
            raise Refused("the adapter may not jump, or declare anything static or external")
        if isinstance(node, c_ast.ID) and node not in members:
            if node.name not in known:
                raise Refused(f"the adapter uses `{node.name}`, which is neither a parameter nor its own")
            node.name = {"fast": "$fast", "memcpy": "__builtin_memcpy"}.get(node.name, node.name)
    if returns != isinstance(last := function.body.block_items[-1], c_ast.Return) and (returns or last.expr):
        raise Refused(f"the adapter must {'end by returning the result' if returns else 'return nothing'}")
    if not isinstance(last, c_ast.Return):
        function.body.block_items.append(c_ast.Return(None))
    lines = CGenerator().visit(function.body).strip().splitlines()[1:-1]
    return "\n".join(each[2:] for each in lines if each.strip())
