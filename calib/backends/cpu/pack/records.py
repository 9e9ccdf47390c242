"""Reads what a pack's driver wrote on the far machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from calib.backends.cpu.host import identified
from calib.core.errors import BadInput
from calib.core.machine import Machine
from calib.core.samples import Visit, parse_visit
from calib.isas.tables import ARCHITECTURES

FORMAT = 1
OUTCOMES = ("ran", "failed", "uncompiled", "memory", "dear")


@dataclass(frozen=True)
class RecordedJob:
    """`stem` names the source and the binary. `detail` explains an `outcome` other than "ran"."""

    stem: str
    source: str
    arguments: str
    outcome: str
    detail: str
    lines: tuple[str, ...]
    visits: tuple[Visit, ...]


def read_machine(raw: Path) -> Machine:
    with _reading(raw / "machine.txt") as lines:
        said = dict(line.partition(" ")[::2] for line in lines)
        if said["arch"] not in ARCHITECTURES:
            raise ValueError(f"{said['arch']} is not an architecture")
        facts = {
            key.removeprefix("fact."): float(value) for key, value in said.items() if key.startswith("fact.")
        }
        return replace(
            identified(said["arch"], said["identity"], said["name"], said["features"]),
            scalable_vector_bytes=int(said["vector_bytes"]),
            core=int(said["core"]),
            peers=_numbers(said["peers"]),
            cores_withheld=int(said["cores_withheld"]),
            siblings=_numbers(said["siblings"]),
            node=int(said["node"]),
            other_nodes=_numbers(said["other_nodes"]),
            unusable_nodes=_numbers(said.get("unusable_nodes", "")),
            facts={name: value if value % 1 else int(value) for name, value in facts.items()},
        )


def read_compiler(raw: Path) -> str:
    with _reading(raw / "compiler.txt", numbered=False) as lines:
        return lines[0].strip()


def read_jobs(raw: Path) -> list[RecordedJob]:
    with _reading(raw / "runs.tsv") as rows:
        return [_job(raw, row) for row in rows]


def _job(raw: Path, row: str) -> RecordedJob:
    stem, arguments, samples, outcome, detail = row.split("\t")
    if outcome not in OUTCOMES or "/" in stem + samples:
        raise ValueError(f"the row of {stem} is not a job's")
    source = (raw / f"{stem}.c").read_text(encoding="utf-8")
    if outcome == "uncompiled":
        said = (raw / f"{stem}.log").read_text(encoding="utf-8", errors="replace").splitlines()
        detail = "; ".join(([line for line in said if "error" in line.lower()] or said)[:3])
    with _reading(raw / samples, numbered=False) as lines:
        visits = tuple(map(parse_visit, lines))
        if outcome == "ran" and not visits:
            raise ValueError("it has no samples")
        return RecordedJob(stem, source, arguments, outcome, detail, tuple(lines), visits)


@contextmanager
def _reading(path: Path, numbered: bool = True) -> Iterator[list[str]]:
    """The lines, less that of the format number. A failure to understand them is the user's bad input."""
    try:
        lines = [line for line in path.read_text(encoding="utf-8", errors="replace").split("\n") if line]
        if numbered and lines[0] != f"format {FORMAT}":
            raise ValueError(f"it is not of format {FORMAT}")
        yield lines[numbered:]
    except (OSError, ValueError, LookupError) as error:
        cause = f"{Path(error.filename).name}: {error.strerror}" if isinstance(error, OSError) else error
        raise BadInput(f"{path.name} in the raw results is damaged: {cause}", "repeat `make run`") from error


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in text.split(",") if number)
