"""Runs remote targets side by side, within a limit, and asks before any of them costs money."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from multiprocessing.pool import ThreadPool
from pathlib import Path
from threading import Event

from calib.core.checked_spec import Spec
from calib.core.errors import CalibError
from calib.core.progress import Progress
from calib.core.protocols.remote import Quote, opener_of
from calib.pipeline.evaluate import Scope
from calib.pipeline.remote.budget import Reach, approve
from calib.pipeline.remote.job import RemoteTarget
from calib.pipeline.remote.packing import JobPacker
from calib.report.terminal import visible

REDRAW_S = 0.2


class Scheduler:
    def __init__(self, spec: Spec, scopes: Sequence[Scope], out: Path, progress: Progress) -> None:
        self._packer, self._progress, self._stop = JobPacker(spec), progress, Event()
        self._ready: deque[RemoteTarget] = deque()
        openers = cache(opener_of)
        self.targets = [RemoteTarget(each.target, each.selected, out, openers, self._stop) for each in scopes]

    def gather(self, force: bool, reach: Reach) -> Iterator[RemoteTarget]:
        """Afterwards each target has its results or its failure. Some that have results are given early."""
        quotes: dict[RemoteTarget, Quote] = {}

        def price(remote: RemoteTarget) -> None:
            remote.prepare(self._packer, force)
            if remote.will_submit and (quote := remote.place.quote()):
                quotes[remote] = quote

        def run(remote: RemoteTarget) -> None:
            remote.prepare(self._packer, force)
            remote.run()
            self._ready.append(remote)

        yield from self._each(price, [each for each in self.targets if each.place.is_rented], reach.jobs)
        if quotes:
            approve(
                [(each.row, quotes[each]) for each in self.targets if each in quotes], reach, self._progress
            )
        # A job that is out already takes its place within the limit first.
        waiting = sorted(
            (each for each in self.targets if not each.failure), key=lambda each: not each.is_out
        )
        yield from self._each(run, waiting, reach.jobs)

    def _each(
        self, step: Callable[[RemoteTarget], None], remotes: Sequence[RemoteTarget], limit: int
    ) -> Iterator[RemoteTarget]:
        def attempt(remote: RemoteTarget) -> None:
            try:
                step(remote)
            except CalibError as error:
                remote.fail(error)

        # This pool's threads are daemons, so Ctrl-C waits for no link.
        with ThreadPool(min(limit, len(remotes)) or 1) as pool:
            try:
                attempts = pool.map_async(attempt, remotes, chunksize=1)
                while not attempts.ready():
                    if self._ready and not self._may_be_measuring_here():
                        yield self._ready.popleft()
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
            each.row.state in ("submitted", "running") and not each.place.is_rented for each in self.targets
        )

    def _tell(self) -> None:
        for remote in self.targets:
            while remote.notices:
                self._progress.announce(f"warning: {visible(remote.notices.pop(0))}")
        self._progress.show([each.row for each in self.targets])
