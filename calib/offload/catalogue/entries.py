"""The mappings from a computation to a unit of the processor. Their data and C are in catalogue/."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment

from calib.core.machine import Machine
from calib.core.resources import read_yaml
from calib.core.templates import templates_in
from calib.offload.catalogue import constants

FOLDER = Path(__file__).parent
TEMPLATES = FOLDER.with_name("templates")
OLDEST_COMPILERS = (8, 8)
Options = Mapping[str, int | str]


@dataclass(frozen=True)
class Operand:
    """Memory that is `read` or `written`, a `length`, a `word`, or a `choice` from `among`.

    `of` has the widths in bits that it, or its elements, may have. `size` is arithmetic on the lengths,
    choices and `width`. A written one `may_be` at the very address of another. The unit takes `bits` of a
    word, and a `whole` one must fit in those. A length that `switches` is held to the break-even.
    The original may total the bits of one that `counts_bits`.
    """

    kind: Literal["read", "written", "length", "word", "choice"]
    of: Sequence[int] = (8, 16, 32, 64)
    size: str = ""
    may_be: str = ""
    bits: int = 64
    whole: bool = False
    among: Sequence[int] = ()
    switches: bool = True
    counts_bits: bool = False

    @property
    def is_memory(self) -> bool:
        return self.kind in ("read", "written")


@dataclass(frozen=True)
class Form:
    """One way in which a function may take the operands. It returns `value`, or else makes the `call`."""

    operands: Mapping[str, Operand]
    choose: Mapping[str, Sequence[int | str]] = field(default_factory=dict)
    value: str = ""
    call: str = ""


@dataclass(frozen=True)
class Feature:
    """See features.yaml."""

    name: str
    target: str = ""
    builtin: str = ""
    cpuid: Sequence[int | str] = ()
    permit: int = 0
    hwcap: int = 0
    since: Sequence[int] = OLDEST_COMPILERS


@dataclass(frozen=True)
class Implementation:
    """`has_run` is where calib's own tests have run it. Before a patch, it is tested where it is to run."""

    name: str
    arch: str
    needs: Sequence[str]
    template: str
    has_run: Literal["hardware", "emulator", "never"]
    bits: int = 0

    @property
    def features(self) -> list[Feature]:
        return [Feature(name, **_features()[self.arch][name]) for name in self.needs]

    def runs_on(self, machine: Machine) -> bool:
        return self.arch == machine.arch and machine.features.issuperset(self.needs)


@dataclass(frozen=True)
class Entry:
    """`function` says what its C does. A candidate has one trait from each list in `shape`."""

    name: str
    title: str
    function: str
    reference: str
    shape: Sequence[Sequence[str]]
    forms: Sequence[Form]
    implementations: Sequence[Implementation]
    pitfalls: Sequence[str]
    options: Options = field(default_factory=dict)
    largest: int = 0  # the greatest length that is timed, where 64 KiB of data would take too long

    def reference_code(self, fast: str, options: Options) -> str:
        return _render(self.reference, **{**self.options, **options}, fast=fast, attributes="")

    def code(self, implementation: Implementation, fast: str, options: Options) -> str:
        targets = ",".join(each.target for each in implementation.features if each.target)
        target = [f'target("{targets}")'] * bool(targets)
        return _render(
            implementation.template,
            **{**self.options, **options, **vars(implementation)},
            fast=fast,
            attributes=f"__attribute__(({', '.join([*target, 'noinline', 'unused'])}))",
            inline=f"__attribute__(({', '.join([*target, 'always_inline'])}))",
        )


@cache
def entries() -> Mapping[str, Entry]:
    """`forms` may name another entry, whose forms it shares."""
    held = {path.stem: read_yaml(path) for path in sorted(FOLDER.glob("*.yaml")) if path.stem != "features"}
    found = {}
    for name, data in held.items():
        forms = held[data["forms"]]["forms"] if isinstance(data["forms"], str) else data["forms"]
        found[name] = Entry(
            name,
            **data
            | {
                "forms": [_form(each) for each in forms],
                "implementations": [Implementation(**each) for each in data["implementations"]],
            },
        )
    return found


def _form(data: dict[str, Any]) -> Form:
    operands = {}
    for role, held in data["operands"].items():
        rest = {key: value for key, value in held.items() if key not in ("is", "bytes")}
        operands[role] = Operand(held["is"], size=str(held.get("bytes", "")), **rest)
    return Form(operands, **{key: value for key, value in data.items() if key != "operands"})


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
