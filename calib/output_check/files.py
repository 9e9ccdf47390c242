"""Finds the outputs among some paths, and gives each to its check."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from calib import simulators
from calib.backends.gpu.launch import parse_launch
from calib.core.errors import BadInput
from calib.core.keeping import EARLIER
from calib.core.protocols.simulator import Checked
from calib.core.records import Malformed
from calib.core.samples import parse_visit
from calib.output_check.records import RECORDS, json_faults


def check_outputs(paths: Sequence[Path]) -> Iterator[Checked]:
    """A folder stands for the outputs inside it. One bad path does not stop the others."""
    of_simulators = ", ".join(checker.FILES for checker in simulators.checkers())
    kinds = f"a .json file of calib's, {of_simulators}, or raw samples in a .jsonl file"
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112 (Path.is_dir can raise)
    together = list(_check_simulator_files([path for path in paths if path not in folders], named=True))
    for path in paths:
        if path in folders:
            yield from list(_check_folder(path)) or [Checked(str(path), error=f"nothing in it is {kinds}")]
        elif str(path) not in (checked.path for checked in together):
            yield _check(path) or Checked(str(path), error=f"it is not {kinds}")
    yield from together


def _check_simulator_files(paths: Sequence[Path], named: bool) -> Iterator[Checked]:
    """A simulator may read several files as one, so its checker gets all of them at once."""
    for checker in simulators.checkers():
        yield from checker.check([path for path in paths if checker.claims(path, named)], named)


def _check_folder(folder: Path) -> Iterator[Checked]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not name.startswith((".", f"{EARLIER}-")))
        in_raw = Path(parent).resolve().name == "raw"
        paths = [Path(parent, name) for name in sorted(names)]
        outputs = (path for path in paths if path.name in RECORDS or (in_raw and path.suffix == ".jsonl"))
        yield from filter(None, map(_check, outputs))
        yield from _check_simulator_files(paths, named=False)
    yield from (Checked(error.filename, error=f"cannot read it: {error.strerror}") for error in unreadable)


def _check(path: Path) -> Checked | None:
    """None for a file of another kind."""
    faults_of = {".json": json_faults, ".jsonl": _raw_faults}.get(path.suffix.lower())
    try:
        path.stat()
        faults = faults_of(path) if faults_of else None
    except OSError as error:
        return Checked(str(path), error=f"cannot read it: {error.strerror}")
    except BadInput as error:
        return Checked(str(path), error=error.cause)
    return None if faults is None else Checked(str(path), tuple(faults))


def _raw_faults(path: Path) -> list[str] | None:
    lines, faults = path.read_bytes().splitlines(), []
    for number, line in enumerate(lines, 1):
        try:
            (parse_launch if b'"launch"' in lines[0] else parse_visit)(line.decode(errors="replace"))
        except (Malformed, RecursionError) as error:
            faults.append(f"line {number}: {error}")
    return faults if lines else ["it holds no visits"]
