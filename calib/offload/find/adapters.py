"""Asks a model for an adapter, where a function fits no form. What it proposes is tested like any match."""

import re
from collections.abc import Callable, Collection
from typing import Any

import jsonschema
from pycparser import c_ast
from pycparser.c_generator import CGenerator

from calib.agent.answers import Refused, json_object_in
from calib.agent.c_rules import TYPEDEFS
from calib.agent.loop import ask_until_accepted
from calib.agent.model import Model, Reply
from calib.core.checked_spec import AgentSettings
from calib.core.templates import fill
from calib.offload.builder import TEMPLATES, Call
from calib.offload.c_file import CFile
from calib.offload.catalogue.entries import Entry, Form, Operand, entries, size_of
from calib.offload.find.binding import Binding, Slot
from calib.offload.find.matching import Match, best_guesses, shaped_like
from calib.offload.findings import Unhandled
from calib.offload.parse.functions import Function
from calib.offload.parse.unit import PARSE_ERRORS, parsed, walk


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
NOT_PLAIN = re.compile(r"""[#"'\\$@`]|[^\s!-~]|\?\?|<[%:]|%:|\b__|\b_[A-Z]|\basm\b""")
AES_STEPS = ("encrypt", "decrypt", "decrypt_prepared", "round", "last_round")


def may_adapt(function: Function) -> bool:
    """Whether it is worth a question: it loops over memory, with the operators that some entry needs."""
    kinds = {each.kind for each in function.signature.types}
    is_plain = "pointer" in kinds and kinds <= {"integer", "pointer"}
    return is_plain and "loop" in function.body.traits and bool(shaped_like(function))


def adapted(model: str, file: CFile, call: Call, check: Callable[[Match], str]) -> Match | str:
    """The match, or the last adapter's fault, which is empty if the model finds no entry for the function.

    `check` says what is wrong with one that agrees on short inputs.
    """
    outcome: Match | str = "it gave no answer"

    def matched(answer: dict[str, Any]) -> Match | str:
        if not (binding := _binding(answer, call)):
            return ""
        reasons = {call.function: "the adapter and the function differ on short inputs"}
        matches = best_guesses(file, [call], {call.function: [binding]}, reasons)
        return (check(matches[0]) or matches[0]) if matches else reasons[call.function]

    def judge(reply: Reply) -> str:
        nonlocal outcome
        try:
            outcome = reply.problem or matched(json_object_in(reply.text))
        except (Refused, Unhandled) as why:
            outcome = str(why)
        return outcome if isinstance(outcome, str) else ""

    brief = fill(TEMPLATES, "brief.md", code=_code(file.functions[call.function]), entries=entries().values())
    asked = ask_until_accepted(Model(model), SCHEMA, brief, judge, AgentSettings())
    if asked.stopped and not asked.spent.tokens:
        raise asked.stopped
    return outcome


def _code(function: Function) -> str:
    """The function and its helpers, after the structures that it takes."""
    write = CGenerator().visit
    taken = [each.element.node for each in function.signature.types if each.element.kind == "structure"]
    structures = [write(e if e.decls else function.unit.structure(e.name) or e) + ";" for e in taken]
    return "\n".join([*structures, *(write(each.node) for each in function.reached)])[:LONGEST_CODE]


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
    slots = {}
    for at, (name, held) in enumerate(zip(signature.names, signature.types, strict=True)):
        is_structure = held.element.kind == "structure"
        size = f"sizeof(*{name})" if is_structure else given[name]["bytes"]
        operand = Operand(given[name]["is"], size=size)
        if operand.is_memory != (held.kind == "pointer"):
            raise Refused(f"{name} is {'a' if held.kind == 'pointer' else 'no'} pointer")
        try:
            if operand.is_memory and not is_structure and not 0 < size_of(size, lengths) <= LARGEST_AT_ONE:
                raise Refused(f"with every length at 1, {name} must have 1 to {LARGEST_AT_ONE} bytes")
        except ValueError as error:
            raise Refused(f"`bytes` of {name}: {error}") from error
        slots[name] = Slot(operand, at, name, held.element.bits or 64, held.is_signed, is_member=is_structure)
    adapter = checked_adapter(answer["adapter"], signature.names, signature.result.kind != "void")
    form = Form({name: each.operand for name, each in slots.items()}, call=adapter)
    options = {**entry.options, **{each["name"]: _option(entry, **each) for each in answer["options"]}}
    return Binding(call.function, signature, entry, form, slots, options)


def _option(entry: Entry, name: str, value: str) -> int | str:
    usual = entry.options.get(name)
    if isinstance(usual, bool) and value in ("true", "false"):
        return value == "true"
    if type(usual) is int and re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", value):
        return int(value, 16)
    if isinstance(usual, str) and value in AES_STEPS:
        return value
    raise Refused(f"{entry.name} has no option {name[:40]!r} that can be {value[:40]!r}")


def checked_adapter(text: str, parameters: Collection[str], returns: bool) -> str:
    """The adapter as a form's call, written out afresh from its syntax tree."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", " ", text, flags=re.DOTALL)
    if len(text) > LONGEST_ADAPTER or NOT_PLAIN.search(text):
        raise Refused(
            f"the adapter must be plain C of up to {LONGEST_ADAPTER} characters, with no string or directive"
        )
    try:
        *others, function = parsed(f"void f(void) {{{text}}}", [*TYPEDEFS, "size_t"])
        nodes = list(walk(function.body))
    except (*PARSE_ERRORS, AttributeError) as error:
        raise Refused(f"the adapter is not C: {error}") from error
    known = {*parameters, "fast", "memcpy", *(each.name for each in nodes if isinstance(each, c_ast.Decl))}
    members = [each.field for each in nodes if isinstance(each, c_ast.StructRef)]
    called = [getattr(each.name, "name", "") for each in nodes if isinstance(each, c_ast.FuncCall)]
    if others or "fast" not in called or not all(each in ("fast", "memcpy") for each in called):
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
