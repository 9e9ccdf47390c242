"""Counts a command, or a running process, with `perf stat`."""

import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.clone.counter_file import read_counters
from calib.clone.profilers.workload import Used, Workload
from calib.core.errors import CalibError
from calib.core.profile import Reading

NEEDED = "cycles:u,instructions:u"
# Each is asked for if this machine has it. The kernel's own work is left out, as Cachegrind leaves it out.
FURTHER = (
    *("branches", "branch-misses", "L1-icache-load-misses", "LLC-load-misses", "LLC-store-misses"),
    *("L1-dcache-loads", "L1-dcache-stores", "L1-dcache-load-misses", "L1-dcache-store-misses"),
    *("baclears.any", "bp_de_redirect"),
    "{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}",
)
# Page walks. On Arm, Linux's generic events are refills of the first-level TLBs.
TLBS, TLBS_ON_ARM = ("iTLB-load-misses", "dTLB-load-misses", "dTLB-store-misses"), ("itlb_walk", "dtlb_walk")


def has_counters() -> bool:
    return bool(shutil.which("perf")) and _counts(NEEDED)


def count(workload: Workload, shown: bool) -> tuple[Reading, Used]:
    return _stat(workload, (), shown)


def attach(pid: int, seconds: float) -> Reading:
    try:
        return _stat(Workload(["sleep", str(seconds)]), ("--pid", str(pid)), True)[0]
    except CalibError as error:
        raise CalibError(
            f"perf could not count process {pid}: {error.cause}", "it must be yours, and at work"
        ) from error


def _stat(workload: Workload, options: Sequence[str], shown: bool) -> tuple[Reading, Used]:
    wanted = (*FURTHER, *(TLBS_ON_ARM if platform.machine() == "aarch64" else TLBS))
    # On each member of a group: perf obeys a modifier after the braces, but leaves it out of the names.
    events = ",".join([NEEDED, *filter(_counts, (re.sub(r"[\w.-]+", r"\g<0>:u", each) for each in wanted))])
    with TemporaryDirectory(prefix="calib-") as scratch:
        counted = Path(scratch, "counted.txt")
        # A semicolon, since the command keeps its locale, whose decimal mark may be a comma.
        used = workload.run(["perf", "stat", "-x;", "-o", str(counted), "-e", events, *options, "--"], shown)
        return read_counters(counted.read_text(errors="replace")), used


def _counts(events: str) -> bool:
    tried = subprocess.run(
        ["perf", "stat", "-x;", "-e", events, "--", "true"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    counts = [line.partition(";")[0] for line in tried.stderr.splitlines() if ";" in line]
    # A hypervisor may offer counters that never move.
    least = 1 if events == NEEDED else 0
    return tried.returncode == 0 and any(each.isdecimal() and int(each) >= least for each in counts)
