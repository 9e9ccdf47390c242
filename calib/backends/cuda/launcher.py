"""Builds the launcher, and runs it on a card in this machine."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from calib.backends.cuda.language import FACTS
from calib.backends.cuda.methods.render import LAUNCHER_FLAGS, harness_files
from calib.backends.cuda.toolchain.toolkit import INSTALL, Toolkit, find_toolkit
from calib.backends.gpu.launch import FORMAT
from calib.core.environment import without_keys
from calib.core.errors import MissingTool
from calib.core.files import write_together
from calib.core.machine import Machine
from calib.core.records import Malformed, Number, parse_raw
from calib.places.local.confinement import limited, sandbox
from calib.places.local.process import RunFailed
from calib.toolchain.compiler import CompileFailed

LAUNCHER = "launch"
# The driver and the profiler find their libraries and the card through these.
FOR_A_CARD = ("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
TIME_LIMIT_S = 900


@dataclass(frozen=True)
class Card:
    """What `launch describe` prints."""

    format: int
    name: str
    identity: int
    major: int
    minor: int
    driver: int
    facts: Mapping[str, Number]

    @property
    def arch(self) -> str:
        """From sm_90 on, the suffix `a` unlocks the instructions of that very chip."""
        return f"sm_{self.major}{self.minor}" + "a" * (self.major >= 9)

    @property
    def driver_version(self) -> str:
        return f"for CUDA {self.driver // 1000}.{self.driver % 1000 // 10}"

    def machine(self, arch: str, index: int) -> Machine:
        facts = {name: value for name, value in self.facts.items() if name in FACTS and value > 0}
        return Machine(arch, self.name, frozenset(), self.arch, core=index, facts=facts)


def parse_card(text: str) -> Card:
    return parse_raw(text, Card, FORMAT, "a card's description")


def build_launcher(toolkit: Toolkit, folder: Path) -> None:
    write_together({folder / name: text for name, text in harness_files().items()})
    try:
        toolkit.nvcc.run([*LAUNCHER_FLAGS, "-o", LAUNCHER], folder)
    except CompileFailed as error:
        raise MissingTool(
            f"nvcc cannot compile the launcher: {error}", f"nvcc needs gcc; or {INSTALL}"
        ) from error


def card_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in FOR_A_CARD if name in os.environ}


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def _sandbox_with_card(folder: Path, index: int) -> list[str]:
    """Empty if the card cannot be reached from inside it."""
    walls = sandbox(folder, with_devices=True)
    command = [*walls, f"./{LAUNCHER}", str(index), "describe"]
    try:
        subprocess.run(
            command, cwd=folder, env=card_environment(), capture_output=True, timeout=60, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return walls


def run_launcher(
    folder: Path, index: int, *words: str, under: Sequence[str] = (), confined: bool = False
) -> str:
    """What it printed. `under` is a profiler's command, whose complaints are part of that.

    The driver reserves terabytes of addresses, so a `confined` launch has no limit on memory but its plan's.
    """
    walls = (
        [*(() if under else _sandbox_with_card(folder, index)), *limited(TIME_LIMIT_S)] if confined else []
    )
    try:
        done = subprocess.run(
            [*walls, *under, f"./{LAUNCHER}", str(index), *words],
            env=card_environment() if confined else without_keys(),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIME_LIMIT_S,
        )
    except subprocess.TimeoutExpired as error:
        raise RunFailed(f"it hung, and was stopped after {TIME_LIMIT_S} s") from error
    except OSError as error:
        raise RunFailed(f"it cannot be started: {error.strerror}") from error
    if under:
        return f"{done.stdout}\n{done.stderr}"
    if done.returncode:
        raise RunFailed(done.stderr.strip()[-400:] or f"the launcher stopped with status {done.returncode}")
    return done.stdout


def find_card(index: int) -> Card:
    """Raises MissingTool, whose cause is the driver's own."""
    if not has_driver():
        raise MissingTool("there is no NVIDIA driver")
    with tempfile.TemporaryDirectory(prefix="calib-") as scratch:
        build_launcher(find_toolkit(), Path(scratch))
        try:
            return parse_card(run_launcher(Path(scratch), index, "describe"))
        except (RunFailed, Malformed) as error:
            raise MissingTool(str(error)) from error
