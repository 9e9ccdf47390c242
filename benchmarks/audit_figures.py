"""The time and memory that `calib audit` takes for large tables. The rows are synthetic.

    python -m benchmarks.audit_figures [--rows N] [--reference-rows N] [--features N] [--keep DIR]

The features are independent, which is the worst case for the search for neighbours.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timed import timed_calib


def write_synthetic(path: Path, rows: int, features: int, spread: float, seed: int) -> None:
    """As a spreadsheet saves it in German: a title, semicolons and decimal commas."""
    random = np.random.default_rng(seed)
    values = random.normal(0, spread, (rows, features))
    advantage = np.tanh(values[:, 0] + values[:, -1] ** 2 - 1) + random.normal(0, 0.2, rows)
    table = np.column_stack([values, np.ones(rows), np.exp(-advantage)])
    titles = ["name", "suite", *(f"feature_{at}" for at in range(features)), "time_cpu", "time_gpu"]
    with path.open("w") as file:
        file.write(f"Synthetic rows\n\n{';'.join(titles)}\n")
        for at, row in enumerate(table):
            cells = ";".join(f"{value:.5f}" for value in row).replace(".", ",")
            file.write(f"{path.stem}_{at};{path.stem}_suite_{at % 20};{cells}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--reference-rows", type=int, default=100_000)
    parser.add_argument("--features", type=int, default=12)
    parser.add_argument("--keep", type=Path, help="a folder for the tables and the report")
    asked = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = asked.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        generated, reference = folder / "generated.csv", folder / "reference.csv"
        write_synthetic(generated, asked.rows, asked.features, spread=0.5, seed=1)
        write_synthetic(reference, asked.reference_rows, asked.features, spread=1, seed=2)
        took = timed_calib("audit", generated, "--reference", reference, "--out", folder)
        if took.status:
            sys.exit("the audit failed")
        if reason := json.loads((folder / "audit.json").read_text())["training"]["not_run"]:
            sys.exit(f"the time would leave out training: {reason}")
    print(
        f"\n{asked.rows:,} synthetic rows against {asked.reference_rows:,}, {asked.features} features: "
        f"{took.seconds:.1f} s, {took.cpu_seconds:.1f} s of CPU, {took.megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
