"""A synthetic simulator, whose readings are a formula of the emitted options. None is a measurement."""

import json
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.core.machine import Machine
from calib.pipeline.cpu.simulated import SimulatedCpu
from calib.tune.prober import Prober, Reading

SPEC = """
target chip = cpu(arch = x86_64)
assume l1d_latency = 2 cycles
assume l2_latency = 14 cycles
assume add_fp64_latency = 3 cycles
emit gem5()
"""


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str


class SyntheticSimulator:
    """It adds other cycles than the emitter expects: 4 to an L1 hit, and `l2_path` to an L2 hit."""

    def __init__(self, folder):
        self.spec, self.out = folder / "spec.cal", folder / "out"
        self.spec.write_text(SPEC)
        self.l2_path, self.crash = 8, ""

    def read(self, prober, steps, probes):
        options = prober.emitted(steps).settings
        values = {
            "l1d_latency": int(options["l1d.data_latency"]) + 4,
            "l2_latency": int(options["l2.data_latency"]) + self.l2_path,
            "add_fp64_latency": int(options["SimdFloatAdd.opLat"]),
            "clock": float(options["machine.clock"].removesuffix("MHz")),
        }
        return {
            name: Reading(None, self.crash, True) if self.crash else Reading(values[name]) for name in probes
        }

    def calib(self, command, *flags):
        result = CliRunner().invoke(
            main, [command, str(self.spec), "--out", str(self.out), *flags], catch_exceptions=False
        )
        return Ran(result.exit_code, result.stdout, result.stderr)

    def option(self, owner, name, folder="chip/gem5"):
        """Its line in the emitted script."""
        text = (self.out / folder / "system.py").read_text().partition(f"class {owner}(")[2]
        return next(line.strip() for line in text.splitlines() if line.strip().startswith(f"{name} ="))

    @property
    def tuning(self):
        return json.loads((self.out / "chip/tuning.json").read_text())


@pytest.fixture
def synthetic(tmp_path, monkeypatch):
    simulator = SyntheticSimulator(tmp_path)
    monkeypatch.setenv("CALIB_GEM5", "true")
    monkeypatch.setattr("calib.pipeline.cpu.simulated.find_compiler", lambda arch: None)
    monkeypatch.setattr(
        SimulatedCpu, "describe", lambda *_: Machine("x86_64", "a synthetic simulator", frozenset())
    )
    monkeypatch.setattr(Prober, "read", lambda *arguments: simulator.read(*arguments))
    return simulator
