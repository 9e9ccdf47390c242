"""Answers trials from a packed run, whichever calib packed it.

Each task is planned as a live build on the recorded machine would plan it, and is answered only by a run of
that benchmark with those arguments. So a mistake in packing can cost a value, but cannot bend one.
"""

from collections.abc import Collection, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Generic

from calib.core.checked_spec import Measure
from calib.core.method import Inconclusive, Unsupported
from calib.core.protocols.packing import Contents, RecordedRun, Recording
from calib.core.protocols.place import Plan
from calib.core.trial import Arguments, NotRun, Samples, Trial
from calib.core.version import VERSION
from calib.places.recorded.checksum import text_cksum
from calib.places.recorded.contents import lacking


class RecordedPlace(Generic[Plan]):
    """`checksums` are those of every file that was packed. `again` is how a user repeats the run."""

    identity = "recorded"

    def __init__(
        self, recording: Recording[Plan], contents: Contents, checksums: Collection[str], again: str
    ) -> None:
        self.suite, self._recording, self._contents = recording.suite, recording, contents
        self._checksums, self._again = frozenset(checksums), again
        self._used: dict[str, set[Hashable]] = {}

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def has_run(self, measure: Measure, arguments: Arguments) -> bool:
        """What the machine does not support needs no run."""
        try:
            run = self._find(self.suite.plan(measure, arguments, 0))
        except (Unsupported, Inconclusive):
            return True
        return run is not None and (run.counted or not measure.counters)

    def admit(self, trial: Trial[Plan]) -> Trial[Plan]:
        contents, run = self._contents, self._find(trial.experiment)
        if run is None and self._was_packed(trial.experiment) and contents.calib_version == VERSION:
            raise NotRun("the pack has no run that fits this machine", "use `calib build` on that machine")
        if run is None:
            raise lacking(contents, "no run of the benchmark that this calib asks for")
        if run.no_memory:
            raise NotRun(run.no_memory, f"free some memory, and {self._again}")
        used = self._used.get(trial.measure.name, set()) if trial.earlier else set()
        self._used[trial.measure.name] = used | {run.key}
        is_ours = run.source == trial.experiment.source and self._recording.own_harness == contents.harness
        origin = f"as calib {contents.calib_version} packed it, with other source than this calib's"
        return replace(trial, how=run.how, origin="" if is_ours else origin, again=self._again)

    def seconds_for(self, trials: Sequence[Trial[Plan]]) -> float:
        return 0

    def run(self, trials: Sequence[Trial[Plan]]) -> Sequence[Samples]:
        return [self._recording.samples(trial.experiment, trial.measure) for trial in trials]

    def bar_to_retry(self, trial: Trial[Plan], following: Plan) -> str:
        """A variant that only asks for more visits has had them all."""
        run = self._find(following)
        is_new = run and run.is_whole and run.key not in self._used[trial.measure.name]
        return "" if is_new else "the packed run has no other try"

    def _find(self, experiment: Plan) -> RecordedRun | None:
        """Other source will do only if another calib wrote it. If this one was packed too, it did not run."""
        run = self._recording.find(experiment)
        return None if run and run.source != experiment.source and self._was_packed(experiment) else run

    def _was_packed(self, experiment: Plan) -> bool:
        return text_cksum(experiment.source) in self._checksums
