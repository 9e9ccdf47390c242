"""Runs remote targets side by side, within a limit, and asks before any of them costs money."""

from collections.abc import Callable, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread

from calib.build.progress import Progress
from calib.build.remote.budget import Reach, approve
from calib.build.remote.errand import Errand, Interrupted
from calib.build.remote.order import Orders
from calib.core.errors import CalibError
from calib.runners.remote.aws.ec2 import Ec2Place
from calib.runners.remote.aws.region import Regions
from calib.runners.remote.place import Place, Settings
from calib.runners.remote.slurm import SlurmPlace
from calib.runners.remote.ssh import SshPlace
from calib.spec import Spec, Target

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

    def gather(self, force: bool, reach: Reach) -> None:
        """Afterwards each errand has its results or its failure."""

        def prepare(errand: Errand) -> None:
            errand.prepare(self._orders, force)
            if isinstance(errand.place, Ec2Place) and errand.will_submit:
                errand.place.quote()

        def run(errand: Errand) -> None:
            errand.prepare(self._orders, force)
            errand.run()

        paid = [each for each in self.errands.values() if isinstance(each.place, Ec2Place)]
        self._each(prepare, paid, reach.jobs)
        planned = {
            each.target.name: each.place
            for each in paid
            if each.will_submit and isinstance(each.place, Ec2Place)
        }
        if planned:
            approve(
                {name: (place.label, place.quote()) for name, place in planned.items()}, reach, self._progress
            )
        # A job that is out already takes its place within the limit first.
        self._each(run, sorted(self.errands.values(), key=lambda each: not each.is_out), reach.jobs)

    def _open_place(self, name: str, settings: Settings, kind: str) -> Place:
        if name == "aws":
            return Ec2Place(settings, kind, self._regions)
        return SlurmPlace(settings, kind) if name == "slurm" else SshPlace(settings, kind)

    def _each(self, step: Callable[[Errand], None], errands: Sequence[Errand], limit: int) -> None:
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
                    thread.join(REDRAW_S)
                    self._progress.show([each.row for each in self.errands.values()])
        except BaseException:
            self._stop.set()
            raise
        if faults:
            raise faults[0]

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
