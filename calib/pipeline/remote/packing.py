"""Packs a remote target, with the scripts that make a job of it."""

import re
from dataclasses import dataclass, replace
from threading import Lock

from calib.core.checked_spec import Spec, Target
from calib.core.digest import digest
from calib.core.errors import BadInput
from calib.core.protocols.remote import RemotePlace
from calib.pipeline.pack.writer import Packer
from calib.pipeline.remote.archive import packed
from calib.pipeline.saved_fills import with_saved_fills
from calib.places.remote.scripts import job_files

# In every place, these change what a result says or how long a run may take, and not what runs.
INCIDENTAL_SETTINGS = ("price", "watts", "time_limit")


@dataclass(frozen=True)
class PackedJob:
    """`target` names its architecture and holds its fills, and `spec` holds that target.

    `key` covers all that decides the run.
    """

    spec: Spec
    target: Target
    selected: frozenset[str]
    key: str
    archive: bytes
    warnings: tuple[str, ...]


class JobPacker:
    """Packing is Python's work, so threads gain nothing from it, and take turns."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._packer, self._lock = spec, Packer(), Lock()

    def pack(self, target: Target, arch: str, selected: frozenset[str], place: RemotePlace) -> PackedJob:
        assert target.place
        if not re.fullmatch(r"\w+", arch):
            cause = f"the architecture of {place.label} cannot be known beforehand"
            raise BadInput(cause, f"name it, as in {place.device.EXAMPLE}")
        incidental = (*INCIDENTAL_SETTINGS, *place.incidental_settings)
        deciding = sorted((key, held) for key, held in place.settings.items() if key not in incidental)
        where = (target.place.name, deciding, place.address())
        with self._lock:
            named = replace(target, options={**target.options, "arch": arch})
            (named,) = with_saved_fills(replace(self._spec, targets=(named,)), ()).targets
            targets = tuple(named if each is target else each for each in self._spec.targets)
            spec = replace(self._spec, targets=targets)
            pack = self._packer.pack(spec, {named.name: selected}, (named.name,))
            key = digest(where, pack.manifest.targets[named.name])
            files = {**pack.files, **job_files(place, int(target.options.get("device", 0)))}
            return PackedJob(spec, named, selected, key, packed(files), pack.warnings)
