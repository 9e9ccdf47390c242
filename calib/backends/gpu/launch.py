"""What the GPU launcher is asked to run, and what it writes: one line of JSON for each launch."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, fields
from typing import Literal, NamedTuple

from calib.core.records import Malformed, from_json, parse_raw

FORMAT = 1
MIB = 1 << 20


@dataclass(frozen=True)
class Launch:
    """One kernel at one point, (`x`, `y`). The fields are in the order of a line of the launcher's plan.

    `mode` is how the kernel is called and repeated, as harness/timing.h says. No `blocks_per_sm` means one
    block in all. `carveout` is the percentage of an SM's L1 that is asked for as shared memory.
    The `trips` are doubled until a run lasts `span_cycles`.
    """

    kernel: str
    mode: Literal["trips", "launches", "own"] = "trips"
    buffers: int = 0
    blocks_per_sm: int = 0
    threads: int = 1
    shared_bytes: int = 0
    carveout: int = 0
    memory: int = MIB
    trips: int = 4
    span_cycles: int = 0
    samples: int = 3
    x: int = 0
    y: int = 0

    @property
    def key(self) -> str:
        return " ".join(map(str, astuple(self)))


def parse_key(key: str) -> Launch:
    """Raises ValueError."""
    kernel, mode, *numbers = key.split(" ")
    names = (each.name for each in fields(Launch))
    return from_json(Launch, dict(zip(names, (kernel, mode, *map(int, numbers)), strict=True)))


class GpuSample(NamedTuple):
    """N trips and then 2N: the median SM's cycles, and the whole launch's nanoseconds."""

    once_cycles: int
    twice_cycles: int
    once_ns: int
    twice_ns: int


@dataclass(frozen=True)
class LaunchRun:
    """One visit to the launch whose key is `launch`: its samples, its `failure`, or ncu's `counters`.

    The blocks ran on `sms` SMs, and `wrong` threads computed something unexpected.
    A simulator gives no samples, but the trips and the cycles of each of its `kernels`, at `clock_mhz`.
    """

    launch: str
    trips: int = 0
    blocks: int = 0
    sms: int = 0
    wrong: int = 0
    samples: tuple[tuple[int, int, int, int], ...] = ()
    failure: str = ""
    counters: Mapping[str, float] = field(default_factory=dict)
    kernels: tuple[tuple[int, int], ...] = ()
    clock_mhz: float = 0


# Each visit begins and ends with harness/probe.cu, which shows whether the card has another user.
PROBE_CYCLES_A_TRIP = 1024
PROBES = tuple(Launch("neighbour_probe", trips=10_000, samples=1, y=end) for end in (0, 1))


def parse_launch(line: str) -> LaunchRun:
    """Raises Malformed for a line that is cut short, or is not the launcher's."""
    run = parse_raw(line, LaunchRun, FORMAT, "a launch's output")
    timed = (run.samples and run.trips > 0) or (len(run.kernels) > 1 and run.clock_mhz > 0)
    if not (run.failure or (timed and run.blocks > 0) or (run.counters and not run.kernels)):
        raise Malformed(f"the launch '{run.launch}' has no samples")
    return run
