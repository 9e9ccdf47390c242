"""The pipeline's side of remote targets. A build that has none imports nothing more."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.core.checked_spec import Spec, Target
from calib.core.errors import CalibError
from calib.core.progress import Progress
from calib.pipeline.evaluate import Scope
from calib.pipeline.outcome import Outcome
from calib.pipeline.remote.budget import Reach
from calib.pipeline.remote.job_record import names_out
from calib.pipeline.selection import targets_read
from calib.report.terminal import visible


class TargetsLost(CalibError):
    """Every other target has been built by now. The exit status is the highest of the causes'."""

    def __init__(self, lost: Sequence[tuple[Target, CalibError]]) -> None:
        self.names = [target.name for target, _ in lost]
        self.exit_status = max(error.exit_status for _, error in lost)
        self._each = [  # the far side may have written some of an error
            CalibError(
                f"{target.position}: '{target.name}' was not built: {visible(why.cause)}", visible(why.remedy)
            )
            for target, why in lost
        ]
        super().__init__("\n".join(each.cause for each in self._each))

    def render(self) -> str:
        return "\n".join(each.render() for each in self._each)


class RemoteStage:
    """`finish` concludes a scope, and publishes it."""

    def __init__(
        self,
        spec: Spec,
        scopes: Sequence[Scope],
        out: Path,
        progress: Progress,
        finish: Callable[[Scope], Outcome],
    ) -> None:
        self._progress, self._finish, self._scheduler = progress, finish, None
        self._lost: list[tuple[Target, CalibError]] = []
        self._concluded: set[str] = set()
        for name in set(names_out(out)) - {target.name for target in spec.targets if target.is_remote}:
            remedy = f"`calib cancel --out {shlex.quote(str(out))} {shlex.quote(name)}` stops it"
            progress.announce(
                visible(f"warning: '{name}' has a job out, and is no remote target here; {remedy}")
            )
        if scopes:
            from calib.pipeline.remote.scheduler import Scheduler

            self._scheduler = Scheduler(spec, scopes, out, progress)
        self._remotes = (
            {each.target.name: each for each in self._scheduler.targets} if self._scheduler else {}
        )

    def gather(self, force: bool, reach: Reach) -> Iterator[Outcome]:
        """A target that reads no other need not wait for a job that is long in a queue."""
        for remote in self._scheduler.gather(force, reach) if self._scheduler else ():
            if targets_read([remote.target]) <= {remote.target.name}:
                yield from self.conclude(remote.target)

    def conclude(self, target: Target) -> Iterator[Outcome]:
        """Nothing, if the target is lost or has been given."""
        remote = self._remotes[target.name]
        if remote.failure or target.name in self._concluded:
            return
        self._concluded.add(target.name)
        try:
            with TemporaryDirectory(prefix="calib-") as scratch:
                outcome = self._finish(remote.scope(Path(scratch), self._progress))
        except CalibError as error:
            remote.fail(error)
        else:
            remote.mark_concluded()
            yield replace(outcome, warnings=(*remote.packed.warnings, *outcome.warnings))

    def lose(self, target: Target, error: CalibError) -> None:
        """A local target's error ends a build at once, unless remote results wait behind it."""
        if not self._remotes:
            raise error
        self._lost.append((target, error))

    def require_all(self) -> None:
        if (
            lost := [(each.target, each.failure) for each in self._remotes.values() if each.failure]
            + self._lost
        ):
            raise TargetsLost(lost)
