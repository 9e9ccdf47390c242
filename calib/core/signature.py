"""What a spec may ask for. Higher layers describe themselves with these, and the checker reads them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Argument:
    """One named argument of a method.

    A `quantity` is an expression, handed over as a number in `unit`. A `word` is one of `choices`.
    A `text` is a string, and a `file` is a string that names a file, relative to the spec.
    Where code is only proved, `stand_in` or else `minimum` replaces a quantity that is not known.
    """

    name: str
    kind: Literal["quantity", "word", "text", "file"]
    unit: str = ""
    choices: tuple[str, ...] = ()
    required: bool = True
    minimum: float | None = None
    maximum: float | None = None
    whole: bool = False
    stand_in: float = 0

    def unmet_by(self, number: float) -> str:
        """What the argument must be, if `number` is not that."""
        if self.minimum is not None and number < self.minimum:
            return f"at least {self.minimum:.15g} {self.unit}".rstrip()
        if self.maximum is not None and number > self.maximum:
            return f"at most {self.maximum:.15g} {self.unit}".rstrip()
        if self.whole and number % 1:
            return f"a whole number of {self.unit}" if self.unit else "a whole number"
        return ""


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
class Option:
    """An argument of a target, a place or the agent. It is no formula, and `wanted` says what it must be.

    A `text`, or the name of a `file`, matches `pattern`, and a `word` is one of `choices`. A `number`, a
    `time` (in seconds) and a `size` (in MiB) are over `above`, and at most `most`. With `many`, a list may
    be given. It is valid only beside the argument that it `needs`.
    """

    kind: Literal["text", "file", "word", "flag", "number", "time", "size"]
    wanted: str = ""
    pattern: str = r"\s*\S.*"
    choices: tuple[str, ...] = ()
    above: float = 0
    most: float = math.inf
    whole: bool = False
    many: bool = False
    required: bool = False
    needs: str = ""


TEXT = Option("text", "a string")
FLAG = Option("flag", "true or false")
INDEX = Option("number", "a whole number, counted from 0", above=-1, whole=True)
TIME_LIMIT = Option("time", "a time of up to a day, in s, min or h", most=24 * 3600, whole=True)
