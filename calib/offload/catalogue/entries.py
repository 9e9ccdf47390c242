"""The catalogue's entries, as its YAML files describe them."""

import ast
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment
from msgspec import Struct, convert, structs

from calib.core.machine import Machine
from calib.core.resources import read_yaml
from calib.core.templates import templates_in
from calib.offload.catalogue import constants

FOLDER = Path(__file__).parent
Options = Mapping[str, bool | int | str]


class Operand(Struct, frozen=True, forbid_unknown_fields=True):
    """Memory that is `read` or `written`, a `length`, a `word`, or a `choice` from `among`."""

    kind: Literal["read", "written", "length", "word", "choice"]
    of: tuple[int, ...] = (8, 16, 32, 64)  # the widths in bits that it, or its elements, may have
    size: str = ""  # in bytes, as arithmetic on the lengths, the choices and `width`
    may_be: str = ""  # another operand, which may have the very same address
    bits: int = 64  # how many of a word's bits the new code takes
    whole: bool = False  # the word must fit in those bits
    among: tuple[int, ...] = ()
    switches: bool = True  # the length is compared with the break-even
    counts_bits: bool = False  # the original may total the bits in data of this length

    @property
    def is_memory(self) -> bool:
        return self.kind in ("read", "written")


class Form(Struct, frozen=True, forbid_unknown_fields=True):
    """One way in which a function may take the operands. It returns `value`, or else makes the `call`."""

    operands: dict[str, Operand]
    choose: dict[str, tuple[bool | int | str, ...]] = {}
    value: str = ""
    call: str = ""


class Feature(Struct, frozen=True):
    """See features.yaml."""

    name: str
    target: str = ""
    builtin: str = ""
    cpuid: tuple[int | str, ...] = ()
    permit: int = 0
    hwcap: int = 0
    since: tuple[int, int] = (8, 8)


class Implementation(Struct, frozen=True, forbid_unknown_fields=True):
    """`has_run` is where calib's own tests have run it. Before a patch, it is tested where it is to run."""

    name: str
    arch: str
    needs: tuple[str, ...]
    template: str
    has_run: Literal["hardware", "emulator", "never"]
    bits: int = 0

    @property
    def features(self) -> list[Feature]:
        return [Feature(name, **_features()[self.arch][name]) for name in self.needs]

    def runs_on(self, machine: Machine) -> bool:
        return self.arch == machine.arch and machine.features.issuperset(self.needs)


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    """`function` says what its C does. A candidate has one trait from each list in `shape`."""

    name: str
    title: str
    function: str
    reference: str
    shape: list[list[str]]
    forms: list[Form]
    implementations: list[Implementation]
    pitfalls: list[str]
    options: Options = {}
    largest: int = 0  # the greatest length that is timed, where 64 KiB of data would take too long

    def reference_code(self, fast: str, options: Options) -> str:
        return _render(self.reference, **{**self.options, **options}, fast=fast, attributes="")

    def code(self, implementation: Implementation, fast: str, options: Options) -> str:
        targets = ",".join(each.target for each in implementation.features if each.target)
        target = [f'target("{targets}")'] * bool(targets)
        return _render(
            implementation.template,
            **{**self.options, **options, **structs.asdict(implementation)},
            fast=fast,
            attributes=f"__attribute__(({', '.join([*target, 'noinline', 'unused'])}))",
            inline=f"__attribute__(({', '.join([*target, 'always_inline'])}))",
        )


@cache
def entries() -> Mapping[str, Entry]:
    held = {path.stem: read_yaml(path) for path in sorted(FOLDER.glob("*.yaml")) if path.stem != "features"}
    for data in held.values():
        if isinstance(data["forms"], str):  # the name of another entry, whose forms it shares
            data["forms"] = held[data["forms"]]["forms"]
    return {name: convert({"name": name, **data}, Entry) for name, data in held.items()}


def size_of(expression: str, values: Mapping[str, int]) -> int:
    """An operand's size. Raises ValueError for all but integers, known names, +, * and / by a number."""
    return _evaluated(_parsed(expression), values)


@cache
def _parsed(expression: str) -> ast.expr:
    try:
        return ast.parse(expression, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"{expression!r} is not arithmetic") from error


def _evaluated(node: ast.expr, values: Mapping[str, int]) -> int:
    match node:
        case ast.Constant(number) if type(number) is int:
            return number
        case ast.Name(name) if name in values:
            return values[name]
        case ast.BinOp(left, ast.Add(), right):
            return _evaluated(left, values) + _evaluated(right, values)
        case ast.BinOp(left, ast.Mult(), right):
            return _evaluated(left, values) * _evaluated(right, values)
        case ast.BinOp(left, ast.Div(), ast.Constant(divisor) as right) if divisor:
            return _evaluated(left, values) // _evaluated(right, values)
    raise ValueError(f"{ast.unparse(node)!r} is not a sum or a product of lengths and whole numbers")


@cache
def _features() -> Any:
    return read_yaml(FOLDER / "features.yaml")


def _render(stem: str, /, **holes: Any) -> str:
    return _environment().get_template(f"{stem}.c.j2").render(**holes).lstrip("\n")


@cache
def _environment() -> Environment:
    environment = templates_in(FOLDER)
    environment.globals |= vars(constants)
    environment.filters |= {
        "hex": "0x{:08x}u".format,
        "hex64": "0x{:x}ul".format,
        "byte": lambda is_signed: "int8_t" if is_signed else "uint8_t",
    }
    return environment
