"""Instructions' latencies and throughputs, against llvm-mca on the very same loops, and a published table."""

import csv
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchmarks.race.entry import EXAMPLES, cold, only
from calib import Calibration
from calib.core.machine import Machine
from calib.isas.tables import operations

TOLERANCE = 0.05
TRIPS = 100
PUBLISHED_NAMES = {
    "fadd64": "add_fp64",
    "fmul64": "mul_fp64",
    "fma64": "fma_fp64",
    "fma256": "fma_fp64x4",
    "fdiv32": "div_fp32",
    "fdiv64": "div_fp64",
    "imul64": "mul_i64",
    "idiv": "div_i64",
}


def newest_mca() -> Path | None:
    found = (path for folder in os.get_exec_path() for path in Path(folder).glob("llvm-mca*"))
    return max(found, key=lambda path: int("0" + re.sub(r"\D", "", path.name)), default=None)


def timed_loop(listing: str) -> list[str]:
    """One trip of the listing's first function, unfolded, without its counter and its branch."""
    lines: list[tuple[int, str]] = []
    for line in listing.split("\n\n")[0].splitlines()[1:]:
        if fold := re.search(r"; the (\d*) ?lines? above, ([\d,]+) times", line):
            lines += lines[-int(fold[1] or 1) :] * (int(fold[2].replace(",", "")) - 1)
            continue
        offset, text = line.split(maxsplit=1)
        if back := re.fullmatch(r"(?:jne|b\.ne) #?(0x\w+|\d+)", text):
            return [text for at, text in lines if at >= int(back[1], 0)][:-1]
        lines.append((int(offset, 0), text))
    raise ValueError("the listing has no loop")


def modelled(mca: Path, machine: Machine, calibration: Calibration, folder: Path) -> dict[str, float]:
    found = {}
    syntax = [".intel_syntax noprefix"] if machine.arch == "x86_64" else []
    for name, parameter in calibration.parameters.items():
        if parameter.status != "measured":
            continue
        attempt = parameter.attempts[-1]
        text = "\n".join([*syntax, *timed_loop((folder / attempt.listing).read_text()), ""])
        flags = ["-mcpu=native", "-instruction-info=0", "-resource-pressure=0"]
        # N trips and 2N, as calib does, so that filling the pipeline cancels.
        runs = [
            subprocess.run([mca, *flags, f"-iterations={trips}"], input=text, capture_output=True, text=True)
            for trips in (TRIPS, 2 * TRIPS)
        ]
        if not any(run.returncode for run in runs):
            once, twice = (int(re.search(r"Total Cycles:\s+(\d+)", run.stdout)[1]) for run in runs)
            cycles_each = (twice - once) / TRIPS / int(attempt.claim.split()[0])
            found[name] = cycles_each if name.endswith("_latency") else 1 / cycles_each
    return found


def published(table: Path, device: str) -> dict[str, float]:
    found = {}
    with table.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            op, _, kind = row["parameter"].partition("_")
            if row["device"] == device and op in PUBLISHED_NAMES:
                name, value = PUBLISHED_NAMES[op], float(row["value"])
                found |= (
                    {f"{name}_latency": value} if kind == "latency" else {f"{name}_throughput": 1 / value}
                )
    return found


def compare(peer: str, theirs: Mapping[str, float], calibration: Calibration) -> None:
    ours = {name: value for name in theirs if (value := calibration.parameters[name].value)}
    apart = [name for name in ours if abs(ours[name] / theirs[name] - 1) > TOLERANCE]
    print(f"{peer}: {len(ours) - len(apart)} of the {len(ours)} that both have agree within {TOLERANCE:.0%}")
    for name in apart:
        print(f"  {name}: calib {ours[name]:.4g}, theirs {theirs[name]:.4g}; {ours[name] / theirs[name]:.2f}")


def race(folder: Path, machine: Machine, table: Path | None) -> None:
    names = [f"{op}_{kind}" for op in operations() for kind in ("latency", "throughput")]
    spec = EXAMPLES / "host.cal"
    known = cold("build", spec, folder / "names", "--no-run")[1].parameters
    calibration = cold("build", spec, folder / "run", *only(name for name in names if name in known))[1]
    rejected = [name for name, each in calibration.parameters.items() if each.status == "rejected"]
    print(f"calib rejected: {', '.join(rejected) or 'none'}")
    if mca := newest_mca():
        version = subprocess.check_output([mca, "--version"], text=True)
        peer = f"{mca.name}, for {re.search(r'Host CPU: (.*)', version)[1]}"
        compare(peer, modelled(mca, machine, calibration, folder / "run/host"), calibration)
    else:
        print("llvm-mca is not installed")
    if table:
        compare(table.name, published(table, machine.microarchitecture), calibration)
