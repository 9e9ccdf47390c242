"""Runs a job through sbatch, here or on a login host."""

import math
import time
from contextlib import suppress
from typing import Any

from calib.core.errors import CalibError
from calib.core.protocols.remote import Job, Opener, State
from calib.places.remote.shell import ShellPlace

FILE_LAG_S = 90  # a network file system may show a node's file a minute late
STOPPED = "the job was told to stop"  # the last line of its log, from job.sh
RUNNING = ("RUNNING", "COMPLETING", "STAGE_OUT", "SIGNALING", "RESIZING")
PUT_ASIDE = ("SUSPENDED", "STOPPED", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED")
# After these the job's own archive says what happened, if it left one.
OWN_ENDS = ("COMPLETED", "FAILED", "")
ENDINGS = {
    "PREEMPTED": "it was pre-empted, and the partition does not requeue",
    "NODE_FAIL": "its node was lost",
    "BOOT_FAIL": "its node did not start",
    "CANCELLED": "it was cancelled",
    "OUT_OF_MEMORY": "it ran out of memory",
    "DEADLINE": "its deadline passed",
    "REVOKED": "another cluster took it",
    "SPECIAL_EXIT": "it is held after a failure",
}


class SlurmPlace(ShellPlace):
    name = "slurm"
    stored_settings = (*ShellPlace.stored_settings, "partition", "exclusive")
    incidental_settings = (*ShellPlace.incidental_settings, "account", "qos")
    _over_since = 0.0

    @property
    def label(self) -> str:
        return " ".join(filter(None, ("slurm", self._host, self.settings.get("partition"))))

    def architecture(self) -> str:
        return "" if self.device.IS_CARD else super().architecture()

    def submit(self, job: Job, archive: bytes) -> str:
        return self._step("submit", job, archive, options=self._options(job)).partition(";")[0]

    def state(self, job: Job, wait_s: float = 0) -> State:
        first, *log = self._step("state", job, wait_s=wait_s).splitlines() or [""]
        if first == "absent":
            return State("absent")
        status, word, restarts, reason, *_ = [each.strip() for each in first.split("|")] + [""] * 3
        word = word.partition(" ")[0]  # sacct says who cancelled it
        if status == "0" or (status and word in OWN_ENDS):
            return State("ended")
        if word == "TIMEOUT":
            return State("timed out")
        if word in ENDINGS:
            return State("failed", ENDINGS[word])
        if word in OWN_ENDS:
            self._over_since = self._over_since or time.monotonic()
            may_follow = word != "FAILED" and not "".join(log[-1:]).endswith(STOPPED)
            if may_follow and time.monotonic() - self._over_since < FILE_LAG_S:
                return State("running", "waiting for its files")
            unseen = "its node cannot see its folder, or Slurm has forgotten it"
            return State("failed", f"it left no results: {'; '.join(log) or unseen}")
        if word in RUNNING:
            return State("running")
        again = word in PUT_ASIDE or restarts not in ("", "0")
        return State("pre-empted" if again else "pending", reason * (reason != "None"))

    def cited(self, job: Job) -> dict[str, Any]:
        number = job.handle
        with suppress(CalibError):  # a build may have ended before sbatch answered it
            number = number or self._run('cat "$job/id"', job.id).strip().partition(";")[0]
        return {"job": number, "exclusive": self.settings.get("exclusive", True)}

    def _options(self, job: Job) -> list[str]:
        settings = self.settings
        gpus = settings.get("gpus", "1" if self.device.IS_CARD else "")
        return [
            *("--nodes=1", "--ntasks=1", "--requeue", f"--time={math.ceil(self.time_limit_s / 60)}"),
            *["--exclusive"] * settings.get("exclusive", True),
            *(f"--{key}={settings[key]}" for key in ("partition", "account", "qos") if key in settings),
            *([f"--constraint={'&'.join(settings['constraint'])}"] if settings.get("constraint") else []),
            *([f"--gres=gpu:{gpus}"] if gpus not in ("", "0") else []),
            *([f"--mem={settings['memory']}M"] if "memory" in settings else []),
            *settings.get("options", ()),
            # These come last, so that they hold. Slurm would expand a % in the folder of an output file.
            *(f"--job-name=calib-{job.id}", "--output=/dev/null", "--chdir=."),
        ]


def opener() -> Opener:
    return SlurmPlace
