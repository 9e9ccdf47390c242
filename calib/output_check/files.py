"""Finds the outputs among some paths, and gives each to its check."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from calib.backends.gpu.launch import parse_launch
from calib.core.errors import BadInput
from calib.core.keeping import EARLIER
from calib.core.records import Malformed
from calib.core.samples import parse_visit
from calib.output_check.records import RECORDS, json_faults
from calib.simulators import Checked, check_configs, check_file

KINDS = "a .json file of calib's, a system.py, an Accel-Sim .config file, or raw samples in a .jsonl file"


def check_outputs(paths: Sequence[Path]) -> Iterator[Checked]:
    """A folder stands for the outputs inside it. One bad path does not stop the others."""
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112 (Path.is_dir can raise)
    configs = [path for path in paths if path not in folders and _is_config(path.name)]
    for path in paths:
        if path in folders:
            inside = list(_check_folder(path))
            yield from inside or [Checked(str(path), error=f"nothing in it is {KINDS}")]
        elif path not in configs:
            yield _check(path) or Checked(str(path), error=f"it is not {KINDS}")
    if configs:
        yield from check_configs(configs, named=True)


def _is_config(name: str) -> bool:
    return name.lower().endswith(".config")


def _check_folder(folder: Path) -> Iterator[Checked]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not name.startswith((".", f"{EARLIER}-")))
        in_raw = Path(parent).resolve().name == "raw"
        for name in sorted(names):
            is_output = name in (*RECORDS, "system.py") or (in_raw and name.endswith(".jsonl"))
            if is_output and (checked := _check(Path(parent, name))):
                yield checked
        if configs := [Path(parent, name) for name in sorted(names) if _is_config(name)]:
            yield from check_configs(configs, named=False)
    yield from (Checked(error.filename, error=f"cannot read it: {error.strerror}") for error in unreadable)


def _check(path: Path) -> Checked | None:
    """None for a file of another kind."""
    try:
        path.stat()
        faults = {".json": json_faults, ".jsonl": _raw_faults}.get(path.suffix.lower(), check_file)(path)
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
