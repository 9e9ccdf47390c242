"""Turns SASS instructions into the steps of an Accel-Sim trace: its opcodes, and general registers only."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from calib.core.errors import CalibError
from calib.core.listing import Instruction
from calib.core.resources import data_folder, read_yaml

ZERO_REGISTER, MOST_SOURCES = 255, 4
NEVER = ("!PT", "!UPT")
_REGISTER = re.compile(r"\bR(\d+|Z)\b")


class Untraceable(CalibError):
    """No trace can stand for this code."""


@dataclass(frozen=True)
class Step:
    """`opcode` is the simulator's, and `original` the listing's. A wide operand is its first register.

    `space` is "shared" or "global" for a step that needs an address.
    """

    pc: int
    opcode: str
    result: int | None = None
    sources: tuple[int, ...] = ()
    space: str = ""
    immediate: int = 0
    original: str = ""


def steps_of(path: Iterable[tuple[int, Instruction]]) -> tuple[Step, ...]:
    """`path` has each instruction's index in its listing. Padding that never runs is left out."""
    return tuple(_step(at, instruction) for at, instruction in path if instruction.guard not in NEVER)


def stand_ins(steps: Iterable[Step]) -> list[str]:
    """Each replacement once, in words."""
    found = {
        f"{theirs} for {ours}"
        for step in steps
        for ours in step.original.split(".")
        if (theirs := _replacements().get(ours))
    }
    return sorted(found)


def note_on(opcode: str) -> str:
    return str(_table()["notes"].get(opcode.partition(".")[0], ""))


@cache
def _table() -> Any:
    return read_yaml(data_folder("isa") / "sass_stand_ins.yaml")


@cache
def _replacements() -> Mapping[str, str]:
    older = {new: old for old, newer in _table()["stand_ins"].items() for new in newer}
    return older | dict(_table()["modifiers"])


@cache
def _step(at: int, instruction: Instruction) -> Step:
    words = instruction.opcode.split(".")
    for pattern, feature in _table()["lacks"].items():
        if re.fullmatch(pattern, words[0]):
            raise Untraceable(f"Accel-Sim's sm_86 traces have no {feature}, and nothing can stand in for it")
    results, sources = _registers(instruction.results), _registers(instruction.sources)
    spaces = {"shared": "shared", "global": "global", "copy": "global", "spill": "global"}
    return Step(
        at * instruction.size,
        ".".join(_replacements().get(word, word) for word in words),
        results[0] if results else None,
        sources[:MOST_SOURCES],
        spaces.get(instruction.role, ""),
        int(instruction.sources[1], 16) if instruction.opcode == "DEPBAR.LE" else 0,
        instruction.opcode,
    )


def _registers(operands: Iterable[str]) -> tuple[int, ...]:
    names = (name for operand in operands for name in _REGISTER.findall(operand))
    return tuple(ZERO_REGISTER if name == "Z" else int(name) for name in names)
