"""Counts a command of several processes under Callgrind, which has Cachegrind's caches and predictor.

Under either tool a forked child inherits its parent's counts, and an exec drops them. Only Callgrind can
write its counts out, and start again from zero, just before each.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from calib.clone.profilers import valgrind
from calib.clone.profilers.workload import Workload
from calib.core.errors import CalibError
from calib.core.profile import Geometry, Reading
from calib.counters.cachegrind import reading_of

# Which of a function's names Valgrind goes by depends on the C library, and on its debugging symbols.
FORKS = ("fork", "__fork", "__libc_fork", "_Fork", "vfork", "__vfork", "clone", "__clone", "clone3")
EXECS = ("execve", "__execve", "execveat", "fexecve")
MOST_FORKS = 1000  # by a function with no name: a dump at every read or write would take too long
NOTE = (
    "Callgrind counted its several processes, with Cachegrind's models; "
    "an instruction that both reads and writes memory is a store there"
)


def count(workload: Workload, geometry: Geometry) -> Reading:
    dumps, programs = _dumps(workload, geometry, FORKS + EXECS)
    lost = sum(start == "0" for start, _ in _ranges(dumps)) < programs
    if _inherit(dumps, programs):  # a stripped program, or a bare system call
        callers = _rare_system_callers(_dumps(workload, geometry, (), "--collect-systime=yes")[0])
        dumps, programs = _dumps(workload, geometry, (*FORKS, *EXECS, *callers))
        lost = (
            sum(bool(re.search(r"Trigger: --dump-before=\w*execve", dump)) for dump in dumps) < programs - 1
        )
    if _inherit(dumps, programs):
        raise CalibError(
            "the command forks where Callgrind does not see it, so its children's work cannot be told apart",
            "have it call the C library's fork()",
        )
    if lost:
        raise CalibError(
            "the command calls exec in a function that has no name, so its work until then is lost",
            "link it dynamically, or do not strip it; or name the program that it starts",
        )
    return replace(reading_of(map(_totals, dumps), geometry), notes=(NOTE,))


def _dumps(
    workload: Workload, geometry: Geometry, before: Sequence[str], *more: str
) -> tuple[list[str], int]:
    """With the number of programs that were started."""
    options = ["--compress-strings=no", *more, *(f"--dump-before={name}" for name in before)]
    written = valgrind.run("callgrind", workload, geometry, options)
    whole = [dump for dump in written.outputs if "\ntotals:" in dump]
    if sum("Trigger: Program termination" in dump for dump in whole) < written.processes:
        raise CalibError(
            "a process of the command was killed before Valgrind could write its counts",
            "end it with SIGTERM in place of SIGKILL",
        )
    return whole, 1 + written.images - written.processes


def _ranges(dumps: Sequence[str]) -> list[tuple[str, str]]:
    """A dump covers a range of the basic blocks that have run since its program began."""
    return [re.findall(r"^desc: Timerange: Basic block (\d+) - (\d+)", dump, re.M)[0] for dump in dumps]


def _inherit(dumps: Sequence[str], programs: int) -> bool:
    """Each program starts one range at 0, and where a range ends, a parent and one child start theirs."""
    ranges = _ranges(dumps)
    allowed = Counter(2 * [end for _, end in ranges] + programs * ["0"])
    return not Counter(start for start, _ in ranges) <= allowed


def _rare_system_callers(dumps: Sequence[str]) -> list[str]:
    """The function that forks is among them. Callgrind names one that has no symbol by its address."""
    most: Counter[str] = Counter()
    for dump in dumps:
        column, calls = 1 + list(_totals(dump)).index("sysCount"), Counter[str]()
        # The line after `calls=` is the callee's cost.
        for part in re.sub(r"\ncalls=.*\n.*", "", dump).split("\nfn=")[1:]:
            name, *lines = part.split("\n")
            costs = (line.split() for line in lines if re.match(r"[-+*\d]", line))
            calls[name.partition("'")[0]] += sum(int(each[column]) for each in costs if each[column:])
        most |= calls
    return [name for name, calls in most.items() if calls <= MOST_FORKS]


def _totals(dump: str) -> dict[str, int]:
    """Callgrind leaves out the zeros at the end of a line."""
    names, counts = (re.findall(rf"^{key}:(.*)", dump, re.M)[-1].split() for key in ("events", "totals"))
    return dict.fromkeys(names, 0) | dict(zip(names, map(int, counts), strict=False))
