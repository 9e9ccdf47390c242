"""Runs a batch in a simulator. A simulator repeats itself, so each job is run once."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Generic

from calib.core.protocols.place import Plan, Workspace
from calib.core.protocols.simulation import Done, Job, System
from calib.core.trial import Samples, Trial


class SimulatedPlace(Generic[Plan, Job, Done]):
    def __init__(self, system: System[Plan, Job, Done], workspace: Workspace) -> None:
        self.suite, self._system, self._progress = system.suite, system, workspace.progress
        self.identity = workspace.identity(system.suite, system.identity)

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def admit(self, trial: Trial[Plan]) -> Trial[Plan]:
        return trial

    def seconds_for(self, trials: Sequence[Trial[Plan]]) -> float:
        return sum(self._system.seconds(trial.experiment) for trial in trials)

    def run(self, trials: Sequence[Trial[Plan]]) -> Sequence[Samples]:
        """In rounds, since a search's next points depend on its last."""
        system, done, left_s = self._system, dict[Job, Done](), self.seconds_for(trials)
        self._progress.say(f"simulating {len(trials)} benchmarks in {self.suite.machine.device}")
        # The slowest go first, so that no core is left with a long one at the end.
        experiments = sorted((trial.experiment for trial in trials), key=system.seconds, reverse=True)
        while jobs := list(dict.fromkeys(job for each in experiments for job in system.jobs(each, done))):
            for at, (job, result) in enumerate(zip(jobs, system.simulate(jobs), strict=True)):
                done[job], share_s = result, left_s / (len(jobs) - at)
                left_s -= share_s
                self._progress.advance(share_s)
        return [system.samples(trial.experiment, done) for trial in trials]

    def bar_to_retry(self, trial: Trial[Plan], following: Plan) -> str:
        is_same = self._system.key(following) == self._system.key(trial.experiment)
        return "another try would run the same" if is_same else ""
