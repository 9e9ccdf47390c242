"""Counts a command of several processes under Callgrind, which has Cachegrind's caches and predictor.

Under either tool a forked child inherits its parent's counts, and an exec drops them. Only Callgrind can
write its counts out, and start again from zero, just before each.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from calib.core.errors import CalibError
from calib.core.profile import Geometry, Reading
from calib.counters.cachegrind import reading_of
from calib.runners import valgrind
from calib.runners.workload import Workload

# Which of a function's names Valgrind goes by depends on the C library, and on its debugging symbols.
FORKS = ("fork", "__fork", "__libc_fork", "_Fork", "vfork", "__vfork", "clone", "__clone", "clone3")
EXECS = ("execve", "__execve", "execveat", "fexecve")
NOTE = (
    "Callgrind counted its several processes, with Cachegrind's models; "
    "an instruction that both reads and writes memory is a store there"
)


def count(workload: Workload, geometry: Geometry) -> Reading:
    # syscall() is the last resort, since some programs call it for every lock.
    for functions in (FORKS + EXECS, (*FORKS, *EXECS, "syscall")):
        options = ["--dump-line=no", *(f"--dump-before={name}" for name in functions)]
        written = valgrind.run("callgrind", workload, geometry, options)
        whole = [dump for dump in written.outputs if "\ntotals:" in dump]
        if sum("Trigger: Program termination" in dump for dump in whole) < written.processes:
            raise CalibError(
                "a process of the command was killed before Valgrind could write its counts",
                "end it with SIGTERM in place of SIGKILL",
            )
        if not _inherit(whole, 1 + written.images - written.processes):
            return replace(reading_of(map(_totals, whole), geometry), notes=(NOTE,))
    raise CalibError(
        "the command forks in a function that has no name, so its children's work cannot be told apart",
        "link it dynamically, or do not strip it",
    )


def _inherit(dumps: Sequence[str], programs: int) -> bool:
    """Whether a fork went unseen. A dump covers a range of the basic blocks run since its program began.

    Each program starts one range at 0, and where a range ends, a parent and one child may start theirs.
    """
    ranges = [re.findall(r"^desc: Timerange: Basic block (\d+) - (\d+)", dump, re.M)[0] for dump in dumps]
    allowed = Counter(2 * [end for _, end in ranges] + programs * ["0"])
    return not Counter(start for start, _ in ranges) <= allowed


def _totals(dump: str) -> dict[str, int]:
    """Callgrind leaves out the zeros at the end of a line."""
    names, counts = (re.findall(rf"^{key}:(.*)", dump, re.M)[-1].split() for key in ("events", "totals"))
    return dict.fromkeys(names, 0) | dict(zip(names, map(int, counts), strict=False))
