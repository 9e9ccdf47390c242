"""What earlier builds of a target finished, kept in its folder so that the next build goes on from there."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from calib.core.calibration import Parameter
from calib.core.digest import data_digest, digest
from calib.core.errors import BadInput
from calib.core.files import write_atomically
from calib.core.protocols.place import Workspace
from calib.core.resources import PACKAGE, data_folder
from calib.core.stored import read_stored, stored_text
from calib.core.trial import Conditions
from calib.isas.entries import own_folder

FORMAT = 1
DECIDING_PACKAGES = ("core", "counters", "toolchain", "isas", "validate", "places", "backends", "pipeline")
NOT_DECIDING = (".pyc", ".cal")  # a measure's own text is in its key


@dataclass(frozen=True)
class Result:
    """A measurement before it is set against other parameters. `files` maps its evidence to digests."""

    parameter: Parameter
    files: Mapping[str, str]
    date: str = ""
    conditions: Conditions = field(default_factory=Conditions)
    unfinished: bool = False


@cache
def own_digest(simulated: bool) -> str:
    """Changes with calib's way of measuring, so that an edited method is never answered from the cache."""
    packages = (*DECIDING_PACKAGES, "simulators") if simulated else DECIDING_PACKAGES
    folders = [*(PACKAGE / name for name in packages), data_folder("isa")]
    paths = [
        path for folder in folders for path in sorted(folder.rglob("*.*")) if path.suffix not in NOT_DECIDING
    ]
    paths += sorted(own.glob("*.yaml")) if (own := own_folder()) else []
    return data_digest(b"".join(path.read_bytes() for path in paths if path.is_file()))


class Cache:
    """An entry that is damaged, or of another format, is a miss."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.folder = workspace, workspace.folder
        self._evidence: dict[str, str] = {}

    def result(self, key: str) -> Result | None:
        try:
            result = read_stored(self.folder / "results" / f"{key}.json", Result, FORMAT)
        except BadInput:
            return None
        return result if all(map(self.evidence, result.files.values())) else None

    def keep_result(self, key: str, result: Result) -> None:
        write_atomically(self.folder / "results" / f"{key}.json", stored_text(result, FORMAT))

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

    def forget_unfinished(self) -> None:
        for folder in (self.workspace.journals, self.workspace.binaries):
            shutil.rmtree(folder, ignore_errors=True)

    def drop_unused_evidence(self) -> None:
        results = (self.result(path.stem) for path in (self.folder / "results").glob("*.json"))
        used = {name for result in results if result for name in result.files.values()}
        for path in (self.folder / "evidence").glob("*"):
            if path.name not in used:
                path.unlink()
