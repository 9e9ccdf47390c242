"""Runs a command under the tracer, and gathers what each of its processes writes."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.clone.profilers.workload import Runnable
from calib.clone.tracer.building import Valgrind, built_tool, find_valgrind
from calib.clone.tracer.intervals import intervals_of
from calib.clone.tracer.raw import ENDING, PROCESSOR, read_records
from calib.clone.tracer.records import Options, Process, Trace
from calib.core.errors import BadInput, CalibError
from calib.core.profile import CACHES, Geometry

__all__ = ["Options", "Trace", "trace"]

# Of all processes together, so that many short ones do not have dozens each.
MOST_INTERVALS = 512
# Valgrind looks for a tool in its own folder. A path from there survives an exec, and needs no variable.
TO_ROOT = "../" * 32
DEFAULTS = Options()
SHARING_BYTES = 17 << 20  # room for tool/sharing.c's table


def trace(workload: Runnable, geometry: Geometry, options: Options = DEFAULTS, shown: bool = False) -> Trace:
    valgrind, words = find_valgrind(), _words(geometry, options)
    with TemporaryDirectory(prefix="calib-") as scratch:
        folder = Path(scratch)
        under = [
            *(str(valgrind.launcher), f"--tool={TO_ROOT}{_prepared(valgrind, folder)}"),
            *(
                "--command-line-only=yes",
                "--vgdb=no",
                "--trace-children=yes",
                "--fair-sched=yes",
                f"--folder={folder}",
            ),
            *(f"--log-file={scratch.replace('%', '%%')}/%p.log", *words, "--"),
        ]
        try:
            used = workload.run(under, shown)
        finally:
            # Also after a success: a child may have died, unknown to its parent.
            _check_logs(folder)
        found = Trace(_processes(folder, geometry, options.cuts), geometry, used)
    if not found.intervals:
        raise CalibError("the tracer counted no instructions")
    return found


def _prepared(valgrind: Valgrind, folder: Path) -> Path:
    """The tool. What root starts may become another user, who must then reach it and write counts."""
    tool, table = built_tool(valgrind, folder), folder / "sharing"
    table.touch()
    os.truncate(table, SHARING_BYTES)
    if os.geteuid():
        return tool
    Path(shutil.copyfile(f"{tool}-{valgrind.platform}", folder / f"tool-{valgrind.platform}")).chmod(0o755)
    table.chmod(0o666)
    folder.chmod(0o1733)
    return folder / "tool"


def _words(geometry: Geometry, options: Options) -> list[str]:
    caches = [getattr(geometry, name) for name in CACHES]
    for cache in caches:
        if not cache.can_be_modelled:
            raise BadInput(f"the tracer has no {cache}", "its sets and its line must be powers of two")
    if list(options.cuts) != sorted({cut for cut in options.cuts if cut > 0}):
        raise ValueError("cuts must rise from above 0")
    return [
        "--caches=" + ",".join(str(number) for cache in caches for number in astuple(cache)),
        "--cuts=" + ",".join(str(int(cut)) for cut in options.cuts),
        f"--full={options.full}",
        f"--window={options.window}",
        f"--period={round(options.window / options.share) if options.share else 0}",
        f"--exact={1 << 62 if options.exact is None else options.exact}",
        f"--stretch={options.stretch}",
        *options.words,
    ]


def _check_logs(folder: Path) -> None:
    for log in (path.read_text(errors="replace") for path in folder.glob("*.log")):
        if "nrecognised instruction" in log:
            cause = "Valgrind does not know one of the command's instructions"
            raise CalibError(cause, "build it without AVX-512 or SVE")
        if "the counts cannot be written" in log:
            raise CalibError(
                f"the tracer cannot write in {folder.parent}", "name a folder with room in TMPDIR"
            )
        if "the 'impossible' happened" in log or "Assertion '" in log:
            said = next(line for line in log.splitlines() if "impossible" in line or "Assertion '" in line)
            raise CalibError(f"Valgrind failed: {said.strip()}")


def _processes(folder: Path, geometry: Geometry, cuts: Sequence[int]) -> tuple[Process, ...]:
    """A file's name has its start, its process and that one's parent. An exec starts another file."""
    files = sorted((tuple(map(int, path.stem.split("-"))), path) for path in folder.glob("*.counts"))
    total = sum(each.table("executed")[:, 0].sum() for _, path in files if (each := read_records(path)))
    processes: dict[int, Process] = {}
    for (_, pid, parent), path in files:
        process = replace(processes.get(pid, Process(pid, parent, (), 0, False)), is_whole=False)
        if records := read_records(path):
            last = records.table("record")[-1]
            intervals = (*process.intervals, *intervals_of(records, geometry, cuts, total / MOST_INTERVALS))
            process = Process(pid, process.parent, intervals, last[PROCESSOR] / 1e6, bool(last[ENDING]))
        processes[pid] = process
    return tuple(processes.values())
