"""Profiles a program and clones it, as a user does, and says what that took."""

import os
import shlex
import subprocess
from argparse import Namespace
from pathlib import Path

from benchmarks.clone_programs import ENVIRONMENT, Program
from benchmarks.clone_servers import AS_USER, prepared
from benchmarks.timed import Timed, timed_calib

# What calib itself needs, which the program then sees too.
PASSED_ON = ("HOME", "PYTHONPATH", "XDG_CACHE_HOME")


def clone_of(program: Program, arguments: Namespace, folder: Path) -> Program | None:
    """The one that the options name, or else a new one in `folder`."""
    if arguments.clone:
        return Program(f"{program.name}-clone", [str(arguments.clone.resolve())])
    if not arguments.again:
        _make(program, folder)
    if not (folder / "clone/clone").exists():
        print(f"{program.name}: there is no clone in {folder}", flush=True)
        return None
    return Program(f"{program.name}-clone", [str(folder / "clone/clone")])


def _make(program: Program, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "clone/clone").unlink(missing_ok=True)
    profile = folder / "profile.json"
    steps = {"profile": _profile(program, profile)}
    if not steps["profile"].status:
        steps["clone"] = _calib(folder, "clone", profile, "--out", folder / "clone")
        # A search that did not converge exits 1, and its clone is judged all the same. Bad input exits 2.
        if steps["clone"].status in (0, 1):
            subprocess.run(["make", "-C", folder / "clone"], check=False, capture_output=True)
    said = (
        f"{name} {took.seconds:.0f} s ({took.cpu_seconds:.0f} CPU), {took.megabytes:.0f} MB, "
        f"exit {took.status}"
        for name, took in steps.items()
    )
    print(f"{program.name}: {'; '.join(said)}", flush=True)


def _profile(program: Program, out: Path) -> Timed:
    if not program.server:
        return _calib(out.parent, "profile", "-o", out, "--", *program.command)
    with prepared(program.server) as (command, load, _, _):
        return _calib(out.parent, "profile", "-o", out, "--load", shlex.join(load), "--", *AS_USER, *command)


def _calib(folder: Path, *words: object) -> Timed:
    environment = ENVIRONMENT | {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    with (folder / f"{words[0]}.log").open("w") as log:
        print("calib", shlex.join(map(str, words)), file=log, flush=True)
        return timed_calib(*words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
