"""What a spec may ask for. Higher layers describe themselves with these, and the checker reads them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Argument:
    """One named argument of a method.

    A `quantity` is an expression, handed over as a number in `unit`. A `word` is one of `choices`.
    A `text` is a string, and a `file` is a string that names a file, relative to the spec.
    """

    name: str
    kind: Literal["quantity", "word", "text", "file"]
    unit: str = ""
    choices: tuple[str, ...] = ()
    required: bool = True
    minimum: float | None = None
    maximum: float | None = None
    whole: bool = False


@dataclass(frozen=True)
class MethodSignature:
    """A method as a spec sees it.

    Its result is in `unit`. Where that depends on a word argument, `unit_by` names the argument and
    `units` maps its choices. Exactly one of the arguments in `one_of` must be given.
    """

    name: str
    kind: str
    unit: str = ""
    arguments: tuple[Argument, ...] = ()
    unit_by: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    one_of: tuple[str, ...] = ()

    def result_unit(self, arguments: Mapping[str, object]) -> str:
        return self.units.get(str(arguments.get(self.unit_by)), self.unit)


@dataclass(frozen=True)
class EmitterSignature:
    """An emitter as a spec sees it: the parameters that it reads, with their units, and its raw options."""

    name: str
    kind: str
    parameters: Mapping[str, str]
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    """Everything that a spec can name. `counters` gives the unit of each metric, for each kind of target."""

    methods: tuple[MethodSignature, ...]
    emitters: tuple[EmitterSignature, ...]
    counters: Mapping[str, Mapping[str, str]]
