"""Builds whose benchmarks are really compiled and proved, and whose timings are synthetic."""

import json
from collections import Counter
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from calib.cli import main
from tests.synthetic import sample, visit_line


@dataclass
class Built:
    status: int
    stdout: str
    stderr: str
    parameters: dict


class SyntheticMachine:
    """A host on which every instruction takes 3 cycles. A load takes 4 up to 32 KiB, and 14 past that."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.visits = Counter()
        self.pmu = {}
        self.before_visit = lambda name: None
        self.probe_rate = lambda name: 50

    def pause(self, seconds):
        pass

    def run(self, process):
        binary, arguments = process.binary, process.arguments
        self.before_visit(binary.name)
        self.visits[binary.name] += 1
        words = [word for i, word in enumerate(arguments) if "--" not in word + arguments[i - 1]]
        points = [tuple(map(int, word.split(","))) for word in words]
        rate = self.probe_rate(binary.name)
        return visit_line(
            {point: [sample(self._cycles(binary.name, point), rate)] * 6 for point in points}, **self.pmu
        )

    def _cycles(self, name, point):
        if name == "chase":
            return 16 * (4 if point[0] <= 32768 else 14)
        count = int(name.rpartition("_")[2])
        return 3 * count if name.startswith("latency") else 3 * 61 if point[0] else count / 2

    def build(self, text, *flags, target="t"):
        spec = self.folder / "spec.cal"
        spec.write_text(text if "target " in text else f"target t = cpu()\n{text}")
        result = CliRunner().invoke(
            main, ["build", str(spec), "--out", str(self.out), *flags], obj=self, catch_exceptions=False
        )
        file = self.out / target / "calibration.json"
        parameters = json.loads(file.read_text())["parameters"] if file.exists() else {}
        return Built(result.exit_code, result.stdout, result.stderr, parameters)


@pytest.fixture
def host(tmp_path):
    return SyntheticMachine(tmp_path)
