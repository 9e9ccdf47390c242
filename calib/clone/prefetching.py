"""What data prefetchers do for a command in gem5: one window of it, simulated with them and without."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from calib.clone.profilers.workload import Workload
from calib.core.errors import BadInput, CalibError
from calib.places.local.process import RunFailed
from calib.places.simulated.runner import Runner, Simulation, find_simulator

SCRIPT = Path(__file__).with_name("templates") / "prefetching.py.txt"
SOURCE = "gem5"
TIME_LIMIT_S = 3600


class NotSimulated(CalibError):
    """As when the command makes a system call that gem5 lacks."""


@dataclass(frozen=True)
class Window:
    """In instructions. Those that are skipped warm the caches."""

    skipped: int
    measured: int = 4_000_000


def gain_in_gem5(workload: Workload, window: Window, together: bool = False) -> float:
    """The two runs go `together` only for a command that leaves no files."""
    program = Path(shutil.which(workload.command[0]) or workload.command[0]).resolve()
    with program.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            raise BadInput(f"gem5 cannot run {program}, which is a script", "name its interpreter first")
    runner = Runner(find_simulator("gem5"), None, TIME_LIMIT_S)

    def ticks(prefetches: bool) -> int:
        job = {
            "prefetches": prefetches,
            "command": [str(program), *workload.command[1:]],
            "folder": str(Path.cwd()),
            "input": str(workload.given.absolute()),
            **vars(window),
        }
        files = {"system.py": SCRIPT.read_bytes(), "job.json": json.dumps(job).encode()}
        return int(runner.run(Simulation(("--outdir", "m5out", "system.py"), files, _window_ticks)))

    try:
        off, on = runner.each(ticks, (False, True)) if together else map(ticks, (False, True))
    except RunFailed as error:
        raise NotSimulated(f"gem5 did not get through the window: {error}") from error
    return off / on - 1


def _window_ticks(_: Path, printed: str) -> str | None:
    found = re.search(r"^the window took ([1-9]\d*) ticks$", printed, re.MULTILINE)
    return found[1] if found else None
