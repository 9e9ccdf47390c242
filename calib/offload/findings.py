"""What offload found, as offload.json holds it. emitters/offload/schema.json describes each field."""

from dataclasses import dataclass
from typing import Literal

FORMAT = 1
Status = Literal[  # in the order in which they are listed
    "patched", "retuned", "tests_failed", "near_miss", "untested", "does_not_pay", "unsupported", "unhandled"
]
IN_THE_PATCH = ("patched", "retuned")
SHOWN_BYTES = 24


class Unhandled(Exception):
    """Why a file or a function is left out."""


@dataclass(frozen=True)
class Given:
    """An argument: a number, an address `value` bytes `inside` another, or a buffer that repeats `hex`."""

    name: str
    value: int | None = None
    inside: str = ""
    size: int | None = None
    misalignment: int | None = None
    hex: str = ""

    @property
    def text(self) -> str:
        if self.value is None:
            content = self.hex[: 2 * SHOWN_BYTES] + "..." * (len(self.hex) > 2 * SHOWN_BYTES)
            return f"{self.name} = {self.size:,} bytes{f' of {content}' * bool(content)}"
        number = self.value if self.value < 1 << 26 else hex(self.value)
        return f"{self.name} = {f'{self.inside} + ' * bool(self.inside)}{number}"


@dataclass(frozen=True)
class Witness:
    """An input, and what the old and the new code each do with it."""

    arguments: tuple[Given, ...]
    old: str = ""
    new: str = ""

    @property
    def text(self) -> str:
        return ", ".join(each.text for each in self.arguments)


@dataclass(frozen=True)
class Tested:
    with_sanitizers: int
    without: int
    largest_bytes: int


@dataclass(frozen=True)
class Time:
    """Of one call. Where the stability stage rejected it, `ns` is null and `observed` is what was seen."""

    ns: float | None
    interval: tuple[float, float] | None
    observed: float
    reason: str = ""


@dataclass(frozen=True)
class Timed:
    condition: str
    size: int
    old: Time
    new: Time

    @property
    def is_stable(self) -> bool:
        return self.old.ns is not None and self.new.ns is not None

    @property
    def gain(self) -> float:
        return self.old.observed / self.new.observed


@dataclass(frozen=True)
class Tried:
    implementation: str
    outcome: str


@dataclass(frozen=True)
class Energy:
    size: int
    old_joules: float
    new_joules: float


@dataclass(frozen=True)
class Finding:
    """With no `function`, it is of the whole file. `speed_up` is null unless its timings were stable."""

    file: str
    function: str
    line: int
    status: Status
    reason: str
    entry: str = ""
    share_of_time: float | None = None
    implementation: str = ""
    break_even: int | None = None
    constant: str = ""
    speed_up: float | None = None
    input: Witness | None = None
    tested: Tested | None = None
    tried: tuple[Tried, ...] = ()
    timings: tuple[Timed, ...] = ()
    energy: Energy | None = None
    model: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Opening:
    """Work that a library or a device could take, which is not patched."""

    file: str
    function: str
    line: int
    call: str
    takers: tuple[str, ...]
    note: str
    speed_up: float | None = None


@dataclass(frozen=True)
class TestRun:
    command: str
    verdict: Literal["pass", "fail", "skipped"]
    reason: str
    output: str = ""


@dataclass(frozen=True)
class Offload:
    """`unmatched` are candidates that compute something else. `patch` has a character for each byte.

    `compiler_output` names private folders or settings, and is for the terminal alone.
    """

    provenance: dict[str, str]
    findings: tuple[Finding, ...]
    openings: tuple[Opening, ...]
    unmatched: tuple[str, ...]
    tests: TestRun | None
    notes: tuple[str, ...]
    patch: str
    compiler_output: str = ""
