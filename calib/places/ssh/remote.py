"""Runs a job on a host, detached from the link, so that it outlives that and us."""

from calib.core.protocols.remote import Job, Opener, State
from calib.places.remote.shell import ShellPlace


class SshPlace(ShellPlace):
    name, takes_turns = "ssh", True

    @property
    def label(self) -> str:
        return self._host

    def submit(self, job: Job, archive: bytes) -> str:
        return self._step("submit", job, archive)

    def state(self, job: Job, wait_s: float = 0) -> State:
        phase, _, detail = "; ".join(self._step("state", job, wait_s=wait_s).splitlines()).partition(" ")
        known = (State("absent"), State("running"), State("ended"), State("pending", detail))
        return next((each for each in known if each.phase == phase), State("failed", detail))


def opener() -> Opener:
    return SshPlace
