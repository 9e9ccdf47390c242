"""Runs a build's remote targets side by side, within a limit, and asks before any of them costs money."""

import shlex
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING

from calib.core.checked_spec import Spec, Target
from calib.core.errors import CalibError
from calib.core.progress import Progress
from calib.core.protocols.remote import Quote, opener_of
from calib.pipeline.evaluate import Scope
from calib.pipeline.outcome import Outcome
from calib.pipeline.remote.budget import RemoteLimits, approve
from calib.pipeline.remote.job_record import names_out
from calib.pipeline.selection import targets_read
from calib.report.terminal import visible

if TYPE_CHECKING:
    from calib.pipeline.remote.job import RemoteTarget

REDRAW_S = 0.2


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
        self._progress, self._finish, self._stop = progress, finish, Event()
        self._remotes: dict[str, RemoteTarget] = {}
        self._ready: deque[Target] = deque()
        self._lost: list[tuple[Target, CalibError]] = []
        self._concluded: set[str] = set()
        for name in set(names_out(out)) - {target.name for target in spec.targets if target.is_remote}:
            remedy = f"`calib cancel --out {shlex.quote(str(out))} {shlex.quote(name)}` stops it"
            progress.announce(
                visible(f"warning: '{name}' has a job out, and is no remote target here; {remedy}")
            )
        if scopes:  # a build that has none imports nothing more
            from calib.pipeline.remote import job, packing

            shared = (out, packing.JobPacker(spec), cache(opener_of), self._stop)
            self._remotes = {each.target.name: job.RemoteTarget(each, *shared) for each in scopes}

    def gather(self, force: bool, limits: RemoteLimits) -> Iterator[Outcome]:
        """Afterwards each target has its results or its failure. Some are concluded, and given, early."""
        quotes: dict[RemoteTarget, Quote] = {}

        def price(remote: "RemoteTarget") -> None:
            remote.prepare(force)
            if remote.will_submit and (quote := remote.place.quote()):
                quotes[remote] = quote

        def run(remote: "RemoteTarget") -> None:
            remote.prepare(force)
            remote.run()
            # A target that reads no other need not wait for a job that is long in a queue.
            if targets_read([remote.target]) <= {remote.target.name}:
                self._ready.append(remote.target)

        remotes = self._remotes.values()
        yield from self._each(price, [each for each in remotes if each.place.is_rented], limits.jobs)
        if quotes:
            approve([(each.row, quotes[each]) for each in remotes if each in quotes], limits, self._progress)
        # A job that is out already takes its place within the limit first.
        waiting = sorted((each for each in remotes if not each.failure), key=lambda each: not each.is_out)
        yield from self._each(run, waiting, limits.jobs)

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

    def _each(
        self, step: Callable[["RemoteTarget"], None], remotes: Sequence["RemoteTarget"], limit: int
    ) -> Iterator[Outcome]:
        if not remotes:
            return
        from multiprocessing.pool import ThreadPool

        def attempt(remote: "RemoteTarget") -> None:
            try:
                step(remote)
            except CalibError as error:
                remote.fail(error)

        # This pool's threads are daemons, so Ctrl-C waits for no link.
        with ThreadPool(min(limit, len(remotes))) as pool:
            try:
                attempts = pool.map_async(attempt, remotes, chunksize=1)
                while not attempts.ready():
                    if self._ready and not self._may_be_measuring_here():
                        yield from self.conclude(self._ready.popleft())
                    else:
                        attempts.wait(REDRAW_S)
                    self._tell()
                    if any(each.is_out for each in remotes):
                        import_module("calib.report.page")  # a second that is better spent while waiting
            except BaseException:
                self._stop.set()
                raise
        self._tell()
        attempts.get()  # a full disk, or a fault of calib's, is raised once the other targets are safe

    def _may_be_measuring_here(self) -> bool:
        """A host or a node may be this very machine, and concluding would disturb it."""
        return any(
            each.row.state in ("submitted", "running") and not each.place.is_rented
            for each in self._remotes.values()
        )

    def _tell(self) -> None:
        for remote in self._remotes.values():
            while remote.notices:
                self._progress.announce(f"warning: {visible(remote.notices.pop(0))}")
        self._progress.show([each.row for each in self._remotes.values()])
