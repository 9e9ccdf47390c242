"""The holes of the CPU's templates: what a brief says of them, and how they match the entries of isa/."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from calib.agent.c_rules import PURE_FUNCTIONS
from calib.backends.cpu.host import describe_absent, host_arch
from calib.backends.cpu.methods.bandwidth import KINDS
from calib.backends.cpu.methods.filled import number_of
from calib.core.checked_spec import Target
from calib.core.discovery import members
from calib.core.errors import BadInput
from calib.core.fill import Holes
from calib.core.machine import Machine
from calib.core.protocols.fills import Question, TableEntry, assembly_rules
from calib.core.resources import read_yaml
from calib.isas.tables import Bank, architecture, operations

FOLDER = Path(__file__).with_name("templates")
BY_METHOD = {
    **dict.fromkeys(("latency", "throughput"), "cpu_instruction"),
    "chase": "cpu_chase",
    "bandwidth": "cpu_stream",
}
LOOP_START = ""  # a listing starts with its loop


def machine_for(target: Target) -> tuple[Machine, str]:
    arch = str(target.options.get("arch", host_arch()))
    return describe_absent(arch), arch


def check_question(question: Question) -> None:
    assembly_rules(question.machine.arch)


def library_opcode(op: str, table: str) -> str:
    lowering = operations()[op].lowerings.get(table)
    return lowering.opcode if lowering and table in members("isas", "fill_rules") else ""


def choices(question: Question) -> Mapping[str, Sequence[str]]:
    arch, streams = question.machine.arch, question.template == "cpu_stream"
    implicit = assembly_rules(arch).IMPLICIT_REGISTERS
    banks = architecture(arch).vector_banks if streams else [*architecture(arch).banks]
    return {"bank": banks, "only_on": ["", *implicit]}


def brief_values(question: Question) -> Mapping[str, Any]:
    banks = architecture(question.machine.arch).banks
    return {
        "notes": _notes(question),
        "accesses": {name: _accesses(banks[name]) for name in choices(question)["bank"]},
        "functions": [name for name in PURE_FUNCTIONS if not name.endswith("f")],
        "streams": KINDS,
    }


def pitfalls(question: Question) -> Mapping[str, str]:
    own = _notes(question)["pitfalls"].get(question.template, {})
    return {**read_yaml(FOLDER / "cookbook.yaml")[question.template], **own}


def examples(question: Question) -> Iterator[tuple[str, Holes, str]]:
    bank_names = _notes(question)["banks"]
    for name, op in operations().items() if question.template == "cpu_instruction" else ():
        if lowering := op.lowerings.get(question.machine.arch):
            computes = op.computes if op.has_body else f"return {op.computes.replace('next', 'x_at(i + 1)')};"
            instruction = {"asm": lowering.asm, "bank": op.bank, "type": op.type}
            values = {"start": str(op.start), "k": str(op.k), "computes": computes}
            extras = {"needs": lowering.needs, "only_on": lowering.only_on, "before": list(lowering.before)}
            holes = {**instruction, **values, "approximate": op.approximate, **extras}
            yield name, holes, bank_names.get(op.bank, "")


def table_entry(holes: Holes, question: Question, target: Target, has_run: bool) -> TableEntry:
    if not has_run:  # only a run shows that it computes what it says
        raise BadInput(
            f"the fill of {question.name} has not given a value yet", "build it on a CPU that has it"
        )
    keys = {
        **{key: holes[key] for key in ("type", "bank", "computes")},
        **{key: number_of(holes[key]) for key in ("start", "k")},
        **({"approximate": True} if holes["approximate"] else {}),
        question.machine.arch: {
            key: holes[key] for key in ("asm", "needs", "only_on", "before") if holes[key]
        },
    }
    return TableEntry(keys, ("operations.yaml",))


def _accesses(bank: Bank) -> tuple[str, str]:
    """Its load and its store, as a fill would write them."""
    load, store = (form.splitlines()[-1].format("{x}", "base", 0, 0) for form in (bank.load, bank.store))
    address = load.partition(", ")[2]
    return load.replace(address, "{memory}"), store.replace(address, "{memory}")


def _notes(question: Question) -> Any:
    return read_yaml(assembly_rules(question.machine.arch).NOTES)
