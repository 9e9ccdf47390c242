"""The energy of a call, where RAPL can be read. It is the whole package's, its idle cores included."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from calib.backends.cpu.arguments import process_for
from calib.offload.measure.timing import Key, Stopwatch
from calib.places.local.process import LocalHost, RunFailed

POWERCAP = Path("/sys/class/powercap")
BUSY_MS = 400


def packages() -> list[Path]:
    """Those that this user may read. Linux lists AMD's under Intel's name."""
    found = []
    for zone in sorted(POWERCAP.glob("intel-rapl:*")):
        with suppress(OSError, ValueError):
            if (zone / "name").read_text().startswith("package") and _read(zone, "energy_uj") >= 0:
                found.append(zone)
    return found


def watts(stopwatch: Stopwatch, key: Key) -> float | None:
    """The power while a call repeats. None where the counters stand still, as in a virtual machine."""
    zones, job = packages(), stopwatch.job([key])
    plan = replace(job.experiment.run, busy_ms=BUSY_MS)
    before, started = [_read(each, "energy_uj") for each in zones], time.monotonic()
    try:
        LocalHost().run(process_for(job.binary, plan, stopwatch.machine.core))
    except RunFailed:
        return None
    used = sum(
        (_read(zone, "energy_uj") - first) % _read(zone, "max_energy_range_uj")
        for zone, first in zip(zones, before, strict=True)
    )
    return used * 1e-6 / (time.monotonic() - started) or None


def _read(zone: Path, name: str) -> int:
    return int((zone / name).read_text())
