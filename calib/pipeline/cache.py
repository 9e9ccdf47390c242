"""What earlier builds of a target finished, kept in its folder so that the next build goes on from there."""

import hashlib
import json
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from calib.core.calibration import Parameter
from calib.core.files import write_atomically
from calib.core.records import from_json, to_json
from calib.core.resources import PACKAGE, data_folder
from calib.isas.entries import own_folder

FORMAT = 1
JOURNAL_LIFE_S = 24 * 3600  # a result has one date, so its visits may not be far older
DECIDING_PACKAGES = ("core", "counters", "toolchain", "isas", "validate", "places", "backends", "pipeline")


@dataclass(frozen=True)
class Result:
    """A measurement before it is set against other parameters. `files` maps its evidence to digests."""

    parameter: Parameter
    files: Mapping[str, str]
    date: str = ""
    probe_rate: float = 0
    instructions_per_cycle: float = 0
    counted_metrics: Mapping[str, float] = field(default_factory=dict)
    counted_cycles: bool = False
    huge_pages: bool = False
    unfinished: bool = False


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:24]


@cache
def own_digest() -> str:
    """Changes with calib's way of measuring, so that an edited method is never answered from the cache."""
    folders = [*(PACKAGE / name for name in DECIDING_PACKAGES), data_folder("isa")]
    paths = [path for folder in folders for path in sorted(folder.rglob("*.*")) if path.suffix != ".pyc"]
    paths += sorted(own.glob("*.yaml")) if (own := own_folder()) else []
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()


class Cache:
    """An entry that is damaged, or of another format, is a miss."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.workshop = folder / "workshop"
        self.simulations = folder / "simulations"
        self._journals = folder / "visits"
        self._evidence: dict[str, str] = {}

    def result(self, key: str) -> Result | None:
        try:
            document = json.loads((self.folder / "results" / f"{key}.json").read_bytes())
            result = from_json(Result, document) if document["format"] == FORMAT else None
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return result if result and all(map(self.evidence, result.files.values())) else None

    def keep_result(self, key: str, result: Result) -> None:
        write_atomically(
            self.folder / "results" / f"{key}.json", json.dumps({"format": FORMAT, **to_json(result)})
        )

    def evidence(self, name: str) -> str:
        """Empty when the file is gone, or is not what its name says."""
        if name not in self._evidence:
            path = self.folder / "evidence" / name
            text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
            self._evidence[name] = text if digest(text) == name else ""
        return self._evidence[name]

    def keep_evidence(self, text: str) -> str:
        name = digest(text)
        if not self._evidence.get(name):
            write_atomically(self.folder / "evidence" / name, text)
            self._evidence[name] = text
        return name

    def journal(self, key: str) -> list[str]:
        """The visits that an unfinished build made. The last may be cut short."""
        path = self._journals / f"{key}.jsonl"
        if path.is_file() and time.time() - path.stat().st_mtime > JOURNAL_LIFE_S:
            path.unlink()
        return path.read_text(errors="replace").split() if path.is_file() else []

    def add_to_journal(self, key: str, line: str) -> None:
        self._journals.mkdir(parents=True, exist_ok=True)
        path = self._journals / f"{key}.jsonl"
        try:
            with path.open("a") as journal:
                journal.write(f"\n{line}\n")
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error

    def forget_unfinished(self) -> None:
        for folder in (self._journals, self.workshop):
            shutil.rmtree(folder, ignore_errors=True)

    def drop_unused_evidence(self) -> None:
        results = (self.result(path.stem) for path in (self.folder / "results").glob("*.json"))
        used = {name for result in results if result for name in result.files.values()}
        for path in (self.folder / "evidence").glob("*"):
            if path.name not in used:
                path.unlink()
