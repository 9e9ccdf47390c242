"""Asks whether a clone ranks twelve designs in gem5 as its original does.

    python -m benchmarks.clone_ranking DIR [--only GLOB] [--designs GLOB] [--gap FOLDER]

It needs gem5 25.1, by CALIB_GEM5 or on PATH. The programs are those of clone_figures.py, with short inputs.
Each run is simulated whole, and that same run is profiled and cloned. DIR keeps every result.
"""

import json
import re
import subprocess
import tempfile
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from scipy.stats import kendalltau

from benchmarks.clone_counts import kept
from benchmarks.clone_making import clone_of
from benchmarks.clone_programs import ENVIRONMENT, Program, chosen, options
from calib.places.simulated.runner import find_simulator

SCRIPT = Path(__file__).with_name("clone_core.py.txt")


@dataclass(frozen=True)
class Design:
    """`width` and `window` are in micro-operations, and sizes in KiB. `ways` is of both first levels."""

    width: int
    window: int
    l1i: int
    l1d: int
    ways: int
    l2: int
    predictor: str
    prefetcher: str


MIDDLE = Design(4, 128, 32, 32, 8, 512, "TournamentBP", "StridePrefetcher")
# These were fixed before any clone was made from causes. Five change one thing in the first; six mix them.
DESIGNS = {
    "middle": MIDDLE,
    "small-l1": replace(MIDDLE, l1i=8, l1d=8),
    "small-l2": replace(MIDDLE, l2=128),
    "small-window": replace(MIDDLE, window=48),
    "tage": replace(MIDDLE, predictor="LTAGE"),
    "no-prefetch": replace(MIDDLE, prefetcher=""),
    "tiny": Design(2, 32, 16, 16, 2, 128, "LocalBP", ""),
    "narrow-clever": Design(2, 64, 64, 32, 4, 256, "LTAGE", "TaggedPrefetcher"),
    "cache-heavy": Design(3, 64, 64, 64, 8, 2048, "LocalBP", "StridePrefetcher"),
    "wide-starved": Design(8, 256, 16, 16, 4, 256, "TournamentBP", ""),
    "deep-guessing": Design(6, 384, 32, 64, 4, 1024, "LocalBP", "TaggedPrefetcher"),
    "large": Design(8, 384, 64, 64, 8, 2048, "LTAGE", "StridePrefetcher"),
}


class NotSimulated(Exception):
    pass


def simulate(program: Program, design: Design) -> dict[str, Any]:
    """gem5's statistics, or the reason that there are none."""
    environment = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
    job = {"command": program.command, "environment": environment, "design": asdict(design)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        words = [find_simulator("gem5").executable, "--quiet", str(SCRIPT)]
        run = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        if run.returncode:
            why = re.search(r"(?:fatal|panic): (.*)", run.stderr)
            if not why:  # it may have been stopped, which is no result to keep
                raise NotSimulated(f"exit {run.returncode}: {run.stderr[-300:]}")
            return {"failure": why[1]}
        statistics = Path(folder, "m5out/stats.txt").read_text()
    return {name: float(value) for name, value in re.findall(r"^(\S+) +([\d.]+) ", statistics, re.M)}


def cycles(folder: Path, program: Program, names: list[str]) -> list[float]:
    """For each instruction, in each design."""
    found = []
    for design in (DESIGNS[name] for name in names):
        result = kept(folder, program, (design, SCRIPT.read_text()), partial(simulate, program, design))
        if "failure" in result:
            raise NotSimulated(result["failure"])
        found.append(result["system.cpu.numCycles"] / result["simInsts"])
    return found


def tau(these: list[float], those: list[float]) -> float:
    return float(kendalltau(these, those)[0])


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--designs", action="append", metavar="GLOB", help=f"of {', '.join(DESIGNS)}")
    arguments = parser.parse_args()
    names = [name for name in DESIGNS if any(fnmatchcase(name, glob) for glob in arguments.designs or "*")]
    if len(names) < 2:
        parser.error("a ranking needs two designs")
    originals = {}
    for program in chosen(arguments, is_short=True):
        try:
            wanted = originals[program.name] = cycles(arguments.folder, program, names)
            if arguments.originals:
                print(f"{program.name}:", *map("{} {:.3f};".format, names, wanted), flush=True)
            elif clone := clone_of(program, arguments, arguments.folder / "short" / program.name):
                program = clone  # for a failure's name
                _compare(clone.name, names, wanted, cycles(arguments.folder, clone, names))
        except NotSimulated as why:
            print(f"{program.name}: gem5 cannot run it: {why}", flush=True)
    for name, wanted in originals.items():
        if others := {other: tau(wanted, theirs) for other, theirs in originals.items() if other != name}:
            each = ", ".join(f"{other} {value:.2f}" for other, value in others.items())
            print(f"{name}: others in place of its clone: mean tau {mean(others.values()):.2f} ({each})")


def _compare(name: str, names: list[str], wanted: list[float], got: list[float]) -> None:
    print(f"{name}: tau {tau(wanted, got):.2f} over {len(names)} designs")
    print(f"  {'cycles an instruction':22} original   clone   error   against {names[0]}: original, clone")
    for design, theirs, ours in zip(names, wanted, got, strict=True):
        moves = f"{theirs / wanted[0] - 1:+8.1%}{ours / got[0] - 1:+8.1%}"
        print(f"  {design:22} {theirs:8.3f}{ours:8.3f}{ours / theirs - 1:+8.1%}   {moves}", flush=True)


if __name__ == "__main__":
    main()
