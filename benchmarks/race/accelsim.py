"""Compile time and simulated errors, beside those of Accel-Sim's tuner.

The tuner (October 2024) needs a card, and CUDA 12 or older, so its figures are recorded ones: its errors on
the TITAN V log that it ships, and five of its 58 programs' compile time scaled to all of them.
"""

import json
import os
import shutil
from pathlib import Path

from benchmarks.race.entry import EXAMPLES, cold
from calib.backends.cuda.toolchain.toolkit import find_toolkit
from calib.core.errors import MissingTool

TUNER_CPU_S = 300
# The log's latency, and what Accel-Sim gives with the tuner's configuration.
TITAN_V = {
    "fma_fp32_latency": (4.12, 9),
    "add_i32_latency": (4.31, 9),
    "fma_fp64_latency": (8.06, 13),
    "sfu_ex2_fp32_latency": (21.1, 26),
    "shared_latency": (27.0, 32),
    "l1_latency": (33.7, 37),
    "l2_latency": (211, 189),
    "dram_latency": (313, 325),
}


def same_latencies() -> str:
    """On an A100's shape, since CUDA 13 compiles for nothing as old as a TITAN V."""
    lines = (EXAMPLES / "a100-published.cal").read_text().splitlines()
    kept = [line for line in lines if not TITAN_V.keys() & line.split()]
    assumed = [f'assume {name} = {cycles} cycles from "TITAN V log"' for name, (cycles, _) in TITAN_V.items()]
    return "\n".join([*kept, *assumed, ""])


def race(folder: Path) -> None:
    try:
        find_toolkit()
    except MissingTool:
        print("no CUDA compiler is installed")
        return
    took, calibration = cold("build", EXAMPLES / "gpu.cal", folder / "proved", "--no-run")
    codes = [each.stages.get("code") for each in calibration.parameters.values()]
    proved = sum(code is not None and code.verdict == "pass" for code in codes)
    print(
        f"calib compiles and proves {proved} measurements in {took.cpu_seconds:.0f} CPU seconds; the tuner "
        f"compiles in {TUNER_CPU_S}; ratio {took.cpu_seconds / TUNER_CPU_S:.3f}"
    )
    if not os.environ.get("CALIB_ACCELSIM") and not shutil.which("accel-sim.out"):
        print("Accel-Sim is not installed")
        return
    (folder / "same.cal").write_text(same_latencies())
    cold("tune", folder / "same.cal", folder / "tuned")
    tuning = json.loads((folder / "tuned/a100/tuning.json").read_text())
    for probe in (each for each in tuning["probes"] if each["name"] in TITAN_V):
        wanted, theirs = TITAN_V[probe["name"]]
        ours = f"{probe['tuned'] / wanted - 1:+.1%}" if probe.get("tuned") else "no value"
        print(f"{probe['name']}: calib {ours} ({probe['reach']}); the tuner {theirs / wanted - 1:+.0%}")
