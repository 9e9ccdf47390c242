"""pack.json: what was packed. A copy travels with the raw results."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.stored import stored_record, stored_text

FORMAT = 1
FILE_NAME = "pack.json"


@dataclass(frozen=True)
class PackedMeasure:
    """`question` is a digest. Each point gives the swept arguments, in the order of their names.

    A measure that `--only` left out has None for its points.
    """

    method: str
    question: str
    points: tuple[tuple[float, ...], ...] | None
    from_library: bool = False


@dataclass(frozen=True)
class PackedTarget:
    """`options` are as the spec wrote them. `files` has the checksum of each file in the target's folder."""

    kind: str
    options: Mapping[str, str]
    measures: Mapping[str, PackedMeasure]
    files: Mapping[str, str]


@dataclass(frozen=True)
class Manifest:
    """`asked` and `only` are the command's --target and --only."""

    calib_version: str
    spec: str
    spec_sha256: str
    targets: Mapping[str, PackedTarget]
    asked: tuple[str, ...] = ()
    only: tuple[str, ...] = ()


def manifest_text(manifest: Manifest) -> str:
    return stored_text(manifest, FORMAT)


def parse_manifest(data: bytes, path: Path) -> Manifest:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is damaged or cut short: {error}", "copy it again") from error
    return stored_record(document, path, Manifest, FORMAT)
