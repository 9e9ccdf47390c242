"""A back end's suite and a simulator's system, made up to the protocols. Nothing is compiled or measured."""

from dataclasses import dataclass

from calib.core.calibration import Attempt
from calib.core.trial import Code, Conditions, Samples
from calib.core.verdict import STAGES, Verdict


@dataclass(frozen=True)
class Probe:
    name: str
    variant: str
    code: int
    summary: str = "synthetic work"

    @property
    def source(self):
        return f"synthetic source of {self.name}, {self.code}"


class SyntheticSuite:
    """A sample is the value itself, and is unsteady after a ~. Each variant has one of `codes`."""

    tools = table = "synthetic"

    def __init__(self, machine, unproved=(), codes=(0, 1, 2)):
        self.machine, self.unproved, self.codes = machine, unproved, codes

    def plan(self, measure, arguments, variant):
        return Probe(measure.name, f"variant {variant}", self.codes[variant])

    def variants(self, measure):
        return 3

    def prove(self, trials):
        return [self._code(trial.experiment) for trial in trials]

    def _code(self, probe):
        verdict = Verdict.fail("it is flawed") if probe.code in self.unproved else Verdict.ok("synthetic")
        return Code(verdict, f"{probe.name}.txt", probe.source, "", {})

    def judge(self, trial, code, samples):
        stages = dict.fromkeys(STAGES, Verdict.skip("synthetic")) | {"code": code}
        if samples.text.startswith("~"):
            stages["stability"] = Verdict.fail("it is unsteady", trial.again)
        value = float(samples.text.lstrip("~"))
        return Attempt(
            trial.experiment.variant, stages, observed=value, interval=(value, value)
        ), Conditions()

    def stands(self, conditions):
        return True

    def provenance(self, ran):
        return {}


class SyntheticSystem:
    """Each probe reads its entry of `values`, unless there is a `crash`."""

    def __init__(self, machine, values, crash=""):
        self.suite, self.identity = SyntheticSuite(machine), (sorted(values.items()), crash)
        self.values, self.crash = values, crash

    def key(self, probe):
        return probe.name

    def jobs(self, probe, done):
        return {probe.name} - done.keys()

    def seconds(self, probe):
        return 0

    def simulate(self, names):
        return [self.values.get(name, 1) for name in names]

    def samples(self, probe, done):
        return Samples(str(done[probe.name]), Verdict.fail(self.crash) if self.crash else None)
