"""Runs remote targets side by side, within a limit, and asks before any of them costs money."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread

from calib.core.checked_spec import Spec, Target
from calib.core.errors import BadInput, CalibError
from calib.core.progress import Progress
from calib.pipeline.remote.budget import Reach, approve
from calib.pipeline.remote.job import Errand, Interrupted
from calib.pipeline.remote.job_record import Desk
from calib.pipeline.remote.request import Orders
from calib.places.aws.ec2 import Ec2Place, Quote
from calib.places.aws.region import Regions
from calib.places.remote.place import Place, Settings
from calib.places.slurm.cluster import SlurmPlace
from calib.places.ssh.host import SshPlace
from calib.report.terminal import visible

REDRAW_S = 0.2


class Fleet:
    def __init__(
        self, spec: Spec, chosen: Sequence[tuple[Target, frozenset[str]]], out: Path, progress: Progress
    ) -> None:
        self._orders, self._progress, self._stop, self._regions = Orders(spec), progress, Event(), Regions()
        self.errands = {
            target.name: Errand(target, selected, out, self._open_place, self._stop)
            for target, selected in chosen
        }

    def gather(self, force: bool, reach: Reach) -> Iterator[Errand]:
        """Afterwards each errand has its results or its failure. Some that have results are given early."""

        def prepare(errand: Errand) -> None:
            errand.prepare(self._orders, force)
            if isinstance(errand.place, Ec2Place) and errand.will_submit:
                errand.place.signer()  # before the user is asked to pay
                quotes[errand.target.name] = errand.place.label, errand.place.quote

        def run(errand: Errand) -> None:
            errand.prepare(self._orders, force)
            errand.run()
            ready.append(errand)

        quotes: dict[str, tuple[str, Quote]] = {}
        ready: deque[Errand] = deque()
        paid = [each for each in self.errands.values() if isinstance(each.place, Ec2Place)]
        yield from self._each(prepare, paid, reach.jobs, ready)
        if quotes:
            approve({name: quotes[name] for name in self.errands if name in quotes}, reach, self._progress)
        # A job that is out already takes its place within the limit first.
        yield from self._each(
            run, sorted(self.errands.values(), key=lambda each: not each.is_out), reach.jobs, ready
        )

    def _open_place(self, name: str, settings: Settings, kind: str) -> Place:
        return open_place(name, settings, kind, self._regions)

    def _each(
        self, step: Callable[[Errand], None], errands: Sequence[Errand], limit: int, ready: deque[Errand]
    ) -> Iterator[Errand]:
        """The threads are daemons, so that Ctrl-C waits for no link."""
        waiting: SimpleQueue[Errand] = SimpleQueue()
        faults: list[Exception] = []
        for errand in errands:
            if not errand.failure:
                waiting.put(errand)
        threads = [
            Thread(target=self._work, args=(step, waiting, faults), daemon=True)
            for _ in range(min(limit, waiting.qsize()))
        ]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                while thread.is_alive():
                    if ready and not self._may_be_measuring_here():
                        yield ready.popleft()
                    else:
                        thread.join(REDRAW_S)
                    self._tell()
                    if any(each.is_out for each in errands):
                        import_module("calib.report.page")  # a second that is better spent while waiting
        except BaseException:
            self._stop.set()
            raise
        self._tell()
        if faults:
            raise faults[0]

    def _may_be_measuring_here(self) -> bool:
        """A host or a node may be this very machine, and concluding would disturb it."""
        return any(
            each.row.state in ("submitted", "running") and not isinstance(each.place, Ec2Place)
            for each in self.errands.values()
        )

    def _tell(self) -> None:
        for errand in self.errands.values():
            while errand.notices:
                self._progress.announce(f"warning: {visible(errand.notices.pop(0))}")
        self._progress.show([each.row for each in self.errands.values()])

    def _work(
        self, step: Callable[[Errand], None], waiting: SimpleQueue[Errand], faults: list[Exception]
    ) -> None:
        while not self._stop.is_set():
            try:
                errand = waiting.get_nowait()
                step(errand)
            except (Empty, Interrupted):
                return
            except CalibError as error:
                errand.fail(error)
            except Exception as error:  # a full disk, or a fault of calib's: raised once the others are safe
                faults.append(error)


def open_place(name: str, settings: Settings, kind: str, regions: Regions) -> Place:
    if name == "aws":
        return Ec2Place(settings, kind, regions)
    return SlurmPlace(settings, kind) if name == "slurm" else SshPlace(settings, kind)


def cancel(out: Path, name: str) -> str:
    """Stops a target's job, with no need for its spec. Returns where it was."""
    desk = Desk(out / name)
    ticket = desk.read("out")
    if ticket is None:
        raise BadInput(f"'{name}' has no job out in {out}")
    place = open_place(ticket.place, ticket.settings, "cpu", Regions())
    place.clear(ticket.job)
    desk.drop("out")
    return place.label
