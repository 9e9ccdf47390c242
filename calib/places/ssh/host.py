"""Runs a job on a host, detached from the link, so that it outlives that and us."""

from calib.places.remote.place import Job, State
from calib.places.remote.scripts import Shell
from calib.places.remote.shell import ShellPlace, encoded

CAPABILITIES = Shell("nvidia-smi --query-gpu=compute_cap --format=csv,noheader")


class SshPlace(ShellPlace):
    @property
    def label(self) -> str:
        return str(self.settings["host"])

    def architecture(self) -> str:
        if self.kind == "cpu":
            return super().architecture()
        # Its numbering of the cards is not CUDA's, so they must all be alike.
        kinds = set(self._run(CAPABILITIES).split())
        return f"sm_{kinds.pop().replace('.', '')}" if len(kinds) == 1 else ""

    def submit(self, job: Job, archive: bytes) -> str:
        return self._script("ssh_submit", job, archive=encoded(archive)).strip()

    def state(self, job: Job, wait_s: float = 0) -> State:
        said = "; ".join(self._script("ssh_state", job, seconds=self._seconds(wait_s)).strip().splitlines())
        phase, _, detail = said.partition(" ")
        for known in (State("absent"), State("running"), State("ended"), State("pending", detail)):
            if phase == known.phase:
                return known
        return State("failed", detail)

    def clear(self, job: Job) -> None:
        self._script("ssh_clear", job)
