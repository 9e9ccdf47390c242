"""The GPU operations in isa/, as records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from calib.core.kernel import Part
from calib.core.records import from_json
from calib.isas.entries import read_entries

GPU_ARCHITECTURES = ("sm_80", "sm_86", "sm_89", "sm_90a", "sm_100a", "sm_103a", "sm_120a")
TABLES = ("ptx.yaml", "ptx_matrix.yaml")


@dataclass(frozen=True)
class Form:
    """An operation on the architectures `archs`, or on all. Where they cannot do it, `lacks` says why.

    `family` names the template that times it, and `holes` is what that template needs to know.
    """

    archs: tuple[str, ...] = ()
    ptx: str = ""
    sass: tuple[Part, ...] = ()
    family: str = "scalar"
    holes: Mapping[str, Any] = field(default_factory=dict)
    lacks: str = ""


def table_architecture(arch: str) -> str | None:
    """The one of GPU_ARCHITECTURES that describes `arch`: sm_90 is a card that runs sm_90a."""
    return next((known for known in GPU_ARCHITECTURES if known.rstrip("a") == arch.rstrip("af")), None)


@cache
def gpu_operations() -> Mapping[str, tuple[Form, ...]]:
    return read_entries(TABLES, lambda _, held: tuple(map(_form, held if isinstance(held, list) else [held])))


def form_of(operation: str, arch: str) -> Form:
    """The first form that fits. `arch` is one of GPU_ARCHITECTURES."""
    fitting = (form for form in gpu_operations()[operation] if arch in form.archs or not form.archs)
    return next(fitting, Form(lacks=f"{arch} has no instruction for {operation}"))


def _form(entry: dict[str, Any]) -> Form:
    parts = entry.get("sass", [])
    parts = [parts] if isinstance(parts, str) else parts
    return from_json(Form, {**entry, "sass": [{"opcode": p} if isinstance(p, str) else p for p in parts]})
