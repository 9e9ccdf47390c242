"""Looks opcodes up in isa/sass.yaml."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from calib.core.resources import data_folder, read_yaml


@dataclass(frozen=True)
class Role:
    name: str
    latency: int
    interval: int
    warps: int


@cache
def _table() -> Any:
    return read_yaml(data_folder("isa") / "sass.yaml")


@cache
def matches(pattern: str, opcode: str) -> bool:
    return bool(pattern) and re.fullmatch(pattern, opcode) is not None


@cache
def _entry(section: str, opcode: str) -> Any:
    return next((entry for pattern, entry in _table()[section].items() if matches(pattern, opcode)), None)


@cache
def role_named(name: str) -> Role:
    facts = _table()["roles"][name]
    return Role(
        name, facts["latency"], facts["interval"], _table()["warps"].get(name, _table()["warps"]["others"])
    )


@cache
def role_of(opcode: str) -> Role:
    return role_named(next(n for n, facts in _table()["roles"].items() if matches(facts["opcodes"], opcode)))


def chain_latency(opcode: str) -> int:
    return _entry("chain_latencies", opcode) or role_of(opcode).latency


def results_rule(opcode: str) -> str:
    return _entry("results", opcode) or ""


def spans_of(opcode: str) -> tuple[int, ...]:
    return tuple(_entry("spans", opcode) or ())


def alternatives_to(opcode: str, op: str) -> str:
    """A pattern for the opcode, and for what ptxas may use in its place for the PTX instruction `op`."""
    sets = (each["sass"] for each in _table()["alternatives"] if matches(each.get("ptx", ".*"), op))
    return next((pattern for pattern in sets if matches(pattern, opcode)), re.escape(opcode))


def or_narrowed(pattern: str) -> str:
    """Widens a pattern for a load to what ptxas makes of it in a chase."""
    narrow = [re.escape(to) for wide, to in _table()["narrowed"].items() if matches(pattern, wide)]
    return "|".join([pattern, *narrow])


def is_joinery(opcode: str) -> bool:
    return matches(_table()["joinery"], opcode)


def wait_for(opcode: str) -> str:
    return _entry("waits", opcode) or ""


def commit_for(opcode: str) -> str:
    return _entry("commits", opcode) or ""


def is_issued_once(opcode: str) -> bool:
    return matches(_table()["issued_once"], opcode)


def is_served_by(level: str, opcode: str) -> bool:
    return matches(_table()["levels"].get(level, ""), opcode)


def bytes_a_cycle(level: str) -> int:
    return int(_table()["bytes_a_cycle"][level])


def pipe_of(opcode: str) -> str:
    """Empty for an opcode whose pipe is not known to be narrower than the schedulers."""
    return next((name for name, pipe in _table()["pipes"].items() if matches(pipe["opcodes"], opcode)), "")


def lanes_of(pipe: str, generation: int) -> int:
    lanes = _table()["pipes"][pipe]["lanes"]
    return int(lanes.get(generation, lanes["others"]))
