"""What a remote target asks to have run: its pack, with the scripts that make it a job."""

import re
from dataclasses import dataclass, replace
from threading import Lock

from calib.core.checked_spec import Spec, Target
from calib.core.errors import BadInput
from calib.pipeline.cache import digest
from calib.pipeline.pack.writer import Packer
from calib.pipeline.remote.archive import packed
from calib.pipeline.saved_fills import with_saved_fills
from calib.places.remote.place import Place, Settings
from calib.places.remote.scripts import job_files

# These change what a result says, or how the place is reached, and not what runs where.
BESIDE_THE_RUN = ("price", "watts", "time_limit", "config", "folder", "profile", "account", "qos")


@dataclass(frozen=True)
class Order:
    """`target` names its architecture and holds its fills, and `spec` holds that target."""

    spec: Spec
    target: Target
    selected: frozenset[str]
    key: str
    archive: bytes
    warnings: tuple[str, ...]


class Orders:
    """Packing is Python's work, so threads gain nothing from it, and take turns."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._packer, self._lock = spec, Packer(), Lock()

    def make(self, target: Target, arch: str, selected: frozenset[str], place: Place) -> Order:
        assert target.place
        if not re.fullmatch(r"\w+", arch):
            example = "cpu(arch = aarch64)" if target.kind == "cpu" else "cuda(arch = sm_90a)"
            raise BadInput(
                f"the architecture of {place.label} cannot be known beforehand", f"name it, as in {example}"
            )
        where = (target.place.name, _deciding(place.settings), place.address)
        with self._lock:
            named = replace(target, options={**target.options, "arch": arch})
            (named,) = with_saved_fills(replace(self._spec, targets=(named,)), ()).targets
            spec = replace(
                self._spec, targets=tuple(named if each is target else each for each in self._spec.targets)
            )
            pack = self._packer.pack(spec, {named.name: selected}, (named.name,))
            key = digest(where, pack.manifest.targets[named.name])
            scripts = job_files(place, target.place.name == "ssh", int(target.options.get("device", 0)))
            files = {**pack.files, **scripts}
            return Order(spec, named, selected, key, packed(files), pack.warnings)


def _deciding(settings: Settings) -> list[tuple[str, object]]:
    return sorted((key, value) for key, value in settings.items() if key not in BESIDE_THE_RUN)
