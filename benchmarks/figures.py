"""Measures the figures in docs/figures.md. Run it on an idle machine; it takes about a quarter of an hour."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from calib.backends.cpu.host import describe_host
from calib.places.local.memory import memory_budget

HOST = Path(__file__).parents[1] / "examples" / "host.cal"
SIMPLE = ("add_i64", "xor_i64", "shift_i64", "mul_i64", "add_fp64", "mul_fp64", "fma_fp64", "l1d")
EXACT = ("l1d_size", "l1d_ways", "cache_line_size", "l1i_size", "l2_size", "l2_ways", "l3_size")
SHARED = ("l3", "dram", "stream", "numa", "_cost", "misses", "falloff", "core_to_core", "l2_tlb")

# Runs calib, and leaves its own peak memory and that of its largest child in the file named first.
WITH_PEAKS = """
import atexit, resource as r, sys
from calib.cli import main
peaks = lambda: [r.getrusage(who).ru_maxrss for who in (r.RUSAGE_SELF, r.RUSAGE_CHILDREN)]
atexit.register(lambda path: print(peaks(), file=open(path, "w")), sys.argv.pop(1))
main()
"""
LOADS = {
    "other core spinning": "while True: pass",
    "other core copying": "a = bytearray(1 << 28)\nwhile True: a[:] = bytes(a)",
}


@dataclass(frozen=True)
class Run:
    seconds: float
    status: int
    own_mb: float
    child_mb: float
    parameters: dict

    def value(self, name: str) -> float | None:
        parameter = self.parameters[name]
        return parameter["value"] if parameter["status"] == "measured" else None

    def named(self, status: str) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter["status"] == status]


def calib(folder: Path, *arguments: object) -> Run:
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-c", WITH_PEAKS, "peaks", *map(str, arguments)]
    started = time.perf_counter()
    status = subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode
    seconds = time.perf_counter() - started
    own, child = (kib * 1024 / 1e6 for kib in json.loads((folder / "peaks").read_text()))
    result = folder / "outputs/host/calibration.json"
    return Run(
        seconds, status, own, child, json.loads(result.read_text())["parameters"] if result.exists() else {}
    )


def span(values: list[float], digits: int = 1) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def speed(builds: list[Run], folder: Path) -> None:
    print(f"cold: {span([run.seconds for run in builds])} s; exits {[run.status for run in builds]}")
    print(f"parameters measured: {span([len(run.named('measured')) for run in builds], 0)}")
    for command in ("build", "check"):
        print(f"unchanged {command}: {span([calib(folder, command, HOST).seconds for _ in range(9)], 2)} s")
    own, child = max(run.own_mb for run in builds), max(run.child_mb for run in builds)
    print(f"peak: calib {own:.0f} MB; a benchmark {child:.0f} MB of {memory_budget() / 1e6:.0f} MB")


def accuracy(builds: list[Run]) -> None:
    facts = describe_host().facts
    for name in EXACT:
        seen = [run.value(name) for run in builds]
        print(f"{name}: {seen.count(facts[name])} of {len(builds)} are {facts[name]}; saw {set(seen)}")
    for name in (f"{each}_latency" for each in SIMPLE):
        seen = [value for run in builds if (value := run.value(name))]
        errors = [abs(value - round(median(seen))) for value in seen]
        right, whole = sum(error <= 0.1 for error in errors), round(median(seen)) if seen else None
        print(f"{name}: {right} of {len(builds)} within 0.1 of {whole}; worst {max(errors, default=0):.3f}")


def coverage(builds: list[Run]) -> None:
    """How often a build's interval holds the median of all of the builds."""
    held: dict[str, list[bool]] = {}
    for name in {name for run in builds for name in run.named("measured")}:
        seen = [run.parameters[name] for run in builds if run.value(name) is not None]
        if len(seen) >= len(builds) / 2:
            middle = median(each["value"] for each in seen)
            held[name] = [each["interval"][0] <= middle <= each["interval"][1] for each in seen]
    units = {name: builds[0].parameters[name]["unit"] or "counts" for name in held}
    for unit in ("all", *sorted(set(units.values()))):
        covers = [each for name in held if unit in ("all", units[name]) for each in held[name]]
        print(f"intervals that cover the median, {unit}: {sum(covers) / len(covers):.1%} of {len(covers)}")
    print("in under half of the builds:", sorted(name for name, each in held.items() if mean(each) < 0.5))


def allowance(name: str, unit: str) -> float:
    """How far a value may be from the idle builds' median and still be the same thing."""
    if any(part in name for part in SHARED):
        return 0.30
    return 0.125 if unit in ("MHz", "GB/s", "GFLOP/s", "B", "") or "forwarding" in name else 0.03


def strays(run: Run, builds: list[Run]) -> list[str]:
    found = []
    for name in run.named("measured"):
        idle = [value for build in builds if (value := build.value(name))]
        if idle and abs(run.value(name) / median(idle) - 1) > allowance(name, run.parameters[name]["unit"]):
            found.append(f"{name} {run.value(name)} against {median(idle):g}")
    return found


def beside_a_busy_core(builds: list[Run], scratch: Path) -> None:
    for label, code in LOADS.items():
        load = subprocess.Popen([sys.executable, "-c", code])
        try:
            os.sched_setaffinity(load.pid, {describe_host().peers[0]})
            run = calib(scratch / label, "build", HOST)
        finally:
            load.kill()
            load.wait()
        counts = f"{len(run.named('measured'))} measured, {len(run.named('rejected'))} rejected"
        print(f"{label}: {run.seconds:.0f} s, exit {run.status}, {counts}; astray: {strays(run, builds)}")


def scaling(scratch: Path) -> None:
    shapes = {
        "measures": (10, lambda i: f"measure m{i}: cycles {{ method chase(footprint = {1024 + 64 * i} B) }}"),
        "derives and checks": (
            300,
            lambda i: f"derive d{i + 1}: cycles = d{i} + 1 cycles\ncheck d{i} < d{i + 1}",
        ),
    }
    for label, (count, line) in shapes.items():
        seconds = []
        for lines in (count, 10 * count):
            spec = scratch / f"{label}-{lines}.cal"
            spec.write_text(
                "\n".join(["target host = cpu()", "assume d0 = 1 cycles", *map(line, range(lines))])
            )
            seconds.append(calib(spec.with_suffix(""), "build", spec).seconds)
        print(f"{count} {label}: {seconds[0]:.1f} s; ten times: {seconds[1] / seconds[0]:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=int, default=20, help="cold builds of host.cal")
    parser.add_argument("--only", nargs="+", metavar="GLOB", help="build these, and give only the coverage")
    arguments = parser.parse_args()
    only = [word for glob in arguments.only or () for word in ("--only", glob)]
    machine = describe_host()
    print(f"{machine.device} ({machine.microarchitecture or machine.arch}), {1 + len(machine.peers)} cores")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        builds = [calib(scratch / str(i), "build", HOST, *only) for i in range(arguments.builds)]
        coverage(builds)
        if only:
            return
        speed(builds, scratch / "0")
        accuracy(builds)
        rejected = [name for run in builds for name in run.named("rejected")]
        print("rejections:", {name: rejected.count(name) for name in dict.fromkeys(rejected)})
        print("astray among the idle builds:", [stray for run in builds for stray in strays(run, builds)])
        if machine.peers:
            beside_a_busy_core(builds, scratch)
        scaling(scratch)


if __name__ == "__main__":
    main()
