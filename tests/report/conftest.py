"""Synthetic records. None of these numbers was measured."""

from dataclasses import replace

import pytest

from calib.core.calibration import Attempt, Calibration, Curve, Parameter, TargetIdentity
from calib.core.verdict import STAGES, Verdict


class Synthetic:
    @staticmethod
    def stages(**others):
        return {stage: others.get(stage, Verdict.ok(f"synthetic {stage} reason")) for stage in STAGES}

    def attempt(self, **fields):
        paths = {"source": "benchmarks/synthetic.c", "listing": "benchmarks/synthetic.lst"}
        return replace(Attempt("synthetic variant", self.stages(), "synthetic claim", **paths), **fields)

    def measured(self, value, unit, interval=None, **evidence):
        interval = interval or (value, value)
        attempt = self.attempt(observed=value, interval=interval, **evidence)
        return Parameter("measured", value, unit, interval, self.stages(), attempts=(attempt,))

    def rejected(self, observed, unit, **evidence):
        stages = self.stages(stability=Verdict.fail("too noisy", "use a quieter core"))
        attempts = (self.attempt(observed=observed, stages=stages, **evidence),)
        why = {"reason": "too noisy", "remedy": "use a quieter core"}
        return Parameter("rejected", None, unit, None, stages, observed=observed, attempts=attempts, **why)

    @staticmethod
    def sweep(y_label, y_unit):
        return Curve("footprint", "B", y_label, y_unit, ((4096, 4), (1 << 16, 14), (1 << 24, 200)))

    @staticmethod
    def calibration(**parameters):
        return Calibration(
            TargetIdentity("synthetic", "cpu", "x86_64"), {"device": "no real device"}, parameters
        )


@pytest.fixture
def synthetic():
    return Synthetic()
