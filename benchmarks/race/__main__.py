"""Runs calib beside whichever of its peers are installed, and prints ratios. Run it on an idle machine.

    python -m benchmarks.race [--only PEER] [--published FILE]

The peers are likwid-bench, llvm-mca (the newest on PATH) and Accel-Sim's tuner, whose figures are recorded.
FILE is a table of published values, with tabs between the columns device, parameter, value, unit and source.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.race import accelsim, instructions, likwid
from calib.backends.cpu.host import describe_host

PEERS = ("likwid", "instructions", "accelsim")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=PEERS, action="append")
    parser.add_argument("--published", type=Path, metavar="FILE")
    parser.add_argument("--rounds", type=int, default=5, help="of calib and likwid-bench in turn")
    arguments, machine = parser.parse_args(), describe_host()
    print(f"{machine.device} ({machine.microarchitecture or machine.arch}), {1 + len(machine.peers)} cores")
    races = {
        "likwid": lambda folder: likwid.race(folder, machine, arguments.rounds),
        "instructions": lambda folder: instructions.race(folder, machine, arguments.published),
        "accelsim": accelsim.race,
    }
    for peer in arguments.only or PEERS:
        print(f"\n{peer}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            races[peer](Path(folder))


if __name__ == "__main__":
    main()
