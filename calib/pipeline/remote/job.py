"""One remote target, from its pack to its raw results. Every step can be taken up by a later build."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

from calib.core.checked_spec import Target
from calib.core.errors import BadInput, CalibError, MissingTool
from calib.core.files import write_atomically
from calib.core.keeping import set_aside
from calib.core.privacy import public_place
from calib.core.progress import Progress, Row
from calib.pipeline.evaluate import Scope
from calib.pipeline.pack.recording import Recording
from calib.pipeline.remote import archive
from calib.pipeline.remote.job_record import FOR_FOLLOWING, Desk, Ticket
from calib.pipeline.remote.request import Order, Orders
from calib.places.remote.place import Job, JobFailed, Place, Settings, State, Unreachable

PAUSES_S = (1, 2, 4, 8, 15, 30, 60)  # between tries, once a link that worked has dropped
LONGEST_WAIT_S = 30
TIMED_OUT = (124, 137)
STILL_OUT = "the job is still out, and the next build picks it up"
Answer = TypeVar("Answer")
OpenPlace = Callable[[str, Settings, str], Place]


class Interrupted(Exception):
    """The build is ending, and the job is left to run."""


class Errand:
    def __init__(
        self, target: Target, selected: frozenset[str], out: Path, open_place: OpenPlace, stop: Event
    ) -> None:
        assert target.place
        self.target, self.place = target, open_place(target.place.name, target.place.options, target.kind)
        self.row = Row(target.name, self.place.label, "waiting")
        self.failure: CalibError | None = None
        self.warnings: list[str] = []
        self.notices: list[str] = []  # to be said at once
        self._stated = target.place.options
        self._place_name, self._selected, self._desk = target.place.name, selected, Desk(out / target.name)
        self._open_place, self._stop, self._answered = open_place, stop, False
        self._order: Order | None = None
        self._out: Ticket | None = None
        self._back: Ticket | None = None
        self.is_out = False

    @property
    def will_submit(self) -> bool:
        """Once it is prepared."""
        return not (self.failure or self._back or self.is_out)

    def prepare(self, orders: Orders, force: bool) -> None:
        """Finds what earlier builds left of it. This starts nothing, and costs nothing."""
        if self._order:
            return
        self._show("packing")
        out, back = self._desk.read("out"), self._desk.read("back")
        if out and back and out.job.id == back.job.id:  # it came back, and was not cleared
            self._close(out)
            out = None
        stands = back and not (force and back.concluded) and self._desk.raw(back).is_dir()
        if out and (order := self._repeat(out, orders)):
            self._order, there = order, self._place_of(out)
            self._out = out  # a failure to ask must say that it is still out
            self.is_out = self._patiently(there.state, out.job).phase != "absent"
            self.place = there if self.is_out else self.place
        elif back and stands and (order := self._repeat(back, orders)):
            self._back, self._order = back, order
        else:
            arch = str(self.target.options.get("arch") or self._patiently(self.place.architecture))
            self._order = orders.make(self.target, arch, self._selected, self.place)
        self.warnings += self._order.warnings
        self._show("waiting")

    def run(self) -> None:
        if (stale := self._desk.read("out")) and not self._out:
            self._show("stopping", "a job for an earlier spec")
            self._salvage(stale)
            self._close(stale, must=stale.place == "aws")
        if self._back:
            self._show("done", "from an earlier build")
            return
        if not self.is_out:
            self._submit()
        assert self._out
        try:
            self._receive(self._out, self._follow(self._out.job))
        except JobFailed:
            self._close(self._out)
            raise
        with suppress(CalibError):  # the next build tries again
            self._close(self._out, must=True)
        self._out = None
        self._show("done")

    def mark_concluded(self) -> None:
        assert self._back
        self._desk.write("back", replace(self._back, concluded=True))

    def fail(self, error: CalibError) -> None:
        if self._out:
            error.remedy = "; ".join(filter(None, (error.remedy, STILL_OUT)))
        self.failure = error
        self._show("timed out" if self.row.state == "timed out" else "failed", error.cause)

    def scope(self, scratch: Path, progress: Progress) -> Scope:
        """Results that cannot be read are dropped, so that the next build runs them again."""
        assert self._order and self._back
        try:
            recording = Recording(self._order.spec, self._desk.raw(self._back), scratch)
            scope = recording.scope(self._order.target, self._order.selected, progress)
        except BadInput as error:
            self._desk.drop("back")
            raise CalibError(error.cause, "build again to repeat the run") from error
        assert scope.recorded
        cited = {**scope.recorded.provenance, "place": self._cited(self._back)}
        return replace(scope, recorded=replace(scope.recorded, provenance=cited))

    def _repeat(self, ticket: Ticket, orders: Orders) -> Order | None:
        """The order of that job, if it still answers all that is asked."""
        selected = frozenset(ticket.selected).intersection(self.target.definitions)
        if ticket.place != self._place_name or self.target.options.get("arch", ticket.arch) != ticket.arch:
            return None
        order = orders.make(self.target, ticket.arch, selected | self._selected, self.place)
        return order if order.key == ticket.key else None

    def _submit(self) -> None:
        assert self._order
        order, job = self._order, self._out.job if self._out else Job(secrets.token_hex(12), self.target.name)
        arch, selected = str(order.target.options["arch"]), tuple(sorted(order.selected))
        settings = {key: held for key, held in self.place.settings.items() if key in FOR_FOLLOWING}
        ticket = Ticket(job, order.key, self._place_name, settings, arch, selected)
        self._show("submitting")
        self._out = self._desk.write("out", ticket)
        try:
            handle = self._patiently(self.place.submit, job, order.archive)
        except Unreachable:
            raise
        except CalibError:
            self._close(ticket)
            raise
        job = replace(job, handle=handle, since=time.time())
        self._out = self._desk.write("out", replace(ticket, job=job))
        self._out = self._desk.write("out", replace(self._out, cited=self.place.cited(job)))
        self._order, self.is_out = replace(order, archive=b""), True

    def _follow(self, job: Job) -> State:
        wait_s = 1.0
        self._show("submitted")
        while (state := self._patiently(self.place.state, job, wait_s)).is_active:
            self._show(state.phase, state.detail)
            wait_s = min(LONGEST_WAIT_S, 1.5 * wait_s)
        return state

    def _receive(self, ticket: Ticket, state: State) -> None:
        """Raises JobFailed only where the place holds nothing more that is worth keeping."""
        if state.phase in ("failed", "absent"):
            raise JobFailed(state.detail or "the job's folder has gone", "build again to repeat the run")
        if state.phase == "timed out":
            self._show("timed out")
            raise JobFailed("it timed out", "raise its `time_limit`")
        self._show("fetching")
        returned = archive.opened(self._patiently(self.place.fetch, ticket.job), self.target.name)
        write_atomically(self._desk.log, returned.log)
        if returned.status in TIMED_OUT:
            self._show("timed out")
            raise JobFailed(f"it timed out after {self.place.time_limit_s} s", "raise its `time_limit`")
        if returned.status:
            failure = JobFailed(f"the run failed: {returned.complaint}", f"its output is in {self._desk.log}")
            failure.exit_status = MissingTool.exit_status if returned.status == MissingTool.exit_status else 1
            raise failure
        archive.store(returned.raw, self._desk.raw(ticket))
        cited = ticket.cited or self.place.cited(ticket.job)
        self._back = self._desk.write("back", replace(ticket, settings={}, cited=cited))

    def _salvage(self, stale: Ticket) -> None:
        """Its results answer another spec, but they have been waited or paid for."""
        place = self._place_of(stale)
        try:
            if self._patiently(place.state, stale.job).phase != "ended":
                return
            returned = archive.opened(self._patiently(place.fetch, stale.job), self.target.name)
        except CalibError as error:
            if stale.place == "aws" and not isinstance(error, JobFailed):
                raise
            return
        if not returned.status:
            archive.store(returned.raw, raw := self._desk.raw(stale))
            set_aside(raw, self._desk.folder.parent, "holds a run for an earlier spec")

    def _place_of(self, ticket: Ticket) -> Place:
        """Where the job went, reached by today's configuration if that is of the same host."""
        today = self.place.settings
        same = ticket.settings.get("host") == today.get("host") and "config" in today
        settings = {**ticket.settings, **({"config": today["config"]} if same else {})}
        return self._open_place(ticket.place, settings, self.target.kind)

    def _close(self, ticket: Ticket, must: bool = False) -> None:
        """Unless it `must` be cleared, the ticket goes either way: a host may be gone for good."""
        place = self.place if self._out else self._place_of(ticket)
        try:
            self._patiently(place.clear, ticket.job)
        except CalibError as error:
            left = f"the job {ticket.job.id} may be left on {place.label}: {error.cause}"
            self.notices.append(left)
            if must:
                raise MissingTool(
                    left, f"build again, or end it by hand and delete {self._desk.folder}"
                ) from error
        self._desk.drop("out")
        self._out, self.is_out = None, False

    def _cited(self, ticket: Ticket) -> dict[str, Any]:
        """What decides a run is as today's spec has it, or the ticket would not stand."""
        stated = {key: self._stated[key] for key in ("price", "watts") if key in self._stated}
        source = {"price_source": "the spec"} if "price" in stated else {}
        return public_place({"name": ticket.place, **self._stated, **ticket.cited, **stated, **source})

    def _patiently(self, step: Callable[..., Answer], *arguments: object) -> Answer:
        """A place that has never answered is tried only twice."""
        for pause_s in (*(PAUSES_S if self._answered else PAUSES_S[:1]), None):
            if self._stop.is_set():
                raise Interrupted
            try:
                answer = step(*arguments)
            except Unreachable as error:
                if pause_s is None:
                    raise
                self._show("reconnecting", error.cause)
                self._stop.wait(pause_s)
            else:
                break
        self._answered = True
        return answer

    def _show(self, state: str, detail: str = "") -> None:
        self.row = replace(self.row, state=state, detail=detail)
