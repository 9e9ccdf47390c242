"""Runs the user's own commands: their tests on a patched copy, and their workload under a sampler."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from calib.core.environment import without_keys
from calib.offload.findings import TestRun
from calib.places.local.confinement import standing_in

LAST_BYTES = 4000


def run_in_copy(
    command: str,
    changed: Mapping[str, str],
    seconds: float,
    variables: Mapping[str, str] | None = None,
    kept: Path | None = None,
) -> tuple[str, str]:
    """How it failed, if it did, and the end of its output. The copy stays in `kept`, if that is given."""
    with TemporaryDirectory(prefix="calib-") as scratch:
        here = Path.cwd()
        copy = kept or Path(scratch, here.name or "root")
        _copy(here, copy)
        for name, text in changed.items():
            mode = (copy / name).stat().st_mode
            (copy / name).unlink()
            (copy / name).write_bytes(text.encode("latin-1"))
            (copy / name).chmod(mode)
        words = [*standing_in(copy, here), "env", *(f"{k}={v}" for k, v in (variables or {}).items())]
        return _run([*words, "/bin/sh", "-c", command], copy, seconds)


def run_tests(command: str, changed: Mapping[str, str], seconds: float) -> TestRun:
    failure, output = run_in_copy(command, changed, seconds)
    if not failure:
        return TestRun(command, "pass", "it passed on the patched copy")
    before = run_in_copy(command, {}, seconds)[0] or "passed"
    reason = f"it {failure} on the patched copy, and {before} without the patch"
    return TestRun(command, "fail", reason, output)


def _copy(folder: Path, copy: Path) -> None:
    def passed_over(parent: str, names: Sequence[str]) -> list[str]:
        paths = (Path(parent, name) for name in names)
        plain = {each.name for each in paths if each.is_symlink() or each.is_dir() or each.is_file()}
        return [name for name in names if name not in plain or Path(parent, name) == copy.parent]

    with suppress(shutil.Error):  # what cannot be read is missing from the copy, and the command may say so
        shutil.copytree(folder, copy, symlinks=True, ignore=passed_over)


def _run(words: Sequence[str], folder: Path, seconds: float) -> tuple[str, str]:
    with TemporaryFile() as output:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=without_keys(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        failure = f"ran past its limit of {seconds:g} s"
        try:
            for _ in range(max(1, round(4 * seconds))):
                with suppress(subprocess.TimeoutExpired):
                    failure = f"exited with status {status}" if (status := process.wait(0.25)) else ""
                    break
                # Sanitizers reserve terabytes, so the limit is on what is used, and is watched from here.
                if _resident_pages(process.pid) > os.sysconf("SC_PHYS_PAGES") // 2:
                    failure = "used over half of the machine's memory"
                    break
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - LAST_BYTES))
        return failure, output.read().decode(errors="replace")


def _resident_pages(session: int) -> int:
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_bytes().rpartition(b")")[2].split()
            pages += int(fields[21]) * (int(fields[3]) == session)
    return pages
