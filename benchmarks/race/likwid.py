"""Peak FLOP/s and read bandwidths, against the best of likwid-bench's kernels at the same footprints."""

import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.race.entry import EXAMPLES, cold, only
from calib.core.machine import Machine

# Scalar and 128-bit x86 kernels cannot win. `clload` reads one word of each line and counts the whole.
VECTORS = r"(avx|avx512|neon|sve\d*)"
FLOPS = rf"peakflops_{VECTORS}(_fma)?"
READS = rf"(load|sum)_{VECTORS}|load_mem"


@dataclass(frozen=True)
class Event:
    """`size` is the bytes that all of the threads read."""

    parameter: str
    kernels: str
    size: int
    threads: int


def events(machine: Machine, dram: dict[str, int]) -> list[Event]:
    l1 = int(machine.facts["l1d_size"])
    return [
        event
        for suffix, threads in (("", 1), ("_all_cores", 1 + len(machine.peers)))
        for event in (
            Event(f"peak_fp64_flops{suffix}", FLOPS, threads * l1 // 2, threads),
            Event(f"l1d_bandwidth{suffix}", READS, threads * l1 // 2, threads),
            Event(f"l2_bandwidth{suffix}", READS, threads * 4 * l1, threads),
            Event(f"dram_bandwidth{suffix}", READS, dram[f"dram_footprint{suffix}"], threads),
        )
    ]


def bench(kernel: str, event: Event, machine: Machine) -> tuple[float, float]:
    """Its rate in thousands of millions a second, or 0 if it cannot run here, and its seconds."""
    cores = (machine.core, *machine.peers)[: event.threads]
    pinned = ["taskset", "-c", ",".join(map(str, cores))]
    started = time.monotonic()
    done = subprocess.run(
        [*pinned, "likwid-bench", "-t", kernel, "-W", f"N:{event.size}B:{event.threads}"],
        capture_output=True,
        text=True,
    )
    label = "MFlops/s" if event.kernels == FLOPS else "MByte/s"
    rate = re.search(rf"^{label}:\s+([\d.]+)", done.stdout, re.MULTILINE)
    return float(rate[1]) / 1000 if rate else 0, time.monotonic() - started


def race(folder: Path, machine: Machine, rounds: int) -> None:
    if not shutil.which("likwid-bench"):
        print("likwid-bench is not installed")
        return
    spec, listed = EXAMPLES / "host.cal", subprocess.check_output(["likwid-bench", "-a"], text=True)
    kernels = re.findall(r"^(\w+) - ", listed, re.MULTILINE)
    sizes = cold("build", spec, folder / "sizes", *only(["dram_footprint*"]))[1].parameters
    chosen = events(machine, {name: int(each.value or 0) for name, each in sizes.items()})

    best, search_s = {}, 0.0
    for event in chosen:
        tried = {name: bench(name, event, machine) for name in kernels if re.fullmatch(event.kernels, name)}
        best[event] = max(tried, key=tried.get)
        search_s += sum(seconds for _, seconds in tried.values())

    # The winners run afresh, since the best of many noisy runs is too high.
    ours, theirs = [], []
    for number in range(rounds):
        ours.append(cold("build", spec, folder / str(number), *only(each.parameter for each in chosen)))
        theirs.append({event: bench(best[event], event, machine) for event in chosen})
    for event in chosen:
        values = [value for _, found in ours if (value := found.parameters[event.parameter].value)]
        rates = [each[event][0] for each in theirs]
        said = f"{median(values):.1f} in {len(values)} of {rounds} builds" if values else "always rejected"
        ratio = f"; ratio {median(values) / median(rates):.3f}" if values and median(rates) else ""
        spread = f"{median(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})"
        print(f"{event.parameter}: calib {said}; {best[event]} {spread}{ratio}")
    own_s = median(took.seconds for took, _ in ours)
    best_s = median(sum(seconds for _, seconds in each.values()) for each in theirs)
    print(f"time: calib {own_s:.1f} s; the best kernels alone {best_s:.0f} s, ratio {own_s / best_s:.3f}")
    print(f"      finding them {search_s:.0f} s, ratio {own_s / search_s:.3f}")
