"""The tables in isa/, as records."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from calib.core.listing import Flow
from calib.core.records import Number, from_json
from calib.core.resources import data_folder, read_yaml
from calib.isas.entries import read_entries

ARCHITECTURES = ("x86_64", "aarch64")


@dataclass(frozen=True)
class Role:
    """What the opcodes that match a pattern read and write."""

    opcodes: str
    operands: tuple[str, ...]
    count: int = 0
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    flow: Flow = "next"
    bytes: int = 0
    step: int = 0
    addend: int | None = None
    idiom: bool = False
    copies: bool = False
    merges_registers: bool = False


@dataclass(frozen=True)
class Bank:
    """A kind of register, and how to move it to and from memory. No `bytes` means the machine's length."""

    load: str
    store: str
    bytes: int = 0
    register_bytes: int = 0
    needs: str = ""
    flags: tuple[str, ...] = ()
    enter: str = ""
    leave: str = ""


@dataclass(frozen=True)
class CoreModel:
    name: str
    id: str
    no_ops: int = 0


@dataclass(frozen=True)
class Architecture:
    flags: tuple[str, ...]
    baseline_flags: tuple[str, ...]
    gem5_features: tuple[str, ...]
    first_argument: str
    vector_clobber: str
    low_halves: Mapping[str, str]
    integer_registers: tuple[str, ...]
    vector_registers: int
    probe_slack: Number
    banks: Mapping[str, Bank]
    forms: Mapping[str, str]
    nops: Mapping[int, str]
    roles: tuple[Role, ...]
    cores: tuple[CoreModel, ...]
    least_widths: Mapping[str, int]
    forbidden: Mapping[str, str]
    set_up_opcodes: tuple[str, ...]
    real_lanes: Mapping[str, str]
    enable: str = ""
    extensions: Mapping[str, str] = field(default_factory=dict)
    unlisted_roles: tuple[Role, ...] = ()


@dataclass(frozen=True)
class Lowering:
    """One operation on one architecture."""

    asm: str
    needs: str = ""
    only_on: str = ""
    before: tuple[str, ...] = ()
    operands: tuple[str, ...] = ()

    @property
    def opcode(self) -> str:
        return self.asm.removeprefix("{vex}").split()[0]


@dataclass(frozen=True)
class Operation:
    name: str
    type: str
    bank: str
    computes: str
    start: Number
    k: Number
    lowerings: Mapping[str, Lowering]
    check_k: Number | None = None
    approximate: bool = False

    @property
    def has_body(self) -> bool:
        """Whether `computes` is a function's statements, as in a fill, and not one expression."""
        return self.computes.rstrip().endswith((";", "}"))


@dataclass(frozen=True)
class Sequence:
    about: str
    computes: str
    chain: int
    lines: Mapping[str, tuple[str, ...]]
    chain_a_trip: int = 0


@cache
def sequences() -> Mapping[str, Sequence]:
    table = read_yaml(data_folder("isa") / "sequences.yaml")
    return {
        name: from_json(Sequence, {**entry, "lines": {a: entry[a] for a in ARCHITECTURES if a in entry}})
        for name, entry in table.items()
    }


@cache
def architecture(name: str) -> Architecture:
    return from_json(Architecture, read_yaml(data_folder("isa") / f"{name}.yaml"))


@cache
def operations() -> Mapping[str, Operation]:
    return read_entries(("operations.yaml",), _operation)


@cache
def role_of(arch: str, opcode: str, operand_count: int) -> Role | None:
    for role in architecture(arch).roles:
        if re.fullmatch(role.opcodes, opcode) and role.count in (0, operand_count):
            return role
    for operation in operations().values():
        lowering = operation.lowerings.get(arch)
        if lowering and lowering.opcode == opcode and lowering.operands:
            return Role(opcode, lowering.operands)
    return None


def _operation(name: str, entry: dict[str, Any]) -> Operation:
    # An entry that extends another inherits its lowerings, even for an architecture without the new bank.
    written = {
        arch: entry[arch]
        for arch in ARCHITECTURES
        if arch in entry and entry["bank"] in architecture(arch).banks
    }
    lowerings = {arch: {"asm": form} if isinstance(form, str) else form for arch, form in written.items()}
    return from_json(Operation, {**entry, "name": name, "lowerings": lowerings})
